// Private copies of the caller's rows, which the CPU reads and the GPU is filled from.

import { inStretches, STEP_ROWS, type Steps } from '../base/steps.js';
import { isMissing } from '../rows/categories.js';
import { type Column, listColumn } from '../rows/columns.js';
import { copyOne } from '../rows/named-table.js';
import type { Table } from '../rows/table.js';
import { copyOfList, valuesOfCell } from '../rows/vectors.js';
import type { Floats } from './store.js';

/** Text with more levels than this stays on the host. */
const MOST_LEVELS = 8192;

export interface ColumnSnapshot {
  /** What the CPU reads. */
  readonly column: Column;
  /** What the GPU holds, if anything. */
  readonly numbers?: Floats;
  readonly codes?: ReadonlyMap<string, number>;
  readonly converted?: boolean;
}

/** Takes half the memory where that loses nothing. `copy` writes float64, and returns false to give up. */
function* floatsOf(
  rows: number,
  cols: number,
  copy: (start: number, count: number, into: Float64Array) => boolean,
): Steps<Floats | undefined> {
  const size = Math.ceil(STEP_ROWS / cols);
  const scratch = new Float64Array(Math.min(size, rows) * cols);
  let values: Floats = new Float32Array(rows * cols);
  for (let start = 0; start < rows; start += size) {
    const stretch = scratch.subarray(0, Math.min(size, rows - start) * cols);
    if (!copy(start, stretch.length / cols, stretch)) return undefined;
    if (values instanceof Float32Array && !fitsFloat32(stretch)) {
      const narrow: Float32Array = values.subarray(0, start * cols);
      values = new Float64Array(rows * cols);
      values.set(narrow);
    }
    values.set(stretch, start * cols);
    yield;
  }
  return values;
}

function fitsFloat32(values: Float64Array): boolean {
  for (let at = 0; at < values.length; at++) {
    if (Math.fround(values[at]) !== values[at] && !Number.isNaN(values[at])) return false;
  }
  return true;
}

export function snapshotOfTable(table: Table): Steps<Floats> {
  return floatsOf(table.rows, table.cols, (start, count, into) => {
    table.copyRows(start, count, into, 0);
    return true;
  }) as Steps<Floats>;
}

function* snapshotOfText(column: Column, rows: number): Steps<ColumnSnapshot> {
  const cells: unknown[] = [];
  const codes = new Map<string, number>();
  const numbers = new Float32Array(rows);
  let isCategory = true;
  yield* inStretches(rows, (start, end) => {
    for (let row = start; row < end; row++) {
      const cell = column.at(row);
      const vector = typeof cell === 'object' && valuesOfCell(cell);
      cells.push(vector ? copyOfList(vector) : cell);
      if (isMissing(cell)) numbers[row] = Number.NaN;
      else if (typeof cell !== 'string' || codes.size > MOST_LEVELS) isCategory = false;
      else numbers[row] = codes.get(cell) ?? codes.set(cell, codes.size).size - 1;
    }
  });
  return { column: listColumn(cells), ...(isCategory && { numbers, codes }) };
}

/** As levels and keys, booleans keep their names, and 64-bit integers their last digits. */
function* withOwnCells(column: Column, numbers: Floats): Steps<ColumnSnapshot> {
  const cells: unknown[] = [];
  yield* inStretches(numbers.length, (start, end) => {
    for (let row = start; row < end; row++) {
      const cell = column.at(row);
      cells.push(cell instanceof Date ? numbers[row] : cell);
    }
  });
  return { column: { ...listColumn(numbers), at: (row) => cells[row] }, numbers, converted: true };
}

/** A column that is neither numbers nor categories is kept as it is, and is an error only for a call that uses it. */
export function* snapshotOfColumn(column: Column, rows: number): Steps<ColumnSnapshot> {
  let converted = false;
  const copyCells = (start: number, count: number, into: Float64Array) => {
    for (let i = 0; i < count; i++) {
      const cell = column.at(start + i);
      if (typeof cell === 'number') into[i] = cell;
      else if (isMissing(cell)) into[i] = Number.NaN;
      else if (typeof cell === 'bigint' || typeof cell === 'boolean' || cell instanceof Date) into[i] = Number(cell);
      else return false;
      converted ||= typeof cell === 'boolean';
    }
    return true;
  };
  const numbers = yield* floatsOf(rows, 1, (start, count, into) => {
    const stretch = column.stretchAt?.(start);
    if (stretch?.values && stretch.end >= start + count) copyOne(stretch, start, start + count, into, 0, 1);
    else if (!copyCells(start, count, into)) return false;
    for (let i = 0; i < count && !converted; i++)
      converted = Math.abs(into[i]) >= 2 ** 53 && typeof column.at(start + i) === 'bigint';
    return true;
  });
  if (!numbers) return yield* snapshotOfText(column, rows);
  return converted ? yield* withOwnCells(column, numbers) : { column: listColumn(numbers), numbers };
}
