/** The same rows in the other forms that callers have them in. */
import type { Matrix } from '../linalg/dense.ts';
import type { Data } from './job.ts';

export function columnsOf({ data, rows, cols }: Matrix, prefix: string): Record<string, Float64Array> {
  const column = (j: number) => new Float64Array(rows).map((_, row) => data[row * cols + j]);
  return Object.fromEntries(Array.from({ length: cols }, (_, j) => [`${prefix}${j}`, column(j)]));
}

export function tableOf({ x, y }: Data): Record<string, Float64Array> {
  return { ...columnsOf(x, 'x'), y };
}

/** With the first column of codes as text, which sorts as they do. */
export function withKinds(data: Data) {
  const names = Array.from({ length: 200 }, (_, level) => `kind ${String(level).padStart(3, '0')}`);
  return { ...tableOf(data), kind: Array.from((data.codes as Matrix).data, (code) => names[code]) };
}

/** As JSON.parse makes them. */
export function objectsOf(data: Data): Record<string, number>[] {
  const columns = Object.entries(tableOf(data));
  const objectAt = (row: number) => Object.fromEntries(columns.map(([name, values]) => [name, values[row]]));
  return JSON.parse(JSON.stringify(Array.from(data.y, (_, row) => objectAt(row))));
}

export function csvOf(data: Data): Uint8Array {
  const table = tableOf(data);
  const columns = Object.values(table);
  const lines = Array.from(data.y, (_, row) => columns.map((values) => values[row].toFixed(4)).join());
  return new TextEncoder().encode([Object.keys(table).join(), ...lines].join('\n'));
}

export function firstRows({ data, cols }: Matrix, rows: number): Matrix {
  return { data: data.subarray(0, rows * cols), rows, cols };
}

export const BATCH_ROWS = 10_000;

export function batchesOf({ x, y }: Data) {
  return Array.from({ length: Math.ceil(x.rows / BATCH_ROWS) }, (_, batch) => {
    const [start, end] = [batch * BATCH_ROWS, Math.min((batch + 1) * BATCH_ROWS, x.rows)];
    const data = x.data.subarray(start * x.cols, end * x.cols);
    return { x: { data, rows: end - start, cols: x.cols }, y: y.subarray(start, end) };
  });
}

/** The groups' rows are interleaved, which is the slowest order to gather. */
export function keysOf({ x }: Data, groupRows: number): Int32Array {
  return new Int32Array(x.rows).map((_, row) => row % Math.ceil(x.rows / groupRows));
}

export function weightsOf({ y }: Data): Float64Array {
  return y.map((_, row) => 1 + (row % 7));
}
