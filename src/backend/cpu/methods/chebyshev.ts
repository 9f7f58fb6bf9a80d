// A polynomial's Gram matrix in float64, from 2·degree + 1 sums: TᵢTⱼ = (Tᵢ₊ⱼ + Tᵢ₋ⱼ)/2.

import { tabulate } from '../../../base/floats.js';
import { clamp, EPSILON_64 } from '../../../base/numbers.js';
import { Wide, type WideArray, wideArray } from '../../../base/wide.js';
import type { Job } from '../../../job/job.js';
import { LONG_SLAB_ROWS } from '../../../rows/stager.js';
import type { GramMethod, GramSums } from '../../backend.js';
import type { Design } from '../../design.js';
import { F64_ERROR } from '../../rounding.js';
import { sweepsFor } from '../accumulators/chebyshev.js';
import { sumRows } from '../threads/sum-rows.js';
import { f64Method } from './dense.js';

/** The time for each degree of a row, in multiply-adds. */
const DEGREE_WORK = 8;

/** Σ Tₘ up to `last`, from the kernel's four sums for each Gⱼ, which start at `placeOf(j)`. */
function unfold(kernelSums: WideArray, last: number, placeOf: (j: number) => number): WideArray {
  const value = new Wide();
  const totals = wideArray(last + 1);
  for (let m = 0; m <= last; m++) {
    const [step, at] = [m & 3, placeOf(m >> 2)];
    value.load(kernelSums, at + step);
    // C₃ = C₁C₂ − C₁, and C₄ⱼCₖ = 2T₄ⱼ₊ₖ + 2T₄ⱼ₋ₖ, whose terms are the same for j = 0.
    if (step === 3) value.add(-kernelSums.hi[at + 1], -kernelSums.lo[at + 1]);
    value.multiply(step && m < 4 ? 0.25 : 0.5);
    if (step && m > 4) value.add(-totals.hi[m - 2 * step], -totals.lo[m - 2 * step]);
    value.store(totals, m);
  }
  return totals;
}

function assemble(kernelSums: WideArray, degree: number): WideArray {
  const { withTarget } = sweepsFor(degree);
  const totals = unfold(kernelSums, 2 * degree, (j) => 2 + 4 * (j + Math.min(j, withTarget)));
  const targetTotals = unfold(kernelSums, degree, (j) => 6 + 8 * j);
  const value = new Wide();
  const width = degree + 2;
  const [target, ones] = [degree * width, (degree + 1) * width];
  const sums = wideArray(width * width);
  for (let i = 1; i <= degree; i++) {
    for (let j = 1; j <= i; j++) {
      value.load(totals, i + j).add(totals.hi[i - j], totals.lo[i - j]);
      value.multiply(0.5).store(sums, (i - 1) * width + j - 1);
    }
    value.load(targetTotals, i).store(sums, target + i - 1);
    value.load(totals, i).store(sums, ones + i - 1);
  }
  value
    .load(kernelSums, 0)
    .multiply(0.5)
    .store(sums, target + degree);
  value.load(targetTotals, 0).store(sums, ones + degree);
  value.load(totals, 0).store(sums, ones + degree + 1);
  return sums;
}

async function polynomialGram(design: Design, job: Job): Promise<GramSums> {
  const { features: degree, width } = design;
  const shift = design.shift.map((by, j) => (j === degree ? by : 0));
  const { count, sums: kernelSums } = await sumRows(design, { kind: 'chebyshev' }, job);
  const sums = assemble(kernelSums, degree);
  const [weight, targetEnergy] = [sums.hi[width * width - 1], sums.hi[degree * (width + 1)]];
  // Entries share their sums, and so their errors, and those are in proportion to the weight and not to the entry.
  // A lane sums 128 terms, and then a run sums its blocks of 256 rows. The general kernel's two come to 96.
  const rounding = ((128 + clamp(count, 4096, LONG_SLAB_ROWS) / 256) / 96) * F64_ERROR;
  const peak = shift.map((_, j) => (j === degree ? Math.max(design.spread[j], Math.sqrt(targetEnergy)) : 1));
  // Each sum that `unfold` finds inherits the errors of one in every four below it.
  const inherited = 2 + 1.5 * Math.sqrt(degree);
  const products = shift.map((_, j) => {
    if (j >= degree) return Math.sqrt(rounding) * Math.sqrt(j === degree ? targetEnergy : weight);
    return Math.sqrt(weight * (rounding * inherited + 4 * EPSILON_64 * (j + 1) ** 2));
  });
  const values = tabulate(width, (j) => (j < degree ? 3 * EPSILON_64 * (j + 1) ** 2 * Math.sqrt(weight) : 0));
  return { count, shift, sums, peak, noise: { products, values } };
}

export const chebyshevMethod: GramMethod = {
  ...f64Method,
  // A target that may be constant needs the general kernel, which can tell.
  suits: ({ program, features, targets, spread }) =>
    program?.kernel === 'chebyshev' && features > 1 && targets === 1 && spread[0] > 0 && spread[features] > 0,
  cost: ({ features }) => DEGREE_WORK * features,
  run: polynomialGram,
};
