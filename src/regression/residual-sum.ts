// The contract's measure for a sum of squared residuals: within the tolerance of itself, down to the rounding of y.
import { EPSILON_64, relative } from '../base/numbers.js';

/** The mean square under which residuals are only the rounding of a y with this mean and deviation, and of its terms. */
export function roundingSquare(mean: number, deviation: number): number {
  return (EPSILON_64 * mean) ** 2 + (32 * EPSILON_64 * deviation) ** 2;
}

/** The relative error of a mean square that is off by at most `error`. It has none if it is sure to be under `rounding`. */
export function squareError(square: number, error: number, rounding: number): number {
  return square + error <= rounding ? 0 : relative(error, square);
}
