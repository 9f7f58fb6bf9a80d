// A ridge's error on each row when that row is left out, with no refit. With K for the products of the centred rows and
// A = (K + λI)⁻¹, row i is missed by (Ay)ᵢ/Aᵢᵢ. One eigendecomposition of K gives A at every λ.

import { floats, tabulate } from '../base/floats.js';
import { relative } from '../base/numbers.js';
import { inTurn, type Steps } from '../base/steps.js';
import {
  addScaled,
  combineRows,
  dot,
  dotRows,
  largestMagnitude,
  norm,
  normOfProducts,
  rowOf,
} from '../linalg/dense.js';
import { type Eigenpairs, eigen, eigenRounding } from '../linalg/eigen.js';
import type { OpenRows } from '../precision/open.js';
import { accuracyFrom } from '../regression/penalty/point.js';
import { type Columns, columnsOf, penaltyFactors } from '../regression/wide/columns.js';
import type { WideOptions } from '../regression/wide/reduction.js';
import type { FoldOptions } from './folds.js';
import type { Along, Score } from './search.js';
import type { Inputs } from './task.js';

/** With more rows than this for each column, a refit of each fold costs less. */
const MOST_ROWS_A_COLUMN = 4;
/** An eigenvalue of at least this share of the largest needs no second look. */
const SHARP = 0.01;

export type Scorer = (inputs: Inputs, target: number) => Along<Score>;

/**
 * Each row from the means, in the penalty's units, times the root of its share. A last column fills the direction that
 * the intercept fits, in which K would be 0.
 */
function* centredRows({ values, mean, shares, sizes }: Columns, { intercept = true, scale }: WideOptions) {
  const [factors, cols] = [penaltyFactors(sizes, scale), sizes.length];
  const filling = intercept ? normOfProducts(sizes, factors) / Math.sqrt(shares.length) : 0;
  const rows = floats(shares.length * (cols + 1));
  yield* inTurn(shares.length, cols, (i) => {
    const [root, row] = [Math.sqrt(shares[i]), rowOf(rows, i, cols + 1)];
    for (let j = 0, at = i * cols; j < cols; j++, at++)
      row[j] = root * factors[j] * (intercept ? values[at] - mean.hi[j] - mean.lo[j] : values[at]);
    row[cols] = root * filling;
  });
  return rows;
}

/**
 * The eigenpairs of the rows' products. The small ones are found again from the rows themselves, which have twice the
 * digits of their products. `blur` over the root of an eigenvalue bounds its relative error.
 */
function* rowSpectrum(rows: Float64Array, cols: number): Steps<Eigenpairs & { blur: number }> {
  const count = rows.length / cols;
  const { values, vectors } = yield* eigen(yield* dotRows(rows, rows, cols), count, () => count);
  if (values[0] === 0) return { values, vectors, blur: 0 };
  const sharp = values.filter((value) => value >= SHARP * values[0]).length;
  const blur = ((eigenRounding(count) + eigenRounding(cols)) * values[0]) / Math.sqrt(values[sharp - 1]);
  if (sharp === count) return { values, vectors, blur };
  const rest = vectors.subarray(sharp * count);
  const inner = yield* rowSpectrum(yield* combineRows(rest, rows, count), cols);
  values.set(inner.values, sharp);
  rest.set(yield* combineRows(inner.vectors, rest, count - sharp));
  return { values, vectors, blur: blur + inner.blur };
}

/** Undefined unless each row is a fold, and they are few and in memory. */
export function* leavingOneOut({
  design,
  options,
  streamed,
}: OpenRows<WideOptions & FoldOptions>): Steps<Scorer | undefined> {
  const { rows: count } = design.data;
  if (streamed || design.program || options.shuffle || options.folds !== count) return undefined;
  if (count > MOST_ROWS_A_COLUMN * design.features) return undefined;
  const { intercept = true } = options;
  const columns = yield* columnsOf(design, intercept);
  if (columns.counted.length < count) return undefined;
  const { shares, targets } = columns;
  const roots = shares.map(Math.sqrt);
  const { values, vectors, blur } = yield* rowSpectrum(yield* centredRows(columns, options), design.features + 1);
  if (intercept)
    yield* inTurn(count, 2 * count, (k) => {
      const vector = rowOf(vectors, k, count);
      addScaled(vector, roots, -dot(vector, roots));
    });
  const squares = vectors.map((entry) => entry * entry);

  /** `along` has y's coordinates along the vectors. */
  function* scoreAt(alpha: number, ridge: number, along: Float64Array) {
    const inverses = values.map((value) => 1 / (value + ridge));
    const divided = inverses.map((inverse, k) => inverse * along[k]);
    const solved = yield* combineRows(divided, vectors, count);
    const diagonal = yield* combineRows(inverses, squares, count);
    const misses = solved.map((value, i) => value / diagonal[i] / roots[i]);
    const typical = norm(misses) / Math.sqrt(count);
    // With a relative error of 1 in every direction of A, (Ay)ᵢ would be off by √(Aᵢᵢ·yᵀAy).
    const reach = (miss: number, i: number) => Math.sqrt(dot(divided, along) / diagonal[i]) / roots[i] + Math.abs(miss);
    const shares = misses.map((miss, i) => relative(reach(miss, i), Math.max(Math.abs(miss), typical)));
    const errors = Array.from(misses, (miss) => miss * miss);
    return {
      score: { alpha, errors, residualSquare: (ridge * norm(solved)) ** 2, tiedFolds: [] },
      error: 2 * blur * Math.sqrt(largestMagnitude(inverses)) * (1 + largestMagnitude(shares)),
    };
  }

  return ({ moments, tolerance }, target) =>
    function* (alphas) {
      const at = moments.features + target;
      const [level, low] = intercept ? [moments.mean.hi[at], moments.mean.lo[at]] : [0, 0];
      const centred = tabulate(count, (i) => roots[i] * (targets[i * design.targets + target] - level - low));
      const along = yield* dotRows(centred, vectors, count);
      const scores: Score[] = [];
      let worst = 0;
      for (const alpha of alphas) {
        const { score, error } = yield* scoreAt(alpha, alpha / moments.weight.hi[0], along);
        if (!(error <= tolerance))
          return { values: scores, accuracy: accuracyFrom(() => worst), miss: accuracyFrom(() => error) };
        scores.push(score);
        worst = Math.max(worst, error);
      }
      return { values: scores, accuracy: accuracyFrom(() => worst) };
    };
}
