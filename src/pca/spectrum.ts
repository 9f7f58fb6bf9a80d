// What every PCA solver finds, and the terms in which its accuracy is judged.
//
// A component v̂ = Σcⱼvⱼ of variance λ errs in direction by cⱼ, and in its scores by cⱼ√(λⱼ/λ) of their deviation.
// The tolerance bounds the larger of the two, times the relative gap to the nearest other variance. A residual
// r = Cv̂ − λv̂ therefore counts as rⱼ/√(λ·max(λ, λⱼ)): what lies along far larger components hardly matters.
import { FEW_ROUNDINGS } from '../base/numbers.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { blurOfColumn } from '../moments/constants.js';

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
  readonly weighted: boolean;
  /** Zeros without centring. */
  readonly mean: Float64Array;
  /** What rounding took from the mean. */
  readonly meanLo: Float64Array;
  /** About `mean`, before scaling. */
  readonly variance: Float64Array;
}

/** Components that have variance. */
export interface Pairs {
  /** Largest first. */
  readonly values: Float64Array;
  /** Unit vectors, end to end. */
  readonly vectors: Float64Array;
  /** What rounding took from the vectors, where the scores would miss it. */
  readonly remainders?: Float64Array;
  /** The error that the tolerance bounds. */
  readonly error: number;
}

/** The variance outside the components' span. */
export interface Rest {
  readonly variance: number;
  /** Relative to that variance. */
  readonly error: number;
}

export const NO_REST: Rest = { variance: 0, error: 0 };

export interface PcaSolution {
  readonly columns: Columns;
  readonly pairs: Pairs;
  /** How many components follow the pairs, and have no variance. */
  readonly nulls: number;
  readonly rest: Rest;
}

/** What each column is multiplied by. A constant column is left as it is. */
export function columnFactors({ variance }: Columns, scale: boolean): Float64Array {
  return variance.map((value) => (scale && value > 0 ? 1 / Math.sqrt(value) : 1));
}

export function scaledDeviations({ variance }: Columns, scale: boolean): Float64Array {
  return variance.map((value) => (scale ? Number(value > 0) : Math.sqrt(value)));
}

/** The rank rule: a combination w of the scaled columns is dependent if its deviation is at most ‖w∘floors‖. */
export function rankFloors(columns: Columns, scale: boolean): Float64Array {
  const { variance, mean, weighted } = columns;
  return columnFactors(columns, scale).map((factor, j) => {
    const deviation = Math.sqrt(variance[j]);
    return (
      factor *
      Math.max(RANK_THRESHOLD * deviation, blurOfColumn(FEW_ROUNDINGS * Math.abs(mean[j]), deviation, weighted))
    );
  });
}

/** The most components that can have variance. Centred rows span one direction fewer than their count. */
export function possibleRank({ count, variance }: Columns, center: boolean): number {
  const varying = variance.reduce((total, value) => total + Number(value > 0), 0);
  return Math.min(varying, count - Number(center));
}

export function sum(values: Float64Array): number {
  return values.reduce((total, value) => total + value, 0);
}

export function totalVariance({ variance }: Columns, scale: boolean): number {
  return variance.reduce((total, value) => total + (scale ? Number(value > 0) : value), 0);
}

export function isFraction(components: number | undefined): components is number {
  return components !== undefined && components < 1;
}

/** The smallest count whose share of the total exceeds the fraction, or undefined if these values do not. */
export function countForFraction(values: Float64Array, total: number, fraction: number): number | undefined {
  let reached = 0;
  const index = values.findIndex((value) => {
    reached += value;
    return total === 0 || reached / total > fraction;
  });
  return index < 0 ? undefined : index + 1;
}

/** How many components the goal asks for, given the variances that there are. */
export function countWanted(
  { components, scale }: Pick<PcaGoal, 'components' | 'scale'>,
  columns: Columns,
  values: Float64Array,
): number {
  const most = Math.min(columns.count, columns.variance.length);
  if (!isFraction(components)) return Math.min(components ?? most, most);
  const reached = countForFraction(values, totalVariance(columns, scale), components);
  return Math.min(reached ?? Math.max(values.length, 1), most);
}

/** A residual moves an eigenvalue by at most its own size, and by far less if no other eigenvalue is near. */
export function shiftByResidual(residual: number, gap: number): number {
  return gap > residual ? residual * (residual / gap) : residual;
}
