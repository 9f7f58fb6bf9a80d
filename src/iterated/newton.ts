// Newton's method on deviance + α‖w‖². A step that raises the objective is cut short and tried again.

import type { Loss } from '../backend/link.js';
import { clamp } from '../base/numbers.js';
import { widen } from '../base/wide.js';
import { DEFAULT_TOLERANCE } from '../job/options.js';
import { norm } from '../linalg/dense.js';
import { penalisedCoefficients, type System } from '../regression/system.js';
import { productWith, Reach } from './change.js';
import { combined, type Estimate, estimateOf } from './estimate.js';
import type { Found, Reweighting, Step } from './reweighting.js';

/** The error that a step far from the optimum may have. */
const ROUGH = 1e-2;
/** The objective may rise by this share, which its rounding could explain. */
const SLACK = 1e-9;

export interface Objective {
  readonly loss: Loss;
  readonly alpha: number;
  /** What the link's loss exceeds the deviance by. */
  readonly perfectLoss: number;
  /** A safe estimate and its loss, to start again from if the first is worse. */
  readonly fallback: { readonly estimate: Estimate; readonly loss: number };
}

export interface Iterate extends Step {
  readonly solution: Found;
  /** Where its step leads. */
  readonly next: Estimate;
  readonly move: Estimate;
  readonly reach: Float64Array;
  /** The size of that step, which is about the error of `from`. */
  readonly change: number;
  /** Its part in η alone. */
  readonly fitted: number;
  /** The loss that the step is expected to save. */
  readonly saving: number;
}

/** A looser tolerance would save one pass at most, and could take the steady steps of separated classes for the end. */
export function toleranceOf({ job }: Reweighting): number {
  return Math.min(job.tolerance, DEFAULT_TOLERANCE);
}

export function penaltyAt({ weights }: Estimate, alpha: number, units: Pick<System, 'powers' | 'scales'>): number {
  return alpha && alpha * norm(penalisedCoefficients(units, widen(weights)).hi) ** 2;
}

/** Only the last step needs all its digits. Each is about the square of the one before. */
export function aimAfter(change: number, tolerance: number): number {
  return change ** 2 < 30 * tolerance ? tolerance : clamp(change ** 2, tolerance, ROUGH);
}

/** Undefined if the step has no solution. */
export async function iterateOf(step: Step, reach: Reach, { job }: Reweighting): Promise<Iterate | undefined> {
  const { solution, moments, from, yardstick } = step;
  if (!solution || !Number.isFinite(step.error)) return undefined;
  const { system, fits } = solution.solved;
  const next = estimateOf(system, fits[0]);
  const move = combined(-1, from, 1, next);
  reach.widen(system);
  const { fitted, coefficients } = await job.run(reach.of(move, next, moments, yardstick));
  const saving = 2 * productWith(moments, 0, move) - moments.weight.hi[0] * (fitted * yardstick) ** 2;
  const change = Math.max(fitted, solution.coversCoefficients ? coefficients : 0);
  return { ...step, solution, next, move, reach: reach.values, change, fitted, saving };
}

/** Yields after each pass: its iterate, or undefined if it was a step too far. It ends if a step cannot be solved. */
export async function* newtonSteps(
  rows: Reweighting,
  { loss, alpha, perfectLoss, fallback }: Objective,
  start: Estimate,
  expectedChange = 1,
): AsyncGenerator<Iterate | undefined, void> {
  const [tolerance, reach] = [toleranceOf(rows), new Reach()];
  // A deviance far under that of no model at all is lost in the rounding of its terms.
  const sizeOfLoss = (value: number) => Math.max(value - perfectLoss, 1e-7 * fallback.loss);
  let [from, bound, aim] = [start, fallback.loss, aimAfter(expectedChange, tolerance)];
  let last: Iterate | undefined;
  for (;;) {
    const exact = aim === tolerance ? { sizeOfLoss } : {};
    const step = await rows.step({ from, loss, alpha, aim, ceiling: 2 * bound + Number.MIN_VALUE, ...exact });
    const objective = step.loss + penaltyAt(from, alpha, step.solution?.solved.system ?? rows);
    const isWorse = objective - step.lossError > bound * (1 + SLACK) + (last?.lossError ?? 0);
    if (isWorse && (last || from !== fallback.estimate)) {
      const kept = step.solution ? 0.5 : 0.1;
      [from, bound] = last ? [combined(1 - kept, last.from, kept, from), bound] : [fallback.estimate, Number.MAX_VALUE];
      yield undefined;
      continue;
    }
    last = await iterateOf(step, reach, rows);
    if (!last) return;
    yield aim === tolerance
      ? last
      : { ...last, error: Math.max(last.error, step.lossError / sizeOfLoss(step.loss) || 0) };
    if (aim === tolerance && last.error > tolerance && last.change < last.error) return;
    [from, bound, aim] = [last.next, objective, aimAfter(last.change, tolerance)];
  }
}
