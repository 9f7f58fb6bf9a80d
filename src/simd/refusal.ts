import { GramianError } from '../base/errors.js';

/** For anything that compiles WebAssembly. */
export function orRefuse<Result>(make: () => Result): Result {
  try {
    return make();
  } catch (cause) {
    const advice = "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
    throw new GramianError('NO_WEBASSEMBLY', `WebAssembly with SIMD is not available. ${advice}`, { cause });
  }
}
