// The rows of a file that is one JSON value, in the shapes that pandas, R and web services give a table.
import { showValue } from '../base/errors.js';
import { listed } from './choose.js';
import { isValue } from './csv/cells.js';
import { badFile } from './piece.js';

export type Row = Record<string, unknown>;

export const isRow = (value: unknown): value is Row => typeof value === 'object' && value !== null;

/** `names` are those of the entries, where the rows are lists. */
export interface JsonTable {
  readonly rows: Row[];
  readonly names?: string[];
}

const isRowList = (value: unknown): value is Row[] => Array.isArray(value) && value.length > 0 && value.every(isRow);
const isRecordList = (value: unknown) => isRowList(value) && !value.some(Array.isArray);
const isNameList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((name) => typeof name === 'string' && !isValue(name));

function ofList(rows: unknown[]): JsonTable {
  const stray = rows.findIndex((row) => !isRow(row));
  if (stray >= 0) throw new Error(`row ${stray + 1} is ${showValue(rows[stray])}, and no object`);
  const [first, second] = rows;
  const hasHeader = isNameList(first) && Array.isArray(second) && second.some((cell) => isValue(String(cell)));
  return hasHeader ? { names: first, rows: rows.slice(1) as Row[] } : { rows: rows as Row[] };
}

/** The rows' labels, if each field is a column: a list, or as pandas writes it, an object with a number for each row. */
function labelsOfColumns(document: Row, text: string): string[] | undefined {
  const columns = Object.values(document) as Row[];
  const labels = Object.keys(columns[0]);
  const isAlike = (column: Row) =>
    Object.keys(column).length === labels.length && labels.every((label) => label in column);
  if (!columns.every(isAlike)) return undefined;
  // A lone list is more likely one row's vector.
  if (columns.every(Array.isArray)) return columns.length > 1 ? labels : undefined;
  const isWhole = (label: string) => /^\d+$/.test(label);
  // Years may as well be the columns of rows that have names.
  if (!labels.every(isWhole) || labels.every(({ length }) => length === 4) || Object.keys(document).some(isWhole))
    return undefined;
  // An object sorts keys that are numbers, so only the text has the rows' order.
  const written = text.matchAll(/[{,]\s*"(\d+)"\s*:/g);
  return labels.map(() => written.next().value?.[1] as string);
}

export function tableIn(file: string, document: unknown, text: string): JsonTable {
  if (!isRow(document)) throw new Error('it holds no rows');
  if (Array.isArray(document))
    return document.length === 0 || isRow(document[0]) ? ofList(document) : { rows: [document] };
  const [keys, values] = [Object.keys(document), Object.values(document)];
  const { columns, data, schema } = document;
  if (Array.isArray(columns) && !columns.some(isRow) && isRowList(data) && data.every(Array.isArray))
    return { names: columns.map(String), rows: data };
  const lists = keys.filter((key) => isRecordList(document[key]));
  if (lists.length > 1) throw badFile(file, `has several lists of rows: ${listed(lists)}. Save one of them alone.`);
  if (lists.length === 1) {
    const rows = document[lists[0]] as Row[];
    // pandas' name for a row index that has none.
    const isIndexed = String(Object(schema).primaryKey) === 'index';
    return { rows: isIndexed ? rows.map(({ index: _, ...row }) => row) : rows };
  }
  if (values.length === 0 || !values.every(isRow)) return { rows: [document] };
  const labels = labelsOfColumns(document, text);
  if (labels) return { names: keys, rows: labels.map((label) => values.map((column) => column[label]) as never) };
  if (values.length === 1 && Array.isArray(values[0])) return { rows: [document] };
  throw badFile(file, "is one object, and not rows. Save a list of them, as pandas' orient='records' does.");
}
