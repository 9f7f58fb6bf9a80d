// Sums of products of z = [x − shift | y − shift | 1], for many small sets of rows. Each set has a record: the lower
// triangle of Σ weight·zzᵀ, row by row, and then its count of rows and its Σ log(weight). Rows are only ever added.

import { EPSILON_64 } from '../base/numbers.js';
import { productError, Wide, type WideArray, wideArray } from '../base/wide.js';

/** The error of a float64 sum, against the sum of its terms' sizes: four roundings in a term, and four in adding. */
export const SUM_ERROR = 8 * EPSILON_64;

/** Added to each square that is not truly 0, so that underflow cannot pass for a constant column. */
const TRACE = 1e-300;
/** Sums and mean squares between this and its inverse lose nothing to the range of float64. */
const LEAST_SQUARE = 1e-200;

/** Where the lower triangle's row i starts. */
export const triangular = (i: number) => (i * (i + 1)) >> 1;

export const recordLength = (columns: number) => triangular(columns + 1) + 2;

/** Records in float64. Kahan's compensation keeps their error the same for any number of rows. */
export class Sums {
  readonly shift: Float64Array;
  readonly values: WideArray;
  readonly length: number;
  protected readonly z: WideArray;

  /** `columns` counts those of x and y. Weights are multiplied by `weightScale`. */
  constructor(
    readonly columns: number,
    records: number,
    readonly weightScale: number,
  ) {
    this.length = recordLength(columns);
    const zeros = (length: number) => ({ hi: new Float64Array(length), lo: new Float64Array(length) });
    [this.values, this.z] = [zeros(records * this.length), zeros(columns + 1)];
    this.shift = new Float64Array(columns);
    this.z.hi[columns] = 1;
  }

  count(record: number): number {
    return this.values.hi[(record + 1) * this.length - 2];
  }

  logWeight(record: number): number {
    return this.values.hi[(record + 1) * this.length - 1];
  }

  /** As scaled. */
  weight(record: number): number {
    return this.values.hi[(record + 1) * this.length - 3];
  }

  /** Whether the record is safe from overflow and underflow. */
  isInRange(record: number): boolean {
    const weight = this.weight(record);
    for (let j = 0; j < this.columns; j++) {
      const square = this.values.hi[record * this.length + triangular(j) + j];
      const least = LEAST_SQUARE * Math.max(weight, 1);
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

  /** Writes the first record and the shift to one array, which `resume` takes. */
  suspend(state: Float64Array = new Float64Array(2 * this.length + this.columns)): Float64Array {
    const { length, columns, values, shift } = this;
    for (let k = 0; k < length; k++) {
      state[k] = values.hi[k];
      state[length + k] = values.lo[k];
    }
    for (let j = 0; j < columns; j++) state[2 * length + j] = shift[j];
    return state;
  }

  resume(state: Float64Array): void {
    const { length, columns, values, shift } = this;
    for (let k = 0; k < length; k++) {
      values.hi[k] = state[k];
      values.lo[k] = state[length + k];
    }
    for (let j = 0; j < columns; j++) shift[j] = state[2 * length + j];
  }

  /** Record `to` becomes record `from` with one more row. */
  add(row: Float64Array, weight: number, from: number, to: number): void {
    if (weight === 0) {
      this.copy(from, to);
      return;
    }
    const { length } = this;
    const { hi } = this.values;
    this.addProducts(row, weight * this.weightScale, from * length, to * length);
    hi[(to + 1) * length - 2] = this.count(from) + 1;
    hi[(to + 1) * length - 1] = this.logWeight(from) + (weight === 1 ? 0 : Math.log(weight));
  }

  /** Record `to` gets the rows of two others. */
  join(first: number, second: number, to: number): void {
    const { length } = this;
    const { hi } = this.values;
    for (let k = 0; k < length; k++) hi[to * length + k] = hi[first * length + k] + hi[second * length + k];
  }

  protected addProducts(row: Float64Array, weight: number, from: number, to: number): void {
    const { columns, shift } = this;
    const { hi, lo } = this.values;
    const z = this.z.hi;
    for (let j = 0; j < columns; j++) z[j] = row[j] - shift[j];
    for (let i = 0; i <= columns; i++) {
      const left = weight * z[i];
      for (let j = 0; j <= i; j++, from++, to++) {
        const before = hi[from];
        const term = left * z[j] + lo[from];
        const sum = before + term;
        hi[to] = sum;
        lo[to] = term - (sum - before);
      }
      if (z[i] !== 0) hi[to - 1] += TRACE;
    }
  }
}

const entry = /* @__PURE__ */ new Wide();

/** Records in double-double. */
export class WideSums extends Sums {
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
    for (let i = 0, at = record * this.length; i < width; i++)
      for (let j = 0; j <= i; j++) entry.load(this.values, at++).store(matrix, i * width + j);
    return matrix;
  }

  protected override addProducts(row: Float64Array, weight: number, from: number, to: number): void {
    const { columns, shift, z } = this;
    const { hi, lo } = this.values;
    for (let j = 0; j < columns; j++) entry.set(row[j]).add(-shift[j]).store(z, j);
    for (let i = 0; i <= columns; i++) {
      // This is `Wide.addProduct` in local variables, which halves its time.
      const left = weight * z.hi[i];
      const leftLo = weight * z.lo[i] + (weight === 1 ? 0 : productError(weight, z.hi[i], left));
      for (let j = 0; j <= i; j++, from++, to++) {
        const product = left * z.hi[j];
        const small = productError(left, z.hi[j], product) + (left * z.lo[j] + leftLo * z.hi[j]);
        const sum = hi[from] + product;
        const part = sum - hi[from];
        const rest = hi[from] - (sum - part) + (product - part) + (lo[from] + small);
        hi[to] = sum + rest;
        lo[to] = rest - (hi[to] - sum);
      }
      if (z.hi[i] !== 0) hi[to - 1] += TRACE;
    }
  }
}
