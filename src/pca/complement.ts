// What lies outside the components that are known, where those may be far larger than the rest.

import { randomSource } from '../base/numbers.js';
import { inTurn, type Steps } from '../base/steps.js';
import { addScaled, largestMagnitude, norm, normOfProducts, rowOf } from '../linalg/dense.js';
import { orthonormalize, projectOut } from '../linalg/orthonormalize.js';

/** Each round gains 15 digits, and deviations differ by less than 1e270. */
const MOST_ROUNDS = 20;
export const PROBES = 4;

/**
 * Takes the span of the orthonormal `basis` out of the vectors, in place. What rounding leaves of it may be much on a
 * column with a large deviation, so this repeats until each entry times its deviation has settled.
 */
export function* separate(vectors: Float64Array, basis: Float64Array, deviations: Float64Array): Steps<Float64Array> {
  const size = deviations.length;
  const largest = largestMagnitude(deviations) || 1;
  const sizes = deviations.map((deviation) => deviation / largest);
  for (let round = 0, settled = basis.length === 0; !settled && round < MOST_ROUNDS; round++) {
    const before = vectors.slice();
    yield* projectOut(vectors, basis, size);
    settled = true;
    yield* inTurn(vectors.length / size, 3 * size, (k) => {
      const after = rowOf(vectors, k, size);
      settled &&= normOfProducts(addScaled(rowOf(before, k, size), after, -1), sizes) <= normOfProducts(after, sizes);
    });
  }
  return vectors;
}

/** Random vectors outside the span of `basis`, whose entries had these sizes before it was taken out. */
export function probesOutside(basis: Float64Array, deviations: Float64Array, sizes: Float64Array): Steps<Float64Array> {
  const random = randomSource(basis.length);
  return separate(
    new Float64Array(PROBES * sizes.length).map((_, at) => random() * sizes[at % sizes.length]),
    basis,
    deviations,
  );
}

/** The norm of the columns' deviations outside the span of `basis`, doubled since so few probes can fall short. */
export function* sizeOutside(basis: Float64Array, deviations: Float64Array): Steps<number> {
  return (2 * norm(yield* probesOutside(basis, deviations, deviations))) / Math.sqrt(PROBES);
}

/**
 * The components that have variance, and after them `count` that have none: combinations of the columns that vary, as
 * far as there are any, and then the constant columns.
 */
export function* withNullComponents(
  vectors: Float64Array,
  deviations: Float64Array,
  count: number,
): Steps<Float64Array> {
  if (count === 0) return vectors;
  const size = deviations.length;
  const all = new Float64Array(vectors.length + count * size);
  all.set(vectors);
  const combined = Math.min(all.length, deviations.filter((deviation) => deviation > 0).length * size);
  const random = randomSource(size);
  let filled = vectors.length;
  while (filled < combined) {
    const starts = new Float64Array(combined - filled).map((_, at) => deviations[at % size] && random());
    const basis = all.subarray(0, filled);
    const added = yield* separate(yield* orthonormalize(starts, basis, size), basis, deviations);
    all.set(added, filled);
    filled += added.length;
  }
  for (let j = 0; filled < all.length; j++) {
    if (deviations[j] > 0) continue;
    all[filled + j] = 1;
    filled += size;
  }
  return all;
}
