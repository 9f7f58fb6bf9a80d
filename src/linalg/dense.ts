// Small dense operations on row-major float64 arrays. A set of vectors lies end to end, as the rows of a matrix.

import { roundUp } from '../base/numbers.js';
import { inStretches, inTurn, STEP_WORK, type Steps } from '../base/steps.js';
import { Wide, type WideArray, wideArray } from '../base/wide.js';
import { paddedStride, type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import { readRows, writeAll, writeRows } from './copies.js';

/** Over the length of a. Two sums halve the wait for each addition. */
export function dot(a: Float64Array, b: Float64Array): number {
  const last = a.length - 1;
  let even = last % 2 === 0 ? a[last] * b[last] : 0;
  let odd = 0;
  for (let i = 0; i < last; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  return even + odd;
}

export function largestMagnitude(values: Float64Array): number {
  let largest = 0;
  for (let i = 0; i < values.length; i++) {
    const size = Math.abs(values[i]);
    if (!(size <= largest)) largest = Math.max(largest, size);
  }
  return largest;
}

/** The Euclidean norm, safe from overflow and underflow. */
export function norm(values: Float64Array): number {
  const plain = Math.sqrt(dot(values, values));
  if (plain > 1e-140 && plain < 1e140) return plain;
  const largest = largestMagnitude(values);
  if (largest === 0 || !Number.isFinite(largest)) return largest;
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += (values[i] / largest) ** 2;
  return largest * Math.sqrt(sum);
}

/** ‖a∘b‖, over the length of a. */
export function normOfProducts(a: Float64Array, b: Float64Array): number {
  let squares = 0;
  let allZero = true;
  for (let i = 0; i < a.length; i++) {
    const product = a[i] && a[i] * b[i];
    squares += product * product;
    allZero &&= product === 0;
  }
  if (allZero) return 0;
  return squares > 1e-280 && squares < 1e280 ? Math.sqrt(squares) : norm(a.map((value, i) => value && value * b[i]));
}

/** Σ|aᵢ·bᵢ|, over the length of a. */
export function sumOfProducts(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] && Math.abs(a[i] * b[i]);
  return sum;
}

export function scaleInPlace(values: Float64Array, factor: number): Float64Array {
  for (let i = 0; i < values.length; i++) values[i] *= factor;
  return values;
}

/** values ∘= factor·by. */
export function scaleEach(values: Float64Array, by: Float64Array, factor = 1): void {
  for (let i = 0; i < values.length; i++) values[i] = values[i] * factor * by[i];
}

/** A copy of a matrix with each column multiplied by its factor. */
export function scaleColumns(matrix: WideArray, factors: Float64Array): WideArray {
  const [scaled, value] = [wideArray(matrix.hi.length), new Wide()];
  for (let at = 0; at < scaled.hi.length; at++)
    value
      .load(matrix, at)
      .multiply(factors[at % factors.length])
      .store(scaled, at);
  return scaled;
}

/** to += factor·from. */
export function addScaled(to: Float64Array, from: Float64Array, factor: number): Float64Array {
  for (let i = 0; i < to.length; i++) to[i] += factor * from[i];
  return to;
}

/** A view of one row. */
export function rowOf(matrix: Float64Array, index: number, cols: number): Float64Array {
  return matrix.subarray(index * cols, (index + 1) * cols);
}

/** Rows that a transpose reads together, whose cache lines last until all their entries are taken. */
const TILE_ROWS = 32;

function transposeColumns(
  from: Float64Array,
  cols: number,
  firstCol: number,
  endCol: number,
  to: Float64Array,
  at: number,
  stride: number,
): void {
  for (let first = 0; first < from.length; first += TILE_ROWS * cols, at += TILE_ROWS) {
    const end = Math.min(first + TILE_ROWS * cols, from.length);
    for (let j = firstCol; j < endCol; j++)
      for (let source = first + j, target = at + j * stride; source < end; source += cols) to[target++] = from[source];
  }
}

/** Writes the transpose of a matrix with `cols` columns to rows of `stride` values, from index `at`. */
export function transposeInto(from: Float64Array, cols: number, to: Float64Array, at: number, stride: number) {
  // Quotients reach here as floats, which would make floats of every index.
  const write = (first: number, end: number) =>
    transposeColumns(from, cols | 0, first | 0, end | 0, to, at | 0, stride | 0);
  return inStretches(cols, write, Math.ceil(STEP_WORK / (from.length / cols + 1)));
}

export function* transpose(matrix: Float64Array, cols: number): Steps<Float64Array> {
  const result = new Float64Array(matrix.length);
  yield* transposeInto(matrix, cols, result, 0, matrix.length / cols);
  return result;
}

export function* transposeWide({ hi, lo }: WideArray, cols: number): Steps<WideArray> {
  return { hi: yield* transpose(hi, cols), lo: yield* transpose(lo, cols) };
}

/** The indices under `count` that are not among the given ones, in order. */
export function missingFrom(indices: readonly number[], count: number): number[] {
  const present = new Set(indices);
  return Array.from({ length: count }, (_, j) => j).filter((j) => !present.has(j));
}

/** Multiply-adds that the kernel gets through in a few milliseconds. */
const STEP_PRODUCTS = 2 ** 25;

/** Divides a product whose entries take `work` each. Tiles start on multiples of 4 rows and 8 columns, as kernels need. */
function inTiles(
  rows: number,
  cols: number,
  work: number,
  multiply: (row: number, height: number, col: number, width: number) => void,
): Steps<void> {
  const height = roundUp(STEP_PRODUCTS / (cols * work + 1), 4);
  const width = Math.min(roundUp(STEP_PRODUCTS / (4 * work), 8), cols);
  const across = Math.ceil(cols / width);
  return inTurn(Math.ceil(rows / height) * across, (Math.min(height, rows) * width * work) / 8, (tile) => {
    const [row, col] = [Math.floor(tile / across) * height, (tile % across) * width];
    multiply(row, Math.min(height, rows - row), col, Math.min(width, cols - col));
  });
}

function* product(
  space: Workspace,
  a: Float64Array,
  b: Float64Array,
  depth: number,
  transposed: boolean,
): Steps<Float64Array> {
  const [rows, cols] = [depth && a.length / depth, depth && b.length / depth];
  const { multiplyAddF64 } = space.kernels;
  const stride = cols < 64 ? roundUp(cols, 4) : paddedStride(cols);
  // Tiles read up to three rows past the end, into results that nobody collects.
  const left = space.allocate(a.length);
  space.zeros(3 * depth);
  const right = space.zeros(depth * stride);
  const result = space.zeros(roundUp(rows, 4) * stride);
  yield* writeAll(space, a, left);
  if (transposed) yield* transposeInto(b, depth, space.f64, right / 8, stride);
  else yield* writeRows(space, b, cols, right, stride);
  yield* inTiles(rows, cols, depth, (row, height, col, width) => {
    const [from, to] = [left + row * depth * 8, result + (row * stride + col) * 8];
    multiplyAddF64(from, depth * 8, 8, right + col * 8, stride * 8, to, stride * 8, height, width, depth, 1);
  });
  return yield* readRows(space, result, stride, rows, cols);
}

/** AB, where A has `depth` columns: each row of A gives one combination of B's rows. */
export function combineRows(a: Float64Array, b: Float64Array, depth: number) {
  return withWorkspaceSteps((space) => product(space, a, b, depth, false));
}

/** ABᵀ, where both have `depth` columns: the dot product of each row of A with each row of B. */
export function dotRows(a: Float64Array, b: Float64Array, depth: number) {
  return withWorkspaceSteps((space) => product(space, a, b, depth, true));
}

/** The same in wide arithmetic. */
export function* dotWideRows(a: WideArray, b: WideArray, depth: number): Steps<WideArray> {
  const [rows, cols] = [depth && a.hi.length / depth, depth && b.hi.length / depth];
  const [result, entry] = [wideArray(rows * cols), new Wide()];
  yield* inTurn(rows * cols, 4 * depth, (at) =>
    entry
      .set(0)
      .addDot(a, Math.floor(at / cols) * depth, b, (at % cols) * depth, depth)
      .store(result, at),
  );
  return result;
}

/** AB for a square, wide B, summed in wide arithmetic and then rounded. */
export function* combineWideRows(a: Float64Array, b: WideArray, size: number): Steps<Float64Array> {
  return yield* withWorkspaceSteps(function* (space) {
    const [rows, stride] = [a.length / size, paddedStride(size)];
    const [left, leftLo] = [space.allocate(a.length), space.zeros(a.length)];
    const [right, rightLo, result] = [size, size, rows].map((count) => space.zeros(count * stride));
    yield* writeAll(space, a, left);
    yield* writeRows(space, b.hi, size, right, stride);
    yield* writeRows(space, b.lo, size, rightLo, stride);
    const { multiplyWide } = space.kernels;
    yield* inTiles(rows, size, 8 * size, (row, height, col, width) => {
      const [from, by, to] = [left + row * size * 8, right + col * 8, result + (row * stride + col) * 8];
      multiplyWide(from, leftLo - left, size * 8, by, rightLo - right, stride * 8, to, height, width, size);
    });
    return yield* readRows(space, result, stride, rows, size);
  });
}
