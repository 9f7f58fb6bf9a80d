// Block iteration on Xᵀ(XW). Each pass multiplies the current residuals, and earlier blocks stay in the search
// space. That makes it a block Krylov method, which needs far fewer passes than iterating one block alone.

import { relative } from '../base/numbers.js';
import type { Job } from '../job/job.js';
import { largestMagnitude } from '../linalg/dense.js';
import { DeviceSpace } from './device-space.js';
import { HostSpace } from './host-space.js';
import type { CovarianceOperator } from './operator.js';
import { countInRange, type FoundPairs, type Iterated, type RitzValues } from './ritz.js';
import type { IterationPlan, SearchSpace } from './search-space.js';

async function converge<Pairs extends RitzValues>(
  space: SearchSpace<Pairs>,
  operator: CovarianceOperator,
  job: Job,
  plan: IterationPlan,
): Promise<Iterated<Pairs>> {
  const { range, start, maxIterations } = plan;
  let best = { residual: Number.POSITIVE_INFINITY, iteration: 0 };
  let previous = 0;
  for (let iteration = 1; ; iteration++) {
    const pairs = await space.improve();
    const count = countInRange(pairs.values, plan.count, range);
    const residual = relative(largestMagnitude(pairs.residualNorms.subarray(0, count)), pairs.values[0]);
    const objective = pairs.values.subarray(0, count).reduce((sum, value) => sum + value, 0);
    job.report({ phase: 'iterate', iteration, objective, residual });

    if (residual < best.residual / 2) best = { residual, iteration };
    const noise = operator.rounding * (1 + relative(operator.outside, Math.sqrt(Math.abs(pairs.values[0]))));
    const atNoise = residual < operator.rounding / 8 || (residual < 30 * noise && iteration > best.iteration + 4);
    const own = pairs.residualNorms
      .subarray(0, count)
      .reduce((worst, size, k) => Math.max(worst, size / pairs.values[k]), 0);
    // Rough work can stop a step early, because its successor starts from the images, which are one step further on.
    const met = operator.rough
      ? own * Math.min(1, (2 * residual) / previous) <= job.tolerance
      : space.meets(pairs, count, own);
    previous = residual;
    // Random vectors can look converged because they barely overlap a component. A second pass would find it.
    const tested = iteration > 1 || start.length > 0;
    const done = (met && tested) || atNoise || iteration >= maxIterations;
    if (done || !(await space.widen(pairs, count))) return { pairs, count, iterations: iteration };
  }
}

/** With its vectors on the host, so that the pairs come with their images. */
export async function iterateOnHost(operator: CovarianceOperator, job: Job, plan: IterationPlan): Promise<Iterated> {
  return converge(await HostSpace.open(operator, job, plan), operator, job, plan);
}

/** With its vectors beside the rows on a GPU, if that pays. */
export function iterateSubspace(
  operator: CovarianceOperator,
  job: Job,
  plan: IterationPlan,
): Promise<Iterated<FoundPairs>> {
  return operator.route.run(async () => {
    const space = await DeviceSpace.open(operator, job, plan);
    if (!space) return iterateOnHost(operator, job, plan);
    const { pairs, count, iterations } = await converge(space, operator, job, plan);
    return { pairs: { values: pairs.values, vectors: await space.finish(pairs) }, count, iterations };
  });
}
