// Delimited text. The first rows settle the layout and what each column holds; every later cell must agree.
import { GramianError, showValue } from '../../errors.js';
import type { OpenFile } from '../bytes.js';
import type { TableOptions } from '../options.js';
import { type ColumnValues, chooseColumns, type Piece, type ReaderOptions } from '../piece.js';
import { bare, CellFault, type FileMark, holdsValues, spellingsOf, textReader, ValueReader } from './cells.js';
import { findLayout, type Layout } from './layout.js';
import { commonMark, plainNumber, storeShortNumber } from './numbers.js';
import { lineError, type Records, Splitter, textOf } from './records.js';
import { RowFilter } from './rows.js';

/** The sample is a fixed amount of text, so that a file reads the same however its bytes arrive. */
const SAMPLE_CHARACTERS = 1 << 18;
const LEAST_SAMPLE_LINES = 20;
const MOST_SAMPLE_CHARACTERS = 1 << 25;
/** Cells of a column that it is judged by. */
const JUDGED_CELLS = 256;
const CHARACTERS_PER_COLUMN = 256;

/** The first text of a file, and what was read beyond it. */
async function sampleOf(chunks: AsyncGenerator<string>, { header }: TableOptions) {
  const leastLines = LEAST_SAMPLE_LINES + (typeof header === 'number' ? header : 0);
  let text = '';
  for (let size = SAMPLE_CHARACTERS; ; size *= 2) {
    while (text.length <= size) {
      const { done, value } = await chunks.next();
      if (done) return { sample: text, beyond: undefined };
      text += value;
    }
    const sample = text.slice(0, size);
    const enough = size >= MOST_SAMPLE_CHARACTERS || sample.split('\n', leastLines + 1).length > leastLines;
    if (enough) return { sample, beyond: text.slice(size) };
  }
}

interface ValueColumn {
  readonly position: number;
  readonly name: string;
  readonly reader: ValueReader;
}

/** One column after another in the result. The cells are visited by row, as they lie in memory. */
function readValues(file: string, { rows, lines }: Records, columns: readonly ValueColumn[]): Float64Array {
  const values = new Float64Array(columns.length * rows.length);
  for (let row = 0; row < rows.length; row++) {
    const cells = rows[row];
    for (let j = 0, to = row; j < columns.length; j++, to += rows.length) {
      const { position, reader } = columns[j];
      if (reader.plain && storeShortNumber(cells[position], reader.mark, values, to)) continue;
      const plain = reader.plain ? plainNumber(cells[position], reader.mark) : Number.NaN;
      values[to] = Number.isNaN(plain) ? readOther(file, lines[row], columns[j], cells[position]) : plain;
    }
  }
  return values;
}

function readOther(file: string, line: number, { name, reader }: ValueColumn, cell: string): number {
  try {
    return reader.read(cell);
  } catch (error) {
    if (!(error instanceof CellFault)) throw error;
    const place = `Line ${line} of ${file}, column ${showValue(name)}, is ${showValue(cell)}`;
    throw new GramianError(error.code, `${place}, ${error.fault}`, { option: error.option });
  }
}

const hasMark = (cell: string) => /[.,]/.test(cell);

/** Judges the chosen columns by the first records, and returns a function that reads them from any. */
function planColumns(file: string, layout: Layout, { rows }: Records, options: ReaderOptions) {
  const judged = (column: number) => {
    const cells = rows.map((cells) => cells[column]).filter((cell) => cell !== '');
    const stride = Math.ceil(cells.length / JUDGED_CELLS);
    return cells.filter((_, row) => row % stride === 0).map(bare);
  };
  const allNames = layout.names.map((name, column) => name || `x${column}`);
  const firstNamed = layout.names.findIndex(Boolean);
  // Columns before the first name are a saved row index. An empty one with no name comes from a trailing delimiter.
  const holdsData = (j: number) => layout.names[j] !== '' || (j >= firstNamed && judged(j).some(Boolean));
  const chosen = chooseColumns(file, allNames, options, holdsData);

  let suggested: FileMark | undefined;
  function fileMark(): FileMark {
    if (suggested) return suggested;
    const shown = commonMark(allNames.flatMap((_, column) => spellingsOf(judged(column).filter(hasMark))));
    // Semicolons are what spreadsheets write where the comma is taken.
    const usual = layout.delimiter === ';' ? ',' : '.';
    // Another column's "1,2" may be a list, and its 1.2 a version, so the delimiter has to agree.
    suggested = { mark: shown ?? (usual === '.' ? usual : undefined), sure: shown === usual };
    return suggested;
  }
  const text = textReader(options);
  const readers = chosen.map(({ position, name, asText }) => {
    const cells = judged(position);
    return asText || !holdsValues(cells, options.na) ? undefined : new ValueReader(name, cells, fileMark, options);
  });
  const names = chosen.map(({ name }) => name);
  const numeric = chosen.flatMap(({ position, name }, j) =>
    readers[j] ? [{ position, name, reader: readers[j] }] : [],
  );
  return (records: Records) => {
    const { rows } = records;
    const values = readValues(file, records, numeric);
    let used = 0;
    const columns = chosen.map(({ position, isCopy }, j): ColumnValues => {
      if (readers[j]) return values.subarray(used * rows.length, ++used * rows.length);
      return rows.map((row) => (isCopy ? bare : text)(row[position]));
    });
    return { names, columns };
  };
}

/** Keeps the list of lines only if they have gaps. */
function lineFinder(lines: readonly number[]): (row: number) => number {
  const first = lines[0];
  const gaps = lines.at(-1) === first + lines.length - 1 ? undefined : Uint32Array.from(lines, (line) => line - first);
  return (row) => first + (gaps?.[row] ?? row);
}

export async function* readCsv(file: OpenFile, options: ReaderOptions): AsyncGenerator<Piece> {
  const { name } = file;
  const chunks = textOf(file, options.encoding);
  const { sample, beyond } = await sampleOf(chunks, options);
  const layout = findLayout(name, sample, beyond === undefined, options);
  const filter = new RowFilter(name, layout, options);
  // Notes above the header need not be CSV, so the parser starts after them.
  const start = sample.split('\n', layout.headerLine - 1).reduce((length, line) => length + line.length + 1, 0);
  const splitter = new Splitter(layout.delimiter, layout.headerLine);
  let breaks = '';
  function rowsOf(chunk: string, last: boolean): Records {
    // Line breaks wait for more text, so that those at the end of the file make no rows.
    let end = chunk.length;
    while (chunk[end - 1] === '\n') end--;
    const text = end > 0 ? breaks + chunk.slice(0, end) : '';
    breaks = (end > 0 ? '' : breaks) + chunk.slice(end);
    const records = splitter.split(text, last);
    if (splitter.badQuote) throw lineError('BAD_FILE', name, splitter.badQuote, 'has a quote that is not closed.');
    filter.apply(records, last);
    return records;
  }

  const first = rowsOf(sample.slice(start), beyond === undefined);
  const read = planColumns(name, layout, first, options);
  const pieceOf = (records: Records): Piece => ({ ...read(records), lineOf: lineFinder(records.lines) });
  yield pieceOf(first);
  if (beyond === undefined) return;
  // Each column of each piece has a cost of its own, which a wide table must spread over enough rows.
  const least = layout.names.length * CHARACTERS_PER_COLUMN;
  let held = beyond;
  for await (const text of chunks) {
    held += text;
    if (held.length < least) continue;
    yield pieceOf(rowsOf(held, false));
    held = '';
  }
  yield pieceOf(rowsOf(held, true));
}
