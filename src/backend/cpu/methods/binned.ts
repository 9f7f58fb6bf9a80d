// The Gram matrix of many functions of one input, at a cost a row that does not grow with their number.
// On each bin every function is a short polynomial, a column of C. With H the bin's power sums, it adds CᵀHC.

import { floats } from '../../../base/floats.js';
import { EPSILON_64 } from '../../../base/numbers.js';
import { Wide, wideArray } from '../../../base/wide.js';
import type { BasisProgram, Pieces } from '../../../basis/program.js';
import type { Job } from '../../../job/job.js';
import { largestMagnitude } from '../../../linalg/dense.js';
import { type Workspace, withWorkspaceAsync } from '../../../simd/workspace.js';
import type { GramMethod, GramSums } from '../../backend.js';
import type { Design } from '../../design.js';
import { F64_ERROR } from '../../rounding.js';
import { type Bin, fillBins } from './bins.js';
import { f64Method } from './dense.js';
import { Interpolator, interpolationError, NEGLIGIBLE, repaysBins } from './interpolator.js';

/** Errors are absolute here. Past this share of a function's deviation, the general kernel does better. */
const WORST_ERROR = 1e-9;
/** The time to add a row to its bin, in multiply-adds. */
const ROW_WORK = 150;

/** Each function's sums with y and with 1, and what bounds its errors. */
function columnSums(features: number) {
  const [withTarget, total, bulk, weight, bins] = [0, 0, 0, 0, 0].map(() => floats(features));
  return { withTarget, total, bulk, weight, bins };
}

function* assemble(space: Workspace, program: BasisProgram, pieces: Pieces, bins: readonly Bin[]) {
  const features = program.count;
  const terms = pieces.degree + 1;
  const interpolator = new Interpolator(space, program, pieces);
  const { stride, coefficients } = interpolator;
  const [scratch, gram] = [space.allocate((terms + 3) * stride), space.zeros((features + 3) * stride)];
  const { multiplyAddF64 } = space.kernels;
  const memory = space.f64;
  const columns = columnSums(features);
  const rowBytes = stride * 8;
  for (const bin of bins) {
    const { first, cols } = interpolator.fit(bin);
    for (let k = 0; k < terms; k++) space.clear(scratch + k * rowBytes, cols + 3);
    // Entry (k, l) of H is sum k + l, so its rows overlap.
    multiplyAddF64(bin.powers, 8, 8, coefficients, rowBytes, scratch, rowBytes, terms, cols, terms, 1);
    const corner = gram + first * (rowBytes + 8);
    multiplyAddF64(coefficients, 8, rowBytes, scratch, rowBytes, corner, rowBytes, cols, cols, terms, 1);
    const weight = memory[bin.powers >>> 3];
    for (let j = 0; j < cols; j++) {
      let [withTarget, size] = [0, 0];
      for (let k = 0, at = (coefficients >>> 3) + j; k < terms; k++, at += stride) {
        withTarget += memory[at] * memory[(bin.targets >>> 3) + k];
        size += Math.abs(memory[at]);
      }
      columns.withTarget[first + j] += withTarget;
      columns.total[first + j] += memory[(scratch >>> 3) + j];
      columns.bulk[first + j] += weight * size * size;
      columns.weight[first + j] += size && weight;
      columns.bins[first + j]++;
    }
    yield;
  }
  return { ...columns, gram: memory.subarray(gram / 8), stride };
}

/** Undefined if some function is too small or too flat on these rows for absolute errors, unless it is `lenient`. */
function binnedGram(design: Design, job: Job, lenient: boolean): Promise<GramSums | undefined> {
  return withWorkspaceAsync(async (space) => {
    const { features, width } = design;
    const program = design.program as BasisProgram;
    const pieces = program.pieces?.() as Pieces;
    const { bins, rows: count } = await fillBins(space, design, pieces, job);
    const columns = await job.run(assemble(space, program, pieces, bins));

    const sums = wideArray(width * width);
    const [target, ones] = [features * width, (features + 1) * width];
    const addUp = (at: number, of: (bin: Bin) => number) =>
      bins.reduce((sum, bin) => sum.add(of(bin)), new Wide()).store(sums, at).hi;
    const weight = addUp(ones + features + 1, (bin) => space.f64[bin.powers / 8]);
    const targetEnergy = addUp(target + features, (bin) => bin.targetEnergy);
    addUp(ones + features, (bin) => space.f64[bin.targets / 8]);
    sums.hi.set(columns.withTarget, target);
    sums.hi.set(columns.total, ones);

    const [products, values, peak] = [floats(width), floats(width), floats(width).fill(1)];
    const shared = 2 * F64_ERROR + EPSILON_64 * largestMagnitude(columns.bins);
    products.set([Math.sqrt(shared * targetEnergy), Math.sqrt(shared * weight)], features);
    peak[features] = Math.max(design.spread[features], Math.sqrt(targetEnergy));
    for (let j = 0; j < features; j++) {
      sums.hi.set(columns.gram.subarray(j * columns.stride, j * columns.stride + j + 1), j * width);
      // A bin's entries share its sums' errors, which scale with the coefficients' sizes and not with the entries'.
      products[j] = Math.sqrt((2 * F64_ERROR + EPSILON_64 * columns.bins[j]) * columns.bulk[j]);
      const local = interpolationError(program, pieces, j);
      values[j] = local * Math.sqrt(columns.weight[j]) + (pieces.error && 2 * NEGLIGIBLE * Math.sqrt(weight));
      if (values[j] === 0) peak[j] = 0;
      const variation = Math.sqrt(sums.hi[j * width + j] - columns.total[j] ** 2 / weight);
      const resolved = Math.max(values[j], products[j] ** 2 / variation || 0) <= WORST_ERROR * variation;
      // A function that every bin has neglected would pass for a constant.
      if (!resolved && !(lenient && products[j] > 0)) return undefined;
    }
    const shift = design.shift.map((by, j) => (j === features ? by : 0));
    return { count, shift, sums, peak, noise: { products, values } };
  });
}

export const binnedMethod: GramMethod = {
  ...f64Method,
  // A target that may be constant needs the general kernel, which can tell.
  suits: (design) => design.targets === 1 && design.spread[design.features] > 0 && repaysBins(design),
  cost: () => ROW_WORK,
  run: (design, job) => binnedGram(design, job, false),
};

/** A ridge often makes up for functions that bins resolve poorly, as in a thin tail of x. */
export const lenientBinnedMethod: GramMethod = {
  ...binnedMethod,
  rounding: () => 10 * F64_ERROR,
  run: (design, job) => binnedGram(design, job, true),
};
