// The values of α along a path, largest first.

import { GramianError } from '../base/errors.js';
import { tabulate } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import type { Basis } from '../basis/basis.js';
import { sectionsOf } from '../basis/join-program.js';
import { largestMagnitude } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import { systemOf } from '../regression/system.js';
import type { Rule } from '../rows/options.js';
import { isList } from '../rows/table.js';

const MOST_ALPHAS = 10_000;

/** Values of α in any order, or how many to place from the data. */
export type Alphas = number | ArrayLike<number>;

/** Whether a value is a list of one or more numbers that all pass the test. */
export function isListOf(value: unknown, accepts: (entry: number) => boolean): boolean {
  const entries = isList(value) && value.length <= MOST_ALPHAS ? Array.from(value) : [];
  return entries.length > 0 && entries.every((entry) => typeof entry === 'number' && accepts(entry));
}

export const alphasRule: Rule = [
  `a count from 2 to ${MOST_ALPHAS}, or a list of up to that many numbers above 0 and up to 1e200`,
  (value) =>
    typeof value === 'number'
      ? Number.isInteger(value) && value >= 2 && value <= MOST_ALPHAS
      : isListOf(value, (alpha) => alpha > 0 && alpha <= 1e200),
];

function* gridOf(alphas: Alphas, ends: () => Steps<[greatest: number, least: number]>): Steps<Float64Array> {
  if (typeof alphas !== 'number') return Float64Array.from(alphas).sort().reverse();
  const [greatest, least] = yield* ends();
  if (!(greatest < 1e300 && least > 1e-300)) {
    throw new GramianError('OUT_OF_RANGE', 'The alphas that these data call for do not fit in float64. Rescale them.');
  }
  const step = (Math.log(least) - Math.log(greatest)) / (alphas - 1);
  const grid = tabulate(alphas, (index) => Math.exp(Math.log(greatest) + index * step));
  [grid[0], grid[alphas - 1]] = [greatest, least];
  return grid;
}

/** Bases whose functions differ in size only by how much of each the rows reach. */
const OF_ONE_SIZE = ['gaussian', 'sigmoid', 'bspline', 'fourier', 'randomFourier'];

/** The variances that a ridge is to be measured against, largest first. */
function* variancesOf(moments: Moments, basis: Basis, intercept: boolean): Steps<number[]> {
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

/**
 * From an α that flattens every coefficient to one that is a thousandth of one row, rounded out to powers of ten.
 * The Moments are the `callerMoments` of that basis.
 */
export function ridgeAlphas(
  moments: Moments,
  basis: Basis,
  intercept: boolean,
  alphas: Alphas = 50,
): Steps<Float64Array> {
  return gridOf(alphas, function* () {
    const sorted = yield* variancesOf(moments, basis, intercept);
    // The rows allow only so many eigenvalues, and the least of them is under the sum of the variances from there on.
    const last = Math.max(Math.min(sorted.length, moments.count - Number(intercept)) - 1, 0);
    const [widest, narrowest] = [sorted[0] ?? 1, sorted.slice(last).reduce((sum, variance) => sum + variance, 0) || 1];
    const weight = moments.weight.hi[0];
    // Standardised columns land exactly on a power of ten, where rounding would decide. The offset avoids that.
    const powerAbove = (value: number) => Number(`1e${Math.ceil(Math.log10(value) - 0.13)}`);
    return [powerAbove(100 * weight * widest), powerAbove((1e-4 * weight * narrowest) / moments.count)];
  });
}

/** As scikit-learn's: from the least α at which every coefficient is 0, down to a thousandth of that. */
export function elasticNetAlphas(
  moments: Moments,
  intercept: boolean,
  l1Ratio: number,
  alphas: Alphas = 100,
): Steps<Float64Array> {
  return gridOf(alphas, function* () {
    const { matrix, size } = (yield* systemOf(moments, { alpha: 0, intercept })).second;
    const steepest = largestMagnitude(matrix.hi.subarray(size * (size - 1), size * size - 1));
    // Raised past its own rounding, so that the first fit is exactly 0.
    const greatest = (steepest / l1Ratio) * (1 + 1e-15) || 1;
    return [greatest, greatest / 1000];
  });
}
