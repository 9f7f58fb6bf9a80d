import { clamp, roundUp } from '../base/numbers.js';
import type { Workspace } from '../simd/workspace.js';
import { type Dataset, mayDropRows, notFinite } from './dataset.js';
import { fitsFloat32 } from './layout.js';
import type { Table } from './table.js';

/** A slab of this many values is still in a near cache when the kernels read it, and repays the calls that it takes. */
const SLAB_VALUES = 32768;
const LEAST_SLAB_ROWS = 8;
const MOST_SLAB_ROWS = 4096;
/** The most for a kernel that takes only a nanosecond or two a row. */
export const LONG_SLAB_ROWS = 16384;

/** A copy is a fifth faster if both ends lie alike in their cache lines, and Node's large arrays start 16 bytes in. */
const LINE_OFFSET = 'process' in globalThis ? 16 : 0;

/** Kernels take up to eight rows at a time, and so may read this many past the last. */
export const SPARE_ROWS = 7;

interface Staged {
  readonly table: Table;
  readonly address: number;
  /** Whether the rows come in as float32. Engines convert several times slower than they copy and the kernel promotes. */
  readonly narrow: boolean;
}

/** A place in the data that `rewind` can return to. */
export interface Bookmark {
  readonly slabStart: number;
  readonly taken: number;
}

function markNotFinite(memory: Float64Array, at: number, rows: number, cols: number, marks: Uint8Array): void {
  for (let row = 0; row < rows; row++) {
    let sum = 0;
    for (const end = at + cols; at < end; at++) sum += memory[at];
    // A sum that overflows only costs a closer look.
    if (!Number.isFinite(sum)) marks[row] = 1;
  }
}

/** Copies a dataset into a workspace as float64, slab by slab, checking it and leaving out rows that do not count. */
export class Stager {
  readonly capacity: number;
  readonly x: number;
  readonly y: number;
  readonly weights: number;
  /** Input rows read so far. */
  position = 0;
  /** Rows of the slab that have been handed over. */
  taken = 0;
  /** Called with the row count of each new slab. */
  onSlab?: (rows: number) => void;
  private readonly space: Workspace;
  private readonly data: Dataset;
  private readonly staged: Staged[] = [];
  private checks: boolean;
  private doubtful?: Uint8Array;
  private start = 0;
  private end: number;
  private slabStart = 0;
  private slabRows = 0;

  /**
   * `widestRow` is the most values a row comes to in any later stage. A caller whose sums would show a NaN may
   * `deferChecks`, and must `recheck` if they do.
   */
  constructor(space: Workspace, data: Dataset, widestRow: number, deferChecks = false, mostRows = MOST_SLAB_ROWS) {
    this.checks = !deferChecks || mayDropRows(data);
    this.space = space;
    this.data = data;
    this.end = data.rows;
    const rows = clamp(Math.floor(SLAB_VALUES / Math.max(widestRow, data.x.cols)), LEAST_SLAB_ROWS, mostRows);
    this.capacity = Math.min(2 ** Math.round(Math.log2(rows)), data.rows);
    this.x = this.stage(data.x);
    this.y = this.stage(data.y);
    this.weights = this.stage(data.weights);
  }

  /** Hands up to `rows` further rows to `use`, in pieces of the slab. Returns how many there were. */
  read(rows: number, use: (firstInSlab: number, count: number, done: number) => void): number {
    let done = 0;
    while (done < rows) {
      const count = this.take(rows - done);
      if (count === 0) break;
      use(this.taken - count, count, done);
      done += count;
    }
    return done;
  }

  /** Takes up to `rows` further rows of one slab, which end at `taken`. Returns how many, or 0 at the end. */
  take(rows: number): number {
    while (this.taken === this.slabRows) {
      if (this.position === this.end) return 0;
      this.loadSlab();
    }
    const count = Math.min(rows, this.slabRows - this.taken);
    this.taken += count;
    return count;
  }

  /** Hands over the next slab whole. Returns its rows, or 0 at the end. */
  readSlab(use: (rows: number) => void): number {
    const rows = this.take(this.capacity);
    if (rows) use(rows);
    return rows;
  }

  /** From now on, reads only input rows `start` up to `end`. */
  confine(start: number, end: number): void {
    this.position = this.start = start;
    this.end = end;
    this.taken = this.slabRows = 0;
  }

  /** Looks through the rows read so far for a value to blame for sums that are not finite. */
  recheck(): void {
    if (this.checks) return;
    const place = this.bookmark();
    this.checks = true;
    for (this.position = this.start; this.position < place.slabStart; ) this.loadSlab();
    this.rewind(place);
  }

  bookmark(): Bookmark {
    return { slabStart: this.slabStart, taken: this.taken };
  }

  rewind({ slabStart, taken }: Bookmark): void {
    this.position = slabStart;
    this.loadSlab();
    this.taken = taken;
  }

  private stage(table: Table | undefined): number {
    if (!table) return 0;
    const address = this.space.allocate((this.capacity + SPARE_ROWS) * table.cols + 2) + LINE_OFFSET;
    this.staged.push({ table, address, narrow: table.rows * table.cols > SLAB_VALUES && fitsFloat32(table) });
    return address;
  }

  private loadSlab(): void {
    const { space, data } = this;
    const count = Math.min(this.capacity, this.end - this.position);
    let clean = data.zeroWeights === 0;
    for (const { table, address, narrow } of this.staged) {
      const values = count * table.cols;
      if (narrow) {
        const half = address + 4 * roundUp(values, 16);
        table.copyRows(this.position, count, new Float32Array(space.f64.buffer, half, values) as never, 0);
        space.kernels.promote(half, values, address);
      } else table.copyRows(this.position, count, space.f64, address / 8);
      if (this.checks) clean &&= space.kernels.allFinite(address, values) === 1;
    }
    this.slabStart = this.position;
    this.position += count;
    this.slabRows = clean ? count : this.compact(count);
    this.taken = 0;
    if (this.slabRows > 0) this.onSlab?.(this.slabRows);
  }

  /** Moves up the runs of rows between those that do not count. */
  private compact(count: number): number {
    const { f64: memory, kernels } = this.space;
    this.doubtful ??= new Uint8Array(this.capacity);
    const doubtful = this.doubtful.fill(0);
    for (const { table, address } of this.staged)
      if (!kernels.allFinite(address, count * table.cols))
        markNotFinite(memory, address >>> 3, count, table.cols, doubtful);
    const weights = this.data.zeroWeights && this.weights >>> 3;
    for (let row = 0; weights && row < count; row++) if (memory[weights + row] === 0) doubtful[row] = 1;
    let kept = 0;
    for (let row = 0, start = 0; row <= count; row++) {
      if (row < count && (!doubtful[row] || this.counts(row))) continue;
      for (let index = 0; kept < start && start < row && index < this.staged.length; index++) {
        const { table, address } = this.staged[index];
        const at = address >>> 3;
        memory.copyWithin(at + kept * table.cols, at + start * table.cols, at + row * table.cols);
      }
      kept += row - start;
      start = row + 1;
    }
    return kept;
  }

  private counts(rowInSlab: number): boolean {
    const memory = this.space.f64;
    const { missing } = this.data;
    if (this.weights && memory[this.weights / 8 + rowInSlab] === 0) return false;
    for (const { table, address } of this.staged) {
      for (let column = 0, at = address / 8 + rowInSlab * table.cols; column < table.cols; column++) {
        const value = memory[at + column];
        if (Number.isFinite(value)) continue;
        if (missing === 'ignore' || (missing === 'drop' && Number.isNaN(value))) return false;
        throw notFinite(this.data, table, this.slabStart + rowInSlab, column, value);
      }
    }
    return true;
  }
}
