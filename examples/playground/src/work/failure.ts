import type { ErrorCode } from 'gramian';

/** An error as plain data, which keeps its code on the way from the worker. */
export interface Fault {
  readonly message: string;
  /** The library's code, or `PAGE` for words meant for visitors, or `HUNG` for a worker that went silent. */
  readonly code?: ErrorCode | 'PAGE' | 'HUNG';
  readonly option?: string;
}

export class Failure extends Error implements Fault {
  readonly code: Fault['code'];
  readonly option?: string;

  /** A string is a message for visitors. */
  constructor(fault: Fault | string) {
    super();
    Object.assign(this, typeof fault === 'string' ? { message: fault, code: 'PAGE' } : fault);
  }
}

export function faultOf(error: unknown): Fault {
  const { message = String(error), code, option } = Object(error);
  // A DOMException's code is a number.
  return { message, code: typeof code === 'string' ? (code as Fault['code']) : undefined, option };
}

const USE_THE_CPU = 'Choose the CPU under “Run on”.';

/** For these codes the library's advice is for programmers. */
const WORDS: Partial<Record<NonNullable<Fault['code']>, string>> = {
  NO_WEBGPU: `WebGPU is not available in this browser. ${USE_THE_CPU}`,
  DEVICE_LOST: `The GPU stopped answering. ${USE_THE_CPU}`,
  GPU_ERROR: `The GPU could not do this. ${USE_THE_CPU}`,
  NO_WEBASSEMBLY: 'This browser has no WebAssembly SIMD, or has it switched off. Try a newer one.',
  ACCURACY: 'The columns or functions are too nearly alike for an answer that can be trusted. Use fewer of them.',
};

export function inPageTerms({ code, message }: Fault): string {
  if (code) return WORDS[code] ?? message;
  return `The page could not finish this. Run it again, or with less data. For a bug report: ${message}`;
}
