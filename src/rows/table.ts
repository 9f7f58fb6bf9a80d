import { type ErrorCode, GramianError, showValue } from '../base/errors.js';
import type { NumericArray } from './matrix.js';
import { type DeviceColumn, residentAccess } from './on-device.js';
import { type Schema, sourceColumns } from './schema.js';

/** Any accepted input, read as rows of float64. Missing values read as NaN. */
export interface Table {
  readonly name: string;
  readonly rows: number;
  readonly cols: number;
  /** Whether the caller gave a single flat column. */
  readonly flat: boolean;
  /** The caller's own row-major array, where there is one. */
  readonly data?: NumericArray;
  /** Present if the columns have names. */
  readonly schema?: Schema;
  /** Present if every column is on a GPU too. */
  readonly onDevice?: readonly DeviceColumn[];
  /** If categories were expanded, the same rows with one column for each: its level's place in the schema. */
  readonly coded?: Table;
  /** A row's number as the caller counts, if this is a part of what they gave. */
  rowNumber?(row: number): number;
  copyRows(start: number, count: number, into: Float64Array, at: number): void;
}

export function namedCell(name: string, row: number): string {
  return `Row ${row} of column ${showValue(name)}`;
}

/** The error for one cell. `fault` continues a sentence that starts with its place. */
export function cellError(code: ErrorCode, table: Table, index: number, column: number, fault: string): GramianError {
  const { name, flat, schema } = table;
  const row = table.rowNumber?.(index) ?? index;
  const unnamed = flat ? `${name}[${row}]` : `${name}[${row}][${column}]`;
  const place = schema ? namedCell(sourceColumns(schema)[column].name, row) : unnamed;
  return new GramianError(code, `${place} ${fault}`, { row, column });
}

export function isTyped(value: unknown): value is NumericArray {
  return ArrayBuffer.isView(value) && 'length' in value;
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || isTyped(value);
}

export function isStream(value: unknown): boolean {
  if (typeof value === 'function') return true;
  if (typeof value !== 'object' || value === null) return false;
  return Symbol.asyncIterator in value || 'getReader' in value || ('next' in value && Symbol.iterator in value);
}

export function toNumber(cell: unknown, table: Table, row: number, column: number): number {
  if (cell === null || cell === undefined) return Number.NaN;
  if (typeof cell === 'bigint' || typeof cell === 'boolean' || cell instanceof Date) return Number(cell);
  throw cellError(
    'NOT_NUMERIC',
    table,
    row,
    column,
    `is ${showValue(cell)}, not a number. Convert it before the call.`,
  );
}

function denseTable(name: string, data: ArrayLike<unknown>, rows: number, cols: number, flat: boolean): Table {
  if (isTyped(data) && typeof data[0] !== 'bigint') {
    const values = data as Float64Array;
    const copyRows: Table['copyRows'] = (start, count, into, at) => {
      // Making a view costs more than copying a few values.
      if (count * cols > 32) into.set(values.subarray(start * cols, (start + count) * cols), at);
      else for (let index = 0; index < count * cols; index++) into[at + index] = values[start * cols + index];
    };
    return { name, rows, cols, flat, data, copyRows };
  }
  const table: Table = {
    name,
    rows,
    cols,
    flat,
    copyRows(start, count, into, at) {
      for (let index = start * cols, end = (start + count) * cols; index < end; index++) {
        const cell = data[index];
        into[at++] = typeof cell === 'number' ? cell : toNumber(cell, table, Math.floor(index / cols), index % cols);
      }
    },
  };
  return table;
}

/** Copies rows up to the first that is not a plain array of numbers, and returns its place. */
function copyPlainRows(
  rows: ArrayLike<unknown>,
  cols: number,
  row: number,
  end: number,
  into: Float64Array,
  at: number,
) {
  for (; row < end; row++) {
    const cells = rows[row];
    if (!Array.isArray(cells) || cells.length !== cols) break;
    // Rows lie scattered over the heap. Asking for all of one's cache lines at once can halve the time.
    for (let column = cols - 1; column > 7; column -= 8)
      if (typeof cells[column] === 'number') into[at] = cells[column];
    for (let column = 0; column < cols; column++) {
      const cell = cells[column];
      if (typeof cell !== 'number') return row;
      into[at++] = cell;
    }
  }
  return row;
}

function nestedTable(name: string, rows: ArrayLike<unknown>, cols: number): Table {
  const table: Table = {
    name,
    rows: rows.length,
    cols,
    flat: false,
    copyRows(start, count, into, at) {
      const plain = copyPlainRows(rows, cols, start, start + count, into, at);
      at += (plain - start) * cols;
      for (let row = plain; row < start + count; row++) {
        const cells = rows[row];
        if (!isList(cells) || cells.length !== cols) {
          const found = isList(cells) ? `has ${cells.length} values` : `is ${showValue(cells)}`;
          const column = isList(cells) ? Math.min(cells.length, cols) : 0;
          const [at, first] = [row, 0].map((index) => table.rowNumber?.(index) ?? index);
          const message = `${name}[${at}] ${found}, but ${name}[${first}] has ${cols}.`;
          throw new GramianError('SHAPE', message, { row: at, column });
        }
        for (let column = 0; column < cols; column++) {
          const cell = cells[column];
          into[at++] = typeof cell === 'number' ? cell : toNumber(cell, table, row, column);
        }
      }
    },
  };
  return table;
}

function anyTable(name: string, input: unknown): Table {
  if (isList(input)) {
    const first = input[0];
    return isList(first) ? nestedTable(name, input, first.length) : denseTable(name, input, input.length, 1, true);
  }
  const resident = residentAccess(input)?.table;
  if (resident) return resident(name);
  if (isStream(input)) {
    const remedy = 'A fit takes batches that hold their own y; predictBatches and transformBatches take them too';
    throw new GramianError('STREAM', `${name} is a stream, where rows in memory are needed. ${remedy}.`);
  }
  const { data, rows, cols } = (input ?? {}) as { data?: unknown; rows: number; cols: number };
  if (!isList(data)) {
    const accepted = `a Matrix { data, rows, cols }, an array of rows, or a flat array${name === 'x' ? '; or a table whose columns are all arrays' : ''}`;
    throw new GramianError('SHAPE', `${name} is ${showValue(input)}. Pass ${accepted}.`);
  }
  if (!Number.isInteger(rows) || !Number.isInteger(cols) || rows < 0 || cols < 0 || rows * cols !== data.length) {
    const shape = `rows is ${showValue(rows)} and cols is ${showValue(cols)}`;
    throw new GramianError('SHAPE', `${name}.data has ${data.length} values, but ${shape}.`);
  }
  return denseTable(name, data, rows, cols, false);
}

/** Checks the shape now; cells are checked as they are read. `firstRow` is the table's place in a stream. */
export function toTable(name: string, input: unknown, firstRow = 0): Table {
  const table = anyTable(name, input);
  if (firstRow > 0) table.rowNumber = (row) => firstRow + row;
  if (table.cols === 0) throw new GramianError('SHAPE', `${name} has no columns.`);
  return table;
}

/** All of a small table, whose values must be finite. */
export function readFinite(table: Table): Float64Array {
  const values = new Float64Array(table.rows * table.cols);
  table.copyRows(0, table.rows, values, 0);
  const index = values.findIndex((value) => !Number.isFinite(value));
  if (index < 0) return values;
  throw cellError('NON_FINITE', table, Math.floor(index / table.cols), index % table.cols, `is ${values[index]}.`);
}
