import { floats } from '../../base/floats.js';
import type { Steps } from '../../base/steps.js';
import { Wide, type WideArray } from '../../base/wide.js';
import { copyLargeWide } from '../../linalg/copies.js';
import type { Factor } from '../../linalg/triangle.js';
import { wideCholesky } from '../../linalg/wide-cholesky.js';
import type { SecondMoments } from '../../moments/second-moments.js';
import { type Inverse, inverseOf } from './inverse.js';
import type { PlainMatrix } from './plain-matrix.js';
import { timesSparse } from './point.js';

export type SubsetFactor = Factor & Inverse;

/** Factors of C + λI on subsets of the columns. The last is kept, since a lasso's columns change only now and then. */
export class SubsetFactors {
  /** Factorisations leave out a column whose diagonal entry is 0, so only this copy's diagonal ever changes. */
  private matrix?: WideArray;
  private last?: { columns: readonly number[]; ridge: number; factor?: Factor; inverse?: SubsetFactor };

  constructor(
    private readonly second: SecondMoments,
    /** Without it, the arithmetic is wide. */
    private readonly plain?: PlainMatrix,
  ) {}

  get wide(): boolean {
    return !this.plain;
  }

  /** C times the terms, in the same arithmetic. */
  times(terms: WideArray): Steps<WideArray> {
    return this.plain?.times(terms) ?? timesSparse(this.second.matrix, terms, true);
  }

  /** Undefined if float64 breaks down. In wide arithmetic the factor names dependent columns instead. */
  *exact(columns: readonly number[], ridge: number): Steps<Factor | undefined> {
    const { last } = this;
    const same = last?.columns.length === columns.length && last.columns.every((j, at) => j === columns[at]);
    if (same && last.ridge === ridge) return last.factor;
    this.last = { columns, ridge, factor: yield* this.factor(columns, ridge, 0) };
    return this.last.factor;
  }

  *withInverse(columns: readonly number[], ridge: number): Steps<SubsetFactor | undefined> {
    const factor = yield* this.exact(columns, ridge);
    if (factor && this.last)
      this.last.inverse ??= {
        ...factor,
        ...(yield* inverseOf(factor.triangle, this.second.size, this.plain?.substitution)),
      };
    return this.last?.inverse;
  }

  /** Raises a singular matrix's diagonal a little. A Newton step then runs along its null space until a column drops. */
  *damped(columns: readonly number[], ridge: number): Steps<Factor | undefined> {
    let factor = yield* this.exact(columns, ridge);
    const singular = () => !factor || factor.dependent.length > 0;
    for (let damping = this.wide ? 1e-20 : 1e-12; singular() && damping < 1; damping *= 1e3) {
      factor = yield* this.factor(columns, ridge, damping);
    }
    return singular() ? undefined : factor;
  }

  private *factor(columns: readonly number[], ridge: number, damping: number): Steps<Factor | undefined> {
    const { second, plain } = this;
    const { size } = second;
    if (plain) {
      const diagonal = floats(size - 1);
      for (const j of columns) diagonal[j] = (second.matrix.hi[j * (size + 1)] + ridge) * (1 + damping);
      return yield* plain.factor(diagonal);
    }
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
    return yield* wideCholesky(matrix, size, size - 1);
  }
}
