import { inTurn, type Steps } from '../../base/steps.js';
import { combineRows, dot, dotRows, rowOf } from '../../linalg/dense.js';
import type { Table } from '../../rows/table.js';
import type { AnyLinearModel, Posterior } from '../model.js';

/** Values of x that are held at once. */
const BLOCK_VALUES = 2 ** 21;

/** (x − centre)ᵀΣ(x − centre) for each row, where Σ is a posterior's covariance in its low-rank form. */
export function* lowRankVariances(
  { hasIntercept, predictor: { shift }, inference: { meanLow } }: AnyLinearModel,
  { priorVariances, directions, remaining }: NonNullable<Posterior['lowRank']>,
  x: Table,
): Steps<Float64Array> {
  const [{ cols }, rank] = [x, directions.rows];
  const variances = new Float64Array(x.rows);
  for (let first = 0, step = Math.ceil(BLOCK_VALUES / cols); first < x.rows; first += step) {
    const count = Math.min(step, x.rows - first);
    const block = new Float64Array(count * cols);
    for (let row = 0; row < count; row++) {
      x.copyRows(first + row, 1, block, row * cols);
      if (hasIntercept)
        for (let j = 0, at = row * cols; j < cols; j++, at++) block[at] = block[at] - shift[j] - meanLow[j];
      yield;
    }
    // The parts inside and outside the directions are summed, since taking one from the prior's whole would cancel.
    const along = yield* dotRows(block, directions.data, cols);
    const inside = yield* combineRows(along, directions.data, rank);
    const left = yield* combineRows(along, remaining.data, rank);
    yield* inTurn(count, 2 * cols, (row) => {
      let sum = Math.max(dot(rowOf(along, row, rank), rowOf(left, row, rank)), 0);
      for (let j = 0, at = row * cols; j < cols; j++, at++) {
        const outside = block[at] - inside[at] / priorVariances[j];
        sum += priorVariances[j] * outside * outside;
      }
      variances[first + row] = sum;
    });
  }
  return variances;
}
