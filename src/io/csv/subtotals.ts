// Subtotals among the rows. Some labels can mean nothing else. Others, such as "Average" or "Total Recall", are also
// levels and names, and count only if the row's numbers sum up the rows above it.
import type { Piece, ReaderOptions } from '../piece.js';
import { bare, isValue } from './cells.js';
import type { Gatherer } from './gather.js';
import { doubtfulLines, type Records } from './records.js';

const CERTAIN = /^(grand |sub[- ]?)?totals?$|\bsub-?totals?\b/i;
/** Words that may follow a group's name, and all that may lead or stand alone. */
const LAST_WORDS = ['total', 'totals', 'subtotal', 'sub-total', 'sum', 'average', 'avg', 'mean', 'summe', 'ergebnis'];
const WORDS = [...LAST_WORDS, 'all', 'overall', 'zwischensumme', 'gesamt', 'somme', 'suma', 'totale', 'totaal'];
const WORD = new RegExp(`^(?:${WORDS.join('|')})(?:$|[ :-]+(?:for |of )?)|[ ,-]+(?:${LAST_WORDS.join('|')})$`, 'i');
/** Labels that are remembered as harmless, and lines that a message lists. */
const MOST_LEVELS = 4096;
const MOST_LISTED = 20;
const SPACE = 32;
const QUOTE = 34;
const COLON = 58;

/** A hash of three characters, less the bit that tells a letter's case. */
function tripleAt(text: string, at: number): number {
  return ((text.charCodeAt(at) & 95) << 7) ^ ((text.charCodeAt(at + 1) & 95) << 4) ^ (text.charCodeAt(at + 2) & 95);
}

function triplesOf(words: readonly string[], at: number): Uint8Array {
  const triples = new Uint8Array(1 << 14);
  for (const word of words) triples[tripleAt(word.slice(at), 0)] = 1;
  return triples;
}

const [STARTS, ENDS] = [triplesOf(WORDS, 0), triplesOf(LAST_WORDS, -3)];

/** Rules out most cells by their first and last letters, several times faster than a pattern could. */
function mayBeLabel(cell: string): boolean {
  if (cell.length < 3) return cell === '';
  const first = cell.charCodeAt(0);
  const last = cell.charCodeAt(cell.length - 1);
  if (first <= SPACE || last <= QUOTE || last === COLON) return cell !== labelIn(cell) && mayBeLabel(labelIn(cell));
  return (
    (first > COLON && STARTS[tripleAt(cell, 0)] === 1) || (last > COLON && ENDS[tripleAt(cell, cell.length - 3)] === 1)
  );
}

const labelIn = (cell: string) => bare(cell).replace(/\s*:$/, '');

export const namesSummary = (cell: string) => WORD.test(labelIn(cell));

/** Whether a figure is `exact`, after rounding to the decimals that it shows. `terms` may each be rounded too. */
function shows(figure: number, exact: number, terms: number): boolean {
  const decimals = /\.(\d+)$/.exec(String(figure))?.[1].length;
  const rounding = decimals ? (Math.sqrt(terms) * 10 ** -decimals) / 2 : 0;
  return Math.abs(figure - exact) <= rounding + 1e-9 * Math.abs(exact);
}

/** Hands rows to a gatherer, and refuses any that summarises others. */
export class SubtotalGuard {
  /** The first column, and those whose first row has no value. */
  private readonly columns: number[];
  private readonly numberedRows: boolean;
  private readonly levels = new Set<string>();
  /** Skipped lines that are still to come, the next one last. */
  private readonly skips: number[];
  private above: readonly string[] = [];

  constructor(
    private readonly file: string,
    private readonly gatherer: Gatherer,
    firstRow: readonly string[] = [],
    { allRows, skip = [] }: ReaderOptions,
  ) {
    const texts = [...firstRow.keys()].filter((j) => !isValue(bare(firstRow[j])));
    this.numberedRows = texts[0] !== 0;
    this.columns = allRows ? [] : [...new Set([0, ...texts])];
    this.skips = [...skip].sort((a, b) => b - a);
    gatherer.keepsSums = !allRows && texts.length > 0;
  }

  *add(records: Records): Generator<Piece> {
    const { gatherer, skips } = this;
    const { rows, lines } = records;
    let added = 0;
    for (let row = this.nextOfNote(records, 0); row < rows.length; row = this.nextOfNote(records, row + 1)) {
      if (this.isCertain(rows, row)) {
        const all = lines.filter((_, other) => other >= row && this.isCertain(rows, other));
        throw doubtfulLines(this.file, all.slice(0, MOST_LISTED), 'a summary of other rows');
      }
      const label = this.newLabel(rows[row]);
      const afterSkip = lines[row] > (skips.at(-1) ?? Number.POSITIVE_INFINITY);
      if (label === undefined && !afterSkip) continue;
      yield* gatherer.add(records, added, row);
      added = row;
      if (label !== undefined && this.sumsUp(rows[row], lines[row], label !== ''))
        throw doubtfulLines(this.file, [lines[row]], 'a summary of the rows above it');
      // A skipped line is most likely the subtotal that ended a group.
      if (afterSkip) gatherer.restartSums();
      while (lines[row] > (skips.at(-1) ?? Number.POSITIVE_INFINITY)) skips.pop();
    }
    yield* gatherer.add(records, added, rows.length);
    this.above = rows.at(-1) ?? this.above;
  }

  /** The next row that may have a label, or that follows a skipped line. */
  private nextOfNote({ rows, lines }: Records, from: number): number {
    const { columns } = this;
    const skipped = this.skips.at(-1) ?? Number.POSITIVE_INFINITY;
    for (let row = from; row < rows.length; row++) {
      if (lines[row] > skipped) return row;
      for (let j = 0; j < columns.length; j++) if (this.isNew(rows[row][columns[j]])) return row;
    }
    return rows.length;
  }

  private isNew(cell: string): boolean {
    return mayBeLabel(cell) && !this.levels.has(cell);
  }

  private isCertain(rows: Records['rows'], row: number): boolean {
    return this.columns.some((column) => {
      const cell = rows[row][column];
      if (!this.isNew(cell)) return false;
      const label = labelIn(cell);
      if (CERTAIN.test(label)) return true;
      if (!WORD.test(label)) return false;
      // Spreadsheets end the rows of East with "East Total".
      const group = label.replace(WORD, '');
      const above = bare((rows[row - 1] ?? this.above)[column] ?? '');
      return (column === 0 && this.numberedRows) || (group !== '' && group === above && /total/i.test(label));
    });
  }

  /** A label, or the lack of one, that no row has had. Testing each of a level's rows would find a sum by chance. */
  private newLabel(cells: readonly string[]): string | undefined {
    let found: string | undefined;
    for (const column of this.columns) {
      const cell = cells[column];
      if (!this.isNew(cell)) continue;
      const label = labelIn(cell);
      if (this.gatherer.keepsSums && (label === '' || WORD.test(label))) found ||= label;
      // A copy, since a slice would keep all the text around it alive.
      if (this.levels.size < MOST_LEVELS) this.levels.add([...cell].join(''));
    }
    return found;
  }

  /** Rates and dates are not summed, so half of the figures will do for sums. Means agree by chance more easily. */
  private sumsUp(cells: readonly string[], line: number, mayBeMeans: boolean): boolean {
    const figures = this.gatherer.withSums(cells, line).filter(({ value, count }) => value && count > 1);
    const sums = figures.filter(({ value, sum, count }) => shows(value, sum, count));
    const allMeans = mayBeMeans && figures.every(({ value, sum, count }) => shows(value, sum / count, 1));
    return figures.length > 0 && (2 * sums.length >= figures.length || allMeans);
  }
}
