// The model at one α.

import { floats } from '../base/floats.js';
import { ready, type Steps } from '../base/steps.js';
import { copyWide, type WideArray } from '../base/wide.js';
import { hasPowers } from '../basis/powers.js';
import { cholesky, nonZeroIndices } from '../linalg/cholesky.js';
import { missingFrom } from '../linalg/dense.js';
import { conditionOf, type Factor } from '../linalg/triangle.js';
import type { TargetFit } from '../regression/errors.js';
import type { LinearFields, LinearModel } from '../regression/model.js';
import { solveLeastSquares } from '../regression/solution.js';
import { systemOf } from '../regression/system.js';
import { toModel } from '../regression/to-model.js';
import { callerMoments, fittedWeights } from './caller-moments.js';
import { type ElasticNetPoint, elasticNetSolver } from './elastic-net.js';
import { accuracyOf, EXACT, worse } from './point.js';
import { type Inputs, type Outcome, outOfReach } from './task.js';
import { walk } from './walk.js';

type Labels = Pick<LinearFields, 'alpha' | 'l1Ratio'>;

/** What a model needs of one target's point. */
interface TargetSummary extends Pick<ElasticNetPoint, 'residualSquare' | 'coversCoefficients'> {
  readonly coefficients: WideArray;
  readonly condition: number;
  readonly used: number[];
  readonly dependent: number[];
}

function* summaryOf({
  system,
  factor,
  terms,
  residualSquare,
  coversCoefficients,
}: ElasticNetPoint): Steps<TargetSummary> {
  const { features } = system.moments;
  const coefficients = copyWide(terms, 0, features);
  const { dependent, triangle } = factor;
  const constant = missingFrom(nonZeroIndices(system.deviation), features);
  const used = triangle.kept.filter((j) => dependent.length > 0 || coefficients.hi[j] !== 0);
  const condition = yield* conditionOf(triangle);
  return { coefficients, residualSquare, coversCoefficients, condition, used, dependent: [...constant, ...dependent] };
}

function* modelOf(
  { moments, intercept }: Inputs,
  targets: TargetSummary[],
  error: number,
  labels: Labels,
): Steps<LinearModel> {
  const { features, flatTarget } = moments;
  const system = yield* systemOf(moments, { alpha: labels.alpha, intercept });
  // Going through a polynomial's series and back would spoil the exact zeros.
  const data = new Float64Array(targets.length * features);
  const fits: TargetFit[] = [];
  for (const [target, { coefficients, residualSquare }] of targets.entries()) {
    data.set(coefficients.hi, target * features);
    const weights = yield* fittedWeights(system.powers, coefficients);
    const plain = { drift: 0, interpolates: false, penalty: 0, meanCorrection: 0 };
    fits.push({ column: features + target, weights, basic: weights, residualSquare, ...plain });
  }
  // The solver's factors are not those of the fitted columns, so the model gets one of no columns.
  const factor = (yield* cholesky(floats(features), 0, features)) as Factor;
  const coversCoefficients = targets.every((target) => target.coversCoefficients);
  const solved = { system, factor, shortened: false, fits };
  const solution = { moments, solved, condition: 1, coversCoefficients, error, errorUnder: () => ready(error) };
  const coefficients = flatTarget ? data : { data, rows: targets.length, cols: features };
  const model = (yield* toModel(solution, { ...labels, coefficients })) as LinearModel;

  const inAny = (columns: number[]) => [...new Set(columns)].sort((a, b) => a - b);
  const used = inAny(targets.flatMap((target) => target.used));
  const dependentColumns = inAny(targets.flatMap((target) => target.dependent));
  const condition = targets.reduce((worst, target) => Math.max(worst, target.condition), 1);
  Object.assign(model.diagnostics, { rank: used.length, dependentColumns, condition });
  Object.assign(model.inference, { unidentified: dependentColumns.slice() });
  return model;
}

function* descentFit(inputs: Inputs, alpha: number, l1Ratio: number, labels: Labels): Steps<Outcome<LinearModel>> {
  const lenient = { ...inputs, tolerance: Number.MAX_VALUE };
  const targets: TargetSummary[] = [];
  let worst = EXACT;
  for (let target = 0; target < inputs.moments.targets; target++) {
    const { moments, hasPowers, original } = yield* callerMoments(inputs.moments, target);
    const solver = yield* elasticNetSolver(moments, l1Ratio, { ...inputs, hasPowers });
    const { values, accuracy } = yield* walk(solver, [alpha], lenient, (value) =>
      ready({
        value,
        accuracy: accuracyOf(value),
      }),
    );
    if (values.length === 0) return outOfReach(accuracy);
    targets.push(yield* summaryOf(values[0]));
    worst = worse(worst, original(accuracy));
  }
  return {
    ...worst,
    guess: () => ({
      anchor: Float64Array.from(targets.flatMap((target) => [...target.coefficients.hi])),
      residuals: targets.map((target) => Math.sqrt(target.residualSquare)),
    }),
    result: () => modelOf(inputs, targets, worst.error, labels),
  };
}

/** `alpha` is that of `fitLinear`. */
export function* ridgeFit(inputs: Inputs, alpha: number, labels: Labels = { alpha }): Steps<Outcome<LinearModel>> {
  const { moments, intercept, tolerance, small } = inputs;
  const solution = yield* solveLeastSquares(moments, { alpha, intercept, tolerance }, small);
  const { error, errorUnder, guess } = solution;
  const plain = { error, errorUnder, guess, result: () => toModel(solution, labels) as Steps<LinearModel> };
  if (error <= tolerance || alpha === 0 || !hasPowers(moments.basis)) return plain;
  // A heavy penalty is ill-conditioned on a polynomial's series, and harmless on its powers.
  const onPowers = yield* descentFit(inputs, alpha / moments.weight.hi[0], 0, labels);
  return onPowers.error < error ? onPowers : plain;
}

export function* elasticNetFit(inputs: Inputs, alpha: number, l1Ratio: number): Steps<Outcome<LinearModel>> {
  const labels = { alpha, l1Ratio };
  if (alpha * l1Ratio > 0) return yield* descentFit(inputs, alpha, l1Ratio, labels);
  return yield* ridgeFit(inputs, alpha * inputs.moments.weight.hi[0], labels);
}
