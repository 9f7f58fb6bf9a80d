import { Workspace } from '../../simd/workspace.js';
import type { Backend } from '../backend.js';
import type { GpuContext } from './context.js';
import { gpuGram } from './gram.js';
import { GpuProducts } from './products.js';
import { GpuSession } from './session.js';

interface Resources {
  readonly session: GpuSession;
  readonly space: Workspace;
  dispose(): void;
}

function open(context: GpuContext): Resources {
  const [session, space] = [new GpuSession(context), Workspace.borrow()];
  return {
    session,
    space,
    dispose() {
      session.dispose();
      space.release();
    },
  };
}

async function using<T>(resources: Resources, work: (resources: Resources) => Promise<T>): Promise<T> {
  try {
    return await work(resources);
  } finally {
    resources.dispose();
  }
}

/** The WGSL kernels on one device. It has the rungs 'f32', 'i32', 'i64', and 'i8' for designs that `bytesOf` accepts. */
export function webgpuBackend(context: GpuContext): Backend {
  return {
    gram: (design, { precision }, job) =>
      using(open(context), ({ session, space }) => gpuGram(session, space, design, precision, job)),

    multiply: (design, vectors, output, job) =>
      using(open(context), ({ session, space }) =>
        new GpuProducts(session, space, design, vectors.length / design.width, false).multiply(vectors, output, job),
      ),

    gramOperator(design, maxVectors, resident) {
      let held: { resources: Resources; products?: GpuProducts } | undefined;
      const dispose = () => {
        held?.resources.dispose();
        held = undefined;
      };
      return {
        async times(vectors, job) {
          held ??= { resources: open(context) };
          held.products ??= new GpuProducts(held.resources.session, held.resources.space, design, maxVectors, resident);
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
