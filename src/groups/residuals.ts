// Residuals of models with no basis, in the order of the rows. That costs far less than a second pass for each group.

import { GramianError } from '../base/errors.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import { inStretches, inTurn, type Steps } from '../base/steps.js';
import { Slab } from '../batched/slab.js';
import { ofTarget } from '../regression/inference/targets.js';
import type { AnyLinearModel } from '../regression/model.js';
import type { Dataset } from '../rows/dataset.js';
import type { Table } from '../rows/table.js';
import { BLOCK_VALUES, recordsOf } from './predict-in-order.js';

/** Sums this close to the fit's own, relatively, are of its rows. A second pass allows more, and judges the rest. */
const AGREEMENT = 1e-12;
/** Wider rows are most often of categories, which a second pass reads by level. */
const MOST_COLS = 64;
/** For each group and target: its rows, their weight, the largest sum of a row's terms, Σwe, Σwe² and Σwy². */
const SUMS = 6;

/** A bound on the error of one target's residuals, which is infinite unless the rows are clearly the fit's. */
function errorOf(model: AnyLinearModel, target: number, sums: Float64Array, at: number): number {
  const { yardstick, shift } = model.predictor;
  const slack = AGREEMENT + model.diagnostics.errorEstimate;
  const isNear = (found: number, known: number) => Math.abs(found / known - 1) < slack;
  const agrees =
    sums[at] === model.count &&
    isNear(sums[at + 1], model.inference.weightSum) &&
    (!model.hasIntercept || Math.abs(sums[at + 3] / sums[at + 1]) < slack * yardstick[target]) &&
    isNear(sums[at + 4], ofTarget(model.residualSumOfSquares ?? Number.NaN, target)) &&
    isNear(sums[at + 5], ofTarget(model.totalSumOfSquares, target));
  return agrees ? relative((shift.length + 4) * EPSILON_64 * sums[at + 2], yardstick[target]) : Infinity;
}

/** Writes the residuals of each row whose code has a model. Returns a bound on their error for each code, if it can. */
export function* residualsInOrder(
  models: readonly (AnyLinearModel | undefined)[],
  data: Dataset,
  codes: Int32Array,
  into: Float64Array,
): Steps<number[]> {
  const [{ cols }, { cols: targets }, any] = [data.x, data.y as Table, models.find(Boolean)];
  if (any?.basis.kind !== 'identity' || cols > MOST_COLS) return [];
  const maps = models.map((model) => model?.predictor);
  const { records, starts } = yield* recordsOf(maps, cols, targets);
  const [tables, blockRows] = [[data.x, data.y, data.weights], Math.ceil(BLOCK_VALUES / cols)];
  const blocks = tables.map((table) => table && new Float64Array(blockRows * table.cols));
  const [slab, sums] = [new Slab(data, blocks), new Float64Array(models.length * targets * SUMS)];
  const write = (start: number, end: number) => {
    for (const [index, table] of tables.entries())
      table?.copyRows(start, end - start, blocks[index] as Float64Array, 0);
    const { row: values } = slab;
    for (let row = start; row < end; row++) {
      const shift = codes[row] < 0 ? -1 : starts[codes[row]];
      const weight = shift < 0 ? 0 : slab.read(row - start, row);
      if (weight === 0) continue;
      for (let target = 0, at = shift + cols; target < targets; target++, at += cols + 3) {
        const y = values[cols + target] - records[at + cols + 1];
        let residual = y - records[at + cols];
        let size = Math.abs(y) + Math.abs(records[at + cols]);
        for (let j = 0; j < cols; j++) {
          const term = (values[j] - records[shift + j]) * records[at + j];
          residual -= term;
          size += Math.abs(term);
        }
        into[row * targets + target] = residual;
        const own = (codes[row] * targets + target) * SUMS;
        sums[own]++;
        sums[own + 1] += weight;
        if (size > sums[own + 2]) sums[own + 2] = size;
        sums[own + 3] += weight * residual;
        sums[own + 4] += weight * residual * residual;
        sums[own + 5] += weight * (any.hasIntercept ? y : values[cols + target]) ** 2;
      }
    }
  };
  try {
    yield* inStretches(data.rows, write, blockRows);
  } catch (error) {
    // The group's own pass will meet the same fault, and say whose it is.
    if (error instanceof GramianError) return [];
    throw error;
  }
  const errors = models.map(() => 0);
  yield* inTurn(models.length, 64 * targets, (code) => {
    const model = models[code];
    for (let target = 0; model && target < targets; target++)
      errors[code] = Math.max(errors[code], errorOf(model, target, sums, (code * targets + target) * SUMS));
  });
  return errors;
}
