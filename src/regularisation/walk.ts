import type { Steps } from '../base/steps.js';
import { type Accuracy, EXACT, type Point, UNRESOLVED, worse } from './point.js';

export interface PathSolver<Found extends Point> {
  /**
   * Offers solutions at one α, each dearer and more careful than the last. α falls from call to call.
   * `isMet` says whether one of them has met the tolerance.
   */
  at(alpha: number, isMet: () => boolean): Iterable<Steps<Found | undefined>>;
  /** Gives back its memory. Its points can solve nothing after that. */
  close?(): void;
}

/** What the solvers need to know of a call. */
export interface SolverGoal {
  readonly intercept: boolean;
  readonly tolerance: number;
  /** As in `CallerMoments`. */
  readonly hasPowers: boolean;
}

export interface Aim {
  readonly tolerance: number;
  /** The error at which a more careful solver is no longer tried. It is at most the tolerance. */
  readonly enough: number;
  readonly signal?: AbortSignal;
}

export interface Measured<Value> {
  readonly value: Value;
  readonly accuracy: Accuracy;
}

export interface Walk<Value> {
  /** One an α, unless the walk ended at one that missed the tolerance. */
  readonly values: Value[];
  /** That of the worst. */
  readonly accuracy: Accuracy;
}

/** Solves at each α and keeps what `measure` makes of it, so that no factorisation outlives its turn. Closes the solver. */
export function* walk<Found extends Point, Value>(
  solver: PathSolver<Found>,
  alphas: Iterable<number>,
  { tolerance, enough, signal }: Aim,
  measure: (point: Found) => Steps<Measured<Value>>,
): Steps<Walk<Value>> {
  const values: Value[] = [];
  let worst = EXACT;
  try {
    for (const alpha of alphas) {
      signal?.throwIfAborted();
      yield;
      let best: Measured<Value> | undefined;
      for (const offer of solver.at(alpha, () => !!best && best.accuracy.error <= tolerance)) {
        const point = yield* offer;
        const found = point && (yield* measure(point));
        if (found && !(best && best.accuracy.error < found.accuracy.error)) best = found;
        if (best && best.accuracy.error <= enough) break;
      }
      if (!best || best.accuracy.error > tolerance) return { values, accuracy: best?.accuracy ?? UNRESOLVED };
      values.push(best.value);
      worst = worse(worst, best.accuracy);
    }
    return { values, accuracy: worst };
  } finally {
    solver.close?.();
  }
}
