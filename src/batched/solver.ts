// Least squares for one record of Sums after another, in float64 and with nothing allocated.
//
// Summing, centring and factoring leave entry (i, j) of the normal equations off by at most u·reachᵢ·reachⱼ. Scale them
// to A·v = b with a unit diagonal, and let nᵢ = √(A⁻¹)ᵢᵢ, L = Σ nⱼ·reachⱼ and T = reach_y + Σ |vⱼ|·reachⱼ. To first order
// the inverse is then off by u·L², vᵢ by u·T·L·nᵢ, the fitted values by u·T·L, and the mean squared residual by u·T².
// A record whose bound is too large, or whose rank is in any doubt, is left to the general solver.

import { EPSILON_64, FEW_ROUNDINGS, relative } from '../base/numbers.js';
import type { SolveLinearOptions } from '../regression/fit-linear.js';
import type { Objective } from '../regression/system.js';
import { SUM_ERROR, type Sums, triangular } from './sums.js';

/** Up to this error of the inverse, the higher orders are within `HIGHER_ORDERS`. */
const FIRST_ORDER = 0.01;
const HIGHER_ORDERS = 1.05;
/** Every direction must be this many times as long as the rank rule's few roundings. */
const CLEAR_OF_BLUR = 100;

/** Its fields describe the record that it solved last. Columns run x, then y. Squares are weighted means. */
export class BatchedSolver {
  readonly objective: Objective;
  /** Each column's mean, less its shift. */
  readonly offset: Float64Array;
  readonly mean: Float64Array;
  /** About the mean. */
  readonly variance: Float64Array;
  /** About the mean, or with no intercept about 0. */
  readonly deviation: Float64Array;
  /** The roots of the diagonal once a ridge is added. A column with 0 here is left out. */
  readonly scale: Float64Array;
  readonly kept: Int32Array;
  rank = 0;
  /** R and R⁻ᵀ, where RᵀR = A. Their rows have `features` entries. */
  readonly upper: Float64Array;
  readonly inverse: Float64Array;
  /** One row a target. */
  readonly coefficients: Float64Array;
  readonly intercepts: Float64Array;
  readonly residualSquare: Float64Array;
  /** The errors of the residual sums, and of the coefficients, each relative to itself. */
  residualSumError = 0.5;
  eachCoefficientError = 0.5;

  private readonly isConstrained: boolean;
  private readonly rounding: number;
  private readonly reach: Float64Array;
  /** The ridge on each column, and each kept column's nᵢ. */
  private readonly ridge: Float64Array;
  private readonly leeway: Float64Array;
  private readonly whitened: Float64Array;
  private start = 0;
  private perWeight = 0.5;

  constructor(
    private readonly sums: Sums,
    readonly features: number,
    { alpha = 0, intercept = true, scale, positive }: SolveLinearOptions,
  ) {
    this.objective = { alpha, intercept, scale };
    this.isConstrained = !!positive;
    const { columns } = sums;
    const zeros = (count: number, length: number) => Array.from({ length: count }, () => new Float64Array(length));
    [this.offset, this.mean, this.variance, this.deviation, this.reach] = zeros(5, columns);
    [this.scale, this.ridge, this.leeway, this.whitened] = zeros(4, features);
    [this.upper, this.inverse] = zeros(2, features * features);
    [this.intercepts, this.residualSquare] = zeros(2, columns - features);
    this.coefficients = new Float64Array((columns - features) * features);
    this.kept = new Int32Array(features);
    this.rounding = HIGHER_ORDERS * (SUM_ERROR + (6 + 3 * features) * EPSILON_64);
  }

  /** Returns a bound on the error of the coefficients, their standard errors, the fitted values and R². */
  solve(record: number): number {
    const { sums, features, objective } = this;
    if (this.isConstrained || !sums.isInRange(record)) return Number.POSITIVE_INFINITY;
    this.start = record * sums.length;
    this.perWeight = 1 / sums.weight(record);
    let error = this.centre();
    if (!(error < FIRST_ORDER)) return Number.POSITIVE_INFINITY;
    const freedom = objective.alpha > 0 ? 1 : sums.count(record) - this.rank - Number(objective.intercept);
    const leverage = freedom < 0 ? Number.POSITIVE_INFINITY : this.factor();
    error = Math.max(error, this.rounding * leverage * leverage);
    if (!(error < FIRST_ORDER)) return Number.POSITIVE_INFINITY;
    this.residualSumError = this.eachCoefficientError = 0;
    for (let column = features; column < sums.columns; column++)
      error = Math.max(error, this.fitTarget(column, leverage, freedom === 0));
    return relative(error, 1);
  }

  r2(target: number): number {
    const total = this.deviation[this.features + target] ** 2;
    return total === 0 ? 1 : Math.max(1 - this.residualSquare[target] / total, 0);
  }

  /** Finds the columns' means and scales, and returns the worst relative error of a variance. */
  private centre(): number {
    const { features, start, perWeight, offset, mean, variance, deviation, reach, scale, ridge, objective } = this;
    const { columns, shift, values, weightScale } = this.sums;
    let worst = 0;
    let rank = 0;
    for (let j = 0, totals = start + triangular(columns); j < columns; j++) {
      const square = values.hi[start + triangular(j) + j] * perWeight;
      offset[j] = values.hi[totals + j] * perWeight;
      mean[j] = shift[j] + offset[j];
      variance[j] = square - offset[j] * offset[j];
      reach[j] = Math.sqrt(square) + Math.abs(offset[j]);
      const blur = j < features ? CLEAR_OF_BLUR * FEW_ROUNDINGS * mean[j] : 0;
      if (square > 0 && !(variance[j] > blur * blur)) return Number.POSITIVE_INFINITY;
      if (square > 0) worst = Math.max(worst, (reach[j] * reach[j]) / variance[j]);
      const distance = objective.intercept ? 0 : Math.abs(mean[j]);
      if (distance > 1e100 || (distance > 0 && distance < 1e-100 && square === 0)) return Number.POSITIVE_INFINITY;
      const second = variance[j] + distance * distance;
      reach[j] += distance;
      deviation[j] = Math.sqrt(second);
      if (j >= features) continue;
      ridge[j] = objective.alpha * weightScale * perWeight * ((objective.scale && second) || 1);
      if (objective.alpha > 0 && !(ridge[j] > 1e-250 && ridge[j] < 1e250)) return Number.POSITIVE_INFINITY;
      scale[j] = objective.alpha > 0 ? Math.sqrt(second + ridge[j]) : deviation[j];
      if (scale[j] > 0) this.kept[rank++] = j;
    }
    this.rank = rank;
    return this.rounding * worst;
  }

  /** The mean product of two columns, where i > j. */
  private product(i: number, j: number): number {
    const { offset, mean } = this;
    const covariance = this.sums.values.hi[this.start + triangular(i) + j] * this.perWeight - offset[i] * offset[j];
    return this.objective.intercept ? covariance : covariance + mean[i] * mean[j];
  }

  /** Cholesky's method, column by column. Returns L, which is not finite if that breaks down. */
  private factor(): number {
    const { features: stride, rank, kept, scale, upper, inverse, leeway, reach, mean } = this;
    for (let j = 0; j < rank; j++) {
      const column = kept[j];
      let pivot = 1;
      for (let i = 0; i < j; i++) {
        let entry = this.product(column, kept[i]) / (scale[column] * scale[kept[i]]);
        for (let k = 0; k < i; k++) entry -= upper[k * stride + i] * upper[k * stride + j];
        entry *= inverse[i * stride + i];
        upper[i * stride + j] = entry;
        pivot -= entry * entry;
      }
      upper[j * stride + j] = Math.sqrt(pivot);
      const perPivot = 1 / upper[j * stride + j];
      inverse[j * stride + j] = perPivot;
      leeway[j] = perPivot * perPivot;
      for (let i = 0; i < j; i++) {
        let entry = 0;
        for (let k = i; k < j; k++) entry -= upper[k * stride + j] * inverse[k * stride + i];
        entry *= perPivot;
        inverse[j * stride + i] = entry;
        leeway[i] += entry * entry;
      }
    }
    let leverage = 0;
    let blurred = 0;
    for (let i = 0; i < rank; i++) {
      const j = kept[i];
      leeway[i] = Math.sqrt(leeway[i]);
      // A ridge is rounded too.
      reach[j] = Math.max(reach[j], scale[j]);
      const perScale = leeway[i] / scale[j];
      leverage += perScale * reach[j];
      blurred += perScale * Math.abs(mean[j]);
    }
    return CLEAR_OF_BLUR * FEW_ROUNDINGS * blurred < 1 ? leverage : Number.POSITIVE_INFINITY;
  }

  /** Solves for one column of y, and returns its error. */
  private fitTarget(column: number, leverage: number, interpolates: boolean): number {
    const { features, rank, kept, scale, upper, inverse, whitened, coefficients, deviation, reach } = this;
    const target = column - features;
    const unit = deviation[column];
    let residual = unit * unit;
    for (let j = 0; j < rank; j++) {
      let entry = this.product(column, kept[j]) / scale[kept[j]];
      for (let k = 0; k < j; k++) entry -= upper[k * features + j] * whitened[k];
      whitened[j] = entry * inverse[j * features + j];
      residual -= whitened[j] * whitened[j];
    }
    if (rank < features) coefficients.fill(0, target * features, (target + 1) * features);
    let terms = reach[column];
    let penalty = 0;
    let rise = 0;
    for (let i = rank - 1; i >= 0; i--) {
      const j = kept[i];
      let entry = whitened[i];
      for (let k = i + 1; k < rank; k++) entry -= upper[i * features + k] * whitened[k];
      whitened[i] = entry * inverse[i * features + i];
      const coefficient = whitened[i] / scale[j];
      coefficients[target * features + j] = coefficient;
      terms += Math.abs(coefficient) * reach[j];
      penalty += this.ridge[j] * coefficient * coefficient;
      rise += coefficient * this.mean[j];
    }
    this.intercepts[target] = this.objective.intercept ? this.mean[column] - rise : 0;
    this.residualSquare[target] = interpolates ? 0 : Math.max(residual - penalty, 0);
    if (unit === 0) return 0;

    const fitted = this.rounding * terms * leverage;
    const square = this.rounding * terms * terms + fitted * (fitted + 2 * Math.sqrt(penalty));
    let worst = 0;
    let largest = unit;
    let each = this.eachCoefficientError;
    for (let i = 0; i < rank; i++) {
      const j = kept[i];
      const error = (fitted * this.leeway[i]) / scale[j];
      const size = Math.abs(coefficients[target * features + j]);
      worst = Math.max(worst, error * deviation[j]);
      largest = Math.max(largest, size * deviation[j]);
      if (deviation[j] > 0) each = Math.max(each, error / size);
    }
    this.eachCoefficientError = each;
    if (!interpolates) this.residualSumError = Math.max(this.residualSumError, square / this.residualSquare[target]);
    return Math.max(worst / largest, fitted / unit, interpolates ? 0 : (2 * square) / (unit * unit));
  }
}
