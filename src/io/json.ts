// JSON: one value, which is parsed whole, or a row on each line. A row is an object or an array.
import { GramianError, showValue } from '../base/errors.js';
import { inputNames } from '../rows/schema.js';
import type { OpenFile } from './bytes/source.js';
import { chooseColumns, refuseUnreadable } from './choose.js';
import { bare, CellFault, holdsValues, textReader, ValueReader } from './csv/cells.js';
import { cellError } from './csv/faults.js';
import { lineError, textOf } from './csv/records.js';
import { isRow, type JsonTable, type Row, tableIn } from './json-document.js';
import { checkLimit } from './limits.js';
import { badFile, type ColumnValues, type Piece, type ReaderOptions, toFloats, toTexts, toVectors } from './piece.js';

interface Rows extends JsonTable {
  /** Of each row, in JSON Lines. */
  readonly lines?: number[];
}

/** The first of these settle the columns of JSON Lines. */
const PIECE_ROWS = 4096;
const PIECE_CHARACTERS = 1 << 22;
const JUDGED_CELLS = 256;
const START_CHARACTERS = 1024;
const FORMS = 'JSON must be one value, or have a row on each line';
/** An array whose first line is not the whole of a row of values. */
const ARRAY_OF_ROWS = /^\s*\[\s*([{[\]]|$)/;
/** An array or an object that starts with another, and so may be a whole table on one line. */
const NESTED = /^\s*(\[|\{\s*"[^"]*"\s*:)\s*[[{]/;

/** Past any comments, so that such a file is refused as JSON and not misread as CSV. */
export const START_OF_JSON =
  /^\s*((#|\/\/|```).*\r?\n\s*)*(\[\s*([{[]|]\s*$)|\{\s*"|\[[-\d.e+ ]+,[-\d.e+, ]+(]\r?\n|$))/;

const TEXT_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity/g;

/** Python writes NaN and Infinity, which JSON lacks. */
function parsed(text: string) {
  try {
    return JSON.parse(text);
  } catch {
    return JSON.parse(
      text.replace(TEXT_OR_NON_FINITE, (word) => (word === 'NaN' ? 'null' : word === 'Infinity' ? '1e999' : word)),
    );
  }
}

const isVector = (cell: unknown) =>
  Array.isArray(cell) && cell.every((entry) => entry === null || typeof entry === 'number');
const isNested = (cells: readonly unknown[]) =>
  cells.some(isRow) && !cells.every((cell) => (cell ?? null) === null || isVector(cell));

async function* rowsOfLines(file: string, chunks: AsyncIterable<string>): AsyncGenerator<Rows> {
  let [rest, line, characters] = ['', 0, 0];
  let piece = { rows: [] as Row[], lines: [] as number[] };
  function add(text: string): void {
    line++;
    if (text.trim() === '') return;
    try {
      const row = parsed(text);
      if (!isRow(row)) throw new Error('it is no object');
      piece.rows.push(row as Row);
    } catch (cause) {
      throw lineError('BAD_FILE', file, line, `is not a row: ${(cause as Error).message}. ${FORMS}.`);
    }
    piece.lines.push(line);
    characters += text.length;
  }
  for await (const chunk of chunks) {
    const texts = chunk.split('\n');
    texts[0] = rest + texts[0];
    checkLimit(`Line ${line + 1} of ${file}`, texts[0].length, 'characters in a line');
    rest = texts.pop() as string;
    for (const text of texts) {
      add(text);
      if (piece.rows.length < PIECE_ROWS && characters < PIECE_CHARACTERS) continue;
      yield piece;
      [piece, characters] = [{ rows: [], lines: [] }, 0];
    }
  }
  add(rest);
  yield piece;
}

function holdsRow(line: string): boolean {
  try {
    return isRow(parsed(line));
  } catch {
    return false;
  }
}

/** A file is JSON Lines if it has several lines, and its first or second is a row by itself. */
async function* rowsOf(file: string, chunks: AsyncGenerator<string>): AsyncGenerator<Rows> {
  let [text, start, breaks] = ['', '', 0];
  async function readOn(): Promise<boolean> {
    const { done, value } = await chunks.next();
    if (done) return false;
    text += value;
    if (start.length < START_CHARACTERS) start = text.slice(0, START_CHARACTERS);
    breaks += value.match(/[^\n]\n|^\n(?!\n)/g)?.length ?? 0;
    if (breaks === 0 && !NESTED.test(start)) checkLimit(`Line 1 of ${file}`, text.length, 'characters in a line');
    checkLimit(file, text.length, 'bytes of JSON in one value');
    return true;
  }
  while ((breaks < 2 || text.length < START_CHARACTERS) && (await readOn()));
  const lines = ARRAY_OF_ROWS.test(start) ? [] : text.trim().split(/\n\s*/, 2);
  if (lines.length > 1 && lines.some(holdsRow)) {
    async function* all() {
      yield text;
      yield* chunks;
    }
    return yield* rowsOfLines(file, all());
  }
  while (await readOn());
  let document: unknown;
  try {
    document = parsed(text);
  } catch (cause) {
    throw badFile(file, `is not JSON: ${(cause as Error).message}. ${FORMS}.`);
  }
  yield tableIn(file, document, text);
}

function keysOf(rows: readonly Row[]): Set<string> {
  const keys = new Set<string>();
  for (const row of rows) for (const key in row) keys.add(key);
  return keys;
}

/** Text in a column is read as a CSV's would be, since dates have no other form. The first values settle its kind. */
function columnReader(asText: boolean, options: ReaderOptions) {
  const text = textReader(options);
  let values: ValueReader | undefined;
  let isText = asText;
  return (cells: unknown[], onFault: (fault: CellFault, row: number) => never): ColumnValues => {
    if (cells.some(isRow)) return toVectors(cells);
    if (!isText && !values) {
      const present = cells.filter((cell) => cell !== null && cell !== undefined).slice(0, JUDGED_CELLS);
      const judged = present.map((cell) => bare(String(cell))).filter((cell) => text(cell) !== null);
      isText = !holdsValues(judged, options);
      if (judged.length > 0 && !isText) values = new ValueReader(judged, () => ({ mark: '.', sure: false }), options);
    }
    if (isText) return toTexts(cells).map((cell) => (cell === null ? null : text(cell)));
    const reader = values;
    if (!reader) return new Float64Array(cells.length).fill(Number.NaN);
    return toFloats(
      cells.map((cell, row) => {
        if (cell === null || cell === undefined || (typeof cell === 'number' && reader.plain)) return cell;
        try {
          // A number of JSON's own has a point, whatever the mark of those that are text.
          return reader.read(typeof cell === 'number' ? String(cell).replace('.', reader.mark ?? '.') : String(cell));
        } catch (fault) {
          if (fault instanceof CellFault) onFault(fault, row);
          throw fault;
        }
      }),
    );
  };
}

export async function* readJson(file: OpenFile, options: ReaderOptions): AsyncGenerator<Piece> {
  const parts = rowsOf(file.name, textOf(file, options.encoding));
  let { rows, lines, names: given } = (await parts.next()).value as Rows;
  if (rows.length === 0) throw new GramianError('NO_ROWS', `${file.name} has no rows.`);
  const known = keysOf(rows);
  const keys = [...known];
  if (given && given.length !== keys.length)
    throw new Error(`it has ${given.length} names, but its rows have ${keys.length} values`);
  const own = given ?? (Array.isArray(rows[0]) ? inputNames(undefined, keys.length) : keys);
  const choice = chooseColumns(file.name, own, options);
  const { chosen, names } = choice;
  if (options.namesOnly) yield { names, columns: [] };
  const readers = chosen.map(({ asText }) => columnReader(asText, options));
  for (;;) {
    const lineOf =
      lines &&
      (
        (list) => (row: number) =>
          list[row]
      )(lines);
    const placeOf = (row: number) => (lineOf ? `Line ${lineOf(row)}` : `Row ${row + 1}`);
    const late = options.columns ? undefined : [...keysOf(rows)].find((key) => !known.has(key));
    if (late !== undefined) {
      const found = `${placeOf(rows.findIndex((row) => late in row))} of ${file.name} is the first with ${showValue(late)}`;
      const remedy = 'To leave it out, name the others with { columns }. To use it, give it in the first line, as null';
      throw new GramianError('COLUMN', `${found}. ${remedy}.`, { option: 'columns' });
    }
    const cellsAt = (key: string) => rows.map((row) => (Object.hasOwn(row, key) ? row[key] : undefined));
    const cells = new Map(chosen.map(({ position }) => [position, cellsAt(keys[position])]));
    refuseUnreadable(file.name, choice, options, (j) => (isNested(cells.get(j) ?? []) ? 'nested values' : undefined));
    const values = chosen.map(({ position, name }, j) => {
      const column = cells.get(position) as unknown[];
      return readers[j](column, (fault, row) => {
        throw cellError(file.name, [{ name, place: placeOf(row), cell: String(column[row]), fault }], options);
      });
    });
    yield { names, columns: choice.complete(values), lineOf };
    const { done, value } = await parts.next();
    if (done) return;
    ({ rows, lines } = value);
  }
}
