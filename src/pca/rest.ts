// The variance that an iterative solver's components leave: the total less theirs, which cancels.
import type { Design } from '../backend/design.js';
import { F32_DOT_ERROR, F64_DOT_ERROR } from '../backend/rounding.js';
import { Job } from '../job/job.js';
import type { JobOptions } from '../job/options.js';
import { dotRows, rowOf } from '../linalg/dense.js';
import { orthonormalize } from '../linalg/orthonormalize.js';
import { Route } from '../routing/route.js';
import type { IterativeSolution } from './iterate.js';
import { CovarianceOperator } from './operator.js';
import { ritzPairs } from './ritz.js';
import { type PcaGoal, type Rest, restShare, shiftByResidual, totalVariance } from './spectrum.js';

const sum = (values: Float64Array) => values.reduce((total, value) => total + value, 0);

function restOf(total: number, rounding: number, values: Float64Array, errors: Float64Array): Rest {
  const variance = Math.max(total - sum(values), 0);
  return { variance, error: restShare(rounding * total + sum(errors), variance, total) };
}

/** If too many digits cancel, one more pass measures the same components in float64, and is counted in the solution. */
export async function restAfter(
  design: Design,
  { columns, pairs, diagnostics }: IterativeSolution,
  goal: PcaGoal,
  options: JobOptions,
): Promise<Rest> {
  const count = pairs.values.length;
  const varying = columns.variance.filter((variance) => variance > 0).length;
  if (count >= Math.min(varying, columns.count - Number(goal.center))) return { variance: 0, error: 0 };
  const rounding = diagnostics.precision === 'f32' ? F32_DOT_ERROR : F64_DOT_ERROR;
  const rough = restOf(totalVariance(columns, goal.scale), rounding, pairs.values, pairs.valueErrors);
  if (rough.error <= goal.tolerance || pairs.error > goal.tolerance) return rough;

  const size = design.features;
  const route = new Route();
  const job = new Job(options).quiet();
  const operator = new CovarianceOperator(design, route, job, goal, count);
  const vectors = await job.run(orthonormalize(pairs.vectors.slice(), new Float64Array(0), size));
  const images = await operator.times(vectors).finally(() => operator.dispose());
  diagnostics.passes += route.passes;
  const projected = await job.run(dotRows(vectors, images, size));
  const fresh = await job.run(ritzPairs(vectors, images, projected, size, count));
  const total = operator.totalVariance;
  // No variance outside the span is above their sum, or above the last one inside it.
  const next = Math.min(total - sum(fresh.values), fresh.values[count - 1]);
  const errors = fresh.values.map((value, k) => {
    const turned = Math.min(shiftByResidual(fresh.residualNorms[k], value - next), pairs.valueErrors[k]);
    return turned + operator.roundingOf(rowOf(fresh.vectors, k, size), Math.max(value, 0));
  });
  return restOf(total, F64_DOT_ERROR, fresh.values, errors);
}
