// What a column of text holds, judged from its first cells, and how each cell then becomes a value.
import { type ErrorCode, showValue } from '../../base/errors.js';
import type { TableOptions } from '../options.js';
import { looksLikeDate, orderOf, timeOf } from './dates.js';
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
    readonly option: string,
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

export function isMissingNumber(cell: string, na?: readonly string[]): boolean {
  if (na) return cell === '' || na.includes(cell);
  return Number.isNaN(plainNumber(cell, '.')) && (MISSING_TEXT.has(cell) || MISSING_NUMBER.test(cell));
}

/** Whether bare cells are values with at most some strays. Placeholders can outnumber values, but are few in kind. */
export function holdsValues(cells: readonly string[], na?: readonly string[]): boolean {
  const present = cells.filter((cell) => !isMissingNumber(cell, na));
  const values = present.filter(isValue);
  if (2 * values.length >= present.length) return true;
  const kinds = new Set(values).size;
  const words = new Set(present).size - kinds;
  return kinds > words || (kinds > 0 && words === 1);
}

export function textReader({ na }: TableOptions): (cell: string) => string | null {
  const missing = na ? new Set(['', ...na]) : MISSING_TEXT;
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
  private order: TableOptions['dates'];
  /** Whether a lone separator before three digits may be taken for thousands. */
  private readonly groups: boolean;
  private readonly numericNa: number[];

  /** `cells` are the column's first, bare. */
  constructor(
    private readonly name: string,
    cells: readonly string[],
    fileMark: () => FileMark,
    private readonly options: TableOptions,
  ) {
    const present = cells.filter((cell) => !isMissingNumber(cell, options.na));
    const spellings = spellingsOf(present);
    const dates = spellings.length < present.length ? present.filter(looksLikeDate) : [];
    if (dates.length > spellings.length) this.kind = 'date';
    else if (spellings.length > 0) this.kind = 'number';
    this.order = options.dates ?? orderOf(dates);
    this.unit = spellings[0]?.unit;
    const shown = options.decimal ?? commonMark(spellings);
    const { mark, sure } = shown ? { mark: shown, sure: true } : fileMark();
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
    if (isMissingNumber(cell, this.options.na)) return Number.NaN;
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
    throw this.stray(cell, 'number');
  }

  private choosePath(): void {
    this.markCode = this.mark?.charCodeAt(0) ?? -1;
    this.plain = this.kind === 'number' && !this.unit && this.numericNa.length === 0;
  }

  private stray(cell: string, kind: string): CellFault {
    const remedies = [
      `pass { na: [${[...(this.options.na ?? []), cell].map(showValue)}] } if it means missing`,
      '{ skip } with the number of a line that is no row',
      `or { categories: [${showValue(this.name)}] } if the column is text`,
    ];
    return new CellFault('NOT_NUMERIC', `which is not a ${kind}. Correct it, or ${remedies.join(', ')}.`, 'na');
  }

  private number(spelling: Spelling): number {
    this.kind = 'number';
    this.unit ??= spelling.unit;
    this.mark ??= markOf(spelling);
    this.choosePath();
    if (spelling.unit !== this.unit) {
      const others = this.unit ? `are in ${this.unit}` : 'have no unit';
      throw new CellFault('AMBIGUOUS', `but the numbers above it ${others}. Write them alike.`, 'na');
    }
    const [dot, comma] = [spelling['.'], spelling[',']];
    if (dot === comma) return dot;
    const value = this.mark ? spelling[this.mark] : Number.NaN;
    const readsTwoWays = !markOf(spelling);
    const asThousands = readsTwoWays && Math.abs(value) > Math.min(Math.abs(dot), Math.abs(comma));
    if (!Number.isNaN(value) && (this.groups || !asThousands)) return value;
    const fault = readsTwoWays
      ? `which may be ${dot} or ${comma}. Pass { decimal: '.' } for the first, or { decimal: ',' } for the second.`
      : `but the column's decimal mark is "${this.mark}". Correct it, or pass { decimal: '${markOf(spelling)}' }.`;
    throw new CellFault('AMBIGUOUS', fault, 'decimal');
  }

  private date(cell: string): number {
    this.kind = 'date';
    const time = timeOf(cell, this.order);
    if (!Number.isNaN(time)) return time;
    if (!looksLikeDate(cell)) throw this.stray(cell, 'date');
    if (this.order || Number.isNaN(timeOf(cell, 'dmy') || timeOf(cell, 'mdy'))) {
      throw new CellFault('NOT_NUMERIC', 'which cannot be read as a date. Write it as 2024-01-31.', 'dates');
    }
    const choices = "{ dates: 'dmy' } if the day comes first, or { dates: 'mdy' } if the month does";
    throw new CellFault('AMBIGUOUS', `a date whose order is unknown. Pass ${choices}.`, 'dates');
  }
}

export function spellingsOf(cells: readonly string[]): Spelling[] {
  return cells.map(spellingOf).filter((spelling) => spelling !== undefined);
}
