import type { Precision } from '../backend/diagnostics.js';
import { GramianError } from '../base/errors.js';
import { Job } from '../job/job.js';
import type { LinearModel, MultiLinearModel } from '../regression/model.js';
import { asGiven } from '../rows/as-given.js';
import { type FitArguments, type MultiFitArguments, readCall, splitArguments } from '../rows/call.js';
import { toColumns } from '../rows/columns.js';
import { invalidOption } from '../rows/options.js';
import { keyColumnsOf } from '../rows/selection.js';
import { isStream } from '../rows/table.js';
import { mayLackLevels, withAbsentLevels } from './absent-levels.js';
import { Batch } from './batch.js';
import type { Keys } from './keys.js';
import { failureOf, GroupedFits, type GroupFailure, type GroupFit } from './model.js';
import { type FitGroupsOptions, keysFor, signature } from './options.js';
import { SortedRows } from './sorted-rows.js';
import { fitStream } from './streamed.js';

/**
 * Fits the rows of each key as `fitLinear` would, with the same columns and options for all.
 * A group that cannot be fitted is listed in `failures`, and does not stop the others.
 */
export function fitGroups(...args: FitArguments<FitGroupsOptions>): Promise<GroupedFits<LinearModel>>;
export function fitGroups(...args: MultiFitArguments<FitGroupsOptions>): Promise<GroupedFits<MultiLinearModel>>;
export function fitGroups(...args: unknown[]): Promise<GroupedFits<LinearModel | MultiLinearModel>> {
  return asGiven(args, fitCall);
}

async function fitCall(args: unknown[]): Promise<GroupedFits<LinearModel>> {
  const { first, y, options } = splitArguments(signature, args);
  const { groupBy, target, features } = options;
  const names = keyColumnsOf(groupBy, () => [], toColumns(first)?.rows) ?? [];
  for (const name of names) {
    if ([target].flat().includes(name))
      throw invalidOption('fitGroups', 'groupBy', 'a column other than the target', name);
    if (features?.includes(name)) throw invalidOption('fitGroups', 'groupBy', 'a column that is no feature', name);
  }
  const job = new Job(options);
  const [batch, keys] = [new Batch(options, job), keysFor(options)];
  if (isStream(first)) {
    if (names.length === 0) throw invalidOption('fitGroups', 'groupBy', 'a column name for a stream', groupBy);
    await fitStream(batch, first, y, keys);
  } else {
    const data = await job.run(readCall(signature, args));
    const codes = await job.run(keys.encode(toColumns(first), data.rows));
    await batch.fitWhole(await job.run(SortedRows.of(data, codes, keys.list.length)));
  }
  if (keys.list.length === 0) throw new GramianError('NO_ROWS', 'There are no rows with a key.');
  return resultOf(batch, keys);
}

function resultOf({ outcomes, route }: Batch, keys: Keys): GroupedFits<LinearModel> {
  const groups: GroupFit<LinearModel>[] = [];
  const failures: GroupFailure[] = [];
  let hasLevels: boolean | undefined;
  for (const [index, key] of keys.list.entries()) {
    const outcome = outcomes[index] as LinearModel | GramianError;
    if (outcome instanceof GramianError) {
      failures.push(failureOf(key, outcome));
    } else {
      // All have the same columns, and a small group's predictor is made only when it is read.
      hasLevels ??= !!outcome.predictor.schema?.some(({ levels }) => levels);
      if (hasLevels && mayLackLevels(outcome)) Object.assign(outcome.predictor, { schema: withAbsentLevels(outcome) });
      groups.push({ key, model: outcome });
    }
  }

  let [precision, errorEstimate, passes, droppedRows] = ['f64' as Precision, 0, 0, keys.keyless];
  const fallbacks: string[] = [];
  for (const { model } of groups) {
    const own = model.diagnostics;
    if (own.errorEstimate >= errorEstimate) ({ precision, errorEstimate } = own);
    passes = Math.max(passes, own.passes);
    droppedRows += own.droppedRows;
    if (own.fallback) fallbacks.push(own.fallback);
  }
  const diagnostics = { ...route.diagnostics(precision, errorEstimate), passes, droppedRows };
  if (fallbacks.length > 0) diagnostics.fallback = `${fallbacks.length} of ${groups.length} groups. ${fallbacks[0]}`;
  return new GroupedFits({ groups, failures, ...(keys.source !== undefined && { groupBy: keys.source }), diagnostics });
}
