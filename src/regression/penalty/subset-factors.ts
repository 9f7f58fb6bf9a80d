// Factors of C + λI on subsets of the columns, in float64 and in wide arithmetic. Each holds until the next is asked for.

import { ready, type Steps } from '../../base/steps.js';
import { Wide, type WideArray } from '../../base/wide.js';
import { copyLargeWide } from '../../linalg/copies.js';
import type { Factor, Scaling, Triangle } from '../../linalg/triangle.js';
import { wideCholesky } from '../../linalg/wide-cholesky.js';
import type { SecondMoments } from '../../moments/second-moments.js';
import { type Inverse, inverseOf } from './inverse.js';
import type { PlainMatrix } from './plain-matrix.js';
import { timesSparse } from './point.js';
import { LEAST_DAMPING, UpdatedFactor } from './updated-factor.js';

export interface SubsetFactor extends Omit<Factor, 'triangle'>, Scaling {
  inverse(): Steps<Inverse>;
  triangle(): Steps<Triangle>;
}

export interface SubsetFactors {
  readonly wide: boolean;
  /** C times the terms, in the same arithmetic. */
  times(terms: WideArray): Steps<WideArray>;
  /** Undefined if float64 breaks down. In wide arithmetic the factor names dependent columns instead. */
  exact(columns: readonly number[], ridge: number): Steps<SubsetFactor | undefined>;
  /** Raises a singular matrix's diagonal a little. A Newton step then runs along its null space until a column drops. */
  damped(columns: readonly number[], ridge: number): Steps<SubsetFactor | undefined>;
}

export class PlainFactors implements SubsetFactors {
  readonly wide = false;
  private readonly factor: UpdatedFactor;

  constructor(private readonly matrix: PlainMatrix) {
    this.factor = new UpdatedFactor(matrix);
  }

  times(terms: WideArray): Steps<WideArray> {
    return this.matrix.times(terms);
  }

  *exact(columns: readonly number[], ridge: number): Steps<SubsetFactor | undefined> {
    const { factor } = this;
    const found = (yield* factor.update(columns, ridge)) || (yield* factor.remake(columns, ridge, 0));
    return found && !factor.isDamped ? factor : undefined;
  }

  *damped(columns: readonly number[], ridge: number): Steps<SubsetFactor | undefined> {
    const { factor } = this;
    if (yield* factor.update(columns, ridge)) return factor;
    for (let damping = 0; damping < 1; damping = 1e3 * damping || LEAST_DAMPING)
      if (yield* factor.remake(columns, ridge, damping)) return factor;
    return undefined;
  }
}

export class WideFactors implements SubsetFactors {
  readonly wide = true;
  /** Factorisations leave out a column whose diagonal entry is 0, so only this copy's diagonal ever changes. */
  private matrix?: WideArray;
  /** A lasso's columns change only now and then. */
  private last?: { columns: readonly number[]; ridge: number; factor: SubsetFactor };

  constructor(private readonly second: SecondMoments) {}

  times(terms: WideArray): Steps<WideArray> {
    return timesSparse(this.second.matrix, terms);
  }

  *exact(columns: readonly number[], ridge: number): Steps<SubsetFactor> {
    const { last } = this;
    const same = last?.columns.length === columns.length && last.columns.every((j, at) => j === columns[at]);
    if (same && last.ridge === ridge) return last.factor;
    this.last = { columns, ridge, factor: yield* this.factor(columns, ridge, 0) };
    return this.last.factor;
  }

  *damped(columns: readonly number[], ridge: number): Steps<SubsetFactor | undefined> {
    let factor = yield* this.exact(columns, ridge);
    for (let damping = 1e-20; factor.dependent.length > 0 && damping < 1; damping *= 1e3)
      factor = yield* this.factor(columns, ridge, damping);
    return factor.dependent.length > 0 ? undefined : factor;
  }

  private *factor(columns: readonly number[], ridge: number, damping: number): Steps<SubsetFactor> {
    const { second } = this;
    const { size } = second;
    this.matrix ??= yield* copyLargeWide(second.matrix);
    const { matrix } = this;
    const value = new Wide();
    for (let at = 0; at < size * size; at += size + 1) matrix.hi[at] = 0;
    for (const j of columns) {
      const at = j * (size + 1);
      value
        .load(second.matrix, at)
        .add(ridge)
        .add(damping * value.hi)
        .store(matrix, at);
    }
    const { triangle, ...factor } = yield* wideCholesky(matrix, size, size - 1);
    return { ...factor, ...triangle, triangle: () => ready(triangle), inverse: () => inverseOf(triangle, size) };
  }
}
