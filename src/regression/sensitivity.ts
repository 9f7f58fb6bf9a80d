// How far errors in the normal equations move their solution, found by solving for a few random errors.
// That costs O(M²), and unlike a bound from the condition number it follows each coefficient to the caller's basis.

import { floats } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { dot, rowOf } from '../linalg/dense.js';
import { lengthsAcross, probesOf } from '../linalg/estimates.js';
import { solveTransposed, solveUpper } from '../linalg/substitution.js';
import { fromScaled, type Triangle, toScaled } from '../linalg/triangle.js';

/** Root mean square responses. Coefficients are the caller's, times their columns' deviations. */
export interface Sensitivity {
  /** Of each coefficient, to independent errors of size `products` in the right-hand side. */
  readonly toProducts: Float64Array;
  /** Of the fitted values, to the same. */
  readonly fitted: number;
  /** Of each coefficient, to the worst change of unit size in the targets. */
  readonly toTargets: Float64Array;
  /** The relative error of the inverse matrix. */
  readonly inverse: number;
}

/**
 * `units` are the deviations of the caller's columns. `restate` turns a change in the solution into one in the caller's
 * coefficients, where those differ.
 */
export function* sensitivityOf(
  triangle: Triangle,
  products: Float64Array,
  units: Float64Array,
  restate?: (change: Float64Array) => Steps<Float64Array>,
): Steps<Sensitivity> {
  const rank = triangle.kept.length;
  const features = triangle.deviation.length;
  const size = toScaled(triangle, products);
  const probes = probesOf(rank);
  const count = rank && probes.length / rank;
  // The responses to errors in the right-hand side, and then those to errors in the targets, are solved together.
  const responses = floats(2 * probes.length);
  for (let at = 0; at < probes.length; ) for (let i = 0; i < rank; i++, at++) responses[at] = probes[at] * size[i];
  const whitened = yield* solveTransposed(triangle, responses.subarray(0, probes.length));
  const fitted = dot(whitened, whitened);
  responses.set(probes, probes.length);
  yield* solveUpper(triangle, responses);

  let inverse = 0;
  for (let at = 0; at < probes.length; ) for (let i = 0; i < rank; i++) inverse += (responses[at++] * size[i]) ** 2;
  const changes = floats(2 * count * features);
  for (let k = 0; k < 2 * count; k++) {
    fromScaled(triangle, responses, changes, k * rank, k * features);
    if (restate) changes.set(yield* restate(rowOf(changes, k, features)), k * features);
    for (let j = 0; j < features; j++) changes[k * features + j] *= units[j];
  }
  const [toProducts, toTargets] = [0, 1].map((half) => lengthsAcross(rowOf(changes, half, count * features), features));
  return { toProducts, toTargets, fitted: Math.sqrt(fitted), inverse: fitted && inverse / fitted };
}
