// With as many eigenvalues above 0 as the rows allow, y lies in the span of the columns, and the residual is only what
// the ridge holds back: its mean square is λ²·wᵀC⁺w. That has its digits however small it is, whereas the quadratic
// form in the Moments cancels.

import type { Noise } from '../backend/backend.js';
import { tabulate } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { dotRows, norm } from '../linalg/dense.js';
import { boundsOf, type RidgePoint } from '../regression/penalty/point.js';
import type { System } from '../regression/system.js';
import type { Spectrum } from './spectrum.js';

/** The bounds below are of first order in the eigenvalues' relative error. */
const LARGEST_DRIFT = 0.01;

/** The points, each with the sharper of the two residuals. `terms` has a row for each. */
export function* withHeldBackResiduals(
  { moments, intercept, second }: System,
  { values, vectors, error }: Spectrum,
  ridges: Float64Array,
  terms: Float64Array,
  points: RidgePoint[],
): Steps<RidgePoint[]> {
  const { size } = second;
  const rank = moments.count - Number(intercept);
  const least = values[rank - 1];
  if (!(LARGEST_DRIFT * least > error)) return points;
  const drift = (noise: Noise) => {
    const moved = second.noiseFrom(noise);
    const [sums, inherited] = [moved.products, moved.values].map((bounds) => norm(bounds.subarray(0, size - 1)));
    const share = (2 * (error + sums * sums + inherited * (2 * Math.sqrt(values[0]) + inherited))) / least;
    return share < LARGEST_DRIFT ? share : Number.POSITIVE_INFINITY;
  };
  const along = yield* dotRows(terms, vectors.subarray(0, rank * size), size);
  return points.map((point, i) => {
    const root = ridges[i] * norm(tabulate(rank, (k) => along[i * rank + k] / Math.sqrt(values[k])));
    const squareError = (noise: Noise, move: number) => {
      const shift = (2 * ridges[i] * move) / least;
      return 6 * drift(noise) * root * root + shift * (2 * root + shift);
    };
    const { move, square } = boundsOf(point);
    const sharper = squareError(moments.noise, move) < square;
    return { ...point, drift, ...(sharper && { residualSquare: root * root, squareError }) };
  });
}
