// Turns a table that holds a code for each category into one with a column of 0 and 1 for each level but the first.
import { finish, inStretches, type Steps } from '../base/steps.js';
import type { Categories } from './categories.js';
import { type Dataset, mayDropRows } from './dataset.js';
import { padded, type Schema, sortedLevels, widthOf } from './schema.js';
import type { Table } from './table.js';

/** Rows are expanded this many at a time, so that their codes stay in cache. */
const BLOCK_ROWS = 256;

type Coders = readonly (Categories | undefined)[];

/** Which codes each column has in rows that count. A level seen only in other rows is as good as never seen. */
function* codesInUse(data: Dataset, coders: Coders): Steps<Uint8Array[]> {
  const used = coders.map((coder) => new Uint8Array(coder?.levels.length ?? 0));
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
        const code = x[row * coders.length + j];
        if (coders[j] && code >= 0) used[j][code] = 1;
      }
    }
  };
  yield* inStretches(data.rows, mark, BLOCK_ROWS);
  return used;
}

/** The table with each code replaced by its entry in its column's list. A column with no list stays as it is. */
export function lookedUp(table: Table, lists: readonly (Float64Array | undefined)[]): Table {
  const { cols } = table;
  return {
    ...table,
    data: undefined,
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
  const positions = coders.map((coder, j) => {
    const positionOf = new Map(schema[j].levels?.map((level, position) => [level, position]));
    return coder && Float64Array.from(coder.levels, (level) => positionOf.get(level) ?? 0);
  });
  return lookedUp(table, positions);
}

function expanded(coded: Table, schema: Schema): Table {
  const widths = schema.map(widthOf);
  const cols = widths.reduce((sum, width) => sum + width, 0);
  const codes = new Float64Array(BLOCK_ROWS * coded.cols);
  return {
    ...coded,
    cols,
    schema,
    coded,
    onDevice: coded.onDevice?.flatMap(
      (column, j) => schema[j].levels?.slice(1).map((level) => ({ ...column, level })) ?? column,
    ),
    copyRows(start, count, into, at) {
      into.fill(0, at, at + count * cols);
      for (let done = 0; done < count; done += BLOCK_ROWS) {
        const rows = Math.min(BLOCK_ROWS, count - done);
        coded.copyRows(start + done, rows, codes, 0);
        for (let j = 0, first = 0; j < widths.length; first += widths[j++]) {
          const { levels } = schema[j];
          for (let row = 0, to = at + done * cols + first; row < rows; row++, to += cols) {
            const value = codes[row * widths.length + j];
            if (!levels || Number.isNaN(value)) into[to] = value;
            else if (value > 0) into[to + value - 1] = 1;
          }
        }
      }
    },
  };
}

/** The columns of x with the levels of its categories. `coders` has an entry for each column. */
export function* schemaOf(data: Dataset, coders: Coders): Steps<Schema | undefined> {
  if (!coders.some(Boolean)) return data.x.schema;
  for (const coder of coders) coder?.check();
  const fromData = coders.some((coder) => typeof coder?.given === 'string');
  // A chunk of a stream shares its coders with other chunks, whose weights may be zero where its own are not.
  const used = fromData && (data.weights || mayDropRows(data)) ? yield* codesInUse(data, coders) : undefined;
  return data.x.schema?.map((column, j) => {
    const coder = coders[j];
    if (!coder) return column;
    const seen = coder.levels.filter((_, code) => used?.[j][code] ?? true);
    return { name: column.name, levels: padded(typeof coder.given === 'string' ? sortedLevels(seen) : coder.given) };
  });
}

/** The dataset with its categories expanded. A given schema must have all their levels. */
export function oneHot(data: Dataset, coders: Coders, schema = finish(schemaOf(data, coders))): Dataset {
  return schema && coders.some(Boolean)
    ? { ...data, x: expanded(inSchemaOrder(data.x, schema, coders), schema) }
    : data;
}
