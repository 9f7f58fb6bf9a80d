// Groups so small that a precision loop of their own would cost more than their rows. The batched solver takes them.

import type { Design } from '../backend/design.js';
import { STEP_WORK, type Steps } from '../base/steps.js';
import { BatchedModels } from '../batched/model.js';
import { Slab } from '../batched/slab.js';
import { BatchedSolver } from '../batched/solver.js';
import { Sums } from '../batched/sums.js';
import type { Job } from '../job/job.js';
import type { SolveLinearOptions } from '../regression/fit-linear.js';
import type { LinearModel } from '../regression/model.js';
import { missesSmallJobAim } from '../regression/solution.js';
import { SMALL_WORK } from '../routing/route.js';
import type { SortedRows, Window } from './sorted-rows.js';

/** Past this many products in a group, the kernels' speed makes up for the loop. */
const MOST_PRODUCTS = 2 ** 14;
/** Making a model takes about as long as this many. */
const MODEL_WORK = 2 ** 11;

/** Whether the batched solver may take some of these groups. `whole` is the design of all their rows. */
export function hasSmallGroups({ starts }: SortedRows, whole: Design): boolean {
  return starts.some((start, code) => code > 0 && isSmall(start - starts[code - 1], whole.width));
}

function productsOf(rows: number, width: number): number {
  return (Math.max(rows, width) * width * (width + 1)) / 2;
}

function isSmall(rows: number, width: number): boolean {
  return rows > 0 && productsOf(rows, width) <= MOST_PRODUCTS;
}

export class SmallGroups {
  private readonly sums: Sums;
  private readonly solver: BatchedSolver;
  private readonly models: BatchedModels;
  private readonly aimsHigher: boolean;
  private readonly totals: Float64Array;

  constructor(
    private readonly rows: SortedRows,
    { data, basis, features, width }: Design,
    { alpha = 0, intercept = true, scale }: SolveLinearOptions,
    private readonly job: Job,
  ) {
    this.sums = new Sums(width - 1, 1, data.weightScale);
    this.solver = new BatchedSolver(this.sums, features, { alpha, intercept, scale });
    this.models = new BatchedModels(this.solver, this.sums, data, basis);
    this.aimsHigher = data.rows * width * width <= SMALL_WORK;
    this.totals = new Float64Array(width - 1);
  }

  /** Gives `keep` each model that it can vouch for, and `fail` each fault in a group's values. */
  *fit(keep: (code: number, model: LinearModel) => void, fail: (code: number, error: unknown) => void): Steps<void> {
    const { starts, groups, data } = this.rows;
    const width = this.sums.columns + 1;
    let [window, slab, work]: [Window | undefined, Slab | undefined, number] = [undefined, undefined, 0];
    for (let code = 0; code < groups; code++) {
      const rows = starts[code + 1] - starts[code];
      if (!isSmall(rows, width)) continue;
      if (!slab || !window || code >= window.end) {
        window = yield* this.rows.windowOf(code);
        slab = new Slab(data, window.values);
      }
      try {
        const model = this.modelOf(slab, starts[code] - window.start, starts[code], rows);
        if (model) keep(code, model);
      } catch (error) {
        fail(code, error);
      }
      work += productsOf(rows, width) + MODEL_WORK;
      if (work < STEP_WORK) continue;
      work = 0;
      yield;
    }
  }

  /** The group's rows start at `first` in the slab, and at `start` in the sorted order. */
  private modelOf(slab: Slab, first: number, start: number, rows: number): LinearModel | undefined {
    const { sums, solver } = this;
    const { order } = this.rows;
    this.shiftToMeans(slab, first, start, rows);
    sums.clear(0);
    let dropped = 0;
    for (let i = 0; i < rows; i++) {
      const weight = slab.read(first + i, order[start + i]);
      if (weight > 0) sums.add(slab.row, weight, 0, 0);
      else if (!slab.isWeightless(first + i)) dropped++;
    }
    const fit = solver.solve(0);
    const { residualSumError: residualSum, eachCoefficientError: eachCoefficient } = solver;
    const error = Math.max(fit, residualSum);
    if (!(error <= this.job.tolerance)) return undefined;
    if (this.aimsHigher && missesSmallJobAim({ fit, residualSum, eachCoefficient }, 'f64')) return undefined;
    return this.models.of(0, error, dropped);
  }

  /** Averaging distances from one row keeps a constant column exactly constant. */
  private shiftToMeans(slab: Slab, first: number, start: number, rows: number): void {
    const { totals } = this;
    const { shift, columns, weightScale } = this.sums;
    const { row } = slab;
    let total = 0;
    for (let i = 0; i < rows; i++) {
      const weight = weightScale * slab.read(first + i, this.rows.order[start + i]);
      if (weight === 0) continue;
      for (let j = 0; total === 0 && j < columns; j++) {
        shift[j] = row[j];
        totals[j] = 0;
      }
      for (let j = 0; j < columns; j++) totals[j] += weight * (row[j] - shift[j]);
      total += weight;
    }
    for (let j = 0; j < columns; j++) shift[j] += totals[j] / total;
  }
}
