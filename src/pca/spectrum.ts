// What every PCA solver finds, and the terms in which its accuracy is judged.
import { relative } from '../base/numbers.js';

/** Variances under this share of the largest need only a small residual. */
export const VARIANCE_FLOOR = 1e-9;

/** The variance that the components leave is judged against at least this share of the total, as a fit's residual is. */
const REST_FLOOR = 1e-6;

export interface PcaGoal {
  /** A count, or a fraction of the variance. */
  readonly components?: number;
  readonly center: boolean;
  readonly scale: boolean;
  readonly whiten: boolean;
  readonly tolerance: number;
}

/** Variances here are weighted mean squares, without the factor n/(n − 1). */
export interface Columns {
  readonly count: number;
  /** Zeros without centring. */
  readonly mean: Float64Array;
  /** What rounding took from the mean. */
  readonly meanLo: Float64Array;
  /** About `mean`, before scaling. */
  readonly variance: Float64Array;
}

export interface Pairs {
  /** Largest first. */
  readonly values: Float64Array;
  /** Unit vectors, end to end. */
  readonly vectors: Float64Array;
  /** A bound on each value's absolute error. */
  readonly valueErrors: Float64Array;
  /** The error that the tolerance bounds. */
  readonly error: number;
}

/** The variance outside the components' span. */
export interface Rest {
  readonly variance: number;
  /** The error that the tolerance bounds. */
  readonly error: number;
}

export function restShare(error: number, rest: number, total: number): number {
  return relative(error, Math.max(rest, REST_FLOOR * total));
}

/** What each column is multiplied by. A constant column is left as it is. */
export function columnFactors({ variance }: Columns, scale: boolean): Float64Array {
  return variance.map((value) => (scale && value > 0 ? 1 / Math.sqrt(value) : 1));
}

export function totalVariance({ variance }: Columns, scale: boolean): number {
  return variance.reduce((sum, value) => sum + (scale ? Number(value > 0) : value), 0);
}

export function isFraction(components: number | undefined): components is number {
  return components !== undefined && components < 1;
}

/** The smallest count whose share of the total exceeds the fraction, or undefined if these values do not. */
export function countForFraction(values: Float64Array, total: number, fraction: number): number | undefined {
  let sum = 0;
  const index = values.findIndex((value) => {
    sum += value;
    return total === 0 || sum / total > fraction;
  });
  return index < 0 ? undefined : index + 1;
}

/** A residual moves an eigenvalue by at most its own size, and by far less if no other eigenvalue is near. */
export function shiftByResidual(residual: number, gap: number): number {
  return gap > residual ? residual * (residual / gap) : residual;
}

/** The error of one eigenpair as the accuracy contract measures it. */
export function pairError(
  value: number,
  valueError: number,
  residual: number,
  largest: number,
  floor = VARIANCE_FLOOR,
): number {
  const covered = !(value + valueError <= floor * largest);
  // A value inside its own error is reported as 0, which adds it to the residual.
  const reported = residual + (value <= valueError ? Math.abs(value) : 0);
  return Math.max(relative(reported, largest), covered ? relative(valueError, Math.max(value, 0)) : 0);
}
