// Estimates within a small factor, at the cost of a few products with a matrix.
import { floats, tabulate } from '../base/floats.js';
import { randomSource } from '../base/numbers.js';
import { inTurn, STEP_WORK, type Steps } from '../base/steps.js';
import { norm, scaleInPlace } from './dense.js';
import { BOTH_SWEEPS, substitute } from './substitution.js';
import type { Triangle } from './triangle.js';

const PROBES = 8;
export const POWER_STEPS = 5;

/**
 * Vectors p, end to end, for which Σ ppᵀ is about the identity, so that Σ(Mp)ᵢ² estimates the squared length of row i
 * of any M. With few entries they are the unit vectors, and the estimate is exact.
 */
export function probesOf(size: number): Float64Array {
  if (size > PROBES) return scaleInPlace(tabulate(PROBES * size, randomSource(size)), 1 / Math.sqrt(PROBES));
  const identity = floats(size * size);
  for (let at = 0; at < identity.length; at += size + 1) identity[at] = 1;
  return identity;
}

/** For each entry, the root of its sum of squares over the vectors. */
export function lengthsAcross(vectors: Float64Array, size: number): Float64Array {
  const lengths = floats(size);
  for (let j = 0; j < size; j++) {
    for (let at = j; at < vectors.length; at += size) lengths[j] += vectors[at] * vectors[at];
    lengths[j] = Math.sqrt(lengths[j]);
  }
  return lengths;
}

/** By power iteration. `multiply` overwrites v. */
export function* largestEigenvalue(size: number, multiply: (v: Float64Array) => Steps<unknown>): Steps<number> {
  const v = tabulate(size, randomSource(size));
  let growth = norm(v);
  for (let step = 0; step < POWER_STEPS && growth > 0; step++) {
    yield* multiply(scaleInPlace(v, 1 / growth));
    growth = norm(v);
    if (size * size > STEP_WORK / 4) yield;
  }
  return growth;
}

const ALL_BUT_LAST_STEP = /* @__PURE__ */ Array.from({ length: POWER_STEPS - 1 }, () => BOTH_SWEEPS).flat();

/** R's largest singular value over its smallest. */
export function* conditionOf(triangle: Triangle): Steps<number> {
  const { upper, kept } = triangle;
  const size = kept.length;
  const given = floats(size);
  // RᵀRv is the sum of R's rows, each times its product with v. Views of the rows would cost a small fit more than this.
  const largest = yield* largestEigenvalue(size, (v) => {
    given.set(v);
    v.fill(0);
    return inTurn(size, size, (i) => {
      let along = 0;
      for (let j = i; j < size; j++) along += upper[i * size + j] * given[j];
      for (let j = i; j < size; j++) v[j] += along * upper[i * size + j];
    });
  });
  // No condition number that wide arithmetic can show makes these powers overflow.
  const v = yield* substitute(triangle, tabulate(size, randomSource(size)), ALL_BUT_LAST_STEP);
  const inverse = norm(yield* substitute(triangle, scaleInPlace(v, 1 / norm(v)), BOTH_SWEEPS));
  return Math.max(1, Math.sqrt(size && largest * inverse));
}
