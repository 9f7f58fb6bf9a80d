// The probe's check of each kernel: its answer to a miniature of the job is held to the CPU's.
import { tabulate } from '../../base/floats.js';
import { EPSILON_32, randomSource } from '../../base/numbers.js';
import type { Job } from '../../job/job.js';
import { combineRows, dotRows } from '../../linalg/dense.js';
import type { Backend, GramMethod, GramSums } from '../backend.js';
import { cpu } from '../cpu/cpu.js';
import { f64Method } from '../cpu/methods/dense.js';
import type { Design } from '../design.js';
import type { Precision } from '../diagnostics.js';
import type { GpuContext } from './context.js';
import { gramTiling } from './gram-plan.js';
import { GpuMatrices } from './matrices.js';
import { type GpuSession, PastLimit } from './session.js';
import { isDeviceFault } from './trust.js';
import { inSession, webgpuBackend } from './webgpu.js';

/** The errors that pass, against the norms of the columns. Sound kernels stay ten times under them. */
const LIMITS: Partial<Record<Precision, number>> = { f32: 1e-5, i32: 1e-7 };
const EXACT_LIMIT = 1e-12;
/** Rounding toward zero takes 11 roundings off a sum of squares or more. Rounding to nearest stays within 2 of it. */
const LEAST_BIAS = -5 * EPSILON_32;

const LEAST_WIDTH = 6;
/** The kernel's columns for each of the design's. */
const KERNEL_COLUMNS: Partial<Record<Precision, number>> = { i32: 4, i64: 8 };
/** No more vectors than this change which shader is compiled. */
const MOST_VECTORS = 5;

/** One kernel as one job would run it. */
export interface Check {
  readonly name: string;
  /** Of its miniature. */
  readonly width: number;
  /** Set if the rows do not reach it by the shaders that all the others share. */
  readonly reads?: 'bytes' | 'host';
  /** See `Trial`. */
  run(design: Design, job: Job): Promise<string | undefined>;
}

function judge(name: string, precision: Precision, errors: Float64Array): string | undefined {
  const limit = LIMITS[precision] ?? EXACT_LIMIT;
  return errors.every((error) => Math.abs(error) <= limit) ? undefined : `gets its ${name} wrong`;
}

async function judgeSums(name: string, precision: Precision, design: Design, given: GramSums | undefined, job: Job) {
  const { width } = design;
  const known = await f64Method.run({ ...design, shift: given?.shift ?? design.shift }, job);
  if (given?.count !== known.count) return `miscounts the rows of its ${name}`;
  const norms = tabulate(width, (j) => Math.sqrt(known.sums.hi[j * (width + 1)]) || 1);
  const errors = tabulate(width * width, (at) => {
    const [i, j] = [Math.floor(at / width), at % width];
    return j > i ? 0 : (given.sums.hi[at] - known.sums.hi[at]) / (norms[i] * norms[j]);
  });
  // The error estimates rest on roundings that average out. Those of the column of ones all go one way on any device.
  const bias = tabulate(width - 1, (j) => errors[j * (width + 1)]).reduce((sum, error) => sum + error) / (width - 1);
  return judge(name, precision, errors) ?? (bias < LEAST_BIAS ? `rounds its ${name} toward zero` : undefined);
}

/** Its miniature is the narrowest that gets the job's own shader. */
export function gramCheck(context: GpuContext, precision: Precision, like: Design): Check {
  const sideAt = (width: number) => gramTiling(width * (KERNEL_COLUMNS[precision] ?? 1)).side;
  let width = LEAST_WIDTH;
  while (width < like.width && sideAt(width) !== sideAt(like.width)) width++;
  const name = `${precision} sums`;
  const run: Check['run'] = async (design, job) => {
    const method = webgpuBackend(context).methods.find((each) => each.precision === precision) as GramMethod;
    return judgeSums(name, precision, design, await method.run(design, job), job);
  };
  return { name, width, run, reads: precision === 'i8' ? 'bytes' : undefined };
}

export function batchCheck(context: GpuContext): Check {
  const name = 'sums of groups';
  const run: Check['run'] = async (design, job) => {
    const batch = await webgpuBackend(context).forBatch?.([design], job);
    return judgeSums(name, 'i64', design, await batch?.methods[0].run(design, job), job);
  };
  return { name, width: LEAST_WIDTH, run, reads: 'host' };
}

function judgeProducts(name: string, precision: Precision, given: Float64Array, known: Float64Array) {
  const size = Math.hypot(...known);
  const errors = known.map((value, at) => (given[at] - value) / size);
  return judge(name, precision, errors);
}

async function gramTimes(backend: Backend, design: Design, vectors: Float64Array, job: Job): Promise<Float64Array> {
  return (await backend.gramOperator(design, vectors.length / design.width, false).times(vectors, job)).products;
}

async function scores(backend: Backend, design: Design, vectors: Float64Array, job: Job): Promise<Float64Array> {
  const output = new Float64Array((vectors.length / design.width) * design.data.rows);
  await backend.multiply(design, vectors, output, job);
  return output;
}

/** Of ZW, or with `twice` of Zᵀ(ZW). */
export function productCheck(context: GpuContext, precision: Precision, vectorCount: number, twice: boolean): Check {
  const count = Math.min(vectorCount, MOST_VECTORS);
  const name = `${precision} products ${twice ? 'Xᵀ(XW)' : 'XW'}`;
  const run: Check['run'] = async (design, job) => {
    const coarse = webgpuBackend(context);
    const gpu = coarse.productPrecision === precision ? coarse : (coarse.finer as Backend);
    const random = randomSource(2);
    const vectors = tabulate(count * design.width, (at) => random() / design.spread[at % design.width]);
    const [answer, x] = [twice ? gramTimes : scores, design.data.x.data as Float64Array];
    // ZW leaves no row out, so it must refuse the missing value, which is then filled in.
    if (!twice && x.includes(Number.NaN)) {
      const strict = { ...design, data: { ...design.data, missing: 'refuse' as const } };
      const refusal = await answer(gpu, strict, vectors, job).catch((error) => error);
      if (isDeviceFault(refusal)) throw refusal;
      if (refusal.code !== 'NON_FINITE') return `overlooks a missing value in its ${name}`;
      x.set(x.map((value) => value || 0));
    }
    const given = await answer(gpu, design, vectors, job);
    return judgeProducts(name, precision, given, await answer(cpu, design, vectors, job));
  };
  return { name: `${name} by ${count}`, width: LEAST_WIDTH, run };
}

/** Of base∘factors − (base·Bᵀ)B, with rows long enough for each thread of a dot product to take several terms. */
export async function checkMatrices(context: GpuContext, job: Job): Promise<string | undefined> {
  const cols = 131;
  const region = (first: number, rows: number) => ({ at: first * cols, rows, cols });
  const [base, b, factors] = [region(0, 2), region(2, 3), region(5, 1)];
  const a = { ...region(6, base.rows), cols: b.rows };
  const values = tabulate(a.at, randomSource(4));
  const work = async (session: GpuSession) => {
    const matrices = await GpuMatrices.open(session, a.at + a.rows * a.cols);
    if (!matrices) throw new PastLimit('the device is out of memory');
    await matrices.write(base, values);
    matrices.dotRows(a, base, b);
    matrices.combineRows(base, { base, factors, less: [a, b] });
    return matrices.read(base);
  };
  const given = await inSession(context, work, job.signal);
  const [left, right] = [values.subarray(0, b.at), values.subarray(b.at, factors.at)];
  const product = await job.run(combineRows(await job.run(dotRows(left, right, cols)), right, b.rows));
  const known = left.map((value, at) => value * values[factors.at + (at % cols)] - product[at]);
  return judgeProducts('products of float64 matrices', 'f64', given, known);
}

export function softmaxCheck(context: GpuContext, rough: boolean, directions: boolean): Check {
  const [precision, classes] = [rough ? 'i32' : 'i64', 3] as const;
  const name = `${precision} softmax's ${directions ? 'second' : 'first'} derivative`;
  const run: Check['run'] = async (miniature, job) => {
    const { width, features, spread } = miniature;
    const design = { ...miniature, shift: miniature.shift.slice().fill(0, features) };
    const random = randomSource(3);
    const vectors = tabulate((directions ? 2 : 1) * classes * width, (at) => random() / spread[at % width]);
    for (let at = features; at < vectors.length; at += width) vectors[at] = 0;
    const answer = async (backend: Backend, isRough: boolean) => {
      const { products, sums } = await backend.softmax(design, vectors, classes, isRough, job);
      return Float64Array.from([...products, sums.subarray(0, classes + 1)].flatMap((values) => [...values]));
    };
    return judgeProducts(name, precision, await answer(webgpuBackend(context), rough), await answer(cpu, false));
  };
  return { name, width: LEAST_WIDTH, run };
}
