// ZW and Zᵀ(ZW) on the CPU: W is laid out for the kernels, and the results are scaled back.
import { floats } from '../../floats.js';
import type { Job } from '../../job/job.js';
import { addProducts, rowOf, sumOfProducts } from '../../linalg/dense.js';
import { roundUp } from '../../numbers.js';
import { withWorkspaceAsync } from '../../simd/workspace.js';
import type { WideArray } from '../../wide/wide.js';
import type { GramOperator, ProductPass } from '../backend.js';
import { type Design, evaluationError, unitScale } from '../design.js';
import { F32_DOT_ERROR, F64_DOT_ERROR, WIDE_DOT_ERROR } from '../rounding.js';
import { eachBlock } from './blocks.js';
import { openScorer } from './summers/products.js';
import { tallyRows } from './tally.js';
import type { Operand } from './task.js';

type Arithmetic = Operand['arithmetic'];

const ROUNDING = { f32: F32_DOT_ERROR, f64: F64_DOT_ERROR, extended: WIDE_DOT_ERROR };

/** For f32, Z's columns and the vectors are brought near 1. `vectorScale` is what the vectors were multiplied by. */
function operandOf({ width, spread }: Design, arithmetic: Arithmetic, hi: Float64Array, lo?: Float64Array) {
  const narrow = arithmetic === 'f32';
  const count = hi.length / width;
  const stride = roundUp(count, 4);
  const scale = spread.map((size) => (narrow ? unitScale(size) : 1));
  const inverse = scale.map((factor) => 1 / factor);
  const vectorScale = floats(count).map((_, k) =>
    narrow ? unitScale(sumOfProducts(rowOf(hi, k, width), inverse)) : 1,
  );
  const columnsOf = (vectors: Float64Array) => {
    const packed = floats((width * stride) / (narrow ? 2 : 1));
    const columns = narrow ? new Float32Array(packed.buffer, packed.byteOffset, width * stride) : packed;
    for (let k = 0; k < count; k++) {
      for (let j = 0; j < width; j++) columns[j * stride + k] = vectors[k * width + j] * inverse[j] * vectorScale[k];
    }
    return packed;
  };
  const operand: Operand = { arithmetic, count, scale, columns: columnsOf(hi), lowColumns: lo && columnsOf(lo) };
  return { operand, inverse, vectorScale };
}

function passOf(
  design: Design,
  arithmetic: Arithmetic,
  count: number,
  energy: Float64Array,
  peak: Float64Array,
): ProductPass {
  const valueError = evaluationError(design, energy, arithmetic === 'extended');
  return { count, rounding: ROUNDING[arithmetic], energy, peak, valueError };
}

/** Vectors with low parts select wide arithmetic. */
export function cpuMultiply(
  design: Design,
  vectors: Float64Array | WideArray,
  output: Float64Array,
  job: Job,
): Promise<ProductPass> {
  const { operand } =
    'hi' in vectors ? operandOf(design, 'extended', vectors.hi, vectors.lo) : operandOf(design, 'f64', vectors);
  const { count } = operand;
  return withWorkspaceAsync(async (space) => {
    const { packer, blockRows, scores, stride, scoreNext } = openScorer(space, design, operand, true);
    const { stager, frames } = packer;
    const dense = space.allocate(blockRows * count);
    const counted = await eachBlock(job, stager, { total: design.data.rows, width: design.width }, (done) => {
      const rows = scoreNext();
      space.kernels.copyColumns(scores, stride * 8, dense, count * 8, rows, count);
      output.set(space.f64.subarray(dense / 8, dense / 8 + rows * count), done * count);
      return rows;
    });
    const energy = frames.read('energy');
    if (!energy.every(Number.isFinite)) stager.recheck();
    return passOf(design, operand.arithmetic, counted, energy, frames.read('peak'));
  });
}

/** The f32 form is only for rough work: its sums are too long for its `rounding` to be a bound. */
export function cpuGramOperator(design: Design, arithmetic: 'f32' | 'f64' = 'f64'): GramOperator {
  const { width } = design;
  let measured: ProductPass | undefined;
  return {
    async times(vectors, job) {
      const { operand, inverse, vectorScale } = operandOf(design, arithmetic, vectors);
      const { count, sums, sizes, peak } = await tallyRows(
        design,
        { kind: 'products', operand, measure: !measured },
        job,
      );
      measured ??= passOf(
        design,
        arithmetic,
        count,
        sizes.map((squares, j) => squares * inverse[j] ** 2),
        peak,
      );
      const products = new Float64Array(vectors.length);
      for (const [k, scale] of vectorScale.entries())
        addProducts(rowOf(products, k, width), rowOf(sums.hi, k, width), inverse, 1 / scale);
      return { ...measured, products };
    },
    dispose() {},
  };
}
