import type { Matrix } from '../../src/index.ts';

export interface Settings {
  backend?: 'auto' | 'cpu' | 'webgpu';
  threads?: number;
}

/** Seeded normal columns, and a noisy linear target. */
export interface Sample {
  x: Matrix<Float64Array>;
  y: Float64Array;
  /** Spread into each call's options. */
  options: Settings;
}

/** One public call, to be timed on a small and on a large input. */
export interface Feature {
  name: string;
  /** Rows and columns of the large input, roughly. The small one has about 1,000 rows. Up to 8 columns are exact. */
  shape: [rows: number, cols: number];
  /** The multiply-adds that the job cannot do without, for its floor. */
  multiplyAdds(rows: number, cols: number): number;
  /** The bytes that it must read, if not those of x and y. What it returns is counted apart. */
  bytes?(rows: number, cols: number): number;
  /** Does whatever is not to be timed, and returns the call. */
  prepare(sample: Sample): (() => unknown) | Promise<() => unknown>;
}
