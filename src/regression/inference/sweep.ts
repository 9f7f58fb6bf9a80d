// Evaluates a map a block of rows at a time, so that memory does not grow with rows times outputs.

import { evaluateMap, type LinearMap } from '../../apply/linear-map.js';
import type { Backend, GramSums } from '../../backend/backend.js';
import { plainDesign } from '../../backend/design.js';
import type { Precision } from '../../backend/diagnostics.js';
import { F64_ERROR } from '../../backend/rounding.js';
import { finish, inTurn } from '../../base/steps.js';
import { identity } from '../../basis/identity.js';
import { Job } from '../../job/job.js';
import type { JobOptions } from '../../job/options.js';
import { chooseRoute, type Route } from '../../routing/route.js';
import { type Dataset, toDataset } from '../../rows/dataset.js';
import { sliceOf, subsetOf } from '../../rows/subset.js';
import { cellError, type Table, toTable } from '../../rows/table.js';

/** Outputs in a block: few enough to stay in the CPU's cache, or enough to hide the cost of a call to the GPU. */
const CPU_VALUES = 2 ** 16;
const GPU_VALUES = 2 ** 22;
/** Starting a product costs as much as some hundred rows, whatever the width. */
const LEAST_ROWS = 2048;

/** The outputs of some rows. The next block overwrites them. */
export interface Block {
  readonly rows: number;
  /** Row-major. */
  readonly values: Float64Array;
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
  for (const table of drops ? [data.x, data.y as Table] : []) {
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
export function squaredLength(values: Float64Array, start: number, count: number): number {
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

export class Sweep {
  /** The largest error of an output so far, over its yardstick. */
  error = 0;
  private readonly job: Job;
  private precision: Precision = 'f32';
  private rowsDone = 0;

  /** A sweep that follows another takes over its `route`. */
  constructor(
    private readonly caller: string,
    private readonly map: LinearMap,
    private readonly options: JobOptions,
    public route?: Route,
  ) {
    this.job = new Job(options);
  }

  /** `total` counts the rows of all the datasets, if that is known. */
  async read(data: Dataset, total: number | undefined, use: (block: Block) => void | Promise<void>): Promise<void> {
    const { caller, map, job } = this;
    const cols = map.offset.length;
    const unweighted = { ...data, weights: undefined, missing: data.missing === 'drop' ? 'refuse' : data.missing };
    const whole = plainDesign(unweighted, map.basis);
    this.route ??= await chooseRoute(this.options, whole, whole.width * cols, cols);
    const { route } = this;
    const fitting = Math.floor((route.onGpu ? GPU_VALUES : CPU_VALUES) / cols);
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
        const result = await evaluateMap(caller, map, { ...whole, data: part }, route, job.quiet(), block.values);
        this.error = Math.max(this.error, result.error);
        if (this.precision !== 'extended') this.precision = result.precision;
        await use(block);
      }
      this.rowsDone += count;
      job.reportRows(this.rowsDone, total);
      if (job.due) await job.pause();
    }
  }

  /** Adds Σ weight·vvᵀ over a block's rows v, times `factor`, to a square matrix. */
  async addGram({ rows, values }: Block, weights: Float64Array | undefined, factor: number, into: Float64Array) {
    const cols = values.length / rows;
    const x = toTable('x', { data: values, rows, cols });
    const data = finish(toDataset({ x, weights: weights && toTable('weights', weights) }, 'refuse'));
    if (data.zeroWeights === rows) return;
    const design = plainDesign(data, identity());
    design.spread.fill(1);
    const job = this.job.quiet();
    const inFloat64 = ({ methods }: Backend) =>
      methods.find((each) => each.rounding(design) === F64_ERROR && each.suits(design));
    const { sums } = (await (this.route as Route).run(async (backend) =>
      inFloat64(backend)?.run(design, job),
    )) as GramSums;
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
