// --basis name:settings
import type { Basis } from '../basis/basis.js';
import { gaussian } from '../basis/gaussian.js';
import { identity } from '../basis/identity.js';
import { polynomial } from '../basis/polynomial.js';
import { sigmoid } from '../basis/sigmoid.js';
import { showValue } from '../errors.js';
import { usageError } from './failure.js';

export interface BasisFlags {
  features?: string[];
  levels?: Record<string, string[]>;
  basis?: string[];
}

/** Each basis, with the setting that needs no name. */
const BASES = new Map<string, [make: (settings: never) => Basis, first: string]>([
  ['identity', [identity, '']],
  ['polynomial', [polynomial, 'degree']],
  ['gaussian', [gaussian, 'count']],
  ['sigmoid', [sigmoid, 'count']],
]);

export const BASIS_HELP = `
Bases:
  polynomial:3`;

function settingsOf(text: string, first: string): object {
  const named = /^[-+.\d]/.test(text) ? `${first}=${text}` : text;
  try {
    return JSON.parse(`{${named.replace(/(\w+)\s*=/g, '"$1":').replace(/(?<!\d)\.(?=\d)/g, '0.')}}`);
  } catch {
    throw usageError(`--basis cannot read ${showValue(text)}. Write settings as count=8,domain=[0,24].`);
  }
}

function parseBasis(text: string): Basis {
  const [, name, settings = ''] = /^([^:]*)(?::(.*))?$/s.exec(text) ?? [];
  const known = BASES.get(name);
  if (!known) throw usageError(`There is no basis ${showValue(name)}. Choose from ${[...BASES.keys()].join(', ')}.`);
  return known[0](settingsOf(settings, known[1]) as never);
}

export function basisOf({ basis }: BasisFlags, _?: object): Basis | undefined {
  return basis && parseBasis(basis[0]);
}
