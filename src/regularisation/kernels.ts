import { binary } from 'virtual:simd-kernels/penalised';
import { compileOnce, type Kernel } from '../simd/kernels.js';
import type { Workspace } from '../simd/workspace.js';

type Name = 'addRows' | 'descend' | 'gather' | 'substituteBack' | 'substituteEight' | 'substituteForward';

const penalisedModule = /* @__PURE__ */ compileOnce(binary);

/** The exports of ../simd/assembly/penalised.ts. */
export function penalisedKernels(space: Workspace): Record<Name, Kernel> {
  return space.extension(penalisedModule);
}
