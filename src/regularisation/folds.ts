import { GramianError } from '../base/errors.js';
import { randomSource } from '../base/numbers.js';
import { inStretches, type Steps } from '../base/steps.js';
import { type Column, toColumn } from '../rows/columns.js';
import type { Dataset } from '../rows/dataset.js';
import { type Label, type Labelling, labellingRule, NO_LABEL, toLabel } from '../rows/labels.js';
import { aBoolean, aNumber, type Rules } from '../rows/options.js';
import { sliceOf, subsetOf } from '../rows/subset.js';

export const DEFAULT_FOLDS = 5;
const MOST_FOLDS = 1000;
/** Folds times columns squared. Their Moments then take 1.6 GB. */
const MOST_ENTRIES = 1e8;

export interface FoldOptions {
  /**
   * A count of folds, from 2 to 1,000, each a run of neighbouring rows; a stream's rows are dealt out in turn instead.
   * Or a label for each row, or the name of their column: rows with the same label are held out together.
   */
  folds?: number | Labelling;
  /** Deals the rows out to a count of folds at random. */
  shuffle?: boolean;
  /** Seeds the shuffle. The default is 0. */
  seed?: number;
}

export const foldRules: Rules<FoldOptions> = {
  folds: [
    `a whole number from 2 to ${MOST_FOLDS}, a column name, or an array with one label a row`,
    (value) =>
      labellingRule[1](value) || (Number.isInteger(value) && (value as number) >= 2 && (value as number) <= MOST_FOLDS),
  ],
  shuffle: aBoolean,
  seed: aNumber('a whole number', Number.isInteger),
};

export interface Folds {
  /** For messages. */
  readonly labels: readonly Label[];
  split(data: Dataset, firstRow?: number): Steps<Dataset[]>;
  /** Throws if a stream has ended with labels left over. */
  checkEnd?(): void;
}

function badFolds(message: string, row?: number): GramianError {
  return new GramianError('INVALID_OPTION', message, { option: 'folds', ...(row !== undefined && { row }) });
}

function* dealOut(data: Dataset, count: number, foldOf: (row: number) => number): Steps<Dataset[]> {
  const [folds, sizes] = [new Uint16Array(data.rows), new Uint32Array(count)];
  yield* inStretches(data.rows, (start, end) => {
    for (let row = start; row < end; row++) {
      folds[row] = foldOf(row);
      sizes[folds[row]]++;
    }
  });
  const rows = Array.from(sizes, (size) => new Uint32Array(size));
  sizes.fill(0);
  yield* inStretches(data.rows, (start, end) => {
    for (let row = start; row < end; row++) rows[folds[row]][sizes[folds[row]]++] = row;
  });
  const parts: Dataset[] = [];
  for (const own of rows) parts.push(yield* subsetOf(data, own));
  return parts;
}

/** As scikit-learn's KFold: the first folds take the rows left over. */
function* inRuns(data: Dataset, count: number): Steps<Dataset[]> {
  const start = (fold: number) => fold * Math.floor(data.rows / count) + Math.min(fold, data.rows % count);
  const parts: Dataset[] = [];
  for (let fold = 0; fold < count; fold++) parts.push(yield* sliceOf(data, start(fold), start(fold + 1)));
  return parts;
}

/** Each run of `count` rows is dealt in an order of its own. So folds are even, however a stream is cut. */
function shuffledDeal(count: number, seed: number): (row: number) => number {
  const order = new Array<number>(count);
  const offset = Math.floor(randomSource(seed)() * 2 ** 30);
  let dealt = -1;
  return (row) => {
    const round = Math.floor(row / count);
    if (round !== dealt) {
      const random = randomSource(offset + round);
      for (let i = 0; i < count; i++) {
        const other = Math.min(i, Math.floor((random() / Math.sqrt(12) + 0.5) * (i + 1)));
        order[i] = order[other];
        order[other] = i;
      }
      dealt = round;
    }
    return order[row % count];
  };
}

function* byLabel(given: Exclude<Labelling, string>): Steps<Folds> {
  const column = toColumn('folds', given) as Column;
  const numbers = new Map<Label, number>();
  const add = (label: Label, row: number) => {
    if (typeof label !== 'string' && typeof label !== 'boolean' && !Number.isFinite(label)) {
      throw badFolds(`folds[${row}] is ${String(label)}. A label is a finite number or text.`, row);
    }
    if (numbers.size === MOST_FOLDS) throw badFolds(`folds has over ${MOST_FOLDS} different labels. Use fewer.`);
    return numbers.set(label, numbers.size).size - 1;
  };
  const foldOf = new Uint16Array(given.length);
  yield* inStretches(given.length, (start, end) => {
    for (let row = start; row < end; row++) {
      const label = toLabel(column.at(row)) as Label;
      foldOf[row] = numbers.get(label) ?? add(label, row);
    }
  });
  if (numbers.size < 2) throw badFolds('folds needs at least two different labels.');
  let end = 0;
  let mayEndUnseen = false;
  return {
    labels: [...numbers.keys()],
    checkEnd() {
      if (end < given.length && !mayEndUnseen) throw labelCountError(given, end);
    },
    split: (data, firstRow) => {
      end = (firstRow ?? 0) + data.rows;
      // A stream passes over a piece in which no row counts.
      mayEndUnseen = data.missing === 'drop' || data.weights !== undefined;
      if (firstRow === undefined ? end !== given.length : end > given.length) throw labelCountError(given, end);
      return dealOut(data, numbers.size, (row) => foldOf[(firstRow ?? 0) + row]);
    },
  };
}

/** A stream's labels come with its rows, so later chunks may add folds. */
function byColumn(columns: number): Folds {
  let labels: readonly Label[] = [];
  return {
    get labels() {
      return labels;
    },
    checkEnd() {
      if (labels.length < 2) throw badFolds('folds needs at least two different labels.');
    },
    *split(data) {
      const table = data.labels as NonNullable<Dataset['labels']>;
      labels = table.source.list;
      if (labels.length > MOST_FOLDS) throw badFolds(`folds has over ${MOST_FOLDS} different labels. Use fewer.`);
      checkSize(labels.length, columns);
      const codes = new Float64Array(data.rows);
      yield* inStretches(data.rows, (start, end) => table.copyRows(start, end - start, codes, start));
      const row = data.missing === 'drop' ? -1 : codes.indexOf(NO_LABEL);
      if (row >= 0)
        throw table.source.missing(data.x.rowNumber?.(row) ?? row, "Remove that row or pass { missing: 'drop' }");
      // A row with no label is dropped from whichever fold it goes to.
      return yield* dealOut(data, Math.max(labels.length, 1), (each) => Math.max(codes[each], 0));
    },
  };
}

function labelCountError(given: { length: number }, rows: number): GramianError {
  return new GramianError('SHAPE', `folds has ${given.length} labels for ${rows} rows.`, { option: 'folds' });
}

function byCount(count: number, { shuffle, seed = 0 }: FoldOptions): Folds {
  const deal = shuffle ? shuffledDeal(count, seed) : (row: number) => row % count;
  return {
    labels: Array.from({ length: count }, (_, fold) => fold),
    split: (data, firstRow) =>
      shuffle || firstRow !== undefined
        ? dealOut(data, count, (row) => deal((firstRow ?? 0) + row))
        : inRuns(data, count),
  };
}

/** `columns` counts those of each fold's Moments. */
export function* foldsOf(options: FoldOptions, columns: number): Steps<Folds> {
  const { folds = DEFAULT_FOLDS, shuffle } = options;
  if (shuffle && typeof folds !== 'number') throw badFolds('shuffle needs a count of folds, not labels.');
  if (typeof folds === 'string') return byColumn(columns);
  const result = typeof folds === 'number' ? byCount(folds, options) : yield* byLabel(folds);
  checkSize(result.labels.length, columns);
  return result;
}

function checkSize(folds: number, columns: number): void {
  if (folds * columns ** 2 <= MOST_ENTRIES) return;
  const message = `${folds} folds of ${columns} columns pass the limit of 1e8 for folds × columns². Use fewer.`;
  throw new GramianError('TOO_WIDE', message, { option: 'folds' });
}
