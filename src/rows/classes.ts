// A target whose values are the labels of classes.
import { GramianError, showValue } from '../base/errors.js';
import { inStretches, STEP_ROWS, type Steps } from '../base/steps.js';
import { isMissing } from './categories.js';
import type { Column } from './columns.js';
import { type Label, toLabel } from './labels.js';
import { namedCell } from './table.js';

/** A target with more classes than this is taken for a measurement or an identifier. */
const MOST_CLASSES = 4096;

/** Gives each label a code, in the order of first sight, over any number of batches and readings. */
export class Classes {
  /** By code. */
  readonly labels: Label[];
  /** By code: the error for a label that is not among the fitted ones, should a row that counts have it. */
  readonly refusals: GramianError[] = [];
  private readonly codes: Map<unknown, number>;

  /** With `keepsNumbers`, a target of numbers is read as it is. `fitted` labels come first. */
  constructor(
    private readonly keepsNumbers: boolean,
    private readonly fitted?: readonly Label[],
  ) {
    this.labels = [...(fitted ?? [])];
    this.codes = new Map(this.labels.map((label, code) => [label, code]));
  }

  /** Each row's code, or NaN where it has no label. Undefined for numbers that are kept. */
  *encode(column: Column, rows: number, firstRow: number, name?: string): Steps<Float32Array | undefined> {
    let first = 0;
    while (first < rows && isMissing(column.at(first))) first++;
    const isKept = this.keepsNumbers && this.labels.length === 0;
    if (isKept && first < rows && !['string', 'boolean'].includes(typeof column.at(first))) return undefined;
    const encoded = new Float32Array(rows);
    const encode = (start: number, end: number) => {
      for (let row = start; row < end; row++) {
        const cell = column.at(row);
        encoded[row] = this.codes.get(cell) ?? (isMissing(cell) ? Number.NaN : this.add(cell, firstRow + row, name));
      }
    };
    yield* inStretches(rows, encode, STEP_ROWS / 2);
    return encoded;
  }

  private add(cell: unknown, row: number, name?: string): number {
    const { labels, codes, fitted } = this;
    const label = toLabel(cell);
    const place = `${name === undefined ? `y[${row}]` : namedCell(name, row)} is ${showValue(cell)}`;
    if (!codes.has(label)) {
      if (fitted) {
        const message = `${place}, which is none of the model's classes: ${showLabels(fitted)}.`;
        const refusal = new GramianError('UNSEEN_LEVEL', message, { row });
        if (typeof label !== typeof fitted[0] || labels.length === MOST_CLASSES) throw refusal;
        this.refusals[labels.length] = refusal;
      }
      if (typeof label === 'object' || typeof label !== typeof (labels[0] ?? label)) {
        const rule = 'The labels of classes must be all text, all numbers or all booleans, one a row';
        throw new GramianError('NOT_NUMERIC', `${place}. ${rule}.`, { row });
      }
      if (typeof label === 'number' && !Number.isFinite(label))
        throw new GramianError('NON_FINITE', `${place}. Remove that row.`, { row });
      if (labels.length === MOST_CLASSES) {
        const message = `The target has over ${MOST_CLASSES} classes. For a measurement, use fitLinear or another family.`;
        throw new GramianError('TOO_WIDE', message);
      }
      codes.set(label, labels.push(label as Label) - 1);
    }
    return codes.get(label) as number;
  }
}

export function showLabels(labels: readonly Label[]): string {
  return `${labels.slice(0, 8).map(showValue).join(', ')}${labels.length > 8 ? ', …' : ''}`;
}
