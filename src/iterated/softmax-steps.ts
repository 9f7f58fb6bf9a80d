// Two ways to Newton's step for a multinomial fit: by products with the Hessian, or from the Hessian itself.

import { floats, tabulate } from '../base/floats.js';
import { addScaledWide, Wide, wideArray, widen } from '../base/wide.js';
import { addScaled, dot, rowOf } from '../linalg/dense.js';
import { wideCholesky } from '../linalg/wide-cholesky.js';
import { type Estimate, mapOfEstimates } from './estimate.js';
import { likeliest } from './predict.js';
import { type Predicted, Predictions } from './responses.js';
import type { Point, Softmax } from './softmax.js';

const MOST_PRODUCTS = 1000;
/** The most multiply-adds that a step from the Hessian itself may take, which is about a second's work. */
const MOST_WIDE_WORK = 2e8;

/**
 * Newton's step, with its equations solved to `share` of their size. A small residual can hide a long way to go in a
 * flat direction, so it also goes on until the flattest curvature yet seen leaves no more than the step itself.
 * Curvatures and lengths are measured by the preconditioner.
 */
export async function conjugateStep(model: Softmax, point: Point, share: number, flattest: number) {
  const { job } = model.rows;
  const precondition = await job.run(model.preconditioner(point));
  const [step, residual] = [floats(point.at.length), point.gradient.map((slope) => -slope)];
  let direction = await job.run(precondition(residual));
  const first = dot(residual, direction);
  let [size, ofDirection, ofBoth, ofStep, gain] = [first, first, 0, 0, 0];
  for (let products = 0; products < Math.min(4 * step.length, MOST_PRODUCTS); products++) {
    if (size <= share ** 2 * first && size <= flattest ** 2 * ofStep) break;
    const product = await model.hessianTimes(point, direction);
    const length = size / dot(direction, product);
    if (!(length > 0 && length < Number.POSITIVE_INFINITY)) break;
    addScaled(step, direction, length);
    ofStep += length * (2 * ofBoth + length * ofDirection);
    gain += length * size;
    flattest = Math.min(flattest, size / (length * ofDirection), gain / ofStep);
    const next = await job.run(precondition(addScaled(residual, product, -length)));
    const turn = dot(residual, next) / size;
    size *= turn;
    [ofBoth, ofDirection] = [turn * (ofBoth + length * ofDirection), size + turn ** 2 * ofDirection];
    direction = addScaled(next, direction, turn);
    // Past this the residual is rounding.
    if (size <= 1e-28 * first) break;
  }
  return { step, flattest };
}

export function affordsWideStep({ classes, width, gram }: Softmax): boolean {
  return (classes * width) ** 2 * (gram.moments.count + classes * width) <= MOST_WIDE_WORK;
}

/**
 * Newton's step where some direction is too flat for float64. The derivatives are summed in wide arithmetic as pulls
 * between pairs of classes, so that what one class gains another loses exactly. Undefined if that is still too coarse.
 */
export async function wideStep(model: Softmax, { at, curvatures }: Point): Promise<Float64Array | undefined> {
  const { classes, features, width, center, fromOrigin, gram, rows } = model;
  const { job } = rows;
  const size = classes * width;
  const [pull, hessian] = [widen(model.ridgeOn(at).map((value) => -value)), wideArray(size * size)];
  const [z, square, entry] = [wideArray(width), wideArray(width * width), new Wide()];
  const addBlock = (k: number, l: number, factor: number) => {
    for (let i = 0; i < width; i++)
      addScaledWide(hessian, (k * width + i) * size + l * width, square, i * width, width, factor);
  };
  const addRows = ({ rows: count, y, weights, values, stride, first }: Predicted) => {
    for (let row = 0, start = first; row < count; row++, start += stride) {
      const highest = values[start + likeliest(values, start, classes)];
      const odds = tabulate(classes, (k) => Math.exp(values[start + k] - highest));
      const [total, weight] = [odds.reduce((sum, each) => sum + each), weights?.[row] ?? 1];
      z.hi.set(values.subarray(start + classes, start + classes + width));
      for (let ij = 0; ij < width * width; ij++)
        entry
          .set(z.hi[ij % width])
          .multiply(z.hi[Math.floor(ij / width)])
          .store(square, ij);
      for (let k = 0; k < classes; k++) {
        const share = (weight * odds[k]) / total;
        for (const sign of k === y[row] ? [] : [1, -1])
          addScaledWide(pull, (sign > 0 ? y[row] : k) * width, z, 0, width, sign * share);
        for (let l = 0; l < k; l++)
          for (const a of [k, l])
            for (const b of [k, l]) addBlock(a, b, ((a === b ? share : -share) * odds[l]) / total);
      }
    }
  };
  // The map gives each class's η, and then the row itself. With no intercept that is about the origin, and lacks its 1.
  const units = Array.from({ length: width }, (_, j): Estimate => {
    const level = fromOrigin ? (fromOrigin[j] ?? 0) : Number(j === features);
    return { center, level, weights: tabulate(features, (i) => Number(i === j)) };
  });
  await Predictions.readAll(rows, mapOfEstimates(gram.moments, [...model.estimatesOf(at), ...units]), addRows);
  rows.route.passes++;

  for (let j = 0; j < size; j++) {
    const ridge = model.balanced(model.ridgeOn(tabulate(size, (i) => Number(i === j))));
    addScaledWide(hessian, j * size, widen(ridge), 0, size, 1);
  }
  // Moving every class alike changes nothing, so the most curved is held still. A factor skips a 0 on the diagonal.
  const held = likeliest(curvatures, 0, classes) * width;
  for (let j = held; j < held + width; j++) hessian.hi[j * (size + 1)] = 0;
  const factor = await job.run(wideCholesky(hessian, size, size));
  const [constant, { kept }] = [Number(!fromOrigin), gram.solved.factor.triangle];
  const needed = (classes - 1) * (kept.length + constant);
  if (factor.triangle.kept.length < needed) return undefined;
  const step = (await job.run(factor.solve(pull, 0))).hi;
  for (let k = 0; fromOrigin && k < classes; k++) step[k * width + features] = dot(fromOrigin, rowOf(step, k, width));
  return model.balanced(step);
}
