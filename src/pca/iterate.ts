// Runs an iterative solver to the accuracy contract, on whichever backend can reach it.
import type { Design } from '../backend/design.js';
import type { Diagnostics } from '../backend/diagnostics.js';
import { survey } from '../backend/survey.js';
import { randomSource, relative } from '../base/numbers.js';
import { Job } from '../job/job.js';
import type { JobOptions } from '../job/options.js';
import { dotRows, largestMagnitude } from '../linalg/dense.js';
import { chooseRoute, shortfall } from '../routing/route.js';
import { iterateGradient } from './gradient-ascent.js';
import { CovarianceOperator } from './operator.js';
import { type Iterated, judgeRitz, rayleighPairs, ritzPairs, stepAhead } from './ritz.js';
import { type Columns, countForFraction, isFraction, type Pairs, type PcaGoal } from './spectrum.js';
import { blockSize, iterateSubspace } from './subspace.js';

/** The search for a fraction of the variance starts with this many components, and gives each guess this many passes. */
const FIRST_GUESS = 6;
const SCOUTING_PASSES = 4;
/** From this many multiply-adds a pass, starting in f32 saves more than the float64 pass that checks it costs. */
const ROUGH_WORK = 2e7;
/** A residual says little of a spectrum until it is this small, so the solvers go that far whatever the tolerance. */
const LOOSEST_AIM = 1e-4;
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
  /** Whether more iterations might have helped. */
  readonly outOfSteps: boolean;
  readonly diagnostics: Diagnostics;
}

export function firstCount({ components }: PcaGoal, most: number): number {
  return Math.min(most, isFraction(components) ? FIRST_GUESS : (components ?? most));
}

/**
 * A solver can converge on its own rounding errors. A fresh product has new ones, so its residuals include the
 * noise, and its values show how far the noise moves them.
 */
async function recheck(
  operator: CovarianceOperator,
  { pairs, count }: Pick<Iterated, 'pairs' | 'count'>,
  tolerance: number,
  retries = 1,
): Promise<Pairs> {
  const { size, job } = operator;
  const { vectors, values } = pairs;
  const images = await operator.times(vectors);
  const projected = await job.run(dotRows(vectors, images, size));
  const fresh = await job.run(ritzPairs(vectors, images, projected, size, values.length));
  const moved = values.map((value, k) => 2 * Math.abs(value - fresh.values[k]));
  const judged = judgeRitz(operator, fresh, count, { extra: moved });
  // The solver's own small values carry the noise of its large ones, which a second check leaves behind.
  const again = retries > 0 && judged.error > tolerance && judgeRitz(operator, fresh, count).error <= tolerance;
  return again ? recheck(operator, { pairs: fresh, count }, tolerance, retries - 1) : judged;
}

/** The solver's pairs, judged. */
async function settle(operator: CovarianceOperator, result: Iterated, tolerance: number): Promise<Pairs> {
  if (operator.usedF32) return recheck(operator, result, tolerance);
  const { pairs, count } = result;
  const judged = judgeRitz(operator, pairs, count);
  const converged = largestMagnitude(pairs.residualNorms.subarray(0, count)) <= tolerance * pairs.values[0];
  if (judged.error <= tolerance || !converged) return judged;
  // What is left may be the projected eigenproblem's rounding, which swamps small variances.
  const fresh = rayleighPairs(pairs.vectors, await operator.times(pairs.vectors), operator.size);
  const sharper = judgeRitz(operator, fresh, count, { separately: true });
  return sharper.error < judged.error ? sharper : judged;
}

/** Enough components for a fraction of the variance. Ritz values fall short of the true ones, so rough ones do. */
async function countFor(
  fraction: number,
  operator: CovarianceOperator,
  most: number,
  solve: (count: number) => Promise<Iterated>,
): Promise<number> {
  for (let count = Math.min(FIRST_GUESS, most); ; ) {
    const { values } = (await solve(count)).pairs;
    const [found, total] = [values.subarray(0, count), operator.totalVariance];
    const limit = Math.min(most, operator.columns.count);
    const reached = countForFraction(found, total, fraction);
    if (reached || count >= limit) return Math.min(reached ?? count, limit);
    const missing = fraction * total - found.reduce((sum, value) => sum + value, 0);
    count = Math.min(Math.max(2 * count, count + Math.ceil(relative(missing, Math.max(found[count - 1], 0)))), limit);
  }
}

export async function solveIteratively(
  design: Design,
  goal: PcaGoal,
  settings: IterativeSettings,
  options: JobOptions,
): Promise<IterativeSolution> {
  const { components, tolerance } = goal;
  const { data, features, width } = design;
  const job = new Job({ ...options, tolerance: Math.min(tolerance, LOOSEST_AIM) });
  const most = Math.min(data.rows, features);
  const block = blockSize(firstCount(goal, most), features);
  const route = await chooseRoute(options, design, TYPICAL_PASSES * 2 * width * block);
  const maxVectors = isFraction(components) ? features : block;
  const operator = new CovarianceOperator(survey(design, route.onGpu), route, job, goal, maxVectors);
  const byBlocks = settings.solver === 'subspace';
  operator.rough = !route.onGpu && byBlocks && data.rows * width * block > ROUGH_WORK;
  const random = randomSource(settings.seed);
  let start: Float64Array = new Float64Array(0);
  let iterations = 0;
  const solve = async (solver: typeof iterateSubspace, on: Job, count: number, maxIterations: number) => {
    const result = await solver(operator, on, { count, start, maxIterations, random });
    start = result.pairs.vectors;
    return result;
  };

  try {
    const scout = (guess: number) => solve(iterateSubspace, job.quiet(), guess, SCOUTING_PASSES);
    const count = isFraction(components) ? await countFor(components, operator, most, scout) : firstCount(goal, most);
    // The gradient solver is there to be watched, so it does not start from the answer.
    if (!byBlocks) start = new Float64Array(0);
    for (;;) {
      const allowed = Math.max(1, settings.maxIterations - (byBlocks ? iterations : 0));
      const result = await solve(byBlocks ? iterateSubspace : iterateGradient, job, count, allowed);
      iterations += result.iterations;
      if (operator.rough) {
        start = stepAhead(result.pairs, features);
        operator.leaveF32();
        continue;
      }
      const found = result.pairs.values.subarray(0, count);
      const reached = isFraction(components) ? countForFraction(found, operator.totalVariance, components) : undefined;
      const pairs = await settle(
        operator,
        { ...result, count: Math.min(reached ?? count, operator.columns.count) },
        tolerance,
      );
      const outOfSteps = result.iterations >= allowed;
      const limitedByF32 = operator.usedF32 && (!outOfSteps || pairs.error < 100 * operator.rounding);
      if (pairs.error <= tolerance || !limitedByF32) {
        const diagnostics = route.diagnostics(operator.precision, pairs.error);
        return { columns: operator.columns, pairs, iterations, outOfSteps, diagnostics };
      }
      route.leave(shortfall('f32', pairs.error, tolerance));
      operator.leaveF32();
    }
  } finally {
    operator.dispose();
  }
}
