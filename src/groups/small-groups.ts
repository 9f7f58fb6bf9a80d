// Groups so small that a precision loop of their own would cost more than their rows. The batched solver takes them.

import type { Design } from '../backend/design.js';
import { BatchedModels } from '../batched/model.js';
import type { BatchedPolynomial } from '../batched/polynomial.js';
import type { Relations } from '../batched/relations.js';
import { CentredSums } from '../batched/sums.js';
import type { SolveLinearOptions } from '../regression/fit-linear.js';
import type { LinearModel } from '../regression/model.js';
import { type GroupRows, productsOf } from './group-rows.js';

/** Past this many products in a group, the kernels' speed makes up for the loop. */
const MOST_PRODUCTS = 2 ** 15;

export function isSmall(rows: number, { width }: Pick<Design, 'width'>): boolean {
  return rows > 0 && productsOf(rows, width) <= MOST_PRODUCTS;
}

type Rows = Pick<GroupRows, 'length' | 'row' | 'read' | 'isWeightless'>;

/** A group's rows with the polynomial's values in place of x. */
class PolynomialRows implements Rows {
  readonly length: number;

  constructor(
    private readonly rows: GroupRows,
    private readonly polynomial: BatchedPolynomial,
    readonly row: Float64Array,
  ) {
    this.length = rows.length;
  }

  /** Returns whether the polynomial suits the range of the rows that count. */
  place(): boolean {
    const { rows } = this;
    let [least, greatest] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    for (let i = 0; i < rows.length; i++) {
      if (rows.read(i) === 0) continue;
      if (rows.row[0] < least) least = rows.row[0];
      if (rows.row[0] > greatest) greatest = rows.row[0];
    }
    // Adding 0 turns −0 into 0, so that the order of the rows does not show.
    return this.polynomial.place([least + 0, greatest + 0]);
  }

  read(index: number): number {
    const { row, rows } = this;
    const weight = rows.read(index);
    this.polynomial.evaluate(rows.row[0], row);
    for (let j = 1; j < rows.row.length; j++) row[row.length - rows.row.length + j] = rows.row[j];
    return weight;
  }

  isWeightless(index: number): boolean {
    return this.rows.isWeightless(index);
  }
}

export class SmallGroups {
  private readonly sums: CentredSums;
  private readonly models: BatchedModels;
  private readonly values: Float64Array;

  /** `whole` is the design of all the groups' rows. With `relations`, only groups that keep to them get a model. */
  constructor(
    whole: Design,
    mostRows: number,
    options: SolveLinearOptions,
    small: boolean,
    private readonly relations?: Relations,
  ) {
    const { data, width } = whole;
    this.sums = new CentredSums(width - 1, mostRows, data.weightScale);
    this.models = new BatchedModels(this.sums, whole, options, small, relations);
    this.values = new Float64Array(width - 1);
  }

  /** Undefined if the solver cannot vouch for it. */
  modelOf(rows: GroupRows): LinearModel | undefined {
    const { polynomial } = this.models;
    if (!polynomial) return this.fit(rows);
    const values = new PolynomialRows(rows, polynomial, this.values);
    return values.place() ? this.fit(values) : undefined;
  }

  private fit(rows: Rows): LinearModel | undefined {
    const { sums, relations } = this;
    sums.clear();
    relations?.clear();
    let dropped = 0;
    for (let i = 0; i < rows.length; i++) {
      const weight = rows.read(i);
      if (weight > 0) relations?.note(rows.row);
      if (weight > 0) sums.hold(rows.row, weight);
      else if (!rows.isWeightless(i)) dropped++;
    }
    sums.total();
    return this.models.of(0, dropped);
  }

  release(): void {
    this.sums.release();
  }
}
