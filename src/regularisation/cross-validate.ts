// k-fold cross-validation with no second pass: a fold's model comes from the other folds' Moments merged, and its
// mean squared error is a quadratic form in the fold's own.

import type { Noise } from '../backend/backend.js';
import { relative } from '../base/numbers.js';
import { ready, type Steps } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, widen } from '../base/wide.js';
import { deviationsOf } from '../linalg/cholesky.js';
import { combineRows, normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import { merge } from '../moments/merge.js';
import type { Moments } from '../moments/moments.js';
import { type SecondMoments, secondMoments } from '../moments/second-moments.js';
import { RESIDUAL_FLOOR } from '../regression/errors.js';
import { quadraticForm, systemOf } from '../regression/system.js';
import { callerMoments } from './caller-moments.js';
import {
  type Accuracy,
  accuracyOf,
  boundsOf,
  EXACT,
  outrunsFloat64,
  type Point,
  residualNoise,
  sumRounding,
  timesSparse,
  worse,
} from './point.js';
import type { Inputs } from './task.js';
import { type PathSolver, walk } from './walk.js';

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
    if ((yield* quadraticForm(matrix, size, tie)).hi > (BROKEN_TIE * normOfProducts(tie.hi, deviation)) ** 2)
      return true;
    yield;
  }
  return false;
}

/** Scores models of the training rows on the test rows. An error under `floor` is judged against that. */
function* scorer(test: Moments, training: Moments, intercept: boolean, floor: number) {
  const distance = copyWide(test.mean);
  if (intercept) addScaledWide(distance, 0, training.mean, 0, distance.hi.length, -1);
  const second = yield* secondMoments(test, distance);
  const { matrix, size } = second;
  const deviation = deviationsOf(matrix.hi, size, size);
  const wide = outrunsFloat64(test);
  let together: { terms: Float64Array; gradients: Float64Array } | undefined;
  function* gradientAt({ terms, among }: Point): Steps<WideArray> {
    if (wide || !among) return yield* timesSparse(matrix, terms, wide);
    if (together?.terms !== among.terms)
      together = { terms: among.terms, gradients: yield* combineRows(among.terms, matrix.hi, size) };
    return widen(rowOf(together.gradients, among.row, size));
  }
  return function* (point: Point) {
    const { terms } = point;
    const gradient = yield* gradientAt(point);
    const value = Math.max(new Wide().addDot(terms, 0, gradient, 0, size).hi, 0);
    // A unit move of the model changes the test error by twice `slope`, plus at most the square of `reach`.
    const slope = point.gradientNorm(gradient.hi);
    const reach = wide && size <= NARROW ? sharpReach(point, matrix.hi) : sumOfProducts(point.leeway, deviation);
    const rounding = sumRounding(size, wide) * normOfProducts(terms.hi, deviation) ** 2;
    const errorUnder = (other?: Noise) => {
      const { move, mean } = boundsOf(point, other);
      const noise = residualNoise(terms, second.noiseFrom(other ?? test.noise));
      const shift = noise.values + mean;
      const ofScoring = noise.sums ** 2 + (other ? 0 : rounding) + 2 * Math.sqrt(value) * shift;
      return relative(ofScoring + 2 * move * slope + (move * reach + shift) ** 2, Math.max(value, floor));
    };
    return {
      value: { error: value, tied: !!point.ties && (yield* breaksAny(yield* point.ties(), second, deviation)) },
      accuracy: { error: errorUnder(), errorUnder: (noise: Noise) => ready(errorUnder(noise)) },
    };
  };
}

/** One sequence of α, and how to solve along it. */
export interface Candidate {
  readonly alphas: Float64Array;
  solverFor(training: Moments): Steps<PathSolver<Point>>;
}

export interface Scores {
  /** By candidate, then fold, then α. Absent for a sample, and if the accuracy misses the tolerance. */
  readonly errors?: number[][][];
  /** By candidate, the folds whose error depends on which of several equally good fits was taken. */
  readonly tiedFolds?: number[][];
  readonly accuracy: Accuracy;
}

/** With no folds to hold out, the errors of the fits themselves stand in for those of their scores. */
function* forecast(inputs: Inputs, whole: Moments, { alphas, solverFor }: Candidate): Steps<Accuracy> {
  // It must reach the hardest α, whatever this rung makes of the others.
  const lenient = { ...inputs, tolerance: Number.MAX_VALUE, enough: 1 };
  const { accuracy } = yield* walk(yield* solverFor(whole), alphas, lenient, (point) =>
    ready({
      value: undefined,
      accuracy: accuracyOf({ ...point, coversCoefficients: false, accuracy: undefined }),
    }),
  );
  return accuracy;
}

/** `whole` is the `callerMoments` of all the rows, for that target. */
export function* crossValidate(
  inputs: Inputs,
  whole: Moments,
  candidates: readonly Candidate[],
  target = 0,
): Steps<Scores> {
  if (!inputs.parts) return { accuracy: yield* forecast(inputs, whole, candidates[0]) };
  const { intercept } = inputs;
  const parts: Moments[] = [];
  for (const part of inputs.parts) parts.push((yield* callerMoments(part, target)).moments);
  const floor = RESIDUAL_FLOOR * (yield* systemOf(whole, { alpha: 0, intercept })).deviation[whole.features] ** 2;
  const errors = candidates.map((): number[][] => []);
  const tiedFolds = candidates.map((): number[] => []);
  let worst = EXACT;
  let fold = 0;
  const met = yield* withoutEach(parts, function* (training) {
    yield;
    const score = yield* scorer(parts[fold], training, intercept, floor);
    for (const [index, { alphas, solverFor }] of candidates.entries()) {
      const { values, accuracy } = yield* walk(yield* solverFor(training), alphas, inputs, score);
      const missed = accuracy.error > inputs.tolerance;
      worst = missed ? accuracy : worse(worst, accuracy);
      if (missed) return false;
      errors[index].push(values.map(({ error }) => error));
      if (values.some(({ tied }) => tied)) tiedFolds[index].push(fold);
    }
    fold++;
    return true;
  });
  return { errors: met ? errors : undefined, tiedFolds, accuracy: worst };
}
