// The eigenpairs of a matrix of low rank r, at a cost of size·r². A pivoted Cholesky factor gives C = LᵀL with r rows in
// L. If u is an eigenvector of the small matrix LLᵀ, then Lᵀu is one of C, with the same value.

import { floats } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { inTurn, STEP_WORK } from '../base/steps.js';
import { readRows } from '../linalg/copies.js';
import { addScaled, combineRows, dotRows, norm, rowOf, scaleInPlace } from '../linalg/dense.js';
import { type Eigenpairs, eigen, eigenRounding } from '../linalg/eigen.js';
import { probesOf } from '../linalg/estimates.js';
import { orthonormalize } from '../linalg/orthonormalize.js';
import { paddedStride, type Workspace, withWorkspaceSteps } from '../simd/workspace.js';

/** The vectors miss being orthogonal by the rounding times the spread of their values. Past this spread, that is mended. */
export const LOOSE_SPREAD = 64;

/** `used` is 1 for the columns to factor and 0 for the rest. */
function* pivotedRows(space: Workspace, matrix: Float64Array, used: Float64Array, most: number): Steps<Float64Array> {
  const size = used.length;
  const stride = paddedStride(size);
  // The kernel also writes to the rows after the one that is wanted.
  const rows = space.zeros((most + 3) * stride);
  const left = used.map((share, j) => share * matrix[j * (size + 1)]);
  let [rank, largest] = [0, 0];
  for (; rank < most; rank++) {
    let pivot = 0;
    for (let j = 1; j < size; j++) if (left[j] > left[pivot]) pivot = j;
    largest ||= left[pivot];
    if (!(left[pivot] > eigenRounding(rank) * largest)) break;
    const row = rowOf(space.f64.subarray(rows / 8), rank, stride);
    row.set(rowOf(matrix, pivot, size));
    const rowBytes = stride * 8;
    space.kernels.multiplyAddF64(
      rows + pivot * 8,
      0,
      rowBytes,
      rows,
      rowBytes,
      row.byteOffset,
      rowBytes,
      1,
      size,
      rank,
      -1,
    );
    const scale = 1 / Math.sqrt(left[pivot]);
    for (let j = 0; j < size; j++) {
      row[j] *= scale * used[j];
      left[j] -= row[j] * row[j];
    }
    left[pivot] = 0;
    if (most * size > STEP_WORK / 8) yield;
  }
  return yield* readRows(space, rows, stride, rank, size);
}

/** An estimate of the norm of what the pairs leave of the matrix, from random probes, tripled as they can fall short. */
function* missedBy({ values, vectors }: Eigenpairs, matrix: Float64Array, used: Float64Array): Steps<number> {
  const size = used.length;
  const probes = probesOf(size).map((entry, at) => entry * used[at % size]);
  const along = (yield* dotRows(probes, vectors, size)).map((entry, at) => entry * values[at % values.length]);
  const images = (yield* combineRows(probes, matrix, size)).map((entry, at) => entry * used[at % size]);
  return 3 * norm(addScaled(images, yield* combineRows(along, vectors, values.length), -1));
}

/** Of the square matrix on the given columns, one or more, where its rank is at most `most`. Other columns get zeros. */
export function* lowRankPairs(
  matrix: Float64Array,
  size: number,
  columns: readonly number[],
  most: number,
): Steps<Eigenpairs & { readonly missed: number }> {
  const used = floats(size);
  for (const j of columns) used[j] = 1;
  const factor = yield* withWorkspaceSteps((space) => pivotedRows(space, matrix, used, most));
  const rank = factor.length / size;
  const resolved = (values: Float64Array) => values.filter((value) => value > eigenRounding(rank) * values[0]).length;
  const inner = yield* eigen(yield* dotRows(factor, factor, size), rank, resolved);
  const count = resolved(inner.values);
  let vectors = yield* combineRows(inner.vectors, factor, rank);
  yield* inTurn(count, 2 * size, (k) => {
    const vector = rowOf(vectors, k, size);
    scaleInPlace(vector, 1 / norm(vector));
  });
  if (inner.values[0] > LOOSE_SPREAD * inner.values[count - 1])
    vectors = yield* orthonormalize(vectors, floats(0), size);
  const pairs = { values: inner.values.subarray(0, vectors.length / size), vectors };
  return { ...pairs, missed: yield* missedBy(pairs, matrix, used) };
}
