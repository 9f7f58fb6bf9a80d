// Exact sums for x that holds bytes, or bytes divided by 255, whatever type it comes in.

import { clamp, EPSILON_64 } from '../../../base/numbers.js';
import { inTurn } from '../../../base/steps.js';
import { Wide } from '../../../base/wide.js';
import { Stager } from '../../../rows/stager.js';
import { sampleOf } from '../../../rows/subset.js';
import { withWorkspace } from '../../../simd/workspace.js';
import type { GramMethod } from '../../backend.js';
import type { Design } from '../../design.js';
import { summingNoise } from '../../rounding.js';
import { NotBytes } from '../accumulators/gram.js';
import { sumRows } from '../threads/sum-rows.js';
import { denseCost, gramOf, LEAST_NARROWED_WIDTH } from './dense.js';

const DIVISORS = [1, 255];
const SAMPLE_ROWS = 64;

/** What x seems to be bytes divided by, going by a sample. */
function byteDivisor({ data, program, width }: Design): number | undefined {
  if (program || data.y || data.weights) return undefined;
  return DIVISORS.find((divisor) =>
    withWorkspace((space) => {
      const stager = new Stager(space, sampleOf(data, SAMPLE_ROWS), width);
      let exact = 1;
      const check = (rows: number) => {
        exact = space.kernels.toBytes(stager.x, rows * data.x.cols, divisor);
      };
      while (exact && stager.readSlab(check));
      return exact;
    }),
  );
}

/** The sums are exact, which leaves the solver's own rounding. */
const ROUNDING = 1e-30;

export const byteMethod: GramMethod = {
  precision: 'i8',
  suits: (design) => design.width >= LEAST_NARROWED_WIDTH && byteDivisor(design) !== undefined,
  cost: (design) => denseCost(design, 0.25),
  rounding: () => ROUNDING,
  forecast: (_, __, deviation) => summingNoise(ROUNDING, deviation),
  async run(given, job) {
    const { width, features } = given;
    const divisor = byteDivisor(given) as number;
    // The shift must be a byte over the divisor too. A constant column's is one already.
    const design = { ...given, shift: given.shift.map((by) => clamp(Math.round(by * divisor), -128, 255) / divisor) };
    const pass = await sumRows(design, { kind: 'i8', divisor }, job).catch((error) => {
      if (!(error instanceof NotBytes)) throw error;
    });
    if (!pass) return undefined;
    const { sums, peak } = pass;
    const value = new Wide();
    // Only the last column, of ones, was not multiplied by the divisor.
    const [once, twice] = [divisor, divisor * divisor].map((unit) => new Wide(1).divide(unit));
    const divide = (i: number) => {
      const { hi, lo } = i < features ? twice : once;
      for (let at = i * width, end = at + Math.min(i + 1, features); at < end; at++)
        value.load(sums, at).multiply(hi, lo).store(sums, at);
    };
    await job.run(inTurn(divisor > 1 ? width : 0, 4 * width, divide));
    // x and its shift are the quotients, rounded, and those are at most 1.
    const rounding = divisor > 1 ? 2 * EPSILON_64 * Math.sqrt(sums.hi[width * width - 1]) : 0;
    const values = peak.map((size, j) => (size && j < features ? rounding : 0));
    return gramOf(design, pass, { products: ROUNDING, values });
  },
};
