// The GPU's ways to ZᵀZ. All round their values to fixed point, and all but the first sum those exactly.
import { EPSILON_64 } from '../../base/numbers.js';
import { fixedPointBounds } from '../../basis/program.js';
import type { Job } from '../../job/job.js';
import type { GramMethod, GramSums, Noise } from '../backend.js';
import type { Design } from '../design.js';
import type { Precision } from '../diagnostics.js';
import { F64_ERROR, f32Rounding, summingNoise, typicalValueError } from '../rounding.js';

import { isBytes } from './byte-source.js';

function forecast(precision: Precision, summing: number, { program, data }: Design, deviation: Float64Array): Noise {
  // A basis function is scaled by its range, and any other column by about twelve deviations.
  const bounds = fixedPointBounds(program);
  const noise = summingNoise(
    summing,
    deviation.map((size, j) => (bounds[j] ? bounds[j].span / 2 : size)),
  );
  const step = typicalValueError(precision, data.rows);
  for (let j = 0; j < deviation.length; j++)
    noise.values[j] = step * (bounds[j]?.span ?? 12 * deviation[j]) + (bounds[j]?.error ?? 0);
  return noise;
}

export function gpuMethods(gram: (design: Design, precision: Precision, job: Job) => Promise<GramSums>): GramMethod[] {
  /** Exact sums leave only the solver's own rounding, which is `summing`. */
  const method = (precision: Precision, work: number, summing: GramMethod['rounding']): GramMethod => ({
    precision,
    suits: () => true,
    cost: ({ width }) => (work * width * width) / 2,
    rounding: summing,
    forecast: (design, _, deviation) => forecast(precision, summing(design), design, deviation),
    run: (design, job) => gram(design, precision, job),
  });
  return [
    { ...method('i8', 0.25, () => 1e-30), suits: (design) => !!isBytes(design) },
    method('f32', 1, ({ data }) => f32Rounding(data.rows)),
    { ...method('i32', 4, () => 20 * EPSILON_64), rounding: () => F64_ERROR },
    // Its basis functions have too few digits to decide a rank.
    { ...method('i64', 16, () => 1e-30), rounding: ({ program }) => (program ? 1e-21 : 1e-26) },
  ];
}
