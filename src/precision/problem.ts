// What the precision ladder needs to know of the problem that its Moments are for.

import type { Noise } from '../backend/backend.js';
import type { Design } from '../backend/design.js';
import { GramianError } from '../base/errors.js';
import { detached } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import type { Job } from '../job/job.js';
import type { Moments } from '../moments/moments.js';
import type { Dataset } from '../rows/dataset.js';
import type { Gathered } from './gather.js';

/** Rough coefficients, one row a target, and the root mean square of the residuals that they leave. */
export interface Guess {
  readonly anchor: Float64Array;
  readonly residuals: readonly number[];
}

/** A problem's solution from one set of Moments. */
export interface Attempt {
  readonly moments: Moments;
  readonly error: number;
  /** The error that it would have if its Moments had this noise. Infinite if it cannot tell. */
  errorUnder(noise: Noise): Steps<number>;
  /** What would help, where that lies in how the rows were given. */
  readonly advice?: string;
  /** Set if it meets the tolerance but would still gain from a higher rung. */
  readonly wantsMore?: boolean;
  /** The error that one float64 pass over the rows would leave, given this noise. */
  refinedErrorUnder?(noise: Noise): Steps<number>;
  guess?(): Guess;
  refine?(design: Design, job: Job): Promise<this>;
}

export interface Problem<Solution extends Attempt> {
  /** `small` jobs are cheap enough to aim well beyond the tolerance. */
  solve(moments: Moments, small: boolean, parts?: Gathered['parts']): Steps<Solution>;
  /**
   * Divides rows among a fixed number of parts, whose Moments `solve` then receives, except for a sample. `firstRow`
   * is given for a piece of a stream. The solutions of such a problem must offer neither `guess` nor `refine`.
   */
  split?(data: Dataset, firstRow?: number): Steps<Dataset[]>;
  /** The rows a column from which it pays to solve a sample first. */
  readonly rowsToRepayPilot: number;
  /** With no sample, the factor by which the solve is presumed to magnify the Moments' rounding. */
  readonly magnification: number;
}

/** Throws unless a solution meets the tolerance. `remedy` says what would help. */
export function requireAccuracy({ error, moments, advice }: Attempt, tolerance: number, remedy: string): void {
  if (error <= tolerance) return;
  const found = error < 1 ? `an error of up to ${error.toExponential(1)}` : 'no correct digit';
  const message = `In ${moments.precision} precision the result has ${found}, and the tolerance is ${tolerance.toExponential()}.`;
  throw new GramianError('ACCURACY', `${message} ${advice ?? remedy}`, { moments: detached(moments) });
}
