// Exact sums for x that holds bytes, or bytes divided by 255, whatever type it comes in.

import { clamp, EPSILON_64 } from '../../../base/numbers.js';
import { inTurn } from '../../../base/steps.js';
import { Wide } from '../../../base/wide.js';
import { Stager } from '../../../rows/stager.js';
import { sampleOf } from '../../../rows/subset.js';
import { withWorkspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import type { Method } from './block-sizes.js';

const DIVISORS = [1, 255];
const SAMPLE_ROWS = 64;

/** What x seems to be bytes divided by, going by a sample. */
export function byteDivisor({ data, program, width }: Design): number | undefined {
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

/** The nearest shift that is a byte over the divisor. A constant column's is one already. */
export function byteShift(shift: Float64Array, divisor: number): Float64Array {
  return shift.map((by) => clamp(Math.round(by * divisor), -128, 255) / divisor);
}

/** The design's shift must come from `byteShift`. */
export function byteMethod({ width, features }: Design, divisor: number): Method {
  return {
    summation: { kind: 'i8', divisor },
    *finish({ sums, peak }) {
      const value = new Wide();
      const unit = (j: number) => (j < features ? divisor : 1);
      yield* inTurn(divisor > 1 ? width : 0, 4 * width, (i) => {
        for (let j = 0; j <= i; j++)
          value
            .load(sums, i * width + j)
            .divide(unit(i) * unit(j))
            .store(sums, i * width + j);
      });
      // x and its shift are the quotients, rounded, and those are at most 1.
      const rounding = divisor > 1 ? 2 * EPSILON_64 * Math.sqrt(sums.hi[width * width - 1]) : 0;
      return { values: peak.map((size, j) => (size && j < features ? rounding : 0)) };
    },
  };
}
