// What follows from columns that depend on others: which coefficients are not identified, and the shortest solution.
import { normOfProducts } from '../linalg/dense.js';
import { shortener } from '../linalg/shortest.js';
import type { Factor } from '../linalg/triangle.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { dotRowsWide, Wide, type WideArray, wideArray } from '../wide/wide.js';
import { scaleByUnits } from './coordinates.js';
import { callerCoefficients, type System } from './system.js';

export interface Dependence {
  /** Columns that take part in a dependence. */
  readonly involved: ReadonlySet<number>;
  /** Whether Moments with this noise on their products can tell the dependences from mere closeness. */
  isResolvedBy(products: Float64Array): boolean;
  /** The factor by which `shorten` magnifies errors in the dependences. */
  readonly cancellation: number;
  /** The solution with the same fitted values whose coefficients are shortest in the caller's units. */
  shorten(weights: WideArray): WideArray;
}

/** Undefined if the solution on the kept columns is the shortest already. */
export function dependenceOf(system: System, matrix: WideArray, factor: Factor): Dependence | undefined {
  const { powers, second, moments } = system;
  const { features } = moments;
  const { kept, deviation } = factor.triangle;
  // A constant column's coefficient is 0, but a constant Chebyshev polynomial leaves a choice among the powers.
  if (powers ? kept.length === features : factor.dependent.length === 0) return undefined;

  // Solutions with the same fitted values share Bw, where B has a row for each kept column.
  let b = wideArray(kept.length * features);
  const involved = new Set(powers ? deviation.keys() : factor.dependent);
  const value = new Wide();
  for (const [row, column] of kept.entries()) b.hi[row * features + column] = 1;
  // Columns of data depend on each other only up to their rounding, but polynomials of one x do so exactly.
  const noise = powers ? 0 : RANK_THRESHOLD;
  const nullVectors = factor.dependent.map((j) => {
    const combination = factor.solve(matrix, j * second.size);
    for (const [row, column] of kept.entries()) {
      // Left in, such noise would let the shortest solution lean on an unrelated column of very different units.
      if (Math.abs(combination.hi[column]) * deviation[column] < noise * deviation[j]) continue;
      value.load(combination, column).store(b, row * features + j);
      involved.add(column);
    }
    combination.hi[j] = -1;
    return combination.hi.map((entry) => entry / deviation[j]);
  });
  if (powers) b = scaleByUnits(powers, dotRowsWide(b, powers.inChebyshev.linear, features), 1);
  const { shorten: shortest, cancellation } = shortener(b, features, kept, noise);

  return {
    involved,
    cancellation,
    isResolvedBy: (products) => nullVectors.every((v) => normOfProducts(v, products) <= RANK_THRESHOLD),
    shorten(weights) {
      const w = shortest(callerCoefficients(system, weights));
      return powers ? dotRowsWide(scaleByUnits(powers, w, 1), powers.toSeries, features) : w;
    },
  };
}
