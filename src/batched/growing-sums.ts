// One record of wide sums for rows that come a few at a time, and can be put aside in between.

import { powerOfTwoBelow } from '../base/numbers.js';
import { Wide } from '../base/wide.js';
import { rowStart, WideSums } from './sums.js';

/** A shift by a row this many times lighter than another could lie far outside the weighted spread. */
const HEAVIER = 16;
/** The inverse of a smaller weight would overflow. */
const LEAST_WEIGHT = 1e-300;

const [entry, step] = [/* @__PURE__ */ new Wide(), /* @__PURE__ */ new Wide()];

/** Its shift is one of its heaviest rows, and its weights are scaled by that row's. */
export class GrowingSums extends WideSums {
  constructor(columns: number) {
    super(columns, 1, 1);
  }

  /** The weight must be positive. */
  append(row: Float64Array, weight: number): void {
    if (this.count(0) === 0 || weight * this.weightScale > HEAVIER) this.moveTo(row, weight);
    this.add(row, weight, 0, 0);
  }

  /** Writes everything to one array, which `resume` takes. */
  suspend(state: Float64Array = new Float64Array(2 * this.length + this.columns + 1)): Float64Array {
    const { length, columns, values, shift } = this;
    for (let k = 0; k < length; k++) {
      state[k] = values.hi[k];
      state[length + k] = values.lo[k];
    }
    for (let j = 0; j < columns; j++) state[2 * length + j] = shift[j];
    state[2 * length + columns] = this.weightScale;
    return state;
  }

  resume(state: Float64Array): void {
    const { length, columns, values, shift } = this;
    for (let k = 0; k < length; k++) {
      values.hi[k] = state[k];
      values.lo[k] = state[length + k];
    }
    for (let j = 0; j < columns; j++) shift[j] = state[2 * length + j];
    this.weightScale = state[2 * length + columns];
  }

  private moveTo(row: Float64Array, weight: number): void {
    const { columns, values, shift } = this;
    const scale = 1 / powerOfTwoBelow(Math.max(weight, LEAST_WEIGHT));
    if (this.count(0) > 0) {
      for (let k = 0; k < rowStart(columns + 1); k++) {
        values.hi[k] *= scale / this.weightScale;
        values.lo[k] *= scale / this.weightScale;
      }
      for (let j = 0; j < columns; j++) this.raise(j, step.set(shift[j]).add(-row[j]));
    }
    shift.set(row);
    this.weightScale = scale;
  }

  /** Makes the sums those of zⱼ + by. */
  private raise(j: number, by: Wide): void {
    const { columns, values } = this;
    const at = (a: number, b: number) => rowStart(Math.max(a, b)) + Math.min(a, b);
    const addTotalOf = (i: number) => {
      const total = at(columns, i);
      entry.load(values, at(i, j)).addProduct(by.hi, by.lo, values.hi[total], values.lo[total]).store(values, at(i, j));
    };
    for (let i = 0; i <= columns; i++) addTotalOf(i);
    // The square gains by·Σzⱼ twice: as it was, and as it is now.
    addTotalOf(j);
  }
}
