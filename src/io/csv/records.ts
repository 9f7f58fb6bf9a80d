// Text into records of cells, by Papa Parse, with the line that each starts on.
import Papa from 'papaparse';
import { GramianError } from '../../base/errors.js';
import type { OpenFile } from '../bytes/source.js';
import { LIMITS } from '../limits.js';
import { badFile } from '../piece.js';

export interface Records {
  readonly rows: string[][];
  /** One for each row. */
  readonly lines: number[];
  /** Whether a quoted cell may hold a line break. */
  readonly spansLines?: boolean;
}

const CHUNK_BYTES = 1 << 16;
/** A longer record is taken for a quote that never closes, before it swallows the file. */
const LONGEST_RECORD = LIMITS['characters in a line'];
const BYTE_ORDER_MARKS = { 'utf-16le': '\xff\xfe', 'utf-16be': '\xfe\xff' };

export function lineError(code: 'BAD_FILE' | 'AMBIGUOUS', file: string, line: number, fault: string, option?: string) {
  return new GramianError(code, `Line ${line} of ${file} ${fault}`, { option });
}

/** The file's text in chunks, with every line break as \n. */
export async function* textOf({ name, queue }: OpenFile, given?: string): AsyncGenerator<string> {
  let encoding = given ?? 'utf-8';
  for (const [label, mark] of Object.entries(BYTE_ORDER_MARKS)) if (await queue.startsWith(mark)) encoding = label;
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  // Node decodes several times as fast when it need not keep a cut character for the next chunk.
  const endsWhole = (bytes: Uint8Array) => decoder.encoding === 'utf-8' && bytes[bytes.length - 1] < 128;
  for (let [afterReturn, done, begun] = [false, false, false]; !done; ) {
    const bytes = await queue.some(CHUNK_BYTES);
    done = bytes.length === 0;
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: !done && !endsWhole(bytes) });
    } catch {
      throw badFile(
        name,
        `is not ${encoding} text. Pass its encoding, such as { encoding: 'windows-1252' }.`,
        'encoding',
      );
    }
    if (text === '') continue;
    if (text.includes('\0'))
      throw badFile(name, "has a zero byte. It is damaged, or else needs { encoding: 'utf-16le' }.", 'encoding');
    const fresh = (begun ? afterReturn && text[0] === '\n' : text[0] === '\ufeff') ? text.slice(1) : text;
    begun = true;
    afterReturn = text.endsWith('\r');
    yield fresh.includes('\r') ? fresh.replace(/\r\n?/g, '\n') : fresh;
  }
}

function breaksIn(text: string, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** Splits text that arrives in any chunks. */
export class Splitter {
  private readonly parser: Papa.Parser;
  /** The text of the unfinished record, and its length. */
  private waiting: string[] = [];
  private length = 0;
  /** An unfinished record is parsed again only when it has doubled, so that a long one takes linear time. */
  private awaited = 0;
  /** The first line that Papa Parse found a misplaced quote in. */
  badQuote?: number;

  constructor(
    private readonly delimiter: string,
    /** Where the next record starts. */
    public line = 1,
  ) {
    // Its "fast mode" is the slower of the two in V8.
    this.parser = new Papa.Parser({ delimiter, newline: '\n', fastMode: false });
  }

  /** The records that are complete so far. */
  split(given: string, last: boolean): Records {
    const chunk = this.delimiter === ' ' ? given.replaceAll('\t', ' ') : given;
    this.waiting.push(chunk);
    this.length += chunk.length;
    if (!last && this.length < this.awaited) return { rows: [], lines: [] };
    // Joined, the text is flat. With +, every slice of it would go through a rope.
    const text = this.waiting.join('');
    const { data: rows, errors, meta }: Papa.ParseResult<string[]> = this.parser.parse(text, 0, !last);
    this.waiting = [text.slice(meta.cursor)];
    this.length = text.length - meta.cursor;
    this.awaited = Math.min(2 * this.length, LONGEST_RECORD + 1);

    const spansLines = text.includes('"') && breaksIn(text, meta.cursor) !== (last ? rows.length - 1 : rows.length);
    const lines = new Array<number>(rows.length);
    for (let row = 0; row < rows.length; row++) {
      lines[row] = this.line++;
      if (spansLines) for (const cell of rows[row]) this.line += breaksIn(cell);
    }
    this.badQuote ??= lines[errors[0]?.row ?? -1] ?? (this.length > LONGEST_RECORD ? this.line : undefined);
    return {
      rows: this.delimiter === ' ' ? rows.map((row) => row.filter((cell) => cell !== '')) : rows,
      lines,
      spansLines,
    };
  }
}
