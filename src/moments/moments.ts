import type { GramSums, Noise } from '../backend/backend.js';
import {
  type Design,
  GREATEST_MAGNITUDE,
  hasUnits,
  isWeighted,
  LEAST_MAGNITUDE,
  magnitudeError,
} from '../backend/design.js';
import type { Diagnostics, Precision } from '../backend/diagnostics.js';
import { rangesOf } from '../backend/placement.js';
import { GramianError, showValue } from '../base/errors.js';
import { floats } from '../base/floats.js';
import { EPSILON_64 } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { addScaledWide, Wide, type WideArray, wideArray, widen } from '../base/wide.js';
import type { Basis } from '../basis/basis.js';
import { normOfProducts, rowOf, scaleInPlace, sumOfProducts } from '../linalg/dense.js';
import { type Schema, targetNamesOf } from '../rows/schema.js';
import { differs, makeConstant, nearlyConstant } from './constants.js';
import { logWeightOf } from './log-weight.js';

/** The most columns that Moments may have. At this width their covariance takes a gigabyte. */
export const MAX_COLUMNS = 8192;

const PAGE_VALUES = 512;

/** All that a linear fit or a PCA needs to know of some rows, as plain data. Columns run φ(x), then y. */
export interface Moments {
  readonly basis: Basis;
  /** Columns of x. */
  readonly inputs: number;
  /** The table's columns behind those of x, if they had names. */
  readonly schema?: Schema;
  readonly targetNames?: readonly string[];
  /** Basis functions. */
  readonly features: number;
  /** Columns of y. */
  readonly targets: number;
  /** Whether y was a flat array, so that its model has a single intercept. */
  readonly flatTarget: boolean;
  /** Rows with a positive weight. */
  readonly count: number;
  readonly droppedRows: number;
  /** The sum of the weights, as one wide number. */
  readonly weight: WideArray;
  /** The sum of their logarithms. */
  readonly logWeight: number;
  readonly mean: WideArray;
  /** The weighted mean of centred products, square and row-major. A zero on its diagonal marks a constant column. */
  readonly covariance: WideArray;
  readonly precision: Precision;
  /** Bounds on the errors of the covariance, with one more entry for the constant that gave the means. */
  readonly noise: Noise;
  readonly diagnostics: Diagnostics;
}

export function checkWidth(columns: number): void {
  if (columns <= MAX_COLUMNS) return;
  const remedy = 'Use fewer. Linear fits and PCA have no limit on fewer rows than that, if they are in memory.';
  throw new GramianError('TOO_WIDE', `This fit has ${columns} columns, and the limit is ${MAX_COLUMNS}. ${remedy}`);
}

export function checkMoments(name: string, moments: Moments): void {
  const size = moments?.features + moments?.targets;
  const { mean, covariance, noise, weight, basis } = moments ?? {};
  const lengths = [mean?.hi, mean?.lo, covariance?.hi, covariance?.lo, noise?.products, noise?.values, weight?.hi];
  const expected = [size, size, size * size, size * size, size + 1, size + 1, 1];
  if (basis && lengths.every((values, i) => values instanceof Float64Array && values.length === expected[i])) return;
  throw new GramianError('SHAPE', `${name} is ${showValue(moments)}, not the Moments that accumulate() resolves to.`);
}

/** A column that is not exactly its shift must not pass for a constant because its variance cancelled or underflowed. */
function markVariation(design: Design, moments: Moments, peak: Float64Array): void {
  const { covariance, noise, precision } = moments;
  const size = design.width - 1;
  for (let j = 0, at = 0; j < size; j++, at += size + 1) {
    if (!(peak[j] <= GREATEST_MAGNITUDE)) throw magnitudeError(design, j, 'much');
    if (!(covariance.hi[at] > 0) && peak[j] > 0 && precision !== 'i8')
      [covariance.hi[at], covariance.lo[at]] = [noise.products[j] ** 2, 0];
    const deviation = Math.sqrt(covariance.hi[at]);
    // No arithmetic that we have can tell such a basis function from a constant.
    const flat = precision === 'extended' && !hasUnits(design, j) && deviation + noise.products[j] <= noise.values[j];
    if (flat || (peak[j] > 0 && peak[j] < LEAST_MAGNITUDE)) makeConstant(moments, j, flat ? 0 : peak[j]);
  }
}

/** Under very uneven weights a small deviation may come of real differences, which the rows' ranges then show. */
function* settleConstants({ data, program, features, width }: Design, moments: Moments): Steps<void> {
  const columns = nearlyConstant(moments);
  const ranges = columns.length > 0 && data.weights && !program ? yield* rangesOf(data) : [];
  for (const j of columns) {
    const varies = j < features && ranges[j] && differs(ranges[j]);
    if (!varies || moments.covariance.hi[j * width] < LEAST_MAGNITUDE ** 2) makeConstant(moments, j);
  }
}

/** Turns the Moments of y − φ·anchor into those of y, in place. */
export function* restoreTargets(
  { features, targets, mean, covariance, noise }: Moments,
  anchor: Float64Array,
): Steps<void> {
  const size = features + targets;
  const weights = widen(anchor);
  const value = new Wide();
  for (let target = 0, column = features; target < targets; target++, column++) {
    const start = target * features;
    yield* inTurn(features, 4 * size, (j) => {
      const magnitude = Math.abs(mean.hi[j]) + Math.sqrt(covariance.hi[j * size + j]);
      noise.values[column] += 4 * EPSILON_64 * Math.abs(anchor[start + j]) * magnitude;
      addScaledWide(covariance, column * size, covariance, j * size, size, anchor[start + j]);
    });
    value.load(covariance, column * size + column).addDot(covariance, column * size, weights, start, features);
    value.store(covariance, column * size + column);
    for (let j = 0; j < size; j++) value.load(covariance, column * size + j).store(covariance, j * size + column);
    value.load(mean, column).addDot(mean, 0, weights, start, features).store(mean, column);
  }
}

/** Centres the sums of a pass. */
export function* toMoments(design: Design, gram: GramSums, diagnostics: Diagnostics): Steps<Moments> {
  const { basis, features, targets, width, data } = design;
  const { count, sums } = gram;
  const anchor = design.link ? undefined : design.anchor;
  const size = width - 1;
  const totals = size * width;
  const total = new Wide().load(sums, totals + size);
  const perWeight = new Wide(1).divide(total.hi, total.lo);
  const [offset, mean, covariance] = [wideArray(size), wideArray(size), wideArray(size * size)];
  const value = new Wide();
  yield* inTurn(size, 4 * size, (i) => {
    value
      .load(sums, totals + i)
      .divide(total.hi, total.lo)
      .store(offset, i);
    value.add(gram.shift[i]).store(mean, i);
    // Left to the mirrored entries, the next page of every row could be first touched in the same step.
    for (let j = PAGE_VALUES; j < size; j += PAGE_VALUES) covariance.hi[i * size + j] = covariance.lo[i * size + j] = 0;
    for (let j = 0; j <= i; j++) {
      value
        .load(sums, i * width + j)
        .addProduct(-sums.hi[totals + i], -sums.lo[totals + i], offset.hi[j], offset.lo[j]);
      value
        .multiply(perWeight.hi, perWeight.lo)
        .store(covariance, i * size + j)
        .store(covariance, j * size + i);
    }
  });

  const noise = movedNoise(gram.noise, offset.hi, Math.sqrt(perWeight.hi));
  const weight = wideArray(1);
  (isWeighted(design) ? value.set(total.hi, total.lo).divide(data.weightScale) : value.set(count)).store(weight, 0);
  const moments: Moments = {
    basis,
    inputs: data.x.cols,
    ...(data.x.schema && { schema: data.x.schema }),
    ...(data.y?.schema && { targetNames: targetNamesOf(data.y.schema) }),
    features,
    targets,
    flatTarget: data.y?.flat ?? false,
    count,
    droppedRows: data.rows - data.zeroWeights - count,
    weight,
    logWeight: yield* logWeightOf(data, count),
    mean,
    covariance,
    precision: diagnostics.precision,
    noise: anchor ? { ...noise, anchor } : noise,
    diagnostics,
  };
  markVariation(design, moments, gram.peak);
  yield* settleConstants(design, moments);
  if (anchor) yield* restoreTargets(moments, anchor);
  return moments;
}

/** Moving a column by some distance adds that multiple of the constant column to it, errors included. */
export function movedNoise(noise: Noise, distance: Float64Array, factor = 1): Noise {
  const move = (bounds: Float64Array) => {
    const moved = floats(bounds.length);
    const last = bounds.length - 1;
    for (let j = 0; j < last; j++) {
      const added = distance[j] && Math.abs(distance[j]) * bounds[last];
      moved[j] = factor * (added ? Math.hypot(bounds[j], added) : bounds[j]);
    }
    moved[last] = factor * bounds[last];
    return moved;
  };
  return { products: move(noise.products), values: move(noise.values), ...(noise.anchor && { anchor: noise.anchor }) };
}

/** The same Moments with bounds for y itself, which is the sum of the anchored target and φ·anchor. */
export function withoutAnchor(moments: Moments): Moments {
  const { features, targets, noise } = moments;
  if (!noise.anchor) return moments;
  const [products, values] = [noise.products.slice(), noise.values.slice()];
  for (let target = 0, j = features; target < targets; target++, j++) {
    const anchor = rowOf(noise.anchor, target, features);
    products[j] = Math.hypot(products[j], normOfProducts(anchor, products));
    values[j] += sumOfProducts(anchor, values);
  }
  return { ...moments, noise: { products: scaleInPlace(products, Math.SQRT2), values } };
}
