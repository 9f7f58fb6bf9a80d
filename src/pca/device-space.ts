// A search space in a GPU's memory, by the block Lanczos method. Its rows are an orthonormal basis V, and after that the
// remainders R: what the images of V's last block have outside V. Every residual is a combination of R, and R made
// orthonormal is the next block. The host sees only their dot products, from which it chooses the combinations.

import type { DeviceVectors, Region } from '../backend/backend.js';
import { KEPT_BYTES } from '../backend/webgpu/store.js';
import { tabulate } from '../base/floats.js';
import { clamp, EPSILON_64, powerOfTwoBelow } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import type { Job } from '../job/job.js';
import { addScaled, combineRows, dot, dotRows, rowOf, sumOfProducts, transpose } from '../linalg/dense.js';
import { eigen, eigenRounding } from '../linalg/eigen.js';
import type { CovarianceOperator } from './operator.js';
import type { RitzValues } from './ritz.js';
import { type IterationPlan, Projection, type SearchSpace, startingVectors } from './search-space.js';

/** Shorter vectors cost the host less than the dispatches that would replace its work. */
const LEAST_SIZE = 512;
/** Each round of making R orthonormal resolves 7 more digits. What is still dependent after these is dropped. */
const MOST_ROUNDS = 4;
/** The share of the tolerance that residuals may take. In a cluster they count fourfold, and rounding needs the rest. */
const RESIDUAL_SHARE = 1 / 8;

export interface DevicePairs extends RitzValues {
  /** Each pair's vector, as a combination of V. */
  readonly combinations: Float64Array;
}

/** The dot products of R with V, which are only roundings, and with itself. */
interface Remainders {
  readonly count: number;
  readonly overlaps: Float64Array;
  /** Of R less those parts along V. */
  readonly gram: Float64Array;
  /** Of R's rows. */
  readonly lengths: Float64Array;
}

/** The memory's parts, by their rows and columns. */
function layOut<Name extends string>(shapes: Record<Name, [number, number]>) {
  const regions = {} as Record<Name, Region>;
  let at = 0;
  for (const name in shapes) {
    const [rows, cols] = shapes[name];
    regions[name] = { at, rows, cols };
    at += rows * cols;
  }
  return { regions, values: at };
}

function layoutFor({ block, capacity, kept }: Projection, width: number, corrections: number) {
  const rows = capacity + block;
  return layOut({
    before: [1, width],
    after: [1, width],
    left: [corrections, width],
    right: [corrections, width],
    vectors: [rows, width],
    spare: [kept, width],
    small: [kept, rows],
  });
}

const rowsOf = ({ at, cols }: Region, first: number, rows: number): Region => ({ at: at + first * cols, rows, cols });

/** From the dot products of each of R's `count` rows with V and R. */
function* remaindersFrom(products: Float64Array, count: number): Steps<Remainders> {
  const cols = products.length / count;
  const dimension = cols - count;
  const part = (first: number, length: number) =>
    tabulate(count * length, (at) => products[Math.floor(at / length) * cols + first + (at % length)]);
  const [overlaps, gram] = [part(0, dimension), part(dimension, count)];
  const lengths = tabulate(count, (k) => Math.sqrt(gram[k * (count + 1)]));
  if (dimension > 0) addScaled(gram, yield* dotRows(overlaps, overlaps, dimension), -1);
  return { count, overlaps, gram, lengths };
}

/** Of a combination of R. Where its terms cancel, this is the most that rounding could hide. */
function lengthOf(weights: Float64Array, { count, gram, lengths }: Remainders): number {
  const square = weights.reduce((sum, weight, k) => sum + weight * dot(weights, rowOf(gram, k, count)), 0);
  return Math.sqrt(Math.max(square, EPSILON_64 * sumOfProducts(weights, lengths) ** 2));
}

/**
 * Combinations of V and R that are orthonormal and span what R adds to V, if the least of `squares` is well above
 * rounding. Those are the eigenvalues of the Gram matrix of R's rows at unit length, and there is a row for each.
 */
function* orthonormalCombinations({ count, overlaps, gram, lengths }: Remainders) {
  const units = lengths.map((length) => length && 1 / length);
  const scaled = gram.map((value, at) => value * units[at % count] * units[Math.floor(at / count)]);
  const { values: squares, vectors } = yield* eigen(scaled, count, () => count);
  const roots = squares.map((square) => Math.sqrt(Math.max(square, count * eigenRounding(count))));
  const own = vectors.map((value, at) => (value * units[at % count]) / roots[Math.floor(at / count)]);
  const along = yield* combineRows(own, overlaps, count);
  const dimension = overlaps.length / count;
  const cols = dimension + count;
  const combinations = tabulate(count * cols, (at) => {
    const [k, j] = [Math.floor(at / cols), at % cols];
    return j < dimension ? -along[k * dimension + j] : own[k * count + j - dimension];
  });
  return { squares, combinations };
}

export class DeviceSpace implements SearchSpace<DevicePairs> {
  /** The rows that follow V: a block that has no images yet, or else R. */
  private added: number;
  private remainders!: Remainders;

  private constructor(
    private readonly operator: CovarianceOperator,
    private readonly job: Job,
    private readonly device: DeviceVectors,
    private readonly projection: Projection,
    private readonly regions: ReturnType<typeof layoutFor>['regions'],
    /** C is divided by this, so that the squares of its images stay in range. */
    private readonly unit: number,
  ) {
    this.added = projection.block;
  }

  /** Undefined if the work is better left to the host. */
  static async open(operator: CovarianceOperator, job: Job, plan: IterationPlan): Promise<DeviceSpace | undefined> {
    const { size, design, route } = operator;
    const projection = new Projection(plan.count, size);
    // Keeping far larger components out of the images takes the host's repeated `separate`.
    if (!route.onGpu || operator.deflatedCount > 0) return undefined;
    if (size < Math.max(LEAST_SIZE, projection.capacity + projection.block)) return undefined;
    // Rows that cannot stay would go up once more for the means, and to no end.
    if (4 * design.data.rows * design.width > KEPT_BYTES) return undefined;
    // Its pass also sets `operator.rounding`, which the device's own passes leave as it is.
    await operator.measureColumns();
    const unit = powerOfTwoBelow(operator.totalVariance) || 1;
    const terms = operator.terms(unit);
    const { regions, values } = layoutFor(projection, design.width, terms.left.length / design.width);
    const device = await operator.deviceVectors(values);
    if (!device) return undefined;
    for (const name of ['before', 'after', 'left', 'right'] as const)
      await device.matrices.write(regions[name], terms[name]);
    await device.matrices.write(regions.vectors, startingVectors(plan, projection.block, size, design.width));
    const space = new DeviceSpace(operator, job, device, projection, regions, unit);
    await space.measure(0);
    await space.widen();
    return space;
  }

  async improve(): Promise<DevicePairs> {
    const { operator, job, device, projection, added, unit } = this;
    const { matrices } = device;
    const { before, after, left, right, vectors, small } = this.regions;
    const dimension = projection.dimension + added;
    const [basis, block] = [rowsOf(vectors, 0, dimension), rowsOf(vectors, dimension - added, added)];
    const images = rowsOf(vectors, dimension, added);
    const [along, overlaps] = [right.rows, dimension].map((cols) => ({ at: small.at, rows: added, cols }));
    matrices.combineRows(images, { base: block, factors: before });
    await device.gramTimes(images, job);
    matrices.dotRows(along, block, right);
    matrices.combineRows(images, { base: images, factors: after, less: [along, left] });
    matrices.dotRows(overlaps, images, basis);
    matrices.combineRows(images, { base: images, less: [overlaps, basis] });
    const products = await this.measure(dimension, added * dimension);
    operator.countPass();
    projection.extend(await job.run(transpose(products, dimension)), added);

    const count = Math.min(projection.block, dimension);
    const { values, vectors: combinations } = await job.run(eigen(projection.matrix, dimension, () => count));
    const residualOf = (k: number) => lengthOf(rowOf(combinations, k, dimension).subarray(-added), this.remainders);
    return {
      values: tabulate(count, (k) => unit * values[k]),
      residualNorms: tabulate(count, (k) => unit * residualOf(k)),
      combinations,
    };
  }

  meets(_pairs: DevicePairs, _count: number, residual: number): boolean {
    return residual <= RESIDUAL_SHARE * this.job.tolerance;
  }

  async widen(): Promise<boolean> {
    const { operator, job, projection } = this;
    const { dimension } = projection;
    // A block is orthonormal to about one rounding over its least square, which must not add to the products' errors.
    const least = clamp((16 * EPSILON_64) / operator.rounding, 1e-8, 1 / 4);
    for (let round = 1; ; round++) {
      const { squares, combinations } = await job.run(orthonormalCombinations(this.remainders));
      const [terms, sound] = [dimension + this.added, squares.filter((square) => square > least).length];
      if (round === MOST_ROUNDS) this.added = sound;
      if (this.added === 0) return false;
      await this.replace(dimension, combinations.subarray(0, this.added * terms), terms);
      if (this.added === sound) break;
      await this.measure(dimension);
    }
    if (projection.isFull) await this.shrink();
    return true;
  }

  /** The pairs' vectors, end to end. This frees the space's memory, which otherwise lasts as long as the operator's. */
  async finish({ combinations }: DevicePairs): Promise<Float64Array> {
    const { size } = this.operator;
    const combined = await this.combine(combinations, this.projection.dimension);
    const vectors = await this.device.matrices.read(combined);
    this.device.matrices.dispose();
    for (let k = 1; k < combined.rows; k++) vectors.copyWithin(k * size, k * combined.cols, k * combined.cols + size);
    return vectors.subarray(0, combined.rows * size);
  }

  /** Takes the dot products of the rows after `dimension`. The same readback returns the first `earlier` small values. */
  private async measure(dimension: number, earlier = 0): Promise<Float64Array> {
    const { added: count, device, job } = this;
    const { vectors, small } = this.regions;
    const cols = dimension + count;
    const products = { at: small.at + earlier, rows: count, cols };
    device.matrices.dotRows(products, rowsOf(vectors, dimension, count), rowsOf(vectors, 0, cols));
    const all = await device.matrices.read({ at: small.at, rows: 1, cols: earlier + count * cols });
    this.remainders = await job.run(remaindersFrom(all.subarray(earlier), count));
    return all.subarray(0, earlier);
  }

  /** Leaves combinations of the first `terms` rows in the spare ones. They come out negated, which changes no span. */
  private async combine(combinations: Float64Array, terms: number): Promise<Region> {
    const { matrices } = this.device;
    const { vectors, spare, small } = this.regions;
    const weights = { at: small.at, rows: combinations.length / terms, cols: terms };
    const combined = rowsOf(spare, 0, weights.rows);
    await matrices.write(weights, combinations);
    matrices.combineRows(combined, { less: [weights, rowsOf(vectors, 0, terms)] });
    return combined;
  }

  /** The same, in place of the rows from `first` on. */
  private async replace(first: number, combinations: Float64Array, terms: number): Promise<void> {
    const base = await this.combine(combinations, terms);
    this.device.matrices.combineRows(rowsOf(this.regions.vectors, first, base.rows), { base });
  }

  /** The best directions of V take its place, and the next block moves up behind them. */
  private async shrink(): Promise<void> {
    const { projection, added, device, job } = this;
    const { dimension, kept } = projection;
    const { vectors, spare } = this.regions;
    await this.replace(0, await job.run(projection.shrink()), dimension);
    // Its two places may overlap.
    const between = rowsOf(spare, 0, added);
    device.matrices.combineRows(between, { base: rowsOf(vectors, dimension, added) });
    device.matrices.combineRows(rowsOf(vectors, kept, added), { base: between });
  }
}
