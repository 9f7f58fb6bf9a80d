import type { Column, Columns, Stretch } from './columns.js';
import { columnSection, convertedSection, layoutOf, lazyLayout, type Place } from './layout.js';
import { type Table, toNumber, vectorTable } from './table.js';

export interface Picked {
  readonly name: string;
  readonly column: Column;
  /** Whether the column stands in for the source's own. */
  readonly coded?: boolean;
  /** Present for vectors: the number of values in each. */
  readonly length?: number;
}

/** Values written at a time, which stay in the first-level cache from one column to the next. */
const BLOCK_VALUES = 4096;
const LEAST_BLOCK_ROWS = 32;

type Stretches = readonly (Stretch | undefined)[];

/** Writes rows `start` up to `end` of one column, `step` apart. */
export function copyOne(
  { values, first }: Stretch,
  start: number,
  end: number,
  into: Float64Array,
  to: number,
  step: number,
) {
  const numbers = values as Float64Array;
  if (step === 1 && end - start > LEAST_BLOCK_ROWS && typeof numbers[0] === 'number')
    into.set(numbers.subarray(start - first, end - first), to);
  else for (let from = start - first; from < end - first; from++, to += step) into[to] = Number(numbers[from]);
}

/** The same for columns j to j + 3, in half the time. Returns false unless they are alike and in float64. */
function copyFour(
  stretches: Stretches,
  j: number,
  start: number,
  end: number,
  into: Float64Array,
  to: number,
): boolean {
  const step = stretches.length;
  const first = stretches[j]?.first as number;
  for (let k = j; k < j + 4; k++)
    if (k >= step || !(stretches[k]?.values instanceof Float64Array) || stretches[k]?.first !== first) return false;
  const valuesOf = (k: number) => stretches[j + k]?.values as Float64Array;
  const [a, b, c, d] = [valuesOf(0), valuesOf(1), valuesOf(2), valuesOf(3)];
  for (let from = start - first; from < end - first; from++, to += step) {
    into[to] = a[from];
    into[to + 1] = b[from];
    into[to + 2] = c[from];
    into[to + 3] = d[from];
  }
  return true;
}

function scalarTable(name: string, source: Columns, picked: readonly Picked[], firstRow: number): Table {
  const cols = picked.length;
  let byRow = source.rowCopier?.(picked.map((each) => (each.coded ? undefined : each.name)));
  const blockRows = Math.max(Math.floor(BLOCK_VALUES / cols), LEAST_BLOCK_ROWS);
  const stretches: (Stretch | undefined)[] = picked.map(() => undefined);
  const copyCells = (j: number, start: number, end: number, into: Float64Array, to: number, step = cols) => {
    const { column } = picked[j];
    for (let row = start; row < end; row++, to += step) {
      const cell = column.at(row);
      into[to] = typeof cell === 'number' ? cell : cell === '' ? Number.NaN : toNumber(cell, table, row, j);
    }
  };
  const placeOf = ({ column }: Picked, j: number): Place => {
    const { rows } = source;
    const copyRows: Table['copyRows'] = (start, count, into, at) => copyCells(j, start, start + count, into, at, 1);
    // A column of vectors that is read as numbers is an error, which only the host can name.
    const section = column.contiguous ? undefined : (column.resident?.section ?? columnSection(column, rows));
    return { section: section ?? convertedSection({ rows, cols: 1, copyRows }), index: 0 };
  };
  const table: Table = {
    name,
    rows: source.rows,
    cols,
    flat: false,
    schema: picked.map((each) => ({ name: each.name })),
    layout: byRow ? undefined : lazyLayout(() => picked.map(placeOf)),
    rowNumber: (row) => firstRow + row,
    copyRows(start, count, into, at) {
      if (byRow && !byRow(start, count, into, at)) byRow = undefined;
      for (let from = start, end = start; from < start + count; at += (end - from) * cols, from = end) {
        end = Math.min(start + count, from + blockRows);
        for (let j = 0; j < cols; j++) {
          stretches[j] = picked[j].column.stretchAt?.(from);
          end = Math.min(end, stretches[j]?.end ?? end);
        }
        for (let j = 0; j < cols; j++) {
          if (copyFour(stretches, j, from, end, into, at + j)) j += 3;
          else if (stretches[j]?.values) copyOne(stretches[j] as Stretch, from, end, into, at + j, cols);
          else if (!byRow) copyCells(j, from, end, into, at + j);
        }
      }
    },
  };
  return table;
}

function sideBySide(parts: readonly Table[]): Table {
  const cols = parts.reduce((sum, part) => sum + part.cols, 0);
  const blockRows = Math.max(Math.floor(BLOCK_VALUES / cols), LEAST_BLOCK_ROWS);
  const block = new Float64Array(Math.min(blockRows, parts[0].rows) * cols);
  const copyPart = (part: Table, start: number, rows: number, into: Float64Array, to: number) => {
    const width = part.cols;
    part.copyRows(start, rows, block, 0);
    for (let from = 0; from < rows * width; from += width, to += cols) {
      if (width > LEAST_BLOCK_ROWS) into.set(block.subarray(from, from + width), to);
      else for (let k = 0; k < width; k++) into[to + k] = block[from + k];
    }
  };
  return {
    ...parts[0],
    cols,
    data: undefined,
    layout: lazyLayout(() => parts.flatMap((part) => layoutOf(part).places)),
    schema: parts.flatMap(({ schema = [] }) => schema),
    copyRows(start, count, into, at) {
      for (let done = 0; done < count; done += blockRows) {
        for (let index = 0, to = at + done * cols; index < parts.length; to += parts[index++].cols)
          copyPart(parts[index], start + done, Math.min(blockRows, count - done), into, to);
      }
    },
  };
}

/** Some named columns as a table. `firstRow` is its place in a stream. */
export function namedTable(name: string, source: Columns, picked: readonly Picked[], firstRow: number): Table {
  const parts: Table[] = [];
  for (let j = 0, end = 1; j < picked.length; j = end++) {
    const { column, length } = picked[j];
    if (length === undefined) {
      while (end < picked.length && picked[end].length === undefined) end++;
      parts.push(scalarTable(name, source, picked.slice(j, end), firstRow));
    } else {
      const vectors = vectorTable(name, column, source.rows, length, [{ name: picked[j].name, length }]);
      parts.push(Object.assign(vectors, { rowNumber: (row: number) => firstRow + row }));
    }
  }
  return parts.length === 1 ? parts[0] : sideBySide(parts);
}
