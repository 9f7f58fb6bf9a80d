// CSV from a file to columns of numbers: openTable beside the bare parsers, which check nothing.
import assert from 'node:assert/strict';
import { createReadStream, statSync } from 'node:fs';
import { openTable } from 'gramian/io';
import Papa from 'papaparse';
import { inferSchema, initParser, type Parser } from 'udsv';
import { generatedCsv } from './tables.ts';

const ROUNDS = 4;
const sum = (values: ArrayLike<number>) => {
  let total = 0;
  for (let at = 0; at < values.length; at++) total += values[at];
  return total;
};

/** Each resolves to the sum of every cell. */
const READERS: Record<string, (path: string) => Promise<number>> = {
  async openTable(path) {
    let total = 0;
    for await (const batch of openTable(path)()) {
      for (const values of Object.values(batch) as Float64Array[]) total += sum(values);
    }
    return total;
  },
  'Papa Parse': (path) =>
    new Promise((resolve) => {
      let [total, header] = [0, 1];
      Papa.parse<string[]>(createReadStream(path, 'utf8'), {
        fastMode: false,
        chunk({ data }) {
          for (let row = header; row < data.length; row++) for (const cell of data[row]) total += Number(cell);
          header = 0;
        },
        complete: () => resolve(total),
      });
    }),
  async uDSV(path) {
    let total = 0;
    let parser: Parser | undefined;
    for await (const text of createReadStream(path, 'utf8')) {
      parser ??= initParser(inferSchema(text));
      parser.chunk<number[]>(text, parser.typedArrs, (row) => {
        total += sum(row);
      });
    }
    parser?.end();
    return total;
  },
};

const FILES = {
  '8 columns, 3 decimals': generatedCsv('short', 400_000, 8, (value) => value.toFixed(3)),
  '8 columns, 17 digits': generatedCsv('long', 200_000, 8, String),
  '8 columns, quoted': generatedCsv('quoted', 400_000, 8, (value) => `"${value.toFixed(3)}"`),
  '784 columns of pixels': generatedCsv('wide', 8000, 784, (value) => Math.abs(value / 4).toFixed(0)),
};

const results = [];
for (const [file, path] of Object.entries(FILES)) {
  const best: Record<string, number> = {};
  let expected: number | undefined;
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, read] of Object.entries(READERS)) {
      const start = performance.now();
      const total = await read(path);
      best[name] = Math.max(best[name] ?? 0, Math.round(statSync(path).size / 1e3 / (performance.now() - start)));
      expected ??= total;
      assert(Math.abs(total - expected) < 1e-4, `${name} read other numbers from ${path}.`);
    }
  }
  results.push({ file, ...best, 'of Papa Parse': `${Math.round((100 * best.openTable) / best['Papa Parse'])}%` });
}
console.log(`CSV to numbers, in MB/s: the best of ${ROUNDS} interleaved rounds.`);
console.table(results);
