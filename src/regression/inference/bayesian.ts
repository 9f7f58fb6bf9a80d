import { GramianError } from '../../base/errors.js';
import { finish, inTurn, type Steps } from '../../base/steps.js';
import { DEFAULT_TOLERANCE } from '../../job/options.js';
import { dot, dotRows, rowOf, scaleInPlace } from '../../linalg/dense.js';
import { momentsFor } from '../../moments/change-levels.js';
import { checkMoments, type Moments } from '../../moments/moments.js';
import { withRows } from '../../precision/open.js';
import { type Problem, requireAccuracy } from '../../precision/problem.js';
import type { FitArguments, Signature } from '../../rows/call.js';
import { aNumber, checkOptions, type Rule, type Rules } from '../../rows/options.js';
import { chebyshevInCallerUnits } from '../coordinates.js';
import { type FitLinearOptions, leastSquaresProblem, linearRules } from '../fit-linear.js';
import type { LinearModel, Posterior } from '../model.js';
import { toModel } from '../to-model.js';
import { type Evidence, type EvidenceGoal, type Hyperprior, maximizeEvidence, type Step } from './evidence.js';

export interface SolveBayesianOptions extends Pick<FitLinearOptions, 'intercept' | 'tolerance'> {
  /** The gamma prior on the noise's precision: scikit-learn's `alpha_1` and `alpha_2`. Both are 1e-6 by default. */
  noisePrior?: Partial<Hyperprior>;
  /** The same for the coefficients' precision: `lambda_1` and `lambda_2`. */
  coefficientPrior?: Partial<Hyperprior>;
  /** Where the search starts, which matters if the evidence has several maxima. The default is 1/var(y). */
  initialNoisePrecision?: number;
  /** The default is 1. */
  initialPriorPrecision?: number;
}

export interface FitBayesianOptions extends Omit<FitLinearOptions, 'alpha'>, SolveBayesianOptions {}

/** A linear model whose coefficients are the posterior mean, and whose `alpha` is the ridge that gives them. */
export type BayesianLinearModel = LinearModel & { readonly posterior: Posterior };

const DEFAULT_HYPERPRIOR: Hyperprior = { shape: 1e-6, rate: 1e-6 };

const hyperpriorRule: Rule = [
  '{ shape, rate }, with numbers that are 0 or more',
  (value) =>
    Object(value) === value &&
    Object.entries(value as object).every(
      ([key, each]) => Object.hasOwn(DEFAULT_HYPERPRIOR, key) && Number.isFinite(each) && each >= 0,
    ),
];
const precisionRule = aNumber('a positive number', (value) => value > 0);
const { alpha: _, ...commonRules } = linearRules;
const solveRules: Rules<SolveBayesianOptions> = {
  intercept: linearRules.intercept,
  tolerance: linearRules.tolerance,
  noisePrior: hyperpriorRule,
  coefficientPrior: hyperpriorRule,
  initialNoisePrecision: precisionRule,
  initialPriorPrecision: precisionRule,
};
const signature: Signature<FitBayesianOptions> = {
  caller: 'fitBayesianLinear',
  rules: { ...commonRules, ...solveRules },
  target: 'required',
};

function checkOneTarget(caller: string, targets: number, flat: boolean | undefined): void {
  if (targets === 1 && flat) return;
  const message = `${caller} takes one target, as a flat y or a single name, since each has precisions of its own.`;
  throw new GramianError('SHAPE', message, { option: 'target' });
}

function goalOf({ covariance }: Moments, options: SolveBayesianOptions): EvidenceGoal {
  const { intercept = true, tolerance = DEFAULT_TOLERANCE, initialPriorPrecision = 1 } = options;
  const { initialNoisePrecision = 1 / (covariance.hi[covariance.hi.length - 1] + Number.EPSILON) } = options;
  return {
    intercept,
    tolerance,
    noisePrior: { ...DEFAULT_HYPERPRIOR, ...options.noisePrior },
    coefficientPrior: { ...DEFAULT_HYPERPRIOR, ...options.coefficientPrior },
    start: initialPriorPrecision / initialNoisePrecision,
  };
}

/** log det of (ΦᵀΦ + r)/N in the caller's coordinates. */
function* logDeterminant({ solved: { system, factor } }: Step): Steps<number> {
  const { deviation, upper } = factor.triangle;
  const features = deviation.length;
  // The change from Chebyshev series to powers is triangular too.
  const change = system.powers && (yield* chebyshevInCallerUnits(system.powers)).hi;
  const logOfDiagonal = (matrix: Float64Array | undefined, j: number) =>
    matrix ? Math.log(Math.abs(matrix[j * features + j])) : 0;
  return (
    2 * deviation.reduce((sum, size, j) => sum + Math.log(size) + logOfDiagonal(upper, j) - logOfDiagonal(change, j), 0)
  );
}

function* posteriorOf(step: Step, { noisePrior, coefficientPrior }: EvidenceGoal): Steps<Posterior> {
  const { root, coefficients, gamma, residualSum, noisePrecision, priorPrecision, solved } = step;
  const { features, weight } = solved.system.moments;
  const total = weight.hi[0];
  const covariance = features > 0 ? yield* dotRows(root, root, features) : root;
  yield* inTurn(features, features, (j) => scaleInPlace(rowOf(covariance, j, features), 1 / (noisePrecision * total)));
  const misfit = noisePrecision * residualSum + priorPrecision * dot(coefficients, coefficients);
  const occam = features * (step.logRidge - Math.log(total)) - (yield* logDeterminant(step));
  const logEvidence = (total * Math.log(noisePrecision / (2 * Math.PI)) - misfit + occam) / 2;
  const ofPrior = ({ shape, rate }: Hyperprior, precision: number) => shape * Math.log(precision) - rate * precision;
  return {
    covariance: { data: covariance, rows: features, cols: features },
    noisePrecision,
    priorPrecision,
    effectiveParameters: gamma,
    logEvidence,
    score: logEvidence + ofPrior(noisePrior, noisePrecision) + ofPrior(coefficientPrior, priorPrecision),
  };
}

function* toBayesianModel(
  evidence: Evidence,
  options: SolveBayesianOptions,
  remedy: string,
): Steps<BayesianLinearModel> {
  const goal = goalOf(evidence.moments, options);
  requireAccuracy(evidence, goal.tolerance, remedy);
  const step = evidence.step as Step;
  const model = (yield* toModel(step.solution, { posterior: yield* posteriorOf(step, goal) })) as BayesianLinearModel;
  model.diagnostics.errorEstimate = evidence.error;
  return model;
}

/**
 * Bayesian linear regression with a normal prior on the coefficients, and with the precisions of prior and noise that
 * maximise the evidence. The defaults are those of scikit-learn's BayesianRidge, and weights count as repeated rows.
 */
export function fitBayesianLinear(...args: FitArguments<FitBayesianOptions>): Promise<BayesianLinearModel> {
  return withRows(signature, args, async ({ options, design, job, solve }) => {
    checkOneTarget(signature.caller, design.targets, design.data.y?.flat);
    const problem: Problem<Evidence> = {
      ...leastSquaresProblem(options),
      solve: (moments: Moments, small: boolean) => maximizeEvidence(moments, goalOf(moments, options), small),
    };
    const remedy = 'Centre and scale x, or use fewer basis functions. A hyperprior of rate 0 may leave no maximum.';
    return job.run(toBayesianModel(await solve(problem), options, remedy));
  });
}

/** The fit that `fitBayesianLinear` would give for the rows behind these Moments. */
export function solveBayesianLinear(moments: Moments, options: SolveBayesianOptions = {}): BayesianLinearModel {
  checkMoments('moments', moments);
  checkOptions('solveBayesianLinear', options, solveRules);
  checkOneTarget('solveBayesianLinear', moments.targets, moments.flatTarget);
  const remedy = 'Accumulate again with a smaller tolerance, or solve with a larger one.';
  const solved = momentsFor(moments, options);
  return finish(toBayesianModel(finish(maximizeEvidence(solved, goalOf(solved, options), false)), options, remedy));
}
