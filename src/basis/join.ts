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
  /** The default is the columns as they stand. */
  basis?: SimpleBasis;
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
}

export interface JoinBasis {
  readonly kind: 'join';
  readonly parts: readonly Part[];
  /** Present if every part names its columns. They are then the default for a fit's `features`. */
  readonly features?: readonly string[];
}

const isIndex = (value: unknown) => Number.isInteger(value) && (value as number) >= 0;
const isName = (value: unknown) => typeof value === 'string';
const areColumns = (value: unknown) => isListOf(value, (column) => isName(column) || isIndex(column));

/** The functions of several bases side by side, each of its own columns: a trend, a season and a category, say. */
export function join(parts: readonly JoinOptions[]): JoinBasis {
  if (!isListOf(parts, () => true)) throw invalidOption('join', 'parts', 'a list of { columns, basis }', parts);
  const rules: Record<keyof JoinOptions, Rule> = {
    columns: ['a name or an index, or a list of them', (value) => areColumns([value].flat())],
    basis: ['a basis other than a join', isSimpleBasis],
  };
  const checked = parts.map((part): Part => {
    if (isSimpleBasis(part)) throw invalidOption('join', 'parts', 'a list of { columns, basis }', part.kind);
    checkOptions('join', part, rules);
    return { ...(part.columns !== undefined && { columns: [part.columns].flat() }), basis: part.basis ?? identity() };
  });
  const named = checked.flatMap(({ columns }) => columns ?? 0);
  return { kind: 'join', parts: checked, ...(named.every(isName) && { features: [...new Set(named)] }) };
}

export function isJoin(value: unknown): value is JoinBasis {
  const { kind, parts, features } = (value ?? {}) as JoinBasis;
  const isPart = (part?: Part) =>
    isSimpleBasis(part?.basis) &&
    (part.columns === undefined || areColumns(part.columns)) &&
    (part.inputs === undefined || (Array.isArray(part.inputs) && part.inputs.every(isIndex)));
  return kind === 'join' && isListOf(parts, isPart) && (features === undefined || isListOf(features, isName));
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
