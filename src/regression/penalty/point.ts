// One penalised fit, and the bounds on its errors.
// Both objectives are strongly convex in the norm of A, the penalised matrix on the columns in play. So an error δ in
// the gradient moves the fit by at most ‖δ‖ in the norm of A⁻¹, and the diagonal of A⁻¹ turns that into every bound.

import type { Noise } from '../../backend/backend.js';
import { tabulate } from '../../base/floats.js';
import { EPSILON_64, relative } from '../../base/numbers.js';
import type { Steps } from '../../base/steps.js';
import { inTurn, ready } from '../../base/steps.js';
import { addScaledWide, type WideArray, wideArray } from '../../base/wide.js';
import { nonZeroIndices } from '../../linalg/cholesky.js';
import { norm, normOfProducts, sumOfProducts } from '../../linalg/dense.js';
import type { Moments } from '../../moments/moments.js';
import type { Attempt } from '../../precision/problem.js';
import { roundingSquare, squareError } from '../residual-sum.js';
import type { System } from '../system.js';

export type Accuracy = Pick<Attempt, 'error' | 'errorUnder'>;

export const EXACT: Accuracy = { error: 0, errorUnder: () => ready(0) };
export const UNRESOLVED: Accuracy = {
  error: Number.POSITIVE_INFINITY,
  errorUnder: () => ready(Number.POSITIVE_INFINITY),
};

/** Its arrays run over the system's columns, and squares are weighted means. */
export interface Point {
  readonly system: System;
  /** The coefficients, then −1 for y, so that a row times this is its residual. */
  readonly terms: WideArray;
  /** Where points were found together: their terms, one row each, and this one's row. */
  readonly among?: { readonly terms: Float64Array; readonly row: number };
  readonly residualSquare: number;
  /** The root of each diagonal entry of A⁻¹, and 0 for a column that is out of play. */
  readonly leeway: Float64Array;
  /** The solver's own rounding, in the form of `Noise.products`. */
  readonly rounding: Float64Array;
  /** The norm of the gradient that the solver left. */
  readonly leftover: number;
  /** A bound on the norm of the penalty's gradient. */
  readonly pull: number;
  /** Whether the data determine the coefficients, and not only the fitted values. */
  readonly coversCoefficients: boolean;
  /** √(gᵀA⁻¹g), the norm meant above. */
  gradientNorm(gradient: Float64Array): number;
  /** The error of a `residualSquare` that is no quadratic form in the Moments, given that of the solution. */
  squareError?(noise: Noise, move: number): number;
  /** Changes of `terms` that leave the fit as good, where columns tie. */
  ties?(): Steps<WideArray[]>;
  /** A sharper account than `accuracyOf` could give, if the solver has one. */
  readonly accuracy?: Accuracy;
}

/** A ridge's fit, with what GCV and the evidence need of its matrix. */
export interface RidgePoint extends Point {
  freedom(): Steps<Freedom>;
  /** The logarithm of det(I + C/λ), and what the solver adds to its error. */
  readonly logDeterminant: { readonly value: number; readonly error: number };
  /** A bound on the relative error of every eigenvalue that is not 0, if the rows allow no more of them. */
  drift?(noise: Noise): number;
}

/** Either part may be tiny, so neither is found from the other. */
export interface Freedom {
  /** The trace of the hat matrix, less the intercept's 1. */
  readonly used: number;
  /** The rows less that trace. */
  readonly left: number;
  /** What the solver adds to the error of each. */
  readonly error: number;
}

/** The freedom of a ridge on a matrix with these eigenvalues, of rows that allow `most`. */
export function freedomOf(values: Float64Array, ridge: number, most: number): Omit<Freedom, 'error'> {
  return {
    used: values.reduce((sum, value) => sum + value / (value + ridge), 0),
    left: values.reduce((sum, value) => sum + ridge / (value + ridge), most - values.length),
  };
}

/** A bound on the norm of a ridge's gradient λw. A is at least λI, and far more where the penalty is light. */
export function ridgePull(ridge: number, terms: Float64Array, leeway: Float64Array): number {
  return Math.min(Math.sqrt(ridge) * norm(terms.subarray(0, -1)), ridge * sumOfProducts(leeway, terms));
}

export function logDeterminantOf(values: Float64Array, ridge: number): number {
  return values.reduce((sum, value) => sum + Math.log1p(value / ridge), 0);
}

/** The mean square under which a residual is y's own rounding. */
export function squareFloor({ deviation, moments: { features, mean } }: System): number {
  return roundingSquare(mean.hi[features], deviation[features]);
}

/** Whether the Moments' sums hold digits that float64 arithmetic would lose. */
export function outrunsFloat64({ noise, features, targets }: Moments): boolean {
  return noise.products[features + targets] ** 2 < EPSILON_64;
}

/** The relative error of a sum of products. */
export function sumRounding(length: number, wide: boolean): number {
  return (wide ? 3e-32 : EPSILON_64) * (2 + Math.sqrt(length));
}

/** `addScaledWide` on the high parts alone, for sums that need no more than float64. */
export const addScaledPlain: typeof addScaledWide = ({ hi: to }, toStart, { hi: from }, fromStart, length, factor) => {
  for (let i = 0; i < length; i++) to[toStart + i] += factor * from[fromStart + i];
};

/** A symmetric matrix times a vector, at a cost in proportion to the vector's non-zero entries. */
export function* timesSparse(matrix: WideArray, vector: WideArray): Steps<WideArray> {
  const size = vector.hi.length;
  const product = wideArray(size);
  const rows = nonZeroIndices(vector.hi);
  yield* inTurn(rows.length, 4 * size, (at) => {
    const j = rows[at];
    addScaledWide(product, 0, matrix, j * size, size, vector.hi[j], vector.lo[j]);
  });
  return product;
}

/** What noise does to the residuals: the root of the error in their square's sums, and the error in their values. */
export function residualNoise(
  { hi }: WideArray,
  { products, values, anchor }: Noise,
): { sums: number; values: number } {
  const terms = anchor ? tabulate(hi.length, (j) => hi[j] - (anchor[j] ?? 0)) : hi;
  return { sums: normOfProducts(terms, products), values: sumOfProducts(terms, values) };
}

/** Absolute errors, as root mean squares over the fitted rows. */
export interface Bounds {
  /** Of the solution, in the norm of A. Infinite if the noise could swamp A. */
  readonly move: number;
  /** Of the mean squared residual. */
  readonly square: number;
  /** Of the mean residual, which the intercept takes up. */
  readonly mean: number;
  /** The relative error of A⁻¹. */
  readonly inverse: number;
  /** Of one entry of the gradient, at the exact solution. */
  gradient(column: number): number;
}

/** A `forecast` is the noise of some other rung, which brings its own solver. */
export function boundsOf(point: Point, forecast?: Noise): Bounds {
  const { system, terms, leeway, rounding, pull } = point;
  const noise = system.second.noiseFrom(forecast ?? system.moments.noise);
  const own = forecast ? 0 : 1;
  const found = residualNoise(terms, noise);
  const sums = found.sums + own * normOfProducts(terms.hi, rounding);
  const bySums = normOfProducts(leeway, noise.products) + own * normOfProducts(leeway, rounding);
  const byValues = normOfProducts(leeway, noise.values);
  const inverse = bySums * bySums + 2 * byValues;
  const residual = Math.sqrt(point.residualSquare);
  const solving = own * point.leftover + 2 * EPSILON_64 * pull;
  const pushed = bySums * sums + byValues * (residual + sums) + found.values + solving;
  const move = inverse < 0.1 ? pushed / (1 - inverse) : Number.POSITIVE_INFINITY;
  const ofForm = sums * sums + 2 * residual * found.values + move * (move + 2 * pull);
  const square = point.squareError?.(forecast ?? system.moments.noise, move) ?? ofForm;
  return {
    move,
    square: forecast ? Math.min(square, ofForm) : square,
    mean: sums * noise.products[leeway.length] + found.values,
    inverse,
    gradient: (j) =>
      (noise.products[j] + rounding[j]) * sums +
      noise.values[j] * residual +
      system.deviation[j] * (found.values + move),
  };
}

/** The errors of the accuracy contract: of the fitted values, the residual sum and, where covered, the coefficients. */
export function accuracyOf(point: Point, withResidualSum = true): Accuracy {
  if (point.accuracy) return point.accuracy;
  const { deviation } = point.system;
  const target = deviation.length - 1;
  const unit = deviation[target];
  let [largest, loosest] = [unit, 0];
  for (let j = 0; j < target; j++) {
    largest = Math.max(largest, Math.abs(point.terms.hi[j]) * deviation[j]);
    loosest = Math.max(loosest, point.leeway[j] * deviation[j]);
  }
  return accuracyFrom((forecast) => {
    if (unit === 0) return 0;
    const { move, square } = boundsOf(point, forecast);
    const error = Math.max(
      move / unit,
      square / unit ** 2,
      withResidualSum ? squareError(point.residualSquare, square, squareFloor(point.system)) : 0,
      point.coversCoefficients ? (move * loosest) / largest : 0,
    );
    return relative(error + 4 * EPSILON_64, 1);
  });
}

/** The accuracy that has this error under its Moments' own noise, and under a forecast. */
export function accuracyFrom(errorUnder: (forecast?: Noise) => number): Accuracy {
  return { error: errorUnder(), errorUnder: (noise) => ready(errorUnder(noise)) };
}

/** The error of either part of a ridge's freedom. */
export function freedomError(point: RidgePoint, { used, left, error }: Freedom, forecast?: Noise): number {
  const { features, noise } = point.system.moments;
  const ofInverse = boundsOf(point, forecast).inverse * Math.max(features - used, 0);
  const drift = point.drift?.(forecast ?? noise) ?? Number.POSITIVE_INFINITY;
  return (forecast ? 0 : error) + (drift < 1 ? Math.min(ofInverse, drift * Math.min(used, left)) : ofInverse);
}

/** The accuracy of two results together. */
export function both(a: Accuracy, b: Accuracy): Accuracy {
  return {
    error: Math.max(a.error, b.error),
    *errorUnder(noise) {
      return Math.max(yield* a.errorUnder(noise), yield* b.errorUnder(noise));
    },
  };
}

/** As `both`, but its forecast is only the worse one's, so that many results need not be kept. */
export function worse(a: Accuracy, b: Accuracy): Accuracy {
  return a.error > b.error ? a : b;
}
