// Private copies of the caller's rows, which the CPU reads and the GPU is filled from.

import { inStretches, STEP_WORK, type Steps } from '../base/steps.js';
import { isMissing } from '../rows/categories.js';
import { type Column, listColumn } from '../rows/columns.js';
import { columnSection, ownLayout, type Section, typedSection } from '../rows/layout.js';
import type { NumericArray } from '../rows/matrix.js';
import type { Table } from '../rows/table.js';
import { blockColumn } from '../rows/tensor.js';
import { copyOfList, valuesOfCell } from '../rows/vectors.js';

/** Text with more levels than this stays on the host. */
const MOST_LEVELS = 8192;

export interface ColumnSnapshot {
  /** What the CPU reads. */
  readonly column: Column;
  /** What the GPU holds, if anything. */
  readonly numbers?: NumericArray;
  /** For vectors: the numbers in each. */
  readonly cols?: number;
  readonly codes?: ReadonlyMap<string, number>;
  readonly converted?: boolean;
}

function* copyOf(section: Section): Steps<NumericArray> {
  const { rows, cols, like } = section;
  const values = new (like.constructor as Float64ArrayConstructor)(rows * cols);
  const copy = (start: number, end: number) => {
    let at = start * cols;
    for (const piece of section.pieces(start, end - start)) {
      values.set(piece as Float64Array, at);
      at += piece.length;
    }
  };
  yield* inStretches(rows, copy, Math.ceil(STEP_WORK / cols));
  return values;
}

/** A typed array keeps its type, and other values become float64. */
export function snapshotOfTable(table: Table): Steps<NumericArray> {
  return copyOf(ownLayout(table).places[0].section);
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
function* withOwnCells(column: Column, numbers: Float64Array): Steps<ColumnSnapshot> {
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
  const { contiguous } = column;
  if (contiguous && typeof contiguous[0] === 'number') {
    const cols = contiguous.length / rows;
    const data = yield* copyOf(typedSection(contiguous, cols));
    return { column: blockColumn({ data, rows, cols, flat: false }), numbers: data, cols };
  }
  const typed = columnSection(column, rows);
  if (typed) {
    const numbers = yield* copyOf(typed);
    return { column: listColumn(numbers), numbers, converted: typeof numbers[0] === 'bigint' };
  }
  const numbers = new Float64Array(rows);
  let [numeric, converted] = [true, false];
  yield* inStretches(rows, (start, end) => {
    for (let row = start; numeric && row < end; row++) {
      const cell = column.at(row);
      if (typeof cell === 'number') numbers[row] = cell;
      else if (isMissing(cell)) numbers[row] = Number.NaN;
      else if (typeof cell === 'bigint' || typeof cell === 'boolean' || cell instanceof Date)
        numbers[row] = Number(cell);
      else numeric = false;
      converted ||= typeof cell === 'boolean' || (typeof cell === 'bigint' && Math.abs(numbers[row]) >= 2 ** 53);
    }
  });
  if (!numeric) return yield* snapshotOfText(column, rows);
  return converted ? yield* withOwnCells(column, numbers) : { column: listColumn(numbers), numbers };
}
