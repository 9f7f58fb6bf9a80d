// ‖z − Vᵀs‖² for each row z and its scores s. Unlike ‖z‖² − ‖s‖² it does not cancel, and since the true scores
// minimise it, their errors enter only squared. So the scores may come from either backend, in any precision.

import { type LinearMap, mapRows, type PredictOptions, predictRules, readMapInputs } from '../apply/linear-map.js';
import { eachBlock } from '../backend/cpu/accumulators/blocks.js';
import { plainDesign } from '../backend/design.js';
import { Packer } from '../backend/packer.js';
import { GramianError } from '../base/errors.js';
import { clamp, roundUp } from '../base/numbers.js';
import { finish } from '../base/steps.js';
import { Job } from '../job/job.js';
import { toDataset } from '../rows/dataset.js';
import { spreadOver } from '../rows/new-rows.js';
import { checkOptions } from '../rows/options.js';
import { paddedStride, withWorkspaceAsync } from '../simd/workspace.js';
import type { PcaModel } from './model.js';

/** A block of this many values stays in cache between its three steps. */
const BLOCK_VALUES = 2 ** 14;

/** `toScores` must not whiten. */
export async function squaredDistances(
  { components, scale, mean, meanRemainder }: PcaModel,
  toScores: LinearMap,
  input: unknown,
  options: PredictOptions,
): Promise<Float64Array> {
  checkOptions('reconstructionError', options, predictRules);
  const job = new Job(options);
  const given = await job.run(readMapInputs('reconstructionError', toScores, input, options));
  const { x, total } = given;
  const { rows: count, cols } = components;
  const [scores, distances] = [new Float64Array(x.rows * count), new Float64Array(total)];
  if (x.rows === 0) return distances.fill(Number.NaN);
  await mapRows('reconstructionError', toScores, x, options, scores);
  const design = plainDesign(finish(toDataset({ x }, 'refuse')), toScores.basis);
  design.shift.set(mean);
  const factors = mean.map((_, j) => 1 / (scale?.[j] ?? 1));
  const directions = components.data.map((entry, at) => -entry * (scale?.[at % cols] ?? 1));

  await withWorkspaceAsync((space) => {
    const packer = new Packer(space, design, { deferChecks: true });
    const stride = paddedStride(design.width);
    const blockRows = roundUp(clamp(BLOCK_VALUES / stride, 8, 256), 4);
    const [block, left, right] = [blockRows * stride, blockRows * count, count * stride].map((n) => space.zeros(n));
    const [remainders, factorsAt, sums] = [stride, stride, blockRows].map((n) => space.zeros(n));
    const { squaredLengths } = space.kernels;
    space.f64.set(meanRemainder, remainders / 8);
    space.f64.set(factors, factorsAt / 8);
    space.writeRows(directions, cols, right, stride);
    const size = { total: x.rows, width: design.width };
    return eachBlock(job, packer.stager, size, (done) => {
      const rows = packer.pack('packF64', blockRows, { address: block, rowBytes: stride * 8 });
      if (rows === 0) return 0;
      space.f64.set(scores.subarray(done * count, (done + rows) * count), left / 8);
      space.kernels.multiplyAddF64(left, count * 8, 8, right, stride * 8, block, stride * 8, rows, cols, count, 1);
      squaredLengths(block, stride * 8, rows, cols, remainders, factorsAt, sums);
      const found = space.f64.subarray(sums / 8, sums / 8 + rows);
      if (found.includes(Number.POSITIVE_INFINITY)) {
        const index = done + found.indexOf(Number.POSITIVE_INFINITY);
        const row = given.places?.[index] ?? index;
        const message = `The reconstruction error of row ${row} overflows float64. Rescale x.`;
        throw new GramianError('OUT_OF_RANGE', message, { row });
      }
      distances.set(found, done);
      return rows;
    });
  });
  await job.run(spreadOver(given, distances, 1));
  return distances;
}
