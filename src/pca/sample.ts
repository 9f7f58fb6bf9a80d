// Passes over a sample of many rows cost little. They show roughly where the components lie, and how to correct one that
// is nearly right: by (λ − C)⁻¹ times its residual, with the sample's covariance for C.

import type { Design } from '../backend/design.js';
import { GramianError } from '../base/errors.js';
import { inTurn, type Steps } from '../base/steps.js';
import { Job } from '../job/job.js';
import { addScaled, norm, rowOf, scaleInPlace } from '../linalg/dense.js';
import { projectOut } from '../linalg/orthonormalize.js';
import { Route } from '../routing/route.js';
import { type Dataset, mayDropRows } from '../rows/dataset.js';
import { fitsFloat32 } from '../rows/layout.js';
import { sampleOf } from '../rows/subset.js';
import { toTable } from '../rows/table.js';
import { CovarianceOperator } from './operator.js';
import type { RitzPairs } from './ritz.js';
import type { PcaGoal } from './spectrum.js';
import { iterateOnHost } from './subspace.js';

/** The share of the rows that is sampled, and the fewest that say much. */
const SHARE = 1 / 32;
const LEAST_ROWS = 256;
const START_PASSES = 6;
/** The error that a start is given on purpose, so that a component which the sample lacks is still found. */
const BLUR = 1e-2;
/** Terms of the series 1 + C/λ + (C/λ)² + …, after the first. */
const TERMS = 3;
/** A sample is read some twenty times, so one of up to this many bytes is gathered first. */
const GATHERED_BYTES = 32 << 20;

function* gathered(sample: Dataset, narrow: boolean): Steps<Dataset> {
  const { rows, cols } = sample.x;
  const Type = narrow ? Float32Array : Float64Array;
  if (rows * cols * Type.BYTES_PER_ELEMENT > GATHERED_BYTES) return sample;
  const data = new Type(rows * cols) as Float64Array;
  yield* inTurn(rows, cols, (row) => sample.x.copyRows(row, 1, data, row * cols));
  return { ...sample, x: toTable('x', { data, rows, cols }), missing: 'error' };
}

export class Sample {
  private constructor(private readonly operator: CovarianceOperator) {}

  /** Undefined if the rows are too few, or so unequal that a sample of them may mean nothing. */
  static async of(design: Design, goal: PcaGoal, job: Job): Promise<Sample | undefined> {
    const rows = Math.floor(SHARE * design.data.rows);
    if (rows < LEAST_ROWS || design.data.weights || mayDropRows(design.data)) return undefined;
    const { signal, threads } = job;
    const data = await job.run(gathered(sampleOf(design.data, rows), fitsFloat32(design.data.x)));
    const sample = { ...design, data, shift: design.shift.slice() };
    const operator = new CovarianceOperator(
      sample,
      new Route(),
      new Job({ signal, threads, tolerance: BLUR }),
      goal,
      0,
    );
    operator.rough = true;
    try {
      await operator.measureColumns();
    } catch (error) {
      // A column may be too small to square in these rows, and not in all of them. The full pass names a bad value.
      if (error instanceof GramianError && ['OUT_OF_RANGE', 'NON_FINITE'].includes(error.code)) return undefined;
      throw error;
    }
    return new Sample(operator);
  }

  async start(count: number, random: () => number): Promise<Float64Array> {
    const { operator } = this;
    const { size } = operator;
    const plan = { count, range: BLUR, start: new Float64Array(0), maxIterations: START_PASSES, random };
    const { images } = (await iterateOnHost(operator, operator.job, plan)).pairs;
    for (let k = 0; k < images.length / size; k++) {
      const vector = rowOf(images, k, size);
      scaleInPlace(vector, 1 / (norm(vector) || 1));
      for (let j = 0; j < size; j++) vector[j] += (BLUR * random()) / Math.sqrt(size);
    }
    return images;
  }

  /**
   * What to add to each Ritz vector, times its value. That is just its residual unless the first `count` values stand
   * clear both of those that follow and of the sample's own noise.
   */
  async corrections({ values, vectors, residuals }: RitzPairs, count: number): Promise<Float64Array> {
    const { size, job, totalVariance, columns } = this.operator;
    const least = values[count - 1];
    if (!(least > 1.5 * values[values.length - 1] && least * columns.count > 50 * totalVariance)) return residuals;
    const sums = residuals.slice();
    let term: Float64Array = residuals.subarray(0, count * size);
    for (let power = 1; power <= TERMS; power++) {
      term = await job.run(projectOut(await this.operator.times(term), vectors, size));
      for (let k = 0; k < count; k++)
        addScaled(rowOf(sums, k, size), scaleInPlace(rowOf(term, k, size), 1 / values[k]), 1);
    }
    return sums;
  }
}
