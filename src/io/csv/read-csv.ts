// Delimited text. The first rows settle the layout and what each column holds; every later cell must agree.
import { GramianError, showValue } from '../../errors.js';
import type { OpenFile } from '../bytes.js';
import type { TableOptions } from '../options.js';
import { type ColumnValues, chooseColumns, type Piece } from '../piece.js';
import { bare, CellFault, holdsValues, spellingsOf, textReader, ValueReader } from './cells.js';
import { findLayout, isComment, type Layout } from './layout.js';
import { commonMark, type Mark, plainNumber, storeShortNumber } from './numbers.js';
import { lineError, type Records, Splitter, textOf } from './records.js';

/** The sample is a fixed amount of text, so that a file reads the same however its bytes arrive. */
const SAMPLE_CHARACTERS = 1 << 18;
const LEAST_SAMPLE_LINES = 20;
const MOST_SAMPLE_CHARACTERS = 1 << 25;
/** Cells of a column that it is judged by. */
const JUDGED_CELLS = 256;
const CHARACTERS_PER_COLUMN = 256;
const HASH = 35;
const TOTAL = /^((grand |sub)?totals?|sum|average|mean):?$/i;

const isBlank = (cells: readonly string[], from = 0) => cells.every((cell, j) => j < from || cell.trim() === '');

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

function doubtfulRow(file: string, line: number, resembles: string): GramianError {
  const remedy = `Pass { skip: [${line}] } to leave it out, or { allRows: true } to keep it`;
  return lineError('AMBIGUOUS', file, line, `looks like ${resembles}. ${remedy}.`, 'skip');
}

/** Leaves out blank lines, comments and skipped lines, and refuses any other that is not a whole row. */
function keepRows(
  file: string,
  { rows, lines }: Records,
  { names, firstLine, hashes }: Layout,
  skip: ReadonlySet<number>,
) {
  const [width, least] = [names.length, names.findLastIndex(Boolean) + 1 || names.length];
  let kept = 0;
  for (let row = 0; row < rows.length; row++) {
    const [cells, line] = [rows[row], lines[row]];
    if (line < firstLine || (skip.size > 0 && skip.has(line))) continue;
    if (cells.length !== width || !(cells[0].charCodeAt(0) > 32)) {
      if (isBlank(cells) || (isComment(cells) && cells.length !== width)) continue;
      if (cells.length < least || !isBlank(cells, width)) {
        const found = `has ${cells.length} ${cells.length === 1 ? 'cell' : 'cells'}, but the table has ${width} columns`;
        const remedy = `Correct it, or pass { skip: [${line}] } if it is no row, or { delimiter } if that is wrong`;
        throw lineError('BAD_FILE', file, line, `${found}. ${remedy}.`, 'skip');
      }
      while (cells.length < width) cells.push('');
    }
    if (!hashes && cells[0].charCodeAt(0) === HASH) throw doubtfulRow(file, line, 'a comment');
    rows[kept] = cells;
    lines[kept++] = line;
  }
  rows.length = lines.length = kept;
}

/** A last row of totals has numbers in every column, so nothing else would stop it. */
class TotalsGuard {
  /** The first text of the latest rows. A label that recurs among them is only a level. */
  private labels: string[] = [];
  private line = 0;

  constructor(private readonly file: string) {}

  check({ rows, lines }: Records, last: boolean): void {
    const labels = rows.slice(-JUDGED_CELLS).map((cells) => cells.find((cell) => cell !== '') ?? '');
    this.labels = [...this.labels, ...labels].slice(-JUDGED_CELLS);
    this.line = lines.at(-1) ?? this.line;
    if (!last || this.line === 0) return;
    const first = this.labels.findIndex((label) => TOTAL.test(label.trim()));
    if (first === this.labels.length - 1) throw doubtfulRow(this.file, this.line, 'a summary of the rows above it');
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

/** Judges the chosen columns by the first records, and returns a function that reads them from any. */
function planColumns(file: string, layout: Layout, { rows }: Records, options: TableOptions) {
  const judged = (column: number) => {
    const cells = rows.map((cells) => cells[column]).filter((cell) => cell !== '');
    const stride = Math.ceil(cells.length / JUDGED_CELLS);
    return cells.filter((_, row) => row % stride === 0).map(bare);
  };
  const allNames = layout.names.map((name, column) => name || `x${column}`);
  const headed = layout.names.some(Boolean);
  // Under a header, a first column with no name is a saved row index. An empty one comes from a trailing delimiter.
  const holdsData = (j: number) => layout.names[j] !== '' || (!(headed && j === 0) && judged(j).some(Boolean));
  const chosen = chooseColumns(file, allNames, options, holdsData);

  let shown: [Mark | undefined] | undefined;
  function fileMark() {
    shown ??= [commonMark(allNames.flatMap((_, column) => spellingsOf(judged(column))))];
    // Semicolons are what spreadsheets write where the comma is taken.
    return shown[0] ?? (layout.delimiter === ';' ? undefined : '.');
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
    const columns = chosen.map(
      ({ position }, j): ColumnValues =>
        readers[j] ? values.subarray(used * rows.length, ++used * rows.length) : rows.map((row) => text(row[position])),
    );
    return { names, columns };
  };
}

/** Keeps the list of lines only if they have gaps. */
function lineFinder(lines: readonly number[]): (row: number) => number {
  const first = lines[0];
  const gaps = lines.at(-1) === first + lines.length - 1 ? undefined : Uint32Array.from(lines, (line) => line - first);
  return (row) => first + (gaps?.[row] ?? row);
}

export async function* readCsv(file: OpenFile, options: TableOptions): AsyncGenerator<Piece> {
  const { name } = file;
  const chunks = textOf(file, options.encoding);
  const { sample, beyond } = await sampleOf(chunks, options);
  const layout = findLayout(name, sample, beyond === undefined, options);
  const skip = new Set(options.skip);
  // Notes above the header need not be CSV, so the parser starts after them.
  const start = sample.split('\n', layout.headerLine - 1).reduce((length, line) => length + line.length + 1, 0);
  const splitter = new Splitter(layout.delimiter, layout.headerLine);
  function rowsOf(text: string, last: boolean): Records {
    const records = splitter.split(text, last);
    if (splitter.badQuote) throw lineError('BAD_FILE', name, splitter.badQuote, 'has a quote that is not closed.');
    keepRows(name, records, layout, skip);
    return records;
  }

  const first = rowsOf(sample.slice(start), beyond === undefined);
  const read = planColumns(name, layout, first, options);
  const totals = new TotalsGuard(name);
  function pieceOf(records: Records, last: boolean): Piece {
    if (!options.allRows) totals.check(records, last);
    return { ...read(records), lineOf: lineFinder(records.lines) };
  }
  yield pieceOf(first, beyond === undefined);
  if (beyond === undefined) return;
  // Each column of each piece has a cost of its own, which a wide table must spread over enough rows.
  const least = layout.names.length * CHARACTERS_PER_COLUMN;
  let held = beyond;
  for await (const text of chunks) {
    held += text;
    if (held.length < least) continue;
    yield pieceOf(rowsOf(held, false), false);
    held = '';
  }
  yield pieceOf(rowsOf(held, true), true);
}
