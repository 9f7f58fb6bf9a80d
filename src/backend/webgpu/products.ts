// ZW and Zᵀ(ZW) on the GPU. Z, W and the scores are each rounded to fixed point, and their products are summed exactly.
import finishScores from '../../../shaders/finish-scores.wgsl';
import fold from '../../../shaders/fold.wgsl';
import product from '../../../shaders/product.wgsl';
import scaleVectors from '../../../shaders/scale-vectors.wgsl';
import { tabulate } from '../../base/floats.js';
import type { Job } from '../../job/job.js';
import { largestMagnitude, rowOf, sumOfProducts } from '../../linalg/dense.js';
import type { ProductPass, Region } from '../backend.js';
import type { Design } from '../design.js';
import { fixedDotError, valueStep } from '../rounding.js';
import type { CallRows } from './call-rows.js';
import { encodeColumns } from './columns.js';
import { FixedPointWriter, precisionOf, quadsFor, type Words } from './fixed-point.js';
import { threads, VALUE_WORK, WIDE_WORK } from './grid.js';
import { type Bytes, type GpuSession, GpuUnsuitable } from './session.js';
import type { Kernel } from './shader.js';
import { type Block, FixedPointSource, type Statistics } from './source.js';

/** A workgroup's outputs, columns and terms in shaders/product.wgsl, and the same for no more than a quad of columns. */
const TILE = [32, 16, 512];
const NARROW_TILE = [128, 4, 512];
/** Scores past this could overflow float64 in their products with Z. */
const LARGEST_SCORE = 1e160;
/** Keep the random rounding of the vectors and of the scores apart from that of Z. */
const [VECTOR_SEED, SCORE_SEED] = [0x40000000, 0x80000000];

export interface ProductShape {
  /** Bounds the vectors of each pass. */
  readonly vectors: number;
  readonly words: Words;
  /** Whether Z should stay on the device for further passes, if there is room. */
  readonly keep?: boolean;
}

/** Where scores go in float32, each with its vector's offset. */
export interface ScoreTarget {
  readonly buffer: GPUBuffer;
  readonly byteOffset: number;
  readonly offsets: Float64Array;
}

/** Stands between the two products, and turns each row's float64 scores into so many others. */
export interface ScoreStep {
  readonly outputs: number;
  record(scores: GPUBuffer, rows: number): GPUBuffer;
}

interface ProductKernel extends Kernel {
  readonly tile: number[];
}

async function productKernel(session: GpuSession, tile: number[], transposed: boolean): Promise<ProductKernel> {
  return { ...(await session.kernel(product, { TRANSPOSED: Number(transposed), QUADS: tile[1] / 4 })), tile };
}

/** What turns a block's scores into its part of Zᵀ(ZW). */
interface SecondProduct {
  readonly multiply: ProductKernel;
  readonly folder: Kernel;
  readonly writer: FixedPointWriter;
  readonly buffers: Record<'columns' | 'b' | 'sums' | 'records', GPUBuffer>;
}

/** One design's products with sets of vectors. */
export class GpuProducts {
  private readonly buffers: Record<'vectors' | 'b' | 'vectorPeaks' | 'offsets' | 'totals' | 'scores', GPUBuffer>;
  private second?: SecondProduct;

  private constructor(
    private readonly session: GpuSession,
    private readonly design: Design,
    private readonly shape: ProductShape,
    readonly source: FixedPointSource,
    private readonly kernels: { scale: Kernel; multiply: ProductKernel; finish: Kernel },
  ) {
    const { vectors, words } = shape;
    const { width } = design;
    this.buffers = {
      vectors: session.buffer(width * vectors * 8),
      b: session.buffer(width * quadsFor(vectors * words) * 16),
      vectorPeaks: session.buffer(vectors * 4),
      offsets: session.bufferWith(new Float64Array(vectors)),
      totals: session.buffer(Math.max(source.blockRows, width) * vectors * words ** 2 * 12),
      scores: session.buffer(source.blockRows * vectors * 8),
    };
  }

  static async open(session: GpuSession, call: CallRows, design: Design, shape: ProductShape): Promise<GpuProducts> {
    const { vectors, words, keep } = shape;
    const mostRows = session.blockBytes / Math.max(12 * vectors * words ** 2, 16);
    const source = await FixedPointSource.open(session, call, design, { words, mostRows, keep });
    const [scale, multiply, finish] = await Promise.all([
      session.kernel(scaleVectors),
      productKernel(session, vectors * words > 4 ? TILE : NARROW_TILE, false),
      session.kernel(finishScores),
    ]);
    return new GpuProducts(session, design, shape, source, { scale, multiply, finish });
  }

  async multiply(vectors: Float64Array, output: Float64Array, job: Job): Promise<ProductPass> {
    const { session, source } = this;
    const count = this.send(vectors);
    let reading: Promise<unknown> | undefined;
    for await (const block of source.blocks(job)) {
      const scores = this.recordScores(block, count, 8);
      // The read is not waited for yet, so it must be left nothing that takes a wait to submit.
      await session.submit();
      const use = (data: ArrayBuffer) => output.set(new Float64Array(data, 0, block.rows * count), block.first * count);
      const previous = reading;
      reading = block.last ? source.finish(scores, use, job) : session.readAll([scores], use);
      // If the job stops first, nobody waits for this read.
      reading.catch(() => {});
      await previous;
    }
    return this.passOf(vectors, (await reading) as Statistics);
  }

  /** Like `multiply`, but the scores never leave the device. */
  async multiplyInto(vectors: Float64Array, target: ScoreTarget, job: Job): Promise<ProductPass> {
    const { session, source, buffers } = this;
    const count = this.send(vectors);
    session.send(buffers.offsets, target.offsets);
    for await (const block of source.blocks(job)) {
      const { buffer, size } = this.recordScores(block, count, 4);
      session.copy(buffer, 0, target.buffer, target.byteOffset + block.first * count * 4, size);
    }
    return this.passOf(vectors, await source.finish({ buffer: buffers.scores, size: 0 }, () => {}, job));
  }

  async gramTimes(
    vectors: Float64Array,
    job: Job,
    step?: ScoreStep,
  ): Promise<ProductPass & { products: Float64Array }> {
    const { source } = this;
    const inputs = this.send(vectors);
    const highParts = await this.recordGramTimes(inputs, job, step);
    const products = new Float64Array(highParts.size / 8);
    const found = await source.finish(
      highParts,
      (data) => products.set(new Float64Array(data, 0, products.length)),
      job,
    );
    for (let k = 0; k < inputs; k++) {
      if (sumOfProducts(rowOf(vectors, k, this.design.width), found.peak) > LARGEST_SCORE)
        throw new GpuUnsuitable('the products are too large for float64');
    }
    return { ...this.passOf(vectors, found), products };
  }

  /** The same for vectors on the device, in place, once a pass has left Z there. */
  async gramTimesIn(memory: GPUBuffer, { at, rows, cols }: Region, job: Job): Promise<void> {
    const { session, shape, buffers } = this;
    for (let first = 0; first < rows; first += shape.vectors) {
      const [count, offset] = [Math.min(shape.vectors, rows - first), 8 * (at + first * cols)];
      await session.submit();
      session.copy(memory, offset, buffers.vectors, 0, 8 * count * cols);
      const { buffer, size } = await this.recordGramTimes(count, job);
      session.copy(buffer, 0, memory, offset, size);
    }
  }

  /** Leaves the products in double-double, and returns their high parts. */
  private async recordGramTimes(inputs: number, job: Job, step?: ScoreStep): Promise<Bytes> {
    const { session, source } = this;
    this.second ??= await this.openSecond();
    const { second } = this;
    const count = step?.outputs ?? inputs;
    const columns = Array.from(
      { length: count },
      (_, k) => ({ kind: 'float', bytes: 8, offset: 8 * k, stride: 8 * count }) as const,
    );
    const highParts = { buffer: second.buffers.sums, size: count * this.design.width * 8 };
    session.send(second.buffers.columns, encodeColumns(columns));
    session.clear({ ...highParts, size: 2 * highParts.size });
    for await (const block of source.blocks(job)) {
      const { buffer } = this.recordScores(block, inputs, 8);
      this.recordSecond(block, step?.record(buffer, block.rows) ?? buffer, count, second);
    }
    return highParts;
  }

  /** Returns how many they are. */
  private send(vectors: Float64Array): number {
    if (!Number.isFinite(largestMagnitude(vectors))) throw new GpuUnsuitable('the vectors are not finite');
    this.session.send(this.buffers.vectors, vectors);
    return vectors.length / this.design.width;
  }

  /** Leaves the totals of `outputs` values by `count` vectors, and returns how many totals those are. */
  private recordProduct(kernel: ProductKernel, z: GPUBuffer, b: GPUBuffer, [outputs, count, terms]: number[]): number {
    const { session } = this;
    const { words } = this.shape;
    const { totals } = this.buffers;
    const sizes = { outputs: outputs * words, columns: count * words, terms };
    const entries = sizes.outputs * sizes.columns;
    const groups = Object.values(sizes).reduce((all, size, axis) => all * Math.ceil(size / kernel.tile[axis]), 1);
    // A thread keeps eight totals, and a multiply-add is four instructions.
    const work = 64 * 8 * 4 * Math.min(terms, kernel.tile[2]);
    const parameters = { ...sizes, entries, words, stride: this.source.stride, bStride: quadsFor(sizes.columns) };
    session.clear({ buffer: totals, size: entries * 12 });
    session.dispatch(kernel, { groups, work }, parameters, { z, b, totals });
    return entries;
  }

  /** Leaves a block's ZW in floats of so many bytes. */
  private recordScores({ z, peaks, first, rows }: Block, vectors: number, bytes: 4 | 8): Bytes {
    const { session, kernels, buffers } = this;
    const [{ width }, { words }] = [this.design, this.shape];
    const scaling = { width, words, stride: 4 * quadsFor(vectors * words), seed: VECTOR_SEED + first };
    const eachVector = { groups: vectors, work: 2 * width * VALUE_WORK };
    session.dispatch(kernels.scale, eachVector, scaling, { ...buffers, peaks: peaks as GPUBufferBinding });
    const entries = this.recordProduct(kernels.multiply, z, buffers.b, [rows, vectors, width]);
    session.dispatch(
      kernels.finish,
      threads(rows * vectors, WIDE_WORK),
      { rows, vectors, entries, words, bytes },
      buffers,
    );
    return { buffer: buffers.scores, size: rows * vectors * bytes };
  }

  private async openSecond(): Promise<SecondProduct> {
    const { session, source } = this;
    const { vectors, words } = this.shape;
    const [multiply, folder, writer] = await Promise.all([
      productKernel(session, TILE, true),
      session.kernel(fold),
      FixedPointWriter.open(session, vectors, words, 1),
    ]);
    const buffers = {
      columns: session.bufferWith(encodeColumns(Array(vectors).fill({ kind: 'float' }))),
      b: session.buffer(source.blockRows * quadsFor(vectors * words) * 16),
      sums: session.buffer(this.design.width * vectors * 16),
      // One record, whose root is not 0, serves every row.
      records: session.bufferWith(new Uint32Array(4).fill(1)),
    };
    return { multiply, folder, writer, buffers };
  }

  /** The scores go into fixed point as any float64 columns do. */
  private recordSecond(
    { z, peaks, first, rows }: Block,
    scores: GPUBuffer,
    count: number,
    second: SecondProduct,
  ): void {
    const { session, buffers } = this;
    const [{ width }, { words }] = [this.design, this.shape];
    const { columns, records, b, sums } = second.buffers;
    for (const sizes of second.writer.sizes) session.clear(sizes);
    const plain = { rows, width: count, firstX: 0, ordered: 0, recordWidth: 0, weighted: 0, seed: SCORE_SEED + first };
    const rowPeaks = second.writer.record(0, plain, {
      ...this.source.features,
      x: scores,
      columns,
      records,
      z: b,
    });
    const entries = this.recordProduct(second.multiply, z, b, [width, count, rows]);
    const parameters = { width, height: count, count: width * count, entries, words, tiles: 0, edge: 0, hasUnits: 1 };
    const storage = { sums, totals: buffers.totals, rowPeaks, columnPeaks: peaks as GPUBufferBinding };
    session.dispatch(second.folder, threads(width * count, WIDE_WORK), parameters, storage);
  }

  private passOf(vectors: Float64Array, found: Statistics): ProductPass {
    const { count, peak, unit, energy, valueError } = found;
    const precision = precisionOf(this.shape.words);
    const rounded = valueStep(precision) * Math.sqrt(count);
    return {
      count,
      peak,
      rounding: fixedDotError(precision, vectors, found),
      energy: tabulate(peak.length, (j) => energy[j] * unit[j] * unit[j]),
      valueError: tabulate(peak.length, (j) => peak[j] && valueError[j] + rounded * unit[j]),
    };
  }
}
