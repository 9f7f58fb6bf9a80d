// A polynomial is fitted as a Chebyshev series and reported in powers of x. Other bases are fitted as they stand.

import { clamp } from '../base/numbers.js';
import { finish, inStretches, type Steps } from '../base/steps.js';
import { type WideArray, wideArray } from '../base/wide.js';
import type { Powers } from '../basis/powers.js';
import { timesRows } from '../basis/sparse-products.js';
import { transposeWide } from '../linalg/dense.js';

/** Multiplies each row's entries by their functions' units, or divides them, exactly and with no needless overflow. */
export function* scaleByUnits({ size, exponents }: Powers, values: WideArray, sign: 1 | -1): Steps<WideArray> {
  const scale = (value: number, index: number) => {
    let scaled = value;
    for (let left = sign * exponents[index % size]; left !== 0 && scaled !== 0; left -= clamp(left, -1000, 1000))
      scaled *= 2 ** clamp(left, -1000, 1000);
    return scaled;
  };
  const scaled = wideArray(values.hi.length);
  yield* inStretches(values.hi.length, (start, end) => {
    for (let at = start; at < end; at++) {
      scaled.hi[at] = scale(values.hi[at], at);
      scaled.lo[at] = scale(values.lo[at], at);
    }
  });
  return scaled;
}

/** Coefficients of the fitted columns as those that the caller sees, up to `scaleByUnits`. */
export function reported(powers: Powers | undefined, weights: WideArray): WideArray {
  return powers ? finish(timesRows(powers.fromSeries, weights, powers.size)) : weights;
}

/** Row k holds the coefficients of the caller's functions in fitted column k. */
export function* chebyshevInCallerUnits(powers: Powers): Steps<WideArray> {
  return yield* scaleByUnits(powers, yield* transposeWide(powers.fromSeries, powers.size), -1);
}
