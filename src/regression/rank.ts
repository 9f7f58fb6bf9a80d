// Which columns a fit keeps. A combination of columns is dependent if it is under 1e-12 of the longest, once they are
// scaled, or if it is within its `blur`: what a few roundings of its values explain.

import { floats } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { Wide, type WideArray } from '../base/wide.js';
import { cholesky } from '../linalg/cholesky.js';
import { copyLargeWide } from '../linalg/copies.js';
import { addScaled, sumOfProducts } from '../linalg/dense.js';
import { conditionOf } from '../linalg/estimates.js';
import type { Factor } from '../linalg/triangle.js';
import { type Order, RANK_THRESHOLD, wideCholesky } from '../linalg/wide-cholesky.js';
import { blurOfColumn, roundingOfColumns } from '../moments/constants.js';
import type { Solved } from './errors.js';
import type { System } from './system.js';

/** Above this condition number the accuracy contract covers fitted values only. */
export const COEFFICIENT_CONDITION = 1e9;

/** With `undecided`, what the Moments' own noise could explain counts as blur too. */
export function blurOf({ moments, powers, second, deviation }: System, undecided: boolean): Float64Array {
  // The powers of one x stay independent however it was rounded.
  const blur = powers?.single ? floats(moments.features) : roundingOfColumns(moments);
  for (let j = 0; j < blur.length; j++) blur[j] = blurOfColumn(blur[j], deviation[j], moments.logWeight !== 0);
  if (!undecided) return blur;
  const { products, values } = second.noiseFrom(moments.noise);
  return addScaled(addScaled(blur, products, 4), values, 2);
}

/** Taken in order, the kept Chebyshev polynomials span the kept powers. One polynomial loses its highest degrees first. */
function* factorWide({ powers, second, moments }: System, matrix: WideArray, maxRank: number): Steps<Factor> {
  const factorIn = (order: Order, rank = maxRank) => wideCholesky(matrix, second.size, moments.features, rank, order);
  if (!powers) return yield* factorIn('pivot');
  const single = moments.basis.kind === 'polynomial' && moments.inputs === 1;
  let factor = yield* factorIn(single ? 'stop' : 'skip');
  // Without pivoting, the pivots can hide how small the smallest direction is.
  if (!single) return (yield* conditionOf(factor.triangle)) > COEFFICIENT_CONDITION ? yield* factorIn('pivot') : factor;
  while ((yield* conditionOf(factor.triangle)) > 1 / RANK_THRESHOLD)
    factor = yield* factorIn('stop', factor.triangle.kept.length - 1);
  return factor;
}

/** Whether a kept direction could be as short as its blur. None is shorter than one over the condition number. */
function* mayBeBlurred({ triangle }: Factor, blur: Float64Array): Steps<boolean> {
  let largest = 0;
  for (const j of triangle.kept) largest = Math.max(largest, blur[j] / triangle.deviation[j]);
  return largest > RANK_THRESHOLD && 8 * largest * (yield* conditionOf(triangle)) > 1;
}

/** Undefined if float64 breaks down, or finds more directions than the rows can have. */
export function* factorOf(
  system: System,
  matrix: WideArray,
  blur: Float64Array,
  wide: boolean,
): Steps<Factor | undefined> {
  const { moments, second, alpha, intercept } = system;
  const { features, count } = moments;
  const maxRank = alpha > 0 ? features : count - Number(intercept);
  const factor = yield* wide ? factorWide(system, matrix, maxRank) : cholesky(matrix.hi, second.size, features);
  if (!factor || factor.triangle.kept.length > maxRank) return undefined;
  if (!(yield* mayBeBlurred(factor, blur))) return factor;

  // A combination c is within its blur where cᵀ(A − diag(blur²))c ≤ 0, so the columns to keep are those of that matrix.
  const lowered = yield* copyLargeWide(matrix);
  const value = new Wide();
  for (let j = 0, at = 0; j < features; j++, at += second.size + 1) {
    if (value.load(lowered, at).add(-(blur[j] ** 2)).hi < 0) value.set(0);
    value.store(lowered, at);
  }
  const { kept } = (yield* factorWide(system, lowered, maxRank)).triangle;
  if (kept.length === factor.triangle.kept.length) return factor;
  return yield* wideCholesky(matrix, second.size, features, kept.length, kept);
}

/**
 * Whether y shows that a dropped direction is real after all. Its product with the residuals would be 0, but for noise
 * and rounding, and that product is resolved far better than the direction's own length.
 */
export function leansOnDropped({ system, dependence, fits }: Solved, tolerance: number): boolean {
  const { moments, second, deviation } = system;
  const { products, values } = second.noiseFrom(moments.noise);
  const slack = blurOf(system, false).map((blur, j) => blur + values[j] + RANK_THRESHOLD * deviation[j]);
  const sizeOf = (weights: WideArray, column: number, bounds: Float64Array) =>
    bounds[column] + sumOfProducts(weights.hi, bounds);
  return fits.some(({ basic, column: target, residualSquare }) => {
    const [residual, ofFit] = [
      Math.sqrt(residualSquare),
      sizeOf(basic, target, products) + sizeOf(basic, target, values),
    ];
    return dependence?.fitted.some(({ column, weights }) => {
      const row = column * second.size;
      const product = new Wide()
        .load(second.matrix, row + target)
        .addDot(basic, 0, second.matrix, row, moments.features, -1);
      const noise = 2 * sizeOf(weights, column, products) * ofFit + sizeOf(weights, column, slack) * residual;
      return residual > tolerance * deviation[target] && Math.abs(product.hi) > noise;
    });
  });
}
