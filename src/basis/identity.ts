import type { Kind } from './kind.js';

export interface IdentityBasis {
  readonly kind: 'identity';
}

/** The columns of x as they stand. This is the default basis. */
export function identity(): IdentityBasis {
  return { kind: 'identity' };
}

export const identityKind: Kind<IdentityBasis> = {
  isValid: () => true,
  program: () => undefined,
  names: (_, inputs) => [...inputs],
};
