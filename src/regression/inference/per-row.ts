// Residuals and leverage: a value for each of the fitted rows.

import { GramianError } from '../../base/errors.js';
import { inStretches, type Steps } from '../../base/steps.js';
import type { Job } from '../../job/job.js';
import type { OwnRows } from './fitted-rows.js';
import { targetScales } from './outputs.js';
import { type Layout, type Reader, secondPass } from './second-pass.js';
import type { Block, Sweep } from './sweep.js';
import { whiteningOf } from './whitening.js';

export function* joined(parts: readonly Float64Array[]): Steps<Float64Array> {
  const all = new Float64Array(parts.reduce((length, part) => length + part.length, 0));
  for (let index = 0, at = 0; index < parts.length; at += parts[index++].length) {
    all.set(parts[index], at);
    yield;
  }
  return all;
}

/** Gathers `cols` values a row, in the caller's order. A row that does not count has NaN. */
function perRow(job: Job, cols: number, write: (block: Block, into: Float64Array) => void): Reader<Float64Array> {
  const parts: Float64Array[] = [];
  return {
    start({ rows }) {
      const part = new Float64Array(rows * cols);
      parts.push(part);
      return inStretches(part.length, (start, end) => part.fill(Number.NaN, start, end));
    },
    add: (block) => write(block, parts[parts.length - 1]),
    finish: async ({ error }) => ({ result: parts.length === 1 ? parts[0] : await job.run(joined(parts)), error }),
  };
}

/** The leverage of one of a block's rows. */
export function leverageAt(sweep: Sweep, block: Block, row: number, weightSum: number): number {
  const share = (block.weights ? block.weights[row] : 1) / weightSum;
  return Math.min(share * sweep.squaredLength(block, row), 1);
}

/** Row-major, with a column a target. */
export function residualsOf(rows: OwnRows): Promise<Float64Array> {
  const scales = targetScales(rows.model);
  const reader = ({ targets }: Layout, { cols, trailing }: Sweep) =>
    perRow(rows.job, targets, ({ rows: count, values, places }, into) => {
      for (let target = 0; target < targets; target++) {
        const unit = 1 / scales[target];
        for (let row = 0; row < count; row++) {
          into[places[row] * targets + target] = values[(row + 1) * cols - trailing + target] * unit;
        }
      }
    });
  return secondPass(rows, { reader });
}

export async function leverageOf(rows: OwnRows): Promise<Float64Array> {
  const { model, job } = rows;
  const { weightSum, inverseError } = model.inference;
  if (inverseError === Number.POSITIVE_INFINITY) {
    const message =
      'leverage needs a model that was solved from its normal equations: least squares, ridge or Bayesian.';
    throw new GramianError('UNSUPPORTED', message);
  }
  const reader = (_: Layout, sweep: Sweep) =>
    perRow(job, 1, (block, into) => {
      for (let row = 0; row < block.rows; row++) into[block.places[row]] = leverageAt(sweep, block, row, weightSum);
    });
  return secondPass(rows, { whitening: await job.run(whiteningOf(model)), reader });
}
