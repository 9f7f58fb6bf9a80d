// ZW and Zᵀ(ZW) on the CPU: W is laid out for the kernels, and the results are scaled back.
import { floats } from '../../base/floats.js';
import { roundUp } from '../../base/numbers.js';
import { inTurn } from '../../base/steps.js';
import type { WideArray } from '../../base/wide.js';
import type { Job } from '../../job/job.js';
import { rowOf, scaleEach, sumOfProducts } from '../../linalg/dense.js';
import type { GramOperator, ProductPass } from '../backend.js';
import { type Design, evaluationError, unitScale } from '../design.js';
import { F32_DOT_ERROR, F64_DOT_ERROR, WIDE_DOT_ERROR } from '../rounding.js';
import { takesDots } from './accumulators/scores.js';
import type { Operand } from './accumulators/summation.js';
import { sumRows } from './threads/sum-rows.js';

type Arithmetic = Operand['arithmetic'];
type Vectors = Pick<WideArray, 'hi'> & Partial<WideArray>;

const ROUNDING = { f32: F32_DOT_ERROR, f64: F64_DOT_ERROR, extended: WIDE_DOT_ERROR };

function writeColumn(
  vector: Float64Array,
  factors: Float64Array,
  gain: number,
  to: Float32Array | Float64Array,
  stride: number,
): void {
  for (let j = 0; j < vector.length; j++) to[j * stride] = vector[j] * factors[j] * gain;
}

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
    return inTurn(count, width, (k) =>
      writeColumn(rowOf(vectors, k, width), inverse, vectorScale[k], columns.subarray(k), stride | 0),
    );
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

/** Writes ZW plus the offsets to `output`. Also returns the root mean square of each column of ZW. */
async function multiplyIn(
  arithmetic: Arithmetic,
  design: Design,
  { hi, lo }: Vectors,
  output: Float64Array,
  job: Job,
  offsets?: Float64Array,
) {
  const { operand, inverse, vectorScale } = await job.run(operandOf(design, arithmetic, hi, lo));
  const gains = vectorScale.map((scale) => 1 / scale);
  const summation = { kind: 'scores', operand, gains, offsets: offsets ?? floats(gains.length) } as const;
  const { count, sums, sizes, peak } = await sumRows(design, summation, job, output);
  // A wide sum that overflows is NaN.
  const energy = inverse.map((factor, j) =>
    sums.hi[j] >= 0 ? sums.hi[j] * factor * factor : Number.POSITIVE_INFINITY,
  );
  const pass = passOf(design, arithmetic, count, energy, takesDots(design, operand) ? energy.map(Math.sqrt) : peak);
  return { ...pass, outputRms: gains.map((gain, k) => gain * Math.sqrt(sizes[k] / count)) };
}

/** Vectors with low parts select wide arithmetic. */
export function cpuMultiply(
  design: Design,
  vectors: Float64Array | WideArray,
  output: Float64Array,
  job: Job,
): Promise<ProductPass> {
  return 'hi' in vectors
    ? multiplyIn('extended', design, vectors, output, job)
    : multiplyIn('f64', design, { hi: vectors }, output, job);
}

/** The same in f32, which needs the design's spread. The offsets are added in float64. */
export function cpuMultiplyF32(
  design: Design,
  vectors: Float64Array,
  offsets: Float64Array,
  output: Float64Array,
  job: Job,
) {
  return multiplyIn('f32', design, { hi: vectors }, output, job, offsets);
}

/** Zᵀ(ZW) and each ‖Zw‖², for at most `width` vectors. In `wide` arithmetic, Zw may cancel far past float64. */
export async function cpuResidualSums(design: Design, { hi, lo }: WideArray, wide: boolean, job: Job) {
  const { operand } = await job.run(wide ? operandOf(design, 'extended', hi, lo) : operandOf(design, 'f64', hi));
  const { sums, sizes } = await sumRows(design, { kind: 'products', operand, measure: 'scores' }, job);
  return { products: sums.hi, squares: sizes };
}

export async function cpuSoftmax(design: Design, vectors: Float64Array, classes: number, rough: boolean, job: Job) {
  const { operand, inverse } = await job.run(operandOf(design, rough ? 'f32' : 'f64', vectors, undefined, false));
  const { sums, sizes } = await sumRows(design, { kind: 'products', operand, classes }, job);
  const products = Array.from({ length: classes }, (_, k) =>
    inverse.map((by, j) => by * sums.hi[k * sizes.length + j]),
  );
  return { products, sums: sizes };
}

/** The f32 form is for rough work, which a float64 pass then checks. */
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
