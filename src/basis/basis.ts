import type { Rule } from '../rows/options.js';
import { inputNames, type Schema } from '../rows/schema.js';
import { isJoin, type JoinBasis, placeJoin } from './join.js';
import { interactionsOf, joinProgram, sectionsOf } from './join-program.js';
import type { Range } from './kind.js';
import { isSimpleBasis, kindOf, type SimpleBasis } from './kinds.js';
import type { BasisProgram } from './program.js';

/** A description of basis functions, as plain data. */
export type Basis = SimpleBasis | JoinBasis;

export function isBasis(value: unknown): value is Basis {
  return isSimpleBasis(value) || isJoin(value);
}

export const basisRule: Rule = ['a basis, such as the result of polynomial(), bspline() or join()', isBasis];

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

export function needsQuantiles(basis: Basis): boolean {
  return partsOf(basis).some((part) => part.kind === 'bspline' && part.knots === 'quantile');
}

/** Whether different rows would place the basis differently, so that their Moments could not merge. */
export function needsDomain(basis: Basis): boolean {
  const spreads = (part: SimpleBasis) => part.kind !== 'randomFourier' && 'count' in part && part.count && !part.domain;
  return needsQuantiles(basis) || partsOf(basis).some(spreads);
}

/** The basis with all that it takes from the data fixed. Only a polynomial is placed a second time. */
export function place(basis: Basis, inputs: number, rangeOf: (input: number) => Range, schema?: Schema): Basis {
  if (basis.kind === 'join') return placeJoin(basis, inputs, rangeOf, schema);
  const kind = kindOf(basis);
  const someComplete = basis.kind !== 'identity' && schema?.some(({ complete }) => complete);
  if (inputs === 0 || someComplete || (kind.additive && (inputs > 1 || schema?.some(({ levels }) => levels))))
    return placeJoin({ kind: 'join', parts: [{ basis }] }, inputs, rangeOf, schema);
  return kind.place?.(basis, inputs, rangeOf, schema) ?? basis;
}

export function basisProgram(basis: Basis, inputs: number): BasisProgram | undefined {
  return basis.kind === 'join' ? joinProgram(basis, inputs) : kindOf(basis).program(basis, inputs);
}

/** A name for each of the `count` basis functions. In a join, a name that comes again is numbered. */
export function featureNames(basis: Basis, count: number, inputs: number, schema?: Schema): string[] {
  if (basis.kind === 'identity') return inputNames(schema, inputs);
  const names = schema || inputs > 1 ? inputNames(schema, inputs) : ['x'];
  if (basis.kind !== 'join') return kindOf(basis).names(basis, names, count);
  const uses = new Map<string, number>();
  const ofParts = sectionsOf(basis).flatMap((section) => {
    const own = section.inputs.map((input) => names[input]);
    return kindOf(section.basis).names(section.basis, own, section.count);
  });
  return [
    ...ofParts,
    ...interactionsOf(basis).map((factors) => factors.map(({ column }) => ofParts[column]).join(':')),
  ].map((name) => {
    const use = (uses.get(name) ?? 0) + 1;
    uses.set(name, use);
    return use > 1 ? `${name}#${use}` : name;
  });
}
