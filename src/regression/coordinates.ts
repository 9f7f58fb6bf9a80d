// A polynomial is fitted as a Chebyshev series and reported in powers of x. Other bases are fitted as they stand.

import { type Basis, hasPolynomial } from '../basis/basis.js';
import { blocksOf, type Change, changeOfBasis } from '../basis/change-of-basis.js';
import { rewrite } from '../basis/chebyshev.js';
import type { Range } from '../basis/kind.js';
import { chebyshevAxis } from '../basis/polynomial.js';
import { timesRows } from '../basis/sparse-products.js';
import { floats } from '../floats.js';
import { transposeWide } from '../linalg/dense.js';
import { clamp, powerOfTwoBelow } from '../numbers.js';
import { stepped } from '../stepped.js';
import { inStretches, type Steps } from '../steps.js';
import { Wide, type WideArray, wideArray } from '../wide/wide.js';

/**
 * Powers of t = x/unit, which stay within range where powers of x would not. Each input's unit is a power of two near
 * its largest value. All matrices are square, and are the identity on a join's other functions.
 */
export interface Powers {
  /** The number of basis functions. */
  readonly size: number;
  /** Whether the basis is one polynomial of one input. */
  readonly single: boolean;
  /** Whether a function is a term of a polynomial. */
  isTerm(index: number): boolean;
  /** Each function's unit is 2 to this power. */
  readonly exponents: Float64Array;
  /** Each Chebyshev polynomial's value at x = 0. */
  readonly origin: WideArray;
  /** Times a Chebyshev series, gives its coefficients of t, t², … */
  readonly fromSeries: WideArray;
  /** Times coefficients of t, t², …, gives their Chebyshev series less its constant. */
  readonly toSeries: WideArray;
  /** Each power as a Chebyshev series. */
  readonly inChebyshev: Change;
}

function axisOf(range: Range) {
  const { center, halfWidth } = chebyshevAxis(range);
  return { center, halfWidth, unit: powerOfTwoBelow(Math.abs(center) + halfWidth) };
}

export function hasPowers(basis: Basis): boolean {
  return hasPolynomial(basis) && blocksOf(basis).blocks.length > 0;
}

export const powersOf = /* @__PURE__ */ stepped(function* (basis: Basis): Steps<Powers | undefined> {
  if (!hasPowers(basis)) return undefined;
  const { blocks, size } = blocksOf(basis);
  const inPowers = changeOfBasis(blocks, size, ({ degree, ranges }, input) => {
    const { center, halfWidth, unit } = axisOf(ranges[input]);
    return rewrite('chebyshev', 'power', degree, new Wide(unit).divide(halfWidth), new Wide(-center).divide(halfWidth));
  });
  const fromSeries = yield* transposeWide.inSteps(inPowers.linear, size);
  const inChebyshev = changeOfBasis(blocks, size, ({ degree, ranges }, input) => {
    const { center, halfWidth, unit } = axisOf(ranges[input]);
    return rewrite('power', 'chebyshev', degree, new Wide(halfWidth / unit), new Wide(center / unit));
  });
  const exponents = floats(size);
  for (const { start, terms, ranges } of blocks) {
    const ofInput = ranges.map((range) => Math.round(Math.log2(axisOf(range).unit)));
    terms.slice(1).forEach(({ parent, input }, j) => {
      exponents[start + j] = (parent && exponents[start + parent - 1]) + ofInput[input];
    });
  }
  return {
    size,
    single: basis.kind === 'polynomial' && blocks[0].ranges.length === 1,
    isTerm: (index) => blocks.some(({ start, terms }) => index >= start && index < start + terms.length - 1),
    exponents,
    origin: inPowers.constants,
    fromSeries,
    toSeries: yield* transposeWide.inSteps(inChebyshev.linear, size),
    inChebyshev,
  };
});

/** Multiplies each row's entries by their functions' units, or divides them, exactly and with no needless overflow. */
export const scaleByUnits = /* @__PURE__ */ stepped(function* (
  { size, exponents }: Powers,
  values: WideArray,
  sign: 1 | -1,
): Steps<WideArray> {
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
});

/** Coefficients of the fitted columns as those that the caller sees, up to `scaleByUnits`. */
export function reported(powers: Powers | undefined, weights: WideArray): WideArray {
  return powers ? timesRows(powers.fromSeries, weights, powers.size) : weights;
}

/** Row k holds the coefficients of the caller's functions in fitted column k. */
export function* chebyshevInCallerUnits(powers: Powers): Steps<WideArray> {
  return yield* scaleByUnits.inSteps(powers, yield* transposeWide.inSteps(powers.fromSeries, powers.size), -1);
}
