// The errors of a least-squares solution, in the measures of the accuracy contract.

import type { Noise } from '../backend/backend.js';
import { F64_DOT_ERROR } from '../backend/rounding.js';
import { floats } from '../base/floats.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { STEP_WORK } from '../base/steps.js';
import { type WideArray, widen } from '../base/wide.js';
import { largestMagnitude } from '../linalg/dense.js';
import type { Factor } from '../linalg/triangle.js';
import { reported } from './coordinates.js';
import type { Dependence } from './dependence.js';
import { type Sensitivity, sensitivityOf } from './sensitivity.js';
import type { System } from './system.js';

/** A residual sum of squares under this share of the total is judged against that share. */
export const RESIDUAL_FLOOR = 1e-6;

/** One target's solution. Squares are weighted means. */
export interface TargetFit {
  /** The column of the Moments that it fits. */
  readonly column: number;
  /** Coefficients of the fitted columns. */
  readonly weights: WideArray;
  /** The solution on the kept columns, from which `weights` may differ by a dependence. */
  readonly basic: WideArray;
  /** How far that difference moves the fitted values. */
  readonly drift: number;
  readonly residualSquare: number;
  /** Whether the fit has as many parameters as rows, so that its residual is exactly 0. */
  readonly interpolates: boolean;
  readonly penalty: number;
  /** What the mean of y is off by, where a refining pass has measured that. */
  readonly meanCorrection: number;
}

export interface Errors {
  /** Of the fitted values and the residual sum of squares. */
  readonly fit: number;
  /** Of the coefficients and their standard errors. */
  readonly coefficients: number;
  /** The worst error of a coefficient relative to itself. */
  readonly eachCoefficient: number;
  /** The most that a change in y is magnified in a coefficient. */
  readonly magnification: number;
  /** Whether the Moments are fine enough to say anything at all. */
  readonly resolved: boolean;
}

export interface Solved {
  readonly system: System;
  readonly factor: Factor;
  readonly dependence?: Dependence;
  /** Whether the fits' weights are the shortened ones. */
  readonly shortened: boolean;
  readonly fits: readonly TargetFit[];
}

/** The noise of the normal equations: that of the Moments, and what solving them adds. */
function systemNoise({ system, factor }: Solved, momentsNoise: Noise, solving: number): Noise {
  const { products, values } = system.second.noiseFrom(momentsNoise);
  const root = Math.sqrt(solving);
  const total = floats(system.second.size);
  for (let j = 0; j < total.length; j++) {
    total[j] = Math.sqrt(products[j] ** 2 + (root * (factor.triangle.deviation[j] ?? system.deviation[j])) ** 2);
  }
  return { products: total, values };
}

/** A change in the solution on the kept columns, as one in the coefficients that are reported. */
function* restated({ system, dependence, shortened }: Solved, change: Float64Array): Steps<Float64Array> {
  const weights = shortened && dependence ? yield* dependence.shorten(widen(change)) : widen(change);
  if (change.length ** 2 > STEP_WORK) yield;
  return reported(system.powers, weights).hi;
}

/** Sizes of the residual's terms [w, −1] against a bound for each column, in units of y's deviation. */
function termSizes(
  fit: TargetFit,
  bounds: Float64Array,
  unit: number,
  anchor?: Float64Array,
): { norm: number; sum: number } {
  const features = fit.weights.hi.length;
  let sum = bounds[fit.column] / unit;
  let squares = sum * sum;
  for (let j = 0; j < features; j++) {
    const base = anchor ? anchor[(fit.column - features) * features + j] : 0;
    const weight = Math.max(Math.abs(fit.weights.hi[j] - base), Math.abs(fit.basic.hi[j] - base));
    const term = weight && (weight * bounds[j]) / unit;
    sum += term;
    squares += term * term;
  }
  return { norm: Math.sqrt(squares), sum };
}

/** The least factor by which `products` covers `bounds` on the kept columns. */
function coverFactor(solved: Solved, bounds: Float64Array, products: Float64Array): number {
  let factor = 0;
  for (const j of solved.factor.triangle.kept) factor = Math.max(factor, relative(bounds[j], products[j]));
  return factor;
}

/** The errors in one target's equations, in units of y's deviation. */
interface Perturbation {
  /** The multiple of `products` that the right-hand side is off by. */
  readonly rightSide: number;
  /** The size of the error in the residuals themselves. */
  readonly targets: number;
  /** The error of the mean squared residual, before those two act on it. */
  readonly square: number;
}

function measure(
  solved: Solved,
  fit: TargetFit,
  sensitivity: Sensitivity,
  { rightSide, targets, square }: Perturbation,
) {
  const unit = solved.system.deviation[fit.column];
  const fitted = rightSide * sensitivity.fitted + targets;
  const residual = Math.sqrt(fit.residualSquare) / unit;
  const squareError = square + 2 * residual * targets + fitted * (fitted + (2 * Math.sqrt(fit.penalty)) / unit);
  const residualError = fit.interpolates ? 0 : relative(squareError, Math.max(residual ** 2, RESIDUAL_FLOOR));

  const weights = reported(solved.system.powers, fit.weights).hi;
  let [worst, largest, eachCoefficient] = [0, 1, 0];
  for (let j = 0; j < weights.length; j++) {
    const error = rightSide * sensitivity.toProducts[j] + targets * sensitivity.toTargets[j];
    const size = (Math.abs(weights[j]) * solved.system.reportedDeviation[j]) / unit;
    worst = Math.max(worst, error);
    largest = Math.max(largest, size);
    eachCoefficient = Math.max(eachCoefficient, relative(error, size));
  }
  return { fit: Math.max(fitted + fit.drift / unit, residualError), coefficients: worst / largest, eachCoefficient };
}

export interface Circumstances {
  /** Whether one float64 pass has measured the residuals and corrected the solution. */
  readonly refined?: boolean;
  /** Whether the noise is that of some other rung, which brings its own solver. */
  readonly forecast?: boolean;
}

export function* errorsOf(
  solved: Solved,
  momentsNoise: Noise,
  { refined, forecast }: Circumstances = {},
): Steps<Errors> {
  const { system, factor, dependence, fits } = solved;
  const { anchor } = momentsNoise;
  const solving = forecast ? 0 : factor.rounding;
  const { products, values } = systemNoise(solved, momentsNoise, solving);
  const restate = solved.shortened || system.powers ? (change: Float64Array) => restated(solved, change) : undefined;
  const sensitivity = yield* sensitivityOf(factor.triangle, products, system.reportedDeviation, restate);
  const valueFactor = coverFactor(solved, values, products);
  const inverse = sensitivity.inverse + 2 * valueFactor * Math.sqrt(sensitivity.inverse);

  let [fitError, coefficients, eachCoefficient] = [0, inverse, 0];
  if (solved.shortened && dependence) coefficients += inverse * dependence.cancellation + 4 * dependence.neglected;
  for (const fit of fits) {
    const unit = system.deviation[fit.column];
    if (unit === 0) continue;
    const residual = Math.sqrt(fit.residualSquare) / unit;
    // An anchor spares the sums, but not the solver.
    const unanchored = anchor ? Math.sqrt(solving) * termSizes(fit, system.deviation, unit).norm : 0;
    const terms = termSizes(fit, products, unit, anchor).norm + unanchored;
    let perturbation: Perturbation = {
      rightSide: terms + valueFactor * (residual + terms),
      targets: termSizes(fit, values, unit, anchor).sum,
      square: terms * terms,
    };
    if (refined) {
      // The correction is as wrong, in proportion, as the inverse. The pass adds rounding of its own.
      const left = sensitivity.fitted * (sensitivity.fitted + 2 * valueFactor);
      perturbation = {
        rightSide:
          left * perturbation.rightSide + F64_DOT_ERROR * coverFactor(solved, system.deviation, products) * residual,
        targets: left * perturbation.targets + F64_DOT_ERROR * termSizes(fit, system.deviation, unit).norm,
        square: (F64_DOT_ERROR + momentsNoise.products[system.second.size] ** 2) * residual ** 2,
      };
    }
    const errors = measure(solved, fit, sensitivity, perturbation);
    fitError = Math.max(fitError, errors.fit);
    coefficients = Math.max(coefficients, errors.coefficients);
    eachCoefficient = Math.max(eachCoefficient, errors.eachCoefficient);
  }
  // Rounding the results to float64 is an error too. NaN would pass every comparison, so it becomes infinite.
  const finish = (error: number) => relative(error + 4 * EPSILON_64, 1);
  return {
    fit: finish(fitError),
    coefficients: finish(coefficients),
    eachCoefficient: finish(eachCoefficient),
    magnification: largestMagnitude(sensitivity.toTargets),
    resolved: inverse < 0.1 && (dependence?.isResolvedBy(products) ?? true),
  };
}
