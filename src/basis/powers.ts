// The change between a polynomial's Chebyshev series and its powers of x.
import { floats } from '../base/floats.js';
import { powerOfTwoBelow } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { Wide, type WideArray } from '../base/wide.js';
import { transposeWide } from '../linalg/dense.js';
import { type Basis, hasPolynomial } from './basis.js';
import { blocksOf, type Change, changeOfBasis } from './change-of-basis.js';
import { rewrite } from './chebyshev.js';
import type { Range } from './kind.js';
import { chebyshevAxis } from './polynomial.js';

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

export function* powersOf(basis: Basis): Steps<Powers | undefined> {
  if (!hasPowers(basis)) return undefined;
  const { blocks, size } = blocksOf(basis);
  const inPowers = changeOfBasis(blocks, size, ({ degree, ranges }, input) => {
    const { center, halfWidth, unit } = axisOf(ranges[input]);
    return rewrite('chebyshev', 'power', degree, new Wide(unit).divide(halfWidth), new Wide(-center).divide(halfWidth));
  });
  const fromSeries = yield* transposeWide(inPowers.linear, size);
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
    toSeries: yield* transposeWide(inChebyshev.linear, size),
    inChebyshev,
  };
}
