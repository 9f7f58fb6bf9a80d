// A small group's residuals need one dot product a row, which costs far less than starting a second pass.

import { EPSILON_64, relative } from '../base/numbers.js';
import { targetsOf } from '../regression/inference/targets.js';
import type { AnyLinearModel } from '../regression/model.js';
import type { GroupRows } from './group-rows.js';

/** Sums this close to the fit's own, relatively, are of its rows. A second pass allows more, and judges the rest. */
const AGREEMENT = 1e-12;

/** One target's residuals. Returns a bound on their error, which is infinite unless the rows are clearly the fit's. */
function writeTarget(model: AnyLinearModel, target: number, rows: GroupRows, into: Float64Array): number {
  const { shift, vectors, offset, yardstick } = model.predictor;
  const [features, { row }, slopes] = [shift.length, rows, vectors.hi];
  const first = target * (features + 1);
  let [count, weightSum, largest, sum, square, total] = [0, 0, 0, 0, 0, 0];
  for (let i = 0; i < rows.length; i++) {
    const weight = rows.read(i);
    if (weight === 0) continue;
    const y = row[features + target] - offset[target];
    let residual = y - slopes[first + features];
    let size = Math.abs(y) + Math.abs(slopes[first + features]);
    for (let j = 0; j < features; j++) {
      const term = (row[j] - shift[j]) * slopes[first + j];
      residual -= term;
      size += Math.abs(term);
    }
    into[rows.placeOf(i) * offset.length + target] = residual;
    count++;
    weightSum += weight;
    if (!(size <= largest)) largest = size;
    sum += weight * residual;
    square += weight * residual * residual;
    total += weight * (model.hasIntercept ? y : row[features + target]) ** 2;
  }
  const { residualSumOfSquares, totalSumOfSquares } = targetsOf(model)[target];
  const slack = AGREEMENT + model.diagnostics.errorEstimate;
  const agrees =
    count === model.count &&
    Math.abs(weightSum / model.inference.weightSum - 1) < slack &&
    Math.abs(total / totalSumOfSquares - 1) < slack &&
    Math.abs(square / (residualSumOfSquares ?? Number.NaN) - 1) < slack &&
    (!model.hasIntercept || Math.abs(sum / weightSum) < slack * yardstick[target]);
  return agrees ? relative((features + 4) * EPSILON_64 * largest, yardstick[target]) : Number.POSITIVE_INFINITY;
}

/** Writes a group's residuals to their rows' places, if its model has no basis. Returns a bound on their error. */
export function writeResiduals(model: AnyLinearModel, rows: GroupRows, into: Float64Array): number {
  if (model.basis.kind !== 'identity') return Number.POSITIVE_INFINITY;
  let error = 0;
  for (let target = 0; target < model.predictor.offset.length; target++)
    error = Math.max(error, writeTarget(model, target, rows, into));
  return error;
}
