// Evidence maximisation (Bishop, section 3.5.2), in scikit-learn's names: α is the noise's precision and λ the prior's.
// Its updates λ = (γ + 2λ₁)/(‖w‖² + 2λ₂) and α = (N − γ + 2α₁)/(RSS + 2α₂) depend only on the ridge r = λ/α, so their
// fixed point is the root of one function of log r. Each step is a Cholesky solve, which unlike a shared
// eigendecomposition keeps its digits whatever the columns' units.

import type { Noise } from '../../backend/backend.js';
import { clamp, EPSILON_64, relative } from '../../base/numbers.js';
import type { Steps } from '../../base/steps.js';
import { inTurn, ready } from '../../base/steps.js';
import { widen } from '../../base/wide.js';
import { combineRows, dot, normOfProducts, rowOf, sumOfProducts } from '../../linalg/dense.js';
import { fromScaled, solveUpperInSteps } from '../../linalg/triangle.js';
import type { Moments } from '../../moments/moments.js';
import type { Attempt } from '../../precision/problem.js';
import type { Solved } from '../errors.js';
import { type Solution, solveLeastSquares } from '../solution.js';
import { callerCoefficients } from '../system.js';
import { invertTriangle, toCallerRows } from './whitening.js';

const MOST_STEPS = 200;
/** A longer stride in log r could pass two roots, unless the update itself takes it. */
const LONGEST_STRIDE = 0.5;
const RIDGE_RANGE = 460;

/** A gamma distribution over a precision. */
export interface Hyperprior {
  shape: number;
  rate: number;
}

export interface EvidenceGoal {
  readonly intercept: boolean;
  readonly tolerance: number;
  readonly noisePrior: Hyperprior;
  readonly coefficientPrior: Hyperprior;
  /** The ridge to start from. */
  readonly start: number;
}

/** The posterior under one ridge, and the precisions that it leads to. */
export interface Step {
  readonly solution: Solution;
  readonly solved: Solved;
  /** Times its transpose, this is (ΦᵀΦ/N + r/N)⁻¹. */
  readonly root: Float64Array;
  readonly coefficients: Float64Array;
  readonly gamma: number;
  readonly residualSum: number;
  readonly noisePrecision: number;
  readonly priorPrecision: number;
  readonly logRidge: number;
  /** How far the update moves log r. */
  readonly move: number;
}

export interface Evidence extends Attempt {
  /** Absent if these Moments cannot give one. */
  readonly step?: Step;
}

function* stepAt(moments: Moments, goal: EvidenceGoal, logRidge: number, small: boolean): Steps<Step | undefined> {
  const { intercept, tolerance, noisePrior, coefficientPrior } = goal;
  const alpha = Math.exp(logRidge);
  const solution = yield* solveLeastSquares(moments, { alpha, intercept, tolerance }, small);
  const { solved } = solution;
  if (solved?.factor.triangle.kept.length !== moments.features) return undefined;
  const { system, factor, fits } = solved;
  const total = moments.weight.hi[0];
  const root = yield* toCallerRows(factor.triangle, widen(yield* invertTriangle(factor.triangle)), system.powers);
  const coefficients = callerCoefficients(system, fits[0].weights).hi;
  let trace = 0;
  yield* inTurn(moments.features, moments.features, (j) => {
    const row = rowOf(root, j, moments.features);
    trace += dot(row, row);
  });
  const gamma = Math.max(moments.features - (alpha / total) * trace, 0);
  const residualSum = fits[0].residualSquare * total;
  const priorPrecision =
    (gamma + 2 * coefficientPrior.shape) / (dot(coefficients, coefficients) + 2 * coefficientPrior.rate);
  const noisePrecision = (total - gamma + 2 * noisePrior.shape) / (residualSum + 2 * noisePrior.rate);
  // Weights that sum to less than γ leave no room for noise, and only a stronger ridge lowers γ.
  const move = noisePrecision > 0 ? Math.log(priorPrecision) - Math.log(noisePrecision) - logRidge : 2;
  return { solution, solved, root, coefficients, gamma, residualSum, noisePrecision, priorPrecision, logRidge, move };
}

/** The root that the plain updates would reach, by secant steps that keep to a bracket once there is one. */
function* findRoot(evaluate: (logRidge: number) => Steps<Step | undefined>, start: number, accuracy: number) {
  let [low, high] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  let [step, slope] = [yield* evaluate(clamp(start, -RIDGE_RANGE, RIDGE_RANGE)), -1];
  for (let count = 0; step && count < MOST_STEPS; count++) {
    const { logRidge, move } = step;
    if (move > 0) low = logRidge;
    else high = logRidge;
    const distance = slope < 0 ? Math.abs(move / slope) : Number.POSITIVE_INFINITY;
    if (move === 0 || (count > 0 && distance <= accuracy) || high - low <= accuracy) break;
    const stride = Math.min(distance, Math.max(Math.abs(move), LONGEST_STRIDE));
    const bracketed = Number.isFinite(high - low);
    let next = logRidge + Math.sign(move) * (bracketed ? stride : Math.max(stride, Math.abs(move)));
    if (bracketed && (!(next > low && next < high) || count % 8 === 7)) next = (low + high) / 2;
    next = clamp(next, -RIDGE_RANGE, RIDGE_RANGE);
    if (next === logRidge) break;
    step = yield* evaluate(next);
    // Over a shorter run than this, the slope would be rounding.
    if (step && Math.abs(next - logRidge) > 100 * accuracy) slope = (step.move - move) / (next - logRidge);
  }
  return { step, slope };
}

/** An error in the normal equations moves ‖w‖² by twice its product with this vector. */
function* responseOf({ solved, root, coefficients }: Step): Steps<Float64Array> {
  const { triangle } = solved.factor;
  const features = coefficients.length;
  const along = features > 0 ? yield* combineRows(coefficients, root, features) : root;
  yield* solveUpperInSteps(triangle, along);
  return fromScaled(triangle, along, new Float64Array(features));
}

/** Bounds on the errors of the residual sum and of ‖w‖². The contract's own are too coarse where either is tiny. */
function sumErrors({ solved }: Step, response: Float64Array, momentsNoise: Noise): [number, number] {
  const { system, factor, fits } = solved;
  const { triangle, rounding } = factor;
  const { weight } = system.moments;
  const { products, values } = system.second.noiseFrom(momentsNoise);
  const terms = Float64Array.of(...fits[0].weights.hi, 1);
  const residual = Math.sqrt(fits[0].residualSquare);
  const [byProducts, byValues] = [normOfProducts(terms, products), sumOfProducts(terms, values)];
  const ofResidual =
    byProducts ** 2 + byValues * (byValues + 2 * residual) + rounding * normOfProducts(terms, system.deviation) ** 2;

  const ofSquares =
    normOfProducts(response, products) * byProducts +
    sumOfProducts(response, system.deviation) * byValues +
    sumOfProducts(response, values) * residual +
    rounding * normOfProducts(response, triangle.deviation) * normOfProducts(fits[0].weights.hi, triangle.deviation);
  return [weight.hi[0] * ofResidual, 2 * ofSquares];
}

/** The relative error of the two precisions, given that of the solution and its `sumErrors`. */
function precisionError(
  step: Step,
  goal: EvidenceGoal,
  error: number,
  [ofResidual, ofSquares]: [number, number],
): number {
  const { solved, coefficients, gamma, residualSum } = step;
  const { features, weight } = solved.system.moments;
  const total = weight.hi[0];
  const ofGamma = error * Math.min(gamma, features - gamma) + 4 * EPSILON_64 * features;
  return Math.max(
    relative(ofGamma, gamma + 2 * goal.coefficientPrior.shape),
    relative(ofGamma, total - gamma + 2 * goal.noisePrior.shape),
    relative(ofSquares, dot(coefficients, coefficients) + 2 * goal.coefficientPrior.rate),
    relative(ofResidual, residualSum + 2 * goal.noisePrior.rate),
  );
}

export function* maximizeEvidence(moments: Moments, goal: EvidenceGoal, small: boolean): Steps<Evidence> {
  const accuracy = Math.max(small ? 0 : goal.tolerance / 1e4, 1e-13);
  const { step, slope } = yield* findRoot(
    (logRidge) => stepAt(moments, goal, logRidge, small),
    Math.log(goal.start),
    accuracy,
  );
  const failed = Number.POSITIVE_INFINITY;
  if (!step?.solution.coversCoefficients || !(step.noisePrecision > 0)) {
    return { moments, error: failed, errorUnder: () => ready(failed) };
  }
  const { solution, move } = step;
  // Where the evidence is flat, a small error in the updates moves their fixed point far.
  const magnification = Math.max(1, 1 / Math.abs(slope));
  const response = yield* responseOf(step);
  const total = (error: number, noise: Noise) =>
    relative(
      Math.max(
        error,
        magnification * (precisionError(step, goal, error, sumErrors(step, response, noise)) + Math.abs(move)),
      ),
      1,
    );
  return {
    moments,
    step,
    error: total(solution.error, moments.noise),
    *errorUnder(noise) {
      return total(yield* solution.errorUnder(noise), noise);
    },
    wantsMore: solution.wantsMore,
  };
}
