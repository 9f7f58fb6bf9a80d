// New rows, each with the model of its key.

import { type PredictOptions, readMapInputs } from '../apply/linear-map.js';
import { GramianError, showValue } from '../base/errors.js';
import { inStretches, type Steps } from '../base/steps.js';
import type { AnyLinearModel } from '../regression/model.js';
import { toColumns } from '../rows/columns.js';
import type { NewRows } from '../rows/new-rows.js';
import { namedCell, type Table } from '../rows/table.js';
import { rowsWithAbsentLevels } from './absent-levels.js';
import { type GroupBy, type GroupKey, identityOf, Keys, showKey } from './keys.js';
import type { GroupedFits } from './model.js';

export interface KeyOptions {
  /** The column of keys, or one key a row. The default is the column that the fit had. */
  groupBy?: GroupBy;
}

export interface PredictGroupsOptions extends PredictOptions, KeyOptions {
  /** Whether a row whose key has no model, or whose level its group never had, is an error, the default, or gets NaN. */
  unknown?: 'error' | 'nan';
}

export const OR_NAN = "Remove that row or pass { unknown: 'nan' }";

type Fits = GroupedFits<AnyLinearModel>;

export function requiredOptions({ groupBy }: Fits): 'groupBy'[] {
  return groupBy === undefined ? ['groupBy'] : [];
}

/** A model with the columns that all have. Which levels a row may have depends on its group, so it allows all. */
export function anyModelOf(fits: Fits): AnyLinearModel {
  const model = fits.groups[0]?.model ?? fits.get(fits.failures[0].key);
  const schema = model.predictor.schema?.map((column) => ({ ...column, absent: undefined }));
  return { ...model, predictor: { ...model.predictor, schema } } as AnyLinearModel;
}

export interface KeyedRows {
  readonly rows: NewRows;
  /** For each row of `rows.x`. */
  readonly codes: Int32Array;
  /** By code. */
  readonly keys: readonly GroupKey[];
  readonly models: readonly (AnyLinearModel | undefined)[];
}

export function* readKeyedRows(
  caller: string,
  fits: Fits,
  input: unknown,
  options: PredictGroupsOptions,
): Steps<KeyedRows> {
  const { groupBy = fits.groupBy as GroupBy, unknown = 'error', missing } = options;
  const rows = yield* readMapInputs(caller, anyModelOf(fits).predictor, input, options);
  const mayLackKeys = unknown === 'nan' || missing === 'nan';
  const keys = new Keys(groupBy, mayLackKeys ? undefined : "Remove that row or pass { missing: 'nan' }");
  const allCodes = rows.total > 0 ? yield* keys.encode(toColumns(input), rows.total) : new Int32Array(0);
  const models = keys.list.map((key) => (fits.has(key) ? fits.get(key) : undefined));
  const stranger = unknown === 'error' ? models.indexOf(undefined) : -1;
  if (stranger < 0)
    return { rows, codes: rows.places?.map((row) => allCodes[row]) ?? allCodes, keys: keys.list, models };
  const [key, row] = [keys.list[stranger], allCodes.indexOf(stranger)];
  const cause = fits.failures.some((each) => identityOf(each.key) === identityOf(key))
    ? 'could not be fitted'
    : 'was not in the fitted data';
  throw new GramianError('UNSEEN_LEVEL', `Row ${row} is of group ${showKey(key)}, which ${cause}. ${OR_NAN}.`, { row });
}

/** The rows of a group's x that must get NaN, since they have a level that it never had. */
export function unknownRowsOf(key: GroupKey, model: AnyLinearModel, x: Table, { unknown }: PredictGroupsOptions) {
  return Array.from(rowsWithAbsentLevels(model, x), (absent) => {
    if (unknown === 'nan') return absent.row;
    const row = x.rowNumber?.(absent.row) ?? absent.row;
    const message = `${namedCell(absent.column, row)} is ${showValue(absent.level)}, which group ${showKey(key)} never had.`;
    throw new GramianError('UNSEEN_LEVEL', `${message} ${OR_NAN}.`, { row });
  });
}

/** Writes a group's results, `cols` for each of its rows, to those rows' places among all. */
export function scatterRows(found: Float64Array, places: ArrayLike<number>, cols: number, into: Float64Array): void {
  for (let i = 0; i < places.length; i++)
    for (let k = 0; k < cols; k++) into[places[i] * cols + k] = found[i * cols + k];
}

/** Results for rows that have none yet. */
export function* nans(length: number): Steps<Float64Array> {
  const values = new Float64Array(length);
  yield* inStretches(length, (start, end) => values.fill(Number.NaN, start, end));
  return values;
}
