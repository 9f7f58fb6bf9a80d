// Least squares for one record of Sums after another, with nothing allocated. simd/assembly/record-solver.ts has the
// method, and the bound on its error.

import { randomSource } from '../base/numbers.js';
import { POWER_STEPS } from '../linalg/estimates.js';
import type { SolveLinearOptions } from '../regression/fit-linear.js';
import type { Objective } from '../regression/system.js';
import type { Sums } from './sums.js';

/** The arrays in the kernel's table of addresses. */
const ARRAYS = 22;

/** Its fields describe the record that it solved last. Columns run x, then y. Squares are weighted means. */
export class BatchedSolver {
  readonly objective: Objective;
  /** For the caller to set: how far each column's values may be off, and 1 for a column that is to be left out. */
  readonly valueErrors: Float64Array;
  readonly excluded: Float64Array;
  /** Each column's mean, less its shift. */
  readonly offset: Float64Array;
  readonly mean: Float64Array;
  /** About the mean. */
  readonly variance: Float64Array;
  /** About the mean, or with no intercept about 0. */
  readonly deviation: Float64Array;
  /** The roots of the diagonal once a ridge is added. A column with 0 here is left out. */
  readonly scale: Float64Array;
  /** R, where RᵀR is the scaled matrix of the kept columns. Its rows have `features` entries. */
  readonly upper: Float64Array;
  /** One row a target, and a bound on each one's error. */
  readonly coefficients: Float64Array;
  readonly coefficientErrors: Float64Array;
  readonly intercepts: Float64Array;
  readonly residualSquare: Float64Array;

  private readonly findings: Float64Array;
  private readonly isConstrained: boolean;
  private readonly table: number;

  constructor(
    private readonly sums: Sums,
    readonly features: number,
    { alpha = 0, intercept = true, scale, positive }: SolveLinearOptions,
  ) {
    this.objective = { alpha, intercept, scale };
    this.isConstrained = !!positive;
    const { columns, spare, shift } = sums;
    const addresses = new Uint32Array(spare.buffer, spare.byteOffset, ARRAYS);
    let [used, listed] = [ARRAYS, 0];
    const next = (length = columns) => {
      const array = spare.subarray(used, used + length);
      used += length;
      addresses[listed++] = array.byteOffset;
      return array;
    };
    this.table = spare.byteOffset;
    addresses[listed++] = shift.byteOffset;
    [this.offset, this.mean, this.variance, this.deviation, this.scale] = [next(), next(), next(), next(), next()];
    [this.valueErrors, this.excluded] = [next(), next()];
    next().set(new Float64Array(features).map(randomSource(features)));
    for (let own = 0; own < 5; own++) next();
    [this.intercepts, this.residualSquare, this.findings] = [next(), next(), next(3)];
    [this.upper] = [next(features ** 2), next(features ** 2)];
    const perTarget = (columns - features) * features;
    [this.coefficients, this.coefficientErrors] = [next(perTarget), next(perTarget)];
    next();
  }

  get rank(): number {
    return this.findings[0] | 0;
  }

  /** The errors of the residual sums, and of the coefficients, each relative to itself. */
  get residualSumError(): number {
    return this.findings[1];
  }

  get eachCoefficientError(): number {
    return this.findings[2];
  }

  /** Returns a bound on the error of the coefficients, their standard errors, the fitted values and R². */
  solve(record: number): number {
    const { sums, objective } = this;
    const alpha = objective.alpha * sums.weightScale;
    const losesRidge = alpha === 0 && objective.alpha > 0;
    if (this.isConstrained || losesRidge || !sums.isInRange(record)) return Number.POSITIVE_INFINITY;
    const [intercept, scaled] = [objective.intercept ? 1 : 0, objective.scale ? 1 : 0];
    return sums.kernels.solveRecord(
      this.table,
      sums.addressOf(record),
      this.features,
      sums.columns,
      intercept,
      alpha,
      scaled,
    );
  }

  r2(target: number): number {
    const total = this.deviation[this.features + target] ** 2;
    return total === 0 ? 1 : Math.max(1 - this.residualSquare[target] / total, 0);
  }

  condition(): number {
    return this.rank > 1 ? Math.max(this.sums.kernels.conditionOfRecord(POWER_STEPS), 1) : 1;
  }
}
