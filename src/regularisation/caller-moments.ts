// A polynomial's Moments are those of Chebyshev polynomials, but the penalty is on the coefficients of its powers.

import type { Noise } from '../backend/backend.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { addScaledWide, type WideArray, wideArray } from '../base/wide.js';
import { identity } from '../basis/identity.js';
import { hasPowers, type Powers } from '../basis/powers.js';
import { timesRows } from '../basis/sparse-products.js';
import { rowOf, sumOfProducts } from '../linalg/dense.js';
import { onBothSides } from '../moments/change-range.js';
import type { Moments } from '../moments/moments.js';
import { scaleByUnits } from '../regression/coordinates.js';
import { outOfRange, systemOf } from '../regression/system.js';
import { type Derived, oneTarget } from './one-target.js';
import type { Accuracy } from './point.js';

/** Past these deviations, products of powers or their low words leave float64's range. */
const LEAST_DEVIATION = 1e-130;
const GREATEST_DEVIATION = 1e130;

export interface CallerMoments {
  /** Of the basis functions whose coefficients the caller sees, as if they were plain columns. */
  readonly moments: Moments;
  /** Whether some are powers, which can seem to depend on each other though their polynomial is well determined. */
  readonly hasPowers: boolean;
  /** Restates an accuracy on these Moments as one on the original. */
  original(accuracy: Accuracy): Accuracy;
}

/** Each row of the caller's coefficients, as coefficients of the fitted columns. */
export function* fittedWeights(powers: Powers | undefined, coefficients: WideArray): Steps<WideArray> {
  if (!powers) return coefficients;
  return yield* timesRows(powers.toSeries, yield* scaleByUnits(powers, coefficients, 1), powers.size);
}

function* onPowers(moments: Moments): Steps<Derived> {
  const { powers, fromOrigin, deviation } = yield* systemOf(moments, { alpha: 0, intercept: true });
  const { features } = moments;
  const size = features + 1;
  const units = wideArray(features * features);
  for (let j = 0; j < features; j++) units.hi[j * features + j] = 1;
  const series = yield* fittedWeights(powers, units);
  const map = wideArray(size * size);
  yield* inTurn(features, 8 * features, (j) => addScaledWide(map, j * size, series, j * features, features, 1));
  map.hi[size * size - 1] = 1;

  const mapped = (bounds: Float64Array, j: number) => sumOfProducts(rowOf(map.hi, j, size), bounds);
  const noiseFrom = ({ products, values }: Noise): Noise => ({
    products: products.map((bound, j) => (j < features ? mapped(products, j) + 5e-16 * mapped(deviation, j) : bound)),
    values: values.map((bound, j) => (j < features ? mapped(values, j) + 1e-31 * mapped(fromOrigin.hi, j) : bound)),
  });
  const noise = noiseFrom(moments.noise);
  const covariance = yield* onBothSides(map, moments.covariance, size);
  for (let j = 0, at = 0; j < features; j++, at += size + 1) {
    const reach = mapped(deviation, j);
    if (!(reach < GREATEST_DEVIATION) || (reach > 0 && reach < LEAST_DEVIATION)) throw outOfRange();
    if (!(covariance.hi[at] > 0)) [covariance.hi[at], covariance.lo[at]] = [reach && noise.products[j] ** 2, 0];
  }
  const mean = yield* timesRows(map, fromOrigin, size);
  return { moments: { ...moments, basis: identity(), mean, covariance, noise }, noiseFrom };
}

/** For one column of y. */
export function* callerMoments(all: Moments, target = 0): Steps<CallerMoments> {
  const single = yield* oneTarget(all, target);
  const mapped = hasPowers(all.basis) ? yield* onPowers(single.moments) : undefined;
  const noiseFrom = (noise: Noise) => mapped?.noiseFrom(single.noiseFrom(noise)) ?? single.noiseFrom(noise);
  return {
    moments: (mapped ?? single).moments,
    hasPowers: mapped !== undefined,
    original: ({ error, errorUnder }) => ({ error, errorUnder: (noise) => errorUnder(noiseFrom(noise)) }),
  };
}
