// C = L·D²·Lᵀ, by Cholesky's method in wide arithmetic, always on the column with the most variance left.
// No entry of L then exceeds 1, and D holds all the differences of size, whether they come from the columns' units or
// from their correlation. So rounding L and D to float64 changes every eigenvalue by a small share of itself.

import { inStretches, inTurn, STEP_WORK, type Steps } from '../base/steps.js';
import { Wide, type WideArray, wideArray } from '../base/wide.js';
import { combineRows, normOfProducts, rowOf, sumOfProducts } from '../linalg/dense.js';
import { UnitInverse } from '../linalg/unit-inverse.js';
import { type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import type { Covariance, CovarianceNoise } from './covariance.js';

export interface GradedFactor {
  /** The independent columns, in the order of D. */
  readonly pivots: readonly number[];
  readonly dependent: readonly number[];
  /** How many of those were tested. The others were left when the rank became all that the rows allow. */
  readonly examined: number;
  /** L·D, as a row of `depth` entries for each column. */
  readonly lower: WideArray;
  readonly depth: number;
  /** For a pivot, its entry of D. For a dependent column, that of the last pivot in its combination. */
  readonly levels: Float64Array;
  /** A row of `depth` for each column: the multiples of the pivots that, added to it, leave only what is its own. */
  readonly combinations: Float64Array;
}

type Combinations = Pick<GradedFactor, 'pivots' | 'depth' | 'combinations'>;

/** A measure of the combinations' terms, for a size of each column. */
class Terms {
  private readonly onPivots: Float64Array;

  constructor(
    private readonly factor: Combinations,
    private readonly sizes: Float64Array,
  ) {
    this.onPivots = new Float64Array(factor.depth);
    for (let k = 0; k < factor.pivots.length; k++) this.addPivot(k);
  }

  addPivot(k: number): void {
    this.onPivots[k] = this.sizes[this.factor.pivots[k]];
  }

  norm(column: number): number {
    return Math.hypot(this.sizes[column], normOfProducts(this.combination(column), this.onPivots));
  }

  sum(column: number): number {
    return this.sizes[column] + sumOfProducts(this.combination(column), this.onPivots);
  }

  private combination(column: number): Float64Array {
    return rowOf(this.factor.combinations, column, this.factor.depth);
  }
}

/** The deviation under which a column's combination is dependent, and that which noise could give it or hide. */
export class RankTest {
  private readonly terms: Terms[];

  constructor(factor: Combinations, floors: Float64Array, { products, inherited }: CovarianceNoise) {
    this.terms = [floors, products, inherited].map((sizes) => new Terms(factor, sizes));
  }

  addPivot(k: number): void {
    for (const terms of this.terms) terms.addPivot(k);
  }

  floor(column: number): number {
    return this.terms[0].norm(column);
  }

  noise(column: number): number {
    return 1.25 * this.terms[1].norm(column) + this.terms[2].sum(column);
  }
}

/** ‖w∘sizes‖ for each column's combination w. */
export function* combinationSizes(factor: GradedFactor, sizes: Float64Array): Steps<Float64Array> {
  const [terms, norms] = [new Terms(factor, sizes), new Float64Array(sizes.length)];
  yield* inTurn(sizes.length, factor.depth, (j) => {
    norms[j] = terms.norm(j);
  });
  return norms;
}

/** The vectors, with each dependent column's entry moved to the pivots that it depends on. */
export function* onPivots(
  { pivots, dependent, depth, levels, combinations }: GradedFactor,
  vectors: Float64Array,
): Steps<Float64Array> {
  const [size, nulls] = [levels.length, dependent.length];
  if (nulls === 0 || vectors.length === 0) return vectors;
  const count = vectors.length / size;
  const [entries, rows, moved] = [count * nulls, nulls * depth, vectors.length].map(
    (length) => new Float64Array(length),
  );
  yield* inTurn(nulls, count + depth, (m) => {
    rows.set(rowOf(combinations, dependent[m], depth), m * depth);
    for (let k = 0; k < count; k++) entries[k * nulls + m] = vectors[k * size + dependent[m]];
  });
  const added = yield* combineRows(entries, rows, nulls);
  yield* inTurn(count, depth, (k) => {
    for (const [i, pivot] of pivots.entries())
      moved[k * size + pivot] = vectors[k * size + pivot] - added[k * depth + i];
  });
  return moved;
}

/**
 * A column is dropped if, when its turn comes, it proves dependent or cannot be told from that. So the rounding that is
 * left of a column in large units never passes for a multiple of one in smaller units.
 */
function* factorIn(space: Workspace, covariance: Covariance): Steps<GradedFactor> {
  const { floors, noise, possible: depth } = covariance;
  const size = floors.length;
  const [pivots, dependent]: number[][] = [[], []];
  const [lower, left] = [wideArray(size * depth), wideArray(size)];
  const [levels, combinations] = [new Float64Array(size), new Float64Array(size * depth)];
  const factor = { pivots, dependent, lower, depth, levels, combinations };
  const test = new RankTest(factor, floors, noise);
  const [inverse, value] = [new UnitInverse(space, depth), new Wide()];
  const waiting = Array.from(floors.keys());
  for (const j of waiting) covariance.entry(j, j, value).store(left, j);

  const drop = (j: number) => {
    dependent.push(j);
    levels[j] = levels[pivots.at(-1) ?? j];
  };
  const combine = (j: number) =>
    combinations.set(
      inverse.nextRow((k) => lower.hi[j * depth + k] / levels[pivots[k]]),
      j * depth,
    );
  const eliminate = (pivot: number, k: number) => {
    const subtractDots = (start: number, end: number) => {
      for (let place = start; place < end; place++) {
        const j = waiting[place];
        covariance.entry(pivot, j, value).addDot(lower, j * depth, lower, pivot * depth, k, -1);
        value.store(lower, j * depth + k);
      }
    };
    return inStretches(waiting.length, subtractDots, Math.ceil(STEP_WORK / (4 * k + Math.min(depth, 1024))));
  };
  const divide = (k: number, hi: number, lo: number) => {
    for (const j of waiting) {
      const at = j * depth + k;
      const entry = value.load(lower, at).divide(hi, lo).store(lower, at);
      const [entryHi, entryLo] = [entry.hi, entry.lo];
      value.load(left, j).addProduct(-entryHi, -entryLo, entryHi, entryLo).store(left, j);
    }
  };

  const claim = (j: number) => Math.max(left.hi[j], noise.products[j] ** 2);
  while (pivots.length < depth && waiting.length > 0) {
    const pivot = waiting.reduce((best, j) => (claim(j) > claim(best) ? j : best));
    waiting.splice(waiting.indexOf(pivot), 1);
    combine(pivot);
    if (Math.sqrt(left.hi[pivot]) > Math.max(test.floor(pivot), test.noise(pivot))) {
      inverse.keepRow();
      const k = pivots.push(pivot) - 1;
      const { hi, lo } = value
        .load(left, pivot)
        .sqrt()
        .store(lower, pivot * depth + k);
      levels[pivot] = hi;
      test.addPivot(k);
      yield* eliminate(pivot, k);
      divide(k, hi, lo);
    } else drop(pivot);
    if (size * depth > STEP_WORK / 32) yield;
  }
  const examined = dependent.length;
  yield* inTurn(waiting.length, (depth * depth) / 4, (place) => {
    combine(waiting[place]);
    drop(waiting[place]);
  });
  return { ...factor, examined };
}

export function gradedFactor(covariance: Covariance): Steps<GradedFactor> {
  return withWorkspaceSteps((space) => factorIn(space, covariance));
}
