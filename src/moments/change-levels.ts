// Indicator columns convert to any larger set: of the levels that other parts of a table hold, or with the reference.

import { finish, inTurn, type Steps } from '../base/steps.js';
import { addScaledWide, Wide, type WideArray, wideArray } from '../base/wide.js';
import { type Basis, featureNames, place } from '../basis/basis.js';
import { blocksOf } from '../basis/change-of-basis.js';
import type { Range } from '../basis/kind.js';
import { chebyshevAxis } from '../basis/polynomial.js';
import { transposeWide } from '../linalg/dense.js';
import { withEveryLevel } from '../rows/no-intercept.js';
import {
  codedColumns,
  firstIndicated,
  haveSameLevels,
  inputNames,
  type Schema,
  type SchemaColumn,
  unionOfLevels,
} from '../rows/schema.js';
import { type Moments, withoutAnchor } from './moments.js';

/** A column as `constant` + Σ factor·(an old column). */
interface Recipe {
  readonly constant: number;
  readonly terms: readonly (readonly [column: number, factor: number])[];
}

const ZERO: Recipe = { constant: 0, terms: [] };

function copyOf(column: number): Recipe {
  return { constant: 0, terms: [[column, 1]] };
}

/** The reference's indicator is 1 less the others. Where no row has it, that would leave only rounding. */
function referenceOf({ levels = [], absent }: SchemaColumn, others: readonly Recipe[]): Recipe {
  if (absent?.includes(levels[0])) return ZERO;
  return {
    constant: others.reduce((left, { constant }) => left - constant, 1),
    terms: others.flatMap(({ terms }) => terms.map(([column, factor]) => [column, -factor] as const)),
  };
}

function recipesFor(from: Schema, to: Schema): Recipe[] {
  const wanted = codedColumns(to);
  return codedColumns(from).flatMap(({ category, first, width }, j) => {
    if (!category) return copyOf(first);
    const own = Array.from({ length: width }, (_, index) => copyOf(first + index));
    const all = category.complete ? own : [referenceOf(category, own), ...own];
    const byLevel = new Map(category.levels?.map((level, position) => [level, all[position]]));
    const { levels = [] } = wanted[j].category as SchemaColumn;
    return levels.slice(firstIndicated(wanted[j].category as SchemaColumn)).map((level) => byLevel.get(level) ?? ZERO);
  });
}

/** Combines the rows of a matrix with `cols` columns, and transposes the result. */
function* combineRows(matrix: WideArray, cols: number, recipes: Recipe[]): Steps<WideArray> {
  const rows = wideArray(recipes.length * cols);
  yield* inTurn(recipes.length, 8 * cols, (i) => {
    for (const [term, factor] of recipes[i].terms) addScaledWide(rows, i * cols, matrix, term * cols, cols, factor);
  });
  return yield* transposeWide(rows, cols);
}

/** The Moments of other functions of the same rows. */
function* recombined(moments: Moments, functions: readonly Recipe[]): Steps<Moments> {
  const recipes = [...functions, ...Array.from({ length: moments.targets }, (_, k) => copyOf(moments.features + k))];
  const [oldSize, size] = [moments.features + moments.targets, recipes.length];
  const mean = yield* combineRows(moments.mean, 1, recipes);
  for (const [j, { constant }] of recipes.entries()) new Wide().load(mean, j).add(constant).store(mean, j);
  const covariance = yield* combineRows(yield* combineRows(moments.covariance, oldSize, recipes), size, recipes);
  const combine = (bounds: Float64Array) =>
    Float64Array.from([...recipes, copyOf(oldSize)], ({ terms }) =>
      terms.reduce((sum, [j, factor]) => sum + Math.abs(factor) * bounds[j], 0),
    );
  const { products, values } = withoutAnchor(moments).noise;
  const noise = { products: combine(products), values: combine(values) };
  return { ...moments, features: functions.length, mean, covariance, noise };
}

function hasSameColumns(own: Schema, schema: Schema): boolean {
  return haveSameLevels(own, schema) && own.every((column, j) => !column.complete === !schema[j].complete);
}

/** Moments of some of a table's rows, with every level that it has. Only those with no basis can gain a level. */
export function* onLevelsOf(moments: Moments, schema: Schema | undefined): Steps<Moments> {
  if (!schema) return moments;
  if (hasSameColumns(moments.schema as Schema, schema)) return { ...moments, schema };
  const recipes = recipesFor(moments.schema as Schema, schema);
  return { ...(yield* recombined(moments, recipes)), schema, inputs: recipes.length };
}

/** The parts with the union of their levels, or as they are if they differ in more than that. */
export function* onCommonLevels(parts: readonly Moments[]): Steps<readonly Moments[]> {
  if (!parts.every((part) => part?.schema?.some(({ levels }) => levels))) return parts;
  const schema = unionOfLevels(parts.map((part) => part.schema as Schema));
  if (
    !schema ||
    !parts.every((part) => part.basis.kind === 'identity' || hasSameColumns(part.schema as Schema, schema))
  )
    return parts;
  const changed: Moments[] = [];
  for (const part of parts) changed.push(yield* onLevelsOf(part, schema));
  return changed;
}

/** A function of a placed basis that is one of its inputs, in that input's units. A polynomial maps those to [−1, 1]. */
export function inputAmong(basis: Basis, column: number): Recipe {
  const block = blocksOf(basis).blocks.find(({ start, ranges }) => column >= start && column < start + ranges.length);
  if (!block) return copyOf(column);
  const { center, halfWidth } = chebyshevAxis(block.ranges[column - block.start]);
  return { constant: center, terms: [[column, halfWidth]] };
}

/** The same basis, on inputs that have a new one at `added`. */
function placedAgain({ basis, inputs }: Moments, schema: Schema, added: number): Basis {
  if (basis.kind === 'identity') return basis;
  const ranges: Range[] = [];
  for (const part of basis.kind === 'join' ? basis.parts : [{ basis, inputs: undefined }]) {
    if (part.basis.kind !== 'polynomial') continue;
    for (const [k, range] of part.basis.ranges?.entries() ?? []) ranges[part.inputs?.[k] ?? k] = range;
  }
  return place(basis, inputs + 1, (input) => ranges[input > added ? input - 1 : input], schema);
}

/** The Moments that a solve with these options needs. With no intercept, a category keeps every level. */
export function momentsFor(moments: Moments, { intercept }: { intercept?: boolean }): Moments {
  const before = intercept === false && moments.schema;
  const schema = before && withEveryLevel(before, moments.basis);
  if (!schema || schema === before) return moments;
  const category = schema.find(({ complete }) => complete) as SchemaColumn;
  const added = codedColumns(schema).find((column) => column.category === category)?.first as number;
  const [basis, inputs] = [placedAgain(moments, schema, added), moments.inputs + 1];
  const names = featureNames(basis, moments.features + 1, inputs, schema);
  const [position, ...others] = inputNames([category], 0).map((name) => names.indexOf(name));
  const recipes = Array.from({ length: moments.features }, (_, column) => copyOf(column));
  const indicators = others.map((column) => inputAmong(moments.basis, column - 1));
  recipes.splice(position, 0, referenceOf(category, indicators));
  return { ...finish(recombined(moments, recipes)), schema, basis, inputs };
}
