import type { Steps } from '../../base/steps.js';
import { dotRows } from '../../linalg/dense.js';
import type { Table } from '../../rows/table.js';
import type { AnyLinearModel, Posterior } from '../model.js';

/** Values of x that are held at once. */
const BLOCK_VALUES = 2 ** 21;

/** (x − centre)ᵀΣ(x − centre) for each row, where Σ is a posterior's covariance in its low-rank form. */
export function* lowRankVariances(
  { hasIntercept, predictor: { shift }, inference: { meanLow } }: AnyLinearModel,
  { priorVariances, reduction }: NonNullable<Posterior['lowRank']>,
  x: Table,
): Steps<Float64Array> {
  const { cols } = x;
  const variances = new Float64Array(x.rows);
  for (let first = 0, step = Math.ceil(BLOCK_VALUES / cols); first < x.rows; first += step) {
    const count = Math.min(step, x.rows - first);
    const block = new Float64Array(count * cols);
    for (let row = 0; row < count; row++) {
      x.copyRows(first + row, 1, block, row * cols);
      for (let j = 0, at = row * cols; j < cols; j++, at++) {
        if (hasIntercept) block[at] = block[at] - shift[j] - meanLow[j];
        variances[first + row] += priorVariances[j] * block[at] * block[at];
      }
      yield;
    }
    const along = yield* dotRows(reduction.data, block, cols);
    for (let at = 0; at < along.length; at++) variances[first + (at % count)] -= along[at] * along[at];
  }
  return variances.map((variance) => Math.max(variance, 0));
}
