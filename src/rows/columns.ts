// Arrays of objects, records of columns and Arrow tables, behind one way to read a column by its name.
import { GramianError, showValue } from '../base/errors.js';
import { finish, ready, type Steps } from '../base/steps.js';
import { arrowColumn, isArrowTable, isArrowVector } from './arrow.js';
import type { NumericArray } from './matrix.js';
import { objectColumns } from './objects.js';
import { type ResidentColumn, residentAccess } from './on-device.js';
import { isList, isStream, isTyped } from './table.js';
import { blockColumn, blockOf, isTensor } from './tensor.js';

/** Rows `first` up to `end` of a column. */
export interface Stretch {
  readonly first: number;
  readonly end: number;
  /** Absent unless they are all plain numbers. */
  readonly values?: ArrayLike<number | bigint>;
  /** Set if `values` holds the bits of float16 values, which only vectors' may. */
  readonly halves?: boolean;
}

export interface Column {
  readonly resident?: ResidentColumn;
  /** The cells, if they lie in an array. */
  readonly list?: ArrayLike<unknown>;
  /** For vectors of one length that lie end to end: all their values. */
  readonly contiguous?: NumericArray;
  /** For an ordered dictionary: its entries. */
  readonly order?: readonly string[];
  at(row: number): unknown;
  /** The stretch around a row that lies in one buffer, which is faster to read than `at`. */
  stretchAt?(row: number): Stretch;
  /** The same for vectors. It has their values, end to end, if all are of one length. */
  vectorsAt?(row: number): Stretch;
}

export interface Columns {
  readonly rows: number;
  names(): Steps<readonly string[]>;
  get(name: string): Column | undefined;
  /** Writes these columns a row at a time, and skips the undefined. It returns false unless all were plain numbers. */
  rowCopier?(
    names: readonly (string | undefined)[],
  ): ((start: number, count: number, into: Float64Array, at: number) => boolean) | undefined;
}

type Fields = Record<string, unknown>;

function isRecord(value: unknown): value is Fields {
  if (typeof value !== 'object' || value === null || isList(value) || value instanceof Date) return false;
  return !isTensor(value) && !isArrowVector(value) && !isStream(value);
}

export function listColumn(values: ArrayLike<unknown>): Column {
  const at = (row: number) => values[row];
  if (!isTyped(values)) return { at, list: values };
  const whole = { first: 0, end: values.length, values };
  return { at, stretchAt: () => whole };
}

/** Undefined unless the value is a list, an Arrow vector, a Matrix or a tensor. */
export function toColumn(name: string, value: unknown): Column | undefined {
  if (isList(value)) return listColumn(value);
  if (isArrowVector(value)) return arrowColumn(value);
  return isTensor(value) ? blockColumn(blockOf(name, value)) : undefined;
}

function recordColumns(record: Fields): Columns | undefined {
  const names = Object.keys(record);
  const isColumn = (name: string) => isList(record[name]) || isArrowVector(record[name]) || isTensor(record[name]);
  if (names.length === 0 || !names.every(isColumn)) return undefined;
  const lengthOf = (name: string) => {
    const column = record[name];
    return isTensor(column) ? blockOf(name, column).rows : (column as ArrayLike<unknown>).length;
  };
  const rows = lengthOf(names[0]);
  const odd = names.find((name) => lengthOf(name) !== rows);
  if (odd !== undefined) {
    const lengths = `${showValue(names[0])} has ${rows} rows but ${showValue(odd)} has ${lengthOf(odd)}`;
    throw new GramianError('SHAPE', `Column ${lengths}.`);
  }
  return {
    rows,
    names: () => ready(names),
    get: (name) => (Object.hasOwn(record, name) ? toColumn(name, record[name]) : undefined),
  };
}

/** Undefined if the input is not a table with named columns. */
export function toColumns(input: unknown): Columns | undefined {
  if (Array.isArray(input)) return isRecord(input[0]) ? objectColumns(input) : undefined;
  if (!isRecord(input)) return undefined;
  const resident = residentAccess(input);
  if (resident) return resident.columns;
  if (!isArrowTable(input)) return recordColumns(input);
  const names = input.schema.fields.map(({ name }) => name);
  return {
    rows: input.numRows,
    names: () => ready(names),
    get(name) {
      if (names.indexOf(name) !== names.lastIndexOf(name)) {
        throw new GramianError('COLUMN', `The table has two columns named ${showValue(name)}. Rename one.`);
      }
      return names.includes(name) ? toColumn(name, input.getChild(name as never)) : undefined;
    },
  };
}

export function noColumn(name: string, names: readonly string[], option?: string): GramianError {
  const known = `${names.slice(0, 20).map(showValue).join(', ')}${names.length > 20 ? ', …' : ''}`;
  return new GramianError('COLUMN', `The table has no column ${showValue(name)}. It has ${known}.`, { option });
}

export function columnOf(columns: Columns, name: string, option?: string): Column {
  const column = columns.get(name);
  if (column) return column;
  throw noColumn(name, finish(columns.names()), option);
}
