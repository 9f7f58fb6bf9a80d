// Evaluates a map a block of rows at a time, so that memory does not grow with rows times outputs.

import { evaluateMap, type LinearMap } from '../../apply/linear-map.js';
import type { Backend, GramSums } from '../../backend/backend.js';
import { cpu } from '../../backend/cpu/cpu.js';
import { type Design, plainDesign } from '../../backend/design.js';
import type { Precision } from '../../backend/diagnostics.js';
import { energyError } from '../../backend/rounding.js';
import { EPSILON_64 } from '../../base/numbers.js';
import { finish, inTurn, ready, type Steps } from '../../base/steps.js';
import { identity } from '../../basis/identity.js';
import { Job } from '../../job/job.js';
import type { JobOptions } from '../../job/options.js';
import { transpose } from '../../linalg/dense.js';
import { chooseRoute, type Route } from '../../routing/route.js';
import { type Dataset, toDataset } from '../../rows/dataset.js';
import { sliceOf, subsetOf } from '../../rows/subset.js';
import { cellError, type Table, toTable } from '../../rows/table.js';

/** Outputs in a block: enough to share among the CPU's threads, or to hide the cost of a call to the GPU. */
const CPU_VALUES = 2 ** 20;
const GPU_VALUES = 2 ** 22;
/** Starting a product costs as much as some hundred rows, whatever the width. */
const LEAST_ROWS = 2048;
/** Readers multiply up to four outputs together, and add up their errors. */
const MAGNIFICATION = 8;

export interface SweepPlan {
  readonly caller: string;
  readonly map: LinearMap;
  /** The first outputs, which read no y, and are needed only through their squared length and in sums over rows. */
  readonly leading: number;
}

/** The outputs of some rows. The next block overwrites them. */
export interface Block {
  readonly rows: number;
  /** Row-major, with the sweep's `cols`. Each row ends with its trailing outputs. */
  readonly values: Float64Array;
  /** For a sweep that holds only some of a row's coordinates: which one each value is. */
  readonly coordinates?: Int32Array;
  readonly weights?: Float64Array;
  /** Where each row stands in the dataset. Rows that do not count are left out. */
  readonly places: Int32Array;
}

function readRows(table: Table, start: number, count: number): Float64Array {
  const values = new Float64Array(count * table.cols);
  table.copyRows(start, count, values, 0);
  return values;
}

/** Writes the rows from `start` that count, and their weights, and returns how many they are. */
function selectRows(data: Dataset, start: number, count: number, places: Int32Array, weights?: Float64Array): number {
  const drops = data.missing === 'drop';
  if (!weights && !drops) {
    for (let row = 0; row < count; row++) places[row] = start + row;
    return count;
  }
  if (weights) data.weights?.copyRows(start, count, weights, 0);
  const absent = new Uint8Array(count);
  for (const table of drops ? [data.x.coded ?? data.x, data.y as Table] : []) {
    const values = readRows(table, start, count);
    for (let at = 0; at < values.length; at++) if (Number.isNaN(values[at])) absent[Math.floor(at / table.cols)] = 1;
  }
  let kept = 0;
  for (let row = 0; row < count; row++) {
    const weight = weights ? weights[row] : 1;
    if (weight === 0 || absent[row] || (drops && Number.isNaN(weight))) continue;
    if (!Number.isFinite(weight)) {
      throw cellError('NON_FINITE', data.weights as Table, start + row, 0, `is ${weight}. Remove that row.`);
    }
    if (weights) weights[kept] = weight;
    places[kept++] = start + row;
  }
  return kept;
}

/** The sum of the squares of `count` values from `start`. */
function squaredLength(values: Float64Array, start: number, count: number): number {
  let sum = 0;
  let at = start;
  for (const last = start + count - 4; at <= last; at += 4) {
    const a = values[at];
    const b = values[at + 1];
    const c = values[at + 2];
    const d = values[at + 3];
    sum += a * a + b * b + (c * c + d * d);
  }
  for (; at < start + count; at++) sum += values[at] * values[at];
  return sum;
}

/** Sums over rows are taken in coordinates that `toOutputs` maps. Here those are the outputs themselves. */
export class Sweep {
  /** The largest error of an output so far, over its yardstick. */
  error = 0;
  /** The error of a Gram matrix of the outputs, over their mean square. */
  sumError = 8 * EPSILON_64;
  readonly job: Job;
  /** The outputs that are not leading. */
  readonly trailing: number;
  protected precision: Precision = 'f64';
  private rowsDone = 0;
  private design?: Design;

  /** A sweep that follows another takes over its `route`. */
  constructor(
    readonly plan: SweepPlan,
    private readonly options: JobOptions,
    public route?: Route,
  ) {
    this.job = new Job(options);
    this.trailing = plan.map.offset.length - plan.leading;
  }

  /** The number of coordinates. */
  get size(): number {
    return this.plan.map.offset.length;
  }

  /** The values that a block holds for each row. */
  get cols(): number {
    return this.size;
  }

  /** `total` counts the rows of all the datasets, if that is known. */
  async read(data: Dataset, total: number | undefined, use: (block: Block) => void | Promise<void>): Promise<void> {
    const { cols } = this;
    const { map } = this.plan;
    const unweighted = { ...data, weights: undefined, missing: data.missing === 'drop' ? 'refuse' : data.missing };
    const whole = plainDesign(unweighted, map.basis);
    this.design = whole;
    this.route ??= await chooseRoute(this.options, whole, whole.width * cols, cols);
    return this.route.keepingRows(() => this.readBlocks(data, unweighted, total, use));
  }

  private async readBlocks(
    data: Dataset,
    unweighted: Dataset,
    total: number | undefined,
    use: (block: Block) => void | Promise<void>,
  ): Promise<void> {
    const { job, cols } = this;
    const fitting = Math.floor((this.route?.onGpu ? GPU_VALUES : CPU_VALUES) / cols);
    const blockRows = Math.min(Math.max(fitting, LEAST_ROWS), data.rows);
    const [values, places] = [new Float64Array(blockRows * cols), new Int32Array(blockRows)];
    const weights = data.weights && new Float64Array(blockRows);

    for (let start = 0; start < data.rows; start += blockRows) {
      const count = Math.min(blockRows, data.rows - start);
      const rows = selectRows(data, start, count, places, weights);
      if (rows > 0) {
        const part =
          rows < count
            ? finish(subsetOf(unweighted, places.subarray(0, rows)))
            : finish(sliceOf(unweighted, start, start + count));
        const block = { rows, values: values.subarray(0, rows * cols), weights: weights?.subarray(0, rows), places };
        await use(await this.evaluate(part, block));
      }
      this.rowsDone += count;
      job.reportRows(this.rowsDone, total);
      if (job.due) await job.pause();
    }
  }

  /** Fills in the block's values. */
  protected async evaluate(data: Dataset, block: Block): Promise<Block> {
    const { caller, map } = this.plan;
    const design = { ...(this.design as Design), data };
    const result = await evaluateMap(
      caller,
      map,
      design,
      this.route as Route,
      this.job.quiet(),
      block.values,
      MAGNIFICATION,
    );
    this.error = Math.max(this.error, result.error);
    if (this.precision !== 'extended') this.precision = result.precision;
    return block;
  }

  /** Of a row's leading outputs. */
  squaredLength({ values }: Block, row: number): number {
    return squaredLength(values, row * this.cols, this.plan.leading);
  }

  /** Adds a row's coordinates, times `factor`, to an array from index `at`. */
  addRow({ values }: Block, row: number, factor: number, into: Float64Array, at: number): void {
    for (let from = row * this.cols, end = from + this.cols; from < end; from++) into[at++] += factor * values[from];
  }

  /** Adds Σ weight·vvᵀ over the coordinates v of a block's rows, times `factor`, to a square matrix. */
  addGram({ values }: Block, weights: Float64Array | undefined, factor: number, into: Float64Array): Promise<void> {
    return this.addDenseGram(values, this.cols, weights, factor, into, this.route);
  }

  /** The same for rows of coordinates, each the sum of up to `terms` of a block's rows. */
  addGramOfSums(rows: Float64Array, _terms: number, factor: number, into: Float64Array): Promise<void> {
    return this.addDenseGram(rows, this.size, undefined, factor, into);
  }

  /** Rows of coordinates as rows of outputs. */
  toOutputs(rows: Float64Array): Steps<Float64Array> {
    return ready(rows);
  }

  /** A Gram matrix of the coordinates as one of the outputs. */
  *gramOfOutputs(gram: Float64Array): Steps<Float64Array> {
    const half = yield* this.toOutputs(gram);
    return half === gram ? gram : yield* this.toOutputs(yield* transpose(half, this.plan.map.offset.length));
  }

  /** `addGram` for any row-major values. With no route it runs on the CPU. */
  async addDenseGram(
    values: Float64Array,
    cols: number,
    weights: Float64Array | undefined,
    factor: number,
    into: Float64Array,
    route?: Route,
  ) {
    const rows = values.length / cols;
    const x = toTable('x', { data: values, rows, cols });
    const data = finish(toDataset({ x, weights: weights && toTable('weights', weights) }, 'refuse'));
    if (data.zeroWeights === rows) return;
    const design = plainDesign(data, identity());
    design.spread.fill(1);
    const job = this.job.quiet();
    // The sums are as fine as the products that gave the values.
    const sum = async ({ methods, productPrecision }: Backend) => {
      if (productPrecision === 'i32') this.sumError = Math.max(this.sumError, energyError(productPrecision));
      return methods.find((each) => each.precision === productPrecision && each.suits(design))?.run(design, job);
    };
    const { sums } = (await (route ? route.run(sum) : sum(cpu))) as GramSums;
    const scale = factor / data.weightScale;
    const add = (i: number) => {
      for (let j = 0; j <= i; j++) {
        into[i * cols + j] += scale * sums.hi[i * design.width + j];
        into[j * cols + i] = into[i * cols + j];
      }
    };
    await job.run(inTurn(cols, 4 * cols, add));
  }

  diagnostics(passes: number, error: number) {
    return { ...(this.route as Route).diagnostics(this.precision, error), passes };
  }
}
