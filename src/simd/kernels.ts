import { binary } from 'virtual:simd-kernels/index';
import { orRefuse } from './refusal.js';
import { fromText } from './text.js';

export type Kernel = (...addressesAndSizes: number[]) => number;

export type BasisKernel = 'chebyshev' | 'gaussians' | 'sigmoids' | 'products' | 'waves' | 'splines' | 'harmonics';

type KernelName =
  | `pack${'F32' | 'F64' | 'Fixed' | 'Fixed48' | 'Fixed64' | 'Wide'}`
  | `${'cross' | 'panels'}${'F32' | 'F64' | 'I16'}`
  | `multiplyAdd${'F32' | 'F64'}`
  | `${'fold' | 'multiply' | 'slice'}Wide`
  | 'allFinite'
  | 'cholesky'
  | 'copyColumns'
  | 'dotQuads'
  | 'seedDither'
  | 'squareGrowth'
  | 'squareRoots'
  | 'substitute'
  | 'subtractProducts'
  | 'toBytes'
  | 'widenRange';

/** The exports of ./assembly/index.ts. Each is documented in its source. */
export type Kernels = Record<KernelName, Kernel> & { memory: WebAssembly.Memory };

/** The exports of ./assembly/basis.ts. */
export type BasisKernels = Record<BasisKernel | `${BasisKernel}Wide` | 'binSums' | 'chebyshevSums', Kernel>;

export type LazyModule = () => WebAssembly.Module;

export function compileOnce(text: string): LazyModule {
  let compiled: WebAssembly.Module | undefined;
  return () => {
    compiled ??= orRefuse(() => new WebAssembly.Module(fromText(text)));
    return compiled;
  };
}

/** `includeBases` adds the bases' module. A worker replaces both with the calling thread's compiled code. */
export const modules: { core: LazyModule; basis?: LazyModule } = { core: /* @__PURE__ */ compileOnce(binary) };

/** The core module has a memory of its own, and the others are given it. */
export function instantiate<Exports>(module: LazyModule, memory?: WebAssembly.Memory): Exports {
  const compiled = module();
  return orRefuse(() => new WebAssembly.Instance(compiled, memory && { env: { memory } }).exports as Exports);
}
