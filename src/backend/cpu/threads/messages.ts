// What passes between the calling thread and a worker. For each pass: one opening, chunks of rows, and a closing.

import type { NumericArray } from '../../../rows/matrix.js';
import type { KernelModules } from '../../../simd/kernels.js';
import type { Design } from '../../design.js';
import type { Subtotal } from '../accumulators/share.js';
import type { Summation } from '../accumulators/summation.js';

export const TABLES = ['x', 'y', 'weights'] as const;

/** Rows `start` up to `end` of each table. */
export interface Chunk {
  readonly start: number;
  readonly end: number;
  readonly tables: { [Name in (typeof TABLES)[number]]?: NumericArray };
  /** For the rows' outputs, if the summation has any. */
  readonly output: Float64Array;
  /** The memory behind that, and any tables that were copied. It is moved to the worker and back. */
  readonly buffer: ArrayBuffer;
}

export type Request =
  | { readonly kind: 'start'; readonly kernels: KernelModules }
  /** The design is an outline, with only the fields that summing reads. */
  | { readonly kind: 'open'; readonly design: Design; readonly summation: Summation }
  | { readonly kind: 'add'; readonly chunk: Chunk }
  | { readonly kind: 'close' };

export type Reply =
  | { readonly kind: 'ready' }
  | { readonly kind: 'added'; readonly start: number; readonly output: Float64Array }
  | { readonly kind: 'closed'; readonly subtotal: Subtotal }
  | { readonly kind: 'failed' };
