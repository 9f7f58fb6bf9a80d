import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { afterAll, expect } from 'vitest';
import { run } from '../../src/cli/program.ts';

/** A folder for one test file. The function gives a path in it, and writes the text there if there is any. */
export function scratchFolder(): (name?: string, text?: string) => string {
  const folder = mkdtempSync(join(tmpdir(), 'gramian-cli-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name = '', text = undefined) => {
    if (text !== undefined) writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
}

/** Runs the command in this process. */
export async function gramian(args: string[], { input = '' as string | Uint8Array, isTTY = false } = {}) {
  const printed = { out: '', err: '' };
  const collecting = (stream: 'out' | 'err') =>
    new Writable({
      write(chunk, _, done) {
        printed[stream] += chunk;
        done();
      },
    });
  const stdin = Object.assign(Readable.from([Buffer.from(input)]), { fd: 0 });
  const code = await run(args, {
    stdin,
    stdout: collecting('out'),
    stderr: Object.assign(collecting('err'), { isTTY }),
  });
  return { code, ...printed };
}

export const near = (values: number[]) => values.map((value) => expect.closeTo(value, 7));

export async function json(args: string[], input?: string | Uint8Array) {
  const { code, out, err } = await gramian([...args, '--json'], { input });
  expect(code, err).toBe(0);
  return JSON.parse(out);
}
