import type { Steps } from '../../base/steps.js';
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

/** Gives a solver for some α, largest first. What they have in common is worked out once. */
export type Solvers<Found extends Point = Point> = (alphas: Float64Array) => Steps<PathSolver<Found>>;

/** What the solvers need to know of a call. */
export interface SolverGoal {
  readonly intercept: boolean;
  /** For an elastic net: whether no coefficient may be under 0. */
  readonly positive?: boolean;
  readonly tolerance: number;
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
  /** One an α, up to the first that missed the tolerance. */
  readonly values: Value[];
  /** That of the worst. */
  readonly accuracy: Accuracy;
  /** The accuracy at the α that missed. */
  readonly miss?: Accuracy;
}

/** What `measure` makes of the solver's most accurate offer, which may still miss the tolerance. */
export function* bestAt<Found extends Point, Value>(
  solver: PathSolver<Found>,
  alpha: number,
  { tolerance, enough, signal }: Aim,
  measure: (point: Found, alpha: number) => Steps<Measured<Value>>,
): Steps<Measured<Value> | undefined> {
  signal?.throwIfAborted();
  yield;
  let best: Measured<Value> | undefined;
  for (const offer of solver.at(alpha, () => !!best && best.accuracy.error <= tolerance)) {
    const point = yield* offer;
    const found = point && (yield* measure(point, alpha));
    if (found && !(best && best.accuracy.error < found.accuracy.error)) best = found;
    if (best && best.accuracy.error <= enough) break;
  }
  return best;
}

/** Solves at each α and keeps what `measure` makes of it, so that no factorisation outlives its turn. Closes the solver. */
export function* walk<Found extends Point, Value>(
  solver: PathSolver<Found>,
  alphas: Iterable<number>,
  aim: Aim,
  measure: (point: Found, alpha: number) => Steps<Measured<Value>>,
): Steps<Walk<Value>> {
  const values: Value[] = [];
  let accuracy = EXACT;
  try {
    for (const alpha of alphas) {
      const best = yield* bestAt(solver, alpha, aim, measure);
      if (!best || best.accuracy.error > aim.tolerance) return { values, accuracy, miss: best?.accuracy ?? UNRESOLVED };
      values.push(best.value);
      accuracy = worse(accuracy, best.accuracy);
    }
    return { values, accuracy };
  } finally {
    solver.close?.();
  }
}
