// The model at one α.

import { ready, type Steps } from '../base/steps.js';
import { copyWide } from '../base/wide.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import { missingFrom } from '../linalg/dense.js';
import { conditionOf } from '../linalg/estimates.js';
import type { LinearFields, LinearModel } from '../regression/model.js';
import {
  type CallerMoments,
  callerMoments,
  factorsOf,
  onOriginal,
  unscaled,
} from '../regression/penalty/caller-moments.js';
import { type CallerFit, modelOf } from '../regression/penalty/model.js';
import { type Accuracy, accuracyOf, EXACT, worse } from '../regression/penalty/point.js';
import { solveRidge } from '../regression/penalty/ridge-fit.js';
import { toModel } from '../regression/to-model.js';
import { type ElasticNetPoint, elasticNetSolver } from './elastic-net.js';
import { type Inputs, mapOutcome, type Outcome, outOfReach } from './task.js';
import { walk } from './walk.js';

type Labels = Pick<LinearFields, 'alpha' | 'l1Ratio'>;

function* fitOf(caller: CallerMoments, point: ElasticNetPoint): Steps<CallerFit> {
  const { system, factor, terms, residualSquare, coversCoefficients } = point;
  const { features } = system.moments;
  const coefficients = unscaled(caller, copyWide(terms, 0, features));
  const { dependent, triangle } = factor;
  const constant = missingFrom(nonZeroIndices(system.deviation), features);
  const used = triangle.kept.filter((j) => dependent.length > 0 || coefficients.hi[j] !== 0);
  const condition = yield* conditionOf(triangle);
  return { coefficients, residualSquare, coversCoefficients, condition, used, dependent: [...constant, ...dependent] };
}

function* descentFit(inputs: Inputs, alpha: number, l1Ratio: number, labels: Labels): Steps<Outcome<LinearModel>> {
  const lenient = { ...inputs, tolerance: Number.MAX_VALUE };
  const factors = yield* factorsOf(inputs.moments, inputs);
  const targets: CallerFit[] = [];
  let [worst, apartFromResiduals] = [EXACT, EXACT];
  for (let target = 0; target < inputs.moments.targets; target++) {
    const caller = yield* callerMoments(inputs.moments, factors, target);
    const solver = yield* elasticNetSolver(caller, l1Ratio, inputs);
    const { values, accuracy, miss } = yield* walk(solver, [alpha], lenient, (value) =>
      ready({ value, accuracy: accuracyOf(value) }),
    );
    if (miss) return outOfReach(miss);
    targets.push(yield* fitOf(caller, values[0]));
    worst = worse(worst, onOriginal(caller, accuracy));
    apartFromResiduals = worse(apartFromResiduals, onOriginal(caller, accuracyOf(values[0], false)));
  }
  const outcomeOf = (accuracy: Accuracy, lacksResidualSum?: boolean) => ({
    ...accuracy,
    result: () => modelOf(inputs.moments, { ...inputs, alpha }, targets, { ...accuracy, lacksResidualSum }, labels),
  });
  return {
    ...outcomeOf(worst),
    resolvedPart: () => ready(outcomeOf(apartFromResiduals, true)),
    guess: () => ({
      anchor: Float64Array.from(targets.flatMap((target) => [...target.coefficients.hi])),
      residuals: targets.map((target) => Math.sqrt(target.residualSquare)),
    }),
  };
}

/** `alpha` is that of `fitLinear`. */
export function* ridgeFit(inputs: Inputs, alpha: number, labels: Labels = { alpha }): Steps<Outcome<LinearModel>> {
  const solution = yield* solveRidge(inputs.moments, { ...inputs, alpha }, inputs.small);
  return mapOutcome(solution, (each) => {
    const { error, errorUnder, guess } = each;
    return { error, errorUnder, guess, result: () => toModel(each, labels) as Steps<LinearModel> };
  });
}

export function* elasticNetFit(inputs: Inputs, alpha: number, l1Ratio: number): Steps<Outcome<LinearModel>> {
  const labels = { alpha, l1Ratio };
  if (alpha * l1Ratio > 0) return yield* descentFit(inputs, alpha, l1Ratio, labels);
  return yield* ridgeFit(inputs, alpha * inputs.moments.weight.hi[0], labels);
}
