// One reading of the rows, which sums their Moments chunk by chunk.

import type { GramMethod, GramSums } from '../backend/backend.js';
import type { Design } from '../backend/design.js';
import { refuseTinyRanges } from '../backend/placement.js';
import { GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import type { Basis } from '../basis/basis.js';
import type { Job } from '../job/job.js';
import { onLevelsOf } from '../moments/change-levels.js';
import { refuseTinyColumns } from '../moments/constants.js';
import { merge } from '../moments/merge.js';
import { checkWidth, type Moments, toMoments } from '../moments/moments.js';
import { RunningTotal } from '../moments/running-total.js';
import type { Route } from '../routing/route.js';
import { type Dataset, noRowsError } from '../rows/dataset.js';
import { hasColumnsOf, withHints } from './hints.js';
import { choosePlan, DECIDES_RANK, FLOAT64, limitAfter, type Plan, roundingOf } from './plan.js';
import type { Attempt, Parts, Problem } from './problem.js';
import type { Chunk, Ending, Pass } from './source.js';

/** A stream's total is solved each time that its chunks have grown by this factor. */
const REVIEW_GROWTH = 4;

export interface Summed {
  readonly moments: Moments;
  readonly parts?: Parts;
}

export function momentsOf(method: GramMethod, design: Design, gram: GramSums): Steps<Moments> {
  return toMoments(design, gram, { backend: 'cpu', precision: method.precision, passes: 0, errorEstimate: 0 });
}

/** Undefined if the rows prove not to suit the method, as for `sumParts`. */
async function sumWhole(method: GramMethod, design: Design, job: Job): Promise<Summed | undefined> {
  const gram = await method.run(design, job);
  return gram && { moments: await job.run(momentsOf(method, design, gram)) };
}

async function sumParts(method: GramMethod, design: Design, job: Job, split: Dataset[]): Promise<Summed | undefined> {
  const parts: (Moments | undefined)[] = [];
  let [done, lost] = [0, 0];
  for (const data of split) {
    const [part, counted] = [{ ...design, data }, data.rows - data.zeroWeights];
    const gram = counted > 0 && (await method.run(part, job.within(done, design.data.rows)));
    if (gram === undefined) return undefined;
    parts.push(gram && gram.count > 0 ? await job.run(momentsOf(method, part, gram)) : undefined);
    [done, lost] = [done + data.rows, parts.at(-1) ? lost : lost + counted];
  }
  const present = parts.filter((part) => part !== undefined);
  if (present.length === 0) throw noRowsError(design.data);
  const merged = await job.run(merge(present));
  return { moments: { ...merged, droppedRows: merged.droppedRows + lost }, parts };
}

export class GramPass implements Pass {
  readonly basis?: Basis;
  /** The plans with the most and the least rounding that have summed a chunk. */
  coarsest?: Plan;
  private finest?: Plan;
  /** The last chunk's, which has all the columns so far. */
  design: Design;
  private readonly whole = new RunningTotal();
  private readonly parts: RunningTotal[] = [];
  private chunks = 0;
  private nextReview: number;
  private readonly limit: number;

  constructor(
    private plan: Plan,
    private readonly problem: Problem<Attempt>,
    private readonly route: Route,
    streamed: boolean,
  ) {
    const { shape, fellShort, attempt } = plan.guide;
    [this.design, this.limit] = [shape, plan.guide.limit];
    this.basis = fellShort && attempt?.moments.basis;
    // Once all the rows have been seen, a part of them has nothing to add.
    this.nextReview = streamed && !fellShort ? 1 : Number.POSITIVE_INFINITY;
    // This limit is for a first chunk that is too short to judge by.
    if (this.limit <= DECIDES_RANK && !route.onGpu) this.nextReview *= REVIEW_GROWTH;
  }

  async add(chunk: Chunk): Promise<void> {
    const { job, design } = chunk;
    checkWidth(design.width - 1);
    this.design = design;
    const { plan, moments, parts } = await this.sum(chunk);
    // Reading a stream again is dear or impossible, but its first chunk is still at hand.
    if (this.chunks === 0 && this.nextReview === 1) {
      await this.review(moments, plan, chunk);
      if (roundingOf(this.plan) < roundingOf(plan) || this.plan.backend !== plan.backend) return this.add(chunk);
    }
    if (!this.coarsest || roundingOf(plan) > roundingOf(this.coarsest)) this.coarsest = plan;
    if (!this.finest || roundingOf(plan) < roundingOf(this.finest)) this.finest = plan;
    await job.run(this.keep(moments, parts));
    if (++this.chunks < this.nextReview) return;
    this.nextReview *= REVIEW_GROWTH;
    if (this.chunks > 1) await this.review(await job.run(this.totalOf(this.whole)), this.plan, chunk);
  }

  *total(ending?: Ending): Steps<Summed> {
    let moments = yield* this.totalOf(this.whole, ending);
    if (ending) {
      refuseTinyRanges(moments.basis);
      moments = { ...moments, droppedRows: moments.droppedRows + ending.droppedRows };
    }
    refuseTinyColumns(moments, this.design);
    if (!this.problem.split) return { moments };
    const parts: (Moments | undefined)[] = [];
    for (const part of this.parts) parts.push(part.isEmpty ? undefined : yield* this.totalOf(part, ending));
    return { moments, parts };
  }

  /** The noise tells what coarser methods left. The finest tells the solver how many digits it may need. */
  private *totalOf(running: RunningTotal, ending?: Ending): Steps<Moments> {
    const moments = yield* running.value();
    if (this.chunks === 1 && !ending) return moments;
    return { ...(yield* onLevelsOf(moments, ending?.schema)), precision: (this.finest as Plan).method.precision };
  }

  private *keep(moments: Moments, parts: Parts = []): Steps<void> {
    yield* this.whole.add(moments);
    for (const [index, part] of parts.entries()) {
      this.parts[index] ??= new RunningTotal();
      if (part) yield* this.parts[index].add(part);
    }
  }

  /** A chunk that does not suit the plan gets the next best, by itself. */
  private async sum({ design, job, firstRow }: Chunk): Promise<Summed & { plan: Plan }> {
    const split = this.problem.split && (await job.run(this.problem.split(design.data, firstRow)));
    return this.route.run(async (backend) => {
      if (backend !== this.plan.backend) this.plan = await job.run(choosePlan(backend, this.plan.guide, design));
      for (let { plan } = this, unsuited: GramMethod[] = []; ; ) {
        const { method, guide, guess } = plan;
        const hinted = withHints(design, guide, guess);
        const suits = (!guess || hasColumnsOf((guide.attempt as Attempt).moments, design)) && method.suits(hinted);
        const summed = suits && (await (split ? sumParts(method, hinted, job, split) : sumWhole(method, hinted, job)));
        if (summed) return { plan, moments: summed.moments, parts: summed.parts };
        unsuited.push(method);
        plan = await job.run(choosePlan(backend, guide, design, unsuited));
      }
    });
  }

  /** Chooses again, by the solution of the rows so far. */
  private async review(moments: Moments, used: Plan, { design, job }: Chunk): Promise<void> {
    let attempt: Attempt;
    try {
      attempt = await job.run(this.problem.solve(moments, false));
    } catch (error) {
      // What is wrong with some of the rows need not be wrong with all of them.
      if (error instanceof GramianError) return;
      throw error;
    }
    const solved = Number.isFinite(attempt.error);
    // Finer sums of later rows would not make up for what the earlier ones cannot decide.
    if (!solved && this.chunks > 0) return;
    // The first chunk only climbs, so that its summing ends. Later chunks may return to float64.
    const usual = Math.max(1.01 * roundingOf(used), this.chunks > 0 ? FLOAT64 : 0);
    const limit = solved ? Math.min(usual, this.limit) : limitAfter(used, attempt);
    const shape = { ...design, data: { ...design.data, rows: used.guide.shape.data.rows } };
    const guide = { ...used.guide, shape, attempt, limit };
    const plan = await this.route.run(async (backend) => job.run(choosePlan(backend, guide, design)));
    // A plan that stands keeps its anchor, which the parts must share.
    this.plan = plan.method === used.method ? used : plan;
  }
}
