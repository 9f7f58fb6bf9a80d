import { detached } from '../base/floats.js';
import { inTurn, type Steps } from '../base/steps.js';
import { powersOf } from '../basis/powers.js';
import { dot, dotRows, rowOf, scaleInPlace, transpose } from '../linalg/dense.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import type { Moments } from '../moments/moments.js';
import { type OpenRows, withRows } from '../precision/open.js';
import { toCallerRows, whiteningOf } from '../regression/inference/whitening.js';
import type { LinearModel, Posterior } from '../regression/model.js';
import { type CallerMoments, callerMoments, factorsOf, onOriginal } from '../regression/penalty/caller-moments.js';
import { both, UNRESOLVED } from '../regression/penalty/point.js';
import { type RidgeSolution, solveRidge } from '../regression/penalty/ridge-fit.js';
import { systemOf } from '../regression/system.js';
import { toModel } from '../regression/to-model.js';
import { liftModel } from '../regression/wide/reduction.js';
import { inRowSpace, type RowSpace } from '../regression/wide/row-space.js';
import type { FitArguments } from '../rows/call.js';
import { aNumber, type Rule, type Rules } from '../rows/options.js';
import { type EvidenceGoal, type Hyperprior, maximizeEvidence, type Update } from './evidence.js';
import { ridgeSolvers } from './ridge.js';
import {
  checkFlatTarget,
  type Inputs,
  mapOutcome,
  outOfReach,
  type PenalisedOptions,
  penalisedRules,
  type RowOptions,
  runOnMoments,
  runOnRows,
  signatureOf,
  type Task,
} from './task.js';
import { unpenalisedOf } from './unpenalised.js';
import { liftPosterior } from './wide-posterior.js';

export interface SolveBayesianOptions extends PenalisedOptions {
  /** The gamma prior on the noise's precision: scikit-learn's `alpha_1` and `alpha_2`. The default has no units. */
  noisePrior?: Partial<Hyperprior>;
  /** The same for the coefficients' precision: `lambda_1` and `lambda_2`. */
  coefficientPrior?: Partial<Hyperprior>;
  /** With `initialPriorPrecision`, a point to climb from besides those that the search finds. The default is 1/var(y). */
  initialNoisePrecision?: number;
  /** The default is 1. */
  initialPriorPrecision?: number;
}

export interface FitBayesianOptions extends SolveBayesianOptions, RowOptions {}

/** A linear model whose coefficients are the posterior mean, and whose `alpha` is the ridge that gives them. */
export type BayesianLinearModel = LinearModel & { readonly posterior: Posterior };

/** The shape of both default hyperpriors, and their rates as shares of what the data's own sizes give. */
const VAGUE = 1e-6;
/** The share for the noise where y depends on the columns exactly, with rows to spare. */
const EXACT_FIT = 1e-16;

/** From here a whole covariance takes seconds, and tens of megabytes. */
const LEAST_WIDE_COLUMNS = 2048;

const hyperpriorRule: Rule = [
  '{ shape, rate }, with numbers that are 0 or more',
  (value) =>
    Object(value) === value &&
    Object.entries(value as object).every(
      ([key, each]) => ['shape', 'rate'].includes(key) && Number.isFinite(each) && each >= 0,
    ),
];
const precisionRule = aNumber('a positive number', (value) => value > 0);
const rules = (): Rules<SolveBayesianOptions> => ({
  ...penalisedRules,
  noisePrior: hyperpriorRule,
  coefficientPrior: hyperpriorRule,
  initialNoisePrecision: precisionRule,
  initialPriorPrecision: precisionRule,
});

/** Undefined if the Moments cannot tell whether there is any noise. */
function* goalOf(
  inputs: Inputs,
  caller: CallerMoments,
  options: SolveBayesianOptions,
): Steps<EvidenceGoal | undefined> {
  const { moments, intercept } = inputs;
  const { features, count, weight } = moments;
  const limit = yield* unpenalisedOf(moments, inputs);
  if (!limit) return undefined;
  const { residual, error, spareRows } = limit;
  const variance = limit.total || 1;
  const deviation = (yield* systemOf(caller.moments, { alpha: 0, intercept })).deviation.subarray(0, features);
  const trace = dot(deviation, deviation) || 1;

  // Where the columns can fit y exactly, only a hyperprior keeps the noise above 0.
  const exact = limit.total === 0 || residual + error <= RANK_THRESHOLD ** 2 * variance;
  const share = spareRows === 0 ? VAGUE : exact ? EXACT_FIT : 0;
  const noisePrior = { shape: VAGUE, rate: (share * weight.hi[0] * variance) / 2, ...options.noisePrior };
  if (noisePrior.rate === 0 && residual <= error) return undefined;
  const { initialNoisePrecision: noise, initialPriorPrecision: prior } = options;
  return {
    ...inputs,
    noisePrior,
    coefficientPrior: { shape: VAGUE, rate: (VAGUE * variance) / trace, ...options.coefficientPrior },
    // The intercept fits one row's worth exactly. With none to spare, that would pass for proof that there is no noise.
    rows: spareRows === 0 ? count - Number(intercept) : count,
    leastResidual: weight.hi[0] * Math.max(residual - error, 0),
    greatest: 1000 * weight.hi[0] * trace,
    start: noise || prior ? (prior ?? 1) / (noise ?? 1 / variance) : undefined,
  };
}

/** The inverse of the penalised mean products of the caller's basis functions. */
function* callerInverse(model: LinearModel, solution: RidgeSolution): Steps<Float64Array> {
  const features = model.coefficients.length;
  if (features === 0) return new Float64Array();
  const root = solution.callerWhitening
    ? yield* transpose((yield* solution.callerWhitening()).hi, features)
    : yield* toCallerRows(model.inference.triangle, yield* whiteningOf(model), yield* powersOf(model.basis));
  return yield* dotRows(root, root, features);
}

function* posteriorOf(
  model: LinearModel,
  solution: RidgeSolution,
  update: Update,
  goal: EvidenceGoal,
): Steps<Posterior> {
  const { noisePrecision, priorPrecision, misfit, logDeterminant } = update;
  const { weightSum, logWeight } = model.inference;
  const features = model.coefficients.length;
  const levelVariance = 1 / (noisePrecision * weightSum);
  const covariance = yield* callerInverse(model, solution);
  yield* inTurn(features, features, (j) => scaleInPlace(rowOf(covariance, j, features), levelVariance));
  const ofNoise = model.count * Math.log(noisePrecision / (2 * Math.PI)) + logWeight;
  const logEvidence = (ofNoise - noisePrecision * misfit - logDeterminant) / 2;
  const ofPrior = ({ shape, rate }: Hyperprior, precision: number) => shape * Math.log(precision) - rate * precision;
  return detached({
    covariance: { data: covariance, rows: features, cols: features },
    ...(model.hasIntercept && { levelVariance }),
    noisePrecision,
    priorPrecision,
    effectiveParameters: update.gamma,
    logEvidence,
    score: logEvidence + ofPrior(goal.noisePrior, noisePrecision) + ofPrior(goal.coefficientPrior, priorPrecision),
  });
}

function* bayesianModel(solution: RidgeSolution, error: number, update: Update, goal: EvidenceGoal) {
  const model = (yield* toModel(solution)) as LinearModel;
  model.diagnostics.errorEstimate = error;
  return Object.assign(model, { posterior: yield* posteriorOf(model, solution, update, goal) });
}

function bayesianTask(options: SolveBayesianOptions): Task<BayesianLinearModel> {
  return {
    isPath: true,
    *run(inputs) {
      const { moments, small } = inputs;
      const caller = yield* callerMoments(moments, yield* factorsOf(moments, inputs));
      const goal = yield* goalOf(inputs, caller, options);
      if (!goal) return outOfReach(UNRESOLVED);
      const { value: update, accuracy } = yield* maximizeEvidence(yield* ridgeSolvers(caller, inputs), goal);
      if (!update || accuracy.error > inputs.tolerance) return outOfReach(onOriginal(caller, accuracy));
      const solution = yield* solveRidge(moments, { ...inputs, alpha: update.alpha }, small);
      return mapOutcome(solution, (each) => {
        const total = both(each, onOriginal(caller, accuracy));
        return { ...total, result: () => bayesianModel(each, total.error, update, goal) };
      });
    },
  };
}

async function fitRows(rows: OpenRows<FitBayesianOptions>, space?: RowSpace): Promise<BayesianLinearModel> {
  const model = await runOnRows('fitBayesianLinear', rows, bayesianTask(rows.options));
  if (!space) return model;
  return Object.assign(await liftModel(model, space), { posterior: await liftPosterior(model.posterior, space) });
}

/**
 * Bayesian linear regression with a normal prior on the coefficients, and with the precisions of prior and noise that
 * maximise the evidence. A row's noise has a variance in proportion to one over its weight.
 */
export function fitBayesianLinear(...args: FitArguments<FitBayesianOptions>): Promise<BayesianLinearModel> {
  return withRows(signatureOf<FitBayesianOptions>('fitBayesianLinear', rules()), args, (rows) => {
    checkFlatTarget('fitBayesianLinear', rows.design.data.y?.flat);
    return inRowSpace(rows, fitRows, LEAST_WIDE_COLUMNS);
  });
}

/** The fit that `fitBayesianLinear` would give for the rows behind these Moments. */
export function solveBayesianLinear(moments: Moments, options: SolveBayesianOptions = {}): BayesianLinearModel {
  return runOnMoments(
    { caller: 'solveBayesianLinear', rules: rules(), takes: 'whole' },
    moments,
    options,
    (checked) => {
      checkFlatTarget('solveBayesianLinear', moments.flatTarget);
      return bayesianTask(checked);
    },
  );
}
