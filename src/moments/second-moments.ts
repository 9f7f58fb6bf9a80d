import type { Noise } from '../backend/backend.js';
import { LEAST_MAGNITUDE } from '../backend/design.js';
import { GramianError } from '../errors.js';
import { addScaledWide, copyWide, type WideArray, wideArray } from '../wide/wide.js';
import { type Moments, movedNoise } from './moments.js';

/** Mean products of the columns, about their means or about some other point. */
export interface SecondMoments {
  /** Square and row-major. It may be the Moments' own array. */
  readonly matrix: WideArray;
  readonly size: number;
  /** Turns bounds on the covariance into bounds on this matrix. */
  noiseFrom(noise: Noise): Noise;
}

/** matrix += factor·vvᵀ. */
export function addOuterProduct(matrix: WideArray, v: WideArray, factor: { hi: number; lo: number }): void {
  const size = v.hi.length;
  const scaled = wideArray(size);
  addScaledWide(scaled, 0, v, 0, size, factor.hi, factor.lo);
  for (let i = 0; i < size; i++) addScaledWide(matrix, i * size, v, 0, size, scaled.hi[i], scaled.lo[i]);
}

/** `distance` is the means less the point. With none, the point is the means. */
export function secondMoments(moments: Moments, distance?: WideArray): SecondMoments {
  const size = moments.features + moments.targets;
  if (!distance) return { matrix: moments.covariance, size, noiseFrom: (noise) => noise };
  const matrix = copyWide(moments.covariance);
  addOuterProduct(matrix, distance, { hi: 1, lo: 0 });
  const column = distance.hi.findIndex((from, j) => from !== 0 && matrix.hi[j * size + j] < LEAST_MAGNITUDE ** 2);
  if (column >= 0 && moments.basis.kind === 'identity') {
    throw new GramianError('OUT_OF_RANGE', `Column ${column} is too small to square in float64. Rescale it.`, {
      column,
    });
  }
  return { matrix, size, noiseFrom: (noise) => movedNoise(noise, distance.hi) };
}
