// The targets of a generalised linear model, with their offsets and weights.

import type { LinearMap } from '../apply/linear-map.js';
import { eachBlock } from '../backend/cpu/accumulators/blocks.js';
import { floats } from '../base/floats.js';
import { wideArray } from '../base/wide.js';
import type { Job } from '../job/job.js';
import type { JobOptions } from '../job/options.js';
import type { RowSource } from '../precision/source.js';
import { sweepFor } from '../regression/inference/level-sweep.js';
import type { Sweep } from '../regression/inference/sweep.js';
import { type Dataset, mayDropRows } from '../rows/dataset.js';
import { Stager } from '../rows/stager.js';
import type { Table } from '../rows/table.js';
import { withWorkspaceAsync } from '../simd/workspace.js';
import type { Reweighting } from './reweighting.js';

/** Some rows that count. The next block overwrites them. */
export interface Responses {
  readonly rows: number;
  /** Each row's target, and then its offset if `cols` is 2. */
  readonly y: Float64Array;
  readonly cols: number;
  readonly weights?: Float64Array;
}

/** x is read only if it may drop rows. */
export async function eachResponse(source: RowSource, use: (block: Responses, data: Dataset) => void): Promise<void> {
  const read = (data: Dataset, job: Job) =>
    withWorkspaceAsync(async (space) => {
      const [table, dropsRows] = [data.y as Table, mayDropRows(data)];
      const { cols } = table;
      const needed = dropsRows ? { ...data, x: data.x.coded ?? data.x } : { ...data, x: table, y: undefined };
      const stager = new Stager(space, needed, 1);
      const view = (address: number, length: number) => space.f64.subarray(address / 8, address / 8 + length);
      const useSlab = (rows: number) => {
        const weights = data.weights && view(stager.weights, rows);
        use({ rows, y: view(stager.y || stager.x, rows * cols), cols, weights }, data);
      };
      await eachBlock(job, stager, { total: data.rows, width: 8 }, () => stager.readSlab(useSlab));
    });
  await source.read({ add: ({ design, job }) => read(design.data, job.quiet()) });
}

export interface Predicted extends Responses {
  /** The map's outputs. Those of a row start at `row * stride + first`. They leave out the offset. */
  readonly values: Float64Array;
  readonly stride: number;
  readonly first: number;
  /** Where each row stands in the dataset. */
  readonly places: Int32Array;
}

/** The same map for rows that have `cols` columns of y, which it ignores. */
function ignoringTargets(map: LinearMap, cols: number): LinearMap {
  const features = map.shift.length;
  const [shift, spread] = [floats(features + cols), floats(features + cols)];
  shift.set(map.shift);
  spread.set(map.spread);
  const vectors = wideArray(map.offset.length * (features + cols + 1));
  for (const part of ['hi', 'lo'] as const) {
    for (let k = 0; k < map.offset.length; k++) {
      const [from, to] = [k * (features + 1), k * (features + cols + 1)];
      vectors[part].set(map.vectors[part].subarray(from, from + features), to);
      vectors[part][to + features + cols] = map.vectors[part][from + features];
    }
  }
  return { ...map, shift, spread, vectors };
}

/** Evaluates a map on rows that have targets, one dataset after another. */
export class Predictions {
  sweep?: Sweep;

  constructor(
    private readonly caller: string,
    private readonly map: LinearMap,
    private readonly options: JobOptions,
    private readonly job: Job,
  ) {}

  /** One reading of a fit's own rows, to the last digit. */
  static async readAll(rows: Reweighting, map: LinearMap, use: (block: Predicted) => void): Promise<void> {
    const { signal, threads } = rows.job;
    const predictions = new Predictions('fitGlm', map, { backend: 'cpu', signal, threads, tolerance: 1e-14 }, rows.job);
    await (await rows.open()).read({ add: ({ design }) => predictions.read(design.data, use) });
  }

  async read(data: Dataset, use: (block: Predicted) => void): Promise<void> {
    const table = data.y as Table;
    const { cols } = table;
    const plan = { caller: this.caller, map: ignoringTargets(this.map, cols), leading: 0 };
    const quiet = { ...this.options, onProgress: undefined };
    const sweep = await this.job.run(sweepFor(plan, data.x, quiet, this.sweep?.route));
    this.sweep = sweep;
    await sweep.read(data, undefined, ({ rows, places, values, weights }) => {
      const y = new Float64Array((places[rows - 1] + 1 - places[0]) * cols);
      table.copyRows(places[0], y.length / cols, y, 0);
      for (let row = 0; y.length > rows * cols && row < rows; row++)
        for (let j = 0; j < cols; j++) y[row * cols + j] = y[(places[row] - places[0]) * cols + j];
      use({ rows, y, cols, weights, values, stride: sweep.cols, first: sweep.cols - sweep.trailing, places });
    });
  }
}
