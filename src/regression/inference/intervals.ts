import { type PredictOptions, predictRules, readMapInputs } from '../../apply/linear-map.js';
import { GramianError } from '../../base/errors.js';
import { tabulate } from '../../base/floats.js';
import { relative } from '../../base/numbers.js';
import { finish, inStretches, type Steps } from '../../base/steps.js';
import { Job } from '../../job/job.js';
import { DEFAULT_TOLERANCE, fitRules } from '../../job/options.js';
import { dot } from '../../linalg/dense.js';
import type { Triangle } from '../../linalg/triangle.js';
import { notFinite, toDataset } from '../../rows/dataset.js';
import type { VectorInput } from '../../rows/matrix.js';
import { type NewRows, readNewRows } from '../../rows/new-rows.js';
import { checkOptions, type Rules } from '../../rows/options.js';
import { toTable } from '../../rows/table.js';
import type { AnyLinearModel } from '../model.js';
import { constraintsOf, UNCONSTRAINED } from './constraints.js';
import { criticalValue, DEFAULT_LEVEL, levelRule } from './distributions.js';
import { sweepFor } from './level-sweep.js';
import { lowRankVariances } from './low-rank.js';
import { centeredOutputs, mapOf, predictionOutputs, whitenedOutputs } from './outputs.js';
import {
  checkModel,
  degreesOfFreedom,
  requireClassicalErrors,
  requireNoiseEstimate,
  shapedLike,
  targetsOf,
} from './targets.js';
import { whiteningErrorOf, whiteningOf } from './whitening.js';

export interface IntervalOptions extends PredictOptions {
  /** The intervals' coverage. The default is 0.95. */
  level?: number;
  /** The new rows' weights, or the name of their column. A row's noise has a variance of one over its weight. */
  weights?: VectorInput | string;
}

/** Each field has the form that `predict` gives. */
export interface Intervals<Values> {
  /** The model's value. */
  mean: Values;
  /** The standard error of that value. It is infinite where the fitted data do not determine it. */
  standardError: Values;
  /** The deviation of a new observation about that value, which adds the noise. */
  predictionSd: Values;
  /** Where the true mean lies. */
  confidence: { lower: Values; upper: Values };
  /** Where a new observation lies. */
  prediction: { lower: Values; upper: Values };
}

const CALLER = 'predictIntervals';
export const intervalRules: Rules<IntervalOptions> = { ...predictRules, level: levelRule, weights: fitRules.weights };

/** Each target's noise at unit weight, and the degrees of freedom of that estimate. */
function noiseOf(model: AnyLinearModel): { deviations: number[]; df: number } {
  const { posterior } = model;
  if (posterior) return { deviations: [1 / Math.sqrt(posterior.noisePrecision)], df: Number.POSITIVE_INFINITY };
  (model.smoothing ? requireNoiseEstimate : requireClassicalErrors)(CALLER, model);
  const df = degreesOfFreedom(model);
  return { deviations: targetsOf(model).map((target) => Math.sqrt((target.residualSumOfSquares as number) / df)), df };
}

/** One for each row that was given. */
export function* weightsOf(
  input: unknown,
  rows: NewRows,
  { weights, missing }: IntervalOptions,
): Steps<Float64Array | undefined> {
  if (weights === undefined) return undefined;
  const named = typeof weights === 'string';
  if (named && !rows.x.schema) throw new GramianError('COLUMN', 'weights names a column, but x has no column names.');
  const table = named ? (yield* readNewRows('weights', input, [{ name: weights }])).x : toTable('weights', weights);
  const data = yield* toDataset({ x: { ...rows.x, rows: rows.total }, weights: table }, 'refuse');
  const values = new Float64Array(rows.total);
  table.copyRows(0, rows.total, values, 0);
  const row = values.findIndex((value) => !Number.isFinite(value) && !(missing === 'nan' && Number.isNaN(value)));
  if (row >= 0) throw notFinite(data, table, row, 0, values[row]);
  return values;
}

/** About how many directions are as short as the shortest. Nearly all of the inverse's error lies along those. */
function weakDirections({ kept, upper }: Triangle): number {
  const inverses = tabulate(kept.length, (k) => upper[k * (kept.length + 1)] ** -2);
  return relative(inverses.reduce((sum, inverse) => sum + inverse, 0) ** 2, dot(inverses, inverses));
}

/** Turns a standard error's worst relative error into a root mean square on the fitted rows, over y's deviation. */
function onFittedRows({ inference: { triangle, weightSum }, predictor }: AnyLinearModel, deviations: number[]): number {
  const noise = Math.max(...deviations.map((deviation, target) => relative(deviation, predictor.yardstick[target])));
  return (noise * weakDirections(triangle)) / Math.sqrt(weightSum);
}

/** Where a fit covers only its fitted values, its intervals have their measure: an error next to the deviation of y. */
function checkedError(model: AnyLinearModel, deviations: number[], tolerance: number): number {
  const { covers, errorEstimate } = model.diagnostics;
  const scale = covers === 'coefficients' ? 1 : Math.min(onFittedRows(model, deviations), 1);
  // A standard error has half the relative error of its square.
  const error = (scale * whiteningErrorOf(model)) / 2;
  if (error <= Math.max(tolerance, errorEstimate)) return error;
  const found = `The design is so ill-conditioned that these standard errors may be off by ${error.toExponential(1)}.`;
  const remedy = 'Raise the tolerance here, or fit with a smaller one or with fewer basis functions.';
  throw new GramianError('ACCURACY', `${found} ${remedy}`);
}

function* around(mean: Float64Array, deviation: Float64Array, multiple: number): Steps<Float64Array> {
  const bound = new Float64Array(mean.length);
  yield* inStretches(bound.length, (start, end) => {
    for (let at = start; at < end; at++) bound[at] = mean[at] + multiple * deviation[at];
  });
  return bound;
}

/** `noise` is for a model whose residuals do not give it. */
export async function intervalsAt(
  model: AnyLinearModel,
  input: unknown,
  options: IntervalOptions,
  noise?: ReturnType<typeof noiseOf>,
): Promise<Intervals<unknown>> {
  checkModel(CALLER, model);
  checkOptions(CALLER, options, intervalRules);
  const job = new Job(options);
  const given = await job.run(readMapInputs(CALLER, model.predictor, input, options));
  return intervalsOfRows(model, given, await job.run(weightsOf(input, given, options)), options, noise);
}

export async function intervalsOfRows(
  model: AnyLinearModel,
  given: NewRows,
  weights: Float64Array | undefined,
  options: IntervalOptions,
  { deviations, df } = noiseOf(model),
): Promise<Intervals<unknown>> {
  const { level = DEFAULT_LEVEL, tolerance = DEFAULT_TOLERANCE } = options;
  const lowRank = model.posterior?.lowRank;
  const modelError = lowRank ? model.diagnostics.errorEstimate : checkedError(model, deviations, tolerance);
  const job = new Job(options);
  const { x, total } = given;

  const whitening = await job.run(whiteningOf(model));
  const constraints = lowRank ? UNCONSTRAINED : await job.run(constraintsOf(model, whitening));
  const ofRows = lowRank && (await job.run(lowRankVariances(model, lowRank, x)));
  const outputs = [
    ...(await job.run(whitenedOutputs(model, whitening))),
    ...predictionOutputs(model),
    ...(await job.run(
      centeredOutputs(model, constraints.vectors, (index) => constraints.slack[index] / (10 * tolerance)),
    )),
  ];
  const [rank, targets] = [model.inference.triangle.kept.length, deviations.length];
  const ofIntercept = Number(model.posterior ? model.posterior.levelVariance !== undefined : model.hasIntercept);
  const { weightSum } = model.inference;
  const [mean, standardError, predictionSd] = [0, 0, 0].map(() => new Float64Array(total * targets));
  if (given.places) for (const values of [mean, standardError, predictionSd]) values.fill(Number.NaN);

  const plan = { caller: CALLER, map: await job.run(mapOf(model, outputs)), leading: rank };
  const sweep = await job.run(sweepFor(plan, x, options));
  const { cols, trailing } = sweep;
  if (x.rows > 0) {
    await sweep.read(finish(toDataset({ x }, 'refuse')), x.rows, (block) => {
      const { rows, values, places } = block;
      for (let row = 0, from = cols - trailing; row < rows; row++, from += cols) {
        const square = ofRows
          ? (ofRows[places[row]] * weightSum) / deviations[0] ** 2
          : sweep.squaredLength(block, row);
        const determined = trailing === targets || constraints.holdAt(values, from + targets, Math.sqrt(square));
        const variance = (ofIntercept + square) / weightSum;
        const ofMean = Math.sqrt(variance);
        const place = given.places ? given.places[places[row]] : places[row];
        const ofNew = Math.sqrt(variance + (weights ? 1 / weights[place] : 1));
        for (let target = 0, to = place * targets; target < targets; target++, to++) {
          mean[to] = values[from + target];
          standardError[to] = determined ? deviations[target] * ofMean : Number.POSITIVE_INFINITY;
          predictionSd[to] = determined && ofNew !== Infinity ? deviations[target] * ofNew : Number.POSITIVE_INFINITY;
        }
      }
    });
    options.onDiagnostics?.(sweep.diagnostics(1, Math.max(sweep.error, modelError)));
  }

  const critical = criticalValue(level, df);
  const ends = async (deviation: Float64Array) => ({
    lower: shapedLike(model, await job.run(around(mean, deviation, -critical))),
    upper: shapedLike(model, await job.run(around(mean, deviation, critical))),
  });
  return {
    mean: shapedLike(model, mean),
    standardError: shapedLike(model, standardError),
    predictionSd: shapedLike(model, predictionSd),
    confidence: await ends(standardError),
    prediction: await ends(predictionSd),
  };
}
