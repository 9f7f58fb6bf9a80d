// The best eigenpairs that a subspace holds, and how good they are.

import { relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { addScaled, combineRows, norm, rowOf } from '../linalg/dense.js';
import { eigen, eigenRounding } from '../linalg/eigen.js';
import type { CovarianceOperator } from './operator.js';
import { type Pairs, shiftByResidual } from './spectrum.js';

export interface RitzValues {
  readonly values: Float64Array;
  readonly residualNorms: Float64Array;
}

export interface RitzPairs extends RitzValues {
  readonly vectors: Float64Array;
  /** Cv for each pair, end to end. */
  readonly images: Float64Array;
  /** Cv − λv, likewise. */
  readonly residuals: Float64Array;
}

/** Pairs that were found on a GPU have left their images there. */
export type FoundPairs = RitzPairs | Pick<RitzPairs, 'values' | 'vectors'>;

/** What an iterative solver ends with. Pairs past `count` only show where the rest of the spectrum starts. */
export interface Iterated<Pairs = RitzPairs> {
  readonly pairs: Pairs;
  readonly count: number;
  readonly iterations: number;
}

export interface JudgedPairs extends Pairs {
  /** A bound on each value's absolute error. */
  readonly valueErrors: Float64Array;
  /** A bound on the value after these. */
  readonly next: number;
}

/** `images` is C times the orthonormal `basis`, and `projected` their dot products. Returns the top `count` pairs. */
export function* ritzPairs(
  basis: Float64Array,
  images: Float64Array,
  projected: Float64Array,
  size: number,
  count: number,
): Steps<RitzPairs> {
  const dimension = basis.length / size;
  const symmetric = projected.map(
    (value, at) => (value + projected[(at % dimension) * dimension + Math.floor(at / dimension)]) / 2,
  );
  const small = yield* eigen(symmetric, dimension, () => count);
  const values = small.values.slice(0, count);
  const vectors = yield* combineRows(small.vectors, basis, dimension);
  yield;
  const products = yield* combineRows(small.vectors, images, dimension);
  yield;
  const residuals = products.slice();
  const residualNorms = values.map((value, k) =>
    norm(addScaled(rowOf(residuals, k, size), rowOf(vectors, k, size), -value)),
  );
  return { values, vectors, images: products, residuals, residualNorms };
}

/** How many of the first `count` values are near enough to the largest to be found along with it. */
export function countInRange(values: Float64Array, count: number, range: number): number {
  return values.subarray(0, count).filter((value) => value > 0 && value >= range * values[0]).length;
}

/**
 * Judges the first `count` pairs, and gives their images for vectors, which are a step of power iteration further on.
 * `extra` adds to the values' errors.
 */
export function judgeRitz(
  operator: CovarianceOperator,
  pairs: RitzPairs,
  count: number,
  extra?: Float64Array,
): JudgedPairs {
  const { size } = operator;
  const { values, vectors, images, residualNorms } = pairs;
  const rest = count < values.length ? values[count] + residualNorms[count] : count === size ? -values[0] : values[0];
  const solving = eigenRounding(1) * values[0];
  const valueErrors = values.slice(0, count).map((value, k) => {
    const rounding = operator.roundingOf(rowOf(vectors, k, size), Math.max(value, 0));
    return solving + rounding + (extra?.[k] ?? 0) + 4 * shiftByResidual(residualNorms[k], value - rest);
  });
  const error = valueErrors.reduce((worst, bound, k) => {
    const residual = 1.1 * residualNorms[k] + solving + operator.unseenResidual(values[k], values[0]);
    return Math.max(worst, relative(Math.max(bound, residual), Math.max(values[k], 0)));
  }, 0);
  return {
    values: values.slice(0, count),
    vectors: images.subarray(0, count * size),
    valueErrors,
    next: Math.max(rest, 0),
    error,
  };
}
