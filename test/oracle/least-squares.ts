import { type BasisSpec, exactDesign } from './design.ts';
import { eigenvalues, solve, submatrix, times } from './linalg.ts';
import { correlations, type ExactMoments, exactMoments, isConstant } from './moments.ts';
import { abs, div, dot, max, mul, ONE, type Real, real, sqrt, toNumber } from './real.ts';

export interface LinearProblem {
  x: number[][];
  y: number[];
  basis?: BasisSpec;
  weights?: number[];
  intercept?: boolean;
  alpha?: number;
}

export interface ExactSolution {
  intercept: Real;
  coefficients: Real[];
  residualSumOfSquares: Real;
}

/** Minimises Σ sᵢ(yᵢ − wᵀφᵢ − b)² + α‖w‖² by the normal equations, with hundreds of digits to spare. */
export class ExactLeastSquares {
  readonly design: Real[][];
  /** Of [Φ | y]. */
  readonly moments: ExactMoments;
  /** The number of basis functions, and so the index of y in the moments. */
  readonly size: number;
  /** Standard deviations of [Φ | y], or RMS values without an intercept. */
  readonly deviations: Real[];
  /** The moments' products, with α added for each basis function. */
  private readonly penalised: Real[][];

  constructor(readonly problem: LinearProblem) {
    const { x, y, basis, weights, intercept = true, alpha = 0 } = problem;
    this.design = exactDesign(x, basis);
    this.size = this.design[0].length;
    const rows = this.design.map((row, i) => [...row, real(y[i])]);
    this.moments = exactMoments(rows, intercept, weights);
    this.deviations = this.moments.products.map((row, j) => sqrt(div(row[j], this.moments.weightSum)));
    this.penalised = this.moments.products.map((row, i) =>
      row.map((value, j) => (i === j && j < this.size ? value + real(alpha) : value)),
    );
  }

  /** The fit on the columns that are not `dropped`, which get zeros. */
  solve(dropped: number[] = []): ExactSolution {
    return this.complete(this.regress(this.size, dropped));
  }

  /** The shortest coefficients with the fitted values of `solve(dropped)`, if the rest span the `dropped` columns. */
  minimumNorm(dropped: number[]): ExactSolution {
    const basic = this.solve(dropped);
    const varies = (j: number) => !isConstant(j, this.moments, this.design, this.problem.weights);
    const nullSpace = dropped.filter(varies).map((j) => this.nullVector(j, dropped));
    const gram = nullSpace.map((vector) => times(nullSpace, vector));
    const excess = solve(gram, times(nullSpace, basic.coefficients));
    const rowOf = (j: number) => nullSpace.map((vector) => vector[j]);
    return this.complete(basic.coefficients.map((w, j) => w - dot(excess, rowOf(j))));
  }

  /** ‖Φv‖ / ‖v‖ in the unit-scaled design for the direction v that is lost with this column, and its values' rounding. */
  lostDirection(column: number, dropped: number[]): { length: number; rounding: number } {
    const v = this.nullVector(column, dropped);
    const gram = this.penalised.slice(0, this.size);
    const squaredLength = dot(
      v,
      v.map((entry, j) => mul(entry, gram[j][j])),
    );
    const share = (square: Real) => (squaredLength === 0n ? 0 : toNumber(sqrt(div(square, squaredLength))));
    const ofMeans = v.map((entry, j) => mul(entry, this.moments.mean[j]));
    const rounding = 2 ** -50 * share(mul(this.moments.weightSum, dot(ofMeans, ofMeans)));
    return { length: share(dot(v, times(gram, [...v, 0n]))), rounding };
  }

  /** The condition number of the unit-scaled design. */
  condition(): number {
    const gram = submatrix(this.penalised, this.columnsExcept([]));
    const norms = gram.map((row, j) => sqrt(row[j]));
    const values = eigenvalues(correlations(gram, norms)).map(toNumber);
    return Math.sqrt(values[0] / Math.max(0, values[values.length - 1]));
  }

  private columnsExcept(dropped: number[]): number[] {
    return Array.from({ length: this.size }, (_, j) => j).filter((j) => !dropped.includes(j));
  }

  private regress(column: number, dropped: number[]): Real[] {
    const kept = this.columnsExcept(dropped);
    const rightSide = kept.map((j) => this.penalised[j][column]);
    const solution = solve(submatrix(this.penalised, kept), rightSide);
    return this.columnsExcept([]).map((j) => solution[kept.indexOf(j)] ?? 0n);
  }

  private nullVector(column: number, dropped: number[]): Real[] {
    // The oracle's own rounding leaves a trace where there should be 0, which extreme units would magnify.
    const isTrace = (w: Real, j: number) => mul(abs(w), this.deviations[j]) < this.deviations[column] >> 200n;
    return this.regress(column, dropped).map((w, j) => (j === column ? -ONE : isTrace(w, j) ? 0n : w));
  }

  private complete(coefficients: Real[]): ExactSolution {
    const { mean, products } = this.moments;
    const residual = [...coefficients.map((w) => -w), ONE];
    return {
      coefficients,
      intercept: dot(residual, mean),
      residualSumOfSquares: dot(residual, times(products, residual)),
    };
  }
}

/** The error ½Σ sᵢ rᵢ² of given weights, intercept first, its gradient, and each gradient entry's natural size. */
export function exactSumOfSquares(problem: LinearProblem, w: number[]) {
  const { x, y, basis, weights, intercept = true } = problem;
  const rows = exactDesign(x, basis).map((row, i) => [...(intercept ? [ONE] : []), ...row, real(y[i])]);
  const { products } = exactMoments(rows, false, weights);
  const direction = [...w.map(real), -ONE];
  const gradient = times(products, direction);
  const squaredResidual = dot(direction, gradient);
  const targets = y.map((value) => [real(value)]);
  const [[total]] = exactMoments(targets, intercept, weights).products;
  const errorScale = max(squaredResidual, mul(real(1e-6), total));
  return {
    error: toNumber(squaredResidual) / 2,
    errorScale: toNumber(errorScale) / 2,
    gradient: w.map((_, j) => toNumber(gradient[j])),
    gradientScale: w.map((_, j) => toNumber(mul(sqrt(products[j][j]), sqrt(errorScale)))),
  };
}
