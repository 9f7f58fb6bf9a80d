// The textbook formulas on the raw design, in exact arithmetic.
import { exactDesign } from '../oracle/design.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { solve, times } from '../oracle/linalg.ts';
import { div, dot, mul, ONE, type Real, real, sqrt, sum, toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';

export class ExactInference {
  /** (XᵀSX + α)⁻¹, with the intercept first. */
  readonly inverse: Real[][];
  readonly terms: Real[];
  readonly residuals: Real[];
  readonly leverage: Real[];
  readonly residualSum: Real;
  private readonly rows: Real[][];
  private readonly weights: Real[];

  constructor(private readonly problem: LinearProblem) {
    const { x, y, weights, intercept = true, alpha = 0 } = problem;
    this.rows = this.design(x);
    this.weights = y.map((_, i) => real(weights?.[i] ?? 1));
    const size = this.rows[0].length;
    const columns = range(size, (j) => this.rows.map((row) => row[j]));
    const weighted = columns.map((column) => column.map((value, i) => mul(value, this.weights[i])));
    const gram = weighted.map((column) => times(columns, column));
    for (let j = Number(intercept); j < size; j++) gram[j][j] += real(alpha);
    this.inverse = range(size, (j) =>
      solve(
        gram,
        range(size, (k) => (j === k ? ONE : 0n)),
      ),
    );
    this.terms = times(this.inverse, times(weighted, y.map(real)));
    this.residuals = this.rows.map((row, i) => real(y[i]) - dot(row, this.terms));
    this.leverage = this.rows.map((row, i) => mul(this.weights[i], dot(row, times(this.inverse, row))));
    this.residualSum = sum(this.residuals.map((e, i) => mul(this.weights[i], mul(e, e))));
  }

  /** Standard errors with each squared residual divided by (1 − leverage) to this power. */
  robustErrors(power: 0 | 1 | 2): number[] {
    const factors = this.residuals.map((e, i) => {
      const room = ONE - this.leverage[i];
      return div(mul(e, this.weights[i]), [ONE, sqrt(room), room][power]);
    });
    return this.inverse.map((line) => {
      const pulls = this.rows.map((row, i) => mul(dot(line, row), factors[i]));
      return toNumber(sqrt(dot(pulls, pulls)));
    });
  }

  /** Standard errors in which the product of two rows' terms has this weight. */
  correlatedErrors(weightOf: (i: number, k: number) => number): number[] {
    return this.inverse.map((line) => {
      const pulls = this.rows.map((row, i) => mul(dot(line, row), mul(this.residuals[i], this.weights[i])));
      const weighed = pulls.map((_, i) =>
        sum(pulls.map((pull, k) => (weightOf(i, k) ? mul(pull, real(weightOf(i, k))) : 0n))),
      );
      return toNumber(sqrt(dot(pulls, weighed)));
    });
  }

  classicalErrors(): number[] {
    return this.inverse.map((line, j) => this.timesNoise(line[j]));
  }

  errorsOfMean(x: number[][]): number[] {
    return this.design(x).map((row) => this.timesNoise(dot(row, times(this.inverse, row))));
  }

  private timesNoise(variance: Real): number {
    return toNumber(sqrt(mul(variance, this.residualSum) / BigInt(this.rows.length - this.terms.length)));
  }

  private design(x: number[][]): Real[][] {
    const { basis, intercept = true } = this.problem;
    return exactDesign(x, basis).map((row) => (intercept ? [ONE, ...row] : row));
  }
}
