// Delimited text. The first rows settle the layout and what each column holds; every later cell must agree.
import type { OpenFile } from '../bytes.js';
import type { TableOptions } from '../options.js';
import { chooseColumns, type Piece, type ReaderOptions } from '../piece.js';
import { bare, type FileMark, holdsValues, spellingsOf, textReader, ValueReader } from './cells.js';
import { type CsvColumn, Gatherer } from './gather.js';
import { findLayout, type Layout } from './layout.js';
import { commonMark } from './numbers.js';
import { lineError, type Records, Splitter, textOf } from './records.js';
import { RowFilter } from './rows.js';
import { SubtotalGuard } from './subtotals.js';

/** The sample is a fixed amount of text, so that a file reads the same however its bytes arrive. */
const SAMPLE_CHARACTERS = 1 << 18;
const LEAST_SAMPLE_LINES = 20;
const MOST_SAMPLE_CHARACTERS = 1 << 25;
/** Cells of a column that it is judged by. */
const JUDGED_CELLS = 256;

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

const hasMark = (cell: string) => cell.includes('.') || cell.includes(',');

/** Judges the chosen columns by the first records. */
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
    const marked = allNames.map((_, column) => (rows.some((cells) => hasMark(cells[column])) ? judged(column) : []));
    const shown = commonMark(marked.flatMap(spellingsOf));
    // Semicolons are what spreadsheets write where the comma is taken.
    const usual = layout.delimiter === ';' ? ',' : '.';
    // Another column's "1,2" may be a list, and its 1.2 a version, so the delimiter has to agree.
    suggested = { mark: shown ?? (usual === '.' ? usual : undefined), sure: shown === usual };
    return suggested;
  }
  const text = textReader(options);
  return chosen.map(({ position, name, asText, isCopy }): CsvColumn => {
    if (asText) return { position, name, reader: isCopy ? bare : text };
    const cells = judged(position);
    const reader = holdsValues(cells, options.na) ? new ValueReader(name, cells, fileMark, options) : text;
    return { position, name, reader };
  });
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
    filter.apply(records);
    return records;
  }

  const first = rowsOf(sample.slice(start), beyond === undefined);
  const columns = planColumns(name, layout, first, options);
  if (options.namesOnly) yield { names: columns.map((column) => column.name), columns: [] };
  const gatherer = new Gatherer(name, columns);
  const guard = options.allRows ? undefined : new SubtotalGuard(name, first.rows[0]);
  function piecesOf(records: Records): Generator<Piece> {
    guard?.check(records);
    return gatherer.add(records);
  }
  yield* piecesOf(first);
  if (beyond !== undefined) {
    yield* piecesOf(rowsOf(beyond, false));
    for await (const text of chunks) yield* piecesOf(rowsOf(text, false));
    yield* piecesOf(rowsOf('', true));
  }
  guard?.finish();
  yield gatherer.piece();
}
