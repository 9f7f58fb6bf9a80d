/** Stable names for what can go wrong. */
export type ErrorCode =
  | 'NON_FINITE'
  | 'NOT_NUMERIC'
  | 'SHAPE'
  | 'NO_ROWS'
  | 'COLUMN'
  | 'IDENTIFIER'
  | 'UNSEEN_LEVEL'
  | 'STREAM'
  | 'DISPOSED'
  | 'BAD_FILE'
  | 'AMBIGUOUS'
  | 'BASIS_FUNCTION'
  | 'DIFFERENT_DATA'
  | 'UNSUPPORTED'
  | 'NEGATIVE_WEIGHT'
  | 'UNKNOWN_OPTION'
  | 'INVALID_OPTION'
  | 'OUT_OF_RANGE'
  | 'TOO_WIDE'
  | 'INCOMPATIBLE_MOMENTS'
  | 'ACCURACY'
  | 'NOT_CONVERGED'
  | 'SEPARATED'
  | 'NO_WEBGPU'
  | 'DEVICE_LOST'
  | 'GPU_ERROR'
  | 'NO_WEBASSEMBLY';

type Details = Pick<GramianError, 'row' | 'column' | 'option' | 'moments' | 'partial'> & { cause?: unknown };

/** Every failure of this library, except an abort, which rejects with the signal's reason. */
export class GramianError extends Error {
  override readonly name = 'GramianError';
  readonly code: ErrorCode;
  /** The row at fault, counted from 0. */
  declare readonly row?: number;
  /** The column at fault, counted from 0. */
  declare readonly column?: number;
  /** The option at fault. */
  declare readonly option?: string;
  /** With `ACCURACY`: the Moments of the data, which another solve can use. */
  declare readonly moments?: unknown;
  /** With `NOT_CONVERGED`: the model as it stood at the last iteration. */
  declare readonly partial?: unknown;

  constructor(code: ErrorCode, message: string, details?: Details) {
    super(message);
    this.code = code;
    Object.assign(this, details);
  }
}

/** A short rendering of any value, for messages. */
export function showValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 40));
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  return Array.isArray(value) ? 'an array' : `an object (${value.constructor?.name ?? 'Object'})`;
}
