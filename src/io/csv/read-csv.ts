// Delimited text. The first rows settle the layout and what each column holds; every later cell must agree.
import type { OpenFile } from '../bytes/source.js';
import { checkLimit } from '../limits.js';
import type { Piece, ReaderOptions } from '../piece.js';
import { planColumns } from './columns.js';
import { Gatherer } from './gather.js';
import { findLayout } from './layout.js';
import { lineError, type Records, Splitter, textOf } from './records.js';
import { RowFilter } from './rows.js';
import { Skips } from './skip.js';

/** The sample is a fixed amount of text, so that a file reads the same however its bytes arrive. */
const SAMPLE_CHARACTERS = 1 << 18;
const LEAST_SAMPLE_LINES = 20;
const MOST_SAMPLE_CHARACTERS = 1 << 24;
const MOST_LAST_BREAKS = 1 << 20;

/** Passes text on, and refuses a line that is too long. */
async function* inBoundedLines(file: string, chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let length = 0;
  for await (const chunk of chunks) {
    const lastBreak = chunk.lastIndexOf('\n');
    length = (lastBreak < 0 ? length : 0) + chunk.length - lastBreak - 1;
    checkLimit(file, length, 'characters in a line');
    yield chunk;
  }
}

/** The first text of a file, and what was read beyond it. */
async function sampleOf(chunks: AsyncGenerator<string>, firstLine: number) {
  const leastLines = LEAST_SAMPLE_LINES + firstLine;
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

export async function* readCsv(file: OpenFile, options: ReaderOptions): AsyncGenerator<Piece> {
  const { name } = file;
  const chunks = inBoundedLines(name, textOf(file, options.encoding));
  const skips = new Skips(options);
  const { sample, beyond } = await sampleOf(chunks, typeof options.header === 'number' ? options.header : skips.start);
  const layout = findLayout(name, sample, beyond === undefined, skips, options);
  const filter = new RowFilter(name, layout, skips, options);
  // Notes above the header need not be CSV, so the parser starts after them.
  const start = sample.split('\n', layout.headerLine - 1).reduce((length, line) => length + line.length + 1, 0);
  const splitter = new Splitter(layout.delimiter, layout.headerLine);
  let breaks = 0;
  function rowsOf(chunk: string, last: boolean): Records {
    // Line breaks wait for more text, so that those at the end of the file make no rows.
    let end = chunk.length;
    while (chunk[end - 1] === '\n') end--;
    if (breaks > MOST_LAST_BREAKS) end ||= chunk.length;
    const text = end > 0 ? '\n'.repeat(breaks) + chunk.slice(0, end) : '';
    breaks = (end > 0 ? 0 : breaks) + chunk.length - end;
    const records = splitter.split(text, last);
    const { badQuote = Infinity } = splitter;
    if (badQuote < skips.end) throw lineError('BAD_FILE', name, badQuote, 'has a quote that is not closed.');
    filter.apply(records, last);
    return records;
  }

  const first = rowsOf(sample.slice(start), beyond === undefined);
  const { choice, columns } = planColumns(name, layout, first, options);
  if (options.namesOnly) yield { names: choice.names, columns: [] };
  const gatherer = new Gatherer(name, choice, columns, options);
  yield* gatherer.add(first);
  if (beyond !== undefined) {
    yield* gatherer.add(rowsOf(beyond, false));
    for await (const text of chunks) {
      if (splitter.line >= skips.end) break;
      yield* gatherer.add(rowsOf(text, false));
    }
    yield* gatherer.add(rowsOf('', true));
  }
  yield gatherer.piece();
}
