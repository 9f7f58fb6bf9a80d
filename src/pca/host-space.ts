// A search space in the host's memory: an orthonormal basis, and its images under C.

import type { Steps } from '../base/steps.js';
import type { Job } from '../job/job.js';
import { combineRows, dotRows } from '../linalg/dense.js';
import { orthonormalize } from '../linalg/orthonormalize.js';
import type { CovarianceOperator } from './operator.js';
import { judgeRitz, type RitzPairs, ritzPairs } from './ritz.js';
import { type IterationPlan, Projection, type SearchSpace, startingVectors } from './search-space.js';

export class HostSpace implements SearchSpace<RitzPairs> {
  private readonly projection: Projection;
  private allBasis: Float64Array = new Float64Array(0);
  private allImages: Float64Array = new Float64Array(0);
  /** Orthonormal directions that have no images yet. */
  private next: Float64Array = new Float64Array(0);

  private constructor(
    private readonly operator: CovarianceOperator,
    private readonly job: Job,
    private readonly plan: IterationPlan,
  ) {
    this.projection = new Projection(plan.count, operator.size);
  }

  static async open(operator: CovarianceOperator, job: Job, plan: IterationPlan): Promise<HostSpace> {
    const { size } = operator;
    const space = new HostSpace(operator, job, plan);
    // The first pass gives one of its columns to the means.
    const count = Math.min(size, Math.max(space.projection.block - 1, plan.count + 1));
    await space.admit(startingVectors(plan, count, size));
    return space;
  }

  async improve(): Promise<RitzPairs> {
    const { operator, job, next } = this;
    await job.run(this.extend(next, await operator.times(next)));
    const { matrix, block, dimension } = this.projection;
    return job.run(ritzPairs(this.basis, this.images, matrix, operator.size, Math.min(block, dimension)));
  }

  meets(pairs: RitzPairs, count: number, residual: number): boolean {
    const { operator, job } = this;
    // A check in f32 adds noise of its own, so that precision aims lower.
    const leavesRoom = !operator.usedF32 || residual < job.tolerance / 3;
    return leavesRoom && judgeRitz(operator, pairs, count).error <= job.tolerance;
  }

  async widen(pairs: RitzPairs, count: number): Promise<boolean> {
    const { projection, operator, job, plan } = this;
    if (projection.dimension === operator.size) return false;
    if (projection.capacity < operator.size && projection.isFull) await job.run(this.shrink());
    await this.admit((await plan.corrections?.(pairs, count)) ?? pairs.residuals);
    return this.next.length > 0;
  }

  private get basis(): Float64Array {
    return this.allBasis.subarray(0, this.projection.dimension * this.operator.size);
  }

  private get images(): Float64Array {
    return this.allImages.subarray(0, this.projection.dimension * this.operator.size);
  }

  private async admit(directions: Float64Array): Promise<void> {
    const { size } = this.operator;
    const room = (size - this.projection.dimension) * size;
    this.next = (await this.job.run(orthonormalize(directions, this.basis, size))).subarray(0, room);
  }

  private *extend(block: Float64Array, images: Float64Array): Steps<void> {
    const { size } = this.operator;
    const filled = this.basis.length;
    // A good start needs only its first block, and fresh memory is dear.
    if (filled === 0) [this.allBasis, this.allImages] = [block, images];
    else {
      this.allBasis = this.withRoom(this.allBasis);
      this.allImages = this.withRoom(this.allImages);
      this.allBasis.set(block, filled);
      this.allImages.set(images, filled);
    }
    const columns = yield* dotRows(this.allBasis.subarray(0, filled + block.length), images, size);
    this.projection.extend(columns, block.length / size);
  }

  private *shrink(): Steps<void> {
    const { basis, images, projection } = this;
    const { dimension } = projection;
    const best = yield* projection.shrink();
    this.allBasis.set(yield* combineRows(best, basis, dimension));
    this.allImages.set(yield* combineRows(best, images, dimension));
  }

  private withRoom(vectors: Float64Array): Float64Array {
    const length = this.projection.capacity * this.operator.size;
    if (vectors.length === length) return vectors;
    const all = new Float64Array(length);
    all.set(vectors);
    return all;
  }
}
