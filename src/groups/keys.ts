// The keys that name groups.

import { GramianError, showValue } from '../base/errors.js';
import { inStretches, STEP_ROWS, type Steps } from '../base/steps.js';
import { isArrowVector } from '../rows/arrow.js';
import { isMissing } from '../rows/categories.js';
import { type Columns, toColumns } from '../rows/columns.js';
import type { Rule } from '../rows/options.js';
import { columnOf } from '../rows/selection.js';
import { isList, namedCell } from '../rows/table.js';
import { NO_GROUP } from './sorted-rows.js';

/** A group's name. A Date becomes its milliseconds, and a bigint a number, or its digits if no number holds it. */
export type GroupKey = string | number | boolean;
/** What may stand for a key. */
export type KeyInput = GroupKey | bigint | Date;
/** The name of a table's column of keys, or one key a row. */
export type GroupBy = string | ArrayLike<KeyInput | null | undefined>;

export const groupByRule: Rule = [
  'a column name, or an array with one key a row',
  (value) => typeof value === 'string' || isList(value) || isArrowVector(value),
];

export function toKey(cell: unknown): unknown {
  if (typeof cell === 'bigint') return Number.isSafeInteger(Number(cell)) ? Number(cell) : String(cell);
  return cell instanceof Date ? cell.getTime() : cell;
}

function keyColumn(groupBy: GroupBy, columns: Columns | undefined, rows: number) {
  const fail = (code: 'COLUMN' | 'SHAPE', message: string) => new GramianError(code, message, { option: 'groupBy' });
  if (typeof groupBy === 'string') {
    if (!columns) throw fail('COLUMN', 'groupBy names a column, but x has no column names. Pass one key a row.');
    return columnOf(columns, groupBy, 'groupBy');
  }
  if (groupBy.length !== rows) throw fail('SHAPE', `x has ${rows} rows but groupBy has ${groupBy.length} keys.`);
  return columnOf(toColumns({ groupBy }) as Columns, 'groupBy');
}

/** Gives each key a code, in the order of first sight, over any number of batches. */
export class Keys {
  /** By code. */
  readonly list: GroupKey[] = [];
  /** Rows that had no key. */
  keyless = 0;
  private readonly codes = new Map<unknown, number>();

  /** `advice` is for a row with no key. Without any, such rows are left out. */
  constructor(
    private readonly groupBy: GroupBy,
    private readonly advice?: string,
  ) {}

  /** Each row's code. `firstRow` is the table's place in a stream. */
  *encode(columns: Columns | undefined, rows: number, firstRow = 0): Steps<Int32Array> {
    const column = keyColumn(this.groupBy, columns, rows);
    const encoded = new Int32Array(rows);
    yield* inStretches(
      rows,
      (start, end) => {
        let previous: unknown = Number.NaN;
        for (let row = start, code = NO_GROUP; row < end; row++) {
          const cell = column.at(row);
          if (cell !== previous) {
            const key = toKey(cell);
            code = this.codes.get(key) ?? this.add(key, firstRow + row);
          }
          if (code === NO_GROUP) this.keyless++;
          encoded[row] = code;
          previous = cell;
        }
      },
      STEP_ROWS / 4,
    );
    return encoded;
  }

  private add(key: unknown, row: number): number {
    const { groupBy, advice } = this;
    if (isMissing(key) && !advice) return NO_GROUP;
    if (!isMissing(key) && ['string', 'number', 'boolean'].includes(typeof key)) {
      this.codes.set(key, this.list.length);
      return this.list.push(key as GroupKey) - 1;
    }
    const place = typeof groupBy === 'string' ? namedCell(groupBy, row) : `groupBy[${row}]`;
    const details = { row, option: 'groupBy' };
    if (isMissing(key)) throw new GramianError('NON_FINITE', `${place} is missing. ${advice}.`, details);
    const expected = 'a key is text, a number, a boolean or a Date';
    throw new GramianError('INVALID_OPTION', `${place} is ${showValue(key)}, but ${expected}.`, details);
  }
}
