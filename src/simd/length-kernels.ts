import { binary } from 'virtual:simd-kernels/lengths';
import { compileOnce, type Kernel } from './kernels.js';
import type { Workspace } from './workspace.js';

const lengthsModule = /* @__PURE__ */ compileOnce(binary);

/** The exports of ./assembly/lengths.ts, which fits do without. */
export function lengthKernels(space: Workspace): { squaredLengths: Kernel } {
  return space.extension(lengthsModule);
}
