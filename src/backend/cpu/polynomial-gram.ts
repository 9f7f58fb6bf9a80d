// A polynomial's Gram matrix in float64, from 2·degree + 1 sums: TᵢTⱼ = (Tᵢ₊ⱼ + Tᵢ₋ⱼ)/2.
import { tabulate } from '../../floats.js';
import type { Job } from '../../job/job.js';
import { EPSILON_64 } from '../../numbers.js';
import { Wide, type WideArray, wideArray } from '../../wide/wide.js';
import type { GramSums } from '../backend.js';
import type { Design } from '../design.js';
import { typicalRounding } from '../rounding.js';
import type { tallyRows } from './tally.js';

/** A target that may be constant needs the general kernel, which can tell. */
export function suitsPolynomialGram({ program, features, targets, spread }: Design): boolean {
  return program?.kernel === 'chebyshev' && features > 1 && targets === 1 && spread[0] > 0 && spread[features] > 0;
}

/** `kernelSums` has three entries for each degree, as `chebyshevSums` describes. */
function assemble(kernelSums: WideArray, degree: number): WideArray {
  const value = new Wide();
  // Σ Tₘ, from T₂ₖ = 2Tₖ² − T₀ and T₂ₖ₋₁ = 2TₖTₖ₋₁ − T₁.
  const totals = wideArray(2 * degree + 1);
  for (let m = 0; m <= 2 * degree; m++) {
    const base = m % 2 ? 5 : 0;
    value.load(kernelSums, m % 2 ? 3 * ((m + 1) / 2) + 2 : 3 * (m / 2)).multiply(2);
    value.add(-kernelSums.hi[base], -kernelSums.lo[base]).store(totals, m);
  }
  const width = degree + 2;
  const [target, ones] = [degree * width, (degree + 1) * width];
  const sums = wideArray(width * width);
  for (let i = 1; i <= degree; i++) {
    for (let j = 1; j <= i; j++) {
      value.load(totals, i + j).add(totals.hi[i - j], totals.lo[i - j]);
      value.multiply(0.5).store(sums, (i - 1) * width + j - 1);
    }
    value.load(kernelSums, 3 * i + 1).store(sums, target + i - 1);
    value.load(totals, i).store(sums, ones + i - 1);
  }
  value.load(kernelSums, 2).store(sums, target + degree);
  value.load(kernelSums, 1).store(sums, ones + degree);
  value.load(kernelSums, 0).store(sums, ones + degree + 1);
  return sums;
}

/** `tally` is passed in, so that a bundle which only predicts need not hold the threads' code. */
export async function polynomialGram(design: Design, job: Job, tally: typeof tallyRows): Promise<GramSums> {
  const { features: degree, width } = design;
  const shift = design.shift.map((by, j) => (j === degree ? by : 0));
  const { count, sums: kernelSums } = await tally(design, { kind: 'chebyshev' }, job);
  const sums = assemble(kernelSums, degree);
  const [weight, targetEnergy] = [kernelSums.hi[0], kernelSums.hi[2]];
  // Entries share their sums, and so their errors, and those are in proportion to the weight and not to the entry.
  const rounding = typicalRounding({ precision: 'f64' }, count);
  const peak = shift.map((_, j) => (j === degree ? Math.max(design.spread[j], Math.sqrt(targetEnergy)) : 1));
  const products = shift.map((_, j) => {
    if (j >= degree) return Math.sqrt(rounding) * Math.sqrt(j === degree ? targetEnergy : weight);
    return Math.sqrt(weight * (rounding * (2 + Math.sqrt(degree)) + 4 * EPSILON_64 * (j + 1) ** 2));
  });
  const values = tabulate(width, (j) => (j < degree ? 3 * EPSILON_64 * (j + 1) ** 2 * Math.sqrt(weight) : 0));
  return { count, shift, sums, peak, noise: { products, values } };
}
