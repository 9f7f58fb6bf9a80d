import type { Job } from '../../../job/job.js';
import { withWorkspaceAsync } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { eachBlock } from '../accumulators/blocks.js';
import { Share } from '../accumulators/share.js';
import type { PassSums, Summation } from '../accumulators/summation.js';
import { planThreads } from './plan.js';
import { sumInTeam } from './team.js';

/** One pass over the design's rows, on as many threads as repay it. `output` takes the rows' outputs, if there are any. */
export async function sumRows(
  design: Design,
  summation: Summation,
  job: Job,
  output?: Float64Array,
): Promise<PassSums> {
  const plan = planThreads(design, summation, job.threads);
  const shared = plan && (await sumInTeam(design, summation, plan, job, output));
  if (shared) return shared;
  return withWorkspaceAsync(async (space) => {
    const share = new Share(space, design, summation);
    const total = design.data.rows;
    share.assign(0, total, output);
    await eachBlock(job, share.accumulator.stager, { total, width: design.width }, () => share.addNext());
    return job.run(share.sums());
  });
}
