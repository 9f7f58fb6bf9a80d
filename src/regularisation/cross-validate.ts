// k-fold cross-validation with no second pass: a fold's model comes from the other folds' Moments merged, and its
// mean squared error is a quadratic form in the fold's own.

import { ready, type Steps } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, widen } from '../base/wide.js';
import { deviationsOf, nonZeroIndices } from '../linalg/cholesky.js';
import { combineRows, normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import { merge } from '../moments/merge.js';
import type { Moments } from '../moments/moments.js';
import { type SecondMoments, secondMoments } from '../moments/second-moments.js';
import { type CallerMoments, callerMoments } from '../regression/penalty/caller-moments.js';
import { PlainMatrix } from '../regression/penalty/plain-matrix.js';
import {
  type Accuracy,
  accuracyFrom,
  accuracyOf,
  boundsOf,
  EXACT,
  outrunsFloat64,
  type Point,
  residualNoise,
  squareFloor,
  sumRounding,
  timesSparse,
  worse,
} from '../regression/penalty/point.js';
import { type Solvers, type Walk, walk } from '../regression/penalty/walk.js';
import { squareError } from '../regression/residual-sum.js';
import { systemOf } from '../regression/system.js';
import { type Step, stepOf } from './path.js';
import type { Score } from './search.js';
import type { Inputs } from './task.js';

/** Up to this many columns, a solve for each is cheap beside wide arithmetic. */
const NARROW = 32;
/** Test rows break a tie of the training rows if they miss it by this share of its columns' size. */
const BROKEN_TIE = 1e-6;

/**
 * Gives `use` all the other parts merged, for each part in turn, until it returns false. Halving takes k·log k merges,
 * and holds few at a time.
 */
function* withoutEach(
  parts: readonly Moments[],
  use: (others: Moments) => Steps<boolean>,
  outside: readonly Moments[] = [],
): Steps<boolean> {
  if (parts.length === 1) return yield* use(outside[0]);
  const halves = [parts.slice(0, parts.length >> 1), parts.slice(parts.length >> 1)];
  for (const side of [0, 1]) {
    const others = [...outside, ...halves[1 - side]];
    if (!(yield* withoutEach(halves[side], use, others.length > 1 ? [yield* merge(others)] : others))) return false;
  }
  return true;
}

/** Bounds the root of the trace of A⁻¹H. Where A is ill-conditioned, that is far less than H's diagonal suggests. */
function sharpReach({ leeway, gradientNorm }: Point, test: Float64Array): number {
  const size = leeway.length;
  return Math.sqrt(leeway.reduce((sum, root, j) => sum + (root && root * gradientNorm(rowOf(test, j, size))), 0));
}

function* breaksAny(ties: WideArray[], { matrix, size }: SecondMoments, deviation: Float64Array): Steps<boolean> {
  for (const tie of ties) {
    const used = nonZeroIndices(tie.hi);
    // The bar is far above the rounding of these sums.
    let square = 0;
    for (const i of used) for (const j of used) square += tie.hi[i] * matrix.hi[i * size + j] * tie.hi[j];
    if (square > (BROKEN_TIE * normOfProducts(tie.hi, deviation)) ** 2) return true;
    yield;
  }
  return false;
}

/** Scores models of the training rows on the test rows. An error under `floor` is only rounding. */
function* scorer(test: Moments, training: Moments, intercept: boolean, floor: number) {
  const distance = copyWide(test.mean);
  if (intercept) addScaledWide(distance, 0, training.mean, 0, distance.hi.length, -1);
  const second = yield* secondMoments(test, distance);
  const { matrix, size } = second;
  const deviation = deviationsOf(matrix.hi, size, size);
  const wide = outrunsFloat64(test);
  let plain: PlainMatrix | undefined;
  /** At this α or a larger one. */
  let tied = false;
  let together: { terms: Float64Array; gradients: Float64Array } | undefined;
  function* gradientAt({ terms, among }: Point): Steps<WideArray> {
    if (wide) return yield* timesSparse(matrix, terms);
    if (!among) {
      plain ??= yield* PlainMatrix.of(second);
      return yield* plain.times(terms);
    }
    if (together?.terms !== among.terms)
      together = { terms: among.terms, gradients: yield* combineRows(among.terms, matrix.hi, size) };
    return widen(rowOf(together.gradients, among.row, size));
  }
  function* score(point: Point) {
    const { terms } = point;
    const gradient = yield* gradientAt(point);
    const value = Math.max(new Wide().addDot(terms, 0, gradient, 0, size).hi, 0);
    // A unit move of the model changes the test error by twice `slope`, plus at most the square of `reach`.
    const slope = point.gradientNorm(gradient.hi);
    const reach = wide && size <= NARROW ? sharpReach(point, matrix.hi) : sumOfProducts(point.leeway, deviation);
    const rounding = sumRounding(size, wide) * normOfProducts(terms.hi, deviation) ** 2;
    const accuracy = accuracyFrom((other) => {
      const { move, mean } = boundsOf(point, other);
      const noise = residualNoise(terms, second.noiseFrom(other ?? test.noise));
      const shift = noise.values + mean;
      const ofScoring = noise.sums ** 2 + (other ? 0 : rounding) + 2 * Math.sqrt(value) * shift;
      return squareError(value, ofScoring + 2 * move * slope + (move * reach + shift) ** 2, floor);
    });
    tied ||= !!point.ties && (yield* breaksAny(yield* point.ties(), second, deviation));
    return { value: { error: value, residualSquare: point.residualSquare, tied }, accuracy };
  }
  return { score, close: () => plain?.space.release() };
}

/** With no folds to hold out, the errors of the fits themselves stand in for those of their scores. */
function* forecast(inputs: Inputs, solvers: Solvers, alphas: Float64Array): Steps<Accuracy> {
  // It must reach the hardest α, whatever this rung makes of the others.
  const lenient = { ...inputs, tolerance: Number.MAX_VALUE, enough: 1 };
  const { accuracy, miss } = yield* walk(yield* solvers(alphas), alphas, lenient, (point) =>
    ready({ value: undefined, accuracy: accuracyOf({ ...point, coversCoefficients: false, accuracy: undefined }) }),
  );
  return miss ?? accuracy;
}

/**
 * The scores of as many of the α as meet the tolerance in every fold. A sample has none. `whole` is the `callerMoments`
 * of all the rows for that target, whose scales serve every fold.
 */
export function* crossValidate(
  inputs: Inputs,
  whole: CallerMoments,
  solversFor: (training: CallerMoments) => Steps<Solvers>,
  alphas: Float64Array,
  { target = 0, onFit }: { target?: number; onFit?(step: Step, fold: number): void },
): Steps<Walk<Score>> {
  const { parts, intercept } = inputs;
  if (!parts) return { values: [], accuracy: EXACT, miss: yield* forecast(inputs, yield* solversFor(whole), alphas) };
  const floor = squareFloor(yield* systemOf(whole.moments, { alpha: 0, intercept }));
  const folds: { error: number; residualSquare: number; tied: boolean }[][] = [];
  let [reached, accuracy] = [alphas, EXACT];
  let miss: Accuracy | undefined;
  yield* withoutEach(parts, function* (others) {
    yield;
    const training = yield* callerMoments(others, whole.factors, target);
    const test = yield* callerMoments(parts[folds.length], whole.factors, target);
    const { score, close } = yield* scorer(test.moments, training.moments, intercept, floor);
    const found = yield* walk(yield* (yield* solversFor(training))(reached), reached, inputs, (point, alpha) => {
      onFit?.(stepOf(training, point, alpha), folds.length);
      return score(point);
    });
    close();
    folds.push(found.values);
    [reached, accuracy] = [reached.subarray(0, found.values.length), worse(accuracy, found.accuracy)];
    miss = found.miss ?? miss;
    return reached.length > 0;
  });
  const values = Array.from(reached, (alpha, at) => ({
    alpha,
    errors: folds.map((fold) => fold[at].error),
    residualSquare: folds.reduce((sum, fold) => sum + fold[at].residualSquare, 0) / folds.length,
    tiedFolds: [...folds.keys()].filter((fold) => folds[fold][at].tied),
  }));
  return { values, accuracy, miss };
}
