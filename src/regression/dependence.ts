// What follows from columns that depend on others: which coefficients are not identified, and the shortest solution.
import { norm, normOfProducts } from '../linalg/dense.js';
import { shortener } from '../linalg/shortest.js';
import { conditionOf, type Factor } from '../linalg/triangle.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { EPSILON_64 } from '../numbers.js';
import { dotRowsWide, Wide, type WideArray, wideArray } from '../wide/wide.js';
import { scaleByUnits } from './coordinates.js';
import { callerCoefficients, type System } from './system.js';

/** An entry in doubt that moves the scaled coefficients by less than this is left as it is. */
const HARMLESS = 1e-9;
/** A smaller entry is the residue of wide arithmetic on an exact 0. */
const ARITHMETIC_NOISE = 1e-26;

export interface Dependence {
  /** Columns that take part in a dependence. */
  readonly involved: ReadonlySet<number>;
  /** Whether Moments with this noise on their products can tell the dependences from mere closeness. */
  isResolvedBy(products: Float64Array): boolean;
  /** The factor by which `shorten` magnifies errors in the dependences. */
  readonly cancellation: number;
  /** How far the scaled coefficients would move if entries that were taken for noise were real. */
  readonly neglected: number;
  /** The solution with the same fitted values whose coefficients are shortest in the caller's units. */
  shorten(weights: WideArray): WideArray;
}

/** A dependent column as a combination of the kept ones. */
interface Combination {
  readonly column: number;
  readonly weights: WideArray;
  /** Each term's deviation over the column's own. */
  readonly sizes: Float64Array;
  /** A dependence that is off by some share leaves terms of about that size in doubt. */
  readonly doubt: number;
}

function combinationsOf({ second, powers }: System, matrix: WideArray, factor: Factor): Combination[] {
  const { deviation } = factor.triangle;
  const condition = conditionOf(factor.triangle);
  return factor.dependent.map((column) => {
    const row = column * second.size;
    const weights = factor.solve(matrix, row);
    const missed = new Wide().load(matrix, row + column).addDot(weights, 0, matrix, row, deviation.length, -1);
    const share = Math.max(Math.sqrt(Math.abs(missed.hi)) / deviation[column], EPSILON_64);
    const sizes = weights.hi.map((weight, j) => (Math.abs(weight) * deviation[j]) / deviation[column]);
    // Polynomials of one x depend on each other exactly.
    return { column, weights, sizes, doubt: powers ? 0 : Math.min(4 * condition * share, RANK_THRESHOLD) };
  });
}

/** Undefined if the solution on the kept columns is the shortest already. */
export function dependenceOf(system: System, matrix: WideArray, factor: Factor): Dependence | undefined {
  const { powers } = system;
  const { features } = system.moments;
  const { kept, deviation } = factor.triangle;
  // A constant column's coefficient is 0, but a constant Chebyshev polynomial leaves a choice among the powers.
  if (powers ? kept.length === features : factor.dependent.length === 0) return undefined;

  const combinations = combinationsOf(system, matrix, factor);
  const takesPart = (j: number) => combinations.some(({ sizes, doubt }) => sizes[j] > doubt);
  const involved = new Set(powers ? deviation.keys() : [...factor.dependent, ...kept.filter(takesPart)]);
  const widest = [...involved].reduce((most, j) => Math.max(most, deviation[j]), 0);

  // Solutions with the same fitted values share Bw, where B has a row for each kept column.
  let b = wideArray(kept.length * features);
  const value = new Wide();
  let [neglected, reliance] = [0, 0];
  for (const [row, j] of kept.entries()) {
    b.hi[row * features + j] = 1;
    for (const { column, weights, sizes, doubt } of combinations) {
      const size = sizes[j];
      if (!powers && size < ARITHMETIC_NOISE) continue;
      // Through a term in doubt, the shortest solution could lean on an unrelated column of far smaller units.
      const leverage = size * Math.max(1, (widest / deviation[j]) ** 2);
      if (powers || size > doubt || leverage < HARMLESS) value.load(weights, j).store(b, row * features + column);
      else neglected = Math.max(neglected, leverage);
      if (!powers && size > doubt) reliance = Math.max(reliance, Math.min(1, leverage) / size);
    }
  }
  if (powers) b = scaleByUnits(powers, dotRowsWide(b, powers.inChebyshev.linear, features), 1);
  const noise = combinations.reduce((most, { doubt }) => Math.max(most, doubt), 0);
  const { shorten, cancellation, cleared } = shortener(b, features, kept, noise);

  return {
    involved,
    cancellation: Math.max(cancellation, reliance),
    neglected: Math.max(neglected, cleared * cancellation),
    isResolvedBy(products) {
      const relativeNoise = deviation.map((size, j) => size && products[j] / size);
      return combinations.every(
        ({ column, sizes }) =>
          Math.hypot(relativeNoise[column], normOfProducts(sizes, relativeNoise)) <=
          RANK_THRESHOLD * Math.hypot(1, norm(sizes)),
      );
    },
    shorten(weights) {
      const w = shorten(callerCoefficients(system, weights));
      return powers ? dotRowsWide(scaleByUnits(powers, w, 1), powers.toSeries, features) : w;
    },
  };
}
