// ZW and Zᵀ(ZW) on the CPU: W is laid out for the kernels, and the results are scaled back.
import { floats } from '../../base/floats.js';
import { roundUp } from '../../base/numbers.js';
import { inTurn } from '../../base/steps.js';
import type { WideArray } from '../../base/wide.js';
import type { Job } from '../../job/job.js';
import { rowOf, scaleEach, sumOfProducts } from '../../linalg/dense.js';
import { type Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { GramOperator, ProductPass } from '../backend.js';
import { type Design, evaluationError, unitScale } from '../design.js';
import { Packer } from '../packer.js';
import { F32_DOT_ERROR, F64_DOT_ERROR, WIDE_DOT_ERROR } from '../rounding.js';
import { eachBlock } from './accumulators/blocks.js';
import { openScorer } from './accumulators/products.js';
import type { Operand } from './accumulators/summation.js';
import { sumRows } from './threads/sum-rows.js';

type Arithmetic = Operand['arithmetic'];

/** Up to this width, a plain dot product sums no more terms in a row than a tile does. */
const DOT_WIDTH = 512;

const ROUNDING = { f32: F32_DOT_ERROR, f64: F64_DOT_ERROR, extended: WIDE_DOT_ERROR };

/** For f32, Z's columns and the vectors are brought near 1. `vectorScale` is what the vectors were multiplied by. */
function* operandOf(
  { width, spread }: Design,
  arithmetic: Arithmetic,
  hi: Float64Array,
  lo?: Float64Array,
  scalesVectors = true,
) {
  const narrow = arithmetic === 'f32';
  const count = hi.length / width;
  const stride = roundUp(count, 4);
  const scale = spread.map((size) => (narrow ? unitScale(size) : 1));
  const inverse = scale.map((factor) => 1 / factor);
  const vectorScale = floats(count).map((_, k) =>
    narrow && scalesVectors ? unitScale(sumOfProducts(rowOf(hi, k, width), inverse)) : 1,
  );
  const room = () => floats((width * stride) / (narrow ? 2 : 1));
  const operand: Operand = { arithmetic, count, scale, columns: room(), lowColumns: lo && room() };
  const pack = (vectors: Float64Array, packed: Float64Array) => {
    const columns = narrow ? new Float32Array(packed.buffer, packed.byteOffset, width * stride) : packed;
    return inTurn(width, count, (j) => {
      for (let k = 0; k < count; k++) columns[j * stride + k] = vectors[k * width + j] * inverse[j] * vectorScale[k];
    });
  };
  yield* pack(hi, operand.columns);
  if (lo) yield* pack(lo, operand.lowColumns as Float64Array);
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

/** Returns a step that writes the next rows' scores to `to`, row-major. */
function* tileSteps(space: Workspace, design: Design, hi: Float64Array, lo?: Float64Array) {
  const { operand } = yield* operandOf(design, lo ? 'extended' : 'f64', hi, lo);
  const { packer, blockRows, scores, stride, scoreNext } = yield* openScorer(space, design, operand, true);
  const to = space.allocate(blockRows * operand.count);
  const step = () => {
    const rows = scoreNext();
    space.kernels.copyColumns(scores, stride * 8, to, operand.count * 8, rows, operand.count);
    return rows;
  };
  return { packer, to, step };
}

/** The same for one vector, which does not repay packing. It measures no peaks. */
function dotSteps(space: Workspace, design: Design, vector: Float64Array) {
  const packer = new Packer(space, design, { deferChecks: true });
  const { stager, frames, sources } = packer;
  const [sums, to] = [space.zeros(2 * stager.capacity), space.allocate(stager.capacity)];
  frames.write('scale', vector);
  const addSlab = (rows: number) => {
    for (const source of sources) {
      const { address, rowBytes, firstQuad, quads } = source;
      space.kernels.dotQuads(
        address,
        rowBytes,
        rows,
        firstQuad,
        quads,
        frames.address,
        sums,
        source === sources.at(-1) ? to : 0,
      );
    }
  };
  return { packer, to, step: () => stager.readSlab(addSlab) };
}

/** Vectors with low parts select wide arithmetic. */
export function cpuMultiply(
  design: Design,
  vectors: Float64Array | WideArray,
  output: Float64Array,
  job: Job,
): Promise<ProductPass> {
  const { data, width } = design;
  const { hi, lo }: { hi: Float64Array; lo?: Float64Array } = 'hi' in vectors ? vectors : { hi: vectors };
  const [arithmetic, count] = [lo ? 'extended' : 'f64', hi.length / width] as const;
  const byDots = count === 1 && !lo && !data.weights && width <= DOT_WIDTH;
  return withWorkspaceAsync(async (space) => {
    const { packer, to, step } = byDots ? dotSteps(space, design, hi) : await job.run(tileSteps(space, design, hi, lo));
    const { stager, frames } = packer;
    const counted = await eachBlock(job, stager, { total: data.rows, width }, (done) => {
      const rows = step();
      output.set(space.f64.subarray(to / 8, to / 8 + rows * count), done * count);
      return rows;
    });
    const energy = frames.read('energy');
    if (!energy.every(Number.isFinite)) stager.recheck();
    const peak = byDots ? energy.map(Math.sqrt) : frames.read('peak');
    return passOf(design, arithmetic, counted, energy, peak);
  });
}

/** Zᵀ(ZW) and each ‖Zw‖², for at most `width` vectors. In `wide` arithmetic, Zw may cancel far past float64. */
export async function cpuResidualSums(design: Design, { hi, lo }: WideArray, wide: boolean, job: Job) {
  const { operand } = await job.run(wide ? operandOf(design, 'extended', hi, lo) : operandOf(design, 'f64', hi));
  const { sums, sizes } = await sumRows(design, { kind: 'products', operand, measure: 'scores' }, job);
  return { products: sums.hi, squares: sizes };
}

/**
 * Zᵀ·softmax′(ZW), with a vector for each class and then, for the second derivative, a direction for each. Z's target
 * is each row's class, with no shift and a spread of 1. `sums` are the kernel's.
 */
export async function cpuSoftmax(
  design: Design,
  vectors: Float64Array,
  classes: number,
  arithmetic: 'f32' | 'f64',
  job: Job,
) {
  const { operand, inverse } = await job.run(operandOf(design, arithmetic, vectors, undefined, false));
  const { sums, sizes } = await sumRows(design, { kind: 'products', operand, classes }, job);
  const products = Array.from({ length: classes }, (_, k) =>
    inverse.map((by, j) => by * sums.hi[k * sizes.length + j]),
  );
  return { products, sums: sizes };
}

/** The f32 form is only for rough work: its sums are too long for its `rounding` to be a bound. */
export function cpuGramOperator(design: Design, arithmetic: 'f32' | 'f64' = 'f64'): GramOperator {
  const { width } = design;
  let measured: ProductPass | undefined;
  return {
    async times(vectors, job) {
      const { operand, inverse, vectorScale } = await job.run(operandOf(design, arithmetic, vectors));
      const { count, sums, sizes, peak } = await sumRows(
        design,
        { kind: 'products', operand, measure: measured ? undefined : 'columns' },
        job,
      );
      measured ??= passOf(
        design,
        arithmetic,
        count,
        sizes.map((squares, j) => squares * inverse[j] ** 2),
        peak,
      );
      if (arithmetic === 'f32')
        for (const [k, scale] of vectorScale.entries()) scaleEach(rowOf(sums.hi, k, width), inverse, 1 / scale);
      return { ...measured, products: sums.hi };
    },
    dispose() {},
  };
}
