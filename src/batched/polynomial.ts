// A polynomial of one input for the batched solver, which fits its Chebyshev series on each group's own range.

import { EPSILON_64, relative } from '../base/numbers.js';
import type { Basis } from '../basis/basis.js';
import type { Range } from '../basis/kind.js';
import { chebyshevAxis, type PolynomialBasis } from '../basis/polynomial.js';
import type { SolveLinearOptions } from '../regression/fit-linear.js';
import type { Table } from '../rows/table.js';
import type { BatchedSolver } from './solver.js';

/** Higher degrees are seldom within float64's reach. */
const MOST_DEGREE = 10;
/** A narrower range, beside its centre, may be a constant by the rank rule. */
const LEAST_WIDTH = 1e-12;
/** Powers between this and its inverse can be squared. */
const LEAST_POWER = 1e-100;

/** A penalty or a constraint is on the powers, and so is a fit through the origin. The general solver has those. */
export function isBatchedPolynomial(basis: Basis, x: Table, options: SolveLinearOptions): basis is PolynomialBasis {
  if (basis.kind !== 'polynomial' || basis.interactionsOnly || x.cols !== 1 || x.schema?.[0].levels) return false;
  const { alpha, positive, intercept = true } = options;
  return basis.degree >= 1 && basis.degree <= MOST_DEGREE && intercept && !alpha && !positive;
}

/** Its results are those of the fit that it converted last, in powers of x. */
export class BatchedPolynomial {
  range: Range = [-1, 1];
  /** One row a target. */
  readonly coefficients: Float64Array;
  readonly intercepts: Float64Array;
  readonly deviation: Float64Array;
  eachCoefficientError = 0.5;

  private center = 0.5;
  private halfWidth = 0.5;
  /** Row k has Tₖ in powers of x, the sizes of the terms in those, and xᵏ as a series. All start from degree 0. */
  private readonly inPowers: Float64Array;
  private readonly sizes: Float64Array;
  private readonly inSeries: Float64Array;

  constructor(
    private readonly solver: BatchedSolver,
    targets: number,
  ) {
    const degree = solver.features;
    const table = () => new Float64Array((degree + 1) * (degree + 2));
    [this.inPowers, this.sizes, this.inSeries] = [table(), table(), table()];
    this.coefficients = new Float64Array(targets * degree);
    [this.intercepts, this.deviation] = [new Float64Array(targets), new Float64Array(degree)];
    // The slope of Tₖ reaches k², and so does the growth of the recurrence's rounding errors.
    for (let k = 1; k <= degree; k++) solver.valueErrors[k - 1] = 4 * EPSILON_64 * k * k;
  }

  /** Returns whether float64 can hold the powers of this range. */
  place(range: Range): boolean {
    const { center, halfWidth } = chebyshevAxis(range);
    [this.range, this.center, this.halfWidth] = [range, center, halfWidth];
    const degree = this.solver.features;
    const isWide = range[1] - range[0] > LEAST_WIDTH * Math.abs(center);
    return isWide && halfWidth ** degree > LEAST_POWER && (Math.abs(center) + halfWidth) ** degree * LEAST_POWER < 1;
  }

  /** Writes T₁(x), T₂(x), … */
  evaluate(x: number, into: Float64Array): void {
    const u = (x - this.center) / this.halfWidth;
    for (let k = 0, before = 1, value = u; k < this.solver.features; k++) {
      into[k] = value;
      value = 2 * u * value - before;
      before = into[k];
    }
  }

  /** Converts the solver's fit, and returns a bound on the error of the powers' coefficients. */
  convert(): number {
    const { solver, inPowers, sizes, deviation } = this;
    const { features: degree, coefficients: series, coefficientErrors } = solver;
    if (solver.rank < degree) return Number.POSITIVE_INFINITY;
    this.tabulate();
    this.findDeviations();
    let worst = 0;
    this.eachCoefficientError = 0;
    for (let target = 0, first = 0; target < this.intercepts.length; target++, first += degree) {
      let [largestError, largest] = [0, solver.deviation[degree + target]];
      for (let j = 0; j <= degree; j++) {
        let [sum, error] = [0, 0];
        for (let k = 0, at = degree + 2 + j; k < degree; k++, at += degree + 2) {
          sum += inPowers[at] * series[first + k];
          error += Math.abs(inPowers[at]) * coefficientErrors[first + k];
          error += 6 * degree * EPSILON_64 * sizes[at] * Math.abs(series[first + k]);
        }
        if (j === 0) {
          this.intercepts[target] = solver.intercepts[target] + sum;
          continue;
        }
        this.coefficients[first + j - 1] = sum;
        largestError = Math.max(largestError, error * deviation[j - 1]);
        largest = Math.max(largest, Math.abs(sum) * deviation[j - 1]);
        this.eachCoefficientError = Math.max(this.eachCoefficientError, relative(error, Math.abs(sum)));
      }
      worst = Math.max(worst, relative(largestError, largest));
    }
    return worst;
  }

  /** By Tₖ = 2u·Tₖ₋₁ − Tₖ₋₂, and x·Tⱼ = center·Tⱼ + halfWidth·(Tⱼ₋₁ + Tⱼ₊₁)/2, where T₋₁ is T₁. */
  private tabulate(): void {
    const { inPowers, sizes, inSeries, center, halfWidth } = this;
    const stride = this.solver.features + 2;
    inPowers[0] = sizes[0] = inSeries[0] = 1;
    for (let k = 1; k < stride - 1; k++) {
      const gain = Math.min(k, 2) / halfWidth;
      for (let j = 0, at = k * stride, above = at - stride; j <= k; j++, at++, above++) {
        inPowers[at] = gain * ((j ? inPowers[above - 1] : 0) - center * inPowers[above]);
        sizes[at] = gain * ((j ? sizes[above - 1] : 0) + Math.abs(center) * sizes[above]);
        if (k > 1) inPowers[at] -= inPowers[above - stride];
        if (k > 1) sizes[at] += sizes[above - stride];
        const lower = j === 0 ? 0 : (j === 1 ? 2 : 1) * inSeries[above - 1];
        inSeries[at] = center * inSeries[above] + (halfWidth / 2) * (lower + inSeries[above + 1]);
      }
    }
  }

  /** A series has the deviation of its image under the solver's factor. */
  private findDeviations(): void {
    const { features: degree, upper, scale } = this.solver;
    for (let power = 0; power < degree; power++) {
      let variance = 0;
      for (let i = 0; i <= power; i++) {
        let image = 0;
        for (let k = i; k <= power; k++)
          image += upper[i * degree + k] * scale[k] * this.inSeries[(power + 1) * (degree + 2) + k + 1];
        variance += image * image;
      }
      this.deviation[power] = Math.sqrt(variance);
    }
  }
}
