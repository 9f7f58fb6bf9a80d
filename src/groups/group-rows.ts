// The rows of one small group after another, with no dataset made for each.

import { STEP_WORK, type Steps } from '../base/steps.js';
import { Slab } from '../batched/slab.js';
import type { SortedRows } from './sorted-rows.js';

/** What a group takes beyond its rows, in products. */
const GROUP_WORK = 2 ** 11;

/** A measure of the work of summing and solving a group. `width` counts x, y and the constant. */
export function productsOf(rows: number, width: number): number {
  return (Math.max(rows, width) * width * (width + 1)) / 2;
}

/** A group's rows, until the next group's replace them. */
export class GroupRows {
  length = 0;
  /** The x and then the y of the row that was read last. */
  readonly row: Float64Array;
  private start = 0;

  /** The slab holds the sorted rows from `first` on. */
  constructor(
    private readonly sorted: SortedRows,
    private readonly slab: Slab,
    private readonly first: number,
  ) {
    this.row = slab.row;
  }

  moveTo(code: number): this {
    this.start = this.sorted.starts[code];
    this.length = this.sorted.sizeOf(code);
    return this;
  }

  /** Returns the row's weight, or 0 if it does not count. */
  read(index: number): number {
    return this.slab.read(this.start + index - this.first, this.placeOf(index));
  }

  /** The row's number among all. */
  placeOf(index: number): number {
    return this.sorted.order[this.start + index];
  }

  isWeightless(index: number): boolean {
    return this.slab.isWeightless(this.start + index - this.first);
  }
}

/** Hands `use` each group that has rows and that `wants` picks. Each must fit in a window of the sorted rows. */
export function* eachGroupRows(
  sorted: SortedRows,
  wants: (code: number, rows: number) => boolean,
  use: (code: number, rows: GroupRows) => void,
): Steps<void> {
  let [end, work] = [0, 0];
  let rows: GroupRows | undefined;
  for (let code = 0; code < sorted.groups; code++) {
    if (sorted.sizeOf(code) === 0 || !wants(code, sorted.sizeOf(code))) continue;
    if (!rows || code >= end) {
      const window = yield* sorted.windowOf(code);
      [end, rows] = [window.end, new GroupRows(sorted, new Slab(sorted.data, window.values), window.start)];
    }
    use(code, rows.moveTo(code));
    work += productsOf(rows.length, rows.row.length + 1) + GROUP_WORK;
    if (work < STEP_WORK) continue;
    work = 0;
    yield;
  }
}
