import { GramianError } from '../errors.js';
import { aNumber, checkOptions } from '../input/options.js';
import { EPSILON_64 } from '../numbers.js';
import type { BasisProgram } from './program.js';

const MAX_DEGREE = 100;

/** The least and the greatest value. */
export type Range = readonly [number, number];

export interface PolynomialBasis {
  readonly kind: 'polynomial';
  readonly degree: number;
  /** Set by the library from the data: it works with Chebyshev polynomials on this range, and reports powers. */
  readonly range?: Range;
}

/** x, x², … up to the given degree, for one input. */
export function polynomial(options: { degree: number }): PolynomialBasis {
  const isDegree = (value: number) => Number.isInteger(value) && value >= 0 && value <= MAX_DEGREE;
  checkOptions('polynomial', options, { degree: aNumber(`an integer from 0 to ${MAX_DEGREE}`, isDegree) }, ['degree']);
  return { kind: 'polynomial', degree: options.degree };
}

/** The map u = (x − center)/halfWidth that takes the range to [−1, 1], or a single point to 0. */
export function chebyshevAxis(range: Range = [-1, 1]): { center: number; halfWidth: number } {
  const [least, greatest] = range;
  const center = least / 2 + greatest / 2;
  return { center, halfWidth: Math.max(greatest - center, center - least) || Math.abs(center) || 1 };
}

export function polynomialProgram(basis: PolynomialBasis, inputs: number): BasisProgram {
  if (inputs !== 1) throw new GramianError('SHAPE', `A polynomial basis takes one input, but x has ${inputs} columns.`);
  const { center, halfWidth } = chebyshevAxis(basis.range);
  // The slope of Tₖ reaches k², and so does the growth of the recurrence's rounding errors.
  const growth = (index: number) => (index + 1) ** 2;
  return {
    count: basis.degree,
    kernel: 'chebyshev',
    parameters: Float64Array.of(center, halfWidth),
    error: (index, rms, wide) => (wide ? 1e-31 : 2 * EPSILON_64) * growth(index) * Math.max(1, rms),
    fixedPoint: () => ({
      origin: [center],
      rate: 1 / halfWidth,
      centers: new Float64Array(0),
      reach: 1 + 1e-12,
      span: 2,
      error: (index) => 2 ** -46 * growth(index),
    }),
  };
}
