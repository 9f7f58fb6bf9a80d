import { addScaled, combineRows, dot, dotRows, norm, rowOf, scaleInPlace, transpose } from './dense.js';

/** A vector that shrinks below this share of its length held nothing but rounding. */
const LOST = 1e-10;
/** A vector that keeps this share of its length is orthogonal to working precision. */
const SAFE = 0.5;

/** Takes the span of the orthonormal `basis` out of the vectors, in place. */
export function projectOut(vectors: Float64Array, basis: Float64Array, size: number): Float64Array {
  if (basis.length === 0 || vectors.length === 0) return vectors;
  const overlaps = transpose(dotRows(basis, vectors, size), vectors.length / size);
  return addScaled(vectors, combineRows(overlaps, basis, basis.length / size), -1);
}

/** Orthonormal vectors for what the given ones add to the span of the orthonormal `basis`. Overwrites its input. */
export function orthonormalize(vectors: Float64Array, basis: Float64Array, size: number): Float64Array {
  const lengths = Array.from({ length: vectors.length / size }, (_, i) => norm(rowOf(vectors, i, size)));
  projectOut(vectors, basis, size);
  let kept = 0;
  let again = false;
  lengths.forEach((before, index) => {
    const vector = rowOf(vectors, index, size);
    for (let k = 0; k < kept; k++) {
      const earlier = rowOf(vectors, k, size);
      addScaled(vector, earlier, -dot(earlier, vector));
    }
    const after = norm(vector);
    if (!(after > LOST * before)) return;
    again ||= after < SAFE * before;
    vectors.set(scaleInPlace(vector, 1 / after), kept++ * size);
  });
  const result = vectors.subarray(0, kept * size);
  return again ? orthonormalize(result, basis, size) : result;
}
