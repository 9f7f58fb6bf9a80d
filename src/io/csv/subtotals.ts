// Subtotals among the rows. Some labels can mean nothing else. Others, such as "Average" or "Total Recall", are also
// levels and names, and count only if each row that has one sums up the rows above it.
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
/** Summaries under one label, after which no later row clears it. */
const ENOUGH_PROOFS = 4;
/** More rows than this under one label, one after another, are a level in a sorted file. */
const MOST_NESTED = 4;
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
  const most = (Math.sqrt(terms) * 10 ** -(decimals ?? 0)) / 2;
  // Small whole numbers are mostly counts, and would come that near by chance.
  const rounding = decimals ? most : Math.abs(figure) >= 40 * most ? 2 * most : 0;
  return Math.abs(figure - exact) <= rounding + 1e-9 * Math.abs(exact);
}

/** Rates and dates are not summed, so half of the figures will do. Means agree by chance more easily. */
function sumsUp(figures: ReturnType<Gatherer['withSums']>, named: boolean): boolean {
  const sums = figures.filter(({ value, sum, count }) => shows(value, sum, count)).length;
  const allMeans = figures.every(({ value, sum, count }) => shows(value, sum / count, 1));
  return figures.length > 0 && (2 * sums >= figures.length || (named && allMeans));
}

/** A column that may hold labels, and what its labels have turned out to be. */
interface Labels {
  readonly column: number;
  readonly harmless: Set<string>;
  /** Those whose every row so far has summed up the rows above it. A single row above proves nothing. */
  readonly suspects: Map<string, { lines: number[]; proofs: number }>;
}

/** A slice would keep all the text around it alive. */
const copied = (cell: string) => [...cell].join('');

function isOpen({ column, harmless }: Labels, cells: readonly string[]): boolean {
  return mayBeLabel(cells[column]) && !harmless.has(cells[column]);
}

function clear({ column, harmless, suspects }: Labels, cells: readonly string[]): void {
  suspects.delete(cells[column]);
  if (harmless.size < MOST_LEVELS) harmless.add(copied(cells[column]));
}

/** Hands rows to a gatherer, and refuses any that summarises others. */
export class SubtotalGuard {
  /** The first column, and those whose first row has no value. */
  private readonly labels: Labels[];
  private readonly numberedRows: boolean;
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
    const columns = allRows ? [] : [...new Set([0, ...texts])];
    this.labels = columns.map((column) => ({ column, harmless: new Set(), suspects: new Map() }));
    this.skips = [...skip].sort((a, b) => b - a);
    gatherer.keepsSums = !allRows && texts.length > 0;
  }

  *add(records: Records): Generator<Piece> {
    const { gatherer, skips } = this;
    const { rows, lines } = records;
    let added = 0;
    for (let row = this.nextOfNote(records, 0); row < rows.length; row = this.nextOfNote(records, row + 1)) {
      if (this.isCertain(rows, row))
        this.refuse(lines.filter((_, other) => other >= row && this.isCertain(rows, other)));
      const doubtful = this.labels.filter((labels) => this.isDoubtful(labels, rows[row]));
      const afterSkip = lines[row] > (skips.at(-1) ?? Number.POSITIVE_INFINITY);
      if (doubtful.length === 0 && !afterSkip) continue;
      yield* gatherer.add(records, added, row);
      added = row;
      const summarises = doubtful.length > 0 && this.judge(doubtful, rows[row], lines[row]);
      if (summarises) yield* gatherer.add(records, row, ++added);
      // A skipped line is most likely the subtotal that ended a group.
      if (summarises || afterSkip) gatherer.restartSums();
      while (lines[row] > (skips.at(-1) ?? Number.POSITIVE_INFINITY)) skips.pop();
    }
    yield* gatherer.add(records, added, rows.length);
    this.above = rows.at(-1) ?? this.above;
  }

  /** At the end of the file, refuses the labels that only summaries have had. */
  finish(): void {
    const suspects = this.labels.flatMap((labels) => [...labels.suspects.values()]);
    if (suspects.some(({ proofs }) => proofs > 0)) this.refuse(suspects.flatMap(({ lines }) => lines));
  }

  private refuse(lines: readonly number[]): never {
    const listed = [...new Set(lines)].sort((a, b) => a - b).slice(0, MOST_LISTED);
    throw doubtfulLines(this.file, listed, 'a summary of other rows');
  }

  /** The next row that may have a label, or that follows a skipped line. */
  private nextOfNote({ rows, lines }: Records, from: number): number {
    const { labels } = this;
    const skipped = this.skips.at(-1) ?? Number.POSITIVE_INFINITY;
    for (let row = from; row < rows.length; row++) {
      if (lines[row] > skipped) return row;
      for (let j = 0; j < labels.length; j++) if (isOpen(labels[j], rows[row])) return row;
    }
    return rows.length;
  }

  private isCertain(rows: Records['rows'], row: number): boolean {
    return this.labels.some((labels) => {
      const { column } = labels;
      const label = isOpen(labels, rows[row]) ? labelIn(rows[row][column]) : '';
      if (CERTAIN.test(label)) return true;
      if (!WORD.test(label)) return false;
      // Spreadsheets end the rows of East with "East Total".
      const group = label.replace(WORD, '');
      const above = bare((rows[row - 1] ?? this.above)[column] ?? '');
      return (column === 0 && this.numberedRows) || (group !== '' && group === above && /total/i.test(label));
    });
  }

  private isDoubtful(labels: Labels, cells: readonly string[]): boolean {
    if (!isOpen(labels, cells)) return false;
    const label = labelIn(cells[labels.column]);
    if (this.gatherer.keepsSums && (label === '' || WORD.test(label))) return true;
    clear(labels, cells);
    return false;
  }

  /** Returns whether the row may be a summary. One row that is not clears its labels, so chance seldom accuses a level. */
  private judge(doubtful: readonly Labels[], cells: readonly string[], line: number): boolean {
    const figures = this.gatherer.withSums(cells, line).filter(({ value, sum }) => value || (value === 0 && sum));
    const named = doubtful.some(({ column }) => labelIn(cells[column]) !== '');
    // A row straight after a summary may be a second one, such as the grand total. Zeros under zeros tell nothing.
    const summarises = figures.every(({ count }) => count === 0) || sumsUp(figures, named);
    for (const labels of doubtful) {
      const cell = cells[labels.column];
      const suspect = labels.suspects.get(cell) ?? { lines: [], proofs: 0 };
      if (!summarises || suspect.lines.at(-MOST_NESTED) === line - MOST_NESTED) {
        clear(labels, cells);
        continue;
      }
      if (labels.suspects.size < MOST_LEVELS) labels.suspects.set(copied(cell), suspect);
      if (suspect.lines.length < MOST_LISTED) suspect.lines.push(line);
      if (figures.some(({ count }) => count > 1) && ++suspect.proofs === ENOUGH_PROOFS) this.finish();
    }
    return summarises;
  }
}
