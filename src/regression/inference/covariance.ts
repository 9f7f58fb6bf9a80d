// The covariance of a model's estimates, kept in factors so that tests do not square their condition number.

import { finish, type Steps } from '../../base/steps.js';
import { cholesky } from '../../linalg/cholesky.js';
import { combineRows, dotRows, norm } from '../../linalg/dense.js';
import { conditionOf } from '../../linalg/estimates.js';
import { solveTransposed } from '../../linalg/substitution.js';
import { toScaled } from '../../linalg/triangle.js';
import type { Matrix } from '../../rows/matrix.js';

/** A meat that is worse conditioned than this is singular, as when there are fewer clusters than terms. */
const MEAT_CONDITION = 1e4;

/** scale²·L·M·Lᵀ. */
export interface CovarianceFactors {
  /** L: how each term's estimate moves with the whitened coordinates, or null if the data do not determine it. */
  readonly loadings: readonly (Float64Array | null)[];
  readonly scale: number;
  /** M, in the leading rows and columns of this. It is the identity if it is absent. */
  readonly meat?: Matrix<Float64Array>;
  /** The deviation that a direction of M would have if nothing cancelled in it. */
  readonly typical?: number;
}

/** R·M·Rᵀ, for rows R over the whitened coordinates. */
export function* meatAlong(rows: readonly Float64Array[], meat: CovarianceFactors['meat']): Steps<Float64Array> {
  const cols = meat?.cols ?? Math.max(...rows.map(({ length }) => length), 1);
  const padded = new Float64Array(rows.length * cols);
  for (const [index, row] of rows.entries()) padded.set(row, index * cols);
  return yield* dotRows(meat ? yield* combineRows(padded, meat.data, cols) : padded, padded, cols);
}

/** The row and the column of a term that has no standard error are NaN. */
export function covarianceOf(
  { loadings, meat }: CovarianceFactors,
  errors: readonly (number | null)[],
): Matrix<Float64Array> {
  const size = errors.length;
  const directions = loadings.map((row) => {
    const length = row ? norm(row) : 0;
    return row?.map((value) => value && value / length) ?? new Float64Array(0);
  });
  const data = finish(meatAlong(directions, meat));
  const factors = errors.map((error, j) =>
    error === null ? Number.NaN : error && error / Math.sqrt(data[j * (size + 1)]),
  );
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) data[i * size + j] = data[j * size + i] = data[i * size + j] * factors[i] * factors[j];
  }
  return { data, rows: size, cols: size };
}

/** eᵀM⁻¹e over `size`, for the leading columns of a matrix whose rows have `stride` entries. Null if M is singular. */
export function* waldStatistic(
  meat: Float64Array,
  stride: number,
  size: number,
  effects: Float64Array,
  typical = 0,
): Steps<number | null> {
  const triangle = (yield* cholesky(meat, stride, size))?.triangle;
  if (size === 0 || triangle?.kept.length !== size) return null;
  const { deviation } = triangle;
  const condition = yield* conditionOf(triangle);
  if (condition * Math.max(...deviation, typical) > MEAT_CONDITION * Math.min(...deviation)) return null;
  yield;
  return norm(yield* solveTransposed(triangle, toScaled(triangle, effects))) ** 2 / size;
}
