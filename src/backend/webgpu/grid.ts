// The size of a kernel's work, by which a session cuts it into dispatches and submissions.
import { RUN_ROWS } from '../rounding.js';

/** A line of workgroups of 64 threads. `work` is the time that each takes, in the instructions of a Gram kernel. */
export interface Grid {
  readonly groups: number;
  readonly work: number;
}

/** To read a value and take one step with it in shaders/lib/real.wgsl, which unlike a Gram kernel runs near the peak. */
export const VALUE_WORK = 40;

/** To take a total out of fixed point, or to find a root or a reciprocal. */
export const WIDE_WORK = 10 * VALUE_WORK;

export function threads(count: number, workOfEach: number): Grid {
  return { groups: Math.ceil(count / 64), work: 64 * workOfEach };
}

/** For a shader that includes lib/runs.wgsl. */
export function runs(rows: number, width: number, workOfValue = VALUE_WORK): Grid {
  return threads(Math.ceil(rows / RUN_ROWS) * width, Math.min(rows, RUN_ROWS) * workOfValue);
}
