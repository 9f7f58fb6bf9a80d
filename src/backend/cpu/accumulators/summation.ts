// What a pass is to sum, as plain data that can cross to a worker.
import type { WideArray } from '../../../base/wide.js';

/** W as the product kernels read it. */
export interface Operand {
  readonly arithmetic: 'f32' | 'f64' | 'extended';
  readonly count: number;
  /** Vectors as columns, in rows of `count` rounded up to 4. In f32, each entry holds two values. */
  readonly columns: Float64Array;
  readonly lowColumns?: Float64Array;
  /** What Z's columns are multiplied by. */
  readonly scale: Float64Array;
}

/** Whose sums of squares a pass of products reports as its sizes: the scaled columns', or the scores'. */
export type Measure = 'columns' | 'scores';

export interface Products {
  readonly kind: 'products';
  readonly operand: Operand;
  readonly measure?: Measure;
  /** If given, Z's target is each row's class, and `softmax` in assembly/links.ts stands between the two products. */
  readonly classes?: number;
}

/** Each row's outputs are its scores ZW times `gains`, plus `offsets`. */
export interface Scores {
  readonly kind: 'scores';
  readonly operand: Operand;
  readonly gains: Float64Array;
  readonly offsets: Float64Array;
}

/** The columns of x that hold the codes of categories, and their numbers of levels. */
export interface Levels {
  readonly kind: 'levels';
  readonly slices: number;
  readonly categories: readonly number[];
  readonly sizes: readonly number[];
}

/** Sums for the rungs of ZᵀZ, for the shortcuts to it of polynomials, splines and levels, for Zᵀ(ZW), and beside ZW. */
export type Summation =
  | { readonly kind: 'f64' }
  | { readonly kind: 'f32'; readonly scale: Float64Array }
  | { readonly kind: 'i8'; readonly divisor: number }
  | { readonly kind: 'extended'; readonly slices: number }
  | { readonly kind: 'preconditioned'; readonly lower: Float64Array; readonly scale: Float64Array }
  | { readonly kind: 'chebyshev' }
  | { readonly kind: 'splines' }
  | Levels
  | Products
  | Scores;

/** The values that a summation writes for each row. */
export function outputsOf(summation: Summation): number {
  return summation.kind === 'scores' ? summation.operand.count : 0;
}

/** A summation's sums over all the rows. */
export interface PassSums {
  readonly count: number;
  readonly sums: WideArray;
  /** What the summation measured of each column. */
  readonly sizes: Float64Array;
  readonly peak: Float64Array;
  readonly further?: WideArray;
}
