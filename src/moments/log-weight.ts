import { finish, inStretches, STEP_ROWS, type Steps } from '../base/steps.js';
import type { Dataset } from '../rows/dataset.js';
import { Stager } from '../rows/stager.js';
import { sliceOf } from '../rows/subset.js';
import { sumOfLogarithms } from '../rows/weights.js';
import { withWorkspace } from '../simd/workspace.js';

/** Σ log(weight) over the `count` rows that count. The rows are read only if some were dropped. */
export function* logWeightOf(data: Dataset, count: number): Steps<number> {
  if (!data.weights) return 0;
  if (data.logWeight !== undefined && count === data.rows - data.zeroWeights) return data.logWeight;
  let sum = 0;
  const add = (start: number, end: number) =>
    withWorkspace((space) => {
      const stager = new Stager(space, finish(sliceOf(data, start, end)), 1);
      stager.read(end - start, (first, rows) => {
        sum += sumOfLogarithms(space.f64, stager.weights / 8 + first, stager.weights / 8 + first + rows);
      });
    });
  yield* inStretches(data.rows, add, Math.ceil((8 * STEP_ROWS) / (data.x.cols + 7)));
  return sum;
}
