// How far errors in the normal equations move their solution, found by solving for a few random errors.
// That costs O(M²), and unlike a bound from the condition number it follows each coefficient to the caller's basis.

import { floats } from '../base/floats.js';
import { randomSource } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { STEP_WORK } from '../base/steps.js';
import { dot } from '../linalg/dense.js';
import {
  fromScaled,
  solveTransposed,
  solveTransposedInSteps,
  solveUpper,
  solveUpperInSteps,
  type Triangle,
  toScaled,
} from '../linalg/triangle.js';

/** With no more columns than this, unit vectors give the exact answer instead. */
const PROBES = 8;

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
  const toProducts = floats(features);
  const toTargets = floats(features);
  const change = floats(features);
  const [probe, response] = [floats(rank), floats(rank)];

  const random = randomSource(rank);
  // A narrow solve takes less time than setting up its steps.
  const long = rank * rank > STEP_WORK;
  let [fitted, inverse] = [0, 0];
  for (let index = 0; index < Math.min(rank, PROBES); index++) {
    for (let i = 0; i < rank; i++) {
      probe[i] = rank > PROBES ? random() / Math.sqrt(PROBES) : Number(i === index);
      response[i] = probe[i] * size[i];
    }
    if (long) yield* solveTransposedInSteps(triangle, response);
    else solveTransposed(triangle, response);
    fitted += dot(response, response);
    for (let side = 0; side < 2; side++) {
      const scaled = side ? probe : response;
      const sums = side ? toTargets : toProducts;
      if (long) yield* solveUpperInSteps(triangle, scaled);
      else solveUpper(triangle, scaled);
      fromScaled(triangle, scaled, change);
      const coefficients = restate ? yield* restate(change) : change;
      for (let j = 0; j < features; j++) sums[j] += (coefficients[j] * units[j]) ** 2;
    }
    for (let i = 0; i < rank; i++) inverse += (response[i] * size[i]) ** 2;
  }
  for (let j = 0; j < features; j++) {
    toProducts[j] = Math.sqrt(toProducts[j]);
    toTargets[j] = Math.sqrt(toTargets[j]);
  }
  return { toProducts, toTargets, fitted: Math.sqrt(fitted), inverse: fitted && inverse / fitted };
}
