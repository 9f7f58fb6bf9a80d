import { GramianError } from '../base/errors.js';
import { EPSILON_64 } from '../base/numbers.js';
import { aBoolean, checkOptions, invalidOption, oneOf, type Rules } from '../rows/options.js';
import { isList } from '../rows/table.js';
import {
  aCount,
  anInteger,
  checkCount,
  checkInputs,
  evenlySpaced,
  follows,
  isDomain,
  isNumbers,
  type Kind,
  numbered,
  type Range,
} from './kind.js';
import type { BasisProgram, FixedPointProgram } from './program.js';
import { splineFamily } from './spline-family.js';

interface Shape {
  /** The default is 3. */
  degree?: number;
  /** How the functions go on past the outer knots. The default is `'constant'`. */
  extrapolation?: 'constant' | 'linear' | 'continue';
  /** The full set sums to 1, like the intercept, so its last function is left out unless this is true. */
  complete?: boolean;
}

export type BsplineOptions = Shape &
  (
    | {
        /** The number of functions. Their knots are spread evenly over the domain. */
        count: number;
        /** The default is the range of the data. */
        domain?: Range;
      }
    | {
        /** In increasing order, with both ends. */
        knots: ArrayLike<number>;
      }
    | {
        /** At quantiles of the input's distinct values. */
        knots: 'quantile';
        /** The most functions. The default is 40, or 20 each for several inputs: fewer on few rows, and more in long tails. */
        count?: number;
      }
  );

/** A model's basis has `knots`, however it was asked for. */
export interface BsplineBasis extends Readonly<Shape> {
  readonly kind: 'bspline';
  readonly knots?: readonly number[] | 'quantile';
  readonly count?: number;
  readonly domain?: Range;
}

export function areKnots(value: unknown): boolean {
  const knots = isList(value) ? (Array.from(value) as number[]) : [];
  const follow = (knot: number, i: number) => Math.abs(knot) < 1e200 && (i === 0 || knot - knots[i - 1] > 1e-200);
  return knots.length > 1 && isNumbers(knots) && knots.every(follow);
}

const rules: Rules<Omit<BsplineBasis, 'kind'>> = {
  count: aCount,
  domain: ['[least, greatest]', isDomain],
  knots: [
    "'quantile', or two or more numbers in increasing order, within 1e±200 in size and spacing",
    (value) => value === 'quantile' || areKnots(value),
  ],
  degree: /* @__PURE__ */ anInteger(0, 10),
  extrapolation: /* @__PURE__ */ oneOf('constant', 'linear', 'continue'),
  complete: aBoolean,
};

/** The fewest functions, which are those of a single interval. */
export const leastCount = ({ degree = 3, complete }: Shape) => degree + (complete ? 1 : 0);

/** B-splines of each input, which are those of scikit-learn's `SplineTransformer`. */
export function bspline(options: BsplineOptions): BsplineBasis {
  const given = options as Omit<BsplineBasis, 'kind'>;
  checkOptions('bspline', given, rules);
  const { knots, count, domain, degree = 3, extrapolation = 'constant', complete = false } = given;
  const shape = { kind: 'bspline', degree, extrapolation, complete } as const;
  const atQuantiles = knots === 'quantile';
  if (atQuantiles && !domain && (count ?? Number.POSITIVE_INFINITY) >= leastCount(shape))
    return { ...shape, knots, ...(count && { count }) };
  if (knots && ((count && !atQuantiles) || domain))
    throw invalidOption('bspline', domain ? 'domain' : 'count', 'absent beside knots', domain ?? count);
  if (knots && !atQuantiles) return { ...shape, knots: Array.from(knots) };
  if (count && count >= leastCount(shape)) return { ...shape, count, ...(domain && { domain: [...domain] }) };
  throw invalidOption('bspline', 'count', `at least ${leastCount(shape) || 1}, unless knots are given`, count);
}

/** The knots, with `degree` more beyond each end at that end's spacing. */
export function extended(knots: readonly number[], degree: number): number[] {
  const last = knots.length - 1;
  const before = Array.from({ length: degree }, (_, i) => knots[0] - (degree - i) * (knots[1] - knots[0]));
  const after = before.map((_, i) => knots[last] + (i + 1) * (knots[last] - knots[last - 1]));
  return [...before, ...knots, ...after];
}

function program(basis: BsplineBasis, inputs: number): BasisProgram {
  const knots = typeof basis.knots === 'object' ? basis.knots : [];
  checkInputs('bspline', knots.length > 0 ? 1 : undefined, inputs);
  const { degree = 3, extrapolation = 'constant' } = basis;
  const intervals = knots.length - 1;
  const bounded = extrapolation === 'constant';
  // Each step of the recurrence is linear in its point, so moving the last one `degree` times as far gives the tangent.
  const gains = extrapolation === 'continue' ? [1, 1] : [0, bounded ? 0 : degree];
  const count = checkCount(intervals - 1 + leastCount(basis));
  const allKnots = extended(knots, degree);
  const outerDegree = bounded ? 0 : extrapolation === 'linear' ? Math.min(1, degree) : degree;
  let inFixedPoint: FixedPointProgram | undefined;
  return {
    count,
    kernel: 'splines',
    parameters: new Float64Array([degree, intervals, ...gains, ...allKnots]),
    error: (_, rms, wide) => degree * (wide ? 2e-31 : 5 * EPSILON_64) * (bounded ? rms : rms && 4 * Math.max(1, rms)),
    fixedPoint() {
      inFixedPoint ??= [splineFamily(allKnots, degree, outerDegree, count)];
      return inFixedPoint;
    },
    pieces: bounded ? () => ({ count: intervals, edge: (index) => knots[index], degree, error: 0 }) : undefined,
  };
}

export const bsplineKind: Kind<BsplineBasis> = {
  isValid: (basis) => follows(basis, rules) && (!!basis.knots || (basis.count ?? -1) >= leastCount(basis)),
  place(basis, _inputs, rangeOf) {
    const { count = 0, domain, ...shape } = basis;
    if (typeof basis.knots === 'object') return basis;
    const range = domain ?? rangeOf(0);
    // Quantiles take more than a range, and `withQuantileKnots` goes on from here.
    if (basis.knots) return basis;
    const knots = evenlySpaced(range, count - leastCount(basis) + 2);
    if (areKnots(knots)) return { ...shape, knots };
    throw new GramianError('OUT_OF_RANGE', `float64 cannot space ${knots.length} knots over [${range}]. Rescale x.`);
  },
  program,
  names: (_, inputs, count) => numbered('spline', inputs, count),
  additive: true,
};
