// What follows from columns that depend on others: which coefficients are not identified, and the shortest solution.
import { normOfProducts } from '../linalg/dense.js';
import { shortener } from '../linalg/shortest.js';
import { conditionOf, type Factor } from '../linalg/triangle.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { EPSILON_64 } from '../numbers.js';
import { dotRowsWide, Wide, type WideArray, wideArray } from '../wide/wide.js';
import { scaleByUnits } from './coordinates.js';
import { callerCoefficients, type System } from './system.js';

/** An entry in doubt that moves the scaled coefficients by less than this is left as it is. */
const HARMLESS = 1e-9;

export interface Dependence {
  /** Columns that take part in a dependence. */
  readonly involved: ReadonlySet<number>;
  /** Whether Moments with this noise on their products can tell the dependences from mere closeness. */
  isResolvedBy(products: Float64Array): boolean;
  /** The factor by which `shorten` magnifies errors in the dependences. */
  readonly cancellation: number;
  /** The largest scaled entry of a dependence that was taken for noise. */
  readonly neglected: number;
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
  const condition = conditionOf(factor.triangle);
  let [noise, neglected] = [0, 0];
  const nullVectors = factor.dependent.map((j) => {
    const combination = factor.solve(matrix, j * second.size);
    // A dependence that is off by some share leaves entries of about that size in doubt. Left in, they would let the
    // shortest solution lean on an unrelated column of very different units. Polynomials of one x have no such noise.
    const missed = value
      .load(matrix, j * second.size + j)
      .addDot(combination, 0, matrix, j * second.size, features, -1);
    const share = Math.max(Math.sqrt(Math.abs(missed.hi)) / deviation[j], EPSILON_64);
    const doubt = powers ? 0 : Math.min(4 * condition * share, RANK_THRESHOLD);
    noise = Math.max(noise, doubt);
    for (const [row, column] of kept.entries()) {
      const size = (Math.abs(combination.hi[column]) * deviation[column]) / deviation[j];
      const leverage = size * (deviation[j] / deviation[column]) ** 2;
      if (size <= doubt && !(leverage < HARMLESS)) neglected = Math.max(neglected, size);
      else value.load(combination, column).store(b, row * features + j);
      if (size > RANK_THRESHOLD) involved.add(column);
    }
    combination.hi[j] = -1;
    return combination.hi.map((entry) => entry / deviation[j]);
  });
  if (powers) b = scaleByUnits(powers, dotRowsWide(b, powers.inChebyshev.linear, features), 1);
  const { shorten: shortest, cancellation } = shortener(b, features, kept, noise);

  return {
    involved,
    cancellation,
    neglected,
    isResolvedBy: (products) =>
      nullVectors.every((v) => normOfProducts(v, products) <= RANK_THRESHOLD * normOfProducts(v, deviation)),
    shorten(weights) {
      const w = shortest(callerCoefficients(system, weights));
      return powers ? dotRowsWide(scaleByUnits(powers, w, 1), powers.toSeries, features) : w;
    },
  };
}
