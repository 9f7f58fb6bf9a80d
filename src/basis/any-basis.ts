// What each kind does for itself, for a basis of any kind or a join of them.
import { inputNames, type Schema } from '../input/schema.js';
import type { Basis } from './basis.js';
import { isJoin, placeJoin } from './join.js';
import { joinProgram, sectionsOf } from './join-program.js';
import type { Range } from './kind.js';
import { isSimpleBasis, kindOf } from './kinds.js';
import type { BasisProgram } from './program.js';

export function isBasis(value: unknown): value is Basis {
  return isSimpleBasis(value) || isJoin(value);
}

/** The basis with all that it takes from the data fixed. Only a polynomial is placed a second time. */
export function place(basis: Basis, inputs: number, rangeOf: (input: number) => Range, schema?: Schema): Basis {
  if (basis.kind === 'join') return placeJoin(basis, inputs, rangeOf, schema);
  const kind = kindOf(basis);
  if (kind.additive && (inputs > 1 || schema?.[0].levels))
    return placeJoin({ kind: 'join', parts: [{ basis }] }, inputs, rangeOf, schema);
  return kind.place?.(basis, inputs, rangeOf, schema) ?? basis;
}

export function programOfAny(basis: Basis, inputs: number): BasisProgram | undefined {
  return basis.kind === 'join' ? joinProgram(basis, inputs) : kindOf(basis).program(basis, inputs);
}

/** In a join, a name that comes again is numbered. */
export function namesOfAny(basis: Basis, count: number, inputs: number, schema?: Schema): string[] {
  const names = schema || inputs > 1 ? inputNames(schema, inputs) : ['x'];
  if (basis.kind !== 'join') return kindOf(basis).names(basis, names, count);
  const uses = new Map<string, number>();
  return sectionsOf(basis)
    .flatMap((section) => {
      const own = section.inputs.map((input) => names[input]);
      return kindOf(section.basis).names(section.basis, own, section.count);
    })
    .map((name) => {
      const use = (uses.get(name) ?? 0) + 1;
      uses.set(name, use);
      return use > 1 ? `${name}#${use}` : name;
    });
}
