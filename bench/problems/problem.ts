/** Jobs and their answers as plain data, so that they can cross into another process or a page. */

import { type Dense, type Floats, type Matrix, rowOf, zeros } from '../linalg/dense.ts';

export type Input = Matrix | number[][];

/** √(2/count)·cos 2π(f·x + p), drawn for a Gaussian kernel of this width. */
export interface Waves {
  kind: 'randomFourier';
  width: number;
  frequencies: number[][];
  phases: number[];
}

export type Basis =
  { kind: 'polynomial'; degree: number } | { kind: 'gaussian'; centers: number[]; width: number } | Waves;

/** `predict` times the fitted model on x, not the fit. */
export interface LinearProblem {
  task: 'fitLinear' | 'predict';
  x: Input;
  y: Float64Array;
  weights?: Float64Array;
  basis?: Basis;
  /** The ridge penalty. */
  alpha?: number;
  /** Makes it a logistic fit. Only the GPU's jobs have one. */
  family?: 'binomial';
}

/** `transform` times the fitted model on x, not the fit. */
export interface PcaProblem {
  task: 'fitPca' | 'transform';
  x: Input;
  components: number;
}

export type Problem = LinearProblem | PcaProblem;

export interface LinearFit {
  intercept: number;
  coefficients: Float64Array;
}

export interface PcaFit {
  components: Dense;
  explainedVariance: Float64Array;
  mean: Float64Array;
}

export interface Diagnostics {
  backend?: string;
  precision: string;
  passes: number;
  solver?: string;
  fallback?: string;
}

export interface Answer {
  fit: LinearFit | PcaFit;
  /** Predictions or scores, row-major. */
  output?: Floats;
  diagnostics?: Diagnostics;
}

export function isLinear(problem: Problem): problem is LinearProblem {
  return 'y' in problem;
}

export function shapeOf(x: Input): { rows: number; cols: number } {
  return Array.isArray(x) ? { rows: x.length, cols: x[0].length } : x;
}

export function toFloat64(x: Input): Dense {
  if (!Array.isArray(x)) return { ...x, data: x.data instanceof Float64Array ? x.data : Float64Array.from(x.data) };
  const matrix = zeros(x.length, x[0].length);
  for (const [i, row] of x.entries()) matrix.data.set(row, i * matrix.cols);
  return matrix;
}

export function toRows(matrix: Dense): number[][] {
  return Array.from({ length: matrix.rows }, (_, i) => Array.from(rowOf(matrix, i)));
}
