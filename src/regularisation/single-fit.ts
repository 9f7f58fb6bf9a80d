// The model at one α.
import { missingFrom } from '../linalg/dense.js';
import { conditionOf } from '../linalg/triangle.js';
import { powersOf } from '../regression/coordinates.js';
import { type LinearFields, type LinearModel, toModel } from '../regression/model.js';
import { solveLeastSquares } from '../regression/solution.js';
import { systemOf } from '../regression/system.js';
import { copyWide } from '../wide/wide.js';
import { callerMoments, fittedWeights } from './caller-moments.js';
import { type ElasticNetPoint, elasticNetSolver } from './elastic-net.js';
import { accuracyOf } from './point.js';
import { type Inputs, type Outcome, outOfReach } from './task.js';
import { walk } from './walk.js';

type Labels = Pick<LinearFields, 'alpha' | 'l1Ratio'>;

function modelOf({ moments, intercept }: Inputs, point: ElasticNetPoint, error: number, labels: Labels): LinearModel {
  const { features } = moments;
  const { factor, residualSquare, coversCoefficients } = point;
  const system = systemOf(moments, { alpha: labels.alpha, intercept });
  const coefficients = copyWide(point.terms, 0, features);
  const weights = fittedWeights(system.powers, coefficients, features);
  const exact = { drift: 0, interpolates: false, penalty: 0, meanCorrection: 0 };
  const fit = { column: features, weights, basic: weights, residualSquare, ...exact };
  const solved = { system, factor, shortened: false, fits: [fit] };
  const condition = conditionOf(factor.triangle);
  const solution = { moments, solved, condition, coversCoefficients, error, errorUnder: () => error };
  // Going through a polynomial's series and back would spoil the exact zeros.
  const model = toModel(solution, { ...labels, coefficients: coefficients.hi }) as LinearModel;
  // The factor leaves out every idle column, but that makes none of them dependent.
  const idle = missingFrom(factor.triangle.kept, features);
  const dependent = new Set(factor.dependent);
  model.diagnostics.dependentColumns = idle.filter((j) => dependent.has(j) || point.system.deviation[j] === 0);
  model.diagnostics.rank = factor.triangle.kept.filter((j) => dependent.size > 0 || coefficients.hi[j] !== 0).length;
  return model;
}

function descentFit(inputs: Inputs, alpha: number, l1Ratio: number, labels: Labels): Outcome<LinearModel> {
  const { moments, original } = callerMoments(inputs.moments);
  const solver = elasticNetSolver(moments, inputs.intercept, l1Ratio);
  const lenient = { ...inputs, tolerance: Number.MAX_VALUE };
  const { values, accuracy } = walk(solver, [alpha], lenient, (value) => ({ value, accuracy: accuracyOf(value) }));
  const [point] = values;
  if (!point) return outOfReach(accuracy);
  return {
    ...original(accuracy),
    guess: () => ({ anchor: point.terms.hi.slice(0, moments.features), residuals: [Math.sqrt(point.residualSquare)] }),
    result: () => modelOf(inputs, point, accuracy.error, labels),
  };
}

/** `alpha` is that of `fitLinear`. */
export function ridgeFit(inputs: Inputs, alpha: number, labels: Labels = { alpha }): Outcome<LinearModel> {
  const { moments, intercept, tolerance, small } = inputs;
  const solution = solveLeastSquares(moments, { alpha, intercept, tolerance }, small);
  const { error, errorUnder, guess } = solution;
  const plain = { error, errorUnder, guess, result: () => toModel(solution, labels) as LinearModel };
  if (error <= tolerance || alpha === 0 || !powersOf(moments.basis)) return plain;
  // A heavy penalty is ill-conditioned on a polynomial's series, and harmless on its powers.
  const onPowers = descentFit(inputs, alpha / moments.weight.hi[0], 0, labels);
  return onPowers.error < error ? onPowers : plain;
}

export function elasticNetFit(inputs: Inputs, alpha: number, l1Ratio: number): Outcome<LinearModel> {
  const labels = { alpha, l1Ratio };
  if (alpha * l1Ratio > 0) return descentFit(inputs, alpha, l1Ratio, labels);
  return ridgeFit(inputs, alpha * inputs.moments.weight.hi[0], labels);
}
