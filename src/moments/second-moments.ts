import type { Noise } from '../backend/backend.js';
import { LEAST_MAGNITUDE } from '../backend/design.js';
import { GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { addScaledWide, type WideArray } from '../base/wide.js';
import { copyLargeWide } from '../linalg/copies.js';
import { type Moments, movedNoise } from './moments.js';

/** Mean products of the columns, about their means or about some other point. */
export interface SecondMoments {
  /** Square and row-major. It may be the Moments' own array. */
  readonly matrix: WideArray;
  readonly size: number;
  /** Turns bounds on the covariance into bounds on this matrix. */
  noiseFrom(noise: Noise): Noise;
}

/** `distance` is the means less the point. With none, the point is the means. */
export function* secondMoments(moments: Moments, distance?: WideArray): Steps<SecondMoments> {
  const size = moments.features + moments.targets;
  if (!distance) return { matrix: moments.covariance, size, noiseFrom: (noise) => noise };
  const matrix = yield* copyLargeWide(moments.covariance);
  yield* inTurn(size, 4 * size, (i) =>
    addScaledWide(matrix, i * size, distance, 0, size, distance.hi[i], distance.lo[i]),
  );
  const column = distance.hi.findIndex((from, j) => from !== 0 && matrix.hi[j * size + j] < LEAST_MAGNITUDE ** 2);
  if (column >= 0 && moments.basis.kind === 'identity') {
    throw new GramianError('OUT_OF_RANGE', `Column ${column} is too small to square in float64. Rescale it.`, {
      column,
    });
  }
  return { matrix, size, noiseFrom: (noise) => movedNoise(noise, distance.hi) };
}
