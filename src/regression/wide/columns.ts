// Rows with far more columns than there are rows, held whole, and read by column.

import { rangesOf } from '../../backend/placement.js';
import { floats } from '../../base/floats.js';
import { FEW_ROUNDINGS } from '../../base/numbers.js';
import { inTurn, type Steps } from '../../base/steps.js';
import { type WideArray, wideArray } from '../../base/wide.js';
import type { Dataset } from '../../rows/dataset.js';
import type { Table } from '../../rows/table.js';

export interface Columns {
  /** Row-major, with every row. */
  readonly values: ArrayLike<number>;
  /** The rows that count. */
  readonly counted: readonly number[];
  /** Those whose x has a value that is not finite. */
  readonly incomplete: readonly number[];
  readonly mean: WideArray;
  /** Weighted, about the mean. It is 0 for a column that varies only by its rounding. */
  readonly deviation: Float64Array;
  /** The same, or with no intercept the root mean square. */
  readonly sizes: Float64Array;
  /** Each counted row's part of the weight. */
  readonly shares: readonly number[];
  /** y, row-major. */
  readonly targets: Float64Array;
  /** The least deviation of a column of y. */
  readonly leastTarget: number;
}

function* readWhole(table: Table): Steps<Float64Array> {
  const values = new Float64Array(table.rows * table.cols);
  yield* inTurn(table.rows, table.cols, (row) => table.copyRows(row, 1, values, row * table.cols));
  return values;
}

function isFiniteRow(values: ArrayLike<number>, row: number, cols: number): boolean {
  let zero = 0;
  for (let at = row * cols, end = at + cols; at < end; at++) zero += 0 * values[at];
  return zero === 0;
}

function addRow(sums: Float64Array, values: ArrayLike<number>, start: number, share: number): void {
  for (let j = 0; j < sums.length; j++) sums[j] += share * values[start + j];
}

function addOffsets(
  { hi, lo }: WideArray,
  squares: Float64Array,
  values: ArrayLike<number>,
  start: number,
  share: number,
): void {
  for (let j = 0; j < hi.length; j++) {
    const offset = values[start + j] - hi[j];
    lo[j] += share * offset;
    squares[j] += share * offset * offset;
  }
}

/** `shares` are the rows' weights over their sum. */
function* spreadOf(values: ArrayLike<number>, cols: number, rows: readonly number[], shares: readonly number[]) {
  const [mean, squares] = [wideArray(cols), floats(cols)];
  const { hi, lo } = mean;
  yield* inTurn(rows.length, cols, (i) => addRow(hi, values, rows[i] * cols, shares[i]));
  yield* inTurn(rows.length, 2 * cols, (i) => addOffsets(mean, squares, values, rows[i] * cols, shares[i]));
  const deviation = squares.map((square, j) => {
    const root = Math.sqrt(Math.max(square - lo[j] * lo[j], 0));
    return root > FEW_ROUNDINGS * Math.abs(hi[j]) ? root : 0;
  });
  return { mean, deviation };
}

export function* columnsOf(data: Dataset, intercept: boolean): Steps<Columns> {
  const { x, y } = data as Dataset & { y: Table };
  const { cols } = x;
  const values = (x.data as ArrayLike<number> | undefined) ?? (yield* readWhole(x));
  const [targets, weights] = [yield* readWhole(y), data.weights && (yield* readWhole(data.weights))];
  const [counted, incomplete]: number[][] = [[], []];
  yield* inTurn(data.rows, cols, (row) => {
    if (!isFiniteRow(values, row, cols)) incomplete.push(row);
    else if ((weights?.[row] ?? 1) > 0 && isFiniteRow(targets, row, y.cols)) counted.push(row);
  });
  // This names the value at fault, unless its row may be dropped.
  if (counted.length < data.rows - data.zeroWeights) for (const table of [x, y]) yield* rangesOf({ ...data, x: table });

  const total = counted.reduce((sum, row) => sum + (weights?.[row] ?? 1) * data.weightScale, 0);
  const shares = counted.map((row) => ((weights?.[row] ?? 1) * data.weightScale) / total);
  const leastTarget = Math.min(...(yield* spreadOf(targets, y.cols, counted, shares)).deviation);
  const { mean, deviation } = yield* spreadOf(values, cols, counted, shares);
  const sizes = intercept ? deviation : deviation.map((size, j) => Math.hypot(size, mean.hi[j]));
  return { values, counted, incomplete, mean, deviation, sizes, shares, targets, leastTarget };
}

/** A table with a row for each column, less its `origin` and times its factor, and a column for each of these rows. */
export function transposed(
  { values }: Columns,
  rows: readonly number[],
  origin: Float64Array,
  factors: Float64Array,
): Table {
  const [cols, count] = [origin.length, rows.length];
  return {
    name: 'x',
    rows: cols,
    cols: count,
    flat: false,
    copyRows(start, length, into, at) {
      // Four rows at a time make a quarter of the visits to each cache line. The last are repeated to make four.
      for (let i = 0, last = count - 1; i < count; i += 4) {
        const [second, third, fourth] = [Math.min(i + 1, last), Math.min(i + 2, last), Math.min(i + 3, last)];
        const [a, b, c, d] = [rows[i] * cols, rows[second] * cols, rows[third] * cols, rows[fourth] * cols];
        for (let j = start, to = at; j < start + length; j++, to += count) {
          const from = origin[j];
          const factor = factors[j];
          into[to + i] = (values[a + j] - from) * factor;
          into[to + second] = (values[b + j] - from) * factor;
          into[to + third] = (values[c + j] - from) * factor;
          into[to + fourth] = (values[d + j] - from) * factor;
        }
      }
    },
  };
}
