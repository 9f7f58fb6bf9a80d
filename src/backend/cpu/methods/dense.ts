// ZᵀZ from every product of every row, in f32, in float64, or in exact slices.
import { tabulate } from '../../../base/floats.js';
import { EPSILON_32, randomSource } from '../../../base/numbers.js';
import { inTurn } from '../../../base/steps.js';
import type { GramMethod, GramSums, Noise } from '../../backend.js';
import { type Design, evaluationError, unitScale } from '../../design.js';
import { blockProductNoise, f32Rounding, randomGain, slicedRounding, summingNoise } from '../../rounding.js';
import type { PassSums, Summation } from '../accumulators/summation.js';
import { sumRows } from '../threads/sum-rows.js';

/** Under this width, reading the rows costs more than a narrower type saves. */
export const LEAST_NARROWED_WIDTH = 16;
/** In multiply-adds: a product by the number of slices, and packing, expanding, evaluating and slicing a value. */
const PRODUCT_WORK = [1, 3, 6, 10];
const [PACKING_WORK, INDICATOR_WORK, BASIS_WORK, SLICING_WORK] = [5, 12, 30, 30];

/** The cost of a row that is packed whole, where each product of its lower triangle takes `productWork`. */
export function denseCost({ width, features, program, data }: Design, productWork: number): number {
  const reading = width * (data.x.coded ? INDICATOR_WORK : PACKING_WORK) + (program ? features * BASIS_WORK : 0);
  return reading + (productWork * width * width) / 2;
}

/** The sums of a pass with their bounds. `products` is their relative rounding, unless the pass has measured it. */
export function gramOf(
  design: Design,
  { count, sums, peak }: PassSums,
  { products, values }: { products: Noise['products'] | number; values?: Noise['values'] },
  wide = false,
): GramSums {
  const { width, shift } = design;
  const energy = tabulate(width, (j) => sums.hi[j * width + j]);
  const noise = {
    products: typeof products === 'number' ? tabulate(width, (j) => Math.sqrt(products * energy[j])) : products,
    values: evaluationError(design, energy, wide),
  };
  for (let j = 0; j < width; j++) {
    noise.values[j] += values?.[j] ?? 0;
    if (peak[j] > 0) peak[j] = Math.max(peak[j], Math.sqrt(energy[j]));
  }
  return { count, shift, sums, peak, noise };
}

/**
 * What each column's rounding errors go by, after `randomizedAccumulator`: at least the norm of its largest block, and
 * at most its own, which serves where fourth powers have left the range of float64.
 */
export function blockSizes({ sizes, sums }: PassSums, scale?: Float64Array): Float64Array {
  return sizes.map((squares, j) =>
    squares > 1e-250 && squares < 1e300
      ? squares ** 0.25 / (scale?.[j] ?? 1)
      : Math.sqrt(sums.hi[j * sizes.length + j]),
  );
}

export const f32Method: GramMethod = {
  precision: 'f32',
  suits: ({ width }) => width >= LEAST_NARROWED_WIDTH,
  cost: (design) => denseCost(design, 0.5),
  rounding: ({ data }) => f32Rounding(data.rows),
  forecast: ({ data }, _, deviation) => summingNoise(f32Rounding(data.rows), deviation),
  async run(design, job) {
    const { width } = design;
    const random = randomSource(1);
    const scale = design.spread.map((size) => randomGain(random) * unitScale(size));
    const pass = await sumRows(design, { kind: 'f32', scale }, job);
    const { hi, lo } = pass.sums;
    if (!pass.peak.every((size, j) => size === 0 || Math.abs(Math.log2(hi[j * width + j])) < 80)) return undefined;
    const products = blockSizes(pass).map((size, j) => blockProductNoise(size, EPSILON_32) / scale[j]);
    const unscale = (i: number) => {
      for (let j = 0; j <= i; j++) hi[i * width + j] /= scale[i] * scale[j];
      lo.fill(0, i * width, (i + 1) * width);
    };
    await job.run(inTurn(width, width, unscale));
    return gramOf(design, pass, { products });
  },
};

export interface SlicedMethod extends GramMethod {
  run(...args: Parameters<GramMethod['run']>): Promise<GramSums>;
}

function slicedSummation(slices: number): Summation {
  return slices ? { kind: 'extended', slices } : { kind: 'f64' };
}

/** Plain float64 with no slices. With 1, 2 or 3 a value, about 22, 29 or 31 digits. It suits all rows. */
export function slicedMethod(slices: number): SlicedMethod {
  return {
    precision: slices ? 'extended' : 'f64',
    suits: () => true,
    cost: (design) => denseCost(design, PRODUCT_WORK[slices]) + slices * SLICING_WORK * design.width,
    rounding: ({ data }) => slicedRounding(slices, data.rows),
    forecast: ({ data }, _, deviation) => summingNoise(slicedRounding(slices, data.rows), deviation),
    async run(design, job) {
      const pass = await sumRows(design, slicedSummation(slices), job);
      return gramOf(design, pass, { products: slicedRounding(slices, pass.count) }, slices > 0);
    },
  };
}

export const f64Method = /* @__PURE__ */ slicedMethod(0);
