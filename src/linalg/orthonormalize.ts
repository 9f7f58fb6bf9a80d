import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { paddedStride, withWorkspaceSteps } from '../simd/workspace.js';
import { addScaled, combineRows, dotRows, norm, rowOf, scaleInPlace, transpose } from './dense.js';

/** A vector that shrinks below this share of its length held nothing but rounding. */
const LOST = 1e-10;
/** A vector that keeps this share of its length is orthogonal to working precision. */
const SAFE = 0.5;

/** Takes the span of the orthonormal `basis` out of the vectors, in place. */
export function* projectOut(vectors: Float64Array, basis: Float64Array, size: number): Steps<Float64Array> {
  if (basis.length === 0 || vectors.length === 0) return vectors;
  const overlaps = yield* transpose(yield* dotRows(basis, vectors, size), vectors.length / size);
  return addScaled(vectors, yield* combineRows(overlaps, basis, basis.length / size), -1);
}

/** Orthonormal vectors for what the given ones add to the span of the orthonormal `basis`. Overwrites its input. */
export function* orthonormalize(vectors: Float64Array, basis: Float64Array, size: number): Steps<Float64Array> {
  const count = vectors.length / size;
  yield* inTurn(count, size, (index) => {
    const vector = rowOf(vectors, index, size);
    scaleInPlace(vector, 1 / (norm(vector) || 1));
  });
  yield* projectOut(vectors, basis, size);
  let again = false;
  const result = yield* withWorkspaceSteps(function* (space) {
    const stride = paddedStride(size);
    const rows = space.zeros(count * stride);
    let kept = 0;
    yield* inTurn(count, count * size, (index) => {
      const next = space.f64.subarray(rows / 8 + kept * stride).subarray(0, size);
      next.set(rowOf(vectors, index, size));
      const length = space.kernels.orthogonalize(rows, stride * 8, kept, next.byteOffset, size);
      if (!(length > LOST)) return;
      again ||= length < SAFE;
      vectors.set(scaleInPlace(next, 1 / length), kept++ * size);
    });
    return vectors.subarray(0, kept * size);
  });
  return again ? yield* orthonormalize(result, basis, size) : result;
}
