import type { Dataset } from '../input/dataset.js';
import { Stager } from '../input/stager.js';
import { sliceOf } from '../input/subset.js';
import { sumOfLogarithms } from '../input/weights.js';
import { withWorkspace } from '../simd/workspace.js';
import { inStretches, STEP_ROWS, type Steps } from '../steps.js';

/** Σ log(weight) over the `count` rows that count. The rows are read only if some were dropped. */
export function* logWeightOf(data: Dataset, count: number): Steps<number> {
  if (!data.weights) return 0;
  if (data.logWeight !== undefined && count === data.rows - data.zeroWeights) return data.logWeight;
  let sum = 0;
  const add = (start: number, end: number) =>
    withWorkspace((space) => {
      const stager = new Stager(space, sliceOf(data, start, end), 1);
      stager.read(end - start, (first, rows) => {
        sum += sumOfLogarithms(space.f64, stager.weights / 8 + first, stager.weights / 8 + first + rows);
      });
    });
  yield* inStretches(data.rows, add, Math.ceil((8 * STEP_ROWS) / (data.x.cols + 7)));
  return sum;
}
