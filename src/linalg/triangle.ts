import { floats } from '../base/floats.js';
import { randomSource } from '../base/numbers.js';
import { inStretches, STEP_WORK, type Steps } from '../base/steps.js';
import type { WideArray } from '../base/wide.js';
import { norm, scaleInPlace } from './dense.js';

/** A Cholesky factor in float64: on the kept columns, A = D·RᵀR·D with D = diag(deviation). Plain data. */
export interface Triangle {
  /** The independent columns, in the order of R's. */
  readonly kept: readonly number[];
  /** The root of each diagonal entry of A. */
  readonly deviation: Float64Array;
  /** R, row-major. */
  readonly upper: Float64Array;
}

/** A factorisation of a positive semidefinite matrix. */
export interface Factor {
  readonly triangle: Triangle;
  /** Columns that are not zero, but depend on the kept ones. */
  readonly dependent: readonly number[];
  /** The relative error that factoring and solving add to A's entries. */
  readonly rounding: number;
  /** Solves on the kept columns, for the right-hand side that starts at `start`. Other entries come out 0. */
  solve(rightSide: WideArray, start: number): Steps<WideArray>;
}

/** Σ R[i, j]·v[j] over j > i. Two sums halve the wait for each addition. */
function dotAfter(upper: Float64Array, v: Float64Array, i: number): number {
  const row = i * v.length;
  let even = 0;
  let odd = 0;
  for (let j = v.length - 1; j > i; j -= 2) {
    even += upper[row + j] * v[j];
    if (j > i + 1) odd += upper[row + j - 1] * v[j - 1];
  }
  return even + odd;
}

/** Adds factor·R[i, j] to v[j] for j > i. */
function addAfter(upper: Float64Array, v: Float64Array, i: number, factor: number): void {
  for (let j = i + 1, row = i * v.length; j < v.length; j++) v[j] += factor * upper[row + j];
}

function substituteForward(upper: Float64Array, v: Float64Array, start: number, end: number): void {
  for (let i = start; i < end; i++) {
    v[i] /= upper[i * v.length + i];
    addAfter(upper, v, i, -v[i]);
  }
}

/** Rows are counted from the last. */
function substituteBack(upper: Float64Array, v: Float64Array, start: number, end: number): void {
  for (let i = v.length - 1 - start; i >= v.length - end; i--)
    v[i] = (v[i] - dotAfter(upper, v, i)) / upper[i * v.length + i];
}

/** The steps of a sweep over the rows of R. */
function sweepInSteps(sweep: typeof substituteForward, { upper }: Triangle, v: Float64Array): Steps<void> {
  return inStretches(v.length, (start, end) => sweep(upper, v, start, end), Math.ceil((4 * STEP_WORK) / v.length));
}

/** Overwrites v with R⁻ᵀv. */
export function solveTransposed({ upper }: Triangle, v: Float64Array): Float64Array {
  substituteForward(upper, v, 0, v.length);
  return v;
}

export function solveTransposedInSteps(triangle: Triangle, v: Float64Array): Steps<void> {
  return sweepInSteps(substituteForward, triangle, v);
}

/** Overwrites v with R⁻¹v. */
export function solveUpper({ upper }: Triangle, v: Float64Array): Float64Array {
  substituteBack(upper, v, 0, v.length);
  return v;
}

export function solveUpperInSteps(triangle: Triangle, v: Float64Array): Steps<void> {
  return sweepInSteps(substituteBack, triangle, v);
}

/** The kept entries of D⁻¹·values, in the order of R. */
export function toScaled({ kept, deviation }: Triangle, values: Float64Array, start = 0): Float64Array {
  const scaled = floats(kept.length);
  for (let i = 0; i < kept.length; i++) scaled[i] = values[start + kept[i]] / deviation[kept[i]];
  return scaled;
}

/** Writes D⁻¹·scaled to the kept entries of `into`. */
export function fromScaled({ kept, deviation }: Triangle, scaled: Float64Array, into: Float64Array): Float64Array {
  for (let i = 0; i < kept.length; i++) into[kept[i]] = scaled[i] / deviation[kept[i]];
  return into;
}

/** Overwrites v with Rv. */
function multiplyUpper(upper: Float64Array, v: Float64Array, start: number, end: number): void {
  for (let i = start; i < end; i++) v[i] = v[i] * upper[i * v.length + i] + dotAfter(upper, v, i);
}

/** Overwrites v with Rᵀv. Rows are counted from the last. */
function multiplyTransposed(upper: Float64Array, v: Float64Array, start: number, end: number): void {
  for (let i = v.length - 1 - start; i >= v.length - end; i--) {
    addAfter(upper, v, i, v[i]);
    v[i] *= upper[i * v.length + i];
  }
}

/**
 * A few steps of power iteration, which is enough for an estimate within a small factor. The matrix is the product of
 * the factors, each of which overwrites v, at once or in the steps that it returns.
 */
export function* largestEigenvalue(
  size: number,
  ...factors: ((v: Float64Array) => Steps<void> | void)[]
): Steps<number> {
  const v = floats(size);
  const random = randomSource(size);
  for (let i = 0; i < size; i++) v[i] = random();
  let growth = norm(v);
  for (let step = 0; step < 5 && growth > 0; step++) {
    scaleInPlace(v, 1 / growth);
    for (const multiply of factors) {
      const steps = multiply(v);
      if (steps) yield* steps;
    }
    growth = norm(v);
    if (size * size > STEP_WORK / 4) yield;
  }
  return growth;
}

/** An estimate of R's largest singular value over its smallest. */
export function* conditionOf(triangle: Triangle): Steps<number> {
  const size = triangle.kept.length;
  const by = (sweep: typeof multiplyUpper) => (v: Float64Array) =>
    size * size < STEP_WORK ? sweep(triangle.upper, v, 0, size) : sweepInSteps(sweep, triangle, v);
  const largest = yield* largestEigenvalue(size, by(multiplyUpper), by(multiplyTransposed));
  const inverse = yield* largestEigenvalue(size, by(substituteForward), by(substituteBack));
  return Math.max(1, Math.sqrt(largest * inverse));
}
