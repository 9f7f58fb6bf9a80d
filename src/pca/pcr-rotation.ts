// The components that a regression needs, and what the eigensolver's errors leave of B = VCVᵀ off its diagonal.

import { ready, type Steps } from '../base/steps.js';
import { widen } from '../base/wide.js';
import { cholesky } from '../linalg/cholesky.js';
import { combineRows, dotRows, transpose } from '../linalg/dense.js';
import { eigen, eigenRounding } from '../linalg/eigen.js';
import type { Factor } from '../linalg/triangle.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { type Covariance, resolveSmallValues } from './covariance.js';
import { countForFraction, isFraction, totalVariance } from './spectrum.js';

/** A coefficient is divided by its component's variance, so small variances need nearly all their digits. */
const VALUE_ERROR = 1e-11;
/** Components found beyond those that are kept, since a kept one turns most easily towards its neighbours. */
const SPARE = 16;

/**
 * Cheapest first. 'leading' finds a few more components than are kept, and takes B to be diagonal. 'measured' finds
 * them all, and forms B. 'wide' does so in wide arithmetic, which resolves variances that are far below the largest.
 */
export type Care = 'leading' | 'measured' | 'wide';

export interface RotationGoal {
  readonly components: number;
  readonly scale: boolean;
}

export interface Rotation {
  readonly covariance: Covariance;
  /** Every variance, on the columns that vary. */
  readonly values: Float64Array;
  /** One for each vector that was found. */
  readonly valueErrors: Float64Array;
  readonly vectors: Float64Array;
  /** The same vectors, to be applied to the unscaled columns of the Moments. */
  readonly directions: Float64Array;
  /** The factor of B's leading block. Undefined if that is not positive definite. */
  readonly block?: Omit<Factor, 'triangle'>;
  /** A bound on the norm of what `block` leaves out. */
  readonly leak: number;
  /** The relative error that forming B adds to the entries of C. */
  readonly rounding: number;
  /** A bound on the entry of B between a component that is kept and one that is not. */
  coupling(kept: number, other: number): number;
  readonly wanted: number;
  readonly kept: number;
}

function diagonalBlock(values: Float64Array): Rotation['block'] {
  return {
    dependent: [],
    rounding: 0,
    solve: ({ hi }, start) => ready(widen(values.map((value, i) => hi[start + i] / value))),
  };
}

function* projectPlainly({ second: { matrix, size } }: Covariance, directions: Float64Array): Steps<Float64Array> {
  return yield* dotRows(yield* combineRows(directions, matrix.hi, size), directions, size);
}

export function* rotationOf(covariance: Covariance, { components, scale }: RotationGoal, care: Care): Steps<Rotation> {
  const size = covariance.varying.length;
  const possible = Math.min(size, covariance.columns.count - 1);
  const total = totalVariance(covariance.columns, scale);
  const wantedOf = (values: Float64Array) =>
    Math.min((isFraction(components) ? countForFraction(values, total, components) : components) ?? possible, possible);
  const countOf = (values: Float64Array) => (care === 'leading' ? Math.min(wantedOf(values) + SPARE, size) : size);
  const pairs = yield* eigen(yield* covariance.matrix(), size, countOf);
  const { values, vectors } = pairs;
  const leak = eigenRounding(size) * values[0];
  const valueErrors =
    care === 'wide'
      ? yield* resolveSmallValues(covariance, pairs, possible, RANK_THRESHOLD ** 2, VALUE_ERROR)
      : new Float64Array(countOf(values)).fill(leak);
  const wanted = wantedOf(values);
  const kept = values.subarray(0, wanted).filter((value) => value > RANK_THRESHOLD ** 2 * values[0]).length;
  const directions = yield* covariance.spread(vectors, covariance.second.size, covariance.factors);
  const found = { covariance, values, valueErrors, vectors, directions, wanted, kept };
  if (care === 'leading')
    return { ...found, block: diagonalBlock(values.subarray(0, kept)), leak, rounding: 0, coupling: () => leak };
  const products = care === 'wide' ? covariance.project(vectors) : projectPlainly(covariance, directions);
  // A row's rounding is a share of its own variance, so the triangle that is read must come from the smaller ones.
  const projected = size ? yield* transpose(yield* products, size) : vectors;
  return {
    ...found,
    block: yield* cholesky(projected, size, kept),
    leak: 0,
    rounding: care === 'wide' ? 0 : eigenRounding(size),
    coupling: (i, j) => Math.abs(projected[i * size + j]),
  };
}
