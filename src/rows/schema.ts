/** One named column of a table. */
export interface SchemaColumn {
  readonly name: string;
  /** Present for categories. The first level is the reference, and each of the others is a column of 0 and 1. */
  readonly levels?: readonly string[];
  /** Set if the first level has a column too, which stands in for the intercept. */
  readonly complete?: boolean;
  /** Levels that were declared, but that no row had. New rows may not have them. */
  readonly absent?: readonly string[];
  /** The entries of an ordered dictionary, which decide the order of the levels. */
  readonly order?: readonly string[];
  /** Present for vectors: the number of values in each. */
  readonly length?: number;
}

/** The named columns that x was read from, in order. */
export type Schema = readonly SchemaColumn[];

/** The place among a category's levels of the first that has a column. */
export function firstIndicated({ complete }: SchemaColumn): number {
  return complete ? 0 : 1;
}

/** How many columns of x a named column becomes. */
export function widthOf(column: SchemaColumn): number {
  return column.levels ? Math.max(column.levels.length - firstIndicated(column), 0) : (column.length ?? 1);
}

/** The named column behind each column of x. */
export function sourceColumns(schema: Schema): SchemaColumn[] {
  return schema.flatMap((column) => Array<SchemaColumn>(widthOf(column)).fill(column));
}

/** One column of a table that holds a code for each category. */
export interface CodedColumn {
  /** Present if it holds the codes of this category. */
  readonly category?: SchemaColumn;
  /** Its columns of x: the first, and how many. */
  readonly first: number;
  readonly width: number;
}

export function codedColumns(schema: Schema): CodedColumn[] {
  const columns: CodedColumn[] = [];
  let end = 0;
  for (const column of schema) {
    const width = widthOf(column);
    if (column.levels) columns.push({ category: column, first: end, width });
    else for (let k = 0; k < width; k++) columns.push({ first: end + k, width: 1 });
    end += width;
  }
  return columns;
}

function namesOf(column: SchemaColumn): string | string[] {
  const { name, levels, length } = column;
  if (levels) return levels.slice(firstIndicated(column)).map((level) => `${name}=${level}`);
  return length === undefined ? name : Array.from({ length }, (_, k) => `${name}[${k}]`);
}

/** A name for each column of x, such as `mass`, `species=Gentoo` and `embedding[7]`, or else `x0`, `x1`, … */
export function inputNames(schema: Schema | undefined, inputs: number): string[] {
  if (schema) return schema.flatMap(namesOf);
  const names: string[] = [];
  for (let j = 0; j < inputs; j++) names.push(`x${j}`);
  return names;
}

/** The column that each target comes from. A vector's is there once for each of its entries. */
export function targetNamesOf(schema: Schema): string[] {
  return sourceColumns(schema).map(({ name }) => name);
}

/** What to call target k: its column's name, with its place if that holds vectors. */
export function targetLabel(names: readonly string[] | undefined, k: number): string | undefined {
  const name = names?.[k] as string;
  return names && (names[k - 1] === name || names[k + 1] === name) ? `${name}[${k - names.indexOf(name)}]` : name;
}

/** Without an `order`, numbers sort by value, and text by code unit, which is the same in every locale. */
export function sortedLevels(levels: Iterable<string>, order?: readonly string[]): string[] {
  if (order) {
    const left = new Set(levels);
    return [...order.filter((level) => left.delete(level)), ...left];
  }
  const all = [...levels].sort();
  return all.every((level) => String(Number(level)) === level) ? all.sort((a, b) => Number(a) - Number(b)) : all;
}

function isSameList(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return a.length === b.length && a.every((level, index) => level === b[index]);
}

/** Whether two schemas of one table give x the same columns. */
export function haveSameLevels(a: Schema | undefined, b: Schema | undefined): boolean {
  return (a ?? []).every((column, j) => isSameList(column.levels, b?.[j]?.levels));
}

function unionOfCategory(columns: readonly SchemaColumn[]): SchemaColumn | undefined {
  const order = columns
    .flatMap((column) => (column.order ? [column.order] : []))
    .sort((a, b) => b.length - a.length)[0];
  let levels = columns[0].levels as readonly string[];
  if (!columns.every((column) => isSameList(column.levels, levels))) {
    // Files of format version 1 follow a lone level with an empty one.
    const lists = columns.map((column) => (column.levels as string[]).filter(Boolean));
    if (!order && !lists.every((list) => isSameList(list, sortedLevels(list)))) return undefined;
    levels = sortedLevels(new Set(lists.flat()), order);
  }
  const absent = new Set(columns.flatMap((column) => column.absent ?? []));
  for (const column of absent.size > 0 ? columns : []) {
    const lacking = new Set(column.absent);
    for (const level of column.levels as string[]) if (!lacking.has(level)) absent.delete(level);
  }
  return {
    name: columns[0].name,
    levels,
    ...(absent.size > 0 && { absent: levels.filter((level) => absent.has(level)) }),
    ...(order && { order }),
    ...(columns.some(({ complete }) => complete) && { complete: true }),
  };
}

/** The schema with every level of these. Undefined if they differ in more, or in levels whose order was chosen. */
export function unionOfLevels(schemas: readonly Schema[]): Schema | undefined {
  const outline = (schema: Schema) => JSON.stringify(schema.map(({ name, levels, length }) => [name, !levels, length]));
  if (new Set(schemas.map(outline)).size > 1) return undefined;
  const union = schemas[0].map((column, j) =>
    column.levels ? unionOfCategory(schemas.map((schema) => schema[j])) : column,
  );
  return union.every((column) => column !== undefined) ? union : undefined;
}
