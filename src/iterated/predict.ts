import { applyMap, type LinearMap, type PredictOptions, predictRules } from '../apply/linear-map.js';
import { GramianError, showValue } from '../base/errors.js';
import { finish, inStretches, STEP_ROWS, type Steps } from '../base/steps.js';
import { Job } from '../job/job.js';
import { asGiven } from '../rows/as-given.js';
import { toColumns } from '../rows/columns.js';
import { notFinite, toDataset } from '../rows/dataset.js';
import type { Label } from '../rows/labels.js';
import type { Matrix, VectorInput } from '../rows/matrix.js';
import { readNewRows } from '../rows/new-rows.js';
import { checkOneColumn } from '../rows/offset.js';
import { checkOptions, type Rule } from '../rows/options.js';
import { toTable } from '../rows/table.js';
import { DISTRIBUTIONS, type Family } from './families.js';

export interface OffsetOptions {
  /** What to add to each row's linear predictor, or the name of that column. For an exposure, it is the logarithm. */
  offset?: VectorInput | string;
}

export interface GlmPredictOptions extends PredictOptions, OffsetOptions {}

export const offsetRule: Rule = [
  'an array with one number a row, or a column name',
  (value) => typeof value === 'string' || Object(value) === value,
];

/** What prediction needs of a model. */
interface Predictive {
  readonly family: Family;
  readonly classes?: readonly Label[];
  readonly offset: string | boolean;
  readonly linearPredictor: LinearMap;
}

/** The offsets of new rows: those given, or else the column that the fit had. */
export function offsetFor(caller: string, model: Predictive, { offset }: OffsetOptions): OffsetOptions['offset'] {
  const refuse = (message: string) =>
    new GramianError('INVALID_OPTION', `${caller}: ${message}.`, { option: 'offset' });
  if (offset !== undefined && model.family === 'multinomial') throw refuse('a multinomial model takes no offset');
  if (offset !== undefined || !model.offset) return offset;
  if (model.offset !== true) return model.offset;
  throw refuse('the model was fitted with offsets, so it needs { offset } for these rows too');
}

/** NaN where one is missing, if that is allowed. */
export function readOffsets(input: unknown, offset: VectorInput | string, rows: number, { missing }: PredictOptions) {
  const named = typeof offset === 'string';
  if (named && !toColumns(input)) {
    const message = `The offsets are in the column ${showValue(offset)}, but x has no column names. Pass { offset }.`;
    throw new GramianError('COLUMN', message, { option: 'offset' });
  }
  const table = named ? finish(readNewRows('offset', input, [{ name: offset }])).x : toTable('offset', offset);
  checkOneColumn(table);
  if (table.rows !== rows)
    throw new GramianError('SHAPE', `x has ${rows} rows but offset has ${table.rows}.`, { option: 'offset' });
  const values = new Float64Array(rows);
  table.copyRows(0, rows, values, 0);
  const row = values.findIndex((value) => !Number.isFinite(value) && !(missing === 'nan' && Number.isNaN(value)));
  if (row < 0) return values;
  throw notFinite(finish(toDataset({ x: table }, 'refuse')), table, row, 0, values[row]);
}

function predictorsAt(caller: string, model: Predictive, ...args: [input: unknown, options: GlmPredictOptions]) {
  return asGiven(args, async ([input, options]) => {
    checkOptions(caller, options, { ...predictRules, offset: offsetRule });
    const { offset: _, ...rest } = options;
    const offset = offsetFor(caller, model, options);
    const predictors = await applyMap(caller, model.linearPredictor, input, rest);
    const { data, rows } = predictors;
    const offsets = offset === undefined || rows === 0 ? [] : readOffsets(input, offset, rows, options);
    for (let row = 0; row < offsets.length; row++) data[row] += offsets[row];
    return predictors;
  });
}

/** The place of the greatest of `count` values from `start`. */
export function likeliest(values: Float64Array, start: number, count: number): number {
  let best = 0;
  for (let k = 1; k < count; k++) if (values[start + k] > values[start + best]) best = k;
  return best;
}

function toMeans(family: Family, { data, rows, cols }: Matrix<Float64Array>): Steps<void> {
  const convert = (start: number, end: number) => {
    if (family !== 'multinomial') {
      const { mean } = DISTRIBUTIONS[family];
      for (let row = start; row < end; row++) data[row] = mean(data[row]);
      return;
    }
    for (let first = start * cols; first < end * cols; first += cols) {
      const highest = data[first + likeliest(data, first, cols)];
      let total = 0;
      for (let at = first; at < first + cols; at++) {
        data[at] = Math.exp(data[at] - highest);
        total += data[at];
      }
      for (let at = first; at < first + cols; at++) data[at] /= total;
    }
  };
  return inStretches(rows, convert, Math.ceil(STEP_ROWS / cols));
}

export async function meansAt(caller: string, model: Predictive, x: unknown, options: GlmPredictOptions) {
  const values = await predictorsAt(caller, model, x, options);
  await new Job(options).run(toMeans(model.family, values));
  const row = values.data.indexOf(Number.POSITIVE_INFINITY);
  if (row < 0) return values;
  const message = `The mean at row ${row} overflows float64: that row lies too far from the fitted data.`;
  throw new GramianError('OUT_OF_RANGE', message, { row });
}

export async function classesAt(model: Predictive, x: unknown, options: GlmPredictOptions): Promise<(Label | null)[]> {
  const { family, classes = family === 'binomial' ? [0, 1] : undefined } = model;
  if (!classes) throw new GramianError('UNSUPPORTED', `A ${family} model has no classes. Use predict for its means.`);
  const { data, rows, cols } = await predictorsAt('classify', model, x, options);
  const labels = new Array<Label | null>(rows);
  const choose = (start: number, end: number) => {
    for (let row = start; row < end; row++) {
      if (Number.isNaN(data[row * cols])) labels[row] = null;
      else if (cols === 1) labels[row] = classes[+(data[row] > 0)];
      else labels[row] = classes[likeliest(data, row * cols, cols)];
    }
  };
  await new Job(options).run(inStretches(rows, choose, Math.ceil(STEP_ROWS / cols)));
  return labels;
}
