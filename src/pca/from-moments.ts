// PCA as the eigenproblem of a covariance matrix, and the errors that the Moments' noise leaves in it.

import type { Noise } from '../backend/backend.js';
import { SAFETY } from '../backend/rounding.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import { inTurn, ready, type Steps } from '../base/steps.js';
import { largestMagnitude, norm, normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import type { Attempt } from '../precision/problem.js';
import { Covariance, type CovarianceNoise } from './covariance.js';
import { type Decomposition, decomposeGraded, decomposePlainly } from './decomposition.js';
import { countWanted, NO_REST, type PcaGoal, type PcaSolution, shiftByResidual, sum } from './spectrum.js';

/** A closer neighbour earns a component no more allowance than this gap does, so a cluster keeps its subspace. */
const LEAST_GAP = 0.1;

export interface CovarianceSolution extends Attempt, PcaSolution {
  /** Set if the Moments are too coarse to show that the `nulls` have no variance. */
  readonly undecided: boolean;
}

interface Judged {
  /** Of the pairs. */
  readonly error: number;
  /** The relative error that the Moments put in the variance that the pairs leave. */
  readonly restError: number;
  readonly undecided: boolean;
}

/** The distance from each value that has a vector to its nearest neighbour, over the larger of the two. */
function relativeGaps(values: Float64Array, count: number): Float64Array {
  const below = (k: number) => (k >= 0 && k + 1 < values.length ? 1 - values[k + 1] / values[k] : 1);
  return values.slice(0, count).map((_, k) => Math.min(below(k - 1), below(k)));
}

/** The root of the number of components that each one can turn towards, each weighted as the tolerance counts it. */
function* neighbourhoods(values: Float64Array, gaps: Float64Array, size: number): Steps<Float64Array> {
  const roots = new Float64Array(gaps.length);
  yield* inTurn(gaps.length, 4 * values.length, (k) => {
    const gap = Math.max(gaps[k], LEAST_GAP);
    let squares = (size - values.length) * gap * gap;
    for (let j = 0; j < values.length; j++) {
      const ratio = j < k ? values[k] / values[j] : values[j] / values[k];
      const weight = gap / Math.max(1 - ratio, gap);
      squares += weight * weight * (j < k ? ratio : 1);
    }
    roots[k] = Math.sqrt(squares);
  });
  return roots;
}

function* judgeOf(covariance: Covariance, found: Decomposition, errors: Float64Array) {
  const { values, terms } = found;
  const [size, count] = [covariance.varying.length, errors.length];
  const gaps = relativeGaps(values, count);
  const neighbours = yield* neighbourhoods(values, gaps, size);
  const [next, rest] = [Math.max(values[count] ?? 0, 0), Math.max(sum(values.subarray(count)), 0)];

  return function* judge(noise: CovarianceNoise): Steps<Judged> {
    const { products, inherited, scaling } = noise;
    const { doubt, exposure } = yield* found.under(noise);
    const [summing, inheriting] = [yield* exposure(products), yield* exposure(inherited)];
    const [largest, productsNorm] = [largestMagnitude(products), norm(products)];
    // Only f32 sums have errors that are independent from entry to entry, and only they are ever this coarse.
    const independent = productsNorm > 1e-5 * norm(covariance.deviations);
    // The norm of many independent errors stays near its mean, and needs no more margin than one of them does.
    const together = (all: number) => (independent ? Math.min(all, all / SAFETY + largest) : all);
    const [summingOutside, inheritedOutside] = [summing(Math.sqrt(next)), inheriting(Math.sqrt(next))];
    let [error, turned] = [0, 0];
    yield* inTurn(count, 8 * size, (k) => {
      const [vector, value, root] = [rowOf(terms, k, size), values[k], Math.sqrt(values[k])];
      const [own, drift] = [normOfProducts(vector, products) / root, sumOfProducts(vector, inherited) / root];
      const across = together(Math.min(summing(root), largest * neighbours[k])) / root;
      const turn = own * across + inheriting(root) / root + drift;
      const moved = 1.5 * own * own + drift * (2 + drift) + 4 * EPSILON_64 + shiftByResidual(turn, gaps[k]);
      const residual = own * root * (together(productsNorm) / values[0]);
      error = Math.max(error, errors[k] + scaling + (doubt / root) ** 2 + Math.max(turn, moved, residual));
      const outwards = (own * summingOutside + inheritedOutside) * root + drift * root * Math.sqrt(next);
      turned += shiftByResidual(outwards, value - next);
    });
    const ofSums = 1.5 * summingOutside * (independent ? Math.min(largest, summingOutside) : summingOutside);
    const restError = ofSums + inheritedOutside * (2 * Math.sqrt(rest) + inheritedOutside) + scaling * rest + turned;
    const undecided = doubt > 0 && values.length < covariance.possible;
    const noRest = count === values.length;
    return {
      error: relative(error, 1),
      restError: noRest ? (undecided ? Number.POSITIVE_INFINITY : 0) : relative(restError + doubt ** 2, rest),
      undecided,
    };
  };
}

function unsolved(moments: Moments, { columns }: Covariance): CovarianceSolution {
  const [none, error] = [new Float64Array(0), Number.POSITIVE_INFINITY];
  const pairs = { values: none, vectors: none, error };
  return { moments, columns, pairs, nulls: 0, rest: NO_REST, undecided: false, error, errorUnder: () => ready(error) };
}

export function* solveCovariance(moments: Moments, goal: PcaGoal): Steps<CovarianceSolution> {
  const { center, scale, tolerance } = goal;
  const covariance = yield* Covariance.of(moments, center, scale);
  const { columns, deviations } = covariance;
  const wanted = (values: Float64Array) => countWanted(goal, columns, values);
  const found =
    (yield* decomposePlainly(covariance, tolerance, wanted, true)) ??
    (yield* decomposeGraded(covariance, tolerance, wanted));
  if (!found) return unsolved(moments, covariance);

  const count = found.errors.length;
  const values = found.values.slice(0, count);
  const nulls = count < found.values.length ? 0 : wanted(values) - count;
  // Where a component's terms cancel, rounding its entries to float64 would show in its scores.
  const rounded = values.map(
    (value, k) =>
      (6 * EPSILON_64 * normOfProducts(rowOf(found.vectors, k, deviations.length), deviations)) / Math.sqrt(value),
  );
  const remainders = largestMagnitude(rounded) > tolerance / 16 ? found.remainders : undefined;
  const judge = yield* judgeOf(
    covariance,
    found,
    remainders ? found.errors : found.errors.map((error, k) => error + rounded[k]),
  );
  const judged = yield* judge(covariance.noise);

  const left = Math.max(sum(found.values.subarray(count)), 0);
  const restSolving = count === found.values.length ? 0 : relative(found.restError, left);
  // Where the eigensolver limits the variance that is left, better Moments would not help it.
  const withRest = (each: Judged) => Math.max(each.error, 2 * restSolving <= tolerance ? 2 * each.restError : 0);
  return {
    moments,
    columns,
    pairs: {
      values,
      vectors: yield* covariance.spread(found.vectors, moments.features),
      remainders: remainders && (yield* covariance.spread(remainders, moments.features)),
      error: judged.error,
    },
    nulls,
    undecided: nulls > 0 && judged.undecided,
    rest: { variance: left, error: judged.restError + restSolving },
    error: withRest(judged),
    *errorUnder(noise: Noise) {
      return withRest(yield* judge(covariance.noiseFrom(noise)));
    },
  };
}
