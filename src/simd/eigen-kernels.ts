import { binary } from 'virtual:simd-kernels/eigen';
import { compileOnce, type Kernel } from './kernels.js';
import type { Workspace } from './workspace.js';

type EigenKernels = Record<'applyReflector' | 'applyRotations' | 'orthogonalize' | 'tridiagonalize', Kernel>;

const eigenModule = /* @__PURE__ */ compileOnce(binary);

/** The exports of ./assembly/eigen.ts, which least squares does without. */
export function eigenKernels(space: Workspace): EigenKernels {
  return space.extension(eigenModule);
}
