// Private copies of the caller's rows, which the CPU reads and the GPU is filled from.
import { isMissing } from '../input/categories.js';
import type { Column } from '../input/columns.js';
import type { Table } from '../input/table.js';
import type { Floats } from './store.js';

/** Text with more levels than this stays on the host. */
const MOST_LEVELS = 8192;

export interface ColumnSnapshot {
  /** What the CPU reads. */
  readonly cells: ArrayLike<unknown>;
  /** What the GPU holds, if anything. */
  readonly numbers?: Floats;
  readonly codes?: ReadonlyMap<string, number>;
}

/** Half the memory, where that loses nothing. */
function narrowed(values: Float64Array): Floats {
  for (let at = 0; at < values.length; at++) {
    if (Math.fround(values[at]) !== values[at] && !Number.isNaN(values[at])) return values;
  }
  return new Float32Array(values);
}

export function snapshotOfTable(table: Table): Floats {
  const { data, rows, cols } = table;
  if (data instanceof Float32Array || (data && data.BYTES_PER_ELEMENT <= 2))
    return new Float32Array(data as Float32Array);
  const values = new Float64Array(rows * cols);
  table.copyRows(0, rows, values, 0);
  return narrowed(values);
}

function coded(cells: readonly unknown[]): ColumnSnapshot {
  const codes = new Map<string, number>();
  const numbers = new Float32Array(cells.length);
  for (const [row, cell] of cells.entries()) {
    if (isMissing(cell)) numbers[row] = Number.NaN;
    else if (typeof cell !== 'string' || codes.size > MOST_LEVELS) return { cells };
    else numbers[row] = codes.get(cell) ?? codes.set(cell, codes.size).size - 1;
  }
  return { cells, numbers, codes };
}

/** A column that is neither numbers nor categories is kept as it is, and is an error only for a call that uses it. */
export function snapshotOfColumn(column: Column, rows: number): ColumnSnapshot {
  const values = new Float64Array(rows);
  if (!column.copyNumbers?.(0, rows, values, 0, 1)) {
    for (let row = 0; row < rows; row++) {
      const cell = column.at(row);
      if (typeof cell === 'number') values[row] = cell;
      else if (isMissing(cell)) values[row] = Number.NaN;
      else if (typeof cell === 'bigint' || typeof cell === 'boolean' || cell instanceof Date)
        values[row] = Number(cell);
      else return coded(Array.from({ length: rows }, (_, index) => column.at(index)));
    }
  }
  const numbers = narrowed(values);
  return { cells: numbers, numbers };
}
