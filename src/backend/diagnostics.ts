/**
 * The arithmetic that a result came from. `'i8'`, `'i32'` and `'i64'` are exact sums of products of integers of that
 * many bits. `'preconditioned'` and `'extended'` are the CPU's two ways beyond plain float64 sums.
 */
export type Precision = 'f32' | 'i8' | 'i32' | 'i64' | 'f64' | 'preconditioned' | 'extended';

/** How a result was computed. */
export interface Diagnostics {
  /** The backend that the job began on. */
  backend: 'cpu' | 'webgpu';
  /** The WebGPU adapter, if one was used. */
  adapter?: string;
  /** The arithmetic of the pass that the result rests on. */
  precision: Precision;
  /** Full passes of the kernels over the rows. */
  passes: number;
  /** An estimate, meant to err on the high side, of the error that `tolerance` bounds. */
  errorEstimate: number;
  /** Why a job that began on WebGPU went on to read its rows on the CPU. */
  fallback?: string;
}
