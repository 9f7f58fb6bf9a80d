import base64 from 'virtual:simd-kernels';
import { GramianError } from '../errors.js';

type Kernel = (...addressesAndSizes: number[]) => number;

export type BasisKernel = 'chebyshev' | 'gaussians' | 'sigmoids' | 'products' | 'waves';

type KernelName =
  | BasisKernel
  | `${BasisKernel}Wide`
  | `pack${'F32' | 'F64' | 'Fixed' | 'Fixed48' | 'Fixed64' | 'Wide'}`
  | `${'cross' | 'panels'}${'F32' | 'F64' | 'I16'}`
  | `multiplyAdd${'F32' | 'F64'}`
  | `${'fold' | 'multiply' | 'slice'}Wide`
  | `apply${'Reflectors' | 'Rotations'}`
  | 'allFinite'
  | 'binSums'
  | 'chebyshevSums'
  | 'cholesky'
  | 'copyColumns'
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

/** The kernels with a memory of their own. */
export function instantiateKernels(): Kernels {
  try {
    compiled ??= new WebAssembly.Module(decode(base64));
  } catch (cause) {
    const advice = "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
    throw new GramianError('NO_WEBASSEMBLY', `WebAssembly with SIMD is not available. ${advice}`, { cause });
  }
  return new WebAssembly.Instance(compiled).exports as Kernels;
}

function decode(text: string): Uint8Array<ArrayBuffer> {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}
