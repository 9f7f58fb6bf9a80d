// A call on grouped fits that is one call on each group's model.

import type { ApplyOptions } from '../apply/linear-map.js';
import type { Diagnostics } from '../backend/diagnostics.js';
import type { Job } from '../job/job.js';
import { cpuRoute } from '../routing/route.js';
import type { SortedRows } from './sorted-rows.js';

/**
 * `visit` gets options for each group that has rows, and the caller one account of progress and of precision.
 * That includes the errors of groups that one float64 pass has `settled` before.
 */
export async function visitGroups<Options extends ApplyOptions>(
  sorted: SortedRows,
  options: Options,
  job: Job,
  visit: (code: number, own: Options) => Promise<void>,
  settled: readonly number[] = [],
): Promise<void> {
  const route = await cpuRoute(options, "a group's products cost less than a dispatch of their own");
  let worst: Pick<Diagnostics, 'precision' | 'errorEstimate'> = { precision: 'f64', errorEstimate: 0 };
  const onDiagnostics = (own: Diagnostics) => {
    if (own.errorEstimate > worst.errorEstimate) worst = own;
    route.passes = Math.max(route.passes, own.passes);
  };
  for (const errorEstimate of settled) onDiagnostics({ backend: 'cpu', precision: 'f64', passes: 1, errorEstimate });
  const own = { ...options, backend: 'cpu', device: undefined, onProgress: undefined, onDiagnostics };
  const total = sorted.data.rows;
  for (let code = 0; code < sorted.groups; code++) {
    if (sorted.sizeOf(code) > 0) await visit(code, own);
    if (!job.due) continue;
    job.reportRows(sorted.starts[code + 1], total);
    await job.pause();
  }
  job.reportRows(total, total);
  options.onDiagnostics?.(route.diagnostics(worst.precision, worst.errorEstimate));
}
