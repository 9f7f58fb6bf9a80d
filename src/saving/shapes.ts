// The structure of the parts that several kinds of result share.

import * as v from 'valibot';
import type { Precision } from '../backend/diagnostics.js';
import type { Basis } from '../basis/basis.js';
import { isBasis } from '../basis/basis.js';

export const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const anyNumber = v.union([v.number(), v.nan()]);
export const positive = v.pipe(v.number(), v.gtValue(0));
export const floats = v.instance(Float64Array);
export const names = v.array(v.string());
export const indices = v.array(count);
export const wide = v.looseObject({ hi: floats, lo: floats });
export const matrix = v.looseObject({ data: floats, rows: count, cols: count });
export const basis = v.custom<Basis>(isBasis, 'Expected a basis');

/** A record, so that the compiler asks for any precision that is added. */
const PRECISIONS: Record<Precision, 0> = { f32: 0, i8: 0, i32: 0, i64: 0, f64: 0, preconditioned: 0, extended: 0 };
export const precision = v.picklist(Object.keys(PRECISIONS) as Precision[]);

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

const schemaColumn = v.looseObject({
  name: v.string(),
  levels: v.optional(names),
  complete: v.optional(v.boolean()),
  absent: v.optional(names),
  order: v.optional(names),
  length: v.optional(count),
});

/** What turns a row of x into basis functions. */
export const inputFields = {
  basis,
  inputs: count,
  schema: v.optional(v.array(schemaColumn)),
};
