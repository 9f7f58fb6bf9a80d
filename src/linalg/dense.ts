// Small dense operations on row-major float64 arrays. A set of vectors lies end to end, as the rows of a matrix.

import { roundUp } from '../numbers.js';
import { paddedStride, withWorkspaceSteps } from '../simd/workspace.js';
import { stepped } from '../stepped.js';
import { inStretches, type Steps } from '../steps.js';
import type { WideArray } from '../wide/wide.js';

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
  for (let i = 0; i < values.length; i++) largest = Math.max(largest, Math.abs(values[i]));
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
  for (let i = 0; i < a.length; i++) {
    const product = a[i] && a[i] * b[i];
    squares += product * product;
  }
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

/** to += factor·from. */
export function addScaled(to: Float64Array, from: Float64Array, factor: number): Float64Array {
  for (let i = 0; i < to.length; i++) to[i] += factor * from[i];
  return to;
}

/** to += factor·(a∘b). */
export function addProducts(to: Float64Array, a: Float64Array, b: Float64Array, factor = 1): Float64Array {
  for (let i = 0; i < a.length; i++) to[i] += a[i] * factor * b[i];
  return to;
}

/** A view of one row. */
export function rowOf(matrix: Float64Array, index: number, cols: number): Float64Array {
  return matrix.subarray(index * cols, (index + 1) * cols);
}

/** Writes the transpose of a matrix with `cols` columns to rows of `stride` values, from index `at`. */
export function transposeInto(from: Float64Array, cols: number, to: Float64Array, at: number, stride: number): void {
  const rows = (from.length / cols) | 0;
  for (let j = 0, start = at | 0; j < cols; j++, start += stride) {
    for (let i = 0; i < rows; i++) to[start + i] = from[i * cols + j];
  }
}

export function transpose(matrix: Float64Array, cols: number): Float64Array {
  const result = new Float64Array(matrix.length);
  transposeInto(matrix, cols, result, 0, matrix.length / cols);
  return result;
}

export function transposeWide({ hi, lo }: WideArray, cols: number): WideArray {
  return { hi: transpose(hi, cols), lo: transpose(lo, cols) };
}

/** The indices under `count` that are not among the given ones, in order. */
export function missingFrom(indices: readonly number[], count: number): number[] {
  const present = new Set(indices);
  return Array.from({ length: count }, (_, j) => j).filter((j) => !present.has(j));
}

/** Multiply-adds that the kernel gets through in a few milliseconds. */
const STEP_PRODUCTS = 2 ** 25;

function* product(a: Float64Array, b: Float64Array, depth: number, transposed: boolean): Steps<Float64Array> {
  const [rows, cols] = [a.length / depth, b.length / depth];
  return yield* withWorkspaceSteps(function* (space) {
    const stride = cols < 64 ? roundUp(cols, 4) : paddedStride(cols);
    // Tiles read up to three rows past the end, into results that nobody collects.
    const left = space.copyIn(a);
    space.zeros(3 * depth);
    const right = space.zeros(depth * stride);
    const result = space.zeros(roundUp(rows, 4) * stride);
    if (transposed) transposeInto(b, depth, space.f64, right / 8, stride);
    else space.writeRows(b, cols, right, stride);
    const multiply = (start: number, end: number) => {
      const [from, to] = [left + start * depth * 8, result + start * stride * 8];
      space.kernels.multiplyAddF64(from, depth * 8, 8, right, stride * 8, to, stride * 8, end - start, cols, depth, 1);
    };
    yield* inStretches(rows, multiply, roundUp(STEP_PRODUCTS / (b.length + 1), 4));
    return space.readRows(result, stride, rows, cols);
  });
}

/** AB, where A has `depth` columns: each row of A gives one combination of B's rows. */
export const combineRows = /* @__PURE__ */ stepped((a: Float64Array, b: Float64Array, depth: number) =>
  product(a, b, depth, false),
);

/** ABᵀ, where both have `depth` columns: the dot product of each row of A with each row of B. */
export const dotRows = /* @__PURE__ */ stepped((a: Float64Array, b: Float64Array, depth: number) =>
  product(a, b, depth, true),
);

/** AB for a square, wide B, summed in wide arithmetic and then rounded. */
export const combineWideRows = /* @__PURE__ */ stepped(function* (
  a: Float64Array,
  b: WideArray,
  size: number,
): Steps<Float64Array> {
  return yield* withWorkspaceSteps(function* (space) {
    const [rows, stride] = [a.length / size, paddedStride(size)];
    const [left, leftLo] = [space.copyIn(a), space.zeros(a.length)];
    const [right, rightLo, result] = [size, size, rows].map((count) => space.zeros(count * stride));
    space.writeRows(b.hi, size, right, stride);
    space.writeRows(b.lo, size, rightLo, stride);
    const multiply = (start: number, end: number) => {
      const [from, to] = [left + start * size * 8, result + start * stride * 8];
      space.kernels.multiplyWide(
        from,
        leftLo - left,
        size * 8,
        right,
        rightLo - right,
        stride * 8,
        to,
        end - start,
        size,
        size,
      );
    };
    yield* inStretches(rows, multiply, Math.ceil(STEP_PRODUCTS / 8 / (size * size)));
    return space.readRows(result, stride, rows, size);
  });
});
