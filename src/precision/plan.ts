// The policy: take the cheapest method whose forecast meets the tolerance. A wrong forecast costs time, never accuracy.

import type { Backend, GramMethod } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import type { Design } from '../backend/design.js';
import { F64_ERROR } from '../backend/rounding.js';
import { tabulate } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { shortfall } from '../routing/route.js';
import { hasColumnsOf, usableGuess, withHints } from './hints.js';
import type { Attempt, Guess } from './problem.js';

/** Limits on a method's rounding, which must be under them. */
export const FLOAT64 = 1.01 * F64_ERROR;
export const BEYOND_FLOAT64 = 0.99 * F64_ERROR;
export const DECIDES_RANK = RANK_THRESHOLD ** 2;

/** A refining pass, in multiply-adds for each value. */
const REFINING_WORK = 24;

/** What the next choice of a method goes by. */
export interface Guide {
  /** The columns and the number of rows to forecast for. */
  readonly shape: Design;
  /** The error that a forecast must not exceed. */
  readonly aim: number;
  readonly limit: number;
  /** With no attempt, the factor by which the solve is presumed to magnify the Moments' rounding. */
  readonly magnification: number;
  /** Whether a pass may lean on the attempt. That can go wrong, and then takes another pass. */
  readonly mayUseHints: boolean;
  /** The latest solution: of a sample, of a stream's rows so far, or of all the rows. */
  readonly attempt?: Attempt;
  /** If it is of all the rows, the coarsest method that summed them. */
  readonly fellShort?: Plan;
}

export interface Plan {
  readonly backend: Backend;
  readonly method: GramMethod;
  readonly guide: Guide;
  /** Set if the targets are to be anchored. */
  readonly guess?: Guess;
}

export function roundingOf({ method, guide }: Plan): number {
  return method.rounding(guide.shape);
}

/** The limit for the next method, once this plan's Moments have not been enough. */
export function limitAfter(plan: Plan, { error }: Attempt): number {
  const rounding = 0.99 * roundingOf(plan);
  // What float64 cannot solve at all most often has dependent columns.
  return Math.min(rounding, !Number.isFinite(error) && rounding < FLOAT64 ? DECIDES_RANK : FLOAT64);
}

function limitOn(backend: Backend, { limit, attempt, fellShort }: Guide): number {
  if (!attempt || !fellShort) return limit;
  // One backend's methods are not ranked among another's where a forecast can do better.
  const byForecast = fellShort.backend !== backend && Number.isFinite(attempt.error) && !attempt.wantsMore;
  return Math.min(limit, byForecast ? FLOAT64 : limitAfter(fellShort, attempt));
}

/** The methods that may sum this design, cheapest first. */
export function candidatesOf(backend: Backend, guide: Guide, design: Design): GramMethod[] {
  const limit = limitOn(backend, guide);
  const hinted = withHints(design, guide);
  const methods = backend.methods.filter((method) => method.rounding(guide.shape) < limit && method.suits(hinted));
  return methods.sort((a, b) => a.cost(design) - b.cost(design));
}

function forecast({ method, guide, guess }: Plan, { moments }: Attempt) {
  const { features, targets, covariance, mean } = moments;
  const size = features + targets;
  // The sample's own fit is better than its guess will be on all the rows.
  const deviation = tabulate(size, (j) =>
    guess && j >= features ? 1.6 * guess.residuals[j - features] : Math.sqrt(covariance.hi[j * (size + 1)]),
  );
  return { ...method.forecast(guide.shape, mean.hi, deviation), anchor: guess?.anchor };
}

/** Each method by itself, anchored, and followed by a refining pass, as far as those apply, cheapest first. */
function optionsOf(plans: readonly Plan[], attempt: Attempt, design: Design) {
  return plans
    .flatMap((plan) => {
      const { backend, method, guide } = plan;
      const cost = method.cost(design);
      const options = [{ plan, cost, errorUnder: attempt.errorUnder }];
      // An anchor spares a target the rounding of 32 bits. After a whole pass, a refinement does that for less.
      const coarse = method.precision === 'f32' || (method.precision === 'i32' && !guide.fellShort);
      const mayAnchor = guide.mayUseHints && coarse && hasColumnsOf(attempt.moments, design);
      const guess = mayAnchor && usableGuess(attempt, design);
      if (guess) options.push({ plan: { ...plan, guess }, cost, errorUnder: attempt.errorUnder });
      if (guide.mayUseHints && backend === cpu && attempt.refinedErrorUnder)
        options.push({ plan, cost: cost + REFINING_WORK * design.width, errorUnder: attempt.refinedErrorUnder });
      return options;
    })
    .sort((a, b) => a.cost - b.cost);
}

/** Throws the GPU's shortfall if it has no promising method. The CPU then takes its finest. */
export function* choosePlan(backend: Backend, guide: Guide, design: Design, unsuited: GramMethod[] = []): Steps<Plan> {
  const { attempt, aim, magnification } = guide;
  const methods = candidatesOf(backend, guide, design).filter((method) => !unsuited.includes(method));
  const plans = methods.map((method): Plan => ({ backend, method, guide }));
  if (attempt && Number.isFinite(attempt.error)) {
    for (const { plan, errorUnder } of optionsOf(plans, attempt, design))
      if ((yield* errorUnder(forecast(plan, attempt))) <= aim) return plan;
  } else {
    const presumed = plans.find((plan) => roundingOf(plan) < FLOAT64 || magnification * roundingOf(plan) <= aim);
    if (presumed) return presumed;
  }
  if (backend !== cpu)
    throw shortfall(guide.fellShort?.method.precision ?? 'i64', guide.fellShort && attempt?.error, aim);
  return { backend, method: cpu.methods[cpu.methods.length - 1], guide };
}
