// The structure of the parts that several kinds of result share.
import * as v from 'valibot';
import type { Basis } from '../basis/basis.js';
import { basisProgram, basisRule } from '../basis/basis.js';
import type { Schema } from '../input/schema.js';
import { widthOf } from '../input/schema.js';

export const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const anyNumber = v.union([v.number(), v.nan()]);
export const positive = v.pipe(v.number(), v.gtValue(0));
export const floats = v.instance(Float64Array);
export const names = v.array(v.string());
export const indices = v.array(count);
export const wide = v.looseObject({ hi: floats, lo: floats });
export const matrix = v.looseObject({ data: floats, rows: count, cols: count });
export const basis = v.custom<Basis>(basisRule[1], 'Expected a basis');
export const precision = v.picklist(['f32', 'i8', 'i32', 'i64', 'f64', 'extended']);

export const diagnosticsFields = {
  backend: v.picklist(['cpu', 'webgpu']),
  adapter: v.optional(v.string()),
  precision,
  passes: count,
  errorEstimate: anyNumber,
  fallback: v.optional(v.string()),
};

/** What the diagnostics of every model add. */
export const modelDiagnosticsFields = { ...diagnosticsFields, rank: count, condition: anyNumber, droppedRows: count };

/** What turns a row of x into basis functions. */
export const inputFields = {
  basis,
  inputs: count,
  schema: v.optional(v.array(v.looseObject({ name: v.string(), levels: v.optional(names) }))),
};

/** Sizes that must agree: what is measured, the size that it has if it is present, and the size that it must have. */
export type Sizes = [what: string, actual: number | undefined, expected: number][];

export function lengthsOf<Fields>(
  prefix: string,
  fields: Fields,
  keys: (keyof Fields & string)[],
  length: number,
): Sizes {
  return keys.map((key) => [prefix + key, (fields[key] as ArrayLike<unknown> | undefined)?.length, length]);
}

/** Each index is below the limit, and none is repeated. */
export function indexSizes(what: string, list: readonly number[], limit: number): Sizes {
  return [[what, list.length, new Set(list.filter((index) => index < limit)).size]];
}

export function wideSizes(what: string, values: v.InferOutput<typeof wide> | undefined, length: number): Sizes {
  return values ? lengthsOf(`${what}.`, values, ['hi', 'lo'], length) : [];
}

export function matrixSizes(what: string, values: v.InferOutput<typeof matrix>, rows: number, cols: number): Sizes {
  return [
    [`${what}.rows`, values.rows, rows],
    [`${what}.cols`, values.cols, cols],
    [`${what}.data`, values.data.length, rows * cols],
  ];
}

export function inputSizes(source: { basis: Basis; inputs: number; schema?: Schema }, features: number): Sizes {
  const { basis, inputs, schema } = source;
  return [
    ['schema', schema?.reduce((sum, column) => sum + widthOf(column), 0), inputs],
    ['basis', basisProgram(basis, inputs)?.count ?? inputs, features],
  ];
}
