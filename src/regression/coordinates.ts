// A polynomial is fitted as a Chebyshev series and reported in powers of x. Other bases are fitted as they stand.
import type { Basis } from '../basis/basis.js';
import { affineParts, rewrite } from '../basis/chebyshev.js';
import { chebyshevAxis } from '../basis/polynomial.js';
import { transposeWide } from '../linalg/dense.js';
import { powerOfTwoBelow } from '../numbers.js';
import { dotRowsWide, Wide, type WideArray } from '../wide/wide.js';

/** Powers of t = x/unit, which stay within range where powers of x would not. All matrices are square. */
export interface Powers {
  readonly degree: number;
  /** A power of two near the largest |x|. */
  readonly unit: number;
  /** Each Chebyshev polynomial's value at x = 0. */
  readonly origin: WideArray;
  /** Times a Chebyshev series, gives its coefficients of t, t², … */
  readonly fromSeries: WideArray;
  /** Times coefficients of t, t², …, gives their Chebyshev series less its constant. */
  readonly toSeries: WideArray;
  /** Row j is tʲ⁺¹ as a Chebyshev series, whose constant term is in `constants`. */
  readonly inChebyshev: { readonly linear: WideArray; readonly constants: WideArray };
}

export function powersOf(basis: Basis): Powers | undefined {
  if (basis.kind !== 'polynomial' || basis.degree === 0) return undefined;
  const { degree } = basis;
  const { center, halfWidth } = chebyshevAxis(basis.range);
  const unit = powerOfTwoBelow(Math.abs(center) + halfWidth);
  const [slope, offset] = [new Wide(unit).divide(halfWidth), new Wide(-center).divide(halfWidth)];
  const inPowers = affineParts(rewrite('chebyshev', 'power', degree, slope, offset), degree);
  const inChebyshev = affineParts(
    rewrite('power', 'chebyshev', degree, new Wide(halfWidth / unit), new Wide(center / unit)),
    degree,
  );
  const fromSeries = transposeWide(inPowers.linear, degree);
  return {
    degree,
    unit,
    origin: inPowers.constants,
    fromSeries,
    toSeries: transposeWide(inChebyshev.linear, degree),
    inChebyshev,
  };
}

/** Multiplies entry j of each row by unit^(sign·(j + 1)), exactly, a factor at a time so that no power overflows. */
export function scaleByUnits({ degree, unit }: Powers, values: WideArray, sign: 1 | -1): WideArray {
  const factor = unit ** sign;
  const scale = (value: number, index: number) => {
    let scaled = value;
    for (let power = 0; power <= index % degree; power++) scaled *= factor;
    return scaled;
  };
  return { hi: values.hi.map(scale), lo: values.lo.map(scale) };
}

/** Coefficients of the fitted columns as those that the caller sees, up to `scaleByUnits`. */
export function reported(powers: Powers | undefined, weights: WideArray): WideArray {
  return powers ? dotRowsWide(weights, powers.fromSeries, powers.degree) : weights;
}

/** Row k holds the coefficients of x, x², … in Chebyshev polynomial k + 1. */
export function chebyshevInCallerUnits(powers: Powers): WideArray {
  return scaleByUnits(powers, transposeWide(powers.fromSeries, powers.degree), -1);
}
