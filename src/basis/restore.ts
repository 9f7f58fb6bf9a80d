// What loading a model needs of its basis.

import { GramianError } from '../base/errors.js';
import { type Basis, basisProgram, isBasis, mapParts, needsDomain, partsOf } from './basis.js';
import { type BasisFunction, withFunction } from './custom.js';

/** Whether a value is the basis of a fit with this many columns of x and this many functions. */
export function isPlacedBasis(value: unknown, inputs: number, features: number): value is Basis {
  if (!isBasis(value) || needsDomain(value)) return false;
  if (partsOf(value).some((part) => part.kind === 'polynomial' && !part.ranges)) return false;
  try {
    return (basisProgram(value, inputs)?.count ?? inputs) === features;
  } catch (error) {
    if (error instanceof GramianError) return false;
    throw error;
  }
}

/** The basis with each custom part given the function of its name, if there is one. */
export function withFunctions(basis: Basis, functions: Readonly<Record<string, BasisFunction>>): Basis {
  return mapParts(basis, (part) =>
    part.kind === 'custom' && Object.hasOwn(functions, part.name) ? withFunction(part, functions[part.name]) : part,
  );
}
