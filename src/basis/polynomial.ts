import { EPSILON_64 } from '../base/numbers.js';
import { aBoolean, checkOptions } from '../rows/options.js';
import { type Schema, widthOf } from '../rows/schema.js';
import { anInteger, checkInputs, isListOf, isRange, type Kind, type Range } from './kind.js';
import type { BasisProgram, Family } from './program.js';
import { type Term, termsOf } from './terms.js';

export interface PolynomialOptions {
  /** The highest total degree of a term. */
  degree: number;
  /** Keeps only products of different inputs: a, b, ab, but not a². The default is false. */
  interactionsOnly?: boolean;
}

export interface PolynomialBasis extends Readonly<PolynomialOptions> {
  readonly kind: 'polynomial';
  /** Set by the library from the data: it works with Chebyshev polynomials on each input's range, and reports powers. */
  readonly ranges?: readonly Range[];
  /** Set by the library: each category's first and last input. A term has at most one of those as a factor. */
  readonly categories?: readonly Range[];
}

const aDegree = /* @__PURE__ */ anInteger(0, 100);

/** Every product of the inputs up to the given degree, in the order a, b, a², ab, b², … */
export function polynomial(options: PolynomialOptions): PolynomialBasis {
  checkOptions('polynomial', options, { degree: aDegree, interactionsOnly: aBoolean }, ['degree']);
  return { kind: 'polynomial', degree: options.degree, ...(options.interactionsOnly && { interactionsOnly: true }) };
}

/** The map u = (x − center)/halfWidth that takes the range to [−1, 1], or a single point to 0. */
export function chebyshevAxis(range: Range = [-1, 1]): { center: number; halfWidth: number } {
  const [least, greatest] = range;
  const center = least / 2 + greatest / 2;
  return { center, halfWidth: Math.max(greatest - center, center - least) || Math.abs(center) || 1 };
}

/** Each term past the inputs is gain·u·parent − (gain − 1)·grandparent, since Tₖ = 2u·Tₖ₋₁ − Tₖ₋₂. */
function recurrences(terms: Term[]): number[] {
  return terms.flatMap(({ input, power, parent, degree }) =>
    degree > 1 ? [Math.min(power, 2), input + 1, parent, terms[parent].parent] : [],
  );
}

function program(basis: PolynomialBasis, inputs: number): BasisProgram {
  checkInputs('polynomial', basis.ranges?.length ?? inputs, inputs);
  const terms = termsOf(basis, inputs);
  const axes = Array.from({ length: inputs }, (_, input) => chebyshevAxis(basis.ranges?.[input]));
  const parameters = axes.flatMap(({ center, halfWidth }) => [center, halfWidth]);
  const count = terms.length - 1;
  // The slope of Tₖ reaches k², and so does the growth of the recurrence's rounding errors.
  const growth = (index: number) => terms[index + 1].degree ** 2;
  // Past ±1, a product of Chebyshev polynomials is at most the one of its total degree.
  const radius: Family['radius'] = (index, farthest) =>
    Math.cosh(terms[index + 1].degree * Math.acosh(Math.max(1, farthest)));
  const inFixedPoint = (): Family => ({
    shape: 'chebyshev',
    count,
    axes: axes.map(({ center, halfWidth }, input) => ({ input, origin: center, rate: 1 / halfWidth })),
    constants: terms.flatMap(({ prefix, input, power }) => [prefix, input, power]),
    reach: 2 ** 12,
    radius,
    error: (index, farthest) => 2 ** -46 * growth(index) * radius(index, farthest),
  });
  return {
    count,
    kernel: inputs === 1 ? 'chebyshev' : 'products',
    parameters: new Float64Array(parameters.concat(recurrences(terms))),
    error: (index, rms, wide) => (wide ? 1e-31 : 2 * EPSILON_64) * growth(index) * Math.max(1, rms),
    fixedPoint: () => [inFixedPoint()],
  };
}

function categoriesOf(schema: Schema): Range[] {
  let end = 0;
  return schema.flatMap((column): Range[] => {
    const first = end;
    end += widthOf(column);
    return column.levels && end > first ? [[first, end - 1]] : [];
  });
}

function areInputs(ends: Range, inputs: number): boolean {
  return isRange(ends) && ends.every(anInteger(0, inputs - 1)[1]);
}

export const polynomialKind: Kind<PolynomialBasis> = {
  isValid: ({ degree, interactionsOnly = false, ranges, categories }) =>
    aDegree[1](degree) &&
    aBoolean[1](interactionsOnly) &&
    (ranges === undefined || isListOf(ranges, isRange)) &&
    (categories === undefined || isListOf(categories, (ends: Range) => areInputs(ends, ranges?.length ?? 0))),
  place({ categories: _, ...shape }, inputs, rangeOf, schema = []) {
    const categories = categoriesOf(schema);
    const basis = categories.length > 0 ? { ...shape, categories } : shape;
    // Refuses too many terms before any row is read.
    termsOf(basis, inputs);
    return { ...basis, ranges: Array.from({ length: inputs }, (_, input) => rangeOf(input)) };
  },
  program,
  names(basis, inputs) {
    const names = [''];
    for (const { prefix, input, power } of termsOf(basis, inputs.length).slice(1))
      names.push(`${names[prefix]}${prefix ? '*' : ''}${inputs[input]}${power > 1 ? `^${power}` : ''}`);
    return names.slice(1);
  },
};
