// The likelihood has no maximum if some direction of the coefficients suits some rows and harms none. Newton's steps
// then keep their length and turn towards it, so a step that does not shrink is tested on the rows.

import { GramianError, showValue } from '../base/errors.js';
import { featureNames } from '../basis/basis.js';
import { largestMagnitude } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import { type Estimate, mapOfEstimates } from './estimate.js';
import type { Family } from './families.js';
import { type Predicted, Predictions } from './responses.js';
import type { Reweighting } from './reweighting.js';

/**
 * The harm, against the most gain, that passes for rounding. One row far out can make steps look alike to twelve digits,
 * but is done with before the lenient limit applies.
 */
export const [STRICT, LENIENT] = [1e-14, 1e-6];
export const LENIENT_FROM = 45;
/** Under separation the harm falls by about e each step, so these are the steps worth a pass. */
export const isDue = (iteration: number) => iteration >= 10 && iteration % 5 === 0;

/** Widens the range of the rows' gains along a direction. A loss is negative. */
function widenGains(family: Family, block: Predicted, outputs: number, gains: [number, number]): void {
  const { rows, y, cols, values, stride, first } = block;
  for (let row = 0, at = first; row < rows; row++, at += stride) {
    const target = y[row * cols];
    for (let k = 0; k < outputs; k++) {
      const change = values[at + k];
      let gain = target === 0 ? -change : target === 1 && family === 'binomial' ? change : -Math.abs(change);
      if (family === 'multinomial') gain = values[at + target] - change;
      gains[0] = Math.min(gains[0], gain);
      gains[1] = Math.max(gains[1], gain);
    }
  }
}

export interface Direction {
  readonly moments: Moments;
  /** One for each class, or just one. */
  readonly moves: readonly Estimate[];
  readonly reach: Float64Array;
}

function separated(family: Family, { moments, moves, reach }: Direction): GramianError {
  const sizes = reach.map((by, j) => by * Math.max(...moves.map(({ weights }) => Math.abs(weights[j]))));
  const names = featureNames(moments.basis, moments.features, moments.inputs, moments.schema);
  const least = largestMagnitude(sizes) / 10;
  const leading = [...sizes.keys()].filter((j) => sizes[j] >= least).sort((a, b) => sizes[b] - sizes[a]);
  const columns = `${leading
    .slice(0, 5)
    .map((j) => showValue(names[j]))
    .join(', ')}${leading.length > 5 ? ', …' : ''}`;
  const finding =
    family === 'poisson'
      ? `Some rows whose counts are all 0 are separated from the rest by ${columns}`
      : `The classes are separated: ${columns} can tell some rows' class without fail`;
  const remedy = 'Add a ridge, such as { alpha: 1 }, merge rare levels, or leave out a column';
  return new GramianError('SEPARATED', `${finding}, so the best coefficients are infinite. ${remedy}.`, {
    column: leading[0],
  });
}

/** Throws if the direction harms no row by more than `slack` of its most gain. */
export async function refuseSeparation(rows: Reweighting, family: Family, direction: Direction, slack: number) {
  const gains: [number, number] = [0, 0];
  const widen = (block: Predicted) => widenGains(family, block, direction.moves.length, gains);
  await Predictions.readAll(rows, mapOfEstimates(direction.moments, direction.moves), widen);
  if (gains[1] > 0 && -gains[0] <= slack * gains[1]) throw separated(family, direction);
}

export function notConverged(alpha: number): GramianError {
  const remedy = alpha > 0 ? 'Raise alpha, or pass { scale: true }' : 'Add a ridge, such as { alpha: 1 }';
  const cause = 'The outcomes are separated by x, or very nearly so, or a column has a value far from all the rest';
  return new GramianError('NOT_CONVERGED', `fitGlm did not settle. ${cause}. ${remedy}.`);
}
