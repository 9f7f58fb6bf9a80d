// The components that a regression needs, and the block of B = VCVᵀ that it solves.

import { ready, type Steps } from '../base/steps.js';
import { widen } from '../base/wide.js';
import { cholesky } from '../linalg/cholesky.js';
import { largestMagnitude, transpose } from '../linalg/dense.js';
import type { Factor } from '../linalg/triangle.js';
import type { Covariance } from './covariance.js';
import { type Decomposition, decomposeGraded, decomposePlainly } from './decomposition.js';
import { countWanted } from './spectrum.js';

/** Components found beyond those that are kept, since a kept one turns most easily towards its neighbours. */
const SPARE = 16;
/** A component's turn is its error over its relative gap, so components aim this far under the tolerance. */
export const MARGIN = 1e-3;

export interface PcrGoal {
  readonly components: number;
  readonly scale: boolean;
  readonly tolerance: number;
}

export interface Rotation {
  readonly covariance: Covariance;
  readonly found: Decomposition;
  /** The vectors that were found, to be applied to the unscaled columns of the Moments. */
  readonly directions: Float64Array;
  /** The factor of B's leading block. */
  readonly block: Omit<Factor, 'triangle'>;
  /** A bound on the norm of what `block` leaves out. */
  readonly leak: number;
  readonly wanted: number;
  /** Those that are wanted and have variance. */
  readonly kept: number;
}

function countOf({ columns }: Covariance, goal: PcrGoal, values: Float64Array): number {
  return countWanted(goal, columns, values);
}

function* rotationBy(covariance: Covariance, goal: PcrGoal, found: Decomposition) {
  const wanted = countOf(covariance, goal, found.values);
  const directions = yield* covariance.spread(found.vectors, covariance.second.size, covariance.factors);
  return { covariance, found, directions, wanted, kept: Math.min(wanted, found.errors.length) };
}

/** Takes B to be diagonal. Undefined if the plain eigensolver cannot see the smallest of the components at all. */
export function* plainRotation(covariance: Covariance, goal: PcrGoal): Steps<Rotation | undefined> {
  const found = yield* decomposePlainly(covariance, 1, (values) => countOf(covariance, goal, values) + SPARE, false);
  if (!found) return undefined;
  const rotation = yield* rotationBy(covariance, goal, found);
  const values = found.values.subarray(0, rotation.kept);
  const solve: Factor['solve'] = ({ hi }, start) => ready(widen(values.map((value, i) => hi[start + i] / value)));
  return {
    ...rotation,
    block: { dependent: [], rounding: 0, solve },
    leak: largestMagnitude(values.map((value, i) => value * found.errors[i])),
  };
}

/** Resolves every variance, and forms B in wide arithmetic. Undefined if the Moments are too coarse for that. */
export function* gradedRotation(covariance: Covariance, goal: PcrGoal): Steps<Rotation | undefined> {
  const wanted = (values: Float64Array) => countOf(covariance, goal, values) + SPARE;
  const found = yield* decomposeGraded(covariance, MARGIN * goal.tolerance, wanted);
  if (!found) return undefined;
  const rotation = yield* rotationBy(covariance, goal, found);
  const { kept } = rotation;
  const vectors = found.vectors.subarray(0, kept * covariance.varying.length);
  // A row's rounding is a share of its own variance, so the triangle that is read must come from the smaller ones.
  const projected = kept ? yield* transpose(yield* covariance.project(vectors), kept) : vectors;
  const block = yield* cholesky(projected, kept, kept);
  return block && { ...rotation, block, leak: 0 };
}
