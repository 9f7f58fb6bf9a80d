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

/** Numbers sort by value, and text by code unit, which is the same in every locale. */
export function sortedLevels(levels: Iterable<string>): string[] {
  const all = [...levels].sort();
  return all.every((level) => String(Number(level)) === level) ? all.sort((a, b) => Number(a) - Number(b)) : all;
}

/** A lone level has no column, so nothing would show that one of its values is missing. It gets a column of zeros. */
export function padded(levels: readonly string[]): readonly string[] {
  return levels.length < 2 ? [levels[0] ?? '', ''] : levels;
}

/** The schema with every level of these. Undefined if they differ in more, or in levels whose order was chosen. */
export function unionOfLevels(schemas: readonly Schema[]): Schema | undefined {
  const outline = (schema: Schema) => JSON.stringify(schema.map(({ name, levels }) => [name, !levels]));
  if (new Set(schemas.map(outline)).size > 1) return undefined;
  const union: SchemaColumn[] = [];
  for (const [j, column] of schemas[0].entries()) {
    const lists = schemas.map((schema) => schema[j].levels?.filter(Boolean) ?? []);
    if (new Set(lists.map((list) => JSON.stringify(list))).size === 1) union.push(column);
    else if (lists.some((list) => sortedLevels(list).some((level, index) => level !== list[index]))) return undefined;
    else union.push({ name: column.name, levels: padded(sortedLevels(new Set(lists.flat()))) });
  }
  return union;
}
