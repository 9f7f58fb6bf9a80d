// The labels that put rows together in groups, folds or clusters.

import { GramianError, showValue } from '../base/errors.js';
import { inStretches, STEP_ROWS, type Steps } from '../base/steps.js';
import { isArrowVector } from './arrow.js';
import { isMissing } from './categories.js';
import { type Column, type Columns, columnOf, toColumn } from './columns.js';
import type { ArrowColumn } from './matrix.js';
import type { Rule } from './options.js';
import { isList, namedCell } from './table.js';

/** A Date becomes its milliseconds, and a bigint a number, or its digits if no number holds it. */
export type Label = string | number | boolean;
/** What may stand for a label. */
export type LabelInput = Label | bigint | Date;
/** The name of a table's column of labels, or one label a row. */
export type Labelling = string | ArrayLike<LabelInput | null | undefined> | ArrowColumn;

/** The code of a row that has no label. */
export const NO_LABEL = -1;

const MOST_INDEX = 2 ** 20 - 1;

export const labellingRule: Rule = [
  'a column name, or an array with one label a row',
  (value) => typeof value === 'string' || isList(value) || isArrowVector(value),
];

export function toLabel(cell: unknown): unknown {
  if (typeof cell === 'bigint') return Number.isSafeInteger(Number(cell)) ? Number(cell) : String(cell);
  return cell instanceof Date ? cell.getTime() : cell;
}

/** Gives each label a code, in the order of first sight, over any number of batches. */
export class Labels {
  /** By code. */
  readonly list: Label[] = [];
  private readonly codes = new Map<unknown, number>();
  /** The codes of small whole numbers, which a Map is slower to find. */
  private readonly byIndex: number[] = [];

  /** `advice` is for a row with no label. Without any, such a row gets `NO_LABEL`. */
  constructor(
    readonly option: string,
    private readonly given: Labelling,
    private readonly advice?: string,
  ) {}

  /** Each row's code. `firstRow` is the table's place in a stream. */
  *encode(columns: Columns | undefined, rows: number, firstRow = 0): Steps<Int32Array> {
    const [column, offset] = [this.columnIn(columns), typeof this.given === 'string' ? 0 : firstRow];
    if (typeof this.given !== 'string' && firstRow + rows > this.given.length) this.checkCount(firstRow + rows);
    const encoded = new Int32Array(rows);
    const encode = (start: number, end: number) => {
      let previous: unknown = Number.NaN;
      for (let row = start, code = NO_LABEL; row < end; row++) {
        const cell = column.at(offset + row);
        if (cell !== previous) code = this.codeOf(toLabel(cell), firstRow + row);
        encoded[row] = code;
        previous = cell;
      }
    };
    yield* inStretches(rows, encode, STEP_ROWS / 4);
    return encoded;
  }

  /** Throws unless an array of labels has one for each of this many rows. */
  checkCount(rows: number): void {
    const { given, option } = this;
    if (typeof given === 'string' || given.length === rows) return;
    throw new GramianError('SHAPE', `x has ${rows} rows but ${option} has ${given.length} labels.`, { option });
  }

  missing(row: number, advice: string): GramianError {
    return new GramianError('NON_FINITE', `${this.placeOf(row)} is missing. ${advice}.`, { row, option: this.option });
  }

  private placeOf(row: number): string {
    return typeof this.given === 'string' ? namedCell(this.given, row) : `${this.option}[${row}]`;
  }

  private columnIn(columns: Columns | undefined): Column {
    const { given, option } = this;
    if (typeof given !== 'string') return toColumn(option, given) as Column;
    if (columns) return columnOf(columns, given, option);
    const message = `${option} names a column, but x has no column names. Pass one label a row.`;
    throw new GramianError('COLUMN', message, { option });
  }

  private codeOf(label: unknown, row: number): number {
    if (typeof label !== 'number' || (label & MOST_INDEX) !== label)
      return this.codes.get(label) ?? this.add(label, row);
    this.byIndex[label] ??= this.add(label, row);
    return this.byIndex[label];
  }

  private add(label: unknown, row: number): number {
    const { option, advice } = this;
    if (isMissing(label)) {
      if (advice) throw this.missing(row, advice);
      return NO_LABEL;
    }
    if (!['string', 'number', 'boolean'].includes(typeof label)) {
      const message = `${this.placeOf(row)} is ${showValue(label)}, but a label is text, a number, a boolean or a Date.`;
      throw new GramianError('INVALID_OPTION', message, { row, option });
    }
    this.codes.set(label, this.list.length);
    return this.list.push(label as Label) - 1;
  }
}
