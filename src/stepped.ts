// Long calculations are written once, as steps. Callers that can wait take the steps, and the rest just call them.
import { finish, inStretches, ready, type Steps } from './steps.js';

/** Simple operations that take about a millisecond. */
export const STEP_WORK = 2 ** 18;

export interface Stepped<Args extends unknown[], Result> {
  (...args: Args): Result;
  readonly inSteps: (...args: Args) => Steps<Result>;
}

export function stepped<Args extends unknown[], Result>(
  inSteps: (...args: Args) => Steps<Result>,
): Stepped<Args, Result> {
  const call = (...args: Args) => finish(inSteps(...args));
  call.inSteps = inSteps;
  return call;
}

/** The steps of a call. A function that has none is called at once. */
export function stepsOf<Args extends unknown[], Result>(call: (...args: Args) => Result, ...args: Args): Steps<Result> {
  return (call as Partial<Stepped<Args, Result>>).inSteps?.(...args) ?? ready(call(...args));
}

/** Calls `each` for every index under `count`, where a call takes about `work` operations. */
export function inTurn(count: number, work: number, each: (index: number) => void): Steps<void> {
  const stretch = (start: number, end: number) => {
    for (let index = start; index < end; index++) each(index);
  };
  return inStretches(count, stretch, Math.ceil(STEP_WORK / (work + 1)));
}
