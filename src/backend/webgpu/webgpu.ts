import type { Job } from '../../job/job.js';
import type { Backend, DeviceVectors, GramMethod, GramOperator, GramSums } from '../backend.js';
import type { Design } from '../design.js';
import { CallRows } from './call-rows.js';
import type { GpuContext } from './context.js';
import { precisionOf, type Words } from './fixed-point.js';
import { gpuGram } from './gram.js';
import { GpuMatrices } from './matrices.js';
import { gpuMethods } from './methods.js';
import { GpuProducts, type ProductShape } from './products.js';
import { sumSegments } from './segments.js';
import { GpuSession } from './session.js';
import { gpuSoftmax } from './softmax.js';
import { runPass } from './source.js';

export async function inSession<T>(
  context: GpuContext,
  work: (session: GpuSession) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const session = new GpuSession(context, signal);
  try {
    return await work(session);
  } finally {
    session.dispose();
  }
}

function operatorOn(context: GpuContext, call: CallRows, design: Design, shape: ProductShape): GramOperator {
  let held: { session: GpuSession; products?: GpuProducts } | undefined;
  const dispose = () => {
    held?.session.dispose();
    held = undefined;
  };
  const pass = async (vectors: Float64Array, job: Job) => {
    held ??= { session: new GpuSession(context, job.signal) };
    let reusable = false;
    try {
      held.products ??= await GpuProducts.open(held.session, call, design, shape);
      const result = await held.products.gramTimes(vectors, job);
      reusable = !!shape.keep && held.products.source.keepsBlocks;
      return result;
    } finally {
      if (!reusable) dispose();
    }
  };
  const deviceVectors = async (values: number): Promise<DeviceVectors | undefined> => {
    if (!held?.products) return undefined;
    const { session, products } = held;
    const matrices = await GpuMatrices.open(session, values);
    return matrices && { matrices, gramTimes: (vectors, job) => products.gramTimesIn(matrices.memory, vectors, job) };
  };
  return { times: (vectors, job) => runPass(call, design, () => pass(vectors, job)), deviceVectors, dispose };
}

function productsOn(
  context: GpuContext,
  call: CallRows,
  words: Words,
): Pick<Backend, 'productPrecision' | 'gramOperator' | 'multiply'> {
  return {
    productPrecision: precisionOf(words),
    gramOperator: (design, vectors, keep) => operatorOn(context, call, design, { vectors, words, keep }),
    multiply(design, vectors, output, job) {
      const multiply = async (session: GpuSession) => {
        const products = await GpuProducts.open(session, call, design, {
          vectors: vectors.length / design.width,
          words,
        });
        return products.multiply(vectors, output, job);
      };
      return runPass(call, design, () => inSession(context, multiply, job.signal));
    },
  };
}

/** From this many rows times columns squared, a design repays dispatches of its own. */
const LARGE_WORK = 2 ** 24;

/** The WGSL kernels on one device, for one call. */
export function webgpuBackend(context: GpuContext): Backend {
  const call = new CallRows();
  const methods = gpuMethods((design, precision, job) =>
    runPass(call, design, () =>
      inSession(context, (session) => gpuGram(session, call, design, precision, job), job.signal),
    ),
  );
  const backend: Backend = {
    methods,

    async forBatch(designs, job) {
      const small = designs.filter(
        ({ data, width }) => width === designs[0].width && data.rows * width ** 2 < LARGE_WORK,
      );
      if (small.length === 0) return this;
      const grams = await inSession(context, (session) => sumSegments(session, small, job), job.signal);
      const summed: GramMethod = {
        ...methods[methods.length - 1],
        suits: ({ data }) => grams.has(data),
        rounding: () => 1e-26,
        run: ({ data }) => grams.get(data) as Promise<GramSums>,
      };
      const others = this.methods.map((each) => ({
        ...each,
        suits: (design: Design) => !summed.suits(design) && each.suits(design),
      }));
      return { ...this, methods: [summed, ...others] };
    },

    softmax(design, vectors, classes, rough, job) {
      const shape = { vectors, classes, words: rough ? 1 : 2 } as const;
      return runPass(call, design, () =>
        inSession(context, (session) => gpuSoftmax(session, call, design, shape, job), job.signal),
      );
    },

    ...productsOn(context, call, 1),
    keepingRows: (work) => call.keptFor(work),
  };
  return { ...backend, finer: { ...backend, ...productsOn(context, call, 2) } };
}
