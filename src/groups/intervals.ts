import { GramianError } from '../base/errors.js';
import { finish } from '../base/steps.js';
import { Job } from '../job/job.js';
import {
  type IntervalOptions,
  type Intervals,
  intervalRules,
  intervalsOfRows,
  weightsOf,
} from '../regression/inference/intervals.js';
import { requireLeastSquares, shapedLike } from '../regression/inference/targets.js';
import type { AnyLinearModel } from '../regression/model.js';
import { toDataset } from '../rows/dataset.js';
import type { Matrix } from '../rows/matrix.js';
import { checkOptions } from '../rows/options.js';
import {
  anyModelOf,
  type KeyOptions,
  nans,
  OR_NAN,
  readKeyedRows,
  requiredOptions,
  scatterRows,
  unknownRowsOf,
} from './keyed-rows.js';
import { groupByRule, showKey } from './keys.js';
import type { GroupedFits } from './model.js';
import { SortedRows } from './sorted-rows.js';
import { visitGroups } from './visits.js';

const CALLER = 'predictIntervals';
const rules = { groupBy: groupByRule, ...intervalRules };

function fieldsOf(intervals: Intervals<unknown>): Float64Array[] {
  const { mean, standardError, predictionSd, confidence, prediction } = intervals;
  const fields = [
    mean,
    standardError,
    predictionSd,
    confidence.lower,
    confidence.upper,
    prediction.lower,
    prediction.upper,
  ];
  return fields.map((field) => (field instanceof Float64Array ? field : (field as Matrix<Float64Array>).data));
}

/** Each row's intervals under the model of its own key. A group that cannot estimate its noise counts as unknown. */
export async function intervalsByKey(
  fits: GroupedFits<AnyLinearModel>,
  input: unknown,
  options: IntervalOptions & KeyOptions,
): Promise<Intervals<unknown>> {
  checkOptions(CALLER, options, rules, requiredOptions(fits));
  const any = anyModelOf(fits);
  requireLeastSquares(CALLER, any);
  const job = new Job(options);
  const { rows, codes, keys, models } = await job.run(readKeyedRows(CALLER, fits, input, options));
  const weights = await job.run(weightsOf(input, rows, options));
  const sorted = await job.run(SortedRows.of(finish(toDataset({ x: rows.x }, 'refuse')), codes, keys.length));
  const targets = any.predictor.offset.length;
  const all: Float64Array[] = [];
  while (all.length < 7) all.push(await job.run(nans(rows.total * targets)));

  await visitGroups(sorted, options, job, async (code, own) => {
    const model = models[code];
    if (!model) return;
    const { x } = await job.run(sorted.dataOf(code));
    const places = sorted.rowsOf(code).map((row) => rows.places?.[row] ?? row);
    const unknown = unknownRowsOf(keys[code], model, x, options);
    const ownWeights = weights && Float64Array.from(places, (row) => weights[row]);
    const found = await intervalsOfRows(model, { x, total: x.rows }, ownWeights, own).catch((error) => {
      if (!(error instanceof GramianError && ['UNSUPPORTED', 'ACCURACY'].includes(error.code))) throw error;
      if (options.unknown === 'nan') return undefined;
      const message = `Row ${places[0]} is of group ${showKey(keys[code])}. ${error.message} ${OR_NAN}.`;
      throw new GramianError(error.code, message, { row: places[0] });
    });
    for (const [index, field] of (found ? fieldsOf(found) : []).entries()) {
      for (const row of unknown) field.fill(Number.NaN, row * targets, (row + 1) * targets);
      scatterRows(field, places, targets, all[index]);
    }
  });
  const [mean, standardError, predictionSd, ...ends] = all.map((field) => shapedLike(any, field));
  const [confidence, prediction] = [0, 2].map((at) => ({ lower: ends[at], upper: ends[at + 1] }));
  return { mean, standardError, predictionSd, confidence, prediction };
}
