// --basis name:settings@columns, and --product of such parts.

import { showValue } from '../base/errors.js';
import { type Basis, needsDomain, place } from '../basis/basis.js';
import { bspline } from '../basis/bspline.js';
import { fourier } from '../basis/fourier.js';
import { gaussian } from '../basis/gaussian.js';
import { identity } from '../basis/identity.js';
import { join } from '../basis/join.js';
import { isRange, type Range } from '../basis/kind.js';
import type { SimpleBasis } from '../basis/kinds.js';
import { polynomial } from '../basis/polynomial.js';
import { product } from '../basis/product.js';
import { randomFourier } from '../basis/random-fourier.js';
import { sigmoid } from '../basis/sigmoid.js';
import { sourceColumns } from '../rows/schema.js';
import { usageError } from './failure.js';
import { someNames } from './flags.js';

export interface BasisFlags {
  features?: string[];
  categories?: readonly string[];
  levels?: Record<string, string[]>;
  basis?: string[];
  product?: string[];
  range?: Record<string, number[]>;
}

/** Each basis, with the setting that needs no name. */
const BASES = new Map<string, [make: (settings: never) => SimpleBasis, first: string]>([
  ['identity', [identity, '']],
  ['polynomial', [polynomial, 'degree']],
  ['bspline', [bspline, 'count']],
  ['gaussian', [gaussian, 'count']],
  ['sigmoid', [sigmoid, 'count']],
  ['fourier', [fourier, 'period']],
  ['randomFourier', [randomFourier, 'count']],
]);

export const BASIS_HELP = `
A basis is NAME:SETTINGS, for all the features, or NAME:SETTINGS@COLUMNS:
  polynomial:3                 degree 3
  bspline:8@hour               8 cubic splines of hour
  gaussian:20,width=0.5        20 Gaussians; sigmoid is alike
  fourier:24,harmonics=3@hour  a period of 24
  randomFourier:500,width=2    500 random features
A feature that no basis names is used as it stands.

A product joins columns, or such bases of columns, with *:
  'dose*sex'                   both, and their interaction
  'bspline:8@hour*weekday'     a curve for each weekday`;

function settingsOf(text: string, first: string): object {
  const named = /^[-+.\d]/.test(text) ? `${first}=${text}` : text;
  const asJson = (word: string) =>
    /^(true|false)$/.test(word) ? word : JSON.stringify(Number.isNaN(Number(word)) ? word : Number(word));
  try {
    return JSON.parse(`{${named.replace(/[^\s,=[\]]+/g, asJson).replaceAll('=', ':')}}`);
  } catch {
    throw usageError(`--basis cannot read ${showValue(text)}. Write settings as count=8,domain=[0,24].`);
  }
}

function parsePart(text: string): { basis: SimpleBasis; columns?: string[] } {
  const [, name, settings = '', columns] = /^([^:@]*)(?::([^@]*))?(?:@(.*))?$/s.exec(text) ?? [];
  const known = BASES.get(name);
  if (!known) throw usageError(`There is no basis ${showValue(name)}. Choose from ${[...BASES.keys()].join(', ')}.`);
  return {
    basis: known[0](settingsOf(settings, known[1]) as never),
    columns: columns ? someNames(columns) : undefined,
  };
}

/** The parts between the stars. One that is quoted belongs to a name. */
function parseFactors(text: string) {
  const factors = text.match(/(?:"[^"]*"|[^*])+/g)?.map((factor) => factor.trim()) ?? [];
  if (factors.length < 2)
    throw usageError(`--product needs two or more parts, as in 'x*kind', not ${showValue(text)}.`);
  return factors.map((factor) => {
    const { basis, columns = [] } = parsePart(/^\w+(:[^@]*)?@/.test(factor) ? factor : `identity@${factor}`);
    return { basis, columns };
  });
}

function parseBasis({ basis = [], product: products = [], features = [] }: BasisFlags): Basis {
  const [parts, factors] = [basis.map(parsePart), products.map(parseFactors)];
  const terms = [...parts, ...factors.map(product)];
  if (parts.some(({ columns }) => !columns)) return terms.length === 1 ? parts[0].basis : join(terms);
  const named = [parts, ...factors].flat().flatMap(({ columns }) => columns);
  const others = features.filter((name) => !named.includes(name));
  return join(others.length > 0 ? [...terms, { columns: others }] : terms);
}

function placeOnRanges(
  basis: Basis,
  { features, categories, levels = {} }: BasisFlags,
  ranges: Record<string, number[]>,
) {
  const names = features ?? (basis.kind === 'join' ? basis.features : undefined);
  if (!names || categories) throw usageError('--range needs --features, and the --levels of each category.');
  const stray = Object.keys(ranges).find((name) => !names.includes(name));
  if (stray !== undefined) throw usageError(`--range names ${showValue(stray)}, which is no feature.`);
  const schema = names.map((name) => (Object.hasOwn(levels, name) ? { name, levels: levels[name] } : { name }));
  const inputs = sourceColumns(schema);
  function rangeOf(input: number): Range {
    const { name, levels } = inputs[input];
    if (levels) return [0, 1];
    if (isRange(ranges[name])) return [ranges[name][0], ranges[name][1]];
    throw usageError(`The basis needs --range ${showValue(`${name}=LEAST,GREATEST`)}.`);
  }
  return place(basis, inputs.length, rangeOf, schema);
}

/** With `shared`, the basis must be the same whichever rows it meets, so that Moments can merge. */
export function basisOf(flags: BasisFlags, { shared = false } = {}): Basis | undefined {
  if (!flags.basis && !flags.product) {
    if (flags.range) throw usageError('--range has no use without --basis.');
    return undefined;
  }
  const basis = parseBasis(flags);
  if (!needsDomain(basis)) return basis;
  if (flags.range) return placeOnRanges(basis, flags, flags.range);
  if (!shared) return basis;
  throw usageError(
    'Each part would place this basis on its own rows. Give them all the same --range COLUMN=LEAST,GREATEST.',
  );
}
