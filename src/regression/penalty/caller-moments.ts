// The Moments of the columns whose coefficients are penalised. A polynomial's own are those of Chebyshev polynomials,
// but its penalty is on powers. With `scale`, each column is also divided by its deviation.

import type { Noise } from '../../backend/backend.js';
import type { Steps } from '../../base/steps.js';
import { inTurn } from '../../base/steps.js';
import { addScaledWide, copyWide, type WideArray, wideArray, widen } from '../../base/wide.js';
import { identity } from '../../basis/identity.js';
import { hasPowers, type Powers } from '../../basis/powers.js';
import { timesRows } from '../../basis/sparse-products.js';
import { rowOf, scaleColumns, sumOfProducts } from '../../linalg/dense.js';
import { onBothSides } from '../../moments/change-range.js';
import type { Moments } from '../../moments/moments.js';
import { scaleByUnits } from '../coordinates.js';
import { type Objective, outOfRange, systemOf } from '../system.js';
import { type Derived, oneTarget } from './one-target.js';
import type { Accuracy } from './point.js';

/** Past these deviations, products of powers or their low words leave float64's range. */
const LEAST_DEVIATION = 1e-130;
const GREATEST_DEVIATION = 1e130;

export interface CallerMoments {
  /** Of the basis functions whose coefficients the caller sees, as if they were plain columns. */
  readonly moments: Moments;
  /** With `scale`, what each function was multiplied by. */
  readonly factors?: Float64Array;
  /** Present if some are powers, which can seem to depend on each other though their polynomial is well determined. */
  readonly series?: Series;
  /** Turns bounds on the original Moments into bounds on these. */
  noiseFrom(noise: Noise): Noise;
}

/** What Moments of powers were made from. */
export interface Series {
  readonly moments: Moments;
  /** Square, with a row for each power and for y, which gives it as a combination of the series' columns. */
  readonly map: WideArray;
}

/** Restates an accuracy on these Moments as one on the original. */
export function onOriginal(caller: CallerMoments, { error, errorUnder }: Accuracy): Accuracy {
  return { error, errorUnder: (noise) => errorUnder(caller.noiseFrom(noise)) };
}

/** Rows of coefficients of these Moments' columns, in the caller's units. */
export function unscaled({ factors }: Pick<CallerMoments, 'factors'>, coefficients: WideArray): WideArray {
  return factors ? scaleColumns(coefficients, factors) : coefficients;
}

/** Each row of the caller's coefficients, as coefficients of the fitted columns. */
export function* fittedWeights(powers: Powers | undefined, coefficients: WideArray): Steps<WideArray> {
  if (!powers) return coefficients;
  return yield* timesRows(powers.toSeries, yield* scaleByUnits(powers, coefficients, 1), powers.size);
}

function* onPowers(moments: Moments, factors?: Float64Array): Steps<Derived & { series: Series }> {
  const { powers, fromOrigin, deviation } = yield* systemOf(moments, { alpha: 0, intercept: true });
  const { features } = moments;
  const size = features + 1;
  const units = wideArray(features * features);
  for (let j = 0; j < features; j++) units.hi[j * features + j] = factors?.[j] ?? 1;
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
  return { moments: { ...moments, basis: identity(), mean, covariance, noise }, noiseFrom, series: { moments, map } };
}

function* rescaled(moments: Moments, factors: Float64Array): Steps<Derived> {
  const size = factors.length + 1;
  const all = Float64Array.of(...factors, 1);
  const covariance = wideArray(size * size);
  yield* inTurn(size, 8 * size, (i) => {
    const row = scaleColumns(copyWide(moments.covariance, i * size, size), all);
    addScaledWide(covariance, i * size, row, 0, size, all[i]);
  });
  const scaled = (bounds: Float64Array) => bounds.map((bound, j) => bound * (all[j] ?? 1));
  const noiseFrom = ({ products, values, anchor }: Noise): Noise => ({
    products: scaled(products),
    values: scaled(values),
    ...(anchor && { anchor: anchor.map((weight, j) => weight / all[j]) }),
  });
  const mean = scaleColumns(moments.mean, all);
  return { moments: { ...moments, mean, covariance, noise: noiseFrom(moments.noise) }, noiseFrom };
}

/** One over the deviation of each of the caller's basis functions, if the penalty is to be scaled. */
export function* factorsOf(moments: Moments, goal: Omit<Objective, 'alpha'>): Steps<Float64Array | undefined> {
  if (!goal.scale) return undefined;
  const { powers, scales = new Float64Array() } = yield* systemOf(moments, { ...goal, alpha: 0 });
  const factors = (powers ? (yield* scaleByUnits(powers, widen(scales), 1)).hi : scales).map((scale) => 1 / scale);
  if (factors.every((factor) => factor > 1e-290 && factor < 1e290)) return factors;
  throw outOfRange();
}

/** For one column of y. */
export function* callerMoments(all: Moments, factors?: Float64Array, target = 0): Steps<CallerMoments> {
  const single = yield* oneTarget(all, target);
  const change = hasPowers(all.basis)
    ? onPowers(single.moments, factors)
    : factors && rescaled(single.moments, factors);
  if (!change) return single;
  const changed = yield* change;
  return { ...changed, factors, noiseFrom: (noise) => changed.noiseFrom(single.noiseFrom(noise)) };
}
