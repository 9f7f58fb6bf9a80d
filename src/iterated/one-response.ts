// The binomial, Poisson and gamma fits.

import { GramianError } from '../base/errors.js';
import { largestMagnitude } from '../linalg/dense.js';
import { wholeSource } from '../precision/source.js';
import type { LinearModel } from '../regression/model.js';
import { toModel } from '../regression/to-model.js';
import { Route, SMALL_WORK } from '../routing/route.js';
import { sampleOf } from '../rows/subset.js';
import { Reach, sumOfTargets } from './change.js';
import { constantEstimate, type Estimate } from './estimate.js';
import { DISTRIBUTIONS, type OneResponseFamily } from './families.js';
import type { FamilyFit } from './model.js';
import { type Iterate, iterateOf, newtonSteps, type Objective, toleranceOf } from './newton.js';
import { type NullModel, nullModelOf, sumsOver } from './null-model.js';
import { Reweighting, tooIllConditioned } from './reweighting.js';
import { isDue, LENIENT, LENIENT_FROM, notConverged, refuseSeparation, STRICT } from './separation.js';

const MOST_ITERATIONS = 200;

/** The two samples' shares of the rows. The first has at least so many, and so many a column. */
const [SMALL_SHARE, LARGE_SHARE, SAMPLE_ROWS, SAMPLE_ROWS_A_COLUMN] = [1 / 64, 1 / 5, 2048, 64];
const SAMPLE_RUN = 128;
/** A sample that takes longer is most likely separated, though all the rows may not be. */
const SAMPLE_ITERATIONS = 8;
/** A step this short leaves less error than the sampling has. */
const [SMALL_CHANGE, LARGE_CHANGE] = [0.2, 0.5];

/** Newton's method creeps down an exponential, so a log link starts from the fit of log y. */
async function firstEstimate(rows: Reweighting, objective: Objective, { meanTarget }: NullModel): Promise<Estimate> {
  const { loss, alpha, fallback } = objective;
  if (loss.kind === 'binomial') return fallback.estimate;
  const parameters = [loss.kind === 'poisson' ? Math.min(meanTarget, 1) / 2 : 0];
  const step = await rows.step({ from: fallback.estimate, loss: { kind: 'logarithm', parameters }, alpha, aim: 0.01 });
  return (await iterateOf(step, new Reach(), rows))?.next ?? fallback.estimate;
}

/** Where the first step on a sample leads that is under `within`, if one comes soon. Given the null model, it finds its own start. */
async function settleOnSample(
  all: Reweighting,
  count: number,
  objective: Objective,
  within: number,
  start: Estimate | NullModel,
) {
  const { design } = await all.open();
  const [data, job] = [sampleOf(design.data, Math.ceil(count), SAMPLE_RUN), all.job.quiet()];
  const source = wholeSource({ design: { ...design, data }, job }, design.data.rows);
  const rows = Object.assign(new Reweighting(source, all.intercept, new Route(), job), { scales: all.scales });
  const own = { ...objective, alpha: (objective.alpha * data.rows) / design.data.rows };
  let left = 'weights' in start ? 2 : SAMPLE_ITERATIONS;
  try {
    for await (const iterate of newtonSteps(
      rows,
      own,
      'weights' in start ? start : await firstEstimate(rows, own, start),
    )) {
      if (iterate && iterate.change * iterate.yardstick < within) return iterate.next;
      if (--left === 0) break;
    }
  } catch (error) {
    // What is wrong with some of the rows need not be wrong with all of them.
    if (!(error instanceof GramianError)) throw error;
  }
  return undefined;
}

/**
 * A small sample is fitted, and a larger one takes a step from there. Two steps on all the rows raise the error that is
 * left to its fourth power, so halving it often saves a pass. Undefined if the rows are too few, or it does not settle.
 */
async function estimateFromSamples(all: Reweighting, objective: Objective, nullModel: NullModel) {
  const { design, streamed } = await all.open();
  const { rows } = design.data;
  const count = Math.max(rows * SMALL_SHARE, SAMPLE_ROWS, SAMPLE_ROWS_A_COLUMN * design.width);
  if (streamed || 8 * count > rows) return undefined;
  const rough = await settleOnSample(all, count, objective, SMALL_CHANGE, nullModel);
  // A GPU makes several passes in the time that the host would take over the larger sample.
  if (all.route.onGpu) return rough;
  return rough && ((await settleOnSample(all, rows * LARGE_SHARE, objective, LARGE_CHANGE, rough)) ?? rough);
}

/**
 * Standard errors come from the weights before the step, which move with η itself, unless rounding is all that is left.
 * Among few rows, one that the step moves far more than most can set an error alone, and a further pass costs little.
 */
function isFinal(iterate: Iterate, before: Iterate | undefined, tolerance: number): boolean {
  const { change, yardstick, error, move, reach, moments } = iterate;
  const ofColumns = largestMagnitude(move.weights.map((weight, j) => weight * reach[j]));
  const margin = moments.count * (moments.features + 2) ** 2 <= SMALL_WORK ? 1000 : 1;
  const isRounding = !!before && Math.max(change, before.change) <= tolerance;
  return error <= tolerance && (margin * Math.max(2 * change * yardstick, ofColumns) <= tolerance || isRounding);
}

async function converge(rows: Reweighting, family: OneResponseFamily, objective: Objective, start: Estimate) {
  const tolerance = toleranceOf(rows);
  const maySeparate = family !== 'gamma' && objective.alpha === 0;
  const check = async ({ moments, move, next, reach }: Iterate, slack: number) => {
    for (const along of maySeparate ? [move, next] : [])
      await refuseSeparation(rows, family, { moments, moves: [along], reach }, slack);
  };
  const rankOf = ({ solution }: Iterate) =>
    solution.solved.factor.triangle.kept.length + Number(solution.coversCoefficients);
  let iterations = 0;
  let last: Iterate | undefined;
  for await (const iterate of newtonSteps(rows, objective, start)) {
    // Weights that vanish hide a direction from the step, which would then seem to have ended.
    if (last && iterate && rankOf(iterate) < rankOf(last)) await check(last, LENIENT);
    iterations++;
    if (iterate && isFinal(iterate, last, tolerance)) return { last: iterate, iterations };
    last = iterate ?? last;
    if (last && isDue(iterations) && last.change > 1e-3)
      await check(last, iterations < LENIENT_FROM ? STRICT : LENIENT);
    if (iterations === MOST_ITERATIONS) throw notConverged(objective.alpha);
  }
  if (last) await check(last, LENIENT);
  throw tooIllConditioned('fitGlm');
}

/** Gamma's standard errors rest on the expected information, which would be slow to iterate with. */
async function withExpectedWeights(rows: Reweighting, { alpha }: Objective, { next }: Iterate): Promise<Iterate> {
  const aim = toleranceOf(rows);
  const step = await rows.step({ from: next, loss: { kind: 'expected gamma' }, alpha, aim });
  const iterate = await iterateOf(step, new Reach(), rows);
  if (iterate && iterate.error <= aim) return iterate;
  throw tooIllConditioned('fitGlm');
}

/** Pearson's statistic over the residual degrees of freedom. */
function dispersionOf({ moments }: Iterate, { count, diagnostics, hasIntercept }: LinearModel): number | null {
  const df = count - diagnostics.rank - Number(hasIntercept);
  return df > 0 ? sumOfTargets(moments, 0, 0) / df : null;
}

export async function fitOneResponse(
  rows: Reweighting,
  family: OneResponseFamily,
  alpha: number,
  hasClasses: boolean,
): Promise<FamilyFit> {
  const nullModel = await nullModelOf(rows, family);
  const { level, perfectLoss } = nullModel;
  const estimate = constantEstimate((await rows.open()).design.features, level);
  const fallback = { estimate, loss: nullModel.deviance + perfectLoss };
  const objective: Objective = { loss: { kind: family }, alpha, perfectLoss, fallback };
  const start =
    (await estimateFromSamples(rows, objective, nullModel)) ?? (await firstEstimate(rows, objective, nullModel));
  const { last, iterations } = await converge(rows, family, objective, start);
  const final = family === 'gamma' ? await withExpectedWeights(rows, objective, last) : last;
  const error = Math.max(final.error, last.change);
  const modelOf = async ({ solution }: Iterate) => (await rows.job.run(toModel({ ...solution, error }))) as LinearModel;
  const working = await modelOf(final);

  const deviance = Math.max(last.loss - last.saving - perfectLoss, 0);
  const dispersion = family === 'gamma' ? dispersionOf(final, working) : 1;
  const { perfectLikelihood } = DISTRIBUTIONS[family];
  const [perfect] =
    hasClasses || !dispersion ? [0] : await sumsOver(rows, (y, _, weight) => perfectLikelihood(y, weight, dispersion));
  const { intercept, coefficients, featureNames, count, basis, predictor, diagnostics } = working;
  return {
    ...{ intercept, coefficients, featureNames, count, basis, deviance, dispersion, working },
    ...(final !== last && { observed: await modelOf(last) }),
    nullDeviance: nullModel.deviance,
    logLikelihood: dispersion ? perfect - deviance / (2 * dispersion) : null,
    diagnostics: { ...diagnostics, iterations },
    linearPredictor: { ...predictor, yardstick: Float64Array.of(1) },
  };
}
