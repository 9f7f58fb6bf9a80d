// What a column of text holds, judged from its first cells, and how each cell then becomes a value.
import type { ErrorCode } from '../../base/errors.js';
import type { TableOptions } from '../options.js';
import { byPattern, type DateOrder, dateReader, looksLikeDate, orderOf, patternReader, patternsFor } from './dates.js';
import { commonMark, type Mark, markOf, plainNumber, type Spelling, spellingOf } from './numbers.js';

const MISSING_TEXT = new Set(['', 'NA', 'N/A', 'n/a', '#N/A', '<NA>', 'NaN', 'nan', 'null', 'NULL', '\\N']);
/** These could be levels of a category, but among numbers they can only stand for none. */
const MISSING_NUMBER = /^(#?n\/?a|n\.a\.|-?nan|nat|null|none|nil|\?|\.+|[-–—]+|\*+)$/i;
const BOOLEAN = /^(?:(true)|false)$/i;

/** A cell that cannot be read. `fault` continues a sentence that has given its place and its text. */
export class CellFault {
  constructor(
    readonly code: ErrorCode,
    readonly fault: string,
    readonly option: 'na' | 'decimal' | 'dates' | 'categories',
    /** Values of that option that would settle it. */
    readonly choices: readonly (readonly [value: string, when: string])[] = [],
  ) {}
}

/** A cell without its padding, nor the quotes that padding or Excel's ="…" hid from the parser. */
export function bare(cell: string): string {
  const text = cell.trim();
  return text.endsWith('"') ? text.replace(/^=?"([^"]*)"$/, '$1') : text;
}

export function isValue(cell: string): boolean {
  return !Number.isNaN(plainNumber(cell, '.')) || BOOLEAN.test(cell) || looksLikeDate(cell) || !!spellingOf(cell);
}

export function isMissingNumber(cell: string, { na, defaultNa = true }: TableOptions): boolean {
  if (cell === '' || na?.includes(cell)) return true;
  return defaultNa && Number.isNaN(plainNumber(cell, '.')) && (MISSING_TEXT.has(cell) || MISSING_NUMBER.test(cell));
}

export const isWord = (cell: string, options: TableOptions) => !isValue(cell) && !isMissingNumber(cell, options);

const isOrder = (entry: string): entry is DateOrder => entry === 'dmy' || entry === 'mdy';

/** The caller's pattern that reads most of these cells. Numbers are taken for dates only if it reads them all. */
function patternOf(cells: readonly string[], { dates = [] }: TableOptions): string | undefined {
  const patterns = [dates].flat().filter((entry) => !isOrder(entry));
  if (patterns.length === 0 || cells.length === 0) return undefined;
  const least = spellingOf(cells[0]) ? cells.length : cells.length / 2;
  const reads = (pattern: string) => (cell: string) => !Number.isNaN(byPattern(cell, pattern));
  const likely = patterns.filter((pattern) => cells.slice(0, 4).some(reads(pattern)));
  const counts = likely.map((pattern) => cells.filter(reads(pattern)).length);
  return Math.max(...counts) >= least ? likely[counts.indexOf(Math.max(...counts))] : undefined;
}

/** Whether bare cells are values with at most some strays. Placeholders can outnumber values, but are few in kind. */
export function holdsValues(cells: readonly string[], options: TableOptions): boolean {
  const present = cells.filter((cell) => !isMissingNumber(cell, options));
  const values = present.filter(isValue);
  if (2 * values.length >= present.length || patternOf(present, options)) return true;
  const kinds = new Set(values).size;
  const words = new Set(present).size - kinds;
  return kinds > words || (kinds > 0 && words === 1);
}

export function textReader({ na = [], defaultNa = true }: TableOptions): (cell: string) => string | null {
  const missing = new Set(['', ...na, ...(defaultNa ? MISSING_TEXT : [])]);
  // Looking a cell up costs its hash.
  const longest = Math.max(...Array.from(missing, (text) => text.length));
  return (cell) => {
    const text = bare(cell);
    return text.length <= longest && missing.has(text) ? null : text.normalize();
  };
}

/** What a file suggests for a column that does not show its own decimal mark. */
export interface FileMark {
  readonly mark?: Mark;
  /** Whether that is sure enough to take the other mark for thousands, which changes a value a thousandfold. */
  readonly sure: boolean;
}

/** Reads one column's cells as numbers. */
export class ValueReader {
  /** Whether `plainNumber` may be tried first. */
  plain = false;
  mark?: Mark;
  /** The mark's character code, if it is known. */
  markCode = -1;
  private kind?: 'number' | 'date';
  private unit?: string;
  private readonly order?: DateOrder;
  private readonly pattern?: string;
  private readDate?: (cell: string) => number;
  /** The first cells that look like dates. */
  private readonly dates: string[];
  private patterns?: string[];
  /** Whether a lone separator before three digits may be taken for thousands. */
  private readonly groups: boolean;
  private readonly numericNa: number[];

  /** `cells` are the column's first, bare. */
  constructor(
    cells: readonly string[],
    fileMark: () => FileMark,
    private readonly options: TableOptions,
  ) {
    const present = cells.filter((cell) => !isMissingNumber(cell, options));
    const spellings = spellingsOf(present);
    const dates = spellings.length < present.length ? present.filter(looksLikeDate) : [];
    this.dates = dates;
    this.pattern = patternOf(present, options);
    if (this.pattern || dates.length > spellings.length) this.kind = 'date';
    else if (spellings.length > 0) this.kind = 'number';
    this.order = [options.dates ?? []].flat().find(isOrder) ?? (dates.length > 0 ? orderOf(dates) : undefined);
    this.unit = spellings[0]?.unit;
    const own = options.decimal ?? commonMark(spellings);
    const { mark, sure } = own ? { mark: own, sure: true } : fileMark();
    this.mark = mark;
    // Among 2.875 and 3.44, 2,620 is more likely a slip than thousands.
    const other = this.mark === '.' ? ',' : '.';
    const [grouped, fractions] = [other, this.mark ?? ''].map((mark) => present.filter((cell) => cell.includes(mark)));
    const noSlip = fractions.length === 0 || grouped.some((cell) => fractions.includes(cell));
    this.groups = !!options.decimal || (sure && noSlip);
    this.numericNa = (options.na ?? [])
      .map(Number)
      .filter((value, i) => !Number.isNaN(value) && options.na?.[i].trim());
    this.choosePath();
  }

  /** Any cell's value. Throws a CellFault. */
  read(raw: string): number {
    const cell = bare(raw);
    if (isMissingNumber(cell, this.options)) return Number.NaN;
    const plain = this.plain ? plainNumber(cell, this.mark) : Number.NaN;
    if (!Number.isNaN(plain)) return plain;
    if (this.kind === 'date' || (!this.kind && looksLikeDate(cell))) return this.date(cell);
    const spelling = spellingOf(cell);
    if (spelling) {
      const value = this.number(spelling);
      return this.numericNa.includes(value) ? Number.NaN : value;
    }
    const truth = BOOLEAN.exec(cell);
    if (truth && !this.kind) return truth[1] ? 1 : 0;
    throw new CellFault('NOT_NUMERIC', 'which is not a number', 'na');
  }

  faultIn(cell: string): CellFault | undefined {
    try {
      this.read(cell);
    } catch (error) {
      if (error instanceof CellFault) return error;
      throw error;
    }
    return undefined;
  }

  private choosePath(): void {
    this.markCode = this.mark?.charCodeAt(0) ?? -1;
    this.plain = this.kind === 'number' && !this.unit && this.numericNa.length === 0;
  }

  private number(spelling: Spelling): number {
    this.kind = 'number';
    this.unit ??= spelling.unit;
    this.mark ??= markOf(spelling);
    this.choosePath();
    if (spelling.unit !== this.unit) {
      const others = this.unit ? `are in ${this.unit}` : 'have no unit';
      throw new CellFault('AMBIGUOUS', `but the numbers above it ${others}`, 'categories');
    }
    const [dot, comma] = [spelling['.'], spelling[',']];
    if (dot === comma) return dot;
    const value = this.mark ? spelling[this.mark] : Number.NaN;
    const readsTwoWays = !markOf(spelling);
    const asThousands = readsTwoWays && Math.abs(value) > Math.min(Math.abs(dot), Math.abs(comma));
    if (!Number.isNaN(value) && (this.groups || !asThousands)) return value;
    if (!readsTwoWays) {
      const choice = [markOf(spelling) as Mark, 'if that is the mark'] as const;
      throw new CellFault('AMBIGUOUS', `but the column's decimal mark is "${this.mark}"`, 'decimal', [choice]);
    }
    throw new CellFault('AMBIGUOUS', `which may be ${dot} or ${comma}`, 'decimal', [
      ['.', 'for the first'],
      [',', 'for the second'],
    ]);
  }

  private date(cell: string): number {
    this.kind = 'date';
    this.readDate ??= this.pattern ? patternReader(this.pattern) : dateReader(this.order);
    const time = this.readDate(cell);
    if (!Number.isNaN(time)) return time;
    if (!this.pattern && looksLikeDate(cell)) {
      if (!this.order && (['dmy', 'mdy'] as const).some((order) => !Number.isNaN(dateReader(order)(cell)))) {
        throw new CellFault('AMBIGUOUS', 'a date whose order is unknown', 'dates', [
          ['dmy', 'if the day comes first'],
          ['mdy', 'if the month does'],
        ]);
      }
      this.patterns ??= patternsFor([cell, ...this.dates]);
      const choices = this.patterns.map(
        (pattern) => [pattern, `if ${cell} is ${shown(byPattern(cell, pattern), pattern)}`] as const,
      );
      if (choices.length > 0) throw new CellFault('AMBIGUOUS', 'which needs a pattern', 'dates', choices);
    }
    throw new CellFault('NOT_NUMERIC', 'which cannot be read as a date', 'na');
  }
}

function shown(time: number, pattern: string): string {
  return pattern.includes('y') ? new Date(time).toUTCString().slice(5, 16) : 'a time of day';
}

export function spellingsOf(cells: readonly string[]): Spelling[] {
  return cells.map(spellingOf).filter((spelling) => spelling !== undefined);
}
