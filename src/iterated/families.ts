// The families that have one response: their ranges, means, deviances and likelihoods, as statsmodels defines them.

import gammaln from '@stdlib/math-base-special-gammaln';
import { GramianError } from '../base/errors.js';
import type { Dataset } from '../rows/dataset.js';
import { cellError, type Table } from '../rows/table.js';
import type { Responses } from './responses.js';

export type OneResponseFamily = 'binomial' | 'poisson' | 'gamma';
export type Family = OneResponseFamily | 'multinomial';

export interface Distribution {
  allows(y: number): boolean;
  /** Continues a sentence about a target that it does not allow. */
  readonly range: string;
  mean(eta: number): number;
  /** The mean's derivative. */
  slope(eta: number): number;
  /** The second derivative of a row's log-likelihood, negated, and the first. */
  weight(y: number, eta: number): number;
  pull(y: number, eta: number): number;
  deviance(y: number, eta: number): number;
  /** A row's log-likelihood where its mean is y itself. */
  perfectLikelihood(y: number, weight: number, dispersion: number): number;
}

const logistic = (eta: number) => 1 / (1 + Math.exp(-eta));
const softplus = (eta: number) => Math.max(eta, 0) + Math.log1p(Math.exp(-Math.abs(eta)));
export const timesLog = (x: number) => (x === 0 || x === 1 ? 0 : x * Math.log(x));
export const entropy = (y: number) => -timesLog(y) - timesLog(1 - y);

/** Of Stirling's formula: x·log x − x − log Γ(x), which cancels for a large x. */
function stirlingGap(x: number): number {
  if (x < 100) return timesLog(x) - x - gammaln(x);
  return Math.log(x / (2 * Math.PI)) / 2 - (1 - (1 - 2 / (7 * x * x)) / (30 * x * x)) / (12 * x);
}

/** The log of a Poisson count's probability under a mean of itself. Most counts are small, and repeat. */
const SMALL_COUNTS: number[] = [0];
function ownProbability(y: number): number {
  if (!(y < 1024 && Number.isInteger(y))) return stirlingGap(y) - Math.log(y);
  while (SMALL_COUNTS.length <= y) SMALL_COUNTS.push(stirlingGap(SMALL_COUNTS.length) - Math.log(SMALL_COUNTS.length));
  return SMALL_COUNTS[y];
}

export const DISTRIBUTIONS: Record<OneResponseFamily, Distribution> = {
  binomial: {
    allows: (y) => y >= 0 && y <= 1,
    range:
      "but a binomial target is two classes, or proportions from 0 to 1. For more classes use { family: 'multinomial' }. For counts of successes, divide them by their trials and pass the trials as weights",
    mean: logistic,
    slope: (eta) => logistic(eta) * logistic(-eta),
    weight: (_, eta) => logistic(eta) * logistic(-eta),
    pull: (y, eta) => y * logistic(-eta) - (1 - y) * logistic(eta),
    deviance: (y, eta) => 2 * (y * softplus(-eta) + (1 - y) * softplus(eta) - entropy(y)),
    // The weight is the number of trials.
    perfectLikelihood: (y, trials) =>
      y === 0 || y === 1 ? 0 : ownProbability(trials * y) + ownProbability(trials * (1 - y)) - ownProbability(trials),
  },
  poisson: {
    allows: (y) => y >= 0 && y <= 1e50,
    range: 'but a Poisson target is a count or a rate, from 0 to 1e50. Remove that row, or use fitLinear',
    mean: Math.exp,
    slope: Math.exp,
    weight: (_, eta) => Math.exp(eta),
    pull: (y, eta) => y - Math.exp(eta),
    deviance: (y, eta) => (y > 0 ? y * DISTRIBUTIONS.gamma.deviance(1, Math.log(y) - eta) : 2 * Math.exp(eta)),
    perfectLikelihood: (y, weight) => weight * ownProbability(y),
  },
  gamma: {
    allows: (y) => y >= 1e-130 && y <= 1e130,
    range:
      "but a gamma target must be positive, from 1e-130 to 1e130. Remove that row, or use { family: 'poisson' }, which allows 0",
    mean: Math.exp,
    slope: Math.exp,
    weight: (y, eta) => y * Math.exp(-eta),
    pull: (y, eta) => Math.expm1(Math.log(y) - eta),
    deviance: (y, eta) => 2 * (Math.expm1(Math.log(y) - eta) - (Math.log(y) - eta)),
    perfectLikelihood: (y, weight, dispersion) => stirlingGap(weight / dispersion) - Math.log(y),
  },
};

/** Beyond this an offset's exponential is of no use, and it is most likely an exposure that wants a logarithm. */
const GREATEST_OFFSET = 100;

/** The error for the first row that has this value in a column of y. */
export function faultAt({ y }: Dataset, column: number, value: number, fault: string): GramianError {
  const table = y as Table;
  const cells = new Float64Array(table.cols);
  let row = -1;
  do table.copyRows(++row, 1, cells, 0);
  while (cells[column] !== value);
  return cellError('OUT_OF_RANGE', table, row, column, `is ${value}, ${fault}.`);
}

export function checkOffsets({ rows, y, cols }: Responses, data: Dataset): void {
  for (let row = 0; cols > 1 && row < rows; row++) {
    const offset = y[2 * row + 1];
    if (Math.abs(offset) <= GREATEST_OFFSET) continue;
    const rule = `but an offset is added to the linear predictor, and must be within ±${GREATEST_OFFSET}`;
    throw faultAt(data, 1, offset, `${rule}. For an exposure, pass its logarithm`);
  }
}

export function onlyOneOutcome(finding: string): GramianError {
  return new GramianError('SEPARATED', `${finding}, so there is nothing to fit. Pass rows with other outcomes too.`);
}
