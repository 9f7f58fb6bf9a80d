// PCA as the eigenproblem of a covariance matrix.

import type { Noise } from '../backend/backend.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { norm, normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import { type Eigenpairs, eigen, eigenRounding } from '../linalg/eigen.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import type { Moments } from '../moments/moments.js';
import type { Attempt } from '../precision/problem.js';
import { Covariance, type CovarianceNoise, resolveSmallValues } from './covariance.js';
import {
  type Columns,
  countForFraction,
  isFraction,
  type Pairs,
  type PcaGoal,
  pairError,
  type Rest,
  restShare,
  shiftByResidual,
  totalVariance,
  VARIANCE_FLOOR,
} from './spectrum.js';

const CHEAP_RESOLVING = 128;

export interface CovarianceSolution extends Attempt {
  readonly columns: Columns;
  readonly pairs: Pairs;
  readonly rest: Rest;
}

interface Judged {
  readonly valueErrors: Float64Array;
  readonly error: number;
  /** The error that the Moments put in the variance that the pairs leave. */
  readonly restError: number;
}

/** Errors of the first `count` pairs, for Moments with the given noise. */
function* judgePairs(
  { values, vectors }: Eigenpairs,
  solving: Float64Array,
  count: number,
  { products, inherited, scaling }: CovarianceNoise,
  independent: boolean,
): Steps<Judged> {
  const size = values.length;
  const [productsNorm, inheritedNorm] = [norm(products), norm(inherited)];
  // The share of each column that lies outside the pairs' span.
  const outside = new Float64Array(size).fill(1);
  let turned = 0;
  let error = 0;
  const valueErrors = new Float64Array(count);
  yield* inTurn(count, 4 * size, (k) => {
    const vector = rowOf(vectors, k, size);
    const value = Math.max(values[k], 0);
    const [own, drift] = [normOfProducts(vector, products), sumOfProducts(vector, inherited)];
    const residual = own * productsNorm + inheritedNorm * Math.sqrt(value) + drift * Math.sqrt(values[0]);
    const gap = Math.min(k > 0 ? values[k - 1] - value : values[0], k + 1 < size ? value - values[k + 1] : values[0]);
    const direct = 1.5 * own * own + drift * (2 * Math.sqrt(value) + drift) + (scaling + 4 * EPSILON_64) * value;
    for (let j = 0; j < size; j++) outside[j] -= vector[j] * vector[j];
    if (count < size) turned += shiftByResidual(residual, value - values[count]);
    const valueError = solving[k] + direct + shiftByResidual(residual, gap);
    error = Math.max(
      error,
      pairError(value, valueError, residual + (eigenRounding(size) + scaling) * values[0], values[0]),
    );
    valueErrors[k] = valueError;
  });
  const rest = sumFrom(values, count);
  const roots = outside.map((share) => Math.sqrt(Math.max(share, 0)));
  const squares = products.map((bound) => bound * bound);
  const summing = independent ? normOfProducts(roots, squares) : sumOfProducts(outside, squares);
  const restError = 1.5 * summing + inheritedNorm * (2 * Math.sqrt(rest) + inheritedNorm) + scaling * rest + turned;
  return { valueErrors, error: relative(error, 1), restError };
}

function sumFrom(values: Float64Array, first: number): number {
  return Math.max(
    values.subarray(first).reduce((sum, value) => sum + value, 0),
    0,
  );
}

export function* solveCovariance(moments: Moments, goal: PcaGoal): Steps<CovarianceSolution> {
  const { components, center, scale, whiten, tolerance } = goal;
  const { features } = moments;
  const covariance = yield* Covariance.of(moments, center, scale);
  const { columns } = covariance;
  const total = totalVariance(columns, scale);
  const size = covariance.varying.length;
  const most = Math.min(moments.count, features);
  // Whitening divides by every variance that it keeps, so it needs them all, down to the rank threshold.
  // With few columns they cost little, and are found anyway.
  const floor = whiten || size <= CHEAP_RESOLVING ? RANK_THRESHOLD ** 2 : VARIANCE_FLOOR;
  // Centred rows span one direction fewer than their count.
  const possible = moments.count - Number(center);

  let wanted = 0;
  const found = yield* eigen(yield* covariance.matrix(), size, (values) => {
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
  const solving = yield* resolveSmallValues(covariance, found, possible, floor, tolerance);
  const kept = Math.min(wanted, size);
  // Only f32 sums have errors that are independent from column to column, and only they are ever this coarse.
  const independent = (noise: CovarianceNoise) => norm(noise.products) ** 2 > 1e-10 * total;
  const judge = (bounds: Noise) => {
    const noise = covariance.noiseFrom(bounds);
    return judgePairs(found, solving, kept, noise, independent(noise));
  };
  const judged = yield* judge(moments.noise);
  const nothingLeft = kept >= Math.min(size, possible);
  const left = nothingLeft ? 0 : sumFrom(found.values, kept);
  const restErrorOf = ({ restError }: Judged) => (nothingLeft ? 0 : restShare(restError, left, total));
  const restSolving = nothingLeft ? 0 : restShare(eigenRounding(size) * norm(found.values), left, total);
  // Where the eigensolver limits the variance that is left, better Moments would not help it.
  const withRest = (each: Judged) => Math.max(each.error, 2 * restSolving <= tolerance ? 2 * restErrorOf(each) : 0);
  const unresolved = (bound: number, k: number) =>
    k < possible && bound > tolerance * found.values[k] && found.values[k] + bound > floor * found.values[0];

  // Constant columns are components of their own, with no variance.
  const [values, valueErrors] = [new Float64Array(wanted), new Float64Array(wanted)];
  values.set(found.values.subarray(0, wanted));
  valueErrors.set(judged.valueErrors);
  const vectors = yield* covariance.spread(
    found.vectors.subarray(0, wanted * size),
    features,
    undefined,
    wanted * features,
  );
  for (let j = 0, k = size; k < wanted; j++) if (columns.variance[j] === 0) vectors[k++ * features + j] = 1;
  return {
    moments,
    columns,
    pairs: { values, vectors, valueErrors, error: judged.error },
    rest: { variance: left, error: restErrorOf(judged) + restSolving },
    error: withRest(judged),
    *errorUnder(noise) {
      return withRest(yield* judge(noise));
    },
    wantsMore: whiten && judged.error <= tolerance && judged.valueErrors.some(unresolved),
  };
}
