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
import { roundingSquare, squareError } from './residual-sum.js';
import { type Sensitivity, sensitivityOf } from './sensitivity.js';
import type { System } from './system.js';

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
  /** Where a refining pass has measured them: the mean and the mean square of the residuals before its correction. */
  readonly meanCorrection: number;
  readonly measuredSquare?: number;
}

export interface Errors {
  /** Of the fitted values and R². */
  readonly fit: number;
  /** Of the residual sum of squares, relative to itself. */
  readonly residualSum: number;
  /** The same for each target's mean square, as a share of its variance. */
  readonly squares: readonly number[];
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
  /** Set where some dependences were taken on trust, since the Moments cannot decide them. */
  readonly undecided?: boolean;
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

/** `unseen` is how much larger than it seems the mean squared residual may be, in the same units. */
function measure(solved: Solved, fit: TargetFit, sensitivity: Sensitivity, perturbation: Perturbation, unseen = 0) {
  const { rightSide, targets } = perturbation;
  const { deviation, moments } = solved.system;
  const unit = deviation[fit.column];
  const fitted = rightSide * sensitivity.fitted + targets;
  const residual = Math.sqrt(fit.residualSquare / unit ** 2 + unseen);
  // Under a penalty the residual sum has a slope, which is at most that of the penalty, and at most that of a square.
  const greatestResidual = residual + Math.sqrt(perturbation.square) + fitted;
  const pull = 2 * Math.min(Math.sqrt(fit.penalty) / unit, greatestResidual);
  const square = fit.interpolates ? 0 : perturbation.square + 2 * residual * targets + fitted * (fitted + pull);
  const residualSum = squareError(residual ** 2, square, roundingSquare(moments.mean.hi[fit.column] / unit, 1));

  const weights = reported(solved.system.powers, fit.weights).hi;
  let [worst, largest, eachCoefficient] = [0, 1, 0];
  for (let j = 0; j < weights.length; j++) {
    const error = rightSide * sensitivity.toProducts[j] + targets * sensitivity.toTargets[j];
    const size = (Math.abs(weights[j]) * solved.system.reportedDeviation[j]) / unit;
    worst = Math.max(worst, error);
    largest = Math.max(largest, size);
    eachCoefficient = Math.max(eachCoefficient, relative(error, size));
  }
  const ofFit = Math.max(fitted + fit.drift / unit, square);
  return { fit: ofFit, residualSum, square, coefficients: worst / largest, eachCoefficient };
}

/** The errors of a pass that measures residuals: of its dot products, and of each column's values. */
export interface PassNoise {
  readonly rounding: number;
  readonly values: Float64Array;
}

export interface Circumstances {
  /** Given if a pass has measured the residuals and corrected the solution. */
  readonly refinedBy?: PassNoise;
  /** Given if the noise is that of some other method, which brings its own solver: the errors of the solution at hand. */
  readonly forecastFrom?: Errors;
}

export function* errorsOf(
  solved: Solved,
  momentsNoise: Noise,
  { refinedBy, forecastFrom }: Circumstances = {},
): Steps<Errors> {
  const { system, factor, dependence, fits } = solved;
  const { anchor } = momentsNoise;
  const solving = forecastFrom ? 0 : factor.rounding;
  const { products, values } = systemNoise(solved, momentsNoise, solving);
  const restate = solved.shortened || system.powers ? (change: Float64Array) => restated(solved, change) : undefined;
  const sensitivity = yield* sensitivityOf(factor.triangle, products, system.reportedDeviation, restate);
  const valueFactor = coverFactor(solved, values, products);
  const inverse = sensitivity.inverse + 2 * valueFactor * Math.sqrt(sensitivity.inverse);

  let [fitError, residualSum, coefficients, eachCoefficient] = [0, 0, inverse, 0];
  if (solved.shortened && dependence) coefficients += inverse * dependence.cancellation + 4 * dependence.neglected;
  const squares = fits.map(() => 0);
  for (const [target, fit] of fits.entries()) {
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
    if (refinedBy) {
      // The correction is as wrong, in proportion, as the inverse. The pass adds rounding of its own.
      const left = sensitivity.fitted * (sensitivity.fitted + 2 * valueFactor);
      const ofMean = terms * momentsNoise.products[system.second.size];
      const bound = perturbation.rightSide * sensitivity.fitted + perturbation.targets + ofMean;
      const measured =
        fit.measuredSquare === undefined ? Math.hypot(residual, bound) : Math.sqrt(fit.measuredSquare) / unit;
      const before = Math.min(bound, measured + Math.sqrt(fit.penalty) / unit);
      const ofSums =
        F64_DOT_ERROR * coverFactor(solved, system.deviation, products) +
        coverFactor(solved, refinedBy.values, products);
      const ofResiduals =
        refinedBy.rounding * termSizes(fit, system.deviation, unit).norm + termSizes(fit, refinedBy.values, unit).sum;
      perturbation = {
        rightSide: left * perturbation.rightSide + ofSums * measured,
        targets: left * perturbation.targets + ofResiduals,
        square: F64_DOT_ERROR * measured ** 2 + (left + momentsNoise.products[system.second.size] ** 2) * before ** 2,
      };
    }
    const errors = measure(solved, fit, sensitivity, perturbation, forecastFrom?.squares[target]);
    squares[target] = errors.square;
    fitError = Math.max(fitError, errors.fit);
    residualSum = Math.max(residualSum, errors.residualSum);
    coefficients = Math.max(coefficients, errors.coefficients);
    eachCoefficient = Math.max(eachCoefficient, errors.eachCoefficient);
  }
  // Rounding the results to float64 is an error too. NaN would pass every comparison, so it becomes infinite.
  const finish = (error: number) => relative(error + 4 * EPSILON_64, 1);
  return {
    fit: finish(fitError),
    residualSum: finish(residualSum),
    squares,
    coefficients: finish(coefficients),
    eachCoefficient: finish(eachCoefficient),
    magnification: largestMagnitude(sensitivity.toTargets),
    resolved: inverse < 0.1 && (dependence?.isResolvedBy(products) ?? true),
  };
}
