// Sums of products of z = [x − shift | y − shift | 1], for many small sets of rows. Each set has a record: the lower
// triangle of Σ weight·zzᵀ, row by row, and then its count of rows and its Σ log(weight). Rows are only ever added.

import { Wide, type WideArray, wideArray } from '../base/wide.js';
import type { Kernel } from '../simd/kernels.js';
import { Workspace } from '../simd/workspace.js';

/** Sums and mean squares between this and its inverse lose nothing to the range of float64. */
const LEAST_SQUARE = 1e-200;

/** Where the triangle's row i starts. Each row is padded to an even length, for the kernel's vectors. */
export const rowStart = (i: number) => (((i + 1) * (i + 1)) >> 2) << 1;

/** The values that a BatchedSolver works in, at most. */
const solverRoom = (columns: number) => 2 * columns * (columns + 10) + 32;

export const recordLength = (columns: number) => rowStart(columns + 1) + 2;

/** Records in float64. Kahan's compensation keeps their error the same for any number of rows. */
export class Sums {
  readonly shift: Float64Array;
  /** The records, and after them rows of z, each with room for its weight. */
  readonly values: WideArray;
  readonly length: number;
  /** In the same memory, for a solver. */
  readonly spare: Float64Array;
  protected readonly z: number;
  private readonly space = Workspace.borrow();
  readonly kernels = this.space.kernels;
  protected kernel: Kernel = this.kernels.addToRecord;
  private readonly address: number;
  protected readonly lowOffset: number;

  /** `columns` counts those of x and y. Weights are multiplied by `weightScale`. */
  constructor(
    readonly columns: number,
    records: number,
    public weightScale: number,
    rows = 1,
  ) {
    this.length = recordLength(columns);
    this.z = records * this.length;
    const [size, room] = [this.z + rows * (columns + 2), solverRoom(columns)];
    [this.address, this.lowOffset] = [this.space.zeros(2 * size + columns + room), 8 * size];
    const part = (start: number, length: number) =>
      new Float64Array(this.space.f64.buffer, this.address + 8 * start, length);
    this.values = { hi: part(0, size), lo: part(size, size) };
    [this.shift, this.spare] = [part(2 * size, columns), part(2 * size + columns, room)];
    this.values.hi[this.z + columns] = 1;
  }

  /** Lets another job have the memory. */
  release(): void {
    this.space.release();
  }

  addressOf(record: number): number {
    return this.address + 8 * record * this.length;
  }

  count(record: number): number {
    return this.values.hi[(record + 1) * this.length - 2];
  }

  logWeight(record: number): number {
    return this.values.hi[(record + 1) * this.length - 1];
  }

  /** As scaled. */
  weight(record: number): number {
    return this.values.hi[record * this.length + rowStart(this.columns) + this.columns];
  }

  /** Whether the record is safe from overflow and underflow. */
  isInRange(record: number): boolean {
    const weight = this.weight(record);
    const least = LEAST_SQUARE * Math.max(weight, 1);
    for (let j = 0; j < this.columns; j++) {
      const square = this.values.hi[record * this.length + rowStart(j) + j];
      if (square !== 0 && !(square > least && square * LEAST_SQUARE < weight)) return false;
    }
    return weight > LEAST_SQUARE;
  }

  clear(record: number): void {
    const { hi, lo } = this.values;
    for (let at = record * this.length, end = at + this.length; at < end; at++) hi[at] = lo[at] = 0;
  }

  copy(from: number, to: number): void {
    for (const part of [this.values.hi, this.values.lo])
      part.copyWithin(to * this.length, from * this.length, (from + 1) * this.length);
  }

  /** Record `to` becomes record `from` with one more row. */
  add(row: Float64Array, weight: number, from: number, to: number): void {
    if (weight === 0) {
      this.copy(from, to);
      return;
    }
    const { length, address } = this;
    const { hi } = this.values;
    this.stage(row);
    const scaled = weight * this.weightScale;
    this.kernel(
      address + 8 * this.z,
      this.columns + 1,
      scaled,
      this.addressOf(from),
      this.addressOf(to),
      this.lowOffset,
    );
    hi[(to + 1) * length - 2] = this.count(from) + 1;
    hi[(to + 1) * length - 1] = this.logWeight(from) + (weight === 1 ? 0 : Math.log(weight));
  }

  /** Record `to` gets the rows of two others. */
  join(first: number, second: number, to: number): void {
    this.kernels.joinRecords(this.addressOf(first), this.addressOf(second), this.addressOf(to), 8 * this.length);
  }

  protected stage(row: Float64Array): void {
    const { columns, shift, z } = this;
    const { hi } = this.values;
    for (let j = 0; j < columns; j++) hi[z + j] = row[j] - shift[j];
  }
}

/** One record, of rows that are all at hand and so can be shifted by their means. */
export class CentredSums extends Sums {
  private held = 0;
  private logWeights = 0;

  constructor(columns: number, mostRows: number, weightScale: number) {
    super(columns, 1, weightScale, mostRows);
  }

  override clear(): void {
    super.clear(0);
    this.held = this.logWeights = 0;
  }

  /** The weight must be positive. */
  hold(row: Float64Array, weight: number): void {
    const { columns } = this;
    const { hi } = this.values;
    const at = this.z + this.held++ * (columns + 2);
    for (let j = 0; j < columns; j++) hi[at + j] = row[j];
    hi[at + columns] = 1;
    hi[at + columns + 1] = weight * this.weightScale;
    if (weight !== 1) this.logWeights += Math.log(weight);
  }

  /** Sums the rows that are held. */
  total(): void {
    const { held, columns, length, values } = this;
    this.kernels.addAboutMeans(
      this.addressOf(1),
      held,
      columns,
      this.shift.byteOffset,
      this.addressOf(0),
      this.lowOffset,
    );
    values.hi[length - 2] = held;
    values.hi[length - 1] = this.logWeights;
  }
}

const entry = /* @__PURE__ */ new Wide();

/** Records in double-double. */
export class WideSums extends Sums {
  protected override kernel = this.kernels.addToRecordWide;

  override join(first: number, second: number, to: number): void {
    const { length, values } = this;
    for (let k = 0, other = second * length; k < length; k++, other++) {
      entry.load(values, first * length + k).add(values.hi[other], values.lo[other]);
      entry.store(values, to * length + k);
    }
  }

  /** The record as a square matrix, with its lower triangle filled. */
  square(record: number): WideArray {
    const width = this.columns + 1;
    const matrix = wideArray(width * width);
    for (let i = 0; i < width; i++)
      for (let j = 0; j <= i; j++)
        entry.load(this.values, record * this.length + rowStart(i) + j).store(matrix, i * width + j);
    return matrix;
  }

  protected override stage(row: Float64Array): void {
    const { columns, shift, values, z } = this;
    for (let j = 0; j < columns; j++)
      entry
        .set(row[j])
        .add(-shift[j])
        .store(values, z + j);
  }
}
