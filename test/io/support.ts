import { readTable, type TableColumns, type TableOptions } from 'gramian/io';
import { expect } from 'vitest';

const listed = (cell: unknown) => (ArrayBuffer.isView(cell) ? [...(cell as Float64Array)] : cell);

export function plain(table: TableColumns): Record<string, unknown[]> {
  return Object.fromEntries(
    Object.entries(table).map(([name, values]) => [name, Array.from<unknown, unknown>(values, listed)]),
  );
}

export async function* inChunks(bytes: Uint8Array, size: number): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

export const file = (text: string | Uint8Array<ArrayBuffer>) => new File([text], 't.csv');
export const read = async (text: string, options?: TableOptions) => plain(await readTable(file(text), options));

/** Reads a text that is refused, and then again with the options that the message names at this place. */
export async function following(text: string, choice = 0, options: TableOptions = {}) {
  const error = await read(text, options).then(
    () => expect.unreachable('The text was read.'),
    (error) => error,
  );
  const advice = error.message.match(/\{ \w+: (\[("(\\.|[^"])*"|[^\]])*\]|'[^']*'|\w+) \}/g)[choice];
  const advised = new Function(`return ${advice}`)();
  return { error, advised, table: await read(text, { ...options, ...advised }) };
}
