import { GramianError } from '../base/errors.js';
import { powerOfTwoBelow } from '../base/numbers.js';
import { inStretches, type Steps } from '../base/steps.js';
import { cellError, type Table } from './table.js';

const STRETCH_ROWS = 4096;
/** Wide numbers cannot be divided by more. */
const GREATEST_SCALE = 2 ** 995;

export interface WeightSummary {
  /** A power of two that brings the largest weight into (1/2, 1]. */
  readonly weightScale: number;
  readonly zeroWeights: number;
  readonly largestWeight?: number;
  /** Σ log(weight) over the positive ones, which a weighted likelihood needs. */
  readonly logWeight?: number;
}

/** Multiplying is cheaper than a logarithm for each. Only positive finite values count. */
export function sumOfLogarithms(values: Float64Array, start: number, end: number): number {
  let sum = 0;
  let product = 1;
  for (let at = start; at < end; at++) {
    const value = values[at];
    const next = product * value;
    if (next > 1e-300 && next < 1e300) product = next;
    else if (value > 0 && value < Number.POSITIVE_INFINITY) {
      sum += Math.log(product);
      product = value;
    }
  }
  return sum + Math.log(product);
}

export function* surveyWeights(weights: Table): Steps<WeightSummary> {
  if (weights.cols !== 1)
    throw new GramianError('SHAPE', `weights has ${weights.cols} columns. Pass one weight a row.`);
  const stretch = new Float64Array(Math.min(weights.rows, STRETCH_ROWS));
  let [largest, zeroWeights, logWeight] = [0, 0, 0];
  const survey = (start: number, end: number) => {
    weights.copyRows(start, end - start, stretch, 0);
    let [most, zeros] = [largest, 0];
    for (let i = 0; i < end - start; i++) {
      const weight = stretch[i];
      if (weight === 0) zeros++;
      else if (weight > most && weight < Number.POSITIVE_INFINITY) most = weight;
      else if (weight < 0) {
        throw cellError('NEGATIVE_WEIGHT', weights, start + i, 0, `is ${weight}. Weights must not be negative.`);
      }
    }
    largest = most;
    zeroWeights += zeros;
    logWeight += sumOfLogarithms(stretch, 0, end - start);
  };
  yield* inStretches(weights.rows, survey, STRETCH_ROWS);
  if (largest > 1) checkLargestWeight(largest);
  const power = powerOfTwoBelow(Math.max(largest || 1, 1 / GREATEST_SCALE));
  return { weightScale: power >= largest ? 1 / power : 0.5 / power, zeroWeights, largestWeight: largest, logWeight };
}

/** The lower limit is for all of a call's rows. In some of them, weights that decay can all be far smaller. */
export function checkLargestWeight(largest = 0): void {
  if (largest === 0 || (largest >= 1e-200 && largest <= 1e200)) return;
  throw new GramianError('OUT_OF_RANGE', `The largest weight is ${largest}. Rescale the weights to within 1e±200.`);
}
