// What follows from columns that depend on others: which coefficients are not identified, and the shortest solution.

import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { Wide, type WideArray, wideArray, widen } from '../base/wide.js';
import { timesRows } from '../basis/sparse-products.js';
import { dotWideRows, norm, normOfProducts } from '../linalg/dense.js';
import { ARITHMETIC_NOISE, shortener } from '../linalg/shortest.js';
import type { Factor } from '../linalg/triangle.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { amongPowers, type Combination, combinationsOf } from './combinations.js';
import { scaleByUnits } from './coordinates.js';
import { callerCoefficients, type System } from './system.js';

/** An entry in doubt that moves the scaled coefficients by less than this is left as it is. */
const HARMLESS = 1e-9;

export interface Dependence {
  /** Each dependent column in terms of the kept ones. */
  readonly fitted: readonly Combination[];
  /** Columns that take part in a dependence. */
  readonly involved: ReadonlySet<number>;
  /** Whether Moments with this noise on their products can tell the dependences from mere closeness. */
  isResolvedBy(products: Float64Array): boolean;
  /** The factor by which `shorten` magnifies errors in the dependences. */
  readonly cancellation: number;
  /** How far the scaled coefficients would move if entries in doubt were judged wrongly. */
  readonly neglected: number;
  /** The solution with the same fitted values whose coefficients are shortest in the caller's units. */
  shorten(weights: WideArray): Steps<WideArray>;
  /** The same, if what cancelled on the way were real. Absent where nothing did. */
  readonly literally?: (weights: WideArray) => Steps<WideArray>;
}

/** Undefined if the solution on the kept columns is the shortest already. */
export function* dependenceOf(
  system: System,
  matrix: WideArray,
  factor: Factor,
  blur: Float64Array,
): Steps<Dependence | undefined> {
  const { powers } = system;
  const { features } = system.moments;
  const { kept } = factor.triangle;
  // A constant column's coefficient is 0, but a constant Chebyshev polynomial leaves a choice among the powers.
  if (powers ? kept.length === features : factor.dependent.length === 0) return undefined;

  const fitted = yield* combinationsOf(system, matrix, factor, blur);
  const exact = powers?.single;
  const { combinations, deviation, magnification } =
    powers && !exact
      ? yield* amongPowers(powers, fitted, factor)
      : { combinations: fitted, deviation: factor.triangle.deviation, magnification: 1 };
  const takesPart = (j: number) => combinations.some(({ sizes, doubt }) => sizes[j] > doubt);
  const dependent = combinations.map(({ column }) => column);
  const involved = new Set(exact ? deviation.keys() : [...dependent, ...kept.filter(takesPart)]);
  const inCallerUnits = powers ? (yield* scaleByUnits(powers, widen(deviation), 1)).hi : deviation;
  const widest = [...involved].reduce((most, j) => Math.max(most, inCallerUnits[j]), 0);

  // Solutions with the same fitted values share Bw, where B has a row for each kept column.
  let b = wideArray(kept.length * features);
  const value = new Wide();
  let [neglected, reliance] = [0, 0];
  yield* inTurn(kept.length, 16 * combinations.length + features, (row) => {
    const j = kept[row];
    b.hi[row * features + j] = 1;
    for (const { column, weights, sizes, doubt } of combinations) {
      const size = sizes[j];
      if (!exact && size < ARITHMETIC_NOISE) continue;
      // Through a term in doubt, the shortest solution could lean on an unrelated column of far smaller units.
      const leverage = size * Math.max(1, (widest / inCallerUnits[j]) ** 2);
      if (exact || size > doubt || leverage < HARMLESS) value.load(weights, j).store(b, row * features + column);
      if (exact) continue;
      if (size > doubt) reliance = Math.max(reliance, Math.min(1, leverage) / size);
      else neglected = Math.max(neglected, leverage);
    }
  });
  if (powers)
    b = yield* scaleByUnits(powers, exact ? yield* dotWideRows(b, powers.inChebyshev.linear, features) : b, 1);
  const noise = combinations.reduce((most, { doubt }) => Math.max(most, doubt), 0);
  const { shorten, cancellation, cleared, literally } = yield* shortener(b, features, kept, noise);
  const inFitted = (solve: typeof shorten) =>
    function* (weights: WideArray) {
      const w = yield* solve(callerCoefficients(system, weights));
      return powers ? yield* timesRows(powers.toSeries, yield* scaleByUnits(powers, w, 1), features) : w;
    };

  return {
    fitted,
    involved,
    cancellation: magnification * Math.max(cancellation, reliance),
    neglected: Math.max(neglected, cleared * cancellation),
    isResolvedBy(products) {
      const relativeNoise = factor.triangle.deviation.map((size, j) => size && products[j] / size);
      return fitted.every(
        ({ column, sizes, threshold }) =>
          Math.hypot(relativeNoise[column], normOfProducts(sizes, relativeNoise)) <=
          Math.max(threshold, RANK_THRESHOLD * Math.hypot(1, norm(sizes))),
      );
    },
    shorten: inFitted(shorten),
    literally: literally && inFitted(literally),
  };
}
