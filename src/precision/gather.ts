import type { Backend, GramSums, Rung } from '../backend/backend.js';
import type { Design } from '../backend/design.js';
import type { Diagnostics } from '../backend/diagnostics.js';
import type { Job } from '../job/job.js';
import { merge } from '../moments/merge.js';
import { type Moments, toMoments } from '../moments/moments.js';
import { type Dataset, noRowsError } from '../rows/dataset.js';

/** The Moments of all the rows, and if they were split, of each part. A part in which no row counts has none. */
export interface Gathered {
  readonly moments: Moments;
  readonly parts?: readonly (Moments | undefined)[];
}

/** One pass over the design's rows, whole or in `parts`. */
export async function gather(
  backend: Backend,
  rung: Rung,
  design: Design,
  job: Job,
  diagnostics: Diagnostics,
  parts?: readonly Dataset[],
): Promise<Gathered> {
  const centered = (part: Design, gram: GramSums) => job.run(toMoments(part, gram, diagnostics));
  if (!parts) return { moments: await centered(design, await backend.gram(design, rung, job)) };
  const each: (Moments | undefined)[] = [];
  let [done, lost] = [0, 0];
  for (const data of parts) {
    const part = { ...design, data };
    const gram = data.rows > data.zeroWeights && (await backend.gram(part, rung, job.within(done, design.data.rows)));
    if (gram && gram.count > 0) each.push(await centered(part, gram));
    else [lost, each[each.length]] = [lost + data.rows - data.zeroWeights, undefined];
    done += data.rows;
  }
  const present = each.filter((moments) => moments !== undefined);
  if (present.length === 0) throw noRowsError(design.data);
  const merged = await job.run(merge(present));
  return { moments: { ...merged, droppedRows: merged.droppedRows + lost }, parts: each };
}
