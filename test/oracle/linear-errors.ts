// The true errors of a least-squares fit, each measured as the accuracy contract defines it.
import type { ExactLeastSquares, ExactSolution } from './least-squares.ts';
import { abs, div, dot, max, mul, type Real, real, toNumber } from './real.ts';

/** How far `value` is from `exact`, apart from the rounding that any float64 output has. */
export function beyondRounding(value: number, exact: Real): Real {
  return max(0n, abs(real(value) - exact) - (abs(exact) >> 52n));
}

/** Against a zero scale, only an exact result has a finite error. */
export function relativeTo(scale: Real, error: Real): number {
  if (scale === 0n) return toNumber(error) === 0 ? 0 : Number.POSITIVE_INFINITY;
  return toNumber(div(error, scale));
}

function coefficientScale({ deviations, size }: ExactLeastSquares, solution: ExactSolution): Real {
  return max(deviations[size], ...solution.coefficients.map((w, j) => mul(abs(w), deviations[j])));
}

export function coefficientError(oracle: ExactLeastSquares, solution: ExactSolution, found: ArrayLike<number>): number {
  const errors = solution.coefficients.map((w, j) => mul(beyondRounding(found[j], w), oracle.deviations[j]));
  return relativeTo(coefficientScale(oracle, solution), max(0n, ...errors));
}

/** The intercept is ȳ − φ̄ᵀw, so it may be as wrong as the coefficients' errors make that. */
export function interceptError(oracle: ExactLeastSquares, solution: ExactSolution, found: number): number {
  const { deviations, moments } = oracle;
  const scale = coefficientScale(oracle, solution);
  const leeway = solution.coefficients.map((_, j) => (deviations[j] === 0n ? 0n : div(scale, deviations[j])));
  return relativeTo(scale + dot(leeway, moments.mean.map(abs)), beyondRounding(found, solution.intercept));
}

export function fittedValueError(oracle: ExactLeastSquares, solution: ExactSolution, found: ArrayLike<number>): number {
  const { design, deviations, size, moments, problem } = oracle;
  let squares = 0;
  for (const [i, row] of design.entries()) {
    const weight = problem.weights?.[i] ?? 1;
    if (weight === 0) continue;
    const error = beyondRounding(found[i], solution.intercept + dot(row, solution.coefficients));
    if (error > 0n) squares += weight * relativeTo(deviations[size], error) ** 2;
  }
  return Math.sqrt(squares / toNumber(moments.weightSum));
}

/** Relative to itself, unless both are under the rounding of y. A sum that is null counts as wholly wrong. */
export function residualSumError(
  { moments, size }: ExactLeastSquares,
  solution: ExactSolution,
  found: number | null,
): number {
  if (found === null) return Number.POSITIVE_INFINITY;
  const [exact, mean] = [solution.residualSumOfSquares, moments.mean[size]];
  const rounding = (mul(moments.weightSum, mul(mean, mean)) >> 106n) + (moments.products[size][size] >> 96n);
  return max(exact, real(found)) <= rounding ? 0 : relativeTo(exact, beyondRounding(found, exact));
}
