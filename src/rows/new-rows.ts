// The rows that a fitted model is applied to.
import { GramianError } from '../base/errors.js';
import { inStretches, inTurn, STEP_WORK, type Steps } from '../base/steps.js';
import { toColumns } from './columns.js';
import { type Dataset, toDataset } from './dataset.js';
import { oneHot, schemaOf } from './one-hot.js';
import { oneOf, type Rules } from './options.js';
import type { Schema } from './schema.js';
import { Selection } from './selection.js';
import { subsetOf } from './subset.js';
import { type Table, toTable } from './table.js';

/** What becomes of a row that a model cannot be applied to. */
export interface NewRowOptions {
  /** Whether a NaN, null or undefined is an error, the default, or gives its row NaN. */
  missing?: 'error' | 'nan';
  /** Whether a level that the fitted rows never had is an error, the default, or gives its row NaN. */
  unknown?: 'error' | 'nan';
}

export const newRowRules: Rules<NewRowOptions> = { missing: oneOf('error', 'nan'), unknown: oneOf('error', 'nan') };

export interface NewRows {
  /** Without the rows that get NaN. */
  readonly x: Table;
  /** How many rows were given. */
  readonly total: number;
  /** Present if some were left out: where each row of x stands among them. */
  readonly places?: Int32Array;
}

/** Values looked at together, which stay in cache. */
const BLOCK_VALUES = 2 ** 12;

/** Sets the mark of each row that has a missing value. */
export function markGaps(table: Table, marks: Uint8Array): Steps<void> {
  const { rows, cols } = table;
  const blockRows = Math.min(Math.ceil(BLOCK_VALUES / cols), rows);
  const block = new Float64Array(blockRows * cols);
  return inTurn(rows && Math.ceil(rows / blockRows), block.length, (index) => {
    const start = index * blockRows;
    const count = Math.min(blockRows, rows - start);
    table.copyRows(start, count, block, 0);
    for (let at = 0; at < count * cols; at++) if (Number.isNaN(block[at])) marks[start + Math.floor(at / cols)] = 1;
  });
}

/** The rows that have no mark, or undefined if none has one. */
export function* unmarkedRows(marks: Uint8Array): Steps<Int32Array | undefined> {
  if (!marks.includes(1)) return undefined;
  const places = new Int32Array(marks.length);
  let count = 0;
  yield* inStretches(marks.length, (start, end) => {
    for (let row = start; row < end; row++) if (!marks[row]) places[count++] = row;
  });
  return places.subarray(0, count);
}

/** A model's columns are found by name if both it and the input have names. */
export function* readNewRows(
  name: string,
  input: unknown,
  schema: Schema | undefined,
  { missing, unknown }: NewRowOptions = {},
): Steps<NewRows> {
  const columns = toColumns(input);
  if (columns && !schema)
    throw new GramianError('COLUMN', `The model's columns have no names. Pass ${name} as a matrix.`);
  const selection = columns && Selection.of(schema as Schema, { unknown });
  // JSON often leaves out a field that is missing.
  if (selection) selection.mayLackColumns = missing === 'nan' && Array.isArray(input);
  const tables = selection ? yield* selection.read(columns) : { x: toTable(name, input) };
  let data: Dataset = yield* toDataset(tables, 'refuse');
  const total = data.rows;
  let places: Int32Array | undefined;
  if (missing === 'nan' || unknown === 'nan') {
    const marks = new Uint8Array(total);
    selection?.markUnknownRows(marks);
    if (missing === 'nan') yield* markGaps(data.x, marks);
    places = yield* unmarkedRows(marks);
    if (places) data = yield* subsetOf(data, places);
  }
  if (!selection) return { x: data.x, total, places };
  // The schema is known, but this also finds the gaps that no column would show.
  yield* schemaOf(data, selection);
  return { x: oneHot(data, selection, schema).x, total, places };
}

/** `values` starts with `cols` results for each row of x. Moves them to their places, with NaN for the other rows. */
export function* spreadOver({ total, places }: NewRows, values: Float64Array, cols: number): Steps<void> {
  if (!places) return;
  let next = places.length - 1;
  const move = (start: number, end: number) => {
    for (let row = total - 1 - start; row >= total - end; row--) {
      const from = next >= 0 && places[next] === row ? next-- * cols : -1;
      for (let k = 0; k < cols; k++) values[row * cols + k] = from < 0 ? Number.NaN : values[from + k];
    }
  };
  yield* inStretches(total, move, Math.ceil(STEP_WORK / cols));
}
