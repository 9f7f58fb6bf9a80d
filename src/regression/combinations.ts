// Dependent columns as combinations of the kept ones, among the fitted columns or among the caller's powers.

import { tabulate } from '../base/floats.js';
import { EPSILON_64 } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray } from '../base/wide.js';
import type { Powers } from '../basis/powers.js';
import { timesRows } from '../basis/sparse-products.js';
import { missingFrom, normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import { conditionOf } from '../linalg/estimates.js';
import type { Factor } from '../linalg/triangle.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import type { System } from './system.js';

export interface Combination {
  readonly column: number;
  readonly weights: WideArray;
  /** Each term's deviation over the column's own. */
  readonly sizes: Float64Array;
  /** A dependence that is off by some share leaves terms of about that size in doubt. */
  readonly doubt: number;
  /** The share of the column's deviation that it may be off by, and still count as a dependence. */
  readonly threshold: number;
}

function sizesOf(weights: WideArray, column: number, deviation: Float64Array): Float64Array {
  return weights.hi.map((weight, j) => (Math.abs(weight) * deviation[j]) / deviation[column]);
}

export function* combinationsOf(
  { second, powers }: System,
  matrix: WideArray,
  factor: Factor,
  blur: Float64Array,
): Steps<Combination[]> {
  const { deviation } = factor.triangle;
  const condition = yield* conditionOf(factor.triangle);
  const combinations: Combination[] = [];
  for (const column of factor.dependent) {
    const row = column * second.size;
    const weights = yield* factor.solve(matrix, row);
    const missed = new Wide().load(matrix, row + column).addDot(weights, 0, matrix, row, deviation.length, -1);
    const share = Math.max(Math.sqrt(Math.abs(missed.hi)) / deviation[column], EPSILON_64);
    const blurred = Math.hypot(blur[column], normOfProducts(weights.hi, blur)) / deviation[column];
    const threshold = Math.max(RANK_THRESHOLD, blurred);
    // Polynomials of one x depend on each other exactly.
    const doubt = powers?.single ? 0 : Math.min(4 * condition * share, threshold);
    combinations.push({ column, weights, sizes: sizesOf(weights, column, deviation), doubt, threshold });
    yield;
  }
  return combinations;
}

export interface Dependences {
  readonly combinations: readonly Combination[];
  /** The size of each column. */
  readonly deviation: Float64Array;
  /** The factor by which their errors exceed those of the fitted columns' dependences. */
  readonly magnification: number;
}

/** The same dependences between powers. A constant Chebyshev polynomial, such as T₂ of an indicator, is one more. */
export function* amongPowers(powers: Powers, fitted: readonly Combination[], { triangle }: Factor): Steps<Dependences> {
  const { size, fromSeries, inChebyshev } = powers;
  // Unlike a power's own deviation, this does not cancel to noise where the power is constant.
  const deviation = tabulate(size, (j) => sumOfProducts(rowOf(inChebyshev.linear.hi, j, size), triangle.deviation));
  const columns = missingFrom(triangle.kept, size);
  const series = wideArray(columns.length * size);
  for (const { column, weights } of fitted) addScaledWide(series, columns.indexOf(column) * size, weights, 0, size, 1);
  for (const [row, column] of columns.entries()) series.hi[row * size + column] = -1;

  // Each row is a sum of powers that vanishes. Elimination leaves it one dependent power, with the coefficient −1.
  const sums = yield* timesRows(fromSeries, series, size);
  const value = new Wide();
  yield* inTurn(columns.length, 4 * sums.hi.length, (row) => {
    const [start, column] = [row * size, columns[row]];
    const { hi, lo } = value.load(sums, start + column);
    for (let at = start; at < start + size; at++) value.load(sums, at).divide(-hi, -lo).store(sums, at);
    for (let other = 0; other < sums.hi.length; other += size) {
      const at = other + column;
      if (other !== start && sums.hi[at] !== 0) addScaledWide(sums, other, sums, start, size, sums.hi[at], sums.lo[at]);
    }
  });

  const inverse = triangle.deviation.map((each) => each && 1 / each);
  const gains = deviation.map((each, j) => each * sumOfProducts(rowOf(fromSeries.hi, j, size), inverse));
  const fittedDoubt = fitted.reduce((most, { doubt }) => Math.max(most, doubt), 4 * EPSILON_64);
  const threshold = fitted.reduce((most, each) => Math.max(most, each.threshold), RANK_THRESHOLD);
  let magnification = 1;
  const combinations = columns.flatMap((column, row) => {
    if (deviation[column] === 0) return [];
    const weights = copyWide(sums, row * size, size);
    for (const j of columns) value.set(0).store(weights, j);
    const sizes = sizesOf(weights, column, deviation);
    const gain = sizes.reduce((most, each, j) => Math.max(most, each > fittedDoubt ? gains[j] : 1, each), 1);
    magnification = Math.max(magnification, gain);
    return [{ column, weights, sizes, doubt: Math.min(fittedDoubt * gain, threshold), threshold }];
  });
  return { combinations, deviation, magnification };
}
