import type { Steps } from '../../../base/steps.js';
import type { Noise } from '../../backend.js';
import type { PassSums, Summation } from '../accumulators/summation.js';

/** One rung's way to ZᵀZ. */
export interface Method {
  readonly summation: Summation;
  /** Turns the pass's sums into ZᵀZ, in place, and returns the noise that the rung measured. */
  finish?(pass: PassSums): Steps<Partial<Noise>>;
}

/**
 * What each column's rounding errors go by, after `randomizedAccumulator`: at least the norm of its largest block, and at
 * most its own, which serves where fourth powers have left the range of float64.
 */
export function blockSizes({ sizes, sums }: PassSums, scale?: Float64Array): Float64Array {
  return sizes.map((squares, j) =>
    squares > 1e-250 && squares < 1e300
      ? squares ** 0.25 / (scale?.[j] ?? 1)
      : Math.sqrt(sums.hi[j * sizes.length + j]),
  );
}
