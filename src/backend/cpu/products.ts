// ZW and Zᵀ(ZW) on the CPU, from row-major blocks of Z.
import type { Job } from '../../job/job.js';
import { addProducts, rowOf, sumOfProducts } from '../../linalg/dense.js';
import { clamp, roundUp } from '../../numbers.js';
import { paddedStride, type Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { WideArray } from '../../wide/wide.js';
import type { GramOperator, ProductPass } from '../backend.js';
import { type Design, evaluationError, unitScale } from '../design.js';
import { Packer } from '../packer.js';
import { F32_DOT_ERROR, F64_DOT_ERROR, RUN_ROWS, WIDE_DOT_ERROR } from '../rounding.js';
import { eachBlock } from './blocks.js';

/** Blocks added up before their sum moves to the total, which keeps the error of long sums small. */
const BLOCKS_PER_FOLD = 128;

type Arithmetic = 'f32' | 'f64' | 'extended';

const ROUNDING = { f32: F32_DOT_ERROR, f64: F64_DOT_ERROR, extended: WIDE_DOT_ERROR };

/** Reads a design block by block, and leaves each block of Z and its float64 scores ZW in the workspace. */
class Scorer {
  readonly z: number;
  readonly zRow: number;
  readonly scores: number;
  /** Values in a row of scores. */
  readonly stride: number;
  readonly blockRows: number;
  /** What the packed columns, and the vectors, have been multiplied by. Only f32 needs other than 1. */
  readonly columnScale: Float64Array;
  readonly vectorScale: Float64Array;
  private readonly packer: Packer;
  private readonly w: number;
  private readonly wLo: number = 0;
  private readonly zLo: number = 0;

  constructor(
    private readonly space: Workspace,
    private readonly design: Design,
    private readonly arithmetic: Arithmetic,
    vectors: { hi: Float64Array; lo?: Float64Array },
    measure: boolean,
  ) {
    const { width } = design;
    const narrow = arithmetic === 'f32';
    this.packer = new Packer(space, design, { wide: arithmetic === 'extended', measure, deferChecks: true });
    this.columnScale = design.spread.map((spread) => (narrow ? unitScale(spread) : 1));
    this.vectorScale = new Float64Array(vectors.hi.length / width).fill(1);
    this.packer.frames.write('scale', this.columnScale);
    this.blockRows = Math.min(roundUp(design.data.rows, 4), roundUp(clamp(2 ** 15 / width, 16, RUN_ROWS), 4));
    this.stride = roundUp(this.vectorScale.length, 4);
    this.zRow = paddedStride(narrow ? width / 2 : width) * 8;
    this.w = this.writeColumns(vectors.hi);
    this.z = space.zeros((this.blockRows * this.zRow) / 8);
    if (vectors.lo) {
      this.wLo = this.writeColumns(vectors.lo) - this.w;
      this.zLo = space.zeros((this.blockRows * this.zRow) / 8) - this.z;
    }
    this.scores = space.allocate(this.blockRows * this.stride);
  }

  async eachBlock(job: Job, use: (rows: number, done: number) => void): Promise<ProductPass> {
    const { design, packer, arithmetic, columnScale } = this;
    const count = await eachBlock(job, packer.stager, { total: design.data.rows, width: design.width }, (done) => {
      const rows = this.scoreNext();
      if (rows) use(rows, done);
      return rows;
    });
    const energy = packer.frames.read('energy').map((squares, j) => squares / columnScale[j] ** 2);
    packer.stager.confirm(energy);
    const valueError = evaluationError(design, energy, arithmetic === 'extended');
    return { count, rounding: ROUNDING[arithmetic], energy, peak: packer.frames.read('peak'), valueError };
  }

  private scoreNext(): number {
    const { space, packer, arithmetic, z, zLo, zRow, w, wLo, scores, stride, blockRows } = this;
    const { width } = this.design;
    const { multiplyWide, multiplyAddF32, multiplyAddF64 } = space.kernels;
    const block = { address: z, rowBytes: zRow };
    const count = this.vectorScale.length;
    const format = arithmetic === 'f32' ? 'packF32' : 'packF64';
    const rows = zLo ? packer.packWide(blockRows, block, zLo) : packer.pack(format, blockRows, block);
    space.clear(scores, blockRows * stride);
    if (zLo) multiplyWide(z, zLo, zRow, w, wLo, stride * 8, scores, rows, count, width);
    else if (arithmetic === 'f32') multiplyAddF32(z, zRow, 4, w, stride * 4, scores, stride * 8, rows, count, width, 1);
    else multiplyAddF64(z, zRow, 8, w, stride * 8, scores, stride * 8, rows, count, width, 1);
    return rows;
  }

  private writeColumns(vectors: Float64Array): number {
    const { space, stride, columnScale, vectorScale } = this;
    const { width } = this.design;
    const narrow = this.arithmetic === 'f32';
    const address = space.zeros((width * stride) / (narrow ? 2 : 1));
    const columns = new (narrow ? Float32Array : Float64Array)(space.f64.buffer, address, width * stride);
    const inverse = columnScale.map((scale) => 1 / scale);
    for (let k = 0; k < vectorScale.length; k++) {
      const vector = rowOf(vectors, k, width);
      const scale = narrow ? unitScale(sumOfProducts(vector, inverse)) : 1;
      for (let j = 0; j < width; j++) columns[j * stride + k] = vector[j] * inverse[j] * scale;
      vectorScale[k] = scale;
    }
    return address;
  }
}

/** Vectors with low parts select wide arithmetic. */
export function cpuMultiply(
  design: Design,
  vectors: Float64Array | WideArray,
  output: Float64Array,
  job: Job,
): Promise<ProductPass> {
  return withWorkspaceAsync((space) => {
    const wide = 'hi' in vectors;
    const scorer = new Scorer(space, design, wide ? 'extended' : 'f64', wide ? vectors : { hi: vectors }, true);
    const { scores, stride } = scorer;
    const count = scorer.vectorScale.length;
    const dense = space.allocate(scorer.blockRows * count);
    return scorer.eachBlock(job, (rows, done) => {
      space.kernels.copyColumns(scores, stride * 8, dense, count * 8, rows, count);
      output.set(space.f64.subarray(dense / 8, dense / 8 + rows * count), done * count);
    });
  });
}

async function gramTimes(space: Workspace, scorer: Scorer, narrow: boolean, job: Job) {
  const { z, zRow, scores, stride, blockRows, columnScale, vectorScale } = scorer;
  const [width, count] = [columnScale.length, vectorScale.length];
  const sumStride = paddedStride(width + 4);
  const recent = space.zeros(stride * sumStride);
  const narrowed = narrow ? space.allocate(blockRows * stride) : 0;
  const products = new Float64Array(count * width);
  const memory = space.f64;
  const inverse = columnScale.map((scale) => 1 / scale);
  const fold = () => {
    for (let k = 0; k < count; k++) {
      const from = recent / 8 + k * sumStride;
      addProducts(rowOf(products, k, width), memory.subarray(from, from + width), inverse, 1 / vectorScale[k]);
    }
    space.clear(recent, stride * sumStride);
  };

  const multiplyAdd = narrow ? space.kernels.multiplyAddF32 : space.kernels.multiplyAddF64;
  const foldRows = BLOCKS_PER_FOLD * blockRows;
  const bytes = narrow ? 4 : 8;
  const pass = await scorer.eachBlock(job, (rows, done) => {
    if (done > 0 && done % foldRows === 0) fold();
    if (narrow) new Float32Array(memory.buffer, narrowed).set(memory.subarray(scores / 8, scores / 8 + rows * stride));
    multiplyAdd(narrowed || scores, bytes, stride * bytes, z, zRow, recent, sumStride * 8, count, width, rows, 1);
  });
  fold();
  return { ...pass, products };
}

/** The f32 form is only for rough work: its sums are too long for its `rounding` to be a bound. */
export function cpuGramOperator(design: Design, arithmetic: 'f32' | 'f64' = 'f64'): GramOperator {
  let measured: ProductPass | undefined;
  return {
    times: (vectors, job) =>
      withWorkspaceAsync(async (space) => {
        const scorer = new Scorer(space, design, arithmetic, { hi: vectors }, !measured);
        const { products, ...pass } = await gramTimes(space, scorer, arithmetic === 'f32', job);
        measured ??= pass;
        return { ...measured, products };
      }),
    dispose() {},
  };
}
