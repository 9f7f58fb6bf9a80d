import { type ErrorCode, GramianError, showValue } from '../base/errors.js';
import { arrowColumn, isArrowVector } from './arrow.js';
import type { Column } from './columns.js';
import { fromHalves } from './halves.js';
import { columnSection, convertedSection, type Layout, lazyLayout, placesIn, typedSection } from './layout.js';
import type { NumericArray } from './matrix.js';
import { residentAccess } from './on-device.js';
import { type Schema, sourceColumns } from './schema.js';
import { blockColumn, blockOf, isTensor } from './tensor.js';
import { valuesOfCell } from './vectors.js';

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
  /** Where the values lie, if that is neither in `data` nor unknown. A table that changes them must not keep it. */
  readonly layout?: () => Layout | undefined;
  /** If categories were expanded, the same rows with one column for each: its level's place in the schema. */
  readonly coded?: Table;
  /** The table with its own gaps only, if it also carries those of other columns. */
  readonly unmarked?: Table;
  /** A row's number as the caller counts, if this is a part of what they gave. */
  rowNumber?(row: number): number;
  copyRows(start: number, count: number, into: Float64Array, at: number): void;
}

/** Copying this many values one by one costs less than making a view of them. */
const FEW_VALUES = 32;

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
      if (count * cols > FEW_VALUES) into.set(values.subarray(start * cols, (start + count) * cols), at);
      else for (let index = 0; index < count * cols; index++) into[at + index] = values[start * cols + index];
    };
    return { name, rows, cols, flat, data, copyRows };
  }
  const table: Table = {
    name,
    rows,
    cols,
    flat,
    layout: isTyped(data) ? lazyLayout(() => placesIn(typedSection(data, cols))) : undefined,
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
export function copyPlainRows(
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

/** Whether every vector is in float32 or float16, or is missing. */
function isNarrow(column: Column, rows: number): boolean {
  for (let row = 0; row < rows; ) {
    const { values, end = 0, halves } = column.vectorsAt?.(row) ?? {};
    const cell = values ?? column.at(row);
    if (!halves && !(cell instanceof Float32Array) && cell !== null && cell !== undefined) return false;
    row = values ? end : row + 1;
  }
  return true;
}

function firstCell(column: Column, rows: number): [cell: unknown, row: number] {
  for (let row = 0; row < rows; row++) {
    const cell = column.at(row);
    if (cell !== null && cell !== undefined) return [cell, row];
  }
  return [undefined, rows];
}

/** A column of vectors of `cols` values. Where a vector is missing, so are all its values. */
export function vectorTable(name: string, column: Column, rows: number, cols: number, schema?: Schema): Table {
  if (column.contiguous?.length === rows * cols && typeof column.contiguous[0] === 'number') {
    const section = column.resident?.section;
    const layout = section && lazyLayout(() => placesIn(section));
    return { ...denseTable(name, column.contiguous, rows, cols, false), schema, layout };
  }
  /** A sample or a worker may meet any ragged vector, and the error is for the first. */
  const ragged = () => {
    const fits = (cell: unknown) => cell === null || cell === undefined || valuesOfCell(cell)?.length === cols;
    let index = 0;
    while (index < rows - 1 && fits(column.at(index))) index++;
    const cell = column.at(index);
    const length = valuesOfCell(cell)?.length;
    const row = table.rowNumber?.(index) ?? index;
    const place = schema ? namedCell(schema[0].name, row) : `${name}[${row}]`;
    const found = length === undefined ? `is ${showValue(cell)}` : `has ${length} values`;
    const [first, firstRow] = firstCell(column, rows);
    const precedent = valuesOfCell(first)?.length === cols && (table.rowNumber?.(firstRow) ?? firstRow);
    const message = `${place} ${found}, but ${precedent === false ? `${cols} are needed` : `row ${precedent} has ${cols}`}.`;
    return new GramianError('SHAPE', message, { row, column: Math.min(length ?? 0, cols) });
  };
  /** Copies rows up to `limit` from one buffer, and returns the row after them. */
  const copyStretch = (row: number, limit: number, into: Float64Array, at: number) => {
    const { first = 0, end = 0, values, halves } = column.vectorsAt?.(row) ?? {};
    if (values?.length !== (end - first) * cols || typeof values[0] !== 'number') return row;
    const [from, to] = [(row - first) * cols, (Math.min(end, limit) - first) * cols];
    if (halves) fromHalves(values as Uint16Array, from, to, into, at);
    else into.set((values as Float64Array).subarray(from, to), at);
    return Math.min(end, limit);
  };
  const copyVector = (row: number, into: Float64Array, at: number) => {
    const cell = column.at(row);
    const cells = valuesOfCell(cell);
    if (cell === null || cell === undefined) into.fill(Number.NaN, at, at + cols);
    else if (cells?.length !== cols) throw ragged();
    else if (cols > FEW_VALUES && isTyped(cells) && typeof cells[0] === 'number') into.set(cells as Float64Array, at);
    else {
      for (let k = 0; k < cols; k++) {
        const value = cells[k];
        into[at + k] = typeof value === 'number' ? value : toNumber(value, table, row, k);
      }
    }
  };
  const sectionOf = () =>
    columnSection(column, rows, cols) ?? convertedSection(table, isNarrow(column, rows) ? Float32Array : Float64Array);
  const table: Table = {
    name,
    rows,
    cols,
    flat: false,
    schema,
    layout: lazyLayout(() => placesIn(sectionOf())),
    copyRows(start, count, into, at) {
      const end = start + count;
      for (let row = column.list ? copyPlainRows(column.list, cols, start, end, into, at) : start; row < end; ) {
        const to = at + (row - start) * cols;
        const next = column.vectorsAt ? copyStretch(row, end, into, to) : row;
        if (next > row) row = next;
        else copyVector(row++, into, to);
      }
    },
  };
  return table;
}

/** One column with no name, of numbers or of vectors. */
function columnTable(name: string, column: Column, rows: number): Table {
  const length = valuesOfCell(firstCell(column, rows)[0])?.length;
  if (length !== undefined) return vectorTable(name, column, rows, length);
  const whole = rows > 0 ? column.stretchAt?.(0) : undefined;
  const values = column.list ?? (whole?.end === rows ? (whole.values as Float64Array)?.subarray(0, rows) : undefined);
  if (values) return denseTable(name, values, rows, 1, true);
  const table: Table = {
    name,
    rows,
    cols: 1,
    flat: true,
    copyRows(start, count, into, at) {
      for (let row = start; row < start + count; row++) {
        const cell = column.at(row);
        into[at++] = typeof cell === 'number' ? cell : toNumber(cell, table, row, 0);
      }
    },
  };
  return table;
}

function anyTable(name: string, input: unknown): Table {
  if (isTyped(input)) return denseTable(name, input, input.length, 1, true);
  if (isList(input)) return columnTable(name, { at: (row) => input[row], list: input }, input.length);
  if (isArrowVector(input)) return columnTable(name, arrowColumn(input), input.length);
  if (isTensor(input)) {
    const block = blockOf(name, input);
    const { data, rows, cols, flat } = block;
    return block.halves ? columnTable(name, blockColumn(block), rows) : denseTable(name, data, rows, cols, flat);
  }
  const resident = residentAccess(input)?.table;
  if (resident) return resident(name);
  if (isStream(input)) {
    const remedy = 'A fit takes batches that hold their own y; predictBatches and transformBatches take them too';
    throw new GramianError('STREAM', `${name} is a stream, where rows in memory are needed. ${remedy}.`);
  }
  const accepted = `a Matrix { data, rows, cols }, an array of rows, or a flat array${name === 'x' ? '; or a table whose columns are all arrays' : ''}`;
  throw new GramianError('SHAPE', `${name} is ${showValue(input)}. Pass ${accepted}.`);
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
