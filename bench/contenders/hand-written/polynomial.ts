import type { LinearFit } from '../../problems/problem.ts';

/** t = (x − middle)·scale lies in [−1, 1], where powers are far better conditioned than those of x. */
export interface UnitInterval {
  middle: number;
  scale: number;
}

export function unitInterval(x: ArrayLike<number>): UnitInterval {
  let low = x[0];
  let high = x[0];
  for (let i = 1; i < x.length; i++) {
    if (x[i] < low) low = x[i];
    if (x[i] > high) high = x[i];
  }
  return { middle: (low + high) / 2, scale: 2 / (high - low) };
}

/** Expands a polynomial in t, constant term first, into powers of x by Horner's rule. */
export function toRawPowers(inT: ArrayLike<number>, { middle, scale }: UnitInterval): LinearFit {
  const inX = new Float64Array(inT.length);
  for (let k = inT.length - 1; k >= 0; k--) {
    for (let j = inT.length - 1; j > 0; j--) inX[j] = (inX[j - 1] - middle * inX[j]) * scale;
    inX[0] = inT[k] - middle * inX[0] * scale;
  }
  return { intercept: inX[0], coefficients: inX.slice(1) };
}
