import { binaries } from 'virtual:simd-kernels';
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
  | `addToRecord${'' | 'Wide'}`
  | `${'conditionOf' | 'solve'}Record`
  | 'joinRecords'
  | 'addAboutMeans'
  | 'addEffects'
  | 'addRows'
  | 'allFinite'
  | 'cholesky'
  | 'columnSpreads'
  | 'copyColumns'
  | 'descend'
  | 'descendShorts'
  | 'dotQuads'
  | 'findIntervals'
  | 'finishScores'
  | 'gather'
  | 'interactions'
  | 'levelSums'
  | 'linearPredictors'
  | 'mostCosines'
  | 'lowHashes'
  | 'orthogonalize'
  | 'promote'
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
  | 'toShorts'
  | 'transposeStrip'
  | 'tridiagonalize'
  | 'widenRange';

/** The exports of ./assembly/index.ts. Each is documented in its source. */
export type Kernels = Record<KernelName, Kernel> & { memory: WebAssembly.Memory };

/** The second replaces some of the first's kernels, where the runtime has relaxed SIMD. */
export type KernelModules = readonly [plain: WebAssembly.Module, fused?: WebAssembly.Module];

let compiled: KernelModules | undefined;

function compile(): KernelModules {
  const [plain, fused] = binaries.map(fromText);
  return [new WebAssembly.Module(plain), WebAssembly.validate(fused) ? new WebAssembly.Module(fused) : undefined];
}

/** A worker is given the calling thread's modules, and holds no binaries of its own. */
export function kernelModules(given?: KernelModules): KernelModules {
  compiled ??= given ?? orRefuse(compile);
  return compiled;
}

if (isWorkerd) {
  try {
    kernelModules();
  } catch {
    // The first call that needs the kernels tries again, and reports it.
  }
}

/** The kernels, on a new memory. */
export function instantiateKernels(): Kernels {
  const [plain, fused] = kernelModules();
  return orRefuse(() => {
    const env = new WebAssembly.Instance(plain).exports;
    return { ...env, ...(fused && new WebAssembly.Instance(fused, { env }).exports) } as Kernels;
  });
}
