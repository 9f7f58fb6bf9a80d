// Least squares with a ridge. A polynomial is solved as its series where that works. But a heavy penalty on powers is
// ill-conditioned on the series, and harmless on the powers themselves.

import { GramianError } from '../../base/errors.js';
import { detached, floats } from '../../base/floats.js';
import type { Steps } from '../../base/steps.js';
import { copyWide, type WideArray } from '../../base/wide.js';
import { hasPowers, powersOf } from '../../basis/powers.js';
import { largestMagnitude } from '../../linalg/dense.js';
import type { Moments } from '../../moments/moments.js';
import { whiteningOf, wideOverAllColumns } from '../inference/whitening.js';
import type { LinearFields } from '../model.js';
import { type Goal, type Solution, solveLeastSquares } from '../solution.js';
import { toModel } from '../to-model.js';
import { type CallerMoments, callerMoments, factorsOf, fittedWeights, onOriginal, unscaled } from './caller-moments.js';
import { gradedRidge } from './graded.js';
import { type CallerFit, modelOf } from './model.js';
import { type Accuracy, accuracyOf, EXACT, worse } from './point.js';

export interface RidgeSolution extends Solution {
  /** For one found on powers: T, where TᵀT is the inverse of the penalised matrix of the caller's functions. */
  callerWhitening?(): Steps<WideArray>;
}

interface FitOfPowers extends Accuracy, Omit<CallerFit, 'used' | 'dependent'> {
  whitening(): Steps<WideArray>;
}

function* byCholesky({ moments }: CallerMoments, goal: Goal, small: boolean): Steps<FitOfPowers | undefined> {
  const solution = yield* solveLeastSquares(moments, { ...goal, scale: false }, small);
  const { solved } = solution;
  if (!solved || solved.factor.dependent.length > 0) return undefined;
  const [{ weights, residualSquare }] = solved.fits;
  return {
    ...solution,
    coefficients: weights,
    residualSquare,
    *whitening() {
      return yield* wideOverAllColumns(solved.factor.triangle, yield* whiteningOf(yield* toModel(solution)));
    },
  };
}

function* byRotations(caller: CallerMoments, goal: Goal): Steps<FitOfPowers | undefined> {
  const point = (yield* gradedRidge(caller, goal))?.(goal.alpha);
  if (!point) return undefined;
  const condition = largestMagnitude(point.leeway.map((root, j) => root * point.system.deviation[j]));
  return { ...point, ...accuracyOf(point), condition, coefficients: copyWide(point.terms, 0, caller.moments.features) };
}

function* onPowers(moments: Moments, goal: Goal, small: boolean): Steps<RidgeSolution | undefined> {
  const { features } = moments;
  const factors = yield* factorsOf(moments, goal);
  const used = Array.from({ length: features }, (_, j) => j);
  const fits: (CallerFit & FitOfPowers)[] = [];
  let worst = EXACT;
  for (let target = 0; target < moments.targets; target++) {
    const caller = yield* callerMoments(moments, factors, target);
    const factored = yield* byCholesky(caller, goal, small);
    const fit =
      factored && factored.error <= goal.tolerance ? factored : ((yield* byRotations(caller, goal)) ?? factored);
    if (!fit) return undefined;
    fits.push({ ...fit, coefficients: unscaled(caller, fit.coefficients), used, dependent: [] });
    worst = worse(worst, onOriginal(caller, fit));
  }
  let found: WideArray | undefined;
  function* callerWhitening() {
    found ??= unscaled({ factors }, yield* fits[0].whitening());
    return found;
  }
  function* asModel(extra?: Partial<LinearFields>) {
    const model = yield* modelOf(moments, goal, fits, worst, extra);
    const whitening = yield* fittedWeights(yield* powersOf(moments.basis), yield* callerWhitening());
    const triangle = { kept: used, deviation: floats(features), upper: floats(0) };
    Object.assign(model.inference, detached({ triangle, whitening, inverseError: worst.error }));
    return model;
  }
  const coversCoefficients = fits.every((fit) => fit.coversCoefficients);
  return { moments, ...worst, condition: fits[0].condition, coversCoefficients, callerWhitening, asModel };
}

/** As `solveLeastSquares`, for any α. */
export function solveRidge(moments: Moments, goal: Goal, small: boolean): Steps<RidgeSolution> {
  return (goal.alpha > 0 && hasPowers(moments.basis) ? solvePolynomial : solveLeastSquares)(moments, goal, small);
}

function* solvePolynomial(moments: Moments, goal: Goal, small: boolean): Steps<RidgeSolution> {
  const onSeries = yield* solveLeastSquares(moments, goal, small);
  if (onSeries.error <= goal.tolerance) return onSeries;
  try {
    const other = yield* onPowers(moments, goal, small);
    return other && other.error < onSeries.error ? { ...other, resolvedPart: onSeries.resolvedPart } : onSeries;
  } catch (error) {
    // Powers past float64's range leave the series, which more precise Moments may yet resolve.
    if (error instanceof GramianError && error.code === 'OUT_OF_RANGE') return onSeries;
    throw error;
  }
}
