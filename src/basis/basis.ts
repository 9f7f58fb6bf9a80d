import type { Rule } from '../input/options.js';
import { inputNames, type Schema } from '../input/schema.js';
import { type GaussianBasis, gaussianProgram } from './gaussian.js';
import type { IdentityBasis } from './identity.js';
import { type PolynomialBasis, polynomialProgram } from './polynomial.js';
import type { BasisProgram } from './program.js';
import { type SigmoidBasis, sigmoidProgram } from './sigmoid.js';

/** A description of basis functions, as plain data. */
export type Basis = IdentityBasis | PolynomialBasis | GaussianBasis | SigmoidBasis;

const hasCenters = (basis: GaussianBasis | SigmoidBasis) => Array.isArray(basis.centers?.[0]) && basis.width > 0;

function isBasis(value: unknown): boolean {
  const basis = value as Basis | null;
  if (basis?.kind === 'polynomial') return Number.isInteger(basis.degree) && basis.degree >= 0;
  if (basis?.kind === 'gaussian' || basis?.kind === 'sigmoid') return hasCenters(basis);
  return basis?.kind === 'identity';
}

export const basisRule: Rule = ['the result of identity(), polynomial(), gaussian() or sigmoid()', isBasis];

export function basisProgram(basis: Basis, inputs: number): BasisProgram | undefined {
  switch (basis.kind) {
    case 'identity':
      return undefined;
    case 'polynomial':
      return polynomialProgram(basis, inputs);
    case 'gaussian':
      return gaussianProgram(basis, inputs);
    case 'sigmoid':
      return sigmoidProgram(basis, inputs);
  }
}

/** A name for each of the `count` basis functions. */
export function featureNames(basis: Basis, count: number, inputs: number, schema?: Schema): string[] {
  const names = inputNames(schema, inputs);
  if (basis.kind === 'identity') return names;
  const input = schema ? names[0] : 'x';
  return Array.from({ length: count }, (_, index) => {
    if (basis.kind === 'polynomial') return index === 0 ? input : `${input}^${index + 1}`;
    return `${basis.kind}${index}`;
  });
}
