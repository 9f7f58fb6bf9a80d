import { Slab } from '../batched/slab.js';
import type { Dataset } from '../rows/dataset.js';

/** The values in a page, and in all pages, to within a factor of two. */
const PAGE_VALUES = 2 ** 11;
const MOST_VALUES = 2 ** 18;

/** Reads any row of a dataset. It keeps some pages of them, since windows read each row several times. */
export class RecentRows {
  /** The x and then the y of the row that was read last. */
  readonly row: Float64Array;
  private readonly slab: Slab;
  private readonly values: (Float64Array | undefined)[];
  /** The page that each slot holds. Both their number and a page's rows are powers of two. */
  private readonly pages: Int32Array;
  private readonly pageBits: number;

  constructor(readonly data: Dataset) {
    const bitsFor = (values: number) => Math.ceil(Math.log2(Math.min(values / (data.x.cols + 1), data.rows)));
    this.pageBits = bitsFor(PAGE_VALUES);
    const rows = 2 ** bitsFor(MOST_VALUES);
    this.pages = new Int32Array(rows >> this.pageBits).fill(-1);
    this.values = [data.x, data.y, data.weights].map((table) => table && new Float64Array(rows * table.cols));
    this.slab = new Slab(data, this.values);
    this.row = this.slab.row;
  }

  /** Returns the row's weight, or 0 if it does not count. */
  read(row: number): number {
    const { pages, pageBits } = this;
    const page = row >> pageBits;
    if (pages[page & (pages.length - 1)] !== page) this.load(page);
    return this.slab.read(row & ((pages.length << pageBits) - 1), row);
  }

  private load(page: number): void {
    const { data, pages, pageBits } = this;
    const [slot, first] = [page & (pages.length - 1), page << pageBits];
    const count = Math.min(1 << pageBits, data.rows - first);
    [data.x, data.y, data.weights].forEach((table, index) => {
      table?.copyRows(first, count, this.values[index] as Float64Array, (slot << pageBits) * table.cols);
    });
    pages[slot] = page;
  }
}
