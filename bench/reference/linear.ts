import type { LinearFit, LinearProblem } from '../problems/problem.ts';
import { add, divide, subtract, times, type Wide } from './double-double.ts';
import { plainGram } from './plain-gram.ts';
import { referenceRows, wideGram } from './wide-gram.ts';

export interface LinearReference {
  /** Of [1 | Φ | y]. */
  gram: Wide[][];
  /** The intercept, then the coefficients. */
  solution: Wide[];
}

/** Gaussian elimination on [A | b]. A is positive definite, so it needs no pivoting. */
function solve(augmented: Wide[][]): Wide[] {
  const size = augmented.length;
  for (const [k, pivotRow] of augmented.entries()) {
    for (const row of augmented) {
      if (row === pivotRow) continue;
      const factor = divide(row[k], pivotRow[k]);
      for (let j = k; j <= size; j++) row[j] = subtract(row[j], times(factor, pivotRow[j]));
    }
  }
  return augmented.map((row, k) => divide(row[size], row[k]));
}

/** Past this many rows times columns squared, the Gram is summed in float64. */
const WIDE_WORK = 1e10;

/** Normal equations in double-double: about 30 − 2·log₁₀(condition) digits, or 15 less for the largest problems. */
export function linearReference(problem: LinearProblem): LinearReference {
  const work = problem.y.length * referenceRows(problem)(0).length ** 2;
  const gram = work > WIDE_WORK ? plainGram(problem) : wideGram(problem);
  const system = gram.slice(0, -1).map((row) => [...row]);
  for (let j = 1; j < system.length; j++) system[j][j] = add(system[j][j], [problem.alpha ?? 0, 0]);
  return { gram, solution: solve(system) };
}

function deviation(gram: Wide[][], column: number): number {
  const [total, sum] = [gram[0][0], gram[0][column]];
  return Math.sqrt(subtract(gram[column][column], divide(times(sum, sum), total))[0] / total[0]);
}

function differences({ solution }: LinearReference, fit: LinearFit): Wide[] {
  return [fit.intercept, ...fit.coefficients].map((value, j) => subtract([value, 0], solution[j]));
}

/** max |Δwⱼ|·sⱼ over the larger of max |wⱼ|·sⱼ and the deviation of y. */
export function coefficientError(reference: LinearReference, fit: LinearFit): number {
  const { gram, solution } = reference;
  const largest = (w: Wide[]) => Math.max(...w.slice(1).map(([value], j) => Math.abs(value) * deviation(gram, j + 1)));
  return largest(differences(reference, fit)) / Math.max(largest(solution), deviation(gram, solution.length));
}

/** RMS error of the fitted values, √(ΔwᵀΦᵀΦΔw / n), over the deviation of y. */
export function fittedValueError(reference: LinearReference, fit: LinearFit): number {
  const { gram } = reference;
  const delta = differences(reference, fit);
  let squares: Wide = [0, 0];
  for (const [i, a] of delta.entries()) {
    for (const [j, b] of delta.entries()) squares = add(squares, times(times(a, b), gram[i][j]));
  }
  return Math.sqrt(Math.abs(squares[0]) / gram[0][0][0]) / deviation(gram, delta.length);
}
