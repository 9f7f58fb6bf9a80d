// The eigenpairs of C = L·D²·Lᵀ, each accurate relative to itself.
//
// M = D·LᵀL·D has the same eigenvalues, and if u is its eigenvector then LDu is that of C. An eigensolver errs by a
// share of the largest eigenvalue, so it is given s(M + sI)⁻¹, whose eigenvalues are s/(λ + s). That resolves every λ
// within some factor of s, and s steps down through the spectrum.

import { clamp, EPSILON_64 } from '../base/numbers.js';
import { inTurn, type Steps } from '../base/steps.js';
import { Wide, type WideArray, wideArray } from '../base/wide.js';
import { cholesky } from '../linalg/cholesky.js';
import { combineRows, dot, dotRows, norm, rowOf, scaleEach, scaleInPlace, transpose } from '../linalg/dense.js';
import { eigen, eigenRounding } from '../linalg/eigen.js';
import { UnitInverse } from '../linalg/unit-inverse.js';
import { withWorkspaceSteps } from '../simd/workspace.js';
import type { GradedFactor } from './graded-factor.js';

/** The factor by which a value may differ from s. Errors grow with it, and the work shrinks. */
const [LEAST_REACH, GREATEST_REACH] = [8, 1e5];
/** Up to this rank the least reach costs little. */
const LOW_RANK = 48;

export interface GradedPairs {
  /** All that are not 0. Those past the one after the last vector are only rough. */
  readonly values: Float64Array;
  readonly vectors: WideArray;
  /** The relative error of each pair. */
  readonly errors: Float64Array;
  /** The absolute error of the sum of the values that have no vector. */
  readonly restError: number;
}

/** The inverse of a positive definite matrix with a unit diagonal. Undefined if it is too near singular. */
function* invert(matrix: Float64Array, size: number): Steps<Float64Array | undefined> {
  const upper = (yield* cholesky(matrix, size, size))?.triangle.upper;
  if (!upper) return undefined;
  const inverse = new Float64Array(size * size);
  yield* withWorkspaceSteps((space) => {
    const unit = new UnitInverse(space, size);
    return inTurn(size, (size * size) / 8, (i) => {
      inverse.set(
        unit.nextRow((k) => upper[k * size + i] / upper[k * size + k]),
        i * size,
      );
      unit.keepRow();
      inverse[i * size + i] = 1;
      scaleInPlace(rowOf(inverse, i, size), 1 / upper[i * size + i]);
    });
  });
  return yield* combineRows(yield* transpose(inverse, size), inverse, size);
}

/** With H the matrix M + sI scaled to a unit diagonal, s(M + sI)⁻¹ is soft·H⁻¹·soft, and D·soft is √s·stiff. */
function* shiftedInverse(gram: Float64Array, pivotSizes: Float64Array, shift: number) {
  const [rank, root] = [pivotSizes.length, Math.sqrt(shift)];
  const lengths = pivotSizes.map((size, i) => Math.hypot(size * Math.sqrt(gram[i * rank + i]), root));
  const [stiff, soft] = [pivotSizes.map((size, i) => size / lengths[i]), lengths.map((length) => root / length)];
  const matrix = new Float64Array(rank * rank);
  const scaleRows = (from: Float64Array, by: Float64Array, sign: number) =>
    inTurn(rank, rank, (i) => {
      for (let j = 0; j < rank; j++) matrix[i * rank + j] = sign * by[i] * from[i * rank + j] * by[j];
    });
  yield* scaleRows(gram, stiff, 1);
  for (let i = 0; i < rank; i++) matrix[i * rank + i] = 1;
  const inverse = yield* invert(matrix, rank);
  if (!inverse) return undefined;
  yield* scaleRows(inverse, soft, -1);
  const trace = soft.reduce((total, _, i) => total + inverse[i * rank + i], 0);
  return { negated: matrix, inverse, stiff, soft, trace };
}

/** Where to end a step that resolves the values down to `least`: at a wide gap, so that no cluster is divided. */
function endOfStep(values: Float64Array, first: number, least: number): number {
  let [end, widest] = [first + 1, 0];
  for (let i = first; i < values.length && values[i] >= least; i++) {
    const next = Math.max(values[i + 1] ?? 0, 0);
    if (next < 4 * least && values[i] / next > widest) [end, widest] = [i + 1, values[i] / next];
  }
  return end;
}

/**
 * A small component's entries on far larger pivots must cancel what the other columns bring of those, to more digits
 * than LDu has. They are found again from DLᵀv = √λ·u, the last pivot first.
 */
function cancelLargePivots(
  { pivots, levels }: GradedFactor,
  columns: WideArray,
  count: number,
  target: Float64Array,
  vector: WideArray,
): void {
  const [size, value] = [levels.length, new Wide()];
  for (let k = count - 1; k >= 0; k--) {
    const [pivot, at] = [pivots[k], k * size + pivots[k]];
    vector.hi[pivot] = 0;
    value.set(target[k]).addDot(columns, k * size, vector, 0, size, -1);
    value.divide(columns.hi[at], columns.lo[at]).store(vector, pivot);
  }
}

/** `wanted` sees the values, and says how many vectors to find. Undefined if L is too ill-conditioned for float64. */
export function* gradedPairs(
  factor: GradedFactor,
  tolerance: number,
  wanted: (values: Float64Array) => number,
): Steps<GradedPairs | undefined> {
  const { pivots, lower, depth, levels } = factor;
  const [size, rank] = [levels.length, pivots.length];
  const pivotSizes = Float64Array.from(pivots, (j) => levels[j]);
  const [columns, unit] = [wideArray(rank * size), new Float64Array(rank * size)];
  yield* inTurn(rank, 4 * size, (k) => {
    for (let j = 0, at = k * size; j < size; j++, at++) {
      columns.hi[at] = lower.hi[j * depth + k];
      columns.lo[at] = lower.lo[j * depth + k];
      unit[at] = columns.hi[at] / pivotSizes[k];
    }
  });
  const gram = rank ? yield* dotRows(unit, unit, size) : unit;
  const rounding = eigenRounding(rank);
  const reach = rank <= LOW_RANK ? LEAST_REACH : clamp(tolerance / 256 / rounding, LEAST_REACH, GREATEST_REACH);

  // The diagonal of M gives a first guess at each value.
  const values = pivotSizes.map((pivot, i) => pivot * pivot * gram[i * rank + i]);
  const found: { vector: WideArray; error: number }[] = [];
  let [first, count, restError] = [0, rank, 0];
  // The value after the last vector is resolved too, and with it the sum of those that follow.
  while (first < Math.min(count + 1, rank)) {
    const [top, bottom] = [values[first], values[Math.min(count, rank - 1)]];
    const shift = clamp(Math.sqrt(top) * Math.sqrt(bottom), (2 * top) / reach, top);
    const step = yield* shiftedInverse(gram, pivotSizes, shift);
    if (!step) return undefined;
    let end = first;
    const choose = (negated: Float64Array) => {
      for (let i = first; i < rank; i++) {
        const share = Math.max(-negated[i], rounding);
        const value = shift * ((1 - share) / share);
        values[i] = value > 4 * rounding * shift ? value : Math.min(values[i], 4 * rounding * shift);
      }
      // A poor guess gives no pair, but a better guess.
      if (values[first] > shift * reach || values[first] < shift / reach) return first;
      count = Math.min(wanted(values), rank);
      end = endOfStep(values, first, shift / reach);
      return Math.max(first, Math.min(end, count));
    };
    const { vectors } = yield* eigen(step.negated, rank, choose, first);
    const added = vectors.length / rank;
    for (let k = 0; k < added; k++) scaleEach(rowOf(vectors, k, rank), step.soft);
    // One more product with the inverse makes each entry of u accurate relative to its own size.
    const solved = added ? yield* combineRows(vectors, step.inverse, rank) : vectors;
    const weighted = solved.map((entry, at) => entry * step.stiff[at % rank]);
    const directions = added ? yield* combineRows(weighted, unit, rank) : vectors;
    for (let k = 0; k < added; k++) {
      const [value, y] = [values[first + k], rowOf(solved, k, rank)];
      const [hi, root, share] = [rowOf(directions, k, size), Math.sqrt(value), shift / (value + shift)];
      const vector = { hi: scaleInPlace(hi, 1 / norm(hi)), lo: new Float64Array(size) };
      const larger = pivotSizes.filter((pivot) => pivot > reach * root).length;
      const target = y.map((entry, i) => (entry * step.soft[i] * root) / share);
      cancelLargePivots(factor, columns, larger, target, vector);
      const inverting = 2 * EPSILON_64 * Math.sqrt((step.trace * dot(y, y)) / share);
      const magnified = 1 / (share * (1 - share)) + (pivotSizes[larger] ?? 0) / root;
      found.push({ vector, error: (rounding + inverting) * magnified });
      if (larger * size > 2 ** 12) yield;
    }
    const left = values
      .subarray(Math.max(first, count))
      .reduce((total, value) => total + (value + shift) * (value / shift + 1), 0);
    restError = (rounding + 2 * EPSILON_64 * Math.sqrt(step.trace)) * left;
    first = end;
  }
  const vectors = wideArray(found.length * size);
  yield* inTurn(found.length, size, (k) => {
    vectors.hi.set(found[k].vector.hi, k * size);
    vectors.lo.set(found[k].vector.lo, k * size);
  });
  return { values, vectors, errors: Float64Array.from(found, ({ error }) => error), restError };
}
