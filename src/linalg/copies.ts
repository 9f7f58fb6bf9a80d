// Large copies, in steps. The first touch of each new page costs more than the copy, so even these take long.
import { floats } from '../base/floats.js';
import { inStretches, inTurn, STEP_WORK, type Steps } from '../base/steps.js';
import type { WideArray } from '../base/wide.js';
import type { Workspace } from '../simd/workspace.js';

export function* copyLarge(values: Float64Array, copy = floats(values.length)): Steps<Float64Array> {
  if (values.length < STEP_WORK) copy.set(values);
  else yield* inStretches(values.length, (start, end) => copy.set(values.subarray(start, end), start), STEP_WORK);
  return copy;
}

export function* copyLargeWide({ hi, lo }: WideArray): Steps<WideArray> {
  return { hi: yield* copyLarge(hi), lo: yield* copyLarge(lo) };
}

export function writeAll(space: Workspace, values: Float64Array, address: number): Steps<unknown> {
  return copyLarge(values, space.f64.subarray(address / 8));
}

/** Copies a row-major matrix to rows of `stride` values. */
export function writeRows(space: Workspace, values: Float64Array, cols: number, address: number, stride: number) {
  const write = (start: number, end: number) =>
    space.writeRows(values.subarray(start * cols, end * cols), cols, address + start * stride * 8, stride);
  return inStretches(values.length / cols, write, Math.ceil(STEP_WORK / cols));
}

/** Copies rows of `stride` values out to a dense matrix. Of a `triangle`, the other half may be left as zeros. */
export function* readRows(
  space: Workspace,
  address: number,
  stride: number,
  rows: number,
  cols: number,
  triangle?: 'lower' | 'upper',
): Steps<Float64Array> {
  if (rows * cols < STEP_WORK) return space.readRows(address, stride, rows, cols);
  const values = floats(rows * cols);
  yield* inTurn(rows, cols, (row) => {
    const [from, first] = [address / 8 + row * stride, triangle === 'upper' ? row : 0];
    values.set(space.f64.subarray(from + first, from + (triangle === 'lower' ? row + 1 : cols)), row * cols + first);
  });
  return values;
}
