// ZᵀZ of many small designs of one width, with one dispatch and one readback for as many as fit in a block.
// Values have 64 bits: the host's packing bounds the speed either way, and those sums can decide a rank.
import { tabulate } from '../../base/floats.js';
import { roundUp } from '../../base/numbers.js';
import { wideArray } from '../../base/wide.js';
import { type Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { GramSums, Noise } from '../backend.js';
import { type Design, evaluationError } from '../design.js';
import { Packer } from '../packer.js';
import { SAFETY, valueStep } from '../rounding.js';
import type { GpuContext } from './context.js';
import { SEGMENT_ROWS, SegmentBlock } from './segment-block.js';
import type { GpuSession } from './session.js';
import { scaleFor } from './source.js';
import { inSession } from './webgpu.js';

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

export class SegmentedGram {
  /** For designs whose last rows are in the block that is being filled. */
  private deliveries: (() => void)[] = [];
  private running?: { done: Promise<void>; deliveries: (() => void)[] };

  private constructor(private readonly block: SegmentBlock) {}

  /** Lends a kernel to `work`, and resolves once every design that it added has been delivered. */
  static run(
    context: GpuContext,
    shape: { width: number; rows: number; groups: number },
    signal: AbortSignal | undefined,
    work: (gram: SegmentedGram) => Promise<void>,
  ): Promise<void> {
    const inside = async (session: GpuSession) => {
      const gram = new SegmentedGram(
        new SegmentBlock(session, await SegmentBlock.compile(session), shape.width, shape),
      );
      await work(gram);
      await gram.advance();
      await gram.advance();
    };
    return inSession(context, inside, signal);
  }

  /** Reads the design's rows now, and calls `deliver` later, when its sums are back. */
  add(design: Design, deliver: (gram: GramSums) => void): Promise<void> {
    return withWorkspaceAsync(async (space) => {
      const gram = await this.pack(space, design);
      this.deliveries.push(() => deliver(gram));
    });
  }

  private async pack(space: Workspace, design: Design): Promise<GramSums> {
    const { block } = this;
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
      if (block.room === 0) await this.advance();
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

  /** Starts the block, and delivers the one before it while the GPU works. */
  private async advance(): Promise<void> {
    const before = this.running;
    await before?.done;
    this.running = { done: this.block.run(), deliveries: this.deliveries };
    // A failure is reported by the next call, if the job lasts that long.
    this.running.done.catch(() => {});
    this.deliveries = [];
    for (const deliver of before?.deliveries ?? []) deliver();
  }
}
