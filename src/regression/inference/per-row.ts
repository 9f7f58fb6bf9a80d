// Residuals and leverage: a value for each of the fitted rows.

import { GramianError } from '../../base/errors.js';
import { inStretches } from '../../base/steps.js';
import { asGiven } from '../../rows/as-given.js';
import type { AnyLinearModel, FittedLinear } from '../model.js';
import { type FittedData, FittedRows, type SecondPassOptions, secondPassRules } from './fitted-rows.js';
import { targetScales } from './outputs.js';
import { type Layout, type Reader, secondPass } from './second-pass.js';
import { type Block, squaredLength } from './sweep.js';
import { shapedLike } from './targets.js';
import { whiteningOf } from './whitening.js';

/** Gathers `cols` values a row, in the caller's order. A row that does not count has NaN. */
function perRow(cols: number, write: (block: Block, into: Float64Array) => void): Reader<Float64Array> {
  const parts: Float64Array[] = [];
  return {
    start({ rows }) {
      const part = new Float64Array(rows * cols);
      parts.push(part);
      return inStretches(part.length, (start, end) => part.fill(Number.NaN, start, end));
    },
    add: (block) => write(block, parts[parts.length - 1]),
    *finish({ error }) {
      if (parts.length === 1) return { result: parts[0], error };
      const result = new Float64Array(parts.reduce((length, part) => length + part.length, 0));
      for (let index = 0, at = 0; index < parts.length; at += parts[index++].length) {
        result.set(parts[index], at);
        yield;
      }
      return { result, error };
    },
  };
}

/** The leverage of one of a block's rows. */
export function leverageAt({ values, weights }: Block, row: number, layout: Layout, weightSum: number): number {
  const share = (weights ? weights[row] : 1) / weightSum;
  return Math.min(share * squaredLength(values, row * layout.cols, layout.parameters), 1);
}

/**
 * y less the model's value, for each of the rows that it was fitted on, in the form that `predict` gives.
 * A row that the fit left out has NaN. Other data fail with `DIFFERENT_DATA`.
 */
export function residuals<Values>(
  model: FittedLinear<unknown, Values>,
  ...data: FittedData<SecondPassOptions>
): Promise<Values>;
export function residuals(fitted: object, ...args: unknown[]): Promise<unknown> {
  return asGiven(args, async (data) => {
    const model = fitted as AnyLinearModel;
    const rows = new FittedRows('residuals', model, data, secondPassRules);
    const scales = targetScales(model);
    const reader = ({ parameters, targets, cols }: Layout) =>
      perRow(targets, ({ rows: count, values, places }, into) => {
        for (let target = 0; target < targets; target++) {
          const unit = 1 / scales[target];
          for (let row = 0; row < count; row++) {
            into[places[row] * targets + target] = values[row * cols + parameters + target] * unit;
          }
        }
      });
    return shapedLike(model, await secondPass(rows, { reader }));
  });
}

/**
 * The diagonal of the hat matrix of a least-squares or ridge fit, for each of the rows that it was fitted on.
 * A row that the fit left out has NaN. Other data fail with `DIFFERENT_DATA`.
 */
export function leverage(model: AnyLinearModel, ...data: FittedData<SecondPassOptions>): Promise<Float64Array>;
export function leverage(model: AnyLinearModel, ...args: unknown[]) {
  return asGiven(args, async (data) => {
    const rows = new FittedRows('leverage', model, data, secondPassRules);
    const { weightSum, inverseError } = model.inference;
    if (inverseError === Number.POSITIVE_INFINITY) {
      const message =
        'leverage needs a model that was solved from its normal equations: least squares, ridge or Bayesian.';
      throw new GramianError('UNSUPPORTED', message);
    }
    const reader = (layout: Layout) =>
      perRow(1, (block, into) => {
        for (let row = 0; row < block.rows; row++) into[block.places[row]] = leverageAt(block, row, layout, weightSum);
      });
    return secondPass(rows, { whitening: await rows.job.run(whiteningOf(model)), reader });
  });
}
