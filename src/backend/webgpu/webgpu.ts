import { Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { Backend } from '../backend.js';
import type { GpuContext } from './context.js';
import { gpuGram } from './gram.js';
import { GpuProducts } from './products.js';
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

/** The WGSL kernels on one device. It has the rungs 'f32', 'i32', 'i64', and 'i8' for designs that `bytesOf` accepts. */
export function webgpuBackend(context: GpuContext): Backend {
  return {
    gram: (design, { precision }, job) =>
      inPass(context, (session, space) => gpuGram(session, space, design, precision, job), job.signal),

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
