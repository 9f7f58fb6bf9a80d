// The values of α along a path, largest first.

import { GramianError } from '../base/errors.js';
import { tabulate } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import type { Basis } from '../basis/basis.js';
import { sectionsOf } from '../basis/join-program.js';
import { largestMagnitude } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import type { SolverGoal } from '../regression/penalty/walk.js';
import { systemOf } from '../regression/system.js';
import type { Rule } from '../rows/options.js';
import { isList } from '../rows/table.js';

export const DEFAULT_L1_RATIO = 0.5;
/** An elastic net's least α, as a share of its greatest. */
export const GRID_DEPTH = 1e-3;
const MOST_ALPHAS = 10_000;
/** With this many to a factor of ten, the best of them is as good as any between. */
const LEAST_PER_DECADE = 4;

/** Values of α in any order, or how many to place from the data. */
export type Alphas = number | ArrayLike<number>;

/** Whether a value is a list of one or more numbers that all pass the test. */
export function isListOf(value: unknown, accepts: (entry: number) => boolean): boolean {
  const entries = isList(value) && value.length <= MOST_ALPHAS ? Array.from(value) : [];
  return entries.length > 0 && entries.every((entry) => typeof entry === 'number' && accepts(entry));
}

export const alphasRule: Rule = [
  `a count from 2 to ${MOST_ALPHAS}, or a list of up to that many numbers from 0 to 1e200`,
  (value) =>
    typeof value === 'number'
      ? Number.isInteger(value) && value >= 2 && value <= MOST_ALPHAS
      : isListOf(value, (alpha) => alpha >= 0 && alpha <= 1e200),
];

export interface Grid {
  readonly alphas: Float64Array;
  /** What the caller gave. Unless that is a list, a search may go on past the ends. */
  readonly given: 'list' | 'count' | 'nothing';
}

/** Evenly spaced in the logarithm. */
export function spaced(greatest: number, least: number, count: number): Float64Array {
  if (!(greatest < 1e300 && least > 1e-300)) {
    throw new GramianError('OUT_OF_RANGE', 'The alphas that these data call for do not fit in float64. Rescale them.');
  }
  const step = (Math.log(least) - Math.log(greatest)) / (count - 1);
  const alphas = tabulate(count, (index) => Math.exp(Math.log(greatest) + index * step));
  [alphas[0], alphas[count - 1]] = [greatest, least];
  return alphas;
}

function listed(alphas: ArrayLike<number>): Grid {
  return { alphas: Float64Array.from(alphas).sort().reverse(), given: 'list' };
}

function placed(greatest: number, least: number, count: number | undefined, usual: number): Grid {
  if (count) return { alphas: spaced(greatest, least, count), given: 'count' };
  const needed = Math.round(LEAST_PER_DECADE * (Math.log10(greatest) - Math.log10(least)));
  return { alphas: spaced(greatest, least, Math.max(usual, needed)), given: 'nothing' };
}

/** Bases whose functions differ in size only by how much of each the rows reach. */
const OF_ONE_SIZE = ['gaussian', 'sigmoid', 'bspline', 'fourier', 'randomFourier'];

/** The variances that a penalty is to be measured against, largest first. */
export function* variancesOf(moments: Moments, basis: Basis, intercept: boolean): Steps<number[]> {
  const { deviation, second } = yield* systemOf(moments, { alpha: 0, intercept });
  const { products, values } = second.noiseFrom(moments.noise);
  // A column that is 0 but for rounding, like a product of two indicators, would drag the grid out of reach.
  const variances = deviation.map((size, j) => (size > 2 * (products[j] + values[j]) ? size * size : 0));
  const sections = basis.kind === 'join' ? sectionsOf(basis) : [{ basis, start: 0, count: moments.features }];
  for (const { start, count } of sections.filter((section) => OF_ONE_SIZE.includes(section.basis.kind))) {
    const own = variances.subarray(start, start + count);
    own.fill(own.reduce((sum, variance) => sum + variance, 0) / count);
  }
  return [...variances.subarray(0, moments.features)].filter((variance) => variance > 0).sort((a, b) => b - a);
}

export interface RidgeGridOptions {
  readonly alphas?: Alphas;
  /** Those of the caller's columns, largest first, where the Moments are of other ones. */
  readonly variances?: Float64Array;
}

/**
 * From an α that flattens every coefficient to one that is a thousandth of one row, rounded out to the mean weight
 * times powers of ten. The Moments are the `callerMoments` of that basis.
 */
export function* ridgeGrid(
  moments: Moments,
  basis: Basis,
  intercept: boolean,
  { alphas, variances }: RidgeGridOptions,
): Steps<Grid> {
  if (typeof alphas === 'object') return listed(alphas);
  const { count, weight } = moments;
  const sorted = variances ?? Float64Array.from(yield* variancesOf(moments, basis, intercept));
  // The rows allow only so many eigenvalues, and the least of them is under the sum of the variances from there on.
  const last = Math.max(Math.min(sorted.length, count - Number(intercept)) - 1, 0);
  const [widest, narrowest] = [sorted[0] ?? 1, sorted.slice(last).reduce((sum, variance) => sum + variance, 0) || 1];
  // Standardised columns land exactly on a power of ten, where rounding would decide. The offset avoids that.
  const rounded = (value: number) => (weight.hi[0] / count) * Number(`1e${Math.ceil(Math.log10(value) - 0.13)}`);
  return placed(rounded(100 * count * widest), rounded(1e-4 * narrowest), alphas, 50);
}

/** As scikit-learn's: from the least α at which every coefficient is 0, down to a thousandth of that. */
export function* elasticNetGrid(
  moments: Moments,
  { intercept, positive }: SolverGoal,
  l1Ratio: number,
  alphas?: Alphas,
): Steps<Grid> {
  if (typeof alphas === 'object') return listed(alphas);
  const { matrix, size } = (yield* systemOf(moments, { alpha: 0, intercept })).second;
  const pulls = matrix.hi.subarray(size * (size - 1), size * size - 1);
  const steepest = largestMagnitude(positive ? pulls.map((pull) => Math.max(pull, 0)) : pulls);
  // Raised past its own rounding, so that the first fit is exactly 0.
  const greatest = (steepest / l1Ratio) * (1 + 1e-15) || 1;
  return placed(greatest, greatest * GRID_DEPTH, alphas, 100);
}

/**
 * ‖w‖₁ has the units of y and ‖w‖² their square, so a fixed ratio weighs them by those units. Where α is placed from
 * the data, the default weighs them as it would for a y of deviation 1.
 */
export function defaultL1Ratio(deviation: number, alphas?: Alphas): number {
  return typeof alphas === 'object' || deviation === 0 ? DEFAULT_L1_RATIO : deviation / (1 + deviation);
}
