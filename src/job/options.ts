import type { Resident, VectorInput } from '../rows/matrix.js';
import { aFunction, aNumber, anObject, oneOf, type Rule, type Rules } from '../rows/options.js';
import { type ColumnOptions, columnRules } from '../rows/selection.js';

export const DEFAULT_TOLERANCE = 1e-6;

/** A WebGPU `GPUDevice`, described loosely so that users need no WebGPU typings. */
export interface Device {
  readonly lost: Promise<unknown>;
  readonly queue: object;
}

/** Rows read so far in the current pass over the data. */
export interface RowsProgress {
  phase: 'rows';
  rows: number;
  /** Absent on the first pass over a stream. */
  total?: number;
}

/** One step of an iterative PCA solver. */
export interface IterationProgress {
  phase: 'iterate';
  /** The gradient solver's current component, counted from 0. */
  component?: number;
  iteration: number;
  /** ‖Xw‖²/n, summed over the components for the subspace solver. */
  objective: number;
  /** ‖Cw − λw‖/λ₁, the largest over the components for the subspace solver. */
  residual: number;
  /** The gradient solver's current unit vector w. */
  vector?: Float64Array;
}

export type Progress = RowsProgress | IterationProgress;

/** Options of every call that reads rows. */
export interface JobOptions {
  /** `'auto'`, the default, takes the faster one. `'webgpu'` takes any adapter and fails if there is none. */
  backend?: 'auto' | 'webgpu' | 'cpu';
  /** A device to borrow. It is never destroyed. */
  device?: Device;
  /** The largest relative error that the result may have, from 1e-14 to 0.1. The default is 1e-6. */
  tolerance?: number;
  /** The most threads that the CPU backend may use, the calling one included. The default is one a core. */
  threads?: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Options of every fit. */
export interface FitOptions extends JobOptions, ColumnOptions {
  /** Whether a NaN, null or undefined is an error, the default, or drops its row. */
  missing?: 'error' | 'drop';
  /** One weight a row, or the name of their column. None may be negative, and a zero equals a removed row. */
  weights?: VectorInput | Resident<'vector'> | string;
}

export const toleranceRule: Rule = aNumber('a number from 1e-14 to 0.1', (value) => value >= 1e-14 && value <= 0.1);

export const jobRules: Rules<JobOptions> = {
  backend: oneOf('auto', 'webgpu', 'cpu'),
  device: anObject('a GPUDevice', 'createComputePipeline'),
  tolerance: toleranceRule,
  threads: aNumber('an integer from 1 to 256', (value) => Number.isInteger(value) && value >= 1 && value <= 256),
  signal: anObject('an AbortSignal', 'aborted'),
  onProgress: aFunction,
};

export const fitRules: Rules<FitOptions> = {
  ...jobRules,
  missing: oneOf('error', 'drop'),
  weights: [
    'an array with one weight a row, or a column name',
    (value) => typeof value === 'string' || Object(value) === value,
  ],
  ...columnRules,
};
