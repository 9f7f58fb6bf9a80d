// The three kernels. All work on Z = √weight·[φ(x) − shift | y − shift | 1], whose last column gives sums and means.

import type { WideArray } from '../base/wide.js';
import type { Job } from '../job/job.js';
import type { Design } from './design.js';
import type { Precision } from './diagnostics.js';

/**
 * Bounds on the error of a matrix of sums of products, one pair a column.
 * The sums' rounding changes aᵀGb by at most ‖a∘products‖·‖b∘products‖. The values summed were off by an amount
 * whose product with any fixed unit vector is at most `values`.
 */
export interface Noise {
  readonly products: Float64Array;
  readonly values: Float64Array;
  /** If present, a target's bounds are those of y − φ·anchor. It has one row a target. */
  readonly anchor?: Float64Array;
}

/** ZᵀZ. */
export interface GramSums {
  /** Rows that counted. */
  readonly count: number;
  /** The shift that was used, which need not be the design's. */
  readonly shift: Float64Array;
  /** Square, with its lower triangle filled. */
  readonly sums: WideArray;
  /** Within a modest factor of each column's largest absolute value. 0 means that the column equals its shift exactly. */
  readonly peak: Float64Array;
  readonly noise: Noise;
}

/** What a pass of products saw of Z, from which callers bound their errors. */
export interface ProductPass {
  readonly count: number;
  /** The relative error of a dot product, against the larger of its result and the norm of its terms. */
  readonly rounding: number;
  /** Each column's sum of squares. */
  readonly energy: Float64Array;
  readonly peak: Float64Array;
  /** A bound on the norm of each column's error. */
  readonly valueError: Float64Array;
}

/** A row-major matrix that starts at index `at` of a device's memory. */
export interface Region {
  readonly at: number;
  readonly rows: number;
  readonly cols: number;
}

/** base∘factors − AB. `factors` has an entry for each column, and `less` is A and B. */
export interface Combination {
  readonly base?: Region;
  readonly factors?: Region;
  readonly less?: readonly [Region, Region];
}

/** Float64 memory on a device. Its operations run in order, and only `read` waits for them. */
export interface DeviceMatrices {
  write(to: Region, values: Float64Array): Promise<void>;
  /** ABᵀ. */
  dotRows(result: Region, a: Region, b: Region): void;
  /** The result may be the base, and must not overlap the others. */
  combineRows(result: Region, combination: Combination): void;
  read(from: Region): Promise<Float64Array>;
  dispose(): void;
}

/** For an iteration whose vectors never leave the device. */
export interface DeviceVectors {
  readonly matrices: DeviceMatrices;
  /** Replaces the rows of W, however many, with those of Zᵀ(ZW). */
  gramTimes(vectors: Region, job: Job): Promise<void>;
}

/** Zᵀ(ZW), many times over one design. Vectors lie end to end, in the argument and in the result. */
export interface GramOperator {
  times(vectors: Float64Array, job: Job): Promise<ProductPass & { products: Float64Array }>;
  /** Memory for so many values beside Z, if `times` has left that on a device and there is room. */
  deviceVectors?(values: number, job: Job): Promise<DeviceVectors | undefined>;
  dispose(): void;
}

export interface SoftmaxSums {
  /** One for each class. */
  readonly products: Float64Array[];
  /** With no directions: the weighted cross-entropy, and then each class's Σ weight·p(1 − p). */
  readonly sums: Float64Array;
}

/** One way to form ZᵀZ. */
export interface GramMethod {
  readonly precision: Precision;
  suits(design: Design): boolean;
  /** The time for a row: in float64 multiply-adds on the CPU, and in multiply-add instructions on a GPU. */
  cost(design: Design): number;
  /** The typical relative error of its sums, by which one method is finer than another. */
  rounding(design: Design): number;
  /** The noise that it would leave in the mean products of columns with these means and deviations. */
  forecast(design: Design, mean: Float64Array, deviation: Float64Array): Noise;
  /** Undefined if the rows prove not to suit it after all. */
  run(design: Design, job: Job): Promise<GramSums | undefined>;
}

export interface Backend {
  readonly methods: readonly GramMethod[];
  /** For many small designs of one width: a backend with a method that has summed them together, if that pays. */
  forBatch?(designs: readonly Design[], job: Job): Promise<Backend>;
  /** `maxVectors` bounds each call. With `resident`, Z stays on a device until `dispose`. */
  gramOperator(design: Design, maxVectors: number, resident: boolean): GramOperator;
  /** Writes ZW to `output`, row-major. The design must keep all its rows. */
  multiply(design: Design, vectors: Float64Array, output: Float64Array, job: Job): Promise<ProductPass>;
  /**
   * Zᵀ·softmax′(ZW), with a vector for each class and then, for the second derivative, a direction for each. Z's target
   * is each row's class, with no shift and a spread of 1. It is summed in 64 bits, or if `rough` in 32.
   */
  softmax(design: Design, vectors: Float64Array, classes: number, rough: boolean, job: Job): Promise<SoftmaxSums>;
  /** The arithmetic of `gramOperator` and `multiply`. */
  readonly productPrecision: Precision;
  /** The same backend with more digits in its products. */
  readonly finer?: Backend;
  /** Until `work` ends, rows that have been sent to a device stay there for further passes. */
  keepingRows?<Result>(work: () => Promise<Result>): Promise<Result>;
}
