// Parts of one table need not hold the same levels of a category. Indicator columns convert to any larger set.

import { canonicalJson } from '../base/canonical-json.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { addScaledWide, Wide, type WideArray, wideArray } from '../base/wide.js';
import { transposeWide } from '../linalg/dense.js';
import { type Schema, unionOfLevels, widthOf } from '../rows/schema.js';
import { type Moments, withoutAnchor } from './moments.js';

/** A column as `constant` + `sign`·(the sum of the old columns `terms`). */
interface Recipe {
  readonly constant: number;
  readonly sign: number;
  readonly terms: readonly number[];
}

function recipesFor(from: Schema, to: Schema, targets: number): Recipe[] {
  const recipes: Recipe[] = [];
  const copy = (...terms: number[]) => recipes.push({ constant: 0, sign: 1, terms });
  let first = 0;
  from.forEach((column, j) => {
    const old = Array.from({ length: widthOf(column) }, (_, index) => first + index);
    first += old.length;
    if (!column.levels) copy(...old);
    for (const level of to[j].levels?.slice(1) ?? []) {
      const position = column.levels?.indexOf(level) ?? -1;
      if (position === 0) recipes.push({ constant: 1, sign: -1, terms: old });
      else copy(...(position > 0 ? [old[position - 1]] : []));
    }
  });
  for (let target = 0; target < targets; target++) copy(first + target);
  return recipes;
}

/** Combines the rows of a matrix with `cols` columns, and transposes the result. */
function* combineRows(matrix: WideArray, cols: number, recipes: Recipe[]): Steps<WideArray> {
  const rows = wideArray(recipes.length * cols);
  yield* inTurn(recipes.length, 8 * cols, (i) => {
    const { sign, terms } = recipes[i];
    for (const term of terms) addScaledWide(rows, i * cols, matrix, term * cols, cols, sign);
  });
  return yield* transposeWide(rows, cols);
}

function* changeLevels(moments: Moments, from: Schema, schema: Schema): Steps<Moments> {
  const recipes = recipesFor(from, schema, moments.targets);
  const [oldSize, size] = [moments.features + moments.targets, recipes.length];
  const mean = yield* combineRows(moments.mean, 1, recipes);
  for (const [j, { constant }] of recipes.entries()) new Wide().load(mean, j).add(constant).store(mean, j);
  const covariance = yield* combineRows(yield* combineRows(moments.covariance, oldSize, recipes), size, recipes);
  const combine = (bounds: Float64Array) =>
    Float64Array.from([...recipes, { terms: [oldSize] }], ({ terms }) => terms.reduce((sum, j) => sum + bounds[j], 0));
  const { products, values } = moments.noise;
  const features = size - moments.targets;
  const noise = { products: combine(products), values: combine(values) };
  return { ...moments, schema, inputs: features, features, mean, covariance, noise };
}

/** The parts with the union of their levels, or as they are if they differ in more than that. */
export function* onCommonLevels(parts: readonly Moments[]): Steps<readonly Moments[]> {
  if (!parts.every((part) => part?.basis?.kind === 'identity' && part.schema?.some(({ levels }) => levels)))
    return parts;
  const schemas = parts.map(({ schema }) => schema as Schema);
  const union = unionOfLevels(schemas);
  if (!union) return parts;
  const text = canonicalJson(union);
  const changed: Moments[] = [];
  for (const [i, part] of parts.entries())
    changed.push(canonicalJson(schemas[i]) === text ? part : yield* changeLevels(part, schemas[i], union));
  return changed;
}

/** Moments of some of a stream's rows, with every level that the stream has. */
export function* onLevelsOf(moments: Moments, schema: Schema | undefined): Steps<Moments> {
  const isSame = !schema || canonicalJson(schema) === canonicalJson(moments.schema);
  return isSame ? moments : yield* changeLevels(withoutAnchor(moments), moments.schema as Schema, schema);
}
