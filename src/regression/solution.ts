// Least squares from Moments: factor the normal equations, solve for each target, and estimate the error.

import type { Noise } from '../backend/backend.js';
import type { Precision } from '../backend/diagnostics.js';
import { relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { ready } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray } from '../base/wide.js';
import { cholesky } from '../linalg/cholesky.js';
import { addScaled, largestMagnitude, normOfProducts, sumOfProducts } from '../linalg/dense.js';
import { conditionOf, type Factor } from '../linalg/triangle.js';
import { type Order, RANK_THRESHOLD, wideCholesky } from '../linalg/wide-cholesky.js';
import type { Moments } from '../moments/moments.js';
import type { Attempt, Guess } from '../precision/problem.js';
import { reported } from './coordinates.js';
import { type Dependence, dependenceOf } from './dependence.js';
import { type Circumstances, type Errors, errorsOf, type Solved, type TargetFit } from './errors.js';
import { refineFits } from './refine.js';
import { type Objective, penalizedMatrix, penaltyOf, quadraticForm, type System, systemOf } from './system.js';

/** Above this condition number the accuracy contract covers fitted values only. */
export const COEFFICIENT_CONDITION = 1e9;
/** What a small job aims at in each coefficient. Its residual sum of squares may have three digits fewer. */
const SMALL_JOB_ERROR = 1e-13;

const BEYOND_FLOAT64: Precision[] = ['i8', 'i64', 'preconditioned', 'extended'];
/** Past this many columns a wide solve is slow enough to try a float64 one first. */
const WIDE_SOLVE_COLUMNS = 64;

export interface Goal extends Objective {
  readonly tolerance: number;
}

/** A solution, or with no `solved` the finding that these Moments cannot give one. */
export interface Solution extends Attempt {
  readonly solved?: Solved;
  readonly condition: number;
  readonly coversCoefficients: boolean;
}

function* fitTarget(system: System, factor: Factor, column: number): Steps<TargetFit> {
  const { second, moments, alpha, intercept } = system;
  const row = column * second.size;
  const weights = yield* factor.solve(second.matrix, row);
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
function* shortenFit({ second, moments }: System, dependence: Dependence, fit: TargetFit): Steps<TargetFit> {
  const weights = yield* dependence.shorten(fit.basic);
  const move = copyWide(weights);
  addScaledWide(move, 0, fit.basic, 0, moments.features, -1);
  const { products, values } = second.noiseFrom(moments.noise);
  const measured = Math.sqrt(Math.abs((yield* quadraticForm(second.matrix, second.size, move)).hi));
  return { ...fit, weights, drift: measured + normOfProducts(move.hi, products) + sumOfProducts(move.hi, values) };
}

/** In large units, what cancels to rounding can steer the shortest solution. This measures by how much. */
function* withDoubt(
  { powers, deviation, reportedDeviation }: System,
  dependence: Dependence,
  shortest: TargetFit[],
): Steps<Dependence> {
  const { literally } = dependence;
  if (!literally) return dependence;
  const scaled = (weights: WideArray) => reported(powers, weights).hi.map((weight, j) => weight * reportedDeviation[j]);
  let { neglected } = dependence;
  for (const { weights, basic, column } of shortest) {
    const own = scaled(weights);
    const moved = largestMagnitude(addScaled(scaled(yield* literally(basic)), own, -1));
    neglected = Math.max(neglected, relative(moved, Math.max(largestMagnitude(own), deviation[column])));
  }
  return { ...dependence, neglected };
}

/** Taken in order, the kept Chebyshev polynomials span the kept powers. One polynomial loses its highest degrees first. */
function* factorWide({ powers, second, moments }: System, matrix: WideArray, maxRank: number): Steps<Factor> {
  const factorIn = (order: Order, rank = maxRank) => wideCholesky(matrix, second.size, moments.features, rank, order);
  if (!powers) return yield* factorIn('pivot');
  const single = moments.basis.kind === 'polynomial' && moments.inputs === 1;
  let factor = yield* factorIn(single ? 'stop' : 'skip');
  // Without pivoting, the pivots can hide how small the smallest direction is.
  if (!single) return (yield* conditionOf(factor.triangle)) > COEFFICIENT_CONDITION ? yield* factorIn('pivot') : factor;
  while ((yield* conditionOf(factor.triangle)) > 1 / RANK_THRESHOLD)
    factor = yield* factorIn('stop', factor.triangle.kept.length - 1);
  return factor;
}

function* solveSystem(system: System, tolerance: number, wide: boolean): Steps<Solved | undefined> {
  const { moments, second, alpha, intercept } = system;
  const { features, targets, count } = moments;
  const matrix = yield* penalizedMatrix(system);
  const maxRank = alpha > 0 ? features : count - Number(intercept);
  const factor = yield* wide ? factorWide(system, matrix, maxRank) : cholesky(matrix.hi, second.size, features);
  if (!factor || factor.triangle.kept.length > maxRank) return undefined;
  // A penalty on powers can swamp the data by more than wide numbers resolve. Dropping a column would be wrong.
  if (system.powers && alpha > 0 && factor.dependent.length > 0) return undefined;

  const fits: TargetFit[] = [];
  for (let target = 0; target < targets; target++) {
    if (target > 0) yield;
    fits.push(yield* fitTarget(system, factor, features + target));
  }
  const dependence = yield* dependenceOf(system, matrix, factor);
  if (!dependence) return { system, factor, shortened: false, fits };
  const shortest: TargetFit[] = [];
  for (const fit of fits) {
    shortest.push(yield* shortenFit(system, dependence, fit));
    yield;
  }
  const shortened = shortest.every((fit) => fit.drift <= (tolerance / 2) * system.deviation[fit.column]);
  if (!shortened) return { system, factor, dependence, shortened, fits };
  return { system, factor, dependence: yield* withDoubt(system, dependence, shortest), shortened, fits: shortest };
}

function guessOf({ system, fits }: Solved): Guess {
  const { features } = system.moments;
  const anchor = new Float64Array(fits.length * features);
  for (const [target, fit] of fits.entries()) anchor.set(fit.weights.hi, target * features);
  return { anchor, residuals: fits.map((fit) => Math.sqrt(fit.residualSquare)) };
}

/** A basis function that only float64 makes flat could stand in for others, and for the intercept, with no penalty. */
function hidesVariation({ moments, powers, intercept, alpha, deviation }: System): boolean {
  if (moments.basis.kind === 'identity' || !intercept || alpha > 0) return false;
  const { features, mean, noise } = moments;
  // One that is 0 to within its error, like a sine at its roots, stands in for nothing.
  const hides = (j: number) => !powers?.isTerm(j) && noise.values[j] > 0 && Math.abs(mean.hi[j]) > noise.values[j];
  return deviation.some((size, j) => j < features && size === 0 && hides(j));
}

function totalOf(errors: Errors, own: Errors, coversCoefficients: boolean): number {
  if (!own.resolved || !errors.resolved) return Number.POSITIVE_INFINITY;
  return Math.max(errors.fit, coversCoefficients ? errors.coefficients : 0);
}

function* totalUnder(solved: Solved, noise: Noise, circumstances: Circumstances, own: Errors, covers: boolean) {
  return totalOf(yield* errorsOf(solved, noise, circumstances), own, covers);
}

function* judge(solved: Solved, goal: Goal, small: boolean, refined: boolean): Steps<Solution> {
  const { system, factor, dependence, shortened } = solved;
  const { moments } = system;
  const condition = yield* conditionOf(factor.triangle);
  const own = yield* errorsOf(solved, moments.noise, { refined });
  // Powers of x, or the shortest solution, can be far worse conditioned than the columns that were fitted.
  const magnification = Math.max(
    system.powers ? own.magnification : 0,
    shortened && dependence ? dependence.cancellation * condition : 0,
  );
  const hopeless = magnification > COEFFICIENT_CONDITION && own.coefficients > goal.tolerance;
  // With a penalty, a column is dropped only where that penalty is too weak to register.
  const determined = !dependence || (shortened && system.alpha === 0 && 8 * dependence.neglected <= goal.tolerance);
  const coversCoefficients = condition <= COEFFICIENT_CONDITION && !hopeless && determined && !hidesVariation(system);
  const errorUnder = (circumstances: Circumstances) => (noise: Noise) =>
    totalUnder(solved, noise, circumstances, own, coversCoefficients);

  // The bound for float64 allows for sums of equal terms. An aim, unlike a promise, can go by the usual case.
  const caution = moments.precision === 'f64' ? 12 : 1;
  // A preconditioned pass blurs the dependences, so the coefficients may be in doubt only because of it.
  const blurred =
    moments.precision === 'preconditioned' && shortened && !coversCoefficients && condition <= COEFFICIENT_CONDITION;
  const solution: Solution = {
    moments,
    solved,
    condition,
    coversCoefficients,
    error: totalOf(own, own, coversCoefficients),
    wantsMore: blurred || (small && Math.max(own.eachCoefficient, own.fit / 1e3) / caution > SMALL_JOB_ERROR),
    errorUnder: errorUnder({ forecast: true }),
    guess: () => guessOf(solved),
  };
  if (refined || dependence || moments.basis.kind !== 'identity' || BEYOND_FLOAT64.includes(moments.precision))
    return solution;
  solution.refinedErrorUnder = errorUnder({ refined: true });
  solution.refine = async (design, job) =>
    job.run(judge({ ...solved, fits: await refineFits(solved, design, job) }, goal, false, true));
  return solution;
}

function* attempt(system: System, goal: Goal, small: boolean, wide: boolean): Steps<Solution> {
  const solved = yield* solveSystem(system, goal.tolerance, wide);
  if (solved) return yield* judge(solved, goal, small, false);
  const error = Number.POSITIVE_INFINITY;
  return {
    moments: system.moments,
    condition: error,
    coversCoefficients: false,
    error,
    errorUnder: () => ready(error),
  };
}

export function* solveLeastSquares(moments: Moments, goal: Goal, small: boolean = false): Steps<Solution> {
  const system = yield* systemOf(moments, goal);
  const wide = BEYOND_FLOAT64.includes(moments.precision);
  const plainFirst = wide && moments.features > WIDE_SOLVE_COLUMNS && !small;
  const plain = plainFirst ? yield* attempt(system, goal, small, false) : undefined;
  return plain && plain.error <= goal.tolerance ? plain : yield* attempt(system, goal, small, wide);
}
