// The matrix whose eigenvectors are the components, formed from Moments.

import type { Noise } from '../backend/backend.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import { copyLarge } from '../linalg/copies.js';
import { combineRows, combineWideRows, dotRows } from '../linalg/dense.js';
import { type Eigenpairs, eigen, eigenRounding } from '../linalg/eigen.js';
import type { Moments } from '../moments/moments.js';
import { type SecondMoments, secondMoments } from '../moments/second-moments.js';
import { type Columns, columnFactors, shiftByResidual } from './spectrum.js';

/** The bounds of `Noise` for the columns that vary, scaled like the matrix. */
export interface CovarianceNoise {
  readonly products: Float64Array;
  readonly inherited: Float64Array;
  /** The relative error from scaling by deviations that have errors of their own. */
  readonly scaling: number;
}

function columnsOf(moments: Moments, second: SecondMoments, center: boolean): Columns {
  const { features, count, mean } = moments;
  const part = (values: Float64Array) => (center ? values.slice(0, features) : new Float64Array(features));
  const variance = new Float64Array(features).map((_, j) => second.matrix.hi[j * second.size + j]);
  return { count, mean: part(mean.hi), meanLo: part(mean.lo), variance };
}

/** The scaled second moments of the columns that vary, and the way back to all columns. */
export class Covariance {
  readonly varying: number[];
  readonly factors: Float64Array;
  readonly columns: Columns;

  static *of(moments: Moments, center: boolean, scale: boolean): Steps<Covariance> {
    return new Covariance(moments, yield* secondMoments(moments, center ? undefined : moments.mean), center, scale);
  }

  private constructor(
    moments: Moments,
    readonly second: SecondMoments,
    center: boolean,
    private readonly scale: boolean,
  ) {
    this.columns = columnsOf(moments, this.second, center);
    this.varying = nonZeroIndices(this.columns.variance);
    this.factors = columnFactors(this.columns, scale);
  }

  *matrix(): Steps<Float64Array> {
    const { varying, factors, second } = this;
    const size = varying.length;
    const matrix = new Float64Array(size * size);
    yield* inTurn(size, size, (row) => {
      const i = varying[row];
      for (let col = 0; col < size; col++) {
        matrix[row * size + col] =
          second.matrix.hi[i * second.size + varying[col]] * factors[i] * factors[varying[col]];
      }
    });
    return matrix;
  }

  noiseFrom(noise: Noise): CovarianceNoise {
    const moved = this.second.noiseFrom(noise);
    const scaled = (bounds: Float64Array) => Float64Array.from(this.varying, (j) => bounds[j] * this.factors[j]);
    const [products, inherited] = [scaled(moved.products), scaled(moved.values)];
    const scaling = this.scale
      ? products.reduce((worst, bound, j) => Math.max(worst, bound * bound + 2 * inherited[j]), 0)
      : 0;
    return { products, inherited, scaling };
  }

  /** Spreads vectors over `cols` columns, each entry times its factor. Zeros make up any greater `length`. */
  *spread(vectors: Float64Array, cols: number, factors?: Float64Array, length?: number): Steps<Float64Array> {
    const { varying } = this;
    const count = varying.length && vectors.length / varying.length;
    const full = new Float64Array(length ?? count * cols);
    yield* inTurn(count, cols, (k) => {
      for (let i = 0; i < varying.length; i++)
        full[k * cols + varying[i]] = vectors[k * varying.length + i] * (factors?.[varying[i]] ?? 1);
    });
    return full;
  }

  /** VCVᵀ. Only the first product cancels, so only it needs wide arithmetic. */
  *project(vectors: Float64Array): Steps<Float64Array> {
    const { size, matrix } = this.second;
    const full = yield* this.spread(vectors, size, this.factors);
    return yield* dotRows(yield* combineWideRows(full, matrix, size), full, size);
  }
}

/**
 * The eigensolver's error is a share of the largest eigenvalue, which can swamp the small ones. Those are found
 * again, in place, from the matrix projected on their own vectors. Returns each value's error.
 */
export function* resolveSmallValues(
  covariance: Covariance,
  { values, vectors }: Eigenpairs,
  possible: number,
  floor: number,
  tolerance: number,
): Steps<Float64Array> {
  const size = values.length;
  const count = size && vectors.length / size;
  const errors = new Float64Array(count).fill(eigenRounding(size) * values[0]);
  for (let level = 0, leaked = 0; ; ) {
    const error = errors[level];
    const first = errors.findIndex((_, i) => i > level && error > (tolerance / 4) * values[i]);
    if (first < 0 || first >= possible || values[first] + error <= floor * values[0]) return errors;
    const tail = vectors.subarray(first * size);
    const inner = yield* eigen(yield* covariance.project(tail), count - first, (all) => all.length);
    yield* copyLarge(yield* combineRows(inner.vectors, tail, count - first), tail);
    values.set(inner.values, first);
    leaked += error * (error / values[first - 1]);
    const solving = eigenRounding(size) * Math.abs(inner.values[0]);
    for (let i = first; i < count; i++) {
      const fromAbove = shiftByResidual(error, values[first - 1] - values[i]);
      const fromBelow = count < size ? shiftByResidual(errors[0], values[i] - values[count]) : 0;
      errors[i] = Math.min(error, solving + leaked + fromAbove + fromBelow);
    }
    level = first;
  }
}
