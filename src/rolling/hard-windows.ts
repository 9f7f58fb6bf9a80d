// The general solver's part in a rolling fit: windows that are dependent, ill-conditioned or extreme.

import { plainDesign } from '../backend/design.js';
import { survey } from '../backend/survey.js';
import { GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import { identity } from '../basis/identity.js';
import { momentsOfRecord } from '../batched/moments.js';
import { relationsIn } from '../batched/relations.js';
import type { WideSums } from '../batched/sums.js';
import type { Job } from '../job/job.js';
import { solveToTolerance } from '../precision/loop.js';
import { bestOf, type Problem, requireAccuracy } from '../precision/problem.js';
import { wholeSource } from '../precision/source.js';
import type { Combination } from '../regression/combinations.js';
import type { LinearModel } from '../regression/model.js';
import type { Solution } from '../regression/solution.js';
import { toModel } from '../regression/to-model.js';
import { Route } from '../routing/route.js';
import type { Dataset } from '../rows/dataset.js';
import { sliceOf, tablesOfRows } from '../rows/subset.js';
import { TOTAL } from './window-sums.js';

const REMEDY = 'Raise the tolerance, use fewer columns, or add a ridge with alpha.';

export interface Window {
  readonly data: Dataset;
  readonly start: number;
  readonly last: number;
}

function momentsOf({ data, start, last }: Window, wide: WideSums) {
  const [rows, count] = [last + 1 - start, wide.count(TOTAL)];
  const tables = tablesOfRows(data, rows, (index) => start + index, rows);
  const own = { ...data, ...tables, rows, zeroWeights: rows - count, logWeight: wide.logWeight(TOTAL) };
  return momentsOfRecord(plainDesign(own, identity()), wide, TOTAL);
}

/** The window's model and the relations among its columns, if its wide sums are enough for all but the residual sum. */
export function* fitFromSums(
  window: Window,
  sums: WideSums,
  problem: Problem<Solution>,
  tolerance: number,
): Steps<{ model: LinearModel; relations?: readonly Combination[] } | undefined> {
  if (!sums.isInRange(TOTAL)) return undefined;
  try {
    const solution = yield* bestOf(yield* problem.solve(yield* momentsOf(window, sums), false), tolerance);
    const isEnough = solution.error <= tolerance && !solution.solved?.undecided;
    if (!isEnough) return undefined;
    return { model: (yield* toModel(solution)) as LinearModel, relations: relationsIn(solution) };
  } catch (error) {
    // A fit of the rows will have a better shift, or else the same fault.
    if (error instanceof GramianError) return undefined;
    throw error;
  }
}

/** The window's model, as `fitLinear` finds it. This alone costs more for a longer window. */
export async function fitFromRows({ data, start, last }: Window, problem: Problem<Solution>, job: Job) {
  try {
    const design = survey(plainDesign(await job.run(sliceOf(data, start, last + 1)), identity()), false);
    const solution = await solveToTolerance(wholeSource({ design, job }), problem, new Route(), job);
    requireAccuracy(solution, job.tolerance, REMEDY);
    return (await job.run(toModel(solution))) as LinearModel;
  } catch (error) {
    if (!(error instanceof GramianError)) throw error;
    const message = `The window of rows ${start} to ${last} could not be fitted. ${error.message}`;
    throw new GramianError(error.code, message, { ...error, row: last });
  }
}
