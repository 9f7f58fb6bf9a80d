import type { BasisKernel } from '../simd/kernels.js';

/** What the backends need to evaluate a basis. The identity has none. */
export interface BasisProgram {
  /** The number of basis functions. */
  readonly count: number;
  readonly kernel: BasisKernel;
  /** Laid out as the kernel describes. */
  readonly parameters: Float64Array;
  /** A bound on the RMS error of function `index` on the CPU, given the RMS of its values. */
  error(index: number, rms: number, wide: boolean): number;
  /** The same functions in the GPU's terms. */
  fixedPoint(): FixedPointProgram;
}

/** A basis as a function of coordinates u = (x − origin)·rate, which the GPU holds with 48 fractional bits. */
export interface FixedPointProgram {
  readonly origin: readonly number[];
  readonly rate: number;
  /** The centres' coordinates, row-major. */
  readonly centers: Float64Array;
  /** The largest |u| at which the GPU can evaluate the functions. */
  readonly reach: number;
  /** Every function stays between 1 − span and 1. */
  readonly span: number;
  /** A bound on the error of function `index`. */
  error(index: number): number;
}
