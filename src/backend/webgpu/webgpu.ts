import { Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { Backend, GramMethod, GramSums } from '../backend.js';
import type { Design } from '../design.js';
import type { GpuContext } from './context.js';
import { gpuGram } from './gram.js';
import { gpuMethods } from './methods.js';
import { GpuProducts } from './products.js';
import { sumSegments } from './segments.js';
import { GpuSession } from './session.js';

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

/** For work that packs rows on the host too. */
export function inPass<T>(
  context: GpuContext,
  work: (session: GpuSession, space: Workspace) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  return inSession(context, (session) => withWorkspaceAsync((space) => work(session, space)), signal);
}

/** From this many rows times columns squared, a design repays dispatches of its own. */
const LARGE_WORK = 2 ** 24;

/** The WGSL kernels on one device. */
export function webgpuBackend(context: GpuContext): Backend {
  const methods = gpuMethods((design, precision, job) =>
    inPass(context, (session, space) => gpuGram(session, space, design, precision, job), job.signal),
  );
  return {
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
      const others = methods.map((each) => ({
        ...each,
        suits: (design: Design) => !summed.suits(design) && each.suits(design),
      }));
      return { ...this, methods: [summed, ...others] };
    },

    multiply: (design, vectors, output, job) =>
      inPass(
        context,
        (session, space) =>
          new GpuProducts(session, space, design, vectors.length / design.width, false).multiply(vectors, output, job),
        job.signal,
      ),

    gramOperator(design, maxVectors, resident) {
      let held: { session: GpuSession; space: Workspace; products?: GpuProducts } | undefined;
      const dispose = () => {
        held?.session.dispose();
        held?.space.release();
        held = undefined;
      };
      return {
        async times(vectors, job) {
          held ??= { session: new GpuSession(context, job.signal), space: Workspace.borrow() };
          held.products ??= new GpuProducts(held.session, held.space, design, maxVectors, resident);
          const result = await held.products.gramTimes(vectors, job);
          // A pass that streams its rows has nothing worth keeping.
          if (!held.products.keep) dispose();
          return result;
        },
        dispose,
      };
    },
  };
}
