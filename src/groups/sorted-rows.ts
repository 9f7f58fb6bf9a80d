// Fetching one group's rows from shuffled data misses the cache at every row and column. So the rows of many groups
// are fetched together, in the order in which they lie, and dealt out to a buffer in which each group's are adjacent.

import { inStretches, inTurn, type Steps } from '../base/steps.js';
import { type Dataset, toDataset } from '../rows/dataset.js';
import { sliceOf, subsetOf } from '../rows/subset.js';
import type { Table } from '../rows/table.js';

/** The code of a row with no key. */
export const NO_GROUP = -1;

/** The most values in the buffer: 32 MB. */
const WINDOW_VALUES = 2 ** 22;
/** Values read at a time, which stay in cache while they are dealt out. */
const BLOCK_VALUES = 2 ** 12;
/** Reading a row by itself costs about as much as reading this many together. */
const SPARSE = 4;

/** Groups `first` up to `end`, whose rows start at place `start` of the sorted order. */
interface Window {
  readonly first: number;
  readonly end: number;
  readonly start: number;
  readonly values: (Float64Array | undefined)[];
}

function scatter(from: Float64Array, cols: number, places: Int32Array, rows: number, into: Float64Array): void {
  for (let row = 0; row < rows; row++) {
    if (places[row] < 0) continue;
    for (let at = row * cols, to = places[row] * cols, end = at + cols; at < end; ) into[to++] = from[at++];
  }
}

/** Some rows in memory, group by group. It is fastest when groups are asked for in the order of their codes. */
export class SortedRows {
  private readonly tables: (Table | undefined)[];
  private readonly cols: number;
  private window?: Window;

  static *of(data: Dataset, codes: Int32Array, groups: number): Steps<SortedRows> {
    const starts = new Uint32Array(groups + 1);
    yield* inStretches(codes.length, (start, end) => {
      for (let row = start; row < end; row++) if (codes[row] !== NO_GROUP) starts[codes[row] + 1]++;
    });
    for (let code = 0; code < groups; code++) starts[code + 1] += starts[code];
    const [order, next] = [new Uint32Array(starts[groups]), starts.slice()];
    const place = (start: number, end: number) => {
      for (let row = start; row < end; row++) if (codes[row] !== NO_GROUP) order[next[codes[row]]++] = row;
    };
    // At first, each row may be the first to touch a page.
    yield* inStretches(codes.length, place, BLOCK_VALUES);
    return new SortedRows(data, codes, groups, starts, order);
  }

  private constructor(
    readonly data: Dataset,
    private readonly codes: Int32Array,
    readonly groups: number,
    /** Where each group starts in `order`, which lists the rows group by group. */
    readonly starts: Uint32Array,
    readonly order: Uint32Array,
  ) {
    this.tables = [data.x, data.y, data.weights];
    this.cols = this.tables.reduce((sum, table) => sum + (table?.cols ?? 0), 0);
  }

  sizeOf(code: number): number {
    return this.starts[code + 1] - this.starts[code];
  }

  /** The numbers of the group's rows, rising. */
  rowsOf(code: number): Uint32Array {
    return this.order.subarray(this.starts[code], this.starts[code + 1]);
  }

  /** The rows of a group that has some. Errors still name rows of the whole. */
  *dataOf(code: number): Steps<Dataset> {
    const { data } = this;
    const rows = this.rowsOf(code);
    const [first, last] = [rows[0], rows[rows.length - 1]];
    if (last - first + 1 === rows.length) return yield* sliceOf(data, first, last + 1);
    const inArrays = this.tables.every((table) => !table || table.data);
    if (inArrays || rows.length * this.cols > WINDOW_VALUES) return yield* subsetOf(data, rows);
    const { start, values } = yield* this.windowOf(code);
    const offset = this.starts[code] - start;
    const [x, y, weights] = this.tables.map((table, index): Table | undefined => {
      if (!table) return undefined;
      const { name, cols, flat, schema } = table;
      const sorted = values[index] as Float64Array;
      return {
        name,
        rows: rows.length,
        cols,
        flat,
        schema,
        rowNumber: (row) => table.rowNumber?.(rows[row]) ?? rows[row],
        copyRows(from, count, into, at) {
          const [begin, end] = [(offset + from) * cols, (offset + from + count) * cols];
          if (end - begin > 32) into.set(sorted.subarray(begin, end), at);
          else for (let each = begin; each < end; each++) into[at++] = sorted[each];
        },
      };
    });
    return yield* toDataset({ x: x as Table, y, weights }, data.missing);
  }

  /** The values of a group that fits in the buffer, among those of its neighbours. */
  *windowOf(code: number): Steps<Window> {
    if (!this.window || code < this.window.first || code >= this.window.end) this.window = yield* this.fetch(code);
    return this.window;
  }

  /** Each window has buffers of its own, since a group's rows may be read again after the next is fetched. */
  private *fetch(first: number): Steps<Window> {
    const { starts, order, codes, tables } = this;
    const start = starts[first];
    let [end, lowest, highest] = [first, codes.length, 0];
    for (; end < this.groups && (starts[end + 1] - start) * this.cols <= WINDOW_VALUES; end++) {
      if (starts[end + 1] === starts[end]) continue;
      lowest = Math.min(lowest, order[starts[end]]);
      highest = Math.max(highest, order[starts[end + 1] - 1]);
    }
    const values = tables.map((table) => table && new Float64Array((starts[end] - start) * table.cols));
    const next = starts.slice(first, end);
    const places = new Int32Array(Math.ceil(BLOCK_VALUES / this.cols));
    const block = new Float64Array(places.length * this.cols);
    yield* inTurn(Math.ceil((highest + 1 - lowest) / places.length), 8 * BLOCK_VALUES, (number) => {
      const from = lowest + number * places.length;
      const rows = Math.min(places.length, highest + 1 - from);
      let wanted = 0;
      for (let row = 0; row < rows; row++) {
        const code = codes[from + row];
        places[row] = code >= first && code < end ? next[code - first]++ - start : -1;
        if (places[row] >= 0) wanted++;
      }
      for (let index = 0; wanted > 0 && index < tables.length; index++) {
        const [table, into] = [tables[index], values[index]];
        if (!table || !into) continue;
        if (wanted * SPARSE >= rows) {
          table.copyRows(from, rows, block, 0);
          scatter(block, table.cols, places, rows, into);
        } else {
          for (let row = 0; row < rows; row++)
            if (places[row] >= 0) table.copyRows(from + row, 1, into, places[row] * table.cols);
        }
      }
    });
    return { first, end, start, values };
  }
}
