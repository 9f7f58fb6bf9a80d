// A ridge's error on each row when that row is left out, with no refit. With K for the products of the centred rows and
// A = (K + λI)⁻¹, row i is missed by (Ay)ᵢ/Aᵢᵢ. One eigendecomposition of K gives A at every λ.

import { floats, tabulate } from '../base/floats.js';
import { relative } from '../base/numbers.js';
import { inTurn, type Steps } from '../base/steps.js';
import { addScaled, combineRows, dot, dotRows, norm, rowOf } from '../linalg/dense.js';
import { eigen, eigenRounding } from '../linalg/eigen.js';
import type { OpenRows } from '../precision/open.js';
import { accuracyFrom } from '../regression/penalty/point.js';
import { type Columns, columnsOf, penaltyFactors } from '../regression/wide/columns.js';
import type { WideOptions } from '../regression/wide/reduction.js';
import type { FoldOptions } from './folds.js';
import type { Along, Score } from './search.js';
import type { Inputs } from './task.js';

/** With more rows than this for each column, a refit of each fold costs less. */
const MOST_ROWS_A_COLUMN = 4;

export type Scorer = (inputs: Inputs, target: number) => Along<Score>;

/** Each row from the means, in the penalty's units, times the root of its share. */
function* centredRows({ values, mean, shares, sizes }: Columns, { intercept = true, scale }: WideOptions) {
  const [factors, cols] = [penaltyFactors(sizes, scale), sizes.length];
  const rows = floats(shares.length * cols);
  yield* inTurn(shares.length, cols, (i) => {
    const root = Math.sqrt(shares[i]);
    for (let j = 0, at = i * cols; j < cols; j++, at++)
      rows[at] = root * factors[j] * (intercept ? values[at] - mean.hi[j] - mean.lo[j] : values[at]);
  });
  return rows;
}

/** The eigenpairs of K, apart from the unit direction that the intercept fits. With no intercept, that is 0. */
function* rowSpectrum(rows: Float64Array, fitted: Float64Array) {
  const count = fitted.length;
  const products = yield* dotRows(rows, rows, rows.length / count);
  // K is 0 along that direction, which would make it seem ill-conditioned.
  const typical = dot(rows, rows) / count;
  yield* inTurn(count, count, (i) => addScaled(rowOf(products, i, count), fitted, typical * fitted[i]));
  const { values, vectors } = yield* eigen(products, count, () => count);
  yield* inTurn(count, 2 * count, (k) => {
    const vector = rowOf(vectors, k, count);
    addScaled(vector, fitted, -dot(vector, fitted));
  });
  const error = (eigenRounding(count) + eigenRounding(rows.length / count)) * values[0];
  return { values, vectors, squares: vectors.map((entry) => entry * entry), error };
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
  const fitted = intercept ? roots : floats(count);
  const { values, vectors, squares, error } = yield* rowSpectrum(yield* centredRows(columns, options), fitted);

  function* scoreAt(alpha: number, ridge: number, along: Float64Array) {
    const inverses = values.map((value) => 1 / (value + ridge));
    const solved = yield* combineRows(
      inverses.map((inverse, k) => inverse * along[k]),
      vectors,
      count,
    );
    // The diagonals of A and of A².
    const diagonals = yield* combineRows(
      Float64Array.of(...inverses, ...inverses.map((inverse) => inverse * inverse)),
      squares,
      count,
    );
    const misses = solved.map((value, i) => value / diagonals[i] / roots[i]);
    const [length, typical] = [norm(solved), norm(misses) / Math.sqrt(count)];
    let worst = values[count - 1] + ridge > error ? 0 : Number.POSITIVE_INFINITY;
    for (const [i, miss] of misses.entries()) {
      // An error E in K changes A by AEA.
      const reach = Math.sqrt(diagonals[count + i]);
      const moved = ((error * reach) / diagonals[i]) * (length / roots[i] + reach * Math.abs(miss));
      worst = Math.max(worst, relative(4 * moved, Math.max(Math.abs(miss), typical)));
    }
    const errors = Array.from(misses, (miss) => miss * miss);
    return { score: { alpha, errors, residualSquare: (ridge * length) ** 2, tiedFolds: [] }, error: worst };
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
