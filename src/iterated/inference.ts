// The calls that take a linear model, grouped fits or a generalised model. The inference of the last is that of its last
// least-squares problem, with the noise that its family implies.

import type { PredictOptions } from '../apply/linear-map.js';
import { GramianError } from '../base/errors.js';
import { intervalsByKey } from '../groups/intervals.js';
import { anyModelOf, type KeyOptions } from '../groups/keyed-rows.js';
import { type GroupedFits, isGrouped } from '../groups/model.js';
import { perRowByKey } from '../groups/own-rows.js';
import { residualsInOrder } from '../groups/residuals.js';
import { type GroupSummaries, robustSummariesByKey, summariesByKey } from '../groups/summaries.js';
import {
  type FittedData,
  FittedRows,
  type SecondPassOptions,
  secondPassRules,
} from '../regression/inference/fitted-rows.js';
import { type IntervalOptions, type Intervals, intervalRules, intervalsAt } from '../regression/inference/intervals.js';
import { leverageOf, residualsOf } from '../regression/inference/per-row.js';
import * as robust from '../regression/inference/robust.js';
import * as scores from '../regression/inference/score.js';
import { type SummaryOptions, summaryOf } from '../regression/inference/summarize.js';
import type { GlmMeasures, Summary } from '../regression/inference/summary.js';
import { degreesOfFreedom, requireLeastSquares, shapedLike } from '../regression/inference/targets.js';
import type { AnyLinearModel, FittedLinear, LinearModel, MultiLinearModel } from '../regression/model.js';
import { asGiven } from '../rows/as-given.js';
import type { Batches, MatrixInput, TableInput } from '../rows/matrix.js';
import { checkOptions } from '../rows/options.js';
import { DISTRIBUTIONS } from './families.js';
import type { Targets } from './fit-glm.js';
import { WorkingRows, workingOf } from './given-rows.js';
import { type AnyGlmModel, type GlmModel, isGlm } from './model.js';
import { type OffsetOptions, offsetFor, offsetRule, readOffsets } from './predict.js';
import { type GlmScore, type GlmScoreOptions, scoreGlm } from './score.js';

/** Rows whose targets may be labels. */
export type GlmData<Options> =
  | [x: MatrixInput | TableInput, y: Targets, options?: Options]
  | [table: TableInput | Batches, options?: Options & { target?: string }];

export interface GlmIntervalOptions extends PredictOptions, OffsetOptions, Pick<IntervalOptions, 'level'> {}

/** The standard error is the delta method's. The interval is made on the link's scale, and so stays in range. */
export type GlmIntervals = Pick<Intervals<Float64Array>, 'mean' | 'standardError' | 'confidence'>;

type AnyFits = GroupedFits<AnyLinearModel>;

function measuresOf(caller: string, model: AnyGlmModel): GlmMeasures {
  const { family, deviance, nullDeviance, dispersion, count, alpha } = model;
  const parameters = count - degreesOfFreedom(workingOf(caller, model));
  const logLikelihood = alpha > 0 ? null : model.logLikelihood;
  const penalised = (each: number) => (logLikelihood === null ? null : each * parameters - 2 * logLikelihood);
  return {
    ...{ family, deviance, nullDeviance, dispersion, logLikelihood, residualSd: null, adjustedR2: null },
    r2: nullDeviance > 0 ? 1 - deviance / nullDeviance : 1,
    aic: penalised(2),
    bic: penalised(Math.log(count)),
  };
}

/** Standard errors, tests and measures of fit. A model with several targets gives a summary for each. */
export function summarize(model: LinearModel | GlmModel, options?: SummaryOptions): Summary;
export function summarize(model: MultiLinearModel, options?: SummaryOptions): Summary[];
export function summarize(model: AnyLinearModel | AnyGlmModel, options?: SummaryOptions): Summary | Summary[];
export function summarize(fits: GroupedFits, options?: SummaryOptions): GroupSummaries;
export function summarize(fits: GroupedFits<MultiLinearModel>, options?: SummaryOptions): GroupSummaries<Summary[]>;
export function summarize(model: AnyLinearModel | AnyGlmModel | AnyFits, options: SummaryOptions = {}): unknown {
  if (isGrouped(model)) return summariesByKey(model, options);
  if (!isGlm(model)) return summaryOf(model, options);
  return summaryOf(workingOf('summarize', model), options, measuresOf('summarize', model));
}

/**
 * A summary whose standard errors, tests and intervals allow each row a noise of its own, or noise that is correlated
 * in clusters or over time. It reads the rows that the model was fitted on, and fails with `DIFFERENT_DATA` on others.
 */
export function summarizeRobust(model: LinearModel, ...data: FittedData<robust.RobustOptions>): Promise<Summary>;
export function summarizeRobust(model: MultiLinearModel, ...data: FittedData<robust.RobustOptions>): Promise<Summary[]>;
export function summarizeRobust(
  model: GlmModel,
  ...data: GlmData<robust.RobustOptions & OffsetOptions>
): Promise<Summary>;
export function summarizeRobust(
  model: AnyLinearModel,
  ...data: FittedData<robust.RobustOptions>
): Promise<Summary | Summary[]>;
export function summarizeRobust(
  fits: GroupedFits,
  ...data: FittedData<robust.RobustOptions & KeyOptions>
): Promise<GroupSummaries>;
export function summarizeRobust(
  fits: GroupedFits<MultiLinearModel>,
  ...data: FittedData<robust.RobustOptions & KeyOptions>
): Promise<GroupSummaries<Summary[]>>;
export function summarizeRobust(model: AnyLinearModel | GlmModel | AnyFits, ...args: unknown[]): Promise<unknown> {
  if (isGrouped(model)) return asGiven(args, (data) => robustSummariesByKey(model, data));
  if (!isGlm(model)) return robust.summarizeLinear(model, args);
  return asGiven(args, async (data) => {
    const rows = new WorkingRows<robust.RobustOptions>('summarizeRobust', model, data, robust.robustRules);
    return robust.robustSummaryOf(rows, measuresOf('summarizeRobust', model));
  });
}

/** How well a model predicts these rows, which need not be those of its fit. Several targets have a score each. */
export function score(model: LinearModel, ...data: FittedData<scores.ScoreOptions>): Promise<scores.Score>;
export function score(model: MultiLinearModel, ...data: FittedData<scores.ScoreOptions>): Promise<scores.Score[]>;
export function score(model: AnyGlmModel, ...data: GlmData<GlmScoreOptions>): Promise<GlmScore>;
export function score(
  model: AnyLinearModel,
  ...data: FittedData<scores.ScoreOptions>
): Promise<scores.Score | scores.Score[]>;
export function score(model: AnyLinearModel | AnyGlmModel, ...args: unknown[]) {
  return isGlm(model) ? scoreGlm(model, args) : scores.scoreLinear(model, args);
}

async function glmIntervals(model: AnyGlmModel, input: unknown, options: GlmIntervalOptions): Promise<GlmIntervals> {
  const caller = 'predictIntervals';
  const { weights: _, ...rules } = intervalRules;
  checkOptions<GlmIntervalOptions>(caller, options, { ...rules, offset: offsetRule });
  const [working, offset] = [workingOf(caller, model), offsetFor(caller, model, options)];
  requireLeastSquares(caller, working);
  if (model.dispersion === null)
    throw new GramianError('UNSUPPORTED', `${caller} needs more rows than parameters, to estimate the dispersion.`);
  const { offset: __, ...rest } = options;
  const noise = { deviations: [Math.sqrt(model.dispersion)], df: Number.POSITIVE_INFINITY };
  const linear = (await intervalsAt(working, input, rest, noise)) as Intervals<Float64Array>;
  const offsets = offset === undefined ? undefined : readOffsets(input, offset, linear.mean.length, options);
  const { mean, slope } = DISTRIBUTIONS[(model as GlmModel).family];
  const etaAt = (etas: Float64Array, row: number) => etas[row] + (offsets?.[row] ?? 0);
  const meansOf = (etas: Float64Array) => etas.map((_, row) => mean(etaAt(etas, row)));
  return {
    mean: meansOf(linear.mean),
    standardError: linear.standardError.map((error, row) => error * slope(etaAt(linear.mean, row))),
    confidence: { lower: meansOf(linear.confidence.lower), upper: meansOf(linear.confidence.upper) },
  };
}

/**
 * Predictions at new rows, with confidence and prediction intervals. A least-squares fit gives those of Student's t,
 * as does a smooth, about its posterior. A Bayesian fit gives those of its posterior and its predictive distribution.
 * A generalised linear model gives only the confidence interval of its mean.
 */
export function predictIntervals<Values>(
  model: FittedLinear<unknown, Values>,
  x: MatrixInput | TableInput,
  options?: IntervalOptions,
): Promise<Intervals<Values>>;
export function predictIntervals(
  model: GlmModel,
  x: MatrixInput | TableInput,
  options?: GlmIntervalOptions,
): Promise<GlmIntervals>;
export function predictIntervals<Model extends AnyLinearModel>(
  fits: GroupedFits<Model>,
  x: MatrixInput | TableInput,
  options?: IntervalOptions & KeyOptions,
): Promise<Intervals<Model['coefficients']>>;
export function predictIntervals(model: object, input: unknown, options: object = {}) {
  return asGiven([input, options], (given): Promise<unknown> => {
    if (isGrouped(model)) return intervalsByKey(model, ...given);
    return isGlm(model) ? glmIntervals(model, ...given) : intervalsAt(model as AnyLinearModel, ...given);
  });
}

/**
 * y less the model's value, for each of the rows that it was fitted on, in the form that `predict` gives.
 * A row that the fit left out has NaN. Other data fail with `DIFFERENT_DATA`.
 */
export function residuals<Values>(
  model: FittedLinear<unknown, Values>,
  ...data: FittedData<SecondPassOptions>
): Promise<Values>;
export function residuals<Model extends AnyLinearModel>(
  fits: GroupedFits<Model>,
  ...data: FittedData<SecondPassOptions & KeyOptions>
): Promise<Model['coefficients']>;
export function residuals(model: GlmModel, ...data: GlmData<SecondPassOptions & OffsetOptions>): Promise<Float64Array>;
export function residuals(fitted: object, ...args: unknown[]): Promise<unknown> {
  return asGiven(args, async (data) => {
    if (isGlm(fitted)) return new WorkingRows('residuals', fitted as GlmModel, data, secondPassRules).residuals();
    const model = isGrouped(fitted) ? anyModelOf(fitted) : (fitted as AnyLinearModel);
    const values = isGrouped(fitted)
      ? perRowByKey('residuals', fitted, data, model.predictor.offset.length, residualsOf, residualsInOrder)
      : residualsOf(new FittedRows('residuals', model, data, secondPassRules));
    return shapedLike(model, await values);
  });
}

/**
 * The diagonal of the hat matrix of a least-squares, ridge or generalised fit, for each of the rows that it was fitted on.
 * A row that the fit left out has NaN. Other data fail with `DIFFERENT_DATA`.
 */
export function leverage(model: AnyLinearModel, ...data: FittedData<SecondPassOptions>): Promise<Float64Array>;
export function leverage(fits: AnyFits, ...data: FittedData<SecondPassOptions & KeyOptions>): Promise<Float64Array>;
export function leverage(model: GlmModel, ...data: GlmData<SecondPassOptions & OffsetOptions>): Promise<Float64Array>;
export function leverage(model: AnyLinearModel | GlmModel | AnyFits, ...args: unknown[]) {
  return asGiven(args, async (data) => {
    if (isGlm(model)) return leverageOf(new WorkingRows('leverage', model, data, secondPassRules, 'expected'));
    return isGrouped(model)
      ? perRowByKey('leverage', model, data, 1, leverageOf)
      : leverageOf(new FittedRows('leverage', model, data, secondPassRules));
  });
}
