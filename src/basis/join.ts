import { canonicalJson } from '../base/canonical-json.js';
import { GramianError, showValue } from '../base/errors.js';
import { hasTermsForLevels } from '../rows/no-intercept.js';
import { checkOptions, invalidOption, type Rule } from '../rows/options.js';
import { type Schema, widthOf } from '../rows/schema.js';
import { identity } from './identity.js';
import { isListOf, type Range } from './kind.js';
import { isSimpleBasis, kindOf, type SimpleBasis } from './kinds.js';

/** A name, or a place among the features counted from 0. */
type Column = string | number;

export interface JoinOptions {
  /** The default is all of them. */
  columns?: Column | readonly Column[];
  /** The default is the columns as they stand. A product names its own. */
  basis?: SimpleBasis | JoinBasis;
}

export interface Part {
  readonly columns?: readonly Column[];
  readonly basis: SimpleBasis;
  /** Set by the library: the columns of x that it reads, with each category expanded. */
  readonly inputs?: readonly number[];
  /** Set by the library, if it reads just this one of a vector's values. */
  readonly entry?: number;
  /** Set by the library, if it added the part for the first level of a category that stands in for the intercept. */
  readonly firstLevel?: boolean;
  /** Set by the library: the number by which `products` refer to it. */
  readonly factor?: number;
  /** Set by the library, if its first function is such a level, which takes no part in products. */
  readonly complete?: boolean;
}

export interface JoinBasis {
  readonly kind: 'join';
  readonly parts: readonly Part[];
  /** The factors of each interaction. Its functions, which follow all the parts', take one function from each. */
  readonly products?: readonly (readonly number[])[];
  /** Present if every part names its columns. They are then the default for a fit's `features`. */
  readonly features?: readonly string[];
}

const isIndex = (value: unknown) => Number.isInteger(value) && (value as number) >= 0;
const isName = (value: unknown) => typeof value === 'string';
const areColumns = (value: unknown) => isListOf(value, (column) => isName(column) || isIndex(column));

type Terms = Pick<JoinBasis, 'parts' | 'products'>;

export function checkedParts(caller: string, parts: readonly JoinOptions[]): Part[] {
  if (!isListOf(parts, () => true)) throw invalidOption(caller, 'parts', 'a list of { columns, basis }', parts);
  const rules: Record<keyof JoinOptions, Rule> = {
    columns: ['a name or an index, or a list of them', (value) => areColumns([value].flat())],
    basis: ['a basis other than a join, or in a join a product with no columns beside it', isSimpleBasis],
  };
  return parts.map((part): Part => {
    if (isSimpleBasis(part)) throw invalidOption(caller, 'parts', 'a list of { columns, basis }', part.kind);
    checkOptions(caller, part, rules);
    const basis = (part.basis ?? identity()) as SimpleBasis;
    return { ...(part.columns !== undefined && { columns: [part.columns].flat() }), basis };
  });
}

/** A part for each column, where the basis takes its columns one at a time. */
export function separated(part: Part): Part[] {
  const { columns, basis } = part;
  if (!columns || !(basis.kind === 'identity' || kindOf(basis).additive)) return [part];
  return columns.map((column) => ({ ...part, columns: [column] }));
}

/** The terms of them all, each once. */
function merged(all: readonly Terms[]): Required<Terms> {
  const [parts, products] = [new Map<string, Part>(), new Map<string, number[]>()];
  for (const terms of all) {
    const renumbered = new Map<number | undefined, number>();
    for (const { factor, ...part } of terms.parts.flatMap(separated)) {
      const key = canonicalJson([part.columns, part.basis]);
      if (!parts.has(key)) parts.set(key, { ...part, factor: parts.size });
      renumbered.set(factor, parts.get(key)?.factor as number);
    }
    for (const factors of terms.products ?? []) {
      const own = factors.map((factor) => renumbered.get(factor) as number);
      const key = String([...own].sort());
      if (!products.has(key)) products.set(key, own);
    }
  }
  return { parts: [...parts.values()], products: [...products.values()] };
}

export function joinOf(all: readonly Terms[]): JoinBasis {
  const terms: Terms = all.some(({ products }) => products)
    ? merged(all)
    : { parts: all.flatMap(({ parts }) => parts) };
  const named = terms.parts.flatMap(({ columns }) => columns ?? 0);
  return { kind: 'join', ...terms, ...(named.every(isName) && { features: [...new Set(named)] }) };
}

/** The functions of several bases side by side, each of its own columns: a trend, a season and a category, say. */
export function join(parts: readonly (JoinOptions | JoinBasis)[]): JoinBasis {
  if (!isListOf(parts, () => true)) throw invalidOption('join', 'parts', 'a list of { columns, basis }', parts);
  const termsOf = (part: JoinOptions | JoinBasis): Terms => {
    const inner = Object.keys(Object(part)).join() === 'basis' ? (part as JoinOptions).basis : part;
    return isJoin(inner) && inner.products ? inner : { parts: checkedParts('join', [part as JoinOptions]) };
  };
  return joinOf(parts.map(termsOf));
}

export function isJoin(value: unknown): value is JoinBasis {
  const { kind, parts, features, products } = (value ?? {}) as JoinBasis;
  const isPart = (part?: Part) =>
    isSimpleBasis(part?.basis) &&
    (part.columns === undefined || areColumns(part.columns)) &&
    (part.inputs === undefined || (Array.isArray(part.inputs) && part.inputs.every(isIndex)));
  const areProducts = products === undefined || isListOf(products, (factors) => isListOf(factors, isIndex));
  return (
    kind === 'join' && isListOf(parts, isPart) && areProducts && (features === undefined || isListOf(features, isName))
  );
}

/** The columns of x behind each feature. A category has several. */
function inputsByFeature(inputs: number, schema?: Schema): number[][] {
  let next = 0;
  const widths = schema?.map(widthOf) ?? Array<number>(inputs).fill(1);
  return widths.map((length) => Array.from({ length }, () => next++));
}

export function placeJoin(
  basis: JoinBasis,
  inputs: number,
  rangeOf: (input: number) => Range,
  schema?: Schema,
): JoinBasis {
  const features = inputsByFeature(inputs, schema);
  const featureOf = (column: Column) =>
    isName(column) ? (schema?.findIndex(({ name }) => name === column) ?? -1) : column;
  const inputsOf = (column: Column) => {
    const found = features[featureOf(column)];
    if (found) return found;
    const known = schema ? schema.map(({ name }) => showValue(name)).join(', ') : `${inputs} columns with no names`;
    const message = `join asks for column ${showValue(column)}, but x has ${known}.`;
    throw new GramianError('COLUMN', message, { option: 'basis' });
  };
  const complete = schema?.findIndex((column) => column.complete) ?? -1;
  const firstLevel = features[complete]?.[0];
  let awaitsTerm = complete >= 0;

  const placePart = (part: Part, columns: readonly Column[], entry?: number): Part[] => {
    const { additive } = kindOf(part.basis);
    const all = entry === undefined ? columns.flatMap(inputsOf) : [inputsOf(columns[0])[entry]];
    const named = schema && columns.map((column) => ({ ...schema[featureOf(column)], complete: false }));
    // The first level is a term once, on its own. Its products with other inputs would depend on the rest.
    const own = all.filter((input) => input !== firstLevel);
    const addsTerm = awaitsTerm && own.length < all.length && hasTermsForLevels(part.basis);
    if (addsTerm) awaitsTerm = false;
    // Any function of an indicator is a multiple of it plus a constant.
    const wanted = own.length === 0 || (additive && named?.[0].levels) ? identity() : part.basis;
    const placed: Part = {
      ...((additive || part.columns) && { columns }),
      basis: kindOf(wanted).place?.(wanted, own.length, (input) => rangeOf(own[input]), named) ?? wanted,
      inputs: addsTerm && wanted.kind === 'identity' ? all : own,
      ...(entry !== undefined && { entry }),
      ...(part.factor !== undefined && { factor: part.factor, complete: addsTerm && wanted.kind === 'identity' }),
    };
    const added = { basis: identity(), inputs: [firstLevel], firstLevel: true };
    return addsTerm && wanted.kind !== 'identity' ? [added, placed] : [placed];
  };
  const parts = basis.parts.flatMap((part) => {
    if (part.firstLevel) return [];
    const columns = part.columns ?? schema?.map(({ name }) => name) ?? [...features.keys()];
    if (!kindOf(part.basis).additive || part.entry !== undefined) return placePart(part, columns, part.entry);
    return columns.flatMap((column) =>
      schema?.[featureOf(column)]?.length
        ? inputsOf(column).flatMap((_, entry) => placePart(part, [column], entry))
        : placePart(part, [column]),
    );
  });
  return { ...basis, parts };
}
