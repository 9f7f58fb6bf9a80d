import type { Job } from '../../job/job.js';
import { withWorkspaceAsync } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { eachBlock } from './blocks.js';
import { Share } from './share.js';
import type { Tally, Task } from './task.js';
import { planThreads } from './threads/plan.js';
import { tallyInTeam } from './threads/team.js';

/** One pass over the design's rows, on as many threads as repay it. */
export async function tallyRows(design: Design, task: Task, job: Job): Promise<Tally> {
  const plan = planThreads(design, task, job.threads);
  const shared = plan && (await tallyInTeam(design, task, plan, job));
  if (shared) return shared;
  return withWorkspaceAsync(async (space) => {
    const share = new Share(space, design, task);
    const total = design.data.rows;
    share.assign(0, total);
    await eachBlock(job, share.summer.stager, { total, width: design.width }, () => share.step());
    return job.run(share.tally());
  });
}
