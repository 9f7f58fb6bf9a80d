// No device is trusted untested. Before a kernel first sees a caller's rows, it must solve a miniature of their problem.
import type { Job } from '../../job/job.js';
import { orAbort } from '../../rows/batches.js';
import type { Backend, GramMethod } from '../backend.js';
import type { Design } from '../design.js';
import type { Precision } from '../diagnostics.js';
import { batchCheck, type Check, checkMatrices, gramCheck, productCheck, softmaxCheck } from './checks.js';
import { type GpuContext, UNTIMED_WORK } from './context.js';
import { miniature, type Reading, readingOf, shapesOf } from './miniature.js';
import { ratesOf } from './rates.js';
import { passTrial } from './trust.js';
import { webgpuBackend } from './webgpu.js';

/** Instructions for each column of a row, beside its products. */
const COLUMN_WORK = 500;

/** Resolves once the device has passed all that this pass would ask of it. `rowWork` counts the kernel's instructions. */
async function ready(context: GpuContext, check: Check, design: Design, rowWork: number, job: Job): Promise<void> {
  const { name, width, reads = 'rows' } = check;
  const pass = (traits: string[], reading: Reading) =>
    passTrial(context, traits, (own) => check.run(miniature(reading, width), own), job);
  const [reading, shapes] = [readingOf(design), shapesOf(design)];
  await pass([`${name} at ${width}`, ...Object.entries(reading).map((entry) => `${reads} ${entry}`)], reading);
  if (shapes.length > 0) await pass([shapes.join()], { ...reading, type: 'Float64Array', step: undefined, shapes });
  if (design.data.rows * (rowWork + COLUMN_WORK * design.width) > UNTIMED_WORK)
    await orAbort(ratesOf(context), job.signal);
}

/** For products with so many vectors. With `twice`, for Zᵀ(ZW). */
export function readyForProducts(
  context: GpuContext,
  precision: Precision,
  design: Design,
  vectors: number,
  job: Job,
  twice = false,
): Promise<void> {
  const rowWork = 8 * design.width * vectors;
  return ready(context, productCheck(context, precision, vectors, twice), design, rowWork, job);
}

/** The same backend, whose every kernel waits for the device to be `ready` for it. */
export function probed(context: GpuContext, backend = webgpuBackend(context)): Backend {
  const { productPrecision, finer } = backend;
  const guarded = (method: GramMethod): GramMethod => ({
    ...method,
    async run(design, job) {
      await ready(context, gramCheck(context, method.precision, design), design, method.cost(design), job);
      return method.run(design, job);
    },
  });
  return {
    ...backend,
    methods: backend.methods.map(guarded),
    finer: finer && probed(context, finer),

    async forBatch(designs, job) {
      if (designs.length === 0) return this;
      // The host reads a batch's rows and evaluates its basis.
      const rows = designs.reduce((sum, { data }) => sum + data.rows, 0);
      const like = { ...designs[0], program: undefined, data: { ...designs[0].data, rows } };
      await ready(context, batchCheck(context), like, 8 * like.width ** 2, job);
      return backend.forBatch?.call(this, designs, job) ?? this;
    },

    async multiply(design, vectors, output, job) {
      await readyForProducts(context, productPrecision, design, vectors.length / design.width, job);
      return backend.multiply(design, vectors, output, job);
    },

    async softmax(design, vectors, classes, rough, job) {
      const check = softmaxCheck(context, rough, vectors.length > classes * design.width);
      await ready(context, check, design, (rough ? 8 : 32) * vectors.length, job);
      return backend.softmax(design, vectors, classes, rough, job);
    },

    gramOperator(design, maxVectors, resident) {
      const operator = backend.gramOperator(design, maxVectors, resident);
      return {
        ...operator,
        async times(vectors, job) {
          await readyForProducts(context, productPrecision, design, maxVectors, job, true);
          return operator.times(vectors, job);
        },
        async deviceVectors(values, job) {
          await passTrial(context, ['matrices'], (own) => checkMatrices(context, own), job);
          return operator.deviceVectors?.(values, job);
        },
      };
    },
  };
}
