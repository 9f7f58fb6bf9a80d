import { GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import { countGaps, noCompleteRows } from './gaps.js';
import type { Labels } from './labels.js';
import { cellError, type Table } from './table.js';
import { checkLargestWeight, surveyWeights, type WeightSummary } from './weights.js';

/** The rows of one job. */
export interface Dataset extends WeightSummary {
  readonly rows: number;
  readonly x: Table;
  readonly y?: Table;
  readonly weights?: Table;
  /** The code of each row's fold or cluster, if the call's selection has labels. Parts of a dataset lack it. */
  readonly labels?: Table & { readonly source: Labels };
  /** What a value that is not finite does. 'refuse' is the error for new rows, and 'ignore' drops infinities too. */
  readonly missing: 'error' | 'drop' | 'refuse' | 'ignore';
}

function checkLength(table: Table, x: Table): Table {
  if (table.rows === x.rows) return table;
  throw new GramianError('SHAPE', `${x.name} has ${x.rows} rows but ${table.name} has ${table.rows}.`);
}

export type Tables = Pick<Dataset, 'x' | 'y' | 'weights' | 'labels'>;

/** Any rows, which may be only some of a fit's. */
export function* toDataset({ x, y, weights, labels }: Tables, missing: Dataset['missing'] = 'error'): Steps<Dataset> {
  if (y) checkLength(y, x);
  if (!weights) return { rows: x.rows, x, y, labels, weightScale: 1, zeroWeights: 0, missing };
  return { rows: x.rows, x, y, weights, labels, missing, ...(yield* surveyWeights(checkLength(weights, x))) };
}

/** All the rows of a fit. */
export function* wholeDataset(tables: Tables, missing?: Dataset['missing']): Steps<Dataset> {
  const data = yield* toDataset(tables, missing);
  checkLargestWeight(data.largestWeight);
  return data;
}

export function mayDropRows({ missing, zeroWeights }: Dataset): boolean {
  return missing === 'drop' || missing === 'ignore' || zeroWeights > 0;
}

/** The error for a value that is not finite, in a row that counts. */
export function notFinite(
  { missing }: Dataset,
  table: Table,
  row: number,
  column: number,
  value: number,
): GramianError {
  const fault = Number.isNaN(value)
    ? `is NaN or missing. Remove that row or pass { missing: '${missing === 'refuse' ? 'nan' : 'drop'}' }.`
    : `is ${value}. Remove that row.`;
  return cellError('NON_FINITE', table, row, column, fault);
}

/** The error for a dataset of which no row counts. */
export function noRowsError(data: Dataset): GramianError {
  if (data.rows === 0) return new GramianError('NO_ROWS', `${data.x.name} has no rows.`);
  if (data.zeroWeights === data.rows) return new GramianError('NO_ROWS', 'All weights are zero, so no rows are left.');
  return noCompleteRows(countGaps(data), data.rows);
}

/** Undefined if no row counts. */
export function* unlessEmpty<Result>(steps: Steps<Result>): Steps<Result | undefined> {
  try {
    return yield* steps;
  } catch (error) {
    if (error instanceof GramianError && error.code === 'NO_ROWS') return undefined;
    throw error;
  }
}
