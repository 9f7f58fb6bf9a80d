import type { Matrix } from '../../src/index.ts';

/** Seeded normal columns, and a noisy linear target. */
export interface Sample {
  x: Matrix<Float64Array>;
  y: Float64Array;
  /** Spread into each call's options. */
  options: { backend: 'auto' | 'cpu' | 'webgpu' };
}

/** One public call, to be timed on a small and on a large input. */
export interface Feature {
  name: string;
  /** Rows and columns of the large input. The small one has 1,000 rows. */
  shape: [rows: number, cols: number];
  /** The multiply-adds that the job cannot do without, for its floor. Reading x is counted apart. */
  multiplyAdds(rows: number, cols: number): number;
  /** Does whatever is not to be timed, and returns the call. */
  prepare(sample: Sample): (() => unknown) | Promise<() => unknown>;
}
