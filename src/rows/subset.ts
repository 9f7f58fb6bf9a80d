import { type Dataset, toDataset } from './dataset.js';
import { layoutOfRows } from './layout.js';
import { KNOWN_ROWS, residentRows } from './on-device.js';
import type { Table } from './table.js';

/** Wider rows are worth a call each. */
const GATHERED_COLS = 32;

/** With no call in the loop, many of its cache misses are in flight at once. */
function gather(
  data: Float64Array,
  cols: number,
  rows: ArrayLike<number>,
  start: number,
  end: number,
  into: Float64Array,
  at: number,
): void {
  for (let index = start; index < end; index++)
    for (let from = rows[index] * cols, last = from + cols; from < last; ) into[at++] = data[from++];
}

/** Each `runRows` indices in turn are known to be neighbouring rows. */
function tableOfRows(table: Table, rows: number, rowAt: (index: number) => number, runRows = 1): Table {
  return {
    name: table.name,
    rows,
    cols: table.cols,
    flat: table.flat,
    schema: table.schema,
    unmarked: table.unmarked && tableOfRows(table.unmarked, rows, rowAt, runRows),
    coded: table.coded && tableOfRows(table.coded, rows, rowAt, runRows),
    layout: runRows >= rows ? () => layoutOfRows(table, rowAt(0)) : undefined,
    rowNumber: (index) => table.rowNumber?.(rowAt(index)) ?? rowAt(index),
    copyRows(start, count, into, at) {
      if (runRows >= rows || count === 1) return table.copyRows(rowAt(start), count, into, at);
      // Neighbouring rows are copied together.
      for (let index = start, run = 1; index < start + count; index += run, at += run * table.cols) {
        const first = rowAt(index);
        const left = start + count - index;
        for (run = runRows - (index % runRows); run < left && rowAt(index + run) === first + run; ) run += runRows;
        run = Math.min(run, left);
        table.copyRows(first, run, into, at);
      }
    },
  };
}

export function tablesOfRows({ x, y, weights }: Dataset, rows: number, rowAt: (index: number) => number, runRows = 1) {
  const pick = (table: Table) => tableOfRows(table, rows, rowAt, runRows);
  return { x: pick(x), y: y && pick(y), weights: weights && pick(weights) };
}

/** The given rows, in that order. Errors still name rows of the whole. */
export function subsetOf(data: Dataset, rows: ArrayLike<number>) {
  const pick = (whole: Table): Table => {
    const table = tableOfRows(whole, rows.length, (index) => rows[index]);
    const values = whole.data as Float64Array | undefined;
    if (values && table.cols <= GATHERED_COLS)
      table.copyRows = (start, count, into, at) => gather(values, table.cols, rows, start, start + count, into, at);
    return { ...table, layout: () => layoutOfRows(whole, 0, rows) };
  };
  const { x, y, weights, missing } = data;
  return toDataset({ x: pick(x), y: y && pick(y), weights: weights && pick(weights) }, missing);
}

/** Rows `start` up to `end`. */
export function sliceOf(data: Dataset, start: number, end: number) {
  return toDataset(
    tablesOfRows(data, end - start, (index) => start + index, end - start),
    data.missing,
  );
}

/** Row `i` of a sample takes one from each equal stretch of the data, so that neither sorting nor periods bias it. */
export function sampleRow(i: number, count: number, rows: number): number {
  const stretch = rows / count;
  return Math.floor(i * stretch) + Math.floor(((i * i * 0.6180339887) % 1) * Math.floor(stretch));
}

/** About `count` rows. Runs of neighbours are quicker to read than single rows. */
export function sampleOf(data: Dataset, count: number, runRows = 1): Dataset {
  const sampled = residentRows(data.x)?.sampled || residentRows(data.y)?.sampled;
  const known = sampled ? Math.min(KNOWN_ROWS, data.rows) : data.rows;
  const rows = Math.min(count, known);
  const [runs, allRuns] = [Math.ceil(rows / runRows), Math.floor(known / runRows)];
  const run = known < data.rows || runs > allRuns ? 1 : runRows;
  const rowAt =
    run === 1
      ? (i: number) => sampleRow(sampleRow(i, rows, known), known, data.rows)
      : (i: number) => runRows * sampleRow(Math.floor(i / runRows), runs, allRuns) + (i % runRows);
  const { weightScale, zeroWeights } = data;
  // Bad values are left for the full pass, which names the first of them.
  return { rows, ...tablesOfRows(data, rows, rowAt, run), weightScale, zeroWeights, missing: 'ignore' };
}
