// Runs an iterative solver to the accuracy contract, on whichever backend can reach it.
import type { Design } from '../backend/design.js';
import type { Diagnostics } from '../backend/diagnostics.js';
import { chooseRoute, shortfall } from '../backend/route.js';
import { survey } from '../backend/survey.js';
import { Job } from '../job/job.js';
import type { JobOptions } from '../job/options.js';
import { dotRows } from '../linalg/dense.js';
import { randomSource } from '../numbers.js';
import { iterateGradient } from './gradient-ascent.js';
import { CovarianceOperator } from './operator.js';
import { type Iterated, judgeRitz, ritzPairs, stepAhead } from './ritz.js';
import { type Columns, countForFraction, isFraction, type Pairs, type PcaGoal, totalVariance } from './spectrum.js';
import { blockSize, iterateSubspace } from './subspace.js';

/** A fraction of the variance starts with this many components, and doubles them until it is reached. */
const FIRST_GUESS = 6;
/** From this many multiply-adds a pass, starting in f32 saves more than the float64 pass that checks it costs. */
const ROUGH_WORK = 2e7;
/** The passes that an iterative solver typically makes. */
export const TYPICAL_PASSES = 12;

export interface IterativeSettings {
  readonly solver: 'subspace' | 'gradient';
  readonly maxIterations: number;
  readonly seed: number;
}

export interface IterativeSolution {
  readonly columns: Columns;
  readonly pairs: Pairs;
  readonly iterations: number;
  readonly diagnostics: Diagnostics;
}

export function firstCount({ components }: PcaGoal, most: number): number {
  return Math.min(most, isFraction(components) ? FIRST_GUESS : (components ?? most));
}

/**
 * A solver can converge on its own rounding errors. A fresh product has new ones, so its residuals include the
 * noise, and its values show how far the noise moves them.
 */
async function recheck(operator: CovarianceOperator, { pairs, count }: Iterated): Promise<Pairs> {
  const { size } = operator;
  const { vectors, values } = pairs;
  const images = await operator.times(vectors);
  const fresh = ritzPairs(vectors, images, dotRows(vectors, images, size), size, values.length);
  const moved = values.map((value, k) => 2 * Math.abs(value - fresh.values[k]));
  const judged = judgeRitz(operator, fresh, count, moved);
  return { ...judged, error: judged.error + operator.rounding / 4 };
}

export async function solveIteratively(
  design: Design,
  goal: PcaGoal,
  settings: IterativeSettings,
  options: JobOptions,
): Promise<IterativeSolution> {
  const { components, scale, tolerance } = goal;
  const job = new Job(options);
  let most = Math.min(design.data.rows, design.features);
  let count = firstCount(goal, most);
  const block = blockSize(isFraction(components) ? most : count, design.features);
  const route = await chooseRoute(
    options,
    design,
    TYPICAL_PASSES * 2 * design.width * blockSize(count, design.features),
  );
  const operator = new CovarianceOperator(survey(design), route, job, goal, block);
  operator.rough =
    !route.onGpu && settings.solver === 'subspace' && design.data.rows * design.width * block > ROUGH_WORK;
  const solver = settings.solver === 'gradient' ? iterateGradient : iterateSubspace;
  const random = randomSource(settings.seed);
  let start: Float64Array = new Float64Array(0);
  let iterations = 0;

  try {
    for (;;) {
      const maxIterations = Math.max(1, settings.maxIterations - (settings.solver === 'subspace' ? iterations : 0));
      const result = await solver(operator, job, { count, start, maxIterations, random });
      iterations += result.iterations;
      start = result.pairs.vectors;
      const { columns } = operator;
      most = Math.min(most, columns.count);
      const outOfSteps = result.iterations >= maxIterations;
      const reached =
        isFraction(components) &&
        countForFraction(result.pairs.values.subarray(0, count), totalVariance(columns, scale), components);
      if (isFraction(components) && !reached && count < most && !outOfSteps) {
        count = Math.min(2 * count, most);
        continue;
      }
      if (operator.rough) {
        start = stepAhead(result.pairs, operator.size);
        operator.leaveF32('');
        continue;
      }
      const wanted = { ...result, count: Math.min(reached || count, most) };
      let pairs = operator.usedF32 ? await recheck(operator, wanted) : judgeRitz(operator, wanted.pairs, wanted.count);
      if (isFraction(components) && !reached && count < most) pairs = { ...pairs, error: Number.POSITIVE_INFINITY };
      const limitedByF32 = operator.usedF32 && (!outOfSteps || pairs.error < 100 * operator.rounding);
      if (pairs.error <= tolerance || !limitedByF32) {
        return { columns, pairs, iterations, diagnostics: route.diagnostics(operator.precision, pairs.error) };
      }
      operator.leaveF32(shortfall('f32', pairs.error, tolerance));
    }
  } finally {
    operator.dispose();
  }
}
