// One pass on several threads. The calling thread deals chunks of rows to whichever workers are free, and sums chunks
// itself in between, so a pass never waits for a worker to start and slow cores get less.

import { GramianError } from '../../../base/errors.js';
import type { Job } from '../../../job/job.js';
import { withWorkspaceAsync } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { Share, type Subtotal } from '../accumulators/share.js';
import { outputsOf, type PassSums, type Summation } from '../accumulators/summation.js';
import { chunkOf, outlineOf } from './chunks.js';
import type { Reply } from './messages.js';
import type { Plan } from './plan.js';
import { type Helper, pool } from './pool.js';

/** How often a waiting pass looks at its signal, and a busy one reports. */
const TICK_MS = 20;
/** Browsers end a worker without a word, so one is given up after this silence, plus many times its work. */
const SILENCE_MS = 2000;

interface Member {
  readonly helper: Helper;
  queued: number;
}

class Team {
  private readonly members = new Set<Member>();
  private readonly subtotals: Subtotal[] = [];
  /** Rows that have been dealt, and about how many of those are done. */
  private dealt = 0;
  private done = 0;
  private failed = false;
  private nextReport = performance.now() + TICK_MS;
  private wake?: (heard: boolean) => void;

  constructor(
    private readonly design: Design,
    private readonly summation: Summation,
    private readonly plan: Plan,
    private readonly job: Job,
    private readonly wanted: number,
    private readonly output?: Float64Array,
  ) {}

  /** Undefined if a worker failed. */
  async run(share: Share): Promise<PassSums | undefined> {
    const { job, members, plan } = this;
    const total = this.design.data.rows;
    while (this.dealt < total && !this.failed) {
      this.recruit();
      await this.deal();
      const [start, end] = this.nextRows();
      if (end === total) this.close();
      share.assign(start, end, this.outputFrom(start));
      while (share.addNext()) if (job.due) await this.pause();
      this.done += end - start;
      // Workers' replies arrive only between tasks.
      await this.pause();
    }
    const patience = (SILENCE_MS + (100 * plan.ms * plan.chunkRows) / total) / TICK_MS;
    // Counting ticks, not time, keeps a stall of this thread from passing for a worker's.
    for (let ticks = 0; members.size > 0 && !this.failed; this.report()) {
      ticks = (await this.hearOrTick()) ? 0 : ticks + 1;
      this.failed ||= ticks > patience;
    }
    if (this.failed) return undefined;
    for (const subtotal of this.subtotals) await job.run(share.absorb(subtotal));
    job.reportRows(total, total);
    return job.run(share.sums());
  }

  /** Workers that are left hold part of a pass that nobody wants. */
  disband(): void {
    this.failed = true;
    for (const { helper } of this.members) helper.stop();
  }

  private get chunksLeft(): number {
    return Math.ceil((this.design.data.rows - this.dealt) / this.plan.chunkRows);
  }

  private outputFrom(row: number): Float64Array | undefined {
    return this.output?.subarray(row * outputsOf(this.summation));
  }

  private nextRows(): [start: number, end: number] {
    const start = this.dealt;
    this.dealt = Math.min(start + this.plan.chunkRows, this.design.data.rows);
    return [start, this.dealt];
  }

  private recruit(): void {
    const { members, wanted } = this;
    while (members.size < wanted && this.chunksLeft > members.size + 2) {
      const helper = pool.borrow(wanted, (reply) => this.hear(member, reply));
      if (!helper) return;
      const member: Member = { helper, queued: 0 };
      members.add(member);
      helper.thread.postMessage({ kind: 'open', design: outlineOf(this.design), summation: this.summation });
    }
  }

  /** Queues shorten towards the end, so that all threads finish together. The last chunk is the calling thread's. */
  private async deal(): Promise<void> {
    const { members, job } = this;
    for (let depth = 0; depth < this.plan.queue; depth++) {
      for (const member of members) {
        if (member.queued > depth || this.chunksLeft <= 1 + depth) continue;
        if (job.due) await this.pause();
        const { thread, buffers } = member.helper;
        const chunk = await job.run(
          chunkOf(this.design.data, ...this.nextRows(), outputsOf(this.summation), buffers.pop()),
        );
        thread.postMessage({ kind: 'add', chunk }, [chunk.buffer]);
        member.queued++;
      }
    }
  }

  private close(): void {
    for (const { helper } of this.members) helper.thread.postMessage({ kind: 'close' });
  }

  private hear(member: Member, reply: Reply): void {
    if (reply.kind === 'added') {
      member.queued--;
      if (!this.failed) this.outputFrom(reply.start)?.set(reply.output);
      member.helper.buffers.push(reply.output.buffer as ArrayBuffer);
      this.done += this.plan.chunkRows;
    } else if (reply.kind === 'closed') {
      this.subtotals.push(reply.subtotal);
      this.members.delete(member);
      pool.giveBack(member.helper);
    } else this.failed = true;
    this.wake?.(true);
  }

  private hearOrTick(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, TICK_MS, false);
      this.wake = (heard) => {
        clearTimeout(timer);
        resolve(heard);
      };
    });
  }

  private pause(): Promise<void> {
    this.report();
    return this.job.pause();
  }

  private report(): void {
    if (performance.now() < this.nextReport) return;
    this.job.reportRows(this.done, this.design.data.rows);
    this.nextReport = performance.now() + TICK_MS;
  }
}

/**
 * Undefined if the pass is for the calling thread alone: there are no workers, or one died, or the rows have a fault.
 * Threads meet faults in any order, and the caller must be told of the first.
 */
export async function sumInTeam(
  design: Design,
  summation: Summation,
  plan: Plan,
  job: Job,
  output?: Float64Array,
): Promise<PassSums | undefined> {
  const wanted = await pool.allowance(plan.gainMs, plan.useful, job.threads);
  if (wanted === 0) return undefined;
  const team = new Team(design, summation, plan, job, wanted, output);
  try {
    return await withWorkspaceAsync((space) => team.run(new Share(space, design, summation)));
  } catch (error) {
    if (error instanceof GramianError) return undefined;
    throw error;
  } finally {
    team.disband();
  }
}
