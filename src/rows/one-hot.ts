// Turns a table that holds a code for each category into one with a column of 0 and 1 for each level but the reference.
import { inStretches, type Steps } from '../base/steps.js';
import type { Categories } from './categories.js';
import { type Dataset, mayDropRows, notFinite } from './dataset.js';
import { derivedLayout, layoutOf, type Place } from './layout.js';
import { withEveryLevel } from './no-intercept.js';
import { codedColumns, firstIndicated, type Schema, sourceColumns } from './schema.js';
import type { Selection } from './selection.js';
import type { Table } from './table.js';

/** Rows are expanded this many at a time, so that their codes stay in cache. */
const BLOCK_ROWS = 256;

/** An entry for each column of a coded table, which is set if that holds a category. */
type Coders = readonly (Categories | undefined)[];

function codersOf({ schema = [] }: Table, selection: Selection): Coders {
  return sourceColumns(schema).map(({ name }) => selection.coders.get(name));
}

/**
 * Which codes each column has in rows that count. A level seen only in other rows is as good as never seen.
 * It also refuses a gap in a category of one level, which will have no column to show it.
 */
function* codesInUse(data: Dataset, coders: Coders): Steps<Uint8Array[]> {
  const used = coders.map((coder) => new Uint8Array(coder?.levels.length ?? 0));
  const firstGaps: number[] = [];
  const tables = [data.x, data.y, data.weights];
  const [x, y, weights] = tables.map((table) => new Float64Array(BLOCK_ROWS * (table?.cols ?? 0)));
  const complete = (values: Float64Array, row: number, cols = 0) => {
    for (let at = row * cols; at < (row + 1) * cols; at++) if (Number.isNaN(values[at])) return false;
    return true;
  };
  const mark = (start: number, end: number) => {
    const count = end - start;
    for (const [index, values] of [x, y, weights].entries()) tables[index]?.copyRows(start, count, values, 0);
    for (let row = 0; row < count; row++) {
      if (data.weights && !(weights[row] > 0) && (weights[row] === 0 || data.missing === 'drop')) continue;
      if (data.missing === 'drop' && !(complete(x, row, coders.length) && complete(y, row, data.y?.cols))) continue;
      for (let j = 0; j < coders.length; j++) {
        if (!coders[j]) continue;
        const code = x[row * coders.length + j];
        if (code >= 0) used[j][code] = 1;
        else firstGaps[j] ??= start + row;
      }
    }
  };
  yield* inStretches(data.rows, mark, BLOCK_ROWS);
  firstGaps.forEach((row, j) => {
    if (used[j].indexOf(1) === used[j].lastIndexOf(1)) throw notFinite(data, data.x, row, j, Number.NaN);
  });
  return used;
}

/** The table with each code replaced by its entry in its column's list. A column with no list stays as it is. */
export function lookedUp(table: Table, lists: readonly (Float64Array | undefined)[]): Table {
  const { cols } = table;
  return {
    ...table,
    data: undefined,
    layout: undefined,
    copyRows(start, count, into, at) {
      table.copyRows(start, count, into, at);
      for (let j = 0; j < cols; j++) {
        const list = lists[j];
        if (!list) continue;
        for (let to = at + j, end = at + count * cols; to < end; to += cols)
          if (into[to] >= 0) into[to] = list[into[to] | 0];
      }
    },
  };
}

/** The table with each code replaced by its level's place in the schema. */
function inSchemaOrder(table: Table, schema: Schema, coders: Coders): Table {
  const positions = codedColumns(schema).map(({ category }, j) => {
    const positionOf = new Map(category?.levels?.map((level, position) => [level, position]));
    return coders[j] && Float64Array.from(coders[j].levels, (level) => positionOf.get(level) ?? 0);
  });
  return lookedUp(table, positions);
}

/** Where the expanded columns lie: in the codes, which a GPU compares with each level's. */
function indicatorPlaces(codes: Table, schema: Schema, coders: Coders): Place[] {
  const columns = codedColumns(schema);
  return layoutOf(codes).places.flatMap((place, j) => {
    const { category } = columns[j];
    if (!category?.levels) return place;
    const own = new Map(coders[j]?.levels.map((level, code) => [level, code]));
    const codeOf = place.section.codeOf ?? ((level: string) => own.get(level) ?? Number.NaN);
    return category.levels.slice(firstIndicated(category)).map((level) => ({ ...place, level: codeOf(level) }));
  });
}

function expanded(coded: Table, schema: Schema): Table {
  const columns = codedColumns(schema);
  const cols = columns.reduce((sum, { width }) => sum + width, 0);
  const blockRows = Math.min(BLOCK_ROWS, coded.rows);
  const codes = new Float64Array(blockRows * coded.cols);
  return {
    ...coded,
    cols,
    schema,
    coded,
    copyRows(start, count, into, at) {
      into.fill(0, at, at + count * cols);
      for (let done = 0; done < count; done += blockRows) {
        const rows = Math.min(blockRows, count - done);
        coded.copyRows(start + done, rows, codes, 0);
        for (let j = 0; j < columns.length; j++) {
          const { category, first, width } = columns[j];
          const least = category ? firstIndicated(category) : 0;
          for (let row = 0, to = at + done * cols + first; width > 0 && row < rows; row++, to += cols) {
            const value = codes[row * columns.length + j];
            if (!category || Number.isNaN(value)) into[to] = value;
            else if (value >= least) into[to + value - least] = 1;
          }
        }
      }
    },
  };
}

/** The table with NaN at the start of each row in which `coded` has a gap. */
export function withGapsOf(coded: Table, table: Table, isGap: (value: number) => boolean = Number.isNaN): Table {
  const codes = new Float64Array(BLOCK_ROWS * coded.cols);
  return {
    ...table,
    data: undefined,
    layout: undefined,
    unmarked: table.unmarked ?? table,
    copyRows(start, count, into, at) {
      table.copyRows(start, count, into, at);
      for (let done = 0; done < count; done += BLOCK_ROWS) {
        const rows = Math.min(BLOCK_ROWS, count - done);
        coded.copyRows(start + done, rows, codes, 0);
        for (let from = 0; from < rows * coded.cols; from++)
          if (isGap(codes[from])) into[at + (done + Math.floor(from / coded.cols)) * table.cols] = Number.NaN;
      }
    },
  };
}

/** The columns of x with the levels of its categories. */
export function* schemaOf(data: Dataset, selection: Selection): Steps<Schema | undefined> {
  const { coders, options } = selection;
  if (coders.size === 0 || !data.x.schema) return data.x.schema;
  for (const coder of coders.values()) coder.check(coders.values());
  const byColumn = codersOf(data.x, selection);
  // A chunk of a stream shares its coders with other chunks, whose weights may be zero where its own are not.
  const allCount = !data.weights && !mayDropRows(data) && !byColumn.some((coder) => coder?.hasGaps);
  const used = allCount ? undefined : yield* codesInUse(data, byColumn);
  const schema = data.x.schema.map((column) => {
    const coder = coders.get(column.name);
    return coder?.describe(used?.[byColumn.indexOf(coder)]) ?? column;
  });
  return options.intercept === false ? withEveryLevel(schema, options.basis) : schema;
}

/** The dataset with its categories expanded. The schema must have all their levels. */
export function oneHot(data: Dataset, selection: Selection, schema: Schema | undefined): Dataset {
  if (!schema || !data.x.schema || selection.coders.size === 0) return data;
  const coders = codersOf(data.x, selection);
  const layout = derivedLayout(data.x, () => indicatorPlaces(data.x, schema, coders));
  const x = { ...expanded(inSchemaOrder(data.x, schema, coders), schema), layout };
  // A category of one level has no column, so another must carry its gaps.
  const hidesGaps =
    data.missing === 'drop' && codedColumns(schema).some(({ width }, j) => !width && coders[j]?.hasGaps);
  if (!hidesGaps) return { ...data, x };
  if (data.y) return { ...data, x, y: withGapsOf(data.x, data.y) };
  return { ...data, x: x.cols > 0 ? withGapsOf(data.x, x) : x };
}
