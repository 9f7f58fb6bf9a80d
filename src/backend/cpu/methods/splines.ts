// The Gram matrix of cubic splines of several inputs, from only the four functions of each that a row reaches.

import { tabulate } from '../../../base/floats.js';
import { EPSILON_64 } from '../../../base/numbers.js';
import { inTurn } from '../../../base/steps.js';
import { Wide, wideArray } from '../../../base/wide.js';
import type { Job } from '../../../job/job.js';
import type { GramMethod, GramSums } from '../../backend.js';
import type { Design } from '../../design.js';
import { SPLINE_RUN_ROWS, type SplineLayout, splineLayoutOf } from '../accumulators/splines.js';
import { sumRows } from '../threads/sum-rows.js';
import { f64Method, gramOf } from './dense.js';

/** In multiply-adds of the dense kernel: evaluating a spline, and adding two values to sums in memory. */
const [SPLINE_WORK, ADDING_WORK] = [80, 7];
/** Past this, or under its reciprocal, a sum of squares may have lost its column to float64's range. */
const WIDEST_ENERGY = 1e200;

function splineCost(design: Design): number {
  const { splines, copied } = splineLayoutOf(design) as SplineLayout;
  const [count, plain] = [splines.length, copied.length + design.targets + 1];
  return SPLINE_WORK * count + ADDING_WORK * (4 * count * (count + 1) + 2 * count * plain + (plain * plain) / 4);
}

/** Undefined if a plain column is constant, or nearly out of range, which only the general kernel can tell apart. */
async function splineGram(design: Design, job: Job): Promise<GramSums | undefined> {
  const { width } = design;
  const { slots, firstPlain } = splineLayoutOf(design) as SplineLayout;
  const pass = await sumRows(design, { kind: 'splines' }, job);
  const [size, sums, value] = [slots[width - 1] + 1, wideArray(width * width), new Wide()];
  const gather = (i: number) => {
    for (let j = 0; j <= i; j++) {
      value
        .load(pass.sums, Math.max(slots[i], slots[j]) * size + Math.min(slots[i], slots[j]))
        .store(sums, i * width + j);
    }
  };
  await job.run(inTurn(width, width, gather));
  const peak = tabulate(width, (j) => Math.sqrt(sums.hi[j * (width + 1)]));
  const isSafe = (root: number, j: number) =>
    slots[j] < firstPlain || Math.abs(Math.log(root * root)) < Math.log(WIDEST_ENERGY);
  if (!peak.every(isSafe)) return undefined;
  const shift = design.shift.map((by, j) => (slots[j] < firstPlain ? 0 : by));
  // Reciprocals add a rounding to each step of the recurrence.
  const values = peak.map((root, j) => (slots[j] < firstPlain ? 3 * EPSILON_64 * root : 0));
  const products = (Math.min(pass.count, SPLINE_RUN_ROWS) / 2 + 4) * EPSILON_64;
  return gramOf({ ...design, shift }, { ...pass, sums, peak }, { products, values });
}

export const splineMethod: GramMethod = {
  ...f64Method,
  suits: (design) => !design.anchor && !!splineLayoutOf(design),
  cost: splineCost,
  run: splineGram,
};
