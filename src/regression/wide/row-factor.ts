// L, where LLᵀ = XXᵀ. Its rows are those of X, turned into the space that they span.

import type { Noise } from '../../backend/backend.js';
import { tabulate } from '../../base/floats.js';
import { EPSILON_64, relative } from '../../base/numbers.js';
import { inTurn, type Steps } from '../../base/steps.js';
import { cholesky } from '../../linalg/cholesky.js';
import { normOfProducts } from '../../linalg/dense.js';
import type { Triangle } from '../../linalg/triangle.js';
import { RANK_THRESHOLD, wideCholesky } from '../../linalg/wide-cholesky.js';
import type { Moments } from '../../moments/moments.js';
import { secondMoments } from '../../moments/second-moments.js';
import type { Attempt } from '../../precision/problem.js';
import { inverseOf } from '../penalty/inverse.js';
import { accuracyFrom, outrunsFloat64, UNRESOLVED } from '../penalty/point.js';

/** Scores, residual sums and coefficients each take up the error of XXᵀ a few times over. */
const MARGIN = 8;

export interface RowFactor extends Attempt {
  /** Of the mean products of the rows. Absent if the Moments cannot give one. */
  readonly triangle?: Triangle;
  /** L, with a column for each independent row. */
  readonly rows?: Float64Array;
}

/** The Moments are those of Xᵀ. The error is relative in every direction, so it bounds that of a ridge at any α. */
export function* factorRows(moments: Moments): Steps<RowFactor> {
  const { features: count, weight } = moments;
  const { matrix, noiseFrom } = yield* secondMoments(moments, moments.mean);
  const wide = outrunsFloat64(moments) ? yield* wideCholesky(matrix, count, count) : undefined;
  const factor = wide ?? (yield* cholesky(matrix.hi, count, count));
  if (!factor) return { moments, ...UNRESOLVED };
  const { triangle, dependent, rounding } = factor;
  const { kept, deviation, upper } = triangle;
  const { leeway } = yield* inverseOf(triangle, count);
  const condition = normOfProducts(leeway, deviation);
  const accuracy = accuracyFrom((forecast?: Noise) => {
    const { products, values } = noiseFrom(forecast ?? moments.noise);
    if (dependent.some((i) => products[i] + values[i] > RANK_THRESHOLD * deviation[i])) return Number.POSITIVE_INFINITY;
    const ofSums = normOfProducts(leeway, products) ** 2 + (forecast ? 0 : rounding * condition ** 2);
    // X and L are each rounded to float64.
    return relative(MARGIN * (ofSums + 2 * normOfProducts(leeway, values) + 4 * EPSILON_64 * condition), 1);
  });

  const [rank, root] = [kept.length, Math.sqrt(weight.hi[0])];
  const rows = new Float64Array(count * rank);
  yield* inTurn(rank, rank, (i) => {
    for (let k = 0; k <= i; k++) rows[kept[i] * rank + k] = root * deviation[kept[i]] * upper[k * rank + i];
  });
  const depth = (wide?.lower.hi.length ?? 0) / count;
  for (const i of dependent)
    rows.set(
      tabulate(rank, (k) => root * (wide?.lower.hi[i * depth + k] ?? 0)),
      i * rank,
    );
  return { moments, ...accuracy, triangle, rows };
}
