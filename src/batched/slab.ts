import { type Dataset, notFinite } from '../rows/dataset.js';
import type { Table } from '../rows/table.js';

/** The values of x, of y and of any weights, each row-major. */
export type SlabValues = readonly (Float64Array | undefined)[];

/** Some of a dataset's rows as float64, to be read one at a time. */
export class Slab {
  /** The x and then the y of the row that was read last. */
  readonly row: Float64Array;
  private readonly x: Float64Array;
  private readonly y: Float64Array;
  private readonly weights?: Float64Array;
  private readonly features: number;
  private readonly targets: number;

  constructor(
    private readonly data: Dataset,
    values: SlabValues,
  ) {
    [this.x, this.y, this.weights] = values as Float64Array[];
    [this.features, this.targets] = [data.x.cols, (data.y as Table).cols];
    this.row = new Float64Array(this.features + this.targets);
  }

  /** Reads the slab's row `at`, which is the dataset's row `place`. Returns its weight, or 0 if it does not count. */
  read(at: number, place: number): number {
    const { x, y, row, features, targets } = this;
    const weight = this.weights ? this.weights[at] : 1;
    let sum = weight;
    for (let j = 0; j < features; j++) sum += row[j] = x[at * features + j];
    for (let j = 0; j < targets; j++) sum += row[features + j] = y[at * targets + j];
    // A sum that overflows only costs a closer look.
    return weight === 0 || Number.isFinite(sum) ? weight : this.weightAfterChecks(weight, place);
  }

  isWeightless(at: number): boolean {
    return this.weights?.[at] === 0;
  }

  private weightAfterChecks(weight: number, place: number): number {
    const { data, row, features } = this;
    for (let j = 0; j <= row.length; j++) {
      const value = j < row.length ? row[j] : weight;
      if (Number.isFinite(value)) continue;
      if (data.missing === 'drop' && Number.isNaN(value)) return 0;
      const [table, first] = j < features ? [data.x, 0] : j < row.length ? [data.y, features] : [data.weights, j];
      throw notFinite(data, table as Table, place, j - first, value);
    }
    return weight;
  }
}
