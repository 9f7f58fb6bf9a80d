// With no intercept, a reference level would be forced to 0. So one category keeps a column for every level, as in R.
import type { Schema } from './schema.js';

interface PartOutline {
  readonly columns?: readonly (string | number)[];
  readonly basis: BasisOutline;
}

/** What the rows need to know of a basis. */
export interface BasisOutline {
  readonly kind: string;
  readonly degree?: number;
  readonly complete?: boolean;
  readonly parts?: readonly PartOutline[];
  /** A join by names lists the columns that it reads. */
  readonly features?: readonly string[];
}

/** Whether each level's indicator is one of the functions, and not merely one of their arguments. */
export function hasTermsForLevels({ kind, degree }: BasisOutline): boolean {
  return kind === 'polynomial' ? degree !== 0 : ['identity', 'sigmoid', 'bspline', 'fourier'].includes(kind);
}

/** The schema for a fit with no intercept, in which the first category that has terms of its own is complete. */
export function withEveryLevel(schema: Schema, basis: BasisOutline = { kind: 'identity' }): Schema {
  if (schema.some(({ complete }) => complete)) return schema;
  const placeOf = (column: string | number) =>
    typeof column === 'number' ? column : schema.findIndex(({ name }) => name === column);
  const uses = (basis.parts ?? [{ basis }]).flatMap((part: PartOutline) =>
    (part.columns?.map(placeOf) ?? [...schema.keys()]).map((j) => ({ column: schema[j], basis: part.basis })),
  );
  // Complete splines sum to 1, and so stand in for the intercept already.
  if (uses.some((use) => use.basis.complete && !use.column?.levels)) return schema;
  const chosen = uses.find((use) => use.column?.levels?.length && hasTermsForLevels(use.basis))?.column;
  return chosen ? schema.map((column) => (column === chosen ? { ...column, complete: true } : column)) : schema;
}
