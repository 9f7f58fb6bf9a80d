// What a fit with no penalty would leave, which tells a search whether smaller penalties are worth trying.

import { tabulate } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { Wide } from '../base/wide.js';
import { cholesky } from '../linalg/cholesky.js';
import { copyLargeWide } from '../linalg/copies.js';
import { normOfProducts, sumOfProducts } from '../linalg/dense.js';
import { conditionOf } from '../linalg/estimates.js';
import type { Factor } from '../linalg/triangle.js';
import { wideCholesky } from '../linalg/wide-cholesky.js';
import type { Moments } from '../moments/moments.js';
import { solveByDescent } from '../regression/penalty/descent-fit.js';
import { outrunsFloat64, sumRounding } from '../regression/penalty/point.js';
import type { SolverGoal } from '../regression/penalty/walk.js';
import { systemOf } from '../regression/system.js';

/** Past this condition number, f32 sums could hide a direction that explains y. */
const F32_CONDITION = 100;

/** Mean squares, averaged over the targets. */
export interface Unpenalised {
  /** Of y. */
  readonly total: number;
  /** Of the residuals. */
  readonly residual: number;
  readonly error: number;
  /** The residuals' degrees of freedom, if the columns are independent. */
  readonly spareRows: number;
  /** The columns, or their rank where they outnumber the rows and that was measured. */
  readonly freedom: number;
}

/**
 * Directions that the Moments' noise hides count for nothing. Undefined if it hides too many. Columns that outnumber the
 * rows are taken to fit them all, unless the caller `doubts` that.
 */
export function* unpenalisedOf(moments: Moments, goal: SolverGoal, doubts = false): Steps<Unpenalised | undefined> {
  const { intercept, positive } = goal;
  const { features, targets, count } = moments;
  const { second, deviation } = yield* systemOf(moments, { alpha: 0, intercept });
  const { size } = second;
  const total = deviation.subarray(features).reduce((sum, root) => sum + root * root, 0) / targets;
  const sharing = (freedom: number) => ({ freedom, spareRows: Math.max(count - Number(intercept) - freedom, 0) });
  const isWide = sharing(features).spareRows === 0;
  if (isWide && !positive && !doubts) return { total, residual: 0, error: 0, ...sharing(features) };
  if (positive) {
    const { fits } = yield* solveByDescent(moments, { ...goal, alpha: 0 }, { strength: 0, l1Ratio: 0 }, false);
    return fits && { total, residual: fits[0].residualSquare, error: 0, ...sharing(features) };
  }

  const wide = outrunsFloat64(moments);
  const { products, values } = second.noiseFrom(moments.noise);
  const blur = tabulate(size, (j) => Math.hypot(products[j], Math.sqrt(sumRounding(size, wide)) * deviation[j]));
  const [matrix, value] = [yield* copyLargeWide(second.matrix), new Wide()];
  let factor: Factor | undefined;
  let damping = 1;
  while (!factor && damping < 1e20) {
    damping *= 4;
    for (let j = 0, at = 0; j < features; j++, at += size + 1)
      value
        .load(second.matrix, at)
        .add(deviation[j] && damping * blur[j] ** 2)
        .store(matrix, at);
    factor = yield* wide ? wideCholesky(matrix, size, features) : cholesky(matrix.hi, size, features);
  }
  if (!factor || (moments.precision === 'f32' && (yield* conditionOf(factor.triangle)) > F32_CONDITION))
    return undefined;

  let [residual, error] = [0, 0];
  for (let column = features; column < size; column++) {
    const weights = yield* factor.solve(matrix, column * size);
    const blurred = normOfProducts(weights.hi, blur) ** 2;
    value.load(matrix, column * (size + 1)).addDot(weights, 0, matrix, column * size, features, -1);
    const square = Math.max(value.hi - damping * blurred, 0);
    const shift = sumOfProducts(weights.hi, values) + values[column];
    residual += square / targets;
    error += (blurred + blur[column] ** 2 + shift * (2 * Math.sqrt(square) + shift)) / targets;
  }
  const { kept, upper } = factor.triangle;
  // A dependent column's pivot is little more than its damping.
  const isFree = (j: number, k: number) => upper[k * (kept.length + 1)] ** 2 > blur[j] / deviation[j];
  return { total, residual, error, ...sharing(isWide ? kept.filter(isFree).length : features) };
}
