// The leading eigenpairs of a Covariance, by the plain eigensolver where that resolves them, or else by a graded factor.

import { EPSILON_64 } from '../base/numbers.js';
import { inTurn, ready, type Steps } from '../base/steps.js';
import { addScaled, combineRows, dotRows, largestMagnitude, norm, normOfProducts, rowOf } from '../linalg/dense.js';
import { type Eigenpairs, eigenRounding } from '../linalg/eigen.js';
import { leadingEigen } from '../linalg/lanczos.js';
import type { Covariance, CovarianceNoise } from './covariance.js';
import { combinationSizes, gradedFactor, onPivots, RankTest } from './graded-factor.js';
import { gradedPairs } from './graded-pairs.js';
import { shiftByResidual, sum } from './spectrum.js';

/** Under this rank, as a share of the columns, the factor costs less than the plain eigensolver. */
const LOW_RANK = 1 / 4;
/** Where the plain eigensolver's bound misses by less than this factor, its true error may well not. */
const HOPEFUL = 1e4;
/** The error of an entry of the matrix or of its product with a vector, as a share of the deviations' product. */
const PRODUCT_ROUNDING = 8 * EPSILON_64;

/** How errors of a given size in each column bear on components of a given deviation. */
export type Exposure = (deviation: number) => number;

export interface Decomposition {
  /** All that are not 0, largest first. Those past the one after the last vector are only rough. */
  readonly values: Float64Array;
  /** On the columns that vary. */
  readonly vectors: Float64Array;
  readonly remainders?: Float64Array;
  /** Vectors with the same scores on the independent columns alone, whose noise is all that reaches those scores. */
  readonly terms: Float64Array;
  /** The relative error that solving left in each pair. */
  readonly errors: Float64Array;
  /** The absolute error that it left in the sum of the values that have no vector. */
  readonly restError: number;
  /** What Moments with this noise leave of the pairs' surroundings. */
  under(noise: CovarianceNoise): Steps<Surroundings>;
}

export interface Surroundings {
  /** The deviation that the directions given none might have together, where the rank rule cannot be sure of them. */
  readonly doubt: number;
  /** The norm, over all components vⱼ, of ‖vⱼ∘sizes‖·min(1, deviation/√λⱼ). */
  exposure(sizes: Float64Array): Steps<Exposure>;
}

/** For directions with these deviations, in which the errors have these norms. */
function exposureOf(levels: Float64Array, norms: Float64Array): Exposure {
  const shares = new Float64Array(levels.length);
  return (deviation) => {
    for (let j = 0; j < levels.length; j++) shares[j] = levels[j] > deviation ? deviation / levels[j] : 1;
    return normOfProducts(shares, norms);
  };
}

/** The exposure to errors of these sizes, where the components that were not found count as one direction. */
function* exposureOfPairs(values: Float64Array, vectors: Float64Array, size: number) {
  const count = size && vectors.length / size;
  const outside = new Float64Array(size).fill(1 + count * EPSILON_64);
  yield* inTurn(count, size, (k) => {
    for (let j = 0; j < size; j++) outside[j] -= vectors[k * size + j] ** 2;
  });
  const roots = outside.map((share) => Math.sqrt(Math.max(share, 0)));
  const levels = new Float64Array(count + 1).map((_, k) => (k < count ? Math.sqrt(values[k]) : 0));
  return function* exposure(sizes: Float64Array): Steps<Exposure> {
    const norms = new Float64Array(count + 1);
    yield* inTurn(largestMagnitude(sizes) === 0 ? 0 : count + 1, size, (k) => {
      norms[k] = normOfProducts(k < count ? rowOf(vectors, k, size) : roots, sizes);
    });
    return exposureOf(levels, norms);
  };
}

/**
 * The errors of the pairs from `first` on, as their residuals show them. The eigensolver's bound takes the worst case,
 * but most of its error lies along the large components, where it counts for little.
 */
function* measureErrors(
  { values, vectors }: Eigenpairs,
  matrix: Float64Array,
  first: number,
  deviations: Float64Array,
  terms: Exposure,
): Steps<Float64Array> {
  const size = deviations.length;
  const [count, tail] = [vectors.length / size, vectors.subarray(first * size)];
  const residuals = addScaled(
    yield* combineRows(tail, matrix, size),
    tail.map((entry, at) => entry * values[first + Math.floor(at / size)]),
    -1,
  );
  const along = yield* dotRows(residuals, vectors, size);
  if (count < size) addScaled(residuals, yield* combineRows(along, vectors, count), -1);
  const errors = new Float64Array(count - first);
  yield* inTurn(errors.length, 4 * size, (i) => {
    const [value, root] = [values[first + i], Math.sqrt(values[first + i])];
    const inside = norm(rowOf(along, i, count).map((entry, j) => entry * Math.min(1, root / Math.sqrt(values[j]))));
    const rounding = PRODUCT_ROUNDING * normOfProducts(rowOf(tail, i, size), deviations) * terms(root);
    errors[i] = (1.1 * Math.hypot(inside, count < size ? norm(rowOf(residuals, i, size)) : 0) + rounding) / value;
  });
  return errors;
}

/** Undefined if a pair that is wanted, or with `rest` the variance that they leave, is too far under the largest. */
export function* decomposePlainly(
  covariance: Covariance,
  tolerance: number,
  wanted: (values: Float64Array) => number,
  rest: boolean,
): Steps<Decomposition | undefined> {
  const { possible, floors, deviations } = covariance;
  const size = floors.length;
  if (possible < LOW_RANK * size) return undefined;
  const [rounding, dependent, allowed] = [eigenRounding(size), norm(floors) ** 2, tolerance / 4];
  const countOf = (values: Float64Array) => Math.min(wanted(values.subarray(0, possible)), possible);
  const matrix = yield* covariance.matrix();
  const found = yield* leadingEigen(matrix, size, countOf, Math.min(tolerance, 1e-6) / 100);
  const { vectors, residuals } = found;
  const [values, count] = [found.values.subarray(0, possible), residuals.length];
  const errors = residuals.map((residual, k) => (residual + rounding * values[0]) / values[k]);
  const moved = residuals.map((residual, k) => shiftByResidual(residual, values[k] - values[count]));
  const restError = rounding * norm(values) + sum(moved);
  if (count > 0 && !(values[count - 1] > dependent && errors[count - 1] < Math.min(HOPEFUL * allowed, 0.01)))
    return undefined;
  if (rest && count < possible && !(values[count] > dependent && restError <= allowed * sum(values.subarray(count))))
    return undefined;

  const exposure = yield* exposureOfPairs(values, vectors, size);
  const first = errors.findIndex((error) => error > allowed);
  if (first >= 0)
    errors.set(yield* measureErrors(found, matrix, first, deviations, yield* exposure(deviations)), first);
  if (largestMagnitude(errors) > allowed) return undefined;
  return { values, vectors, terms: vectors, errors, restError, under: () => ready({ doubt: 0, exposure }) };
}

/** Undefined if even the factor is too ill-conditioned, which takes a matrix that was built for it. */
export function* decomposeGraded(
  covariance: Covariance,
  tolerance: number,
  wanted: (values: Float64Array) => number,
): Steps<Decomposition | undefined> {
  const factor = yield* gradedFactor(covariance);
  const pairs = yield* gradedPairs(factor, tolerance, wanted);
  if (!pairs) return undefined;
  const { dependent, levels } = factor;
  function* exposure(sizes: Float64Array): Steps<Exposure> {
    return exposureOf(levels, yield* combinationSizes(factor, sizes));
  }
  function* under(noise: CovarianceNoise): Steps<Surroundings> {
    const test = new RankTest(factor, covariance.floors, noise);
    let doubt = 0;
    yield* inTurn(factor.examined, 3 * factor.depth, (m) => {
      const size = test.noise(dependent[m]);
      if (!(size <= test.floor(dependent[m]))) doubt = Math.hypot(doubt, 2 * size);
    });
    return { doubt, exposure };
  }
  const { hi: vectors, lo: remainders } = pairs.vectors;
  return { ...pairs, vectors, remainders, terms: yield* onPivots(factor, vectors), under };
}
