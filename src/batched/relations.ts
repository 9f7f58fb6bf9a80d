// Linear relations among the columns, such as a copy or a total, usually last for many windows or groups. Once the
// general solver has found some, each row is checked against them. While they hold, the float64 solver fits the other
// columns, and a projection makes the coefficients the shortest.

import { EPSILON_64, relative } from '../base/numbers.js';
import { addScaled, dot, norm, rowOf, scaleInPlace } from '../linalg/dense.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import type { Combination } from '../regression/combinations.js';
import type { Inference } from '../regression/model.js';
import type { Solution } from '../regression/solution.js';
import type { BatchedSolver } from './solver.js';

/** Σ cⱼ(xⱼ − originⱼ) = 0, where c is −1 at the dependent column. */
interface Relation {
  readonly column: number;
  readonly terms: Float64Array;
  /** The most that any row so far has missed it by. */
  miss: number;
}

/** The relations that a least-squares solution has found, if it is sure of them. */
export function relationsIn({ coversCoefficients, solved }: Solution): readonly Combination[] | undefined {
  return coversCoefficients ? solved?.dependence?.fitted : undefined;
}

export class Relations {
  private readonly relations: Relation[];
  /** An orthonormal basis of the relations. */
  private readonly directions: Float64Array[] = [];
  private readonly involved: number[];
  /** The rounding of that basis and of a projection, against the length of what is projected. */
  private readonly rounding: number;
  /** The first row that was noted, or with no intercept 0. */
  private readonly origin: Float64Array;
  private isFresh = true;
  private isExact = true;

  constructor(
    combinations: readonly Combination[],
    private readonly intercept: boolean,
  ) {
    const origin = new Float64Array(combinations[0].sizes.length);
    this.origin = origin;
    this.relations = combinations.map(({ column, weights, sizes, doubt }) => {
      const terms = weights.hi.map((weight, j) => (j === column ? -1 : sizes[j] > doubt ? weight : 0));
      return { column, terms, miss: 0 };
    });
    for (const { terms } of this.relations) {
      const direction = terms.slice();
      // A second round restores what the first lost to cancellation.
      for (const other of [...this.directions, ...this.directions]) addScaled(direction, other, -dot(direction, other));
      this.directions.push(scaleInPlace(direction, 1 / norm(direction)));
    }
    this.involved = [...origin.keys()].filter((j) => this.relations.some(({ terms }) => terms[j] !== 0));
    // Each relation has a column to itself, so no combination of them is shorter than its weights.
    const length = Math.hypot(...this.relations.map(({ terms }) => norm(terms)));
    this.rounding = 4 * (this.involved.length + 2) * EPSILON_64 * length;
  }

  get columns(): number[] {
    return this.relations.map(({ column }) => column);
  }

  /** Forgets the rows so far. */
  clear(): void {
    this.isFresh = this.isExact = true;
    for (const relation of this.relations) relation.miss = 0;
  }

  /** Takes account of a row that counts. */
  note(row: Float64Array): void {
    const { origin, involved } = this;
    if (this.isFresh && this.intercept) for (const j of involved) origin[j] = row[j];
    this.isFresh = false;
    for (const relation of this.relations) {
      let [sum, size] = [0, 0];
      for (const j of involved) {
        const term = relation.terms[j] * (row[j] - origin[j]);
        sum += term;
        size += Math.abs(term);
      }
      if (sum !== 0) this.isExact = false;
      relation.miss = Math.max(relation.miss, Math.abs(sum) + (involved.length + 1) * EPSILON_64 * size);
    }
  }

  /**
   * Makes the solver's coefficients, found without the dependent columns, the shortest. Returns a bound on their error
   * and that of the fitted values, which is infinite unless the rank rule would drop just those columns.
   */
  shorten(solver: BatchedSolver): number {
    const { coefficients, coefficientErrors, deviation, mean, features, intercepts } = solver;
    const { relations, involved } = this;
    let [share, narrowest, widest, length, error] = [0, Number.POSITIVE_INFINITY, 0, 0, 0];
    for (const { column, miss } of relations) share += miss / deviation[column];
    for (const j of involved) {
      narrowest = Math.min(narrowest, deviation[j]);
      widest = Math.max(widest, deviation[j]);
      length += coefficients[j] ** 2;
      error += coefficientErrors[j] ** 2;
    }
    if (!(share <= RANK_THRESHOLD / 2 && narrowest > 0)) return Number.POSITIVE_INFINITY;
    for (const direction of this.directions) {
      let along = 0;
      for (const j of involved) along += direction[j] * coefficients[j];
      for (const j of involved) {
        coefficients[j] -= along * direction[j];
        if (solver.objective.intercept) intercepts[0] += along * direction[j] * mean[j];
      }
    }
    // A relation that rows miss leaves its terms in doubt. No coefficient has moved by more than their length.
    // Through such a term, the shortest solution could also lean on an unrelated column of far smaller units.
    let disparity = widest / narrowest;
    if (!this.isExact)
      for (let j = 0; j < features; j++)
        if (deviation[j] > 0 && !involved.includes(j))
          disparity = Math.max(disparity, 8 * (widest / deviation[j]) ** 2);
    const tilt = share * solver.condition() * disparity;
    const moved = (Math.sqrt(error) + (this.rounding + tilt) * Math.sqrt(length)) * widest;
    const drift = (this.rounding * involved.length + share) * Math.sqrt(length) * widest;
    let largest = deviation[features];
    for (let j = 0; j < features; j++) largest = Math.max(largest, Math.abs(coefficients[j]) * deviation[j]);
    return Math.max(relative(moved, largest), relative(2 * drift, deviation[features]));
  }

  /** Completes what the solver's factor of the other columns tells of a model. */
  describe(inference: Inference): Inference {
    const { triangle, deviation, unidentified } = inference;
    const { kept, upper } = triangle;
    const [rank, features] = [kept.length, deviation.length];
    const rows = new Float64Array(rank * features);
    for (const [i, left] of kept.entries()) {
      const row = rowOf(rows, i, features);
      for (const [j, right] of kept.entries())
        for (let k = 0; k <= Math.min(i, j); k++)
          row[right] += upper[k * rank + i] * deviation[left] * upper[k * rank + j] * deviation[right];
      for (const { column, terms } of this.relations) row[column] = dot(row, terms);
    }
    return {
      ...inference,
      triangle: { kept, upper, deviation: deviation.slice() },
      keptRows: { hi: rows, lo: new Float64Array(rows.length) },
      unidentified: [...new Set([...unidentified, ...this.involved])],
    };
  }
}
