import type { TableColumns } from 'gramian/io';

export function plain(table: TableColumns): Record<string, unknown[]> {
  return Object.fromEntries(Object.entries(table).map(([name, values]) => [name, [...values]]));
}

export async function* inChunks(bytes: Uint8Array, size: number): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
