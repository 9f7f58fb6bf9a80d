// PCA as the eigenproblem of a covariance matrix.
import type { Noise } from '../backend/backend.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import { combineRows, combineWideRows, dotRows, norm, normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import { type Eigenpairs, eigen, eigenRounding } from '../linalg/eigen.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import type { Moments } from '../moments/moments.js';
import type { Attempt } from '../moments/problem.js';
import { type SecondMoments, secondMoments } from '../moments/second-moments.js';
import { EPSILON_64, relative } from '../numbers.js';
import {
  type Columns,
  columnFactors,
  countForFraction,
  isFraction,
  type Pairs,
  type PcaGoal,
  pairError,
  shiftByResidual,
  totalVariance,
  VARIANCE_FLOOR,
} from './spectrum.js';

const CHEAP_RESOLVING = 128;

export interface CovarianceSolution extends Attempt {
  readonly columns: Columns;
  readonly pairs: Pairs;
}

/** The scaled second moments of the columns that vary, and the way back to all columns. */
class Covariance {
  readonly varying: number[];
  readonly factors: Float64Array;

  constructor(
    readonly second: SecondMoments,
    readonly columns: Columns,
    scale: boolean,
  ) {
    this.varying = nonZeroIndices(columns.variance);
    this.factors = columnFactors(columns, scale);
  }

  matrix(): Float64Array {
    const { varying, factors, second } = this;
    const size = varying.length;
    const matrix = new Float64Array(size * size);
    varying.forEach((i, row) => {
      for (let col = 0; col < size; col++) {
        matrix[row * size + col] =
          second.matrix.hi[i * second.size + varying[col]] * factors[i] * factors[varying[col]];
      }
    });
    return matrix;
  }

  /** A bound for each column, scaled like the matrix. */
  scaled(bounds: Float64Array): Float64Array {
    return Float64Array.from(this.varying, (j) => bounds[j] * this.factors[j]);
  }

  /** Spreads vectors over `cols` columns, each entry times its factor. */
  spread(vectors: Float64Array, cols: number, factors?: Float64Array): Float64Array {
    const { varying } = this;
    const count = varying.length && vectors.length / varying.length;
    const full = new Float64Array(count * cols);
    for (let k = 0; k < count; k++) {
      for (let i = 0; i < varying.length; i++)
        full[k * cols + varying[i]] = vectors[k * varying.length + i] * (factors?.[varying[i]] ?? 1);
    }
    return full;
  }

  /** VCVᵀ. Only the first product cancels, so only it needs wide arithmetic. */
  project(vectors: Float64Array): Float64Array {
    const { size, matrix } = this.second;
    const full = this.spread(vectors, size, this.factors);
    return dotRows(combineWideRows(full, matrix, size), full, size);
  }
}

/**
 * The eigensolver's error is a share of the largest eigenvalue, which can swamp the small ones. Those are found
 * again, in place, from the matrix projected on their own vectors. Returns each value's error.
 */
function resolveSmallValues(
  covariance: Covariance,
  { values, vectors }: Eigenpairs,
  possible: number,
  floor: number,
  tolerance: number,
): Float64Array {
  const size = values.length;
  const count = size && vectors.length / size;
  const errors = new Float64Array(count).fill(eigenRounding(size) * values[0]);
  for (let level = 0, leaked = 0; ; ) {
    const error = errors[level];
    const first = errors.findIndex((_, i) => i > level && error > (tolerance / 4) * values[i]);
    if (first < 0 || first >= possible || values[first] + error <= floor * values[0]) return errors;
    const tail = vectors.subarray(first * size);
    const inner = eigen(covariance.project(tail), count - first, (all) => all.length);
    tail.set(combineRows(inner.vectors, tail, count - first));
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

/** Errors of the first `count` pairs, for Moments with the given noise. */
function judgePairs(
  covariance: Covariance,
  pairs: Eigenpairs,
  solving: Float64Array,
  count: number,
  noise: Noise,
  scale: boolean,
) {
  const { values, vectors } = pairs;
  const size = values.length;
  const moved = covariance.second.noiseFrom(noise);
  const [products, inherited] = [covariance.scaled(moved.products), covariance.scaled(moved.values)];
  const [productsNorm, inheritedNorm] = [norm(products), norm(inherited)];
  // Scaling divides by deviations that have errors of their own.
  const scaling = scale
    ? products.reduce((worst, bound, j) => Math.max(worst, bound * bound + 2 * inherited[j]), 0)
    : 0;
  let error = 0;
  const valueErrors = solving.slice(0, count).map((fromSolving, k) => {
    const vector = rowOf(vectors, k, size);
    const value = Math.max(values[k], 0);
    const [own, drift] = [normOfProducts(vector, products), sumOfProducts(vector, inherited)];
    const residual = own * productsNorm + inheritedNorm * Math.sqrt(value) + drift * Math.sqrt(values[0]);
    const gap = Math.min(k > 0 ? values[k - 1] - value : values[0], k + 1 < size ? value - values[k + 1] : values[0]);
    const direct = 1.5 * own * own + drift * (2 * Math.sqrt(value) + drift) + (scaling + 4 * EPSILON_64) * value;
    const valueError = fromSolving + direct + shiftByResidual(residual, gap);
    error = Math.max(
      error,
      pairError(value, valueError, residual + (eigenRounding(size) + scaling) * values[0], values[0]),
    );
    return valueError;
  });
  return { valueErrors, error: relative(error, 1) };
}

function columnsOf(moments: Moments, second: SecondMoments, center: boolean): Columns {
  const { features, count, mean } = moments;
  const part = (values: Float64Array) => (center ? values.slice(0, features) : new Float64Array(features));
  const variance = new Float64Array(features).map((_, j) => second.matrix.hi[j * second.size + j]);
  return { count, mean: part(mean.hi), meanLo: part(mean.lo), variance };
}

export function solveCovariance(moments: Moments, goal: PcaGoal): CovarianceSolution {
  const { components, center, scale, whiten, tolerance } = goal;
  const { features } = moments;
  const second = secondMoments(moments, center ? undefined : moments.mean);
  const columns = columnsOf(moments, second, center);
  const covariance = new Covariance(second, columns, scale);
  const size = covariance.varying.length;
  const most = Math.min(moments.count, features);
  // Whitening divides by every variance that it keeps, so it needs them all, down to the rank threshold.
  // With few columns they cost little, and are found anyway.
  const floor = whiten || size <= CHEAP_RESOLVING ? RANK_THRESHOLD ** 2 : VARIANCE_FLOOR;
  // Centred rows span one direction fewer than their count.
  const possible = moments.count - Number(center);

  let wanted = 0;
  const found = eigen(covariance.matrix(), size, (values) => {
    const total = totalVariance(columns, scale);
    wanted = Math.min(
      most,
      (isFraction(components) ? countForFraction(values, total, components) : components) ?? most,
    );
    // Values too small for the eigensolver to tell apart are resolved together.
    const error = eigenRounding(size) * values[0];
    const least =
      values.subarray(0, Math.min(wanted, possible)).findLast((value) => value + error > floor * values[0]) ?? 0;
    const last = Math.max(least, floor * values[0]);
    if (!(error > (tolerance / 4) * last)) return Math.min(wanted, size);
    const needsAll = (error / last) ** 2 > tolerance / 16;
    return needsAll ? size : Math.max(Math.min(wanted, size), values.filter((value) => value > last / 2).length);
  });
  const solving = resolveSmallValues(covariance, found, possible, floor, tolerance);
  const judge = (noise: Noise) => judgePairs(covariance, found, solving, Math.min(wanted, size), noise, scale);
  const judged = judge(moments.noise);
  const unresolved = (bound: number, k: number) =>
    k < possible && bound > tolerance * found.values[k] && found.values[k] + bound > floor * found.values[0];

  // Constant columns are components of their own, with no variance.
  const [values, valueErrors, vectors] = [wanted, wanted, wanted * features].map((length) => new Float64Array(length));
  values.set(found.values.subarray(0, wanted));
  valueErrors.set(judged.valueErrors);
  vectors.set(covariance.spread(found.vectors.subarray(0, wanted * size), features));
  for (let j = 0, k = size; k < wanted; j++) if (columns.variance[j] === 0) vectors[k++ * features + j] = 1;
  return {
    moments,
    columns,
    pairs: { values, vectors, valueErrors, error: judged.error },
    error: judged.error,
    errorUnder: (noise) => judge(noise).error,
    wantsMore: whiten && judged.error <= tolerance && judged.valueErrors.some(unresolved),
  };
}
