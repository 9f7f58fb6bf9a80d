import { GramianError } from '../errors.js';
import { powerOfTwoBelow } from '../numbers.js';
import { cellError, type Table } from './table.js';

/** The rows of one job. */
export interface Dataset {
  readonly rows: number;
  readonly x: Table;
  readonly y?: Table;
  readonly weights?: Table;
  /** A power of two that brings the largest weight into (1/2, 1]. */
  readonly weightScale: number;
  readonly zeroWeights: number;
  /** What a value that is not finite does. 'refuse' offers no way round, and 'ignore' drops infinities too. */
  readonly missing: 'error' | 'drop' | 'refuse' | 'ignore';
}

function checkLength(table: Table, x: Table): Table {
  if (table.rows === x.rows) return table;
  throw new GramianError('SHAPE', `${x.name} has ${x.rows} rows but ${table.name} has ${table.rows}.`);
}

function surveyWeights(weights: Table): Pick<Dataset, 'weightScale' | 'zeroWeights'> {
  if (weights.cols !== 1)
    throw new GramianError('SHAPE', `weights has ${weights.cols} columns. Pass one weight a row.`);
  const chunk = new Float64Array(Math.min(weights.rows, 4096));
  let largest = 0;
  let zeroWeights = 0;
  for (let start = 0; start < weights.rows; start += chunk.length) {
    const count = Math.min(chunk.length, weights.rows - start);
    weights.copyRows(start, count, chunk, 0);
    for (let i = 0; i < count; i++) {
      const weight = chunk[i];
      if (weight === 0) zeroWeights++;
      else if (weight > largest && weight < Number.POSITIVE_INFINITY) largest = weight;
      else if (weight < 0) {
        throw cellError('NEGATIVE_WEIGHT', weights, start + i, 0, `is ${weight}. Weights must not be negative.`);
      }
    }
  }
  if (largest > 1e200 || (largest > 0 && largest < 1e-200)) {
    throw new GramianError('OUT_OF_RANGE', `The largest weight is ${largest}. Rescale the weights to within 1e±200.`);
  }
  const power = powerOfTwoBelow(largest || 1);
  return { weightScale: power === largest ? 1 / power : 0.5 / power, zeroWeights };
}

export function toDataset(
  { x, y, weights }: Pick<Dataset, 'x' | 'y' | 'weights'>,
  missing: Dataset['missing'] = 'error',
): Dataset {
  if (y) checkLength(y, x);
  if (!weights) return { rows: x.rows, x, y, weightScale: 1, zeroWeights: 0, missing };
  return { rows: x.rows, x, y, weights, missing, ...surveyWeights(checkLength(weights, x)) };
}

export function mayDropRows({ missing, zeroWeights }: Dataset): boolean {
  return missing === 'drop' || missing === 'ignore' || zeroWeights > 0;
}

/** The error for a dataset of which no row counts. */
export function noRowsError(data: Dataset): GramianError {
  if (data.rows === 0) return new GramianError('NO_ROWS', `${data.x.name} has no rows.`);
  if (data.zeroWeights === data.rows) return new GramianError('NO_ROWS', 'All weights are zero, so no rows are left.');
  return new GramianError('NO_ROWS', 'No rows are left: each has a missing value or a zero weight.');
}
