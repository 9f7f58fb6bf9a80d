// One pass that sorts the rows of a single input into bins, and keeps only low power sums of each.
import { tabulate } from '../../../base/floats.js';
import type { Pieces } from '../../../basis/program.js';
import type { Job } from '../../../job/job.js';
import { Stager } from '../../../rows/stager.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { eachBlock } from '../accumulators/blocks.js';
import { intervalsOf } from '../accumulators/intervals.js';
import { type Axis, axisOf } from './interpolator.js';

/** Values in a bin's record before its sums. See `binSums`. */
const HEADER = 4;

export interface Bin extends Axis {
  /** The address of Σw·sᵏ for k up to twice the degree. */
  readonly powers: number;
  /** The address of Σw·y·sᵏ for k up to the degree. */
  readonly targets: number;
  /** Σw·y². */
  readonly targetEnergy: number;
}

/** The bins that hold any rows. */
export async function fillBins(
  space: Workspace,
  { data, shift, features }: Design,
  pieces: Pieces,
  job: Job,
): Promise<{ bins: Bin[]; rows: number }> {
  const { count, edge, degree } = pieces;
  const targetsAt = HEADER + 2 * (degree + 1);
  const length = targetsAt + 2 * (degree >> 1) + 4;
  const size = count * length;
  const stager = new Stager(space, data, 1);
  const ends = tabulate(count + 1, edge);
  const [edges, found, records] = [space.copyIn(ends), intervalsOf(space, stager, 1, 0, ends), space.zeros(3 * size)];
  for (let i = 0; i < count; i++) {
    const { center, rate } = axisOf(pieces, i);
    space.f64.set([center, rate], records / 8 + i * length);
  }

  const { x, y, weights } = stager;
  const { binSums } = space.kernels;
  const addSlab = (rows: number) =>
    binSums(x, y, weights, rows, data.weightScale, shift[features], degree, edges, count, found, records, size * 8);
  const rows = await eachBlock(job, stager, { total: data.rows, width: 2 }, () => stager.readSlab(addSlab));

  const memory = space.f64;
  const bins: Bin[] = [];
  for (let at = records / 8; at < records / 8 + size; at += length) {
    for (let sum = at + HEADER; sum < at + length; sum++) memory[sum] += memory[sum + 2 * size] + memory[sum + size];
    if (memory[at + HEADER] === 0) continue;
    const [powers, targets] = [(at + HEADER) * 8, (at + targetsAt) * 8];
    bins.push({ center: memory[at], rate: memory[at + 1], powers, targets, targetEnergy: memory[at + length - 2] });
  }
  return { bins, rows };
}
