import type { Rule } from '../input/options.js';
import { inputNames, type Schema } from '../input/schema.js';
import type { JoinBasis } from './join.js';
import type { SimpleBasis } from './kinds.js';
import { requireBasisCode } from './link.js';
import type { BasisProgram } from './program.js';

/** A description of basis functions, as plain data. */
export type Basis = SimpleBasis | JoinBasis;

export const basisRule: Rule = [
  'a basis, such as the result of polynomial(), bspline() or join()',
  (value) => {
    const kind = (value as Basis | null)?.kind;
    return typeof kind === 'string' && (kind === 'identity' || requireBasisCode().isBasis(value));
  },
];

/** The parts of a join, or else the basis alone. */
export function partsOf(basis: Basis): SimpleBasis[] {
  return basis.kind === 'join' ? basis.parts.map((part) => part.basis) : [basis];
}

/** The basis with each of its parts replaced. */
export function mapParts(basis: Basis, replace: (part: SimpleBasis, index: number) => SimpleBasis): Basis {
  if (basis.kind !== 'join') return replace(basis, 0);
  return { ...basis, parts: basis.parts.map((part, index) => ({ ...part, basis: replace(part.basis, index) })) };
}

/** Whether some columns of its Moments are Chebyshev polynomials that stand for powers. */
export function hasPolynomial(basis: Basis): boolean {
  return partsOf(basis).some(({ kind }) => kind === 'polynomial');
}

/** Whether different rows would place the basis differently, so that their Moments could not merge. */
export function needsDomain(basis: Basis): boolean {
  return partsOf(basis).some((part) => part.kind !== 'randomFourier' && 'count' in part && part.count && !part.domain);
}

export function basisProgram(basis: Basis, inputs: number): BasisProgram | undefined {
  return basis.kind === 'identity' ? undefined : requireBasisCode().programOfAny(basis, inputs);
}

/** A name for each of the `count` basis functions. */
export function featureNames(basis: Basis, count: number, inputs: number, schema?: Schema): string[] {
  if (basis.kind === 'identity') return inputNames(schema, inputs);
  return requireBasisCode().namesOfAny(basis, count, inputs, schema);
}
