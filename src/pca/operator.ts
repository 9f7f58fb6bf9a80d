import type { DeviceVectors, GramOperator, ProductPass } from '../backend/backend.js';
import { cpuGramOperator } from '../backend/cpu/products.js';
import { checkMagnitudes, type Design, unitScale } from '../backend/design.js';
import type { Precision } from '../backend/diagnostics.js';
import { rangesOf } from '../backend/placement.js';
import { tabulate } from '../base/floats.js';
import { FEW_ROUNDINGS } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { Wide } from '../base/wide.js';
import type { Job } from '../job/job.js';
import { addScaled, dot, norm, normOfProducts, rowOf, scaleEach, scaleInPlace } from '../linalg/dense.js';
import { differs } from '../moments/constants.js';
import type { Route } from '../routing/route.js';
import { PROBES, probesOutside, separate, sizeOutside } from './complement.js';
import { type Columns, columnFactors, type PcaGoal, rankFloors, scaledDeviations, totalVariance } from './spectrum.js';

/** Vectors in one pass of the GPU, whose buffers are sized for it. */
const GPU_VECTORS = 64;

/** What the first pass finds out about the columns. */
interface Survey {
  readonly columns: Columns;
  /** What each column is multiplied by, which is 0 for one that is constant but for rounding. Undefined for 1s. */
  readonly factors?: Float64Array;
  /** Of the scaled columns. */
  readonly deviations: Float64Array;
  /** The means, less the design's shift. */
  readonly offset: Float64Array;
  /** Each scaled column's root mean square about the shift. */
  readonly sizes: Float64Array;
  /** The offsets, scaled. */
  readonly distances: Float64Array;
  /** The root mean square of each scaled column's errors. */
  readonly valueErrors: Float64Array;
  readonly weight: number;
}

/** The map v ↦ after∘ZᵀZ(before∘v) − Σₖ leftₖ(rightₖ·v), on vectors that have a 0 for Z's column of ones. */
export type OperatorTerms = Record<'before' | 'after' | 'left' | 'right', Float64Array>;

/** Mean products about the shift exceed those about the means by offset·offsetᵀ. */
function removeOffset(
  image: Float64Array,
  sums: Float64Array,
  perWeight: number,
  offset: Float64Array,
  along: number,
): void {
  for (let j = 0; j < image.length; j++) image[j] = sums[j] * perWeight - offset[j] * along;
}

/**
 * The covariance C of the scaled columns as a map v ↦ Xᵀ(Xv)/n, less any components that have been deflated.
 * C itself is never formed.
 */
export class CovarianceOperator {
  readonly size: number;
  /** The arithmetic of the last product. */
  precision: Precision = 'f64';
  /** Whether any product since this was last cleared was in f32. */
  usedF32 = false;
  /** Whether the CPU works in f32 for now, to find starting vectors for float64. */
  rough = false;
  /** The norm of the columns' deviations outside the deflated components, or 0 if there are none. */
  outside = 0;
  private deflated: Float64Array = new Float64Array(0);
  private survey?: Survey;
  private onCpu?: GramOperator;
  private pass?: ProductPass;
  private resident?: GramOperator;
  private recenterings = 0;
  private readonly gpuVectors: number;

  constructor(
    readonly design: Design,
    readonly route: Route,
    readonly job: Job,
    private readonly goal: Pick<PcaGoal, 'center' | 'scale'>,
    maxVectors: number,
  ) {
    this.size = design.features;
    this.gpuVectors = Math.min(maxVectors + 1, GPU_VECTORS);
  }

  /** Known once `times` has run. */
  get columns(): Columns {
    return (this.survey as Survey).columns;
  }

  /** What the columns are multiplied by, which is 0 for those that do not vary. */
  get factors(): Float64Array {
    const { columns, goal } = this;
    return columnFactors(columns, goal.scale).map((factor, j) => (columns.variance[j] > 0 ? factor : 0));
  }

  get totalVariance(): number {
    return totalVariance(this.columns, this.goal.scale);
  }

  get deflatedCount(): number {
    return this.deflated.length / this.size;
  }

  /** The sum of the rows' weights, in the design's unit. */
  get weight(): number {
    return (this.survey as Survey).weight;
  }

  /** Finds the columns' means and variances, unless a pass has. */
  async measureColumns(): Promise<void> {
    if (!this.survey) await this.wholeTimes(new Float64Array(0));
  }

  /** C times each of the vectors, which lie end to end. */
  async times(vectors: Float64Array): Promise<Float64Array> {
    if (this.deflated.length === 0) return this.wholeTimes(vectors);
    return this.separated(await this.wholeTimes(await this.separated(vectors.slice())));
  }

  /** From now on, leaves out these components, which must be orthonormal images under C. */
  async deflate(components: Float64Array): Promise<void> {
    this.deflated = components;
    this.recenter();
    const { deviations } = this.survey as Survey;
    this.outside = await this.job.run(sizeOutside(components, deviations));
  }

  /** Whether the rank rule finds every direction outside the deflated components dependent. Takes a pass. */
  async isNull(): Promise<boolean> {
    const { columns, goal } = this;
    const floors = rankFloors(columns, goal.scale);
    const sizes = floors.map((floor, j) => columns.variance[j] && 1 / floor);
    const probes = await this.job.run(probesOutside(this.deflated, (this.survey as Survey).deviations, sizes));
    return Math.abs(dot(probes, await this.times(probes))) <= PROBES / 2;
  }

  /** Moves the shift to the means. Directions of little variance would otherwise lose it in the centring. */
  recenter(): void {
    const { design, size } = this;
    const { offset, distances, factors } = this.survey as Survey;
    const mean = new Wide();
    for (let j = 0; j < size; j++) {
      mean.set(design.shift[j]).add(offset[j]);
      [design.shift[j], offset[j], distances[j]] = [mean.hi, mean.lo, mean.lo * (factors?.[j] ?? 1)];
    }
    this.dispose();
  }

  /** Counts a pass over the rows that was made without this operator. */
  countPass(): void {
    this.route.passes++;
  }

  /** Memory for so many values beside the rows, if a pass has left those on a GPU that has room. */
  async deviceVectors(values: number): Promise<DeviceVectors | undefined> {
    return this.resident?.deviceVectors?.(values, this.job);
  }

  /** C/unit, in the parts by which a GPU applies it. */
  terms(unit: number): OperatorTerms {
    const { design, size, goal } = this;
    const { width } = design;
    const { factors, offset, weight } = this.survey as Survey;
    const before = tabulate(width, (j) => (j < size ? (factors?.[j] ?? 1) : 0));
    // Without centring, the means' own products go back in.
    const [left, right] = [0, 1].map(() => new Float64Array((goal.center ? 1 : 2) * width));
    for (let j = 0; j < size; j++) {
      right[j] = before[j] * offset[j];
      if (!goal.center) right[width + j] = before[j] * (offset[j] + design.shift[j]);
    }
    for (let at = 0; at < right.length; at++) left[at] = right[at] / (at < width ? unit : -unit);
    return { before, after: scaleInPlace(before.slice(), 1 / weight / unit), left, right };
  }

  /** Takes the deflated components out of the vectors, in place. */
  separated(vectors: Float64Array): Promise<Float64Array> | Float64Array {
    return this.job.run(separate(vectors, this.deflated, (this.survey as Survey).deviations));
  }

  private async wholeTimes(vectors: Float64Array): Promise<Float64Array> {
    const { size, design, goal } = this;
    const { width } = design;
    if (goal.scale && vectors.length > 0) await this.measureColumns();
    const count = vectors.length / size;
    const known = this.survey;
    // The first pass also multiplies by the column of ones, which gives the means.
    const padded = new Float64Array((count + (known ? 0 : 1)) * width);
    for (let k = 0; k < count; k++) {
      padded.set(rowOf(vectors, k, size), k * width);
      if (known?.factors) scaleEach(padded.subarray(k * width, k * width + size), known.factors);
    }
    if (!known) padded[padded.length - 1] = 1;
    const products = await this.gramTimes(padded);
    if (!known && !(await this.job.run(this.takeSurvey(rowOf(products, count, width)))))
      return this.wholeTimes(vectors);
    const { factors, offset, weight } = this.survey as Survey;
    if (!known && factors && count > 0) return this.wholeTimes(vectors);

    const mean = goal.center ? undefined : offset.map((distance, j) => distance + design.shift[j]);
    // Each image is shorter than its product, and can take its place. Fresh memory costs more than this arithmetic.
    const images = products.subarray(0, vectors.length);
    for (let k = 0; k < count; k++) {
      const [vector, image] = [rowOf(padded, k, width), rowOf(images, k, size)];
      removeOffset(image, rowOf(products, k, width), 1 / weight, offset, dot(offset, vector));
      if (mean) addScaled(image, mean, dot(mean, vector));
      if (factors) scaleEach(image, factors);
    }
    return images;
  }

  /** The error that the last pass's rounding may have left in `value`, its vᵀCv. */
  roundingOf(vector: Float64Array, value: number): number {
    const { rounding } = this.pass as ProductPass;
    const { sizes, valueErrors, distances } = this.survey as Survey;
    const inherited = normOfProducts(vector, valueErrors);
    const score = rounding * normOfProducts(vector, sizes) + 4 * inherited;
    // Centring subtracts the square of this, and the means have errors of their own.
    const centering = Math.abs(dot(distances, vector));
    return (rounding * (value + centering ** 2) + score * (Math.sqrt(value) + 3 * centering + score)) / 2;
  }

  /** The error that rounding may hide in the residual of a pair with this value, where the largest is `top`. */
  unseenResidual(value: number, top: number): number {
    const { sizes, distances } = this.survey as Survey;
    const { rounding, outside } = this;
    // In f32 a fresh product checks the pairs. Its noise is their own, and shows little along larger components.
    const products = this.usedF32 ? (Math.sqrt(top) * Math.sqrt(Math.abs(value))) / 4 : top / 1.5;
    // No second product would show the means' errors, which they all share.
    const centering = outside ? 0 : (norm(distances) * norm(sizes)) / 4;
    return rounding * (products + centering + (outside * Math.sqrt(top)) / 2);
  }

  /** The relative error of one dot product in the last pass. */
  get rounding(): number {
    return this.pass?.rounding ?? 0;
  }

  /** Goes on in the route's next arithmetic, and forgets the means and components that a coarser one gave. */
  leaveF32(): void {
    this.dispose();
    this.survey = undefined;
    this.deflated = new Float64Array(0);
    this.outside = 0;
    this.usedF32 = this.rough = false;
  }

  dispose(): void {
    this.resident?.dispose();
    this.resident = this.onCpu = undefined;
  }

  private async gramTimes(vectors: Float64Array): Promise<Float64Array> {
    const { design, route, job, gpuVectors } = this;
    const products = await route.run(async (backend) => {
      if (!route.onGpu) return this.gramTimesOnCpu(vectors);
      this.resident ??= backend.gramOperator(design, gpuVectors, true);
      const all = new Float64Array(vectors.length);
      for (let at = 0; at < vectors.length; at += gpuVectors * design.width) {
        const pass = await this.resident.times(vectors.subarray(at, at + gpuVectors * design.width), job);
        all.set(pass.products, at);
        this.pass = pass;
      }
      return all;
    });
    this.precision = this.rough ? 'f32' : route.backend.productPrecision;
    this.usedF32 ||= this.precision !== 'f64';
    route.passes++;
    if (job.due) await job.pause();
    return products;
  }

  private async gramTimesOnCpu(vectors: Float64Array): Promise<Float64Array> {
    const { design, job } = this;
    if (this.resident) this.dispose();
    this.onCpu ??= cpuGramOperator(design, this.rough ? 'f32' : 'f64');
    const pass = await this.onCpu.times(vectors, job);
    this.pass = pass;
    // Data whose range is past f32 goes to float64 at once.
    const inRange = (peak: number, j: number) =>
      peak === 0 || Math.abs(Math.log2(peak * unitScale(design.spread[j]))) < 40;
    if (!this.rough || this.survey || pass.peak.every(inRange)) return pass.products;
    this.rough = false;
    this.dispose();
    return this.gramTimesOnCpu(vectors);
  }

  /** Returns false, having moved the shift, if the means lie so far from it that centring would cancel digits. */
  private *takeSurvey(sums: Float64Array): Steps<boolean> {
    const { design, size, goal } = this;
    const { count, energy, peak, valueError } = this.pass as ProductPass;
    checkMagnitudes(design, peak);
    const weight = energy[design.width - 1];
    const offset = sums.subarray(0, size).map((sum) => sum / weight);
    const spread = offset.map((distance, j) => Math.max(energy[j] / weight - distance ** 2, 0));
    const [mean, meanLo] = [new Float64Array(size), new Float64Array(size)];
    const value = new Wide();
    const wideMean = { hi: mean, lo: meanLo };
    for (let j = 0; j < size; j++) value.set(design.shift[j]).add(offset[j]).store(wideMean, j);
    if (this.recenterings < 3 && offset.some((distance, j) => distance ** 2 > 16 * spread[j])) {
      this.recenterings++;
      design.shift.set(mean);
      this.dispose();
      return false;
    }
    const isRounding = (square: number, j: number) =>
      square > 0 && Math.sqrt(square) <= FEW_ROUNDINGS * Math.abs(mean[j]);
    const weighted = !!design.data.weights;
    const ranges = weighted && spread.some(isRounding) ? yield* rangesOf(design.data) : undefined;
    const own = spread.map((square, j) => (isRounding(square, j) && !(ranges && differs(ranges[j])) ? 0 : square));
    const variance = goal.center ? own : own.map((square, j) => square + mean[j] ** 2);
    const columns = goal.center
      ? { count, weighted, mean, meanLo, variance }
      : { count, weighted, mean: mean.fill(0), meanLo: meanLo.fill(0), variance };
    const factors = columnFactors(columns, goal.scale).map((factor, j) =>
      variance[j] === 0 && energy[j] > 0 ? 0 : factor,
    );
    const deviations = scaledDeviations(columns, goal.scale);
    const sizes = factors.map((factor, j) => factor * Math.sqrt(Math.max(energy[j] / weight, variance[j])));
    const valueErrors = factors.map((factor, j) => (factor * valueError[j]) / Math.sqrt(weight));
    const distances = factors.map((factor, j) => factor * offset[j]);
    const plain = factors.every((factor) => factor === 1);
    this.survey = {
      columns,
      factors: plain ? undefined : factors,
      deviations,
      offset,
      sizes,
      distances,
      valueErrors,
      weight,
    };
    return true;
  }
}
