// Rows with far more columns than there are rows, held whole, and read by column.

import { checkMagnitudes, type Design } from '../../backend/design.js';
import { rangesOf } from '../../backend/placement.js';
import { floats, tabulate } from '../../base/floats.js';
import { FEW_ROUNDINGS, roundUp } from '../../base/numbers.js';
import { inStretches, inTurn, type Steps } from '../../base/steps.js';
import { Wide, type WideArray, wideArray } from '../../base/wide.js';
import { missingFrom } from '../../linalg/dense.js';
import type { Dataset } from '../../rows/dataset.js';
import type { Table } from '../../rows/table.js';
import { type Workspace, withWorkspace } from '../../simd/workspace.js';

/** A strip of this many values stays in cache. */
const STRIP_VALUES = 2 ** 16;
const HELD_STRIPS = 3;

export interface Columns {
  /** Row-major, with every row. It may be the caller's own array, of any type of number. */
  readonly values: Float64Array;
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
  readonly shares: Float64Array;
  /** y, row-major. */
  readonly targets: Float64Array;
  /** As `sizes`, for the columns of y. */
  readonly targetSizes: Float64Array;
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

/** The columns of a strip of these rows. It is odd in cache lines, so that rows do not evict each other. */
export function stripWidth(rows: number): number {
  return 8 * (Math.max(Math.floor(STRIP_VALUES / 8 / rows), 4) | 1);
}

/** Copies some columns of these rows, and returns their address. `width` is their count, rounded up to even. */
function writeStrip(
  space: Workspace,
  values: Float64Array,
  cols: number,
  rows: readonly number[],
  start: number,
  end: number,
) {
  const width = roundUp(end - start, 2);
  const address = space.allocate((rows.length + 1) * width);
  for (let i = 0; i < rows.length; i++)
    space.f64.set(values.subarray(rows[i] * cols + start, rows[i] * cols + end), address / 8 + i * width);
  return { address, width };
}

/** `shares` are the rows' weights over their sum. */
function* spreadOf(
  values: Float64Array,
  cols: number,
  rows: readonly number[],
  shares: Float64Array,
  intercept: boolean,
) {
  const [mean, deviation, sizes, value] = [wideArray(cols), floats(cols), floats(cols), new Wide()];
  const measure = (space: Workspace, start: number, end: number) => {
    const { address, width } = writeStrip(space, values, cols, rows, start, end);
    const sums = space.zeros(3 * width);
    space.kernels.columnSpreads(address, rows.length, width, space.copyIn(shares), sums);
    for (let j = start, at = sums / 8; j < end; j++, at++) {
      const offset = space.f64[at + width];
      const { hi } = value.set(space.f64[at]).add(offset).store(mean, j);
      const root = Math.sqrt(Math.max(space.f64[at + 2 * width] - offset * offset, 0));
      deviation[j] = root <= FEW_ROUNDINGS * Math.abs(hi) ? 0 : root;
      sizes[j] = intercept ? deviation[j] : Math.hypot(deviation[j], hi);
    }
  };
  yield* inStretches(
    cols,
    (start, end) => withWorkspace((space) => measure(space, start, end)),
    stripWidth(rows.length),
  );
  return { mean, deviation, sizes };
}

export function* columnsOf(design: Design, intercept: boolean): Steps<Columns> {
  const { data } = design;
  const { x, y } = data as Dataset & { y: Table };
  const { cols } = x;
  const values = (x.data as Float64Array | undefined) ?? (yield* readWhole(x));
  const [targets, weights] = [yield* readWhole(y), data.weights && (yield* readWhole(data.weights))];
  const weightOf = (row: number) => (weights?.[row] ?? 1) * data.weightScale;
  function* without(incomplete: readonly number[]) {
    const counted = missingFrom(incomplete, data.rows).filter(
      (row) => weightOf(row) > 0 && isFiniteRow(targets, row, y.cols),
    );
    // This names the value at fault, unless its row may be dropped.
    if (counted.length < data.rows - data.zeroWeights)
      for (const table of [x, y]) yield* rangesOf({ ...data, x: table });
    const total = counted.reduce((sum, row) => sum + weightOf(row), 0);
    const shares = Float64Array.from(counted, (row) => weightOf(row) / total);
    const targetSizes = (yield* spreadOf(targets, y.cols, counted, shares, intercept)).sizes;
    const spread = yield* spreadOf(values, cols, counted, shares, intercept);
    return { values, counted, incomplete, shares, targets, targetSizes, ...spread };
  }
  let columns = yield* without([]);
  // A gap shows in its column's mean, so complete rows are read only once.
  if (columns.counted.length < data.rows || !columns.mean.hi.every(Number.isFinite)) {
    const incomplete: number[] = [];
    yield* inTurn(data.rows, cols, (row) => isFiniteRow(values, row, cols) || incomplete.push(row));
    if (incomplete.length > 0) columns = yield* without(incomplete);
  }
  const { mean, deviation } = columns;
  checkMagnitudes(
    design,
    tabulate(cols + y.cols, (j) => (j < cols ? Math.abs(mean.hi[j]) + deviation[j] : 0)),
  );
  return columns;
}

/** What turns each column into the penalty's units, or 0 for one that cannot enter. */
export function penaltyFactors(sizes: Float64Array, scale?: boolean): Float64Array {
  return sizes.map((size) => (scale && size ? 1 / size : Math.sign(size)));
}

/** A table with a row for each column, less its `origin` and times its factor, and a column for each of these rows. */
export function transposed(
  { values }: Columns,
  rows: readonly number[],
  origin: Float64Array,
  factors: Float64Array,
): Table {
  const [cols, count, step] = [origin.length, rows.length, stripWidth(rows.length)];
  const turn = (space: Workspace, start: number, into: Float64Array) => {
    const end = Math.min(start + step, cols);
    const { address, width } = writeStrip(space, values, cols, rows, start, end);
    const [from, by] = [origin, factors].map((all) => space.copyIn(all.subarray(start, end)));
    const turned = space.allocate(width * count);
    space.kernels.transposeStrip(address, count, width, from, by, turned);
    into.set(space.f64.subarray(turned / 8, turned / 8 + (end - start) * count));
  };
  // A pass reads less than a strip at a time, and in several places if it has threads. The last used comes first.
  const held: { start: number; strip: Float64Array }[] = [];
  const stripAt = (start: number) => {
    const place = held.findIndex((own) => own.start === start);
    const strip = held.splice(place < 0 ? HELD_STRIPS - 1 : place, 1)[0]?.strip ?? new Float64Array(step * count);
    if (place < 0) withWorkspace((space) => turn(space, start, strip));
    held.unshift({ start, strip });
    return strip;
  };
  return {
    name: 'x',
    rows: cols,
    cols: count,
    flat: false,
    copyRows(start, length, into, at) {
      // A sample takes single columns from all over, and would turn a strip for each.
      if (length === 1) {
        for (let i = 0; i < count; i++)
          into[at + i] = (values[rows[i] * cols + start] - origin[start]) * factors[start];
        return;
      }
      for (let first = start - (start % step); first < start + length; first += step) {
        const [from, to] = [Math.max(first, start), Math.min(first + step, start + length)];
        into.set(stripAt(first).subarray((from - first) * count, (to - first) * count), at + (from - start) * count);
      }
    },
  };
}

/** Some columns of every row, row-major. */
export function* gathered({ values, incomplete, sizes }: Columns, chosen: readonly number[]): Steps<Float64Array> {
  const [cols, few] = [sizes.length, chosen.length];
  const rows = Math.floor(values.length / cols);
  const part = new Float64Array(rows * few);
  yield* inTurn(rows, 4 * few, (row) => {
    for (let i = 0; i < few; i++) part[row * few + i] = values[row * cols + chosen[i]];
  });
  for (const row of incomplete) part.fill(Number.NaN, row * few, (row + 1) * few);
  return part;
}
