// What every penalised call shares: it is a task on Moments, which come from rows or from the caller.

import { GramianError, showValue } from '../base/errors.js';
import { finish, mapSteps, type Steps } from '../base/steps.js';
import { type Basis, basisRule } from '../basis/basis.js';
import { DEFAULT_TOLERANCE, type FitOptions, fitRules, toleranceRule } from '../job/options.js';
import { momentsFor } from '../moments/change-levels.js';
import { mergeMoments } from '../moments/merge.js';
import { checkMoments, type Moments } from '../moments/moments.js';
import type { OpenRows } from '../precision/open.js';
import { type Attempt, bestOf, requireAccuracy } from '../precision/problem.js';
import { SMALL_FIT_ERROR } from '../regression/penalty/descent-fit.js';
import type { Accuracy } from '../regression/penalty/point.js';
import type { Aim } from '../regression/penalty/walk.js';
import type { Signature } from '../rows/call.js';
import { aBoolean, checkOptions, type Rules } from '../rows/options.js';
import { type FoldOptions, type Folds, foldsOf } from './folds.js';

/** Options of every penalised fit, from rows or from Moments. */
export interface PenalisedOptions {
  /** Whether to fit an intercept, which is never penalised. The default is true. */
  intercept?: boolean;
  /** Penalises each coefficient times its column's deviation, so that units do not matter. The default is false. */
  scale?: boolean;
  /** The largest relative error that the result may have. The default is 1e-6. */
  tolerance?: number;
}

/** Further options of a penalised fit that reads rows. */
export interface RowOptions extends FitOptions {
  /** The basis functions φ. The default is the columns of x. */
  basis?: Basis;
}

export const penalisedRules: Rules<PenalisedOptions> = {
  intercept: aBoolean,
  scale: aBoolean,
  tolerance: toleranceRule,
};

export function signatureOf<Options extends RowOptions>(
  caller: string,
  own: Rules<Omit<Options, keyof RowOptions>>,
): Signature<Options> {
  return { caller, rules: { ...own, basis: basisRule, ...fitRules } as Rules<Options>, target: 'required' };
}

export interface Inputs extends Aim {
  readonly moments: Moments;
  /** Absent for a sample of the rows, whose result nobody asks for. */
  readonly parts?: readonly Moments[];
  readonly intercept: boolean;
  readonly scale?: boolean;
  readonly positive?: boolean;
  readonly small: boolean;
}

export interface Outcome<Result> extends Accuracy, Pick<Attempt, 'guess' | 'wantsMore'> {
  /** Only for an outcome within the tolerance, once its Moments' diagnostics are complete. */
  result(): Steps<Result>;
  /** As an `Attempt`'s. */
  resolvedPart?(): Steps<Outcome<Result>>;
}

export interface Task<Result> {
  run(inputs: Inputs): Steps<Outcome<Result>>;
  /** Whether it solves at many α, which makes a sample dear and 13 digits out of reach. */
  readonly isPath: boolean;
  readonly takesSeveralTargets?: boolean;
  /** What to try where rows miss the tolerance. */
  readonly remedy?: string;
}

/** The estimate that a small job's path aims at. */
const SMALL_PATH_ERROR = 1e-9;

/** The outcome of a sample, or of Moments that miss the tolerance. It has no result. */
export function outOfReach({ error, errorUnder }: Accuracy): Outcome<never> {
  return { error, errorUnder, result: undefined as never };
}

/** Applies a change to an outcome, and to the part that it may fall back on. */
export function mapOutcome<From extends { resolvedPart?(): Steps<From> }, To>(
  from: From,
  change: (from: From) => To,
): To & { resolvedPart?(): Steps<never> } {
  const part = from.resolvedPart?.bind(from);
  return { ...change(from), resolvedPart: part && (() => mapSteps(part(), change) as Steps<never>) };
}

export function checkFlatTarget(caller: string, flat: boolean | undefined): void {
  if (flat) return;
  const message = `${caller} takes one target, as a flat y or a single name, since each needs a penalty of its own.`;
  throw new GramianError('SHAPE', message, { option: 'target' });
}

function checkTargets(caller: string, task: Task<unknown>, targets: number): void {
  if (targets === 0) throw new GramianError('SHAPE', 'These Moments have no target. Pass y to accumulate().');
  if (targets === 1 || task.takesSeveralTargets) return;
  throw new GramianError('SHAPE', `${caller} fits one target, and y has ${targets}. Call it once for each.`);
}

function* attempt<Result>(
  task: Task<Result>,
  options: PenalisedOptions & Pick<FitOptions, 'signal'> & Pick<Inputs, 'positive'>,
  moments: Moments,
  parts?: readonly Moments[],
  small = false,
): Steps<Attempt & Outcome<Result>> {
  const { intercept = true, scale, positive, tolerance = DEFAULT_TOLERANCE, signal } = options;
  const enough = small ? Math.min(tolerance, task.isPath ? SMALL_PATH_ERROR : SMALL_FIT_ERROR) : tolerance;
  const outcome = yield* task.run({
    moments,
    parts,
    intercept,
    scale,
    positive,
    tolerance,
    enough,
    signal,
    small,
  });
  return mapOutcome(outcome, (each) => ({
    ...each,
    moments,
    wantsMore: each.wantsMore || (small && each.error > enough),
  }));
}

function withRowsInEach(parts: readonly (Moments | undefined)[], { labels }: Folds): readonly Moments[] {
  const empty = parts.indexOf(undefined);
  if (empty < 0) return parts as Moments[];
  const message = `Fold ${showValue(labels[empty])} has no row that counts. Use fewer folds, or shuffle.`;
  throw new GramianError('NO_ROWS', message, { option: 'folds' });
}

export async function runOnRows<Result>(
  caller: string,
  { options, design, job, solve }: OpenRows<PenalisedOptions & RowOptions>,
  task: Task<Result>,
  folding?: FoldOptions,
): Promise<Result> {
  const folds = folding && (await job.run(foldsOf(folding, design.width - 1)));
  checkTargets(caller, task, design.targets);
  const solution = await solve({
    solve: (moments: Moments, small: boolean, parts?: readonly (Moments | undefined)[]) => {
      if (parts) folds?.checkEnd?.();
      return attempt(task, options, moments, parts && folds && withRowsInEach(parts, folds), small);
    },
    split: folds?.split,
    searches: task.isPath,
    rowsToRepayPilot: task.isPath ? Number.POSITIVE_INFINITY : 0,
    magnification: 1000,
  });
  const remedy =
    'The problem is too ill-conditioned: raise the penalty or the tolerance, or centre x and pass { scale: true }.';
  requireAccuracy(solution, options.tolerance ?? DEFAULT_TOLERANCE, task.remedy ?? remedy);
  return job.run(solution.result());
}

/** `given` is the Moments of all the rows, or a list with those of each fold. */
export function runOnMoments<Options extends PenalisedOptions, Result>(
  { caller, rules, takes }: { caller: string; rules: Rules<Options>; takes: 'whole' | 'folds' | 'either' },
  given: Moments | readonly Moments[],
  options: Options,
  taskOf: (options: Options) => Task<Result>,
): Result {
  const parts: Moments[] | undefined = takes !== 'whole' && Array.isArray(given) ? given : undefined;
  if (parts ? parts.length < 2 : takes === 'folds') {
    throw new GramianError('SHAPE', `${caller} takes a list with the Moments of each of two or more folds.`);
  }
  const whole = parts ? mergeMoments(parts) : (given as Moments);
  checkMoments('moments', whole);
  checkOptions(caller, options, rules);
  const task = taskOf(options);
  checkTargets(caller, task, whole.targets);
  const { tolerance = DEFAULT_TOLERANCE } = options;
  const folds = parts?.map((part) => momentsFor(part, options));
  const solution = finish(bestOf(finish(attempt(task, options, momentsFor(whole, options), folds)), tolerance));
  const remedy = 'Accumulate again with a smaller tolerance, or solve with a larger alpha or tolerance.';
  requireAccuracy(solution, tolerance, remedy);
  return finish(solution.result());
}
