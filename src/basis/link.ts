// Code that only bases need is reached through here, so that a bundle which makes no basis leaves it out.
import { GramianError } from '../errors.js';
import type { BasisCode } from '../moments/include-bases.js';

/** Present wherever a design has a program. `includeBases` lists it. */
export let basisCode: BasisCode | undefined;

export function linkBasisCode(code: BasisCode): void {
  basisCode = code;
}

export function requireBasisCode(): BasisCode {
  if (basisCode) return basisCode;
  const cause = 'Your bundle has no code for this basis, since nothing in it makes one.';
  throw new GramianError('INVALID_OPTION', `${cause} Import includeBases and call it first.`, { option: 'basis' });
}
