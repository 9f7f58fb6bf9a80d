import { GramianError } from '../base/errors.js';
import { relative } from '../base/numbers.js';
import { ready, type Steps } from '../base/steps.js';
import type { LinearModel } from '../regression/model.js';
import { type CallerMoments, callerMoments, factorsOf, onOriginal } from '../regression/penalty/caller-moments.js';
import {
  accuracyFrom,
  accuracyOf,
  both,
  boundsOf,
  EXACT,
  freedomError,
  type RidgePoint,
  squareFloor,
  worse,
} from '../regression/penalty/point.js';
import { type Walk, walk } from '../regression/penalty/walk.js';
import { squareError } from '../regression/residual-sum.js';
import { type RidgeGridOptions, ridgeGrid } from './alphas.js';
import {
  type Choice,
  type ChoiceOptions,
  type Curve,
  chosen,
  chosenAlpha,
  curveOf,
  type FoldCurve,
  foldCurve,
} from './choice.js';
import { crossValidate } from './cross-validate.js';
import type { Scorer } from './leave-one-out.js';
import { type Path, stepOf, toPath } from './path.js';
import { ridgeSolvers } from './ridge.js';
import { type Along, followPath, type Score, searchBothWays } from './search.js';
import { ridgeFit } from './single-fit.js';
import { type Inputs, outOfReach, type Task } from './task.js';

export interface RidgePath extends Path {
  /** The trace of the hat matrix, in which an intercept counts 1. */
  readonly degreesOfFreedom: Float64Array;
  /** The generalised cross-validation score: the weighted mean squared residual over (1 − df/n)². */
  readonly gcv: Float64Array;
}

/** `standardErrors` and `foldErrors` are present if there were folds. */
export interface RidgeChoice<Model = LinearModel> extends Choice<Model>, Curve, Partial<Omit<FoldCurve, keyof Curve>> {}

/** Near interpolation the score is a ratio of two small numbers, so both must have their digits. */
function* gcvOf(point: RidgePoint) {
  const { count } = point.system.moments;
  if (point.system.intercept && count === 1)
    throw new GramianError('NO_ROWS', 'Generalised cross-validation needs two or more rows.');
  const freedom = yield* point.freedom();
  const degreesOfFreedom = count - freedom.left;
  // With no penalty the freedom is a whole number, and a fit that takes all of it has nothing left to be judged by.
  if (freedom.left === 0) return { value: { gcv: Number.POSITIVE_INFINITY, degreesOfFreedom }, accuracy: EXACT };
  const inflation = (count / freedom.left) ** 2;
  const gcv = point.residualSquare * inflation;
  const accuracy = accuracyFrom(
    (forecast) =>
      squareError(gcv, boundsOf(point, forecast).square * inflation, squareFloor(point.system)) +
      2 * relative(freedomError(point, freedom, forecast), Math.max(freedom.left, 0)),
  );
  return { value: { gcv, degreesOfFreedom }, accuracy };
}

export function ridgePathTask(options: RidgeGridOptions): Task<RidgePath> {
  return {
    isPath: true,
    *run(inputs) {
      const { moments, intercept } = inputs;
      const caller = yield* callerMoments(moments, yield* factorsOf(moments, inputs));
      const grid = yield* ridgeGrid(caller.moments, moments.basis, intercept, options);
      const solvers = yield* ridgeSolvers(caller, inputs);
      function* measure(point: RidgePoint, alpha: number) {
        const score = yield* gcvOf(point);
        const value = { ...stepOf(caller, point, alpha), ...score.value };
        return { value, accuracy: both(accuracyOf(point), score.accuracy) };
      }
      const { values, accuracy, wantsMore } = yield* followPath(inputs, grid, function* (alphas) {
        return yield* walk(yield* solvers(alphas), alphas, inputs, measure);
      });
      if (!values) return outOfReach(onOriginal(caller, accuracy));
      const result = () =>
        ready({
          ...toPath(inputs, values, accuracy.error),
          degreesOfFreedom: Float64Array.from(values, (step) => step.degreesOfFreedom),
          gcv: Float64Array.from(values, (step) => step.gcv),
        });
      return { ...onOriginal(caller, accuracy), wantsMore, result };
    },
  };
}

function* gcvScores(inputs: Inputs, caller: CallerMoments): Steps<Along<Score>> {
  const solvers = yield* ridgeSolvers(caller, inputs);
  return function* (alphas) {
    return yield* walk(yield* solvers(alphas), alphas, inputs, function* (point, alpha) {
      const { value, accuracy } = yield* gcvOf(point);
      return { value: { alpha, errors: [value.gcv], residualSquare: point.residualSquare, tiedFolds: [] }, accuracy };
    });
  };
}

/** The mean of the targets' scores. */
function* meanScores(callers: CallerMoments[], scorers: Along<Score>[], alphas: Float64Array): Steps<Walk<Score>> {
  const share = 1 / callers.length;
  let total: Walk<Score> | undefined;
  for (const [target, caller] of callers.entries()) {
    const { values, accuracy, miss } = yield* scorers[target](alphas.subarray(0, total?.values.length));
    const sums = total?.values ?? [];
    total = {
      values: values.map((score, at) => ({
        ...score,
        errors: score.errors.map((error, fold) => (sums[at]?.errors[fold] ?? 0) + share * error),
        residualSquare: (sums[at]?.residualSquare ?? 0) + share * score.residualSquare,
      })),
      accuracy: worse(total?.accuracy ?? EXACT, onOriginal(caller, accuracy)),
      miss: miss ? onOriginal(caller, miss) : total?.miss,
    };
    if (values.length === 0) break;
  }
  return total as Walk<Score>;
}

/** A `scorer` stands in for the Moments of the folds. */
export function ridgeChoiceTask(
  options: RidgeGridOptions & ChoiceOptions,
  byFolds: boolean,
  scorer?: Scorer,
): Task<RidgeChoice> {
  if (!byFolds && options.choose === 'oneStandardError') {
    throw new GramianError('INVALID_OPTION', "choose: 'oneStandardError' needs folds.", { option: 'choose' });
  }
  return {
    isPath: true,
    takesSeveralTargets: true,
    *run(inputs) {
      const { moments, intercept } = inputs;
      const factors = yield* factorsOf(moments, inputs);
      const solversFor = (training: CallerMoments) => ridgeSolvers(training, inputs);
      const callers: CallerMoments[] = [];
      const scorers: Along<Score>[] = [];
      for (let target = 0; target < moments.targets; target++) {
        const caller = yield* callerMoments(moments, factors, target);
        callers.push(caller);
        if (scorer) scorers.push(scorer(inputs, target));
        else if (byFolds) scorers.push((alphas) => crossValidate(inputs, caller, solversFor, alphas, { target }));
        else scorers.push(yield* gcvScores(inputs, caller));
      }
      const grid = yield* ridgeGrid(callers[0].moments, moments.basis, intercept, options);
      const { values, accuracy, wantsMore } = yield* searchBothWays(inputs, grid, (alphas) =>
        meanScores(callers, scorers, alphas),
      );
      if (!values) return outOfReach(accuracy);
      const curve = byFolds ? foldCurve(values) : curveOf(values);
      return chosen(yield* ridgeFit(inputs, chosenAlpha(curve, options)), { ...accuracy, wantsMore }, curve);
    },
  };
}
