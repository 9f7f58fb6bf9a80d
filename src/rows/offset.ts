// An offset travels as the second column of y.
import { GramianError } from '../base/errors.js';
import { copyOne } from './named-table.js';
import type { Table } from './table.js';

const BLOCK_ROWS = 2048;

export function checkOneColumn({ name, cols }: Table): void {
  if (cols !== 1) throw new GramianError('SHAPE', `${name} has ${cols} columns. Pass one value a row.`);
}

export function withOffset(y: Table, offset: Table): Table {
  const both = [y, offset];
  both.forEach(checkOneColumn);
  if (offset.rows !== y.rows)
    throw new GramianError('SHAPE', `${y.name} has ${y.rows} rows but offset has ${offset.rows}.`, {
      option: 'offset',
    });
  const values = new Float64Array(Math.min(BLOCK_ROWS, y.rows));
  return {
    name: y.name,
    rows: y.rows,
    cols: 2,
    flat: false,
    schema: both.map(({ name, schema }) => schema?.[0] ?? { name }),
    rowNumber: y.rowNumber,
    copyRows(start, count, into, at) {
      for (let done = 0; done < count; done += BLOCK_ROWS) {
        const rows = Math.min(BLOCK_ROWS, count - done);
        for (const [j, table] of both.entries()) {
          table.copyRows(start + done, rows, values, 0);
          copyOne({ values, first: 0, end: rows }, 0, rows, into, at + 2 * done + j, 2);
        }
      }
    },
  };
}
