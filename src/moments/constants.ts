// Columns that count as constant, though their values differ: by a few roundings, or by too little to square.
import { type Design, hasUnits, LEAST_MAGNITUDE, magnitudeError } from '../backend/design.js';
import { tabulate } from '../base/floats.js';
import { FEW_ROUNDINGS } from '../base/numbers.js';
import { hasPolynomial } from '../basis/basis.js';
import { blocksOf } from '../basis/change-of-basis.js';
import { chebyshevAxis } from '../basis/polynomial.js';
import type { Moments } from './moments.js';

/** For each basis function, the variation that a few roundings of its values, or of a polynomial's inputs, explain. */
export function roundingOfColumns({ basis, features, mean }: Moments): Float64Array {
  const rounding = tabulate(features, (j) => FEW_ROUNDINGS * Math.abs(mean.hi[j]));
  for (const { start, terms, ranges } of hasPolynomial(basis) ? blocksOf(basis).blocks : []) {
    const ofInputs = ranges
      .map(chebyshevAxis)
      .map(({ center, halfWidth }) => (FEW_ROUNDINGS * Math.abs(center)) / halfWidth);
    terms.slice(1).forEach(({ prefix, input, power }, j) => {
      rounding[start + j] += power * ofInputs[input] + (prefix && rounding[start + prefix - 1]);
    });
  }
  return rounding;
}

/** The rounding that the rank rule allows. A deviation may be near it only because the rows that differ weigh little. */
export function blurOfColumn(rounding: number, deviation: number, weighted: boolean): number {
  return weighted && rounding > 1e-3 * deviation ? 0 : rounding;
}

/** Whether a column's least and greatest values differ by more than roundings. */
export function differs([least, greatest]: readonly number[]): boolean {
  return greatest - least > 8 * FEW_ROUNDINGS * Math.max(-least, greatest);
}

/** Makes a column constant, in place. What it varied by becomes an error in its values, so that merging stays sound. */
export function makeConstant({ features, targets, covariance, noise }: Moments, j: number, unsquared = 0): void {
  const size = features + targets;
  noise.values[j] += Math.sqrt(covariance.hi[j * size + j]) || unsquared;
  for (const part of [covariance.hi, covariance.lo])
    for (let i = 0; i < size; i++) part[i * size + j] = part[j * size + i] = 0;
}

/** The columns that vary, but only by a few roundings or by too little to square. */
export function nearlyConstant(moments: Moments): number[] {
  const { features, targets, covariance, noise } = moments;
  const [rounding, columns] = [roundingOfColumns(moments), [] as number[]];
  for (let j = 0, size = features + targets; j < size; j++) {
    const deviation = Math.sqrt(covariance.hi[j * size + j]);
    if (deviation > 0 && deviation + noise.products[j] <= Math.max(j < features ? rounding[j] : 0, LEAST_MAGNITUDE))
      columns.push(j);
  }
  return columns;
}

/** For the Moments of all the rows. A column that decays may be too small to square in a part, but not in the whole. */
export function refuseTinyColumns(moments: Moments, design: Design): void {
  const { features, targets, covariance, mean, noise } = moments;
  for (let j = 0, size = features + targets; j < size; j++) {
    const varied = covariance.hi[j * size + j] === 0 && noise.values[j] > 0;
    const beyondRounding = noise.values[j] > 4 * FEW_ROUNDINGS * Math.abs(mean.hi[j]) || design.data.weights;
    if (varied && beyondRounding && noise.values[j] < 1e30 * LEAST_MAGNITUDE && hasUnits(design, j))
      throw magnitudeError(design, j, 'little');
  }
}
