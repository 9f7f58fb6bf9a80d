import type { Noise } from '../backend/backend.js';
import { GramianError } from '../base/errors.js';
import { relative } from '../base/numbers.js';
import { ready } from '../base/steps.js';
import type { Moments } from '../moments/moments.js';
import { RESIDUAL_FLOOR } from '../regression/errors.js';
import type { LinearModel } from '../regression/model.js';
import { type Alphas, ridgeAlphas } from './alphas.js';
import { callerMoments } from './caller-moments.js';
import {
  type Choice,
  type ChoiceOptions,
  type Curve,
  chosen,
  chosenAlpha,
  type FoldCurve,
  foldCurve,
} from './choice.js';
import { crossValidate } from './cross-validate.js';
import { type Path, stepOf, toPath } from './path.js';
import { accuracyOf, both, boundsOf, EXACT, worse } from './point.js';
import { ridgeSolver } from './ridge.js';
import { ridgeFit } from './single-fit.js';
import type { RidgePoint } from './spectral-ridge.js';
import { type Inputs, outOfReach, type Task } from './task.js';
import { walk } from './walk.js';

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
  const { moments, deviation, intercept } = point.system;
  const { count, features } = moments;
  if (intercept && count === 1)
    throw new GramianError('NO_ROWS', 'Generalised cross-validation needs two or more rows.');
  const left = yield* point.freedom();
  const inflation = (count / left.value) ** 2;
  const gcv = point.residualSquare * inflation;
  const degreesOfFreedom = count - left.value;
  const errorUnder = (forecast?: Noise) => {
    const { square, inverse } = boundsOf(point, forecast);
    const shrunk = Math.max(features + Number(intercept) - degreesOfFreedom, 0);
    const drift = point.drift?.(forecast ?? moments.noise);
    const ofNoise = Math.min(inverse * shrunk, drift === undefined ? Number.POSITIVE_INFINITY : drift * left.value);
    const ofFreedom = relative((forecast ? 0 : left.error) + ofNoise, Math.max(left.value, 0));
    return relative(square * inflation, Math.max(gcv, RESIDUAL_FLOOR * deviation[features] ** 2)) + 2 * ofFreedom;
  };
  return {
    value: { gcv, degreesOfFreedom },
    accuracy: { error: errorUnder(), errorUnder: (noise: Noise) => ready(errorUnder(noise)) },
  };
}

function* prepare(inputs: Inputs, wanted: Alphas | undefined, target = 0) {
  const caller = yield* callerMoments(inputs.moments, target);
  const alphas = yield* ridgeAlphas(caller.moments, inputs.moments.basis, inputs.intercept, wanted);
  const goal = { ...inputs, hasPowers: caller.hasPowers };
  return { ...caller, alphas, solverFor: (training: Moments) => ridgeSolver(training, alphas, goal) };
}

/** One target's errors, with a list for each fold or a single list of GCV scores. */
function* scoresOf(inputs: Inputs, wanted: Alphas | undefined, target: number, byFolds: boolean) {
  const { moments, original, ...candidate } = yield* prepare(inputs, wanted, target);
  const { alphas, solverFor } = candidate;
  if (byFolds) {
    const { errors, accuracy } = yield* crossValidate(inputs, moments, [candidate], target);
    return { alphas, errors: errors?.[0], accuracy: original(accuracy) };
  }
  const { values, accuracy } = yield* walk(yield* solverFor(moments), alphas, inputs, gcvOf);
  const errors = values.length === alphas.length ? [values.map((step) => step.gcv)] : undefined;
  return { alphas, errors, accuracy: original(accuracy) };
}

export function ridgePathTask(options: { alphas?: Alphas }): Task<RidgePath> {
  return {
    isPath: true,
    *run(inputs) {
      const { moments, original, alphas, solverFor } = yield* prepare(inputs, options.alphas);
      const { values, accuracy } = yield* walk(yield* solverFor(moments), alphas, inputs, function* (point) {
        const score = yield* gcvOf(point);
        return { value: { ...stepOf(point), ...score.value }, accuracy: both(accuracyOf(point), score.accuracy) };
      });
      return {
        ...original(accuracy),
        result: () =>
          ready({
            ...toPath(inputs, alphas, values, accuracy.error),
            degreesOfFreedom: Float64Array.from(values, (step) => step.degreesOfFreedom),
            gcv: Float64Array.from(values, (step) => step.gcv),
          }),
      };
    },
  };
}

export function ridgeChoiceTask(options: { alphas?: Alphas } & ChoiceOptions, byFolds: boolean): Task<RidgeChoice> {
  if (!byFolds && options.choose === 'oneStandardError') {
    throw new GramianError('INVALID_OPTION', "choose: 'oneStandardError' needs folds.", { option: 'choose' });
  }
  return {
    isPath: true,
    takesSeveralTargets: true,
    *run(inputs) {
      const { targets } = inputs.moments;
      let means: number[][] = [];
      let worst = EXACT;
      for (let target = 0; ; target++) {
        const { alphas, errors, accuracy } = yield* scoresOf(inputs, options.alphas, target, byFolds);
        if (!errors) return outOfReach(accuracy);
        means = errors.map((fold, k) => fold.map((error, at) => (means[k]?.[at] ?? 0) + error / targets));
        worst = worse(worst, accuracy);
        if (target < targets - 1) continue;
        const curve = byFolds
          ? foldCurve(alphas, means)
          : { alphas: alphas.slice(), meanSquaredErrors: Float64Array.from(means[0]) };
        return chosen(yield* ridgeFit(inputs, chosenAlpha(curve, options)), worst, curve);
      }
    },
  };
}
