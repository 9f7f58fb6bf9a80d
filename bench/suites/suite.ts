import type { ContenderName } from '../contenders/registry.ts';
import { type Entry, isMeasured, type Result, race } from '../harness/race.ts';
import type { Runtime } from '../harness/runtime.ts';
import type { Staged } from '../harness/stage.ts';
import type { Options } from '../options.ts';
import type { Workload } from '../problems/workloads.ts';
import { printProgress } from '../report/results.ts';

export interface Context {
  runtime: Runtime;
  /** Where hosts read problems from. */
  folder: string;
  options: Options;
}

export type Suite = (context: Context) => Promise<void>;

export function selected(workloads: Workload[], { workloads: ids }: Options): Workload[] {
  return workloads.filter(({ id }) => !ids || ids.includes(id));
}

export function labelOf({ id, title }: Workload): string {
  return `${id}: ${title}`;
}

export function peers(...names: ContenderName[]): Entry[] {
  return names.map((name) => ({ name }));
}

function allows(chosen: string[] | undefined, value: string | undefined): boolean {
  return !chosen || value === undefined || chosen.includes(value);
}

/** Races those entries that the options allow. Slowness is only reported, but an error in gramian fails the run. */
export async function raceSelected({ runtime, options }: Context, staged: Staged, entries: Entry[]): Promise<Result[]> {
  const allowed = entries.filter(
    ({ name, settings }) => allows(options.contenders, name) && allows(options.backends, settings?.backend),
  );
  const results = await race(runtime, staged, allowed, options.budgetMs);
  printProgress(results);
  if (results.some((result) => result.name === 'gramian' && !isMeasured(result))) process.exitCode = 1;
  return results;
}
