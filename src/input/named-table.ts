import type { Column, Columns } from './columns.js';
import type { DeviceColumn } from './on-device.js';
import { type Table, toNumber } from './table.js';

export interface Picked {
  readonly name: string;
  readonly column: Column;
  /** Whether the column stands in for the source's own. */
  readonly coded?: boolean;
}

/** Some named columns as a table. `firstRow` is its place in a stream. */
export function namedTable(name: string, source: Columns, picked: readonly Picked[], firstRow: number): Table {
  const cols = picked.length;
  const onDevice = picked.map(({ column }) => column.onDevice);
  let byRow = source.rowCopier?.(picked.map((each) => (each.coded ? undefined : each.name)));
  const table: Table = {
    name,
    rows: source.rows,
    cols,
    flat: false,
    schema: picked.map((each) => ({ name: each.name })),
    onDevice: onDevice.every(Boolean) ? (onDevice as DeviceColumn[]) : undefined,
    rowNumber: (row) => firstRow + row,
    copyRows(start, count, into, at) {
      if (byRow && !byRow(start, count, into, at)) byRow = undefined;
      for (let j = 0; j < cols; j++) {
        const { column, coded } = picked[j];
        if ((byRow && !coded) || column.copyNumbers?.(start, count, into, at + j, cols)) continue;
        for (let row = start, to = at + j; row < start + count; row++, to += cols) {
          const cell = column.at(row);
          into[to] = typeof cell === 'number' ? cell : cell === '' ? Number.NaN : toNumber(cell, table, row, j);
        }
      }
    },
  };
  return table;
}
