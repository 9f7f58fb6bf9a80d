import { hex } from 'virtual:simd-kernels';
import { GramianError } from '../errors.js';

type Kernel = (...addressesAndSizes: number[]) => number;

export type BasisKernel = 'chebyshev' | 'gaussians' | 'sigmoids' | 'products' | 'waves' | 'splines' | 'harmonics';

type KernelName =
  | BasisKernel
  | `${BasisKernel}Wide`
  | `pack${'F32' | 'F64' | 'Fixed' | 'Fixed48' | 'Fixed64' | 'Wide'}`
  | `${'cross' | 'panels'}${'F32' | 'F64' | 'I16'}`
  | `multiplyAdd${'F32' | 'F64'}`
  | `${'fold' | 'multiply' | 'slice'}Wide`
  | `apply${'Reflector' | 'Rotations'}`
  | 'allFinite'
  | 'binSums'
  | 'chebyshevSums'
  | 'cholesky'
  | 'copyColumns'
  | 'dotQuads'
  | 'orthogonalize'
  | 'seedDither'
  | 'squareRoots'
  | 'substitute'
  | 'subtractProducts'
  | 'toBytes'
  | 'tridiagonalize'
  | 'widenRange';

/** The exports of ./assembly, where each is documented. */
export type Kernels = Record<KernelName, Kernel> & { memory: WebAssembly.Memory };

let compiled: WebAssembly.Module | undefined;

function orRefuse<Result>(make: () => Result): Result {
  try {
    return make();
  } catch (cause) {
    const advice = "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
    throw new GramianError('NO_WEBASSEMBLY', `WebAssembly with SIMD is not available. ${advice}`, { cause });
  }
}

export function kernelModule(): WebAssembly.Module {
  compiled ??= orRefuse(() => new WebAssembly.Module(decode(hex)));
  return compiled;
}

/** For a worker, which shares the calling thread's compiled code. */
export function adoptKernels(module: WebAssembly.Module): void {
  compiled = module;
}

/** The kernels with a memory of their own. */
export function instantiateKernels(): Kernels {
  const module = kernelModule();
  return orRefuse(() => new WebAssembly.Instance(module).exports as Kernels);
}

/** Hexadecimal gzips a quarter smaller than base64, whose digits straddle the bytes. */
function decode(text: string): Uint8Array<ArrayBuffer> {
  const digit = (at: number) => (text.charCodeAt(at) & 15) + 9 * (text.charCodeAt(at) >> 6);
  const bytes = new Uint8Array(text.length / 2);
  for (let i = 0; i < bytes.length; i++) bytes[i] = 16 * digit(2 * i) + digit(2 * i + 1);
  return bytes;
}
