import type { Job } from '../../../job/job.js';
import type { Stager } from '../../../rows/stager.js';

/** Values to process between looks at the clock, which is not free. */
const VALUES_PER_LOOK = 1 << 15;

/**
 * Calls `step` until it returns 0, pausing when the job is due to. It returns the rows that it finished, or
 * `UNFINISHED` if it stopped within a block. The result is the rows handled.
 */
export async function eachBlock(
  job: Job,
  stager: Stager,
  size: { total: number; width: number },
  step: (done: number) => number,
): Promise<number> {
  let done = 0;
  let unlooked = 0;
  for (let rows = step(0); rows !== 0; rows = step(done)) {
    if (rows > 0) {
      done += rows;
      unlooked += rows * size.width;
      if (unlooked < VALUES_PER_LOOK) continue;
    }
    unlooked = 0;
    if (!job.due) continue;
    job.reportRows(stager.position, size.total);
    await job.pause();
  }
  job.reportRows(size.total, size.total);
  return done;
}
