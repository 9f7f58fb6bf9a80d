// Which columns cost a fit all of its rows.
import { GramianError, showValue } from '../base/errors.js';
import type { Table } from './table.js';

/** How many rows have no value, by the column's name. */
export type Gaps = Map<string, number>;

const BLOCK_VALUES = 2 ** 12;
const MOST_NAMED = 10;

function countIn(table: Table, gaps: Gaps): void {
  const { rows, cols, schema } = table;
  if (!schema || schema.reduce((sum, { length = 1 }) => sum + length, 0) !== cols) return;
  const blockRows = Math.ceil(BLOCK_VALUES / cols);
  const block = new Float64Array(blockRows * cols);
  for (let start = 0; start < rows; start += blockRows) {
    const count = Math.min(blockRows, rows - start);
    table.copyRows(start, count, block, 0);
    let first = 0;
    for (const { name, length = 1 } of schema) {
      let missing = 0;
      for (let at = first; at < count * cols; at += cols) {
        let k = 0;
        while (k < length && !Number.isNaN(block[at + k])) k++;
        if (k < length) missing++;
      }
      if (missing > 0) gaps.set(name, (gaps.get(name) ?? 0) + missing);
      first += length;
    }
  }
}

/** Adds the gaps of the named columns to those so far. */
export function countGaps({ x, y, weights }: { x: Table; y?: Table; weights?: Table }, gaps: Gaps = new Map()): Gaps {
  for (const table of [x.coded ?? x, y?.unmarked ?? y, weights]) if (table) countIn(table, gaps);
  return gaps;
}

/** Names the emptiest columns. */
export function describeGaps(gaps: Gaps, rows: number): string {
  const worst = [...gaps].sort((a, b) => b[1] - a[1]).slice(0, MOST_NAMED);
  const counts = worst.map(([name, count]) => `${showValue(name)} in ${count}`).join(', ');
  const found = `Of ${rows} rows, values are missing from ${counts}${gaps.size > MOST_NAMED ? ', …' : ''}`;
  return `${found}. Leave such columns out of features.`;
}

export function noCompleteRows(gaps: Gaps, rows: number): GramianError {
  const cause = gaps.size > 0 ? ` ${describeGaps(gaps, rows)}` : '';
  return new GramianError('NO_ROWS', `No rows are left: each has a missing value or a zero weight.${cause}`);
}
