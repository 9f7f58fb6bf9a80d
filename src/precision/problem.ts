// What the precision loop needs to know of the problem that its Moments are for.

import type { Backend, Noise } from '../backend/backend.js';
import { GramianError } from '../base/errors.js';
import { detached } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import type { Moments } from '../moments/moments.js';
import type { Dataset } from '../rows/dataset.js';
import type { Chunk, Pass } from './source.js';

/** Rough coefficients, one row a target, and the root mean square of the residuals that they leave. */
export interface Guess {
  readonly anchor: Float64Array;
  readonly residuals: readonly number[];
}

/** A pass that measures a solution's residuals, and corrects it by them. */
export interface Refinement<Solution> extends Pick<Pass, 'basis'> {
  /** Whether it needs what only the CPU has: arithmetic beyond float64, or basis functions to the last digit. */
  readonly needsCpu: boolean;
  add(chunk: Chunk, backend: Backend): Promise<void>;
  finish(): Steps<Solution>;
}

/** A problem's solution from one set of Moments. */
export interface Attempt {
  readonly moments: Moments;
  readonly error: number;
  /** The error that it would have if its Moments had this noise. Infinite if it cannot tell. */
  errorUnder(noise: Noise): Steps<number>;
  /** What would help, where that lies in how the rows were given. */
  readonly advice?: string;
  /** Set if it meets the tolerance but would still gain from a finer method. */
  wantsMore?: boolean;
  guess?(): Guess;
  /** The error that `refine` would leave, if its Moments had this noise. */
  refinedErrorUnder?(noise: Noise): Steps<number>;
  refine?(): Steps<Refinement<this>>;
  /** For Moments that miss the tolerance and cannot be bettered: as much of the solution as they do resolve. */
  resolvedPart?(): Steps<this>;
}

/** The Moments of each part of a split problem. A part in which no row counts has none. */
export type Parts = readonly (Moments | undefined)[];

export interface Problem<Solution extends Attempt> {
  /** `small` jobs are cheap enough to aim well beyond the tolerance. */
  solve(moments: Moments, small: boolean, parts?: Parts): Steps<Solution>;
  /**
   * Divides rows among a fixed number of parts, whose Moments `solve` then receives, except for a sample. `firstRow`
   * is given for a piece of a stream. The solutions of such a problem must offer neither `guess` nor `refine`.
   */
  split?(data: Dataset, firstRow?: number): Steps<Dataset[]>;
  /** Set if it searches down to the tightest fit of all the rows, which a stream's first rows cannot foretell. */
  readonly searches?: boolean;
  /** The rows a column from which it pays to solve a sample first. */
  readonly rowsToRepayPilot: number;
  /** With no sample, the factor by which the solve is presumed to magnify the Moments' rounding. */
  readonly magnification: number;
}

/** For an attempt whose Moments cannot be bettered. */
export function* bestOf<Solution extends Attempt>(attempt: Solution, tolerance: number): Steps<Solution> {
  return attempt.error <= tolerance || !attempt.resolvedPart ? attempt : yield* attempt.resolvedPart();
}

/** Throws unless a solution meets the tolerance. `remedy` says what would help. */
export function requireAccuracy({ error, moments, advice }: Attempt, tolerance: number, remedy: string): void {
  if (error <= tolerance) return;
  const found = error < 1 ? `an error of up to ${error.toExponential(1)}` : 'no correct digit';
  const message = `In ${moments.precision} precision the result has ${found}, and the tolerance is ${tolerance.toExponential()}.`;
  throw new GramianError('ACCURACY', `${message} ${advice ?? remedy}`, { moments: detached(moments) });
}
