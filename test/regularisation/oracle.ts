// Penalised fits and their scores in exact arithmetic, from the rows.
import { exactDesign } from '../oracle/design.ts';
import { ExactLeastSquares, type ExactSolution, type LinearProblem } from '../oracle/least-squares.ts';
import { solve, submatrix, times } from '../oracle/linalg.ts';
import { abs, div, dot, max, mul, ONE, type Real, real, sum, toNumber } from '../oracle/real.ts';

const signOf = (value: Real) => BigInt(Number(value > 0n) - Number(value < 0n));

/** Minimises ½wᵀAw − cᵀw + Σ l1ⱼ|wⱼ| from zero, admitting one column at a time and dropping those that reach 0. */
function minimise(a: Real[][], c: Real[], l1: Real[], positive = false): Real[] {
  let w = c.map(() => 0n);
  const signs = c.map(() => 0n);
  for (;;) {
    const slopes = times(a, w).map((value, j) => c[j] - value);
    const gains = slopes.map((slope, j) => (signs[j] ? 0n : (positive ? slope : abs(slope)) - l1[j]));
    const best = gains.reduce((most, gain, j) => (gain > gains[most] ? j : most), 0);
    if (gains[best] <= abs(c[best]) >> 600n) return w;
    signs[best] = signOf(slopes[best]);
    for (let share = 0n; share < ONE; ) {
      const active = [...c.keys()].filter((j) => signs[j]);
      const solved = solve(
        submatrix(a, active),
        active.map((j) => c[j] - l1[j] * signs[j]),
      );
      const target = c.map((_, j) => solved[active.indexOf(j)] ?? 0n);
      const reach = target.map((value, j) => (value * signs[j] < 0n ? div(w[j], w[j] - value) : ONE));
      share = -max(...reach.map((each) => -each));
      w = w.map((value, j) => value + mul(share, target[j] - value));
      if (share < ONE) w[reach.indexOf(share)] = signs[reach.indexOf(share)] = 0n;
    }
  }
}

export interface PenalisedProblem extends LinearProblem {
  scale?: boolean;
  positive?: boolean;
}

export class ExactPenalised extends ExactLeastSquares {
  /** What the penalty multiplies each coefficient by. */
  readonly scales: Real[];

  /** A fold takes its scales from the `whole` of the rows. */
  constructor(problem: PenalisedProblem, whole?: ExactPenalised) {
    super(problem);
    this.scales = whole?.scales ?? this.deviations.slice(0, this.size).map((s) => (problem.scale && s) || ONE);
  }

  /** A vanishing ridge makes the minimum unique where columns tie. */
  private matrix(ridge: Real): Real[][] {
    const rows = this.moments.products.slice(0, this.size);
    const added = this.scales.map((s) => mul(ridge, mul(s, s)));
    return rows.map((row, i) => row.slice(0, this.size).map((v, j) => (i === j ? v + added[j] + (v >> 300n) : v)));
  }

  private get rightSide(): Real[] {
    return this.moments.products[this.size].slice(0, this.size);
  }

  private solutionOf(coefficients: Real[]): ExactSolution {
    const terms = [...coefficients.map((w) => -w), ONE];
    const { mean, products } = this.moments;
    return { coefficients, intercept: dot(terms, mean), residualSumOfSquares: dot(terms, times(products, terms)) };
  }

  elasticNet(alpha: number, l1Ratio: number): ExactSolution {
    const strength = mul(real(alpha), this.moments.weightSum);
    const l1 = mul(strength, real(l1Ratio));
    return this.solutionOf(
      minimise(
        this.matrix(strength - l1),
        this.rightSide,
        this.scales.map((s) => mul(l1, s)),
        (this.problem as PenalisedProblem).positive,
      ),
    );
  }

  ridge(alpha: number): ExactSolution {
    if ((this.problem as PenalisedProblem).positive)
      return this.solutionOf(
        minimise(
          this.matrix(real(alpha)),
          this.rightSide,
          this.scales.map(() => 0n),
          true,
        ),
      );
    return this.solutionOf(solve(this.matrix(real(alpha)), this.rightSide));
  }

  gcv(alpha: number): { gcv: number; degreesOfFreedom: number } {
    const { products, count, weightSum } = this.moments;
    const matrix = this.matrix(real(alpha));
    const diagonal = matrix.map((_, j) => solve(matrix, products[j].slice(0, this.size))[j]);
    const freedom = sum(diagonal) + (this.problem.intercept === false ? 0n : ONE);
    const left = ONE - freedom / BigInt(count);
    const gcv = div(div(this.ridge(alpha).residualSumOfSquares, weightSum), mul(left, left));
    return { gcv: toNumber(gcv), degreesOfFreedom: toNumber(freedom) };
  }
}

/** The predictions of an unweighted ridge with an intercept, from the rows' own products. */
export function dualRidge({ x, y, basis }: LinearProblem): (alpha: number, rows: number[][]) => number[] {
  const meanOf = (values: Real[]) => sum(values) / BigInt(values.length);
  const design = exactDesign(x, basis);
  const means = design[0].map((_, j) => meanOf(design.map((row) => row[j])));
  const centre = (row: Real[]) => row.map((value, j) => value - means[j]);
  const [centred, level] = [design.map(centre), meanOf(y.map(real))];
  const kernel = centred.map((row) => times(centred, row));
  return (alpha, rows) => {
    const penalised = kernel.map((row, i) => row.map((value, j) => (i === j ? value + real(alpha) : value)));
    const dual = solve(
      penalised,
      y.map((value) => real(value) - level),
    );
    return exactDesign(rows, basis).map((row) => toNumber(level + dot(dual, times(centred, centre(row)))));
  };
}

export function rowsWhere(problem: LinearProblem, keep: (row: number) => boolean): LinearProblem {
  const pick = <T>(values: T[]) => values.filter((_, row) => keep(row));
  const { x, y, weights } = problem;
  return { ...problem, x: pick(x), y: pick(y), weights: weights && pick(weights) };
}

/** The weighted mean squared error of a solution on these rows. */
export function heldOutError(
  { x, y, basis, weights }: LinearProblem,
  { coefficients, intercept }: ExactSolution,
): number {
  const s = y.map((_, row) => real(weights?.[row] ?? 1));
  const residuals = exactDesign(x, basis).map((row, i) => real(y[i]) - intercept - dot(row, coefficients));
  return toNumber(
    div(
      dot(
        s,
        residuals.map((value) => mul(value, value)),
      ),
      sum(s),
    ),
  );
}
