import { GramianError } from '../base/errors.js';
import { isWorkerd } from '../base/runtime.js';

/** For anything that compiles WebAssembly. */
export function orRefuse<Result>(make: () => Result): Result {
  try {
    return make();
  } catch (cause) {
    const advice = isWorkerd
      ? 'Import gramian at the top of the Worker, and give that a compatibility date from 2025-06-01.'
      : "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
    throw new GramianError('NO_WEBASSEMBLY', `WebAssembly with SIMD is not available. ${advice}`, { cause });
  }
}
