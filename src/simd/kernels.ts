import { binary } from 'virtual:simd-kernels';
import { isWorkerd } from '../base/runtime.js';
import { orRefuse } from './refusal.js';
import { fromText } from './text.js';

export type Kernel = (...addressesAndSizes: number[]) => number;

export type BasisKernel = 'chebyshev' | 'gaussians' | 'sigmoids' | 'products' | 'waves' | 'splines' | 'harmonics';

type KernelName =
  | `pack${'F32' | 'F64' | 'Fixed' | 'Fixed48' | 'Fixed64' | 'Wide'}`
  | `${'cross' | 'panels'}${'F32' | 'F64' | 'I16'}`
  | `multiplyAdd${'F32' | 'F64'}`
  | `${'fold' | 'multiply' | 'slice'}Wide`
  | `${BasisKernel}${'' | 'Wide'}`
  | `substitute${'' | 'Back' | 'Forward'}`
  | `apply${'Reflector' | 'Rotations'}`
  | `${'bin' | 'chebyshev' | 'spline'}Sums`
  | 'addEffects'
  | 'addRows'
  | 'allFinite'
  | 'cholesky'
  | 'copyColumns'
  | 'descend'
  | 'dotQuads'
  | 'finishScores'
  | 'gather'
  | 'interactions'
  | 'levelSums'
  | 'linearPredictors'
  | 'orthogonalize'
  | 'removeColumn'
  | 'reweigh'
  | 'seedDither'
  | 'softmax'
  | 'squareGrowth'
  | 'squareRoots'
  | 'squaredLengths'
  | 'subtractProducts'
  | 'symmetricTimes'
  | 'toBytes'
  | 'tridiagonalize'
  | 'widenRange';

/** The exports of ./assembly/index.ts. Each is documented in its source. */
export type Kernels = Record<KernelName, Kernel> & { memory: WebAssembly.Memory };

let compiled: WebAssembly.Module | undefined;

/** A worker is given the calling thread's module, and holds no binary of its own. */
export function kernelModule(given?: WebAssembly.Module): WebAssembly.Module {
  compiled ??= given ?? orRefuse(() => new WebAssembly.Module(fromText(binary)));
  return compiled;
}

if (isWorkerd) {
  try {
    kernelModule();
  } catch {
    // The first call that needs the kernels tries again, and reports it.
  }
}

/** The kernels, on a new memory. */
export function instantiateKernels(): Kernels {
  const module = kernelModule();
  return orRefuse(() => new WebAssembly.Instance(module).exports as Kernels);
}
