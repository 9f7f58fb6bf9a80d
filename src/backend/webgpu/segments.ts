// ZᵀZ of many small designs of one width, with one dispatch and one readback for as many as fit in a block.
// Values have 64 bits: the host's packing bounds the speed either way, and those sums can decide a rank.

import { tabulate } from '../../base/floats.js';
import { powerOfTwoBelow, roundUp } from '../../base/numbers.js';
import { wideArray } from '../../base/wide.js';
import type { Job } from '../../job/job.js';
import type { Dataset } from '../../rows/dataset.js';
import { type Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { GramSums, Noise } from '../backend.js';
import { type Design, evaluationError } from '../design.js';
import { Packer } from '../packer.js';
import { SAFETY, valueStep } from '../rounding.js';
import { SEGMENT_ROWS, SegmentBlock } from './segment-block.js';
import type { GpuSession } from './session.js';

/** The largest value that four signed bytes can spell, less room for rounding. */
const LARGEST_FIXED = 0x7f7f7f00;

function scaleFor(peak: number): number {
  return powerOfTwoBelow(LARGEST_FIXED / Math.min(Math.max(peak, 1e-140), 1e140));
}

/** Peaks only grow, so the scale that they give is the coarsest that any segment had. */
function noiseOf(design: Design, count: number, peak: Float64Array, energy: Float64Array): Noise {
  const { width, data } = design;
  const isExact = (j: number) => peak[j] === 0 || (j === width - 1 && !data.weights);
  const step = tabulate(width, (j) => (isExact(j) ? 0 : valueStep('i64') / scaleFor(peak[j])));
  const evaluating = evaluationError(design, energy, true);
  return {
    products: tabulate(width, (j) => step[j] * Math.sqrt(count) + 1e-15 * Math.sqrt(energy[j])),
    values: tabulate(width, (j) => SAFETY * step[j] + evaluating[j]),
  };
}

/** The sums are filled in when the block that holds the design's last rows has run. */
async function pack(space: Workspace, block: SegmentBlock, design: Design): Promise<GramSums> {
  const { width, data, shift } = design;
  const packer = new Packer(space, design, { wide: true });
  const { frames } = packer;
  const [capacity, cols] = [Math.min(data.rows, SEGMENT_ROWS), roundUp(width, 4)];
  const wide = { address: space.allocate(capacity * cols), rowBytes: cols * 8 };
  const lo = space.allocate(capacity * cols) - wide.address;
  const fixed = space.allocate(capacity * block.stride * 2);
  const sums = wideArray(width * width);
  space.kernels.seedDither(data.rows);
  let count = 0;
  while (count < data.rows) {
    if (block.room === 0) await block.run();
    const rows = packer.packWide(Math.min(block.room, capacity), wide, lo);
    if (rows === 0) break;
    const scale = frames.read('peak');
    for (let j = 0; j < width; j++) scale[j] = scaleFor(scale[j]);
    frames.write('scale', scale);
    space.kernels.packFixed64(wide.address, lo, wide.rowBytes, rows, block.stride, frames.address, fixed);
    block.add(new Uint32Array(space.f64.buffer, fixed, rows * block.stride * 4), { scale, sums });
    count += rows;
  }
  const peak = frames.read('peak');
  return { count, shift, sums, peak, noise: noiseOf(design, count, peak, frames.read('energy')) };
}

/** Each design's sums by its rows, or the fault in those rows. */
export async function sumSegments(
  session: GpuSession,
  designs: readonly Design[],
  job: Job,
): Promise<Map<Dataset, Promise<GramSums>>> {
  const shape = { rows: designs.reduce((sum, { data }) => sum + data.rows, 0), groups: designs.length };
  const block = new SegmentBlock(session, await SegmentBlock.compile(session), designs[0].width, shape);
  const grams = new Map<Dataset, Promise<GramSums>>();
  for (const design of designs) {
    const packing = withWorkspaceAsync((space) => pack(space, block, design));
    grams.set(design.data, packing);
    await packing.catch((error) => {
      if (error?.code !== 'NON_FINITE') throw error;
    });
    if (job.due) await job.pause();
  }
  await block.run();
  return grams;
}
