// ZW and Zᵀ(ZW) on the CPU, from row-major float64 blocks of Z.
import type { Job } from '../../job/job.js';
import { transposeInto } from '../../linalg/dense.js';
import { clamp, roundUp } from '../../numbers.js';
import { paddedStride, type Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { WideArray } from '../../wide/wide.js';
import type { ProductPass } from '../backend.js';
import { type Design, evaluationError } from '../design.js';
import { Packer, rowMajor } from '../packer.js';
import { F64_DOT_ERROR, RUN_ROWS, WIDE_DOT_ERROR } from '../rounding.js';
import { eachBlock } from './blocks.js';

/** Blocks added up before their sum moves to the total, which keeps the error of long sums small. */
const BLOCKS_PER_FOLD = 64;

/** One block of Z and its product with the vectors. Strides count values. */
interface ScoredBlock {
  readonly z: number;
  readonly zStride: number;
  readonly scores: number;
  readonly scoreStride: number;
}

/** Computes ZW block by block. Vectors with low parts select wide arithmetic. */
async function eachScoredBlock(
  space: Workspace,
  design: Design,
  vectors: { hi: Float64Array; lo?: Float64Array },
  job: Job,
  use: (block: ScoredBlock, rows: number, done: number) => void,
): Promise<ProductPass> {
  const { width } = design;
  const count = vectors.hi.length / width;
  const packer = new Packer(space, design, !!vectors.lo);
  const blockRows = Math.min(roundUp(design.data.rows, 4), roundUp(clamp(2 ** 15 / width, 32, RUN_ROWS), 4));
  const [zStride, scoreStride] = [paddedStride(width), roundUp(count, 4)];
  const columnsOf = (values: Float64Array) => {
    const address = space.zeros(width * scoreStride);
    transposeInto(values, width, space.f64, address / 8, scoreStride);
    return address;
  };
  const w = columnsOf(vectors.hi);
  const z = space.zeros(blockRows * zStride);
  const wLo = vectors.lo ? columnsOf(vectors.lo) - w : 0;
  const zLo = vectors.lo ? space.zeros(blockRows * zStride) - z : 0;
  const scores = space.allocate(blockRows * scoreStride);
  const [zRow, wRow] = [zStride * 8, scoreStride * 8];
  const block = rowMajor(z, zRow);
  const scored = { z, zStride, scores, scoreStride };

  const rowCount = await eachBlock(job, packer.stager, { total: design.data.rows, width }, (done) => {
    const rows = zLo ? packer.packWide(blockRows, block, zLo) : packer.pack('packF64', blockRows, block);
    if (rows === 0) return 0;
    space.clear(scores, blockRows * scoreStride);
    if (zLo) space.kernels.multiplyWide(z, zLo, zRow, w, wLo, wRow, scores, rows, count, width);
    else space.kernels.multiplyAdd(z, zRow, 8, w, wRow, scores, wRow, rows, count, width, 1);
    use(scored, rows, done);
    return rows;
  });

  const energy = packer.frames.read('energy');
  const valueError = evaluationError(design, energy, zLo > 0);
  const rounding = zLo ? WIDE_DOT_ERROR : F64_DOT_ERROR;
  return { count: rowCount, rounding, energy, peak: packer.frames.read('peak'), valueError };
}

export function cpuMultiply(
  design: Design,
  vectors: Float64Array | WideArray,
  output: Float64Array,
  job: Job,
): Promise<ProductPass> {
  const parts = 'hi' in vectors ? vectors : { hi: vectors };
  const count = parts.hi.length / design.width;
  return withWorkspaceAsync((space) =>
    eachScoredBlock(space, design, parts, job, ({ scores, scoreStride }, rows, done) => {
      const memory = space.f64;
      for (let row = 0, from = scores / 8, to = done * count; row < rows; row++, from += scoreStride) {
        for (let k = 0; k < count; k++) output[to++] = memory[from + k];
      }
    }),
  );
}

export function cpuGramTimes(design: Design, vectors: Float64Array, job: Job) {
  return withWorkspaceAsync(async (space) => {
    const { width } = design;
    const count = vectors.length / width;
    const stride = paddedStride(width);
    const size = roundUp(count, 4) * stride;
    const recent = space.zeros(size);
    const products = new Float64Array(count * width);
    const fold = () => {
      const memory = space.f64;
      for (let k = 0; k < count; k++) {
        for (let j = 0, from = recent / 8 + k * stride; j < width; j++) products[k * width + j] += memory[from + j];
      }
      space.clear(recent, size);
    };
    let blocks = 0;
    const pass = await eachScoredBlock(
      space,
      design,
      { hi: vectors },
      job,
      ({ z, zStride, scores, scoreStride }, rows) => {
        space.kernels.multiplyAdd(
          scores,
          8,
          scoreStride * 8,
          z,
          zStride * 8,
          recent,
          stride * 8,
          count,
          width,
          rows,
          1,
        );
        if (++blocks % BLOCKS_PER_FOLD === 0) fold();
      },
    );
    fold();
    return { ...pass, products };
  });
}
