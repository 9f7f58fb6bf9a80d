// Groups so small that a precision loop of their own would cost more than their rows. The batched solver takes them.

import type { Design } from '../backend/design.js';
import { BatchedModels } from '../batched/model.js';
import { Sums } from '../batched/sums.js';
import type { SolveLinearOptions } from '../regression/fit-linear.js';
import type { LinearModel } from '../regression/model.js';
import { SMALL_WORK } from '../routing/route.js';
import { type GroupRows, productsOf } from './group-rows.js';

/** Past this many products in a group, the kernels' speed makes up for the loop. */
const MOST_PRODUCTS = 2 ** 14;

export function isSmall(rows: number, { width }: Design): boolean {
  return rows > 0 && productsOf(rows, width) <= MOST_PRODUCTS;
}

export class SmallGroups {
  private readonly sums: Sums;
  private readonly models: BatchedModels;
  private readonly totals: Float64Array;

  /** `whole` is the design of all the groups' rows. */
  constructor(whole: Design, options: SolveLinearOptions) {
    const { data, width } = whole;
    this.sums = new Sums(width - 1, 1, data.weightScale);
    this.models = new BatchedModels(this.sums, whole, options, data.rows * width * width <= SMALL_WORK);
    this.totals = new Float64Array(width - 1);
  }

  /** Undefined if the solver cannot vouch for it. */
  modelOf(rows: GroupRows): LinearModel | undefined {
    const { sums } = this;
    this.shiftToMeans(rows);
    sums.clear(0);
    let dropped = 0;
    for (let i = 0; i < rows.length; i++) {
      const weight = rows.read(i);
      if (weight > 0) sums.add(rows.row, weight, 0, 0);
      else if (!rows.isWeightless(i)) dropped++;
    }
    return this.models.of(0, dropped);
  }

  release(): void {
    this.sums.release();
  }

  /** Averaging distances from one row keeps a constant column exactly constant. */
  private shiftToMeans(rows: GroupRows): void {
    const { totals } = this;
    const { shift, columns, weightScale } = this.sums;
    const { row } = rows;
    let total = 0;
    for (let i = 0; i < rows.length; i++) {
      const weight = weightScale * rows.read(i);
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
