// The best eigenpairs that a subspace holds, and how good they are.

import type { Steps } from '../base/steps.js';
import { addScaled, combineRows, dot, norm, rowOf } from '../linalg/dense.js';
import { eigen, eigenRounding } from '../linalg/eigen.js';
import type { CovarianceOperator } from './operator.js';
import { type Pairs, pairError, shiftByResidual } from './spectrum.js';

export interface RitzPairs {
  readonly values: Float64Array;
  readonly vectors: Float64Array;
  /** Cv − λv for each pair, end to end. */
  readonly residuals: Float64Array;
  readonly residualNorms: Float64Array;
}

/** What an iterative solver ends with. Pairs past `count` only show where the rest of the spectrum starts. */
export interface Iterated {
  readonly pairs: RitzPairs;
  readonly count: number;
  readonly iterations: number;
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
  return withResiduals(values, vectors, products, size);
}

function withResiduals(values: Float64Array, vectors: Float64Array, images: Float64Array, size: number): RitzPairs {
  const residualNorms = values.map((value, k) =>
    norm(addScaled(rowOf(images, k, size), rowOf(vectors, k, size), -value)),
  );
  return { values, vectors, residuals: images, residualNorms };
}

export interface Judging {
  /** Adds to the values' errors. */
  readonly extra?: Float64Array;
  /** Whether each value is its own vector's vᵀCv, and not one of a projected matrix's eigenvalues. */
  readonly separately?: boolean;
}

/** Judges the first `count` pairs. */
export function judgeRitz(
  operator: CovarianceOperator,
  pairs: RitzPairs,
  count: number,
  { extra, separately }: Judging = {},
): Pairs {
  const { size } = operator;
  const { values, vectors, residualNorms } = pairs;
  const rest = count < values.length ? values[count] + residualNorms[count] : count === size ? -values[0] : values[0];
  const solving = eigenRounding(1) * values[0];
  const valueErrors = values.slice(0, count).map((value, k) => {
    const rounding = operator.roundingOf(rowOf(vectors, k, size), Math.max(value, 0));
    const above = k > 0 ? values[k - 1] - value : value;
    const gap = separately ? Math.min(above, value - (k + 1 < count ? values[k + 1] : rest)) : value - rest;
    const residual = residualNorms[k] + (separately ? solving : 0);
    return (separately ? 0 : solving) + rounding + (extra?.[k] ?? 0) + 4 * shiftByResidual(residual, gap);
  });
  // Residuals carry the products' rounding too.
  const unseen = solving + (operator.rounding / (operator.usedF32 ? 4 : 1.5)) * values[0] + operator.centeringError;
  const errors = valueErrors.map((bound, k) =>
    pairError(values[k], bound, 1.1 * residualNorms[k] + unseen, values[0], operator.floor),
  );
  const error = errors.reduce((worst, value) => Math.max(worst, value), 0);
  return { values: values.slice(0, count), vectors: vectors.slice(0, count * size), valueErrors, error };
}

/** Cv/λ for each pair, which is one more step of power iteration, for free. Overwrites the vectors. */
export function stepAhead({ values, vectors, residuals, residualNorms }: RitzPairs, size: number): Float64Array {
  values.forEach((value, k) => {
    if (residualNorms[k] < value / 2) addScaled(rowOf(vectors, k, size), rowOf(residuals, k, size), 1 / value);
  });
  return vectors;
}

/** Each vector's own vᵀCv, whose error is in proportion to its own size and not to the largest. Overwrites `images`. */
export function rayleighPairs(vectors: Float64Array, images: Float64Array, size: number): RitzPairs {
  const values = new Float64Array(vectors.length / size).map((_, k) =>
    dot(rowOf(vectors, k, size), rowOf(images, k, size)),
  );
  return withResiduals(values, vectors, images, size);
}
