// The matrix whose eigenvectors are the components, formed from Moments.

import type { Noise } from '../backend/backend.js';
import { inTurn, type Steps } from '../base/steps.js';
import type { Wide } from '../base/wide.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import { combineWideRows, dotRows, rowOf, scaleEach } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import { type SecondMoments, secondMoments } from '../moments/second-moments.js';
import { type Columns, columnFactors, possibleRank, rankFloors, scaledDeviations } from './spectrum.js';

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
  return { count, weighted: moments.logWeight !== 0, mean: part(mean.hi), meanLo: part(mean.lo), variance };
}

/** The scaled second moments of the columns that vary, and the way back to all columns. */
export class Covariance {
  readonly varying: number[];
  readonly factors: Float64Array;
  readonly columns: Columns;
  /** The most that the rank can be. */
  readonly possible: number;
  /** Of the scaled columns that vary. */
  readonly deviations: Float64Array;
  readonly floors: Float64Array;
  readonly noise: CovarianceNoise;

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
    this.possible = possibleRank(this.columns, center);
    this.deviations = this.onVarying(scaledDeviations(this.columns, scale));
    this.floors = this.onVarying(rankFloors(this.columns, scale));
    this.noise = this.noiseFrom(moments.noise);
  }

  /** It may be the Moments' own array. */
  *matrix(): Steps<Float64Array> {
    const { varying, factors, second } = this;
    const size = varying.length;
    if (size === second.size && !this.scale) return second.matrix.hi;
    const [matrix, own] = [new Float64Array(size * size), this.onVarying(factors)];
    yield* inTurn(size, size, (row) => {
      const [from, to] = [rowOf(second.matrix.hi, varying[row], second.size), rowOf(matrix, row, size)];
      if (size === factors.length) to.set(from.subarray(0, size));
      else for (let col = 0; col < size; col++) to[col] = from[varying[col]];
      if (this.scale) scaleEach(to, own, own[row]);
    });
    return matrix;
  }

  /** One entry of the matrix, in wide arithmetic. */
  entry(row: number, col: number, into: Wide): Wide {
    const { varying, factors, second } = this;
    into.load(second.matrix, varying[row] * second.size + varying[col]);
    return this.scale ? into.multiply(factors[varying[row]]).multiply(factors[varying[col]]) : into;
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

  /** Spreads vectors over `cols` columns, each entry times its factor. */
  *spread(vectors: Float64Array, cols: number, factors?: Float64Array): Steps<Float64Array> {
    const { varying } = this;
    const count = varying.length && vectors.length / varying.length;
    const full = new Float64Array(count * cols);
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

  private onVarying(values: Float64Array): Float64Array {
    return Float64Array.from(this.varying, (j) => values[j]);
  }
}
