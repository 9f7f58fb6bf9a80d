// Least squares from Moments: factor the normal equations, solve for each target, and estimate the error.
import type { Noise } from '../backend/backend.js';
import type { Design } from '../backend/design.js';
import type { Job } from '../job/job.js';
import { cholesky } from '../linalg/cholesky.js';
import { normOfProducts, sumOfProducts } from '../linalg/dense.js';
import { conditionOf, type Factor } from '../linalg/triangle.js';
import { wideCholesky } from '../linalg/wide-cholesky.js';
import type { Attempt } from '../moments/ladder.js';
import type { Moments } from '../moments/moments.js';
import { addScaledWide, copyWide, Wide } from '../wide/wide.js';
import { type Dependence, dependenceOf } from './dependence.js';
import { type Errors, errorsOf, type Solved, type TargetFit } from './errors.js';
import { refineFits } from './refine.js';
import { type Objective, penalizedMatrix, penaltyOf, quadraticForm, type System, systemOf } from './system.js';

/** Above this condition number the accuracy contract covers fitted values only. */
const COEFFICIENT_CONDITION = 1e9;
/** What a small job aims at in each coefficient. */
const SMALL_JOB_ERROR = 1e-13;

export interface Goal extends Objective {
  readonly tolerance: number;
}

/** A solution, or with no `solved` the finding that these Moments cannot give one. */
export interface Solution extends Attempt {
  readonly solved?: Solved;
  readonly condition: number;
  readonly coversCoefficients: boolean;
}

function fitTarget(system: System, factor: Factor, column: number): TargetFit {
  const { second, moments, alpha, intercept } = system;
  const row = column * second.size;
  const weights = factor.solve(second.matrix, row);
  const penalty = penaltyOf(system, weights);
  const residual = new Wide()
    .load(second.matrix, row + column)
    .addDot(weights, 0, second.matrix, row, moments.features, -1);
  const interpolates = alpha === 0 && factor.triangle.kept.length + Number(intercept) >= moments.count;
  const residualSquare = interpolates ? 0 : Math.max(residual.add(-penalty.hi, -penalty.lo).hi, 0);
  return {
    column,
    weights,
    basic: weights,
    drift: 0,
    residualSquare,
    interpolates,
    penalty: penalty.hi,
    meanCorrection: 0,
  };
}

/** Dependences hold only to the rank threshold, so moving along them moves the fitted values a little. */
function shortenFit({ second, moments }: System, dependence: Dependence, fit: TargetFit): TargetFit {
  const weights = dependence.shorten(fit.basic);
  const move = copyWide(weights);
  addScaledWide(move, 0, fit.basic, 0, moments.features, -1);
  const { products, values } = second.noiseFrom(moments.noise);
  const measured = Math.sqrt(Math.abs(quadraticForm(second.matrix, second.size, move).hi));
  return { ...fit, weights, drift: measured + normOfProducts(move.hi, products) + sumOfProducts(move.hi, values) };
}

function solveSystem(system: System, tolerance: number): Solved | undefined {
  const { moments, second, alpha, intercept } = system;
  const { features, targets, count, precision } = moments;
  const matrix = penalizedMatrix(system);
  const maxRank = alpha > 0 ? features : count - Number(intercept);
  const wide = precision === 'extended' || precision === 'i8';
  const factor = wide
    ? wideCholesky(matrix, second.size, features, maxRank)
    : cholesky(matrix.hi, second.size, features);
  if (!factor || factor.triangle.kept.length > maxRank) return undefined;
  // A penalty on powers can swamp the data by more than wide numbers resolve. Dropping a column would be wrong.
  if (system.powers && alpha > 0 && factor.dependent.length > 0) return undefined;

  const fits = Array.from({ length: targets }, (_, target) => fitTarget(system, factor, features + target));
  const dependence = dependenceOf(system, matrix, factor);
  const shortest = dependence && fits.map((fit) => shortenFit(system, dependence, fit));
  const shortened = shortest?.every((fit) => fit.drift <= (tolerance / 2) * system.deviation[fit.column]) ?? false;
  return { system, factor, dependence, shortened, fits: shortened ? (shortest as TargetFit[]) : fits };
}

function judge(solved: Solved, goal: Goal, small: boolean, refined: boolean): Solution {
  const { system, factor, dependence, shortened } = solved;
  const { moments } = system;
  const condition = conditionOf(factor.triangle);
  const own = errorsOf(solved, moments.noise, refined);
  // Powers of x can be far worse conditioned than the Chebyshev polynomials that were fitted.
  const hopelessPowers = own.magnification > COEFFICIENT_CONDITION && own.coefficients > goal.tolerance;
  const coversCoefficients = condition <= COEFFICIENT_CONDITION && !hopelessPowers && (shortened || !dependence);
  const total = (errors: Errors) =>
    own.resolved ? Math.max(errors.fit, coversCoefficients ? errors.coefficients : 0) : Number.POSITIVE_INFINITY;

  const solution: Solution = {
    moments,
    solved,
    condition,
    coversCoefficients,
    error: total(own),
    wantsMore: small && own.eachCoefficient > SMALL_JOB_ERROR,
    errorUnder: (noise: Noise) => total(errorsOf(solved, noise)),
  };
  if (refined || dependence || moments.basis.kind !== 'identity' || moments.precision === 'extended') return solution;
  return {
    ...solution,
    refinedErrorUnder: (noise: Noise) => total(errorsOf(solved, noise, true)),
    refine: async (design: Design, job: Job) =>
      judge({ ...solved, fits: await refineFits(solved, design, job) }, goal, false, true),
  };
}

export function solveLeastSquares(moments: Moments, goal: Goal, small = false): Solution {
  const solved = solveSystem(systemOf(moments, goal), goal.tolerance);
  if (solved) return judge(solved, goal, small, false);
  const error = Number.POSITIVE_INFINITY;
  return { moments, condition: error, coversCoefficients: false, error, errorUnder: () => error };
}
