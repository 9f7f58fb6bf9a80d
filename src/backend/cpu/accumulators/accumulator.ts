import type { WideArray } from '../../../base/wide.js';
import type { Stager } from '../../../rows/stager.js';
import type { Frames } from '../../frames.js';
import type { Totals } from './totals.js';

/** What a step returns if it did some of a wide block's work, so that the thread can pause before the rest. */
export const UNFINISHED = -1;

/** One summation's arithmetic, on one thread. Rows come in runs, and the totals are folded after each. */
export interface Accumulator {
  readonly stager: Stager;
  readonly frames?: Frames;
  readonly totals: Totals;
  /** Set if float64 holds its sums exactly, so that runs need no fold. */
  readonly exact?: boolean;
  /** Set if only the high parts of its totals are wanted. */
  readonly rounded?: boolean;
  /** A view of any wide sums that it keeps beside its totals. They are whole between runs. */
  further?(): WideArray;
  /** For a summation with outputs: where those of the rows to come go, one row after another. */
  writeTo?(output?: Float64Array): void;
  startRun?(firstRow: number): void;
  /** Adds the run's next block to the totals, and returns its rows or `UNFINISHED`. */
  addNext(): number;
  endRun?(): void;
}
