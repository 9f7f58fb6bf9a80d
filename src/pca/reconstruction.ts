// ‖z − Vᵀs‖² for each row z and its scores s. Unlike ‖z‖² − ‖s‖² it does not cancel, and since the true scores
// minimise it, their errors enter only squared. So the scores may come from either backend, in any precision.
import { eachBlock } from '../backend/cpu/blocks.js';
import { plainDesign } from '../backend/design.js';
import { type ApplyOptions, applyMap, type LinearMap } from '../backend/linear-map.js';
import { Packer } from '../backend/packer.js';
import { GramianError } from '../errors.js';
import { readInputs } from '../input/call.js';
import { toDataset } from '../input/dataset.js';
import { Job } from '../job/job.js';
import { clamp, roundUp } from '../numbers.js';
import { lengthKernels } from '../simd/length-kernels.js';
import { paddedStride, withWorkspaceAsync } from '../simd/workspace.js';
import type { PcaModel } from './model.js';

/** A block of this many values stays in cache between its three steps. */
const BLOCK_VALUES = 2 ** 14;

/** `toScores` must not whiten. */
export async function squaredDistances(
  { components, scale, mean, meanRemainder }: PcaModel,
  toScores: LinearMap,
  input: unknown,
  options: ApplyOptions,
): Promise<Float64Array> {
  const scores = await applyMap('reconstructionError', toScores, input, options);
  const distances = new Float64Array(scores.rows);
  if (scores.rows === 0) return distances;
  const { rows: count, cols } = components;
  const design = plainDesign(toDataset({ x: readInputs('x', input, toScores.schema) }, 'refuse'), toScores.basis);
  design.shift.set(mean);
  const factors = mean.map((_, j) => 1 / (scale?.[j] ?? 1));
  const directions = components.data.map((entry, at) => -entry * (scale?.[at % cols] ?? 1));

  await withWorkspaceAsync((space) => {
    const packer = new Packer(space, design, { deferChecks: true });
    const stride = paddedStride(design.width);
    const blockRows = roundUp(clamp(BLOCK_VALUES / stride, 8, 256), 4);
    const [block, left, right] = [blockRows * stride, blockRows * count, count * stride].map((n) => space.zeros(n));
    const [remainders, factorsAt, sums] = [stride, stride, blockRows].map((n) => space.zeros(n));
    const { squaredLengths } = lengthKernels(space);
    space.f64.set(meanRemainder, remainders / 8);
    space.f64.set(factors, factorsAt / 8);
    space.writeRows(directions, cols, right, stride);
    const size = { total: scores.rows, width: design.width };
    return eachBlock(new Job(options), packer.stager, size, (done) => {
      const rows = packer.pack('packF64', blockRows, { address: block, rowBytes: stride * 8 });
      if (rows === 0) return 0;
      space.f64.set(scores.data.subarray(done * count, (done + rows) * count), left / 8);
      space.kernels.multiplyAddF64(left, count * 8, 8, right, stride * 8, block, stride * 8, rows, cols, count, 1);
      squaredLengths(block, stride * 8, rows, cols, remainders, factorsAt, sums);
      const found = space.f64.subarray(sums / 8, sums / 8 + rows);
      if (found.includes(Number.POSITIVE_INFINITY)) {
        const row = done + found.indexOf(Number.POSITIVE_INFINITY);
        const message = `The reconstruction error of row ${row} overflows float64. Rescale x.`;
        throw new GramianError('OUT_OF_RANGE', message, { row });
      }
      distances.set(found, done);
      return rows;
    });
  });
  return distances;
}
