// How far errors in the normal equations move their solution, found by solving for a few random errors.
// That costs O(M²), and unlike a bound from the condition number it follows each coefficient to the caller's basis.

import { floats } from '../floats.js';
import { dot } from '../linalg/dense.js';
import { fromScaled, solveTransposed, solveUpper, type Triangle, toScaled } from '../linalg/triangle.js';
import { randomSource } from '../numbers.js';
import { inTurn } from '../stepped.js';
import type { Steps } from '../steps.js';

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

/** `report` turns a change in the solution into the caller's scaled coefficients, and may overwrite it. */
export function* sensitivityOf(
  triangle: Triangle,
  products: Float64Array,
  report: (change: Float64Array) => Float64Array,
): Steps<Sensitivity> {
  const rank = triangle.kept.length;
  const features = triangle.deviation.length;
  const size = toScaled(triangle, products);
  const toProducts = floats(features);
  const toTargets = floats(features);
  const change = floats(features);
  const [probe, response] = [floats(rank), floats(rank)];
  const addSquares = (sums: Float64Array, scaled: Float64Array) => {
    for (let j = 0; j < features; j++) change[j] = 0;
    const coefficients = report(fromScaled(triangle, scaled, change));
    for (let j = 0; j < features; j++) sums[j] += coefficients[j] * coefficients[j];
  };

  const random = randomSource(rank);
  let [fitted, inverse] = [0, 0];
  yield* inTurn(Math.min(rank, PROBES), rank * rank, (index) => {
    for (let i = 0; i < rank; i++) {
      probe[i] = rank > PROBES ? random() / Math.sqrt(PROBES) : Number(i === index);
      response[i] = probe[i] * size[i];
    }
    solveTransposed(triangle, response);
    fitted += dot(response, response);
    addSquares(toProducts, solveUpper(triangle, response));
    for (let i = 0; i < rank; i++) inverse += (response[i] * size[i]) ** 2;
    addSquares(toTargets, solveUpper(triangle, probe));
  });
  for (let j = 0; j < features; j++) {
    toProducts[j] = Math.sqrt(toProducts[j]);
    toTargets[j] = Math.sqrt(toTargets[j]);
  }
  return { toProducts, toTargets, fitted: Math.sqrt(fitted), inverse: fitted && inverse / fitted };
}
