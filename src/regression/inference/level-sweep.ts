// A sweep whose cost a row does not grow with the levels of the categories. A row is held as its few values that are
// not 0: its numbers less their shifts, a 1 for each of its levels, the constant, and then its trailing outputs. The
// leading outputs are linear in those, so sums over the rows are taken first, and mapped afterwards.

import type { LinearMap } from '../../apply/linear-map.js';
import { GpuUnsuitable } from '../../backend/webgpu/session.js';
import { EPSILON_64, relative } from '../../base/numbers.js';
import { inStretches, inTurn, STEP_WORK, type Steps } from '../../base/steps.js';
import { Wide, type WideArray } from '../../base/wide.js';
import { DEFAULT_TOLERANCE, type JobOptions } from '../../job/options.js';
import { dotRows, normOfProducts, rowOf, sumOfProducts, transpose } from '../../linalg/dense.js';
import type { Route } from '../../routing/route.js';
import { type Dataset, notFinite } from '../../rows/dataset.js';
import { type CodedColumn, codedColumns, firstIndicated } from '../../rows/schema.js';
import type { Table } from '../../rows/table.js';
import { type Block, Sweep, type SweepPlan } from './sweep.js';

/** The dense kernels take about this many multiply-adds in the time that one takes here. */
const DENSE_ADVANTAGE = 16;

/** The map's vectors for indicators that have no shift, in float64. */
function* unshiftedVectors({ vectors, shift }: LinearMap, columns: readonly CodedColumn[]): Steps<Float64Array> {
  const width = shift.length + 1;
  const [rounded, constant] = [vectors.hi.slice(), new Wide()];
  yield* inTurn(rounded.length / width, 8 * width, (output) => {
    const start = output * width;
    constant.load(vectors, start + width - 1);
    for (const { category, first, width: levels } of columns) {
      for (let j = first; category && j < first + levels; j++)
        constant.addProduct(-shift[j], 0, vectors.hi[start + j], vectors.lo[start + j]);
    }
    rounded[start + width - 1] = constant.hi;
  });
  return rounded;
}

/** Adds weight·vvᵀ to a square matrix, for the v whose entries lie from `start` up to `end`. It is Kahan's sum. */
function addSquare(
  { hi, lo }: WideArray,
  size: number,
  values: Float64Array,
  places: Int32Array,
  start: number,
  end: number,
  weight: number,
): void {
  for (let i = start; i < end; i++) {
    for (let j = start, weighed = weight * values[i], from = places[i] * size; j < end; j++) {
      const at = from + places[j];
      const term = weighed * values[j] + lo[at];
      const sum = hi[at] + term;
      lo[at] = term - (sum - hi[at]);
      hi[at] = sum;
    }
  }
}

class LevelSweep extends Sweep {
  /** The constant's place among the coordinates. Those of x come before it, and the trailing outputs after. */
  private readonly constant: number;
  /** A row's values up to the constant. */
  private readonly entries: number;
  /** Each output, in the coordinates. */
  private readonly outputs: Float64Array;
  /** The matrix of the leading outputs' squared length. */
  private lengths?: Float64Array;
  /** For each Gram matrix, what its sums have lost to rounding. Many terms are equal, so those losses would add up. */
  private readonly losses = new Map<Float64Array, Float64Array>();

  constructor(
    plan: SweepPlan,
    options: JobOptions,
    route: Route | undefined,
    private readonly columns: readonly CodedColumn[],
    private readonly vectors: Float64Array,
  ) {
    super(plan, options, route);
    const { map, leading } = plan;
    const [count, width, size] = [map.offset.length, map.shift.length + 1, this.size];
    [this.constant, this.entries] = [map.inputs, columns.length + 1];
    this.outputs = new Float64Array(count * size);
    for (let k = 0; k < leading; k++) {
      this.outputs.set(vectors.subarray(k * width, k * width + map.inputs), k * size);
      this.outputs[k * size + map.inputs] = vectors[(k + 1) * width - 1];
    }
    for (let k = leading; k < count; k++) this.outputs[k * size + map.inputs + 1 + k - leading] = 1;
  }

  override get size(): number {
    return this.plan.map.inputs + 1 + this.trailing;
  }

  override get cols(): number {
    return this.entries + this.trailing;
  }

  /** Bounds the errors on rows like the fitted ones. */
  *forecast(): Steps<void> {
    const { map, leading } = this.plan;
    const width = map.shift.length + 1;
    const sizes = Float64Array.from([...map.spread, 1]);
    for (const { category, first, width: levels } of this.columns)
      for (let j = first; category && j < first + levels; j++) sizes[j] = Math.sqrt(Math.max(map.shift[j], 0));
    let [squares, ofOutputs] = [0, 0];
    yield* inTurn(map.offset.length, 2 * width, (k) => {
      const vector = rowOf(this.vectors, k, width);
      const size = normOfProducts(vector, sizes);
      // Only one of a category's levels is in any row, so the terms of a row add up to no more than this.
      const terms = Math.min(Math.sqrt(this.cols) * size, sumOfProducts(vector, sizes));
      ofOutputs = Math.max(ofOutputs, relative((this.cols + 2) * EPSILON_64 * terms, map.yardstick[k]));
      if (k < leading) squares += size ** 2;
    });
    this.sumError = (this.cols + 4) * EPSILON_64 * Math.max(squares, 1);
    this.error = Math.max(ofOutputs, this.sumError);
    if (this.error > this.job.tolerance) return;
    const byCoordinate = yield* transpose(this.outputs.subarray(0, leading * this.size), this.size);
    this.lengths = leading > 0 ? yield* dotRows(byCoordinate, byCoordinate, leading) : undefined;
  }

  protected override async evaluate(data: Dataset, block: Block): Promise<Block> {
    if (this.route?.onGpu)
      this.route.leave(new GpuUnsuitable('summing by level costs less than uploading the indicators'));
    this.precision = 'f64';
    const places = new Int32Array(block.values.length);
    const work = (start: number, end: number) => this.fill(data, start, end, block.values, places);
    await this.job.run(inStretches(data.rows, work, Math.ceil(STEP_WORK / (8 * this.cols * (this.trailing + 1)))));
    return { ...block, coordinates: places };
  }

  private fill(data: Dataset, start: number, end: number, values: Float64Array, places: Int32Array): void {
    const { columns, entries, cols, trailing, vectors, constant } = this;
    const { map, leading } = this.plan;
    const { shift, offset } = map;
    const [width, targets] = [shift.length + 1, shift.length - constant];
    const [x, y] = [new Float64Array((end - start) * columns.length), new Float64Array((end - start) * targets)];
    (data.x.coded as Table).copyRows(start, end - start, x, 0);
    if (targets > 0) data.y?.copyRows(start, end - start, y, 0);
    for (let row = start, at = start * cols; row < end; row++, at += cols) {
      for (let j = 0; j < columns.length; j++) {
        const { category, first } = columns[j];
        const value = x[(row - start) * columns.length + j];
        if (!Number.isFinite(value)) throw notFinite(data, data.x, row, first, value);
        const level = category ? value - firstIndicated(category) : 0;
        values[at + j] = category ? Number(level >= 0) : value - shift[first];
        places[at + j] = level >= 0 ? first + level : 0;
      }
      values[at + entries - 1] = 1;
      places[at + entries - 1] = constant;
      for (let k = 0, from = leading * width; k < trailing; k++, from += width) {
        let sum = vectors[from + width - 1];
        for (let j = 0; j < entries - 1; j++) sum += values[at + j] * vectors[from + places[at + j]];
        for (let target = 0; target < targets; target++) {
          const value = y[(row - start) * targets + target];
          if (!Number.isFinite(value)) throw notFinite(data, data.y as Table, row, target, value);
          sum += (value - shift[constant + target]) * vectors[from + constant + target];
        }
        values[at + entries + k] = sum + offset[leading + k];
        places[at + entries + k] = constant + 1 + k;
      }
    }
  }

  override squaredLength({ values, coordinates }: Block, row: number): number {
    const { entries, size, lengths } = this;
    const [places, start] = [coordinates as Int32Array, row * this.cols];
    let sum = 0;
    for (let i = start; lengths && i < start + entries; i++) {
      let inner = 0;
      for (let j = start, from = places[i] * size; j < start + entries; j++)
        inner += lengths[from + places[j]] * values[j];
      sum += values[i] * inner;
    }
    return Math.max(sum, 0);
  }

  override addRow({ values, coordinates }: Block, row: number, factor: number, into: Float64Array, at: number): void {
    const places = coordinates as Int32Array;
    for (let j = row * this.cols, end = j + this.cols; j < end; j++) into[at + places[j]] += factor * values[j];
  }

  override async addGram(block: Block, weights: Float64Array | undefined, factor: number, into: Float64Array) {
    const { cols } = this;
    const [values, places, sums] = [block.values, block.coordinates as Int32Array, this.sumsOf(into)];
    const add = (row: number) =>
      addSquare(sums, this.size, values, places, row * cols, (row + 1) * cols, factor * (weights ? weights[row] : 1));
    await this.job.run(inTurn(block.rows, 4 * cols ** 2, add));
  }

  override async addGramOfSums(rows: Float64Array, terms: number, factor: number, into: Float64Array) {
    const { size } = this;
    const most = this.cols + terms * this.columns.filter(({ category }) => category).length;
    if (DENSE_ADVANTAGE * most ** 2 > size ** 2) return super.addGramOfSums(rows, terms, factor, into);
    const [values, places, sums] = [new Float64Array(size), new Int32Array(size), this.sumsOf(into)];
    const add = (row: number) => {
      let count = 0;
      for (let j = 0, from = row * size; j < size; j++, from++) {
        if (rows[from] === 0) continue;
        values[count] = rows[from];
        places[count++] = j;
      }
      addSquare(sums, size, values, places, 0, count, factor);
    };
    await this.job.run(inTurn(rows.length / size, size + 4 * most ** 2, add));
  }

  private sumsOf(gram: Float64Array): WideArray {
    if (!this.losses.has(gram)) this.losses.set(gram, new Float64Array(gram.length));
    return { hi: gram, lo: this.losses.get(gram) as Float64Array };
  }

  override toOutputs(rows: Float64Array): Steps<Float64Array> {
    return dotRows(rows, this.outputs, this.size);
  }
}

/** The cheaper kind of sweep for rows like x, if its arithmetic is fine enough. */
export function* sweepFor(plan: SweepPlan, x: Table, options: JobOptions, route?: Route): Steps<Sweep> {
  const { map, leading } = plan;
  const columns = x.coded && map.basis.kind === 'identity' ? codedColumns(map.schema ?? []) : [];
  const outputs = map.offset.length;
  const cols = columns.length + 1 + outputs - leading;
  if (
    columns.some(({ category }) => category) &&
    DENSE_ADVANTAGE * cols ** 2 < map.inputs * Math.max(outputs, DENSE_ADVANTAGE)
  ) {
    const sweep = new LevelSweep(plan, options, route, columns, yield* unshiftedVectors(map, columns));
    yield* sweep.forecast();
    if (sweep.error <= (options.tolerance ?? DEFAULT_TOLERANCE)) return sweep;
  }
  return new Sweep(plan, options, route);
}
