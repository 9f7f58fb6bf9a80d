// Groups of a stream that have few rows in each chunk. Starting and merging a kernel's sums would cost more than those
// rows, so each keeps one record of wide sums, which can decide its rank though the rows are gone.

import type { Design } from '../backend/design.js';
import type { Steps } from '../base/steps.js';
import { GrowingSums } from '../batched/growing-sums.js';
import { BatchedModels } from '../batched/model.js';
import { momentsOfRecord } from '../batched/moments.js';
import { refuseTinyColumns } from '../moments/constants.js';
import { solveSummed } from '../precision/loop.js';
import type { Batch } from './batch.js';
import { eachGroupRows, type GroupRows, productsOf } from './group-rows.js';
import type { SortedRows } from './sorted-rows.js';

/** In the chunk where a group first appears. Later chunks are larger. */
const MOST_PRODUCTS = 2 ** 13;

const isSparse = (rows: number, { width }: Design) => rows > 0 && productsOf(rows, width) <= MOST_PRODUCTS;

interface Open {
  readonly design: Design;
  readonly sums: GrowingSums;
}

export class SparseGroups {
  /** By code. */
  private readonly states: (Float64Array | undefined)[] = [];
  private readonly dropped: number[] = [];
  /** Set once a group has been taken. That settles the columns, since one of its rows is complete. */
  private open?: Open;

  constructor(private readonly batch: Batch) {}

  has(code: number): boolean {
    return this.states[code] !== undefined;
  }

  /** Adds a chunk's rows to its own groups, and takes those that are sparse and `isNew`. */
  async add(sorted: SortedRows, isNew: (code: number) => boolean): Promise<void> {
    const { batch } = this;
    // A late level would change the columns, and a late row a polynomial's range.
    if (sorted.data.x.coded || batch.options.basis?.kind === 'polynomial') return;
    const design = this.open?.design ?? (await batch.batchedDesign(sorted, isSparse));
    if (!design) return;
    const sums = this.open?.sums ?? new GrowingSums(design.width - 1);
    const wants = (code: number, rows: number) =>
      !batch.outcomes[code] && (this.has(code) || (isNew(code) && isSparse(rows, design)));
    const add = (code: number, rows: GroupRows) => {
      try {
        this.addRows(code, rows, sums);
        if (this.has(code)) this.open ??= { design, sums };
      } catch (error) {
        batch.fail(code, error);
      }
    };
    await batch.job.run(eachGroupRows(sorted, wants, add));
  }

  /** Gives each group its outcome, unless it needs the rows again and can have them. */
  *finish(rereadable: boolean): Steps<void> {
    const { batch, states, open } = this;
    if (!open) return;
    const models = new BatchedModels(open.sums, open.design, batch.options, false);
    for (let code = 0; code < states.length; code++) {
      const state = states[code];
      if (!state || batch.outcomes[code]) continue;
      states[code] = undefined;
      open.sums.resume(state);
      try {
        batch.outcomes[code] = models.of(0, this.dropped[code]);
        if (!batch.outcomes[code]) yield* this.solveWide(code, open, rereadable);
      } catch (error) {
        batch.fail(code, error);
      }
      yield;
    }
  }

  private addRows(code: number, rows: GroupRows, sums: GrowingSums): void {
    const state = this.states[code];
    if (state) sums.resume(state);
    else sums.clear(0);
    let dropped = this.dropped[code] ?? 0;
    for (let i = 0; i < rows.length; i++) {
      const weight = rows.read(i);
      if (weight > 0) sums.append(rows.row, weight);
      else if (!rows.isWeightless(i)) dropped++;
    }
    if (sums.count(0) === 0) return;
    this.states[code] = sums.suspend(state);
    this.dropped[code] = dropped;
  }

  private *solveWide(code: number, { design: first, sums }: Open, rereadable: boolean): Steps<void> {
    const { batch } = this;
    const own = { rows: sums.count(0) + this.dropped[code], zeroWeights: 0, logWeight: sums.logWeight(0) };
    const design = { ...first, data: { ...first.data, ...own, weightScale: sums.weightScale } };
    const moments = yield* momentsOfRecord(design, sums, 0);
    refuseTinyColumns(moments, design);
    const outline = { design, streamed: true, rereadable, work: Number.POSITIVE_INFINITY };
    const solution = yield* solveSummed(moments, outline, batch.problem, batch.job);
    const fallsShort = solution.error > batch.job.tolerance || solution.lacksResidualSum || solution.solved?.undecided;
    if (!(fallsShort && rereadable)) yield* batch.finish(code, solution);
  }
}
