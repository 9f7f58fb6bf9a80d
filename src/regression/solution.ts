// Least squares from Moments: factor the normal equations, solve for each target, and estimate the error.

import type { Noise } from '../backend/backend.js';
import type { Precision } from '../backend/diagnostics.js';
import { relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { mapSteps, ready } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray } from '../base/wide.js';
import { addScaled, largestMagnitude, normOfProducts, sumOfProducts } from '../linalg/dense.js';
import { conditionOf } from '../linalg/estimates.js';
import type { Factor } from '../linalg/triangle.js';
import type { Moments } from '../moments/moments.js';
import type { Attempt, Guess, Refinement } from '../precision/problem.js';
import { reported } from './coordinates.js';
import { type Dependence, dependenceOf } from './dependence.js';
import { type Circumstances, type Errors, errorsOf, type PassNoise, type Solved, type TargetFit } from './errors.js';
import type { AnyLinearModel, LinearFields } from './model.js';
import { blurOf, COEFFICIENT_CONDITION, factorOf, leansOnDropped } from './rank.js';
import { passNoiseOf, refinementOf } from './refine.js';
import { type Objective, penalizedMatrix, penaltyOf, quadraticForm, type System, systemOf } from './system.js';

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
  /** Set where `error` leaves out the residual sum of squares, which the Moments do not resolve. */
  readonly lacksResidualSum?: boolean;
  /** In place of `solved`, for a solution that was found on other columns than those of the Moments. */
  asModel?(extra?: Partial<LinearFields>): Steps<AnyLinearModel>;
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

/** The solution with the shortest coefficients, if moving to it leaves the fitted values as they are. */
function* shortestOf({ system, factor, dependence, fits }: Solved, tolerance: number): Steps<Solved> {
  const basic = { system, factor, dependence, shortened: false, fits };
  if (!dependence) return basic;
  const shortest: TargetFit[] = [];
  for (const fit of fits) {
    shortest.push(yield* shortenFit(system, dependence, fit));
    yield;
  }
  if (!shortest.every((fit) => fit.drift <= (tolerance / 2) * system.deviation[fit.column])) return basic;
  return {
    system,
    factor,
    dependence: yield* withDoubt(system, dependence, shortest),
    shortened: true,
    fits: shortest,
  };
}

function* solveSystem(system: System, tolerance: number, wide: boolean, undecided = false): Steps<Solved | undefined> {
  const { features, targets } = system.moments;
  const [matrix, blur] = [yield* penalizedMatrix(system), blurOf(system, undecided)];
  const factor = yield* factorOf(system, matrix, blur, wide);
  // A penalty on powers can swamp the data by more than wide numbers resolve. Dropping a column would be wrong.
  if (!factor || (system.powers && system.alpha > 0 && factor.dependent.length > 0)) return undefined;
  const fits: TargetFit[] = [];
  for (let target = 0; target < targets; target++) {
    if (target > 0) yield;
    fits.push(yield* fitTarget(system, factor, features + target));
  }
  const dependence = yield* dependenceOf(system, matrix, factor, blur);
  return yield* shortestOf({ system, factor, dependence, shortened: false, fits }, tolerance);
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

/** The contract covers the coefficients wherever the data determine them, in float64, and else the fitted values alone. */
function determinesCoefficients(
  { system, dependence, shortened, undecided }: Solved,
  condition: number,
  own: Errors,
  tolerance: number,
): boolean {
  if (undecided || condition > COEFFICIENT_CONDITION || hidesVariation(system)) return false;
  // With a penalty, a column is dropped only where that penalty is too weak to register.
  if (dependence && !(shortened && system.alpha === 0 && 8 * dependence.neglected <= tolerance)) return false;
  // Powers of x, or the shortest solution, can be far worse conditioned than the columns that were fitted.
  const magnification = Math.max(system.powers ? own.magnification : 0, (dependence?.cancellation ?? 0) * condition);
  return magnification <= COEFFICIENT_CONDITION || own.coefficients <= tolerance;
}

/** Whether finer Moments would give more than the tolerance asks: a small job's digits, or coefficients at all. */
function gainsByFinerMoments(
  { solved, condition, coversCoefficients, moments }: Solution,
  own: Errors,
  small: boolean,
): boolean {
  // A preconditioned pass blurs the dependences, so the coefficients may be in doubt only because of it.
  if (moments.precision === 'preconditioned' && solved?.shortened && !coversCoefficients)
    return condition <= COEFFICIENT_CONDITION;
  return small && missesSmallJobAim(own, moments.precision);
}

export function missesSmallJobAim(own: Pick<Errors, 'eachCoefficient' | 'fit' | 'residualSum'>, precision: Precision) {
  // The bound for float64 allows for sums of equal terms. An aim, unlike a promise, can go by the usual case.
  const aim = SMALL_JOB_ERROR * (precision === 'f64' ? 12 : 1);
  return Math.max(own.eachCoefficient, own.fit / 1e3, own.residualSum / 1e3) > aim;
}

/** A solution's error is the largest of those that the contract covers. */
function* judge(solved: Solved, goal: Goal, small: boolean, refinedBy?: PassNoise): Steps<Solution> {
  const { moments, powers, alpha } = solved.system;
  const condition = yield* conditionOf(solved.factor.triangle);
  const own = yield* errorsOf(solved, moments.noise, { refinedBy });
  const coversCoefficients = determinesCoefficients(solved, condition, own, goal.tolerance);
  const largestOf = ({ resolved, fit, coefficients, residualSum }: Errors) =>
    resolved && own.resolved
      ? Math.max(fit, residualSum, coversCoefficients ? coefficients : 0)
      : Number.POSITIVE_INFINITY;
  const errorUnder = (noise: Noise, circumstances: Circumstances) =>
    mapSteps(errorsOf(solved, noise, circumstances), largestOf);

  const solution: Solution = {
    moments,
    solved,
    condition,
    coversCoefficients,
    error: largestOf(own),
    errorUnder: (noise) => errorUnder(noise, { forecastFrom: own }),
    guess: () => guessOf(solved),
    resolvedPart: () => resolvedPartOf(solution, largestOf({ ...own, residualSum: 0 }), solved.system, goal),
  };
  solution.wantsMore = gainsByFinerMoments(solution, own, small);
  if (refinedBy || (powers && alpha > 0)) return solution;
  // Only the pass can tell how well it resolves residuals whose size is still unknown.
  const knowsResiduals = own.residualSum < 0.1;
  const promised = (errors: Errors) => largestOf(knowsResiduals ? errors : { ...errors, residualSum: 0 });
  solution.refinedErrorUnder = (noise) =>
    mapSteps(errorsOf(solved, noise, { refinedBy: passNoiseOf(solved, true) }), promised);
  solution.refine = () => refinementFor(solution, own, goal);
  return solution;
}

function* refinementFor(solution: Solution, own: Errors, goal: Goal): Steps<Refinement<Solution>> {
  const solved = solution.solved as Solved;
  const { moments, deviation } = solved.system;
  // Wide arithmetic takes several times as long, and is spared where the residuals are known to be large enough.
  const plain = yield* errorsOf(solved, moments.noise, { refinedBy: passNoiseOf(solved, false) });
  const wide = !(
    own.residualSum < 0.1 && Math.max(plain.fit, plain.residualSum, plain.coefficients) <= goal.tolerance / 2
  );
  const agrees = ({ measuredSquare = 0, column }: TargetFit, target: number) =>
    Math.abs(measuredSquare - solved.fits[target].residualSquare) <=
    4 * (own.squares[target] * deviation[column] ** 2 + goal.tolerance * measuredSquare);
  return refinementOf(solved, wide, function* (fits) {
    // A stream that gave other rows this time would mix two fits. New Moments will at least be those of one reading.
    if (!fits.every((fit, target) => fit.interpolates || agrees(fit, target)))
      return { ...solution, refine: undefined };
    return yield* judge(yield* shortestOf({ ...solved, fits }, goal.tolerance), goal, false, passNoiseOf(solved, wide));
  });
}

/** Gives up the residual sum, and if that is not enough, the directions that the Moments cannot tell from dependences. */
function* resolvedPartOf(solution: Solution, apartFromResiduals: number, system: System, goal: Goal): Steps<Solution> {
  if (apartFromResiduals <= goal.tolerance) return { ...solution, error: apartFromResiduals, lacksResidualSum: true };
  if (solution.solved?.undecided) return solution;
  const solved = yield* solveSystem(system, goal.tolerance, true, true);
  if (!solved?.dependence || leansOnDropped(solved, goal.tolerance)) return solution;
  const fewer = yield* judge({ ...solved, undecided: true }, goal, false);
  return fewer.error <= goal.tolerance ? fewer : yield* (fewer as Required<Solution>).resolvedPart();
}

function* attempt(system: System, goal: Goal, small: boolean, wide: boolean): Steps<Solution> {
  const solved = yield* solveSystem(system, goal.tolerance, wide);
  if (solved) return yield* judge(solved, goal, small);
  const error = Number.POSITIVE_INFINITY;
  const failed: Solution = {
    moments: system.moments,
    condition: error,
    coversCoefficients: false,
    error,
    errorUnder: () => ready(error),
    resolvedPart: () => resolvedPartOf(failed, error, system, goal),
  };
  return failed;
}

export function* solveLeastSquares(moments: Moments, goal: Goal, small: boolean = false): Steps<Solution> {
  const system = yield* systemOf(moments, goal);
  // A stiff penalty matrix would round away what the rows say of the directions that it leaves free.
  const wide = BEYOND_FLOAT64.includes(moments.precision) || !!goal.penalty;
  const plainFirst = wide && moments.features > WIDE_SOLVE_COLUMNS && !small;
  const plain = plainFirst ? yield* attempt(system, goal, small, false) : undefined;
  return plain && plain.error <= goal.tolerance ? plain : yield* attempt(system, goal, small, wide);
}
