// Guesses, before a pass, whether a rung will be enough. A wrong guess costs time, never accuracy.

import { F64, type Noise, type Rung } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import type { Design } from '../backend/design.js';
import {
  preconditionedProducts,
  typicalPreconditionedError,
  typicalRounding,
  typicalValueError,
} from '../backend/rounding.js';
import { fixedPointBounds } from '../basis/program.js';
import type { Job } from '../job/job.js';
import { dot, rowOf } from '../linalg/dense.js';
import { type Moments, toMoments } from '../moments/moments.js';
import { sampleOf } from '../rows/subset.js';
import type { Attempt, Guess, Problem } from './problem.js';

/** Each target's anchor costs a dot product a row. */
const MOST_ANCHORED_TARGETS = 4;

export function pilotRows({ width }: Design): number {
  return Math.max(256, 3 * width);
}

/** The problem, solved on a sample of the rows. */
export async function solvePilot(design: Design, problem: Problem<Attempt>, job: Job): Promise<Attempt | undefined> {
  const sample = { ...design, data: sampleOf(design.data, pilotRows(design)) };
  const gram = await cpu.gram(sample, F64, job.quiet());
  if (gram.count < Math.max(2, sample.data.rows / 2)) return undefined;
  const diagnostics = { backend: 'cpu', precision: 'f64', passes: 0, errorEstimate: 0 } as const;
  const moments = await job.run(toMoments(sample, gram, diagnostics));
  return job.run(problem.solve(moments, false));
}

/** The noise that a rung would leave in Moments like these, if it made them from the design's rows. */
export function forecastNoise(moments: Moments, design: Design, rung: Rung, onGpu: boolean, guess?: Guess): Noise {
  const { features, width, program, data } = design;
  const root = Math.sqrt(1.2 * typicalRounding(rung, data.rows));
  const step = onGpu ? typicalValueError(rung, data.rows) : 0;
  const gpuBasis = onGpu ? fixedPointBounds(program) : [];
  const [products, values] = [new Float64Array(width), new Float64Array(width)];
  for (let j = 0; j < width - 1; j++) {
    let deviation = Math.sqrt(moments.covariance.hi[j * width]);
    // The sample's own fit is better than the guess will be on all the rows.
    if (guess && j >= features) deviation = 1.6 * guess.residuals[j - features];
    // The GPU scales a basis function by its range, and other columns by about twelve deviations.
    const bounded = gpuBasis[j];
    products[j] = root * (bounded ? bounded.span / 2 : deviation);
    values[j] = bounded ? step * bounded.span + bounded.error : step * 12 * deviation;
    if (rung.precision !== 'preconditioned') continue;
    values[j] = typicalPreconditionedError(design) * deviation;
    products[j] = preconditionedProducts(values[j], deviation, width);
    if (program && j < features) values[j] += program.error(j, Math.hypot(deviation, moments.mean.hi[j]), false);
  }
  products[width - 1] = rung.precision === 'preconditioned' ? 0 : root;
  return { products, values, anchor: guess?.anchor };
}

/** The pilot's coefficients, if the design can subtract them from its targets. */
export function usableGuess(pilot: Attempt, { data, program, features, targets, spread }: Design): Guess | undefined {
  const inRange = spread.subarray(features, features + targets).every((size) => size > 1e-100);
  return !program && !data.x.onDevice && targets <= MOST_ANCHORED_TARGETS && inRange ? pilot.guess?.() : undefined;
}

/** The design whose targets are the guess's residuals. `sample` has the Moments behind the guess. */
export function anchoredDesign(design: Design, { anchor, residuals }: Guess, sample: Moments): Design {
  const { features, width } = design;
  const mean = sample.mean.hi;
  const [shift, spread] = [design.shift.slice(), design.spread.slice()];
  // Standardised columns gain nothing from a shift, and packing is faster with none at all.
  const centered = mean.every((value, j) => j >= features || 9 * value ** 2 < sample.covariance.hi[j * width]);
  if (centered) shift.fill(0, 0, features);
  residuals.forEach((residual, target) => {
    const column = features + target;
    shift[column] = mean[column] - dot(rowOf(anchor, target, features), mean);
    spread[column] = Math.max(3 * residual, 1e-9 * spread[column]);
  });
  return { ...design, shift, spread, anchor };
}

/** The lower triangle of a multiple of the design's ZᵀZ, as these Moments have it. */
export function roughGram({ mean, covariance }: Moments, { width, shift }: Design): Float64Array {
  const size = width - 1;
  const offset = shift.map((by, j) => (j < size ? mean.hi[j] - by + mean.lo[j] : 1));
  const gram = new Float64Array(width * width);
  for (let i = 0; i < width; i++) {
    for (let j = 0; j <= i; j++)
      gram[i * width + j] = offset[i] * offset[j] + (i < size ? covariance.hi[i * size + j] : 0);
  }
  return gram;
}
