// What the subspace solver asks of the place where its vectors lie: the host's memory, or a GPU's.

import { clamp, roundUp } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { rowOf } from '../linalg/dense.js';
import { eigen } from '../linalg/eigen.js';
import type { RitzPairs, RitzValues } from './ritz.js';

export interface IterationPlan {
  readonly count: number;
  /** Variances under this share of the largest are left for later, when the larger ones have been deflated. */
  readonly range: number;
  /** Vectors to begin from, which may be fewer than needed. */
  readonly start: Float64Array;
  readonly maxIterations: number;
  readonly random: () => number;
  /** Better directions for the subspace solver to add than the pairs' residuals. */
  readonly corrections?: (pairs: RitzPairs, count: number) => Promise<Float64Array>;
}

export interface SearchSpace<Pairs extends RitzValues> {
  /** Multiplies the newest directions by C, and gives the best pairs that the space then holds. */
  improve(): Promise<Pairs>;
  /** Whether the first `count` pairs are good enough. `residual` is the largest of theirs, over its value. */
  meets(pairs: Pairs, count: number, residual: number): boolean;
  /** Adds the directions in which the pairs fall short. Returns false if there are none. */
  widen(pairs: Pairs, count: number): Promise<boolean>;
}

/** The kernels work in fours, and the spare vectors show the gap after the wanted ones. */
export function blockSize(count: number, size: number): number {
  return Math.min(size, roundUp(count + 2, 4));
}

function fillFrom(values: Float64Array, source: () => number): void {
  for (let i = 0; i < values.length; i++) values[i] = source();
}

/** The plan's own, and then random ones. They are `stride` apart, with zeros between. */
export function startingVectors({ start, random }: IterationPlan, count: number, size: number, stride = size) {
  const vectors = new Float64Array(count * stride);
  for (let k = 0; k < count; k++) {
    const vector = vectors.subarray(k * stride, k * stride + size);
    if (k * size < start.length) vector.set(rowOf(start, k, size));
    else fillFrom(vector, random);
  }
  return vectors;
}

/** VCVᵀ, for an orthonormal basis V that grows by a block at a time. */
export class Projection {
  dimension = 0;
  matrix: Float64Array = new Float64Array(0);
  readonly block: number;
  /** The most vectors that V may have. */
  readonly capacity: number;
  /** Those that it keeps when it has to shrink. */
  readonly kept: number;

  constructor(count: number, size: number) {
    this.block = blockSize(count, size);
    this.capacity = Math.min(size, clamp(Math.floor(2 ** 21 / size), 3 * this.block, Math.max(6 * this.block, 64)));
    this.kept = Math.max(2 * this.block, this.capacity >> 1);
  }

  get isFull(): boolean {
    return this.dimension + this.block > this.capacity;
  }

  /** `columns` has a row for each vector of V, with its dot products with the images of the `added` last ones. */
  extend(columns: Float64Array, added: number): void {
    const { dimension: before, matrix: old } = this;
    const dimension = before + added;
    const matrix = new Float64Array(dimension * dimension);
    for (let i = 0; i < dimension; i++) {
      if (i < before) matrix.set(rowOf(old, i, before), i * dimension);
      for (let j = Math.max(0, i - before); j < added; j++)
        matrix[i * dimension + before + j] = matrix[(before + j) * dimension + i] = columns[i * added + j];
    }
    [this.dimension, this.matrix] = [dimension, matrix];
  }

  /** Keeps the best directions, and returns them as combinations of the old V. */
  *shrink(): Steps<Float64Array> {
    const { kept } = this;
    const { values, vectors } = yield* eigen(this.matrix, this.dimension, () => kept);
    [this.dimension, this.matrix] = [kept, new Float64Array(kept * kept)];
    for (let i = 0; i < kept; i++) this.matrix[i * kept + i] = values[i];
    return vectors;
  }
}
