// The best eigenpairs that a subspace holds, and how good they are.
import { addScaled, combineRows, norm, rowOf } from '../linalg/dense.js';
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
export function ritzPairs(
  basis: Float64Array,
  images: Float64Array,
  projected: Float64Array,
  size: number,
  count: number,
): RitzPairs {
  const dimension = basis.length / size;
  const symmetric = projected.map(
    (value, at) => (value + projected[(at % dimension) * dimension + Math.floor(at / dimension)]) / 2,
  );
  const small = eigen(symmetric, dimension, () => count);
  const values = small.values.slice(0, count);
  const vectors = combineRows(small.vectors, basis, dimension);
  const residuals = combineRows(small.vectors, images, dimension);
  const residualNorms = values.map((value, k) =>
    norm(addScaled(rowOf(residuals, k, size), rowOf(vectors, k, size), -value)),
  );
  return { values, vectors, residuals, residualNorms };
}

/** Judges the first `count` pairs. `extra` adds to the values' errors. */
export function judgeRitz(
  operator: CovarianceOperator,
  pairs: RitzPairs,
  count: number,
  extra?: Float64Array,
): Pairs & { errors: Float64Array } {
  const { size } = operator;
  const { values, vectors, residualNorms } = pairs;
  const rest = count < values.length ? values[count] + residualNorms[count] : count === size ? -values[0] : values[0];
  const solving = eigenRounding(1) * values[0];
  const valueErrors = values.slice(0, count).map((value, k) => {
    const rounding = operator.roundingOf(rowOf(vectors, k, size), Math.max(value, 0));
    return solving + rounding + (extra?.[k] ?? 0) + shiftByResidual(residualNorms[k], (value - rest) / 4);
  });
  const errors = valueErrors.map((bound, k) =>
    pairError(values[k], bound, 1.1 * residualNorms[k] + solving, values[0]),
  );
  const error = errors.reduce((worst, value) => Math.max(worst, value), 0);
  return { values: values.slice(0, count), vectors: vectors.slice(0, count * size), valueErrors, errors, error };
}

/** Cv/λ for each pair, which is one more step of power iteration, for free. Overwrites the vectors. */
export function stepAhead({ values, vectors, residuals, residualNorms }: RitzPairs, size: number): Float64Array {
  values.forEach((value, k) => {
    if (residualNorms[k] < value / 2) addScaled(rowOf(vectors, k, size), rowOf(residuals, k, size), 1 / value);
  });
  return vectors;
}
