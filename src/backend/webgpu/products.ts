// ZW and Zᵀ(ZW) on the GPU, in f32.
import product from '../../../shaders/product.wgsl';
import sumScores from '../../../shaders/sum-scores.wgsl';
import { clamp } from '../../base/numbers.js';
import type { Job } from '../../job/job.js';
import type { Workspace } from '../../simd/workspace.js';
import type { ProductPass } from '../backend.js';
import type { Design } from '../design.js';
import { F32_DOT_ERROR, QUANTUM } from '../rounding.js';
import { maxBlockRows, openSource } from './open-source.js';
import { type GpuSession, GpuUnsuitable, type Groups, linearGroups, MAX_GROUPS } from './session.js';
import type { Kernel } from './shader.js';
import { type BlockSource, blockBytes, type DeviceBlock, submissionWork, uploadBlocks } from './source.js';
import { GpuTotals } from './totals.js';

/** Terms that one workgroup sums. */
const SPLIT_TERMS = 256;
/** Data past this size is uploaded again for each pass. */
const RESIDENT_BYTES = 2 ** 31;
/** Blocks that stay have only one upload to overlap, and in every pass larger ones fill the GPU with fewer dispatches. */
const KEPT_BLOCK_BYTES = 48 << 20;

function productGroups(outputs: number, quads: number, terms: number): Groups {
  return [Math.ceil(outputs / 64), Math.ceil(quads / 4), Math.ceil(terms / SPLIT_TERMS)];
}

/** The vectors as the kernel holds them for one scale: each with a 1-norm of 1, so that scores stay under 2³¹. */
interface DeviceVectors {
  readonly scale: Float64Array;
  readonly quads: number;
  /** What each vector was divided by. */
  readonly norms: Float64Array;
}

/** Rows of ZW on the device, `stride` values apart. Column k is divided by `norms[k]`. */
export interface ScoreBlock {
  readonly scores: GPUBuffer;
  readonly stride: number;
  readonly norms: Float64Array;
  readonly rows: number;
  readonly first: number;
}

/** One design's products with sets of at most `maxVectors` vectors. */
export class GpuProducts {
  private readonly session: GpuSession;
  private readonly space: Workspace;
  private readonly design: Design;
  private readonly stride: number;
  readonly blockRows: number;
  /** Whether the uploaded blocks stay on the device for the next pass. */
  readonly keep: boolean;
  private readonly buffers: Record<'vectors' | 'scores' | 'partials', GPUBuffer>;
  private resident?: { blocks: DeviceBlock[]; pass: ProductPass };
  /** By quads of vectors. */
  private readonly totals: GpuTotals[] = [];

  constructor(session: GpuSession, space: Workspace, design: Design, maxVectors: number, resident: boolean) {
    this.session = session;
    this.space = space;
    this.design = design;
    this.stride = Math.ceil(design.width / 4);
    const cols = this.stride * 4;
    if (Math.max(cols / 64, maxVectors / 16) > MAX_GROUPS)
      throw new GpuUnsuitable('there are too many columns to dispatch');
    const scoreBytes = Math.ceil(maxVectors / 4) * 16;
    const splits = Math.ceil(cols / SPLIT_TERMS);
    const rowWork = (cols * scoreBytes) / 2;
    this.keep = resident && design.data.rows * cols * 4 <= RESIDENT_BYTES;
    const keptRows = Math.min(KEPT_BLOCK_BYTES, session.context.bindingBytes) / (cols * 4);
    const rows = Math.min(
      this.keep && !design.program
        ? Math.min(keptRows, submissionWork(session) / rowWork)
        : maxBlockRows(session, design, rowWork),
      blockBytes(session) / (splits * scoreBytes),
    );
    this.blockRows = clamp(Math.floor(rows), 1, design.data.rows + 1);
    const partialRows = Math.max(splits * this.blockRows, Math.ceil(this.blockRows / SPLIT_TERMS) * cols);
    this.buffers = {
      vectors: session.buffer(cols * scoreBytes),
      scores: session.buffer(this.blockRows * scoreBytes),
      partials: session.buffer(partialRows * scoreBytes),
    };
  }

  /** Records each block's ZW, and hands it to `use` before the next overwrites it. */
  async eachScores(vectors: Float64Array, job: Job, use: (block: ScoreBlock) => Promise<void>): Promise<ProductPass> {
    const recordScores = await this.scoreRecorder();
    let held: DeviceVectors | undefined;
    let done = 0;
    return this.eachBlock(job, async (block) => {
      if (held?.scale !== block.scale) held = this.upload(vectors, block.scale);
      const { quads, norms } = held;
      this.session.scoped(() => recordScores(block, quads));
      await use({ scores: this.buffers.scores, stride: quads * 4, norms, rows: block.rows, first: done });
      done += block.rows;
    });
  }

  async multiply(vectors: Float64Array, output: Float64Array, job: Job): Promise<ProductPass> {
    let reading: Promise<void> | undefined;
    const pass = await this.eachScores(vectors, job, async ({ scores, stride, norms, rows, first }) => {
      const previous = reading;
      reading = this.session.read(scores, rows * stride * 4, (data) => {
        const values = new Float32Array(data);
        for (let row = 0, to = first * norms.length; row < rows; row++) {
          for (let k = 0; k < norms.length; k++) output[to++] = values[row * stride + k] * norms[k];
        }
      });
      // If the job stops first, nobody waits for this read.
      reading.catch(() => {});
      await previous;
    });
    await reading;
    return pass;
  }

  async gramTimes(vectors: Float64Array, job: Job): Promise<ProductPass & { products: Float64Array }> {
    const { session, buffers, stride } = this;
    const { width } = this.design;
    const [recordScores, transposed, reducer] = await Promise.all([
      this.scoreRecorder(),
      session.kernel(product, { TRANSPOSED: 1 }),
      GpuTotals.reducer(session),
    ]);
    const quads = Math.ceil(vectors.length / width / 4);
    this.totals[quads] ??= new GpuTotals(session, stride * quads * 16);
    const totals = this.totals[quads];
    const products = new Float64Array(vectors.length);
    const collect = ({ scale, norms }: DeviceVectors) =>
      totals.read((total) => {
        norms.forEach((norm, k) => {
          for (let j = 0; j < width; j++) products[k * width + j] += (total(j * quads * 4 + k).hi * norm) / scale[j];
        });
      });

    let held: DeviceVectors | undefined;
    const pass = await this.eachBlock(job, async (block) => {
      if (held?.scale !== block.scale) {
        if (held) await collect(held);
        totals.reset();
        held = this.upload(vectors, block.scale);
      }
      session.scoped(() => {
        recordScores(block, quads);
        const groups = productGroups(stride * 4, quads, block.rows);
        const storage = { z: block.buffer, b: buffers.scores, partials: buffers.partials };
        session.dispatch(transposed, groups, { rows: block.rows, stride, bStride: quads }, storage);
        totals.addPartials(reducer, buffers.partials, groups[2]);
        session.submit();
      });
    });
    if (held) await collect(held);
    return { ...pass, products };
  }

  /** Returns a function that records the dispatches which leave a block's ZW in the scores buffer. */
  private async scoreRecorder(): Promise<(block: DeviceBlock, quads: number) => void> {
    const { session, stride } = this;
    const { vectors, scores, partials } = this.buffers;
    const split = stride * 4 > SPLIT_TERMS;
    const [multiply, sum]: [Kernel, Kernel | false] = await Promise.all([
      session.kernel(product, { TRANSPOSED: 0 }),
      split && session.kernel(sumScores),
    ]);
    return ({ buffer, rows }, quads) => {
      const groups = productGroups(rows, quads, stride * 4);
      const storage = { z: buffer, b: vectors, partials: sum ? partials : scores };
      session.dispatch(multiply, groups, { rows, stride, bStride: quads }, storage);
      const entries = rows * quads * 4;
      if (sum) session.dispatch(sum, linearGroups(entries), { entries, splits: groups[2] }, { partials, scores });
    };
  }

  private upload(vectors: Float64Array, scale: Float64Array): DeviceVectors {
    const { width } = this.design;
    const norms = new Float64Array(vectors.length / width);
    const quads = Math.ceil(norms.length / 4);
    const columns = new Float32Array(this.stride * quads * 16);
    for (let k = 0; k < norms.length; k++) {
      for (let j = 0; j < width; j++) norms[k] += Math.abs(vectors[k * width + j] / scale[j]);
      for (let j = 0; norms[k] && j < width; j++)
        columns[j * quads * 4 + k] = vectors[k * width + j] / scale[j] / norms[k];
    }
    this.session.scoped(() => this.session.write(this.buffers.vectors, 0, columns));
    return { scale, quads, norms };
  }

  private async eachBlock(job: Job, use: (block: DeviceBlock) => Promise<void>): Promise<ProductPass> {
    if (this.resident) {
      for (const block of this.resident.blocks) await use(block);
      return this.resident.pass;
    }
    const { session, space, design, blockRows, keep } = this;
    const source = await openSource(session, space, design, { blockRows, words: 1 });
    const blocks: DeviceBlock[] = [];
    let count = 0;
    for await (const block of uploadBlocks(session, source, job, { blockRows, totalRows: design.data.rows, keep })) {
      await use(block);
      if (keep) blocks.push(block);
      count += block.rows;
    }
    const pass = await passOf(source, source.counted ?? count);
    if (keep) this.resident = { blocks, pass };
    return pass;
  }
}

async function passOf(source: BlockSource, count: number): Promise<ProductPass> {
  const { peak, energy, evaluationError } = await source.statistics();
  const { scale } = source;
  return {
    count,
    rounding: F32_DOT_ERROR,
    energy: energy.map((squares, j) => squares / scale[j] / scale[j]),
    peak,
    valueError: evaluationError.map((error, j) => peak[j] && error + (QUANTUM * Math.sqrt(count)) / scale[j]),
  };
}
