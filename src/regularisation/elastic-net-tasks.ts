import { GramianError } from '../base/errors.js';
import { ready, type Steps } from '../base/steps.js';
import type { LinearModel } from '../regression/model.js';
import { type CallerMoments, callerMoments, factorsOf, onOriginal } from '../regression/penalty/caller-moments.js';
import { elasticNetSolver } from '../regression/penalty/elastic-net.js';
import { accuracyOf, EXACT, outrunsFloat64, type Point, worse } from '../regression/penalty/point.js';
import { type PathSolver, walk } from '../regression/penalty/walk.js';
import { systemOf } from '../regression/system.js';
import { type Alphas, DEFAULT_L1_RATIO, defaultL1Ratio, elasticNetGrid, variancesOf } from './alphas.js';
import {
  type Choice,
  type ChoiceOptions,
  chosen,
  chosenAlpha,
  type FoldCurve,
  foldCurve,
  leastError,
} from './choice.js';
import { crossValidate } from './cross-validate.js';
import { type Path, type Step, stepOf, toPath } from './path.js';
import { factoredPoint } from './ridge.js';
import { followPath, searchDownward } from './search.js';
import { elasticNetFit } from './single-fit.js';
import { type Inputs, mapOutcome, outOfReach, type Task } from './task.js';
import type { Trial } from './working-set.js';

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

function* l1RatioFor({ moments }: CallerMoments, { intercept }: Inputs, alphas?: Alphas): Steps<number> {
  return defaultL1Ratio((yield* systemOf(moments, { alpha: 0, intercept })).deviation[moments.features], alphas);
}

function checkGrid(l1Ratios: readonly (number | undefined)[], alphas?: Alphas): void {
  if (typeof alphas === 'object' || !l1Ratios.includes(0)) return;
  const message =
    'With an l1Ratio of 0 no alpha makes every coefficient 0. List the alphas, or use ridgePath or fitRidgeCV.';
  throw new GramianError('INVALID_OPTION', message, { option: 'alphas' });
}

/** With nothing to hold them, the coefficients are the shortest ones, as in `fitLinear`. */
function* solverOf(caller: CallerMoments, l1Ratio: number, inputs: Inputs): Steps<PathSolver<Point>> {
  const solver = yield* elasticNetSolver(caller, l1Ratio, inputs);
  const unpenalised = () => [factoredPoint(caller, 0, inputs, outrunsFloat64(caller.moments))];
  return { ...solver, at: (alpha, isMet) => (alpha > 0 || inputs.positive ? solver.at(alpha, isMet) : unpenalised()) };
}

export function elasticNetTask(options: { alpha?: number; l1Ratio?: number }): Task<LinearModel> {
  const { alpha = 1, l1Ratio = DEFAULT_L1_RATIO } = options;
  return { isPath: false, takesSeveralTargets: true, run: (inputs) => elasticNetFit(inputs, alpha, l1Ratio) };
}

export function elasticNetPathTask(options: { alphas?: Alphas; l1Ratio?: number }): Task<ElasticNetPath> {
  checkGrid([options.l1Ratio], options.alphas);
  return {
    isPath: true,
    *run(inputs) {
      const caller = yield* callerMoments(inputs.moments, yield* factorsOf(inputs.moments, inputs));
      const l1Ratio = options.l1Ratio ?? (yield* l1RatioFor(caller, inputs, options.alphas));
      const grid = yield* elasticNetGrid(caller.moments, inputs, l1Ratio, options.alphas);
      const { values, accuracy, wantsMore } = yield* followPath(inputs, grid, function* (alphas) {
        return yield* walk(yield* solverOf(caller, l1Ratio, inputs), alphas, inputs, (point, alpha) =>
          ready({ value: stepOf(caller, point, alpha), accuracy: accuracyOf(point) }),
        );
      });
      if (!values) return outOfReach(onOriginal(caller, accuracy));
      const result = () => ready({ ...toPath(inputs, values, accuracy.error), l1Ratio });
      return { ...onOriginal(caller, accuracy), wantsMore, result };
    },
  };
}

export function elasticNetChoiceTask(
  options: { alphas?: Alphas; l1Ratio?: number | ArrayLike<number> } & ChoiceOptions,
  note?: (trials: Trial[]) => void,
): Task<ElasticNetChoice> {
  const l1Ratios = typeof options.l1Ratio === 'object' ? Array.from(options.l1Ratio) : [options.l1Ratio];
  checkGrid(l1Ratios, options.alphas);
  return {
    isPath: true,
    *run(inputs) {
      const { moments, intercept } = inputs;
      const whole = yield* callerMoments(moments, yield* factorsOf(moments, inputs));
      const narrowest = Math.sqrt((yield* variancesOf(whole.moments, moments.basis, intercept)).at(-1) ?? 1);
      const curves: ElasticNetCurve[] = [];
      const trials: Trial[] = [];
      let [worst, wantsMore] = [EXACT, false];
      for (const given of l1Ratios) {
        const l1Ratio = given ?? (yield* l1RatioFor(whole, inputs, options.alphas));
        const grid = yield* elasticNetGrid(whole.moments, inputs, l1Ratio, options.alphas);
        const solversFor = (training: CallerMoments) => ready(() => solverOf(training, l1Ratio, inputs));
        const fits: (Step & Trial)[] = [];
        const onFit = note && ((step: Step, fold: number) => fits.push({ ...step, l1: step.alpha * l1Ratio, fold }));
        const along = (alphas: Float64Array) => crossValidate(inputs, whole, solversFor, alphas, { onFit });
        const found = yield* searchDownward(inputs, grid, along, narrowest / l1Ratio);
        if (!found.values) return outOfReach(onOriginal(whole, found.accuracy));
        // A search works out more fits than it looks at.
        const deepest = found.deepest ?? found.values[found.values.length - 1].alpha;
        for (const fit of fits) if (fit.alpha >= deepest) trials.push(fit);
        const tiedFolds = [...new Set(found.values.flatMap((score) => score.tiedFolds))].sort((a, b) => a - b);
        curves.push({ l1Ratio, tiedFolds, ...foldCurve(found.values) });
        [worst, wantsMore] = [worse(worst, found.accuracy), wantsMore || !!found.wantsMore];
      }
      const best = curves.reduce((least, curve) => (leastError(curve) < leastError(least) ? curve : least));
      const fit = yield* elasticNetFit(inputs, chosenAlpha(best, options), best.l1Ratio);
      const outcome = chosen(fit, { ...onOriginal(whole, worst), wantsMore }, { ...best, curves });
      // Only the attempt that gives the result counts.
      return mapOutcome(outcome, (each) => ({
        ...each,
        result() {
          note?.(trials);
          return each.result();
        },
      }));
    },
  };
}
