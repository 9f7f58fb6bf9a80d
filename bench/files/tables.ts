// The files that the benchmark reads.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';

export const FLIGHTS = 'node_modules/vega-datasets/data/flights-3m.parquet';

/** A CSV of columns x0, x1, …, written on first use. */
export function generatedCsv(name: string, rows: number, cols: number, cell: (value: number) => string): string {
  const path = `.cache/files/${name}.csv`;
  if (existsSync(path)) return path;
  const line = (cellOf: (column: number) => string) =>
    Array.from({ length: cols }, (_, column) => cellOf(column)).join();
  const lines = Array.from({ length: rows }, (_, row) =>
    line((column) => cell(1000 * Math.sin((row + 1) * (column + 1.5)))),
  );
  mkdirSync('.cache/files', { recursive: true });
  writeFileSync(path, `${line((column) => `x${column}`)}\n${lines.join('\n')}\n`);
  return path;
}
