/** One named column of a table. */
export interface SchemaColumn {
  readonly name: string;
  /** Present for categories. The first level is the reference, and each of the others is a column of 0 and 1. */
  readonly levels?: readonly string[];
}

/** The named columns that x was read from, in order. */
export type Schema = readonly SchemaColumn[];

/** How many columns of x a named column becomes. */
export function widthOf({ levels }: SchemaColumn): number {
  return levels ? Math.max(levels.length - 1, 0) : 1;
}

/** The named column behind each column of x. */
export function sourceColumns(schema: Schema): SchemaColumn[] {
  return schema.flatMap((column) => Array<SchemaColumn>(widthOf(column)).fill(column));
}

/** A name for each column of x, such as `mass` and `species=Gentoo`, or else `x0`, `x1`, … */
export function inputNames(schema: Schema | undefined, inputs: number): string[] {
  if (schema) return schema.flatMap(({ name, levels }) => levels?.slice(1).map((level) => `${name}=${level}`) ?? name);
  const names: string[] = [];
  for (let j = 0; j < inputs; j++) names.push(`x${j}`);
  return names;
}
