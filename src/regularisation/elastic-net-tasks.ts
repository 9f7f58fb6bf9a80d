import { GramianError } from '../base/errors.js';
import { ready } from '../base/steps.js';
import type { Moments } from '../moments/moments.js';
import type { LinearModel } from '../regression/model.js';
import { type Alphas, elasticNetAlphas } from './alphas.js';
import { callerMoments } from './caller-moments.js';
import {
  type Choice,
  type ChoiceOptions,
  chosen,
  chosenAlpha,
  type FoldCurve,
  foldCurve,
  leastError,
} from './choice.js';
import { type Candidate, crossValidate } from './cross-validate.js';
import { elasticNetSolver } from './elastic-net.js';
import { type Path, stepOf, toPath } from './path.js';
import { accuracyOf } from './point.js';
import { elasticNetFit } from './single-fit.js';
import { outOfReach, type Task } from './task.js';
import { walk } from './walk.js';

const DEFAULT_L1_RATIO = 0.5;

export interface ElasticNetPath extends Path {
  readonly l1Ratio: number;
}

export interface ElasticNetCurve extends FoldCurve {
  readonly l1Ratio: number;
  /** Folds, counted from 0, whose training rows leave a lasso equally good fits that their own rows tell apart. */
  readonly tiedFolds: readonly number[];
}

/** Its own curve is that of the chosen `l1Ratio`. */
export interface ElasticNetChoice extends Choice, ElasticNetCurve {
  /** One for each `l1Ratio`, in the order given. */
  readonly curves: readonly ElasticNetCurve[];
}

function checkGrid(l1Ratios: readonly number[], alphas?: Alphas): void {
  if (typeof alphas === 'object' || !l1Ratios.includes(0)) return;
  const message =
    'With an l1Ratio of 0 no alpha makes every coefficient 0. List the alphas, or use ridgePath or fitRidgeCV.';
  throw new GramianError('INVALID_OPTION', message, { option: 'alphas' });
}

export function elasticNetTask(options: { alpha?: number; l1Ratio?: number }): Task<LinearModel> {
  const { alpha = 1, l1Ratio = DEFAULT_L1_RATIO } = options;
  return { isPath: false, takesSeveralTargets: true, run: (inputs) => elasticNetFit(inputs, alpha, l1Ratio) };
}

export function elasticNetPathTask(options: { alphas?: Alphas; l1Ratio?: number }): Task<ElasticNetPath> {
  const { l1Ratio = DEFAULT_L1_RATIO } = options;
  checkGrid([l1Ratio], options.alphas);
  return {
    isPath: true,
    *run(inputs) {
      const { moments, hasPowers, original } = yield* callerMoments(inputs.moments);
      const alphas = yield* elasticNetAlphas(moments, inputs.intercept, l1Ratio, options.alphas);
      const { values, accuracy } = yield* walk(
        yield* elasticNetSolver(moments, l1Ratio, { ...inputs, hasPowers }),
        alphas,
        inputs,
        (point) =>
          ready({
            value: stepOf(point),
            accuracy: accuracyOf(point),
          }),
      );
      return {
        ...original(accuracy),
        result: () => ready({ ...toPath(inputs, alphas, values, accuracy.error), l1Ratio }),
      };
    },
  };
}

export function elasticNetChoiceTask(
  options: { alphas?: Alphas; l1Ratio?: number | ArrayLike<number> } & ChoiceOptions,
): Task<ElasticNetChoice> {
  const { l1Ratio: given = DEFAULT_L1_RATIO } = options;
  const l1Ratios = typeof given === 'number' ? [given] : Array.from(given);
  checkGrid(l1Ratios, options.alphas);
  return {
    isPath: true,
    *run(inputs) {
      const { moments, hasPowers, original } = yield* callerMoments(inputs.moments);
      const candidates: Candidate[] = [];
      for (const l1Ratio of l1Ratios)
        candidates.push({
          alphas: yield* elasticNetAlphas(moments, inputs.intercept, l1Ratio, options.alphas),
          solverFor: (training: Moments) => elasticNetSolver(training, l1Ratio, { ...inputs, hasPowers }),
        });
      const { errors, tiedFolds = [], accuracy } = yield* crossValidate(inputs, moments, candidates);
      if (!errors) return outOfReach(original(accuracy));
      const curves = l1Ratios.map((l1Ratio, index) => ({
        l1Ratio,
        tiedFolds: tiedFolds[index],
        ...foldCurve(candidates[index].alphas, errors[index]),
      }));
      const best = curves.reduce((least, curve) => (leastError(curve) < leastError(least) ? curve : least));
      return chosen(yield* elasticNetFit(inputs, chosenAlpha(best, options), best.l1Ratio), original(accuracy), {
        ...best,
        curves,
      });
    },
  };
}
