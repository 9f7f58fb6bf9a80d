// Block iteration on Xᵀ(XW). Each pass multiplies the current residuals, and earlier blocks stay in the search
// space. That makes it a block Krylov method, which needs far fewer passes than iterating one block alone.

import { clamp, relative, roundUp } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import type { Job } from '../job/job.js';
import { combineRows, dotRows, largestMagnitude, rowOf } from '../linalg/dense.js';
import { eigen } from '../linalg/eigen.js';
import { orthonormalize } from '../linalg/orthonormalize.js';
import type { CovarianceOperator } from './operator.js';
import { countInRange, type Iterated, judgeRitz, type RitzPairs, ritzPairs } from './ritz.js';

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

/** The kernels work in fours, and the spare vectors show the gap after the wanted ones. */
export function blockSize(count: number, size: number): number {
  return Math.min(size, roundUp(count + 2, 4));
}

function fillFrom(values: Float64Array, source: () => number): void {
  for (let i = 0; i < values.length; i++) values[i] = source();
}

/** An orthonormal basis, its images under C, and their dot products. */
class SearchSpace {
  dimension = 0;
  projected: Float64Array = new Float64Array(0);
  private allBasis: Float64Array = new Float64Array(0);
  private allImages: Float64Array = new Float64Array(0);

  constructor(
    private readonly size: number,
    readonly capacity: number,
  ) {}

  get basis(): Float64Array {
    return this.allBasis.subarray(0, this.dimension * this.size);
  }

  get images(): Float64Array {
    return this.allImages.subarray(0, this.dimension * this.size);
  }

  *extend(block: Float64Array, images: Float64Array): Steps<void> {
    const { size, dimension: before, projected: old } = this;
    const added = block.length / size;
    const dimension = before + added;
    // A good start needs only its first block, and fresh memory is dear.
    if (before === 0) [this.allBasis, this.allImages] = [block, images];
    else {
      this.allBasis = this.withRoom(this.allBasis);
      this.allImages = this.withRoom(this.allImages);
      this.allBasis.set(block, before * size);
      this.allImages.set(images, before * size);
    }
    this.dimension = dimension;
    const columns = yield* dotRows(this.basis, images, size);
    this.projected = new Float64Array(dimension * dimension);
    for (let i = 0; i < dimension; i++) {
      if (i < before) this.projected.set(rowOf(old, i, before), i * dimension);
      for (let j = Math.max(0, i - before); j < added; j++) {
        this.projected[i * dimension + before + j] = columns[i * added + j];
        this.projected[(before + j) * dimension + i] = columns[i * added + j];
      }
    }
  }

  /** Keeps the best `dimension` directions. */
  *shrink(dimension: number): Steps<void> {
    const { values, vectors } = yield* eigen(this.projected, this.dimension, () => dimension);
    this.allBasis.set(yield* combineRows(vectors, this.basis, this.dimension));
    this.allImages.set(yield* combineRows(vectors, this.images, this.dimension));
    this.dimension = dimension;
    this.projected = new Float64Array(dimension * dimension);
    for (let i = 0; i < dimension; i++) this.projected[i * dimension + i] = values[i];
  }

  private withRoom(vectors: Float64Array): Float64Array {
    if (vectors.length === this.capacity * this.size) return vectors;
    const all = new Float64Array(this.capacity * this.size);
    all.set(vectors);
    return all;
  }
}

export async function iterateSubspace(operator: CovarianceOperator, job: Job, plan: IterationPlan): Promise<Iterated> {
  const { size } = operator;
  const { range, start, maxIterations, random } = plan;
  const block = blockSize(plan.count, size);
  const space = new SearchSpace(
    size,
    Math.min(size, clamp(Math.floor(2 ** 21 / size), 3 * block, Math.max(6 * block, 64))),
  );
  // The first pass gives one of its columns to the means.
  let next: Float64Array = new Float64Array(Math.min(size, Math.max(block - 1, plan.count + 1)) * size);
  next.set(start.subarray(0, next.length));
  fillFrom(next.subarray(start.length), random);
  next = await job.run(orthonormalize(next, space.basis, size));

  let best = { residual: Number.POSITIVE_INFINITY, iteration: 0 };
  let previous = 0;
  for (let iteration = 1; ; iteration++) {
    await job.run(space.extend(next, await operator.times(next)));
    const pairs = await job.run(
      ritzPairs(space.basis, space.images, space.projected, size, Math.min(block, space.dimension)),
    );
    const count = countInRange(pairs.values, plan.count, range);
    const residual = relative(largestMagnitude(pairs.residualNorms.subarray(0, count)), pairs.values[0]);
    const objective = pairs.values.subarray(0, count).reduce((sum, value) => sum + value, 0);
    job.report({ phase: 'iterate', iteration, objective, residual });

    if (residual < best.residual / 2) best = { residual, iteration };
    const noise = operator.rounding * (1 + relative(operator.outside, Math.sqrt(Math.abs(pairs.values[0]))));
    const atNoise = residual < operator.rounding / 8 || (residual < 30 * noise && iteration > best.iteration + 4);
    // A check in f32 adds noise of its own, so that precision aims lower. Rough work can stop a step early, because
    // its successor starts from the images, which are one step further on.
    const own = pairs.residualNorms
      .subarray(0, count)
      .reduce((worst, size, k) => Math.max(worst, size / pairs.values[k]), 0);
    const met = operator.rough
      ? own * Math.min(1, (2 * residual) / previous) <= job.tolerance
      : judgeRitz(operator, pairs, count).error <= job.tolerance && (!operator.usedF32 || own < job.tolerance / 3);
    previous = residual;
    const result = { pairs, count, iterations: iteration };
    // Random vectors can look converged because they barely overlap a component. A second pass would find it.
    const tested = iteration > 1 || start.length > 0;
    if ((met && tested) || atNoise || iteration >= maxIterations || space.dimension === size) return result;

    if (space.capacity < size && space.dimension + block > space.capacity)
      await job.run(space.shrink(Math.max(2 * block, space.capacity >> 1)));
    const directions = (await plan.corrections?.(pairs, count)) ?? pairs.residuals;
    next = (await job.run(orthonormalize(directions, space.basis, size))).subarray(0, (size - space.dimension) * size);
    if (next.length === 0) return result;
  }
}
