// Columns of categories: their levels, and the checks that keep other text from passing for them.
import { GramianError, showValue } from '../base/errors.js';
import { inStretches, type Steps } from '../base/steps.js';
import type { Column } from './columns.js';
import { type SchemaColumn, sortedLevels } from './schema.js';
import { namedCell } from './table.js';

/** Text with more levels than this is taken for an identifier, unless the caller says that it is a category. */
const MOST_GUESSED_LEVELS = 1000;
/** Each level is a column of the fit. */
const MOST_LEVELS = 8192;
/** With up to this many levels, text is taken for an identifier only if it never repeats. */
const FEW_LEVELS = 20;

const NUMBER_OR_DATE = /^\s*([-+]?[$€£]?[.,]?\d[\d., ]*(e[-+]?\d+)?\s*%?|\d{4}-\d\d-\d\d([T ].*)?)\s*$/i;

export function isMissing(cell: unknown): boolean {
  return cell === null || cell === undefined || cell === '' || Number.isNaN(cell);
}

function isSmallInteger(cell: unknown): cell is number {
  return typeof cell === 'number' && cell === (cell & (MOST_LEVELS - 1));
}

/** Gives each level of one column a code, in the order of first sight, over any number of batches. */
export class Categories {
  /** By code. */
  readonly levels: string[];
  /** Whether some row has had no value. */
  hasGaps = false;
  /** Rows whose level is not among those given, if that is no error. */
  readonly unknownRows: number[] = [];
  private order?: readonly string[];
  private readonly codes: Map<unknown, number>;
  /** The codes of numbers, which an array finds several times as fast. */
  private readonly byInteger: (number | undefined)[] = [];
  private readonly counts: number[] = [];
  private readonly firstRows: number[] = [];

  /**
   * With `'guessed'` the column is a category only because it holds text. A list allows no other level.
   * `unknown` is for new rows, and says what such a level does.
   */
  constructor(
    readonly name: string,
    readonly given: 'guessed' | 'declared' | readonly string[],
    private readonly unknown?: 'error' | 'nan',
  ) {
    this.levels = typeof given === 'string' ? [] : [...given];
    this.codes = new Map(this.levels.map((level, code) => [level, code]));
  }

  /** Each row's code, or NaN where it has no value. `firstRow` is the batch's place in a stream. */
  *encode(column: Column, rows: number, firstRow: number): Steps<Float32Array> {
    const encoded = new Float32Array(rows);
    const { codes, byInteger, counts } = this;
    if (column.order) this.order = [...new Set([...(this.order ?? []), ...column.order])];
    yield* inStretches(rows, (start, end) => {
      for (let row = start; row < end; row++) {
        const cell = column.at(row);
        const known = isSmallInteger(cell) ? byInteger[cell | 0] : codes.get(cell);
        const code = known ?? (isMissing(cell) ? Number.NaN : this.add(cell, firstRow + row));
        encoded[row] = code;
        if (code >= 0) counts[code] = (counts[code] ?? 0) + 1;
        else this.hasGaps = true;
      }
    });
    return encoded;
  }

  /** The column as a model records it. `used` marks the codes of the rows that count, unless all rows do. */
  describe(used?: Uint8Array): SchemaColumn {
    const { name, given, levels, counts, order } = this;
    const isSeen = (code: number) => (used ?? counts)[code] > 0;
    if (typeof given === 'string') {
      const seen = levels.filter((_, code) => isSeen(code));
      return { name, levels: sortedLevels(seen, order), ...(order && { order }) };
    }
    const absent = given.filter((_, code) => !isSeen(code));
    return { name, levels: given, ...(absent.length > 0 && { absent }) };
  }

  /** Whether it has too many levels for text that nobody called a category. `check` will refuse it. */
  get overflows(): boolean {
    return this.given === 'guessed' && this.levels.length > MOST_GUESSED_LEVELS;
  }

  private get total(): number {
    return this.counts.reduce((sum, count) => sum + count, 0);
  }

  private get isIdentifier(): boolean {
    const [{ length }, { total }] = [this.levels, this];
    const seldomRepeats = length > FEW_LEVELS ? 2 * length > total : length === total && total > 2;
    return this.overflows || (this.given === 'guessed' && seldomRepeats);
  }

  /**
   * Refuses text that is really numbers, dates or an identifier, or that spells one level in two ways. If it is an
   * identifier, the message names those among `others` too.
   */
  check(others: Iterable<Categories> = []): void {
    if (this.given !== 'guessed') return;
    const { levels, counts, total } = this;
    const name = showValue(this.name);
    const numbers = counts.reduce((sum, count, code) => sum + (NUMBER_OR_DATE.test(levels[code]) ? count : 0), 0);
    const remedy = `or give the fit { categories: [${name}] } if it is a category`;
    // Placeholders such as "n/a" can outnumber the numbers, but they are few in kind.
    const words = levels.filter((level) => !NUMBER_OR_DATE.test(level)).length;
    const numberLike = levels.findIndex((level) => NUMBER_OR_DATE.test(level));
    if (numberLike >= 0 && (2 * numbers >= total || levels.length > 2 * words)) {
      const [row, cell] = [this.firstRows[numberLike], levels[numberLike]];
      const message = `Column ${name} holds numbers or dates as text, such as ${showValue(cell)} in row ${row}.`;
      throw new GramianError('NOT_NUMERIC', `${message} Convert them, ${remedy}.`, { row });
    }
    if (this.isIdentifier) {
      const alike = [...others]
        .filter((other) => other !== this && other.isIdentifier)
        .map((other) => showValue(other.name));
      const found = `it has ${levels.length} different values in ${total} rows`;
      const advice =
        alike.length > 0
          ? `So ${alike.length > 1 ? 'do' : 'does'} ${alike.join(', ')}. Leave them out of features, or give the fit { categories } for any that is a category`
          : `Leave it out of features, ${remedy}`;
      const message = `Column ${name} looks like an identifier: ${found}. ${advice}.`;
      throw new GramianError('IDENTIFIER', message);
    }
    const spellings = new Map<string, string>();
    for (const [code, level] of levels.entries()) {
      const plain = level
        .normalize('NFKC')
        .toLowerCase()
        .replace(/^\s+|[\s.]+$/g, '');
      const earlier = spellings.get(plain);
      spellings.set(plain, level);
      if (earlier === undefined) continue;
      const row = this.firstRows[code];
      const found = `Column ${name} has ${showValue(earlier)}, and ${showValue(level)} in row ${row}`;
      const fix = `Spell them alike, or give the fit { categories: [${name}] } if they are different levels`;
      throw new GramianError('AMBIGUOUS', `${found}. ${fix}.`, { row });
    }
  }

  /** Throws for the first of these levels that a model's column lacks. */
  refuseUnseen(used: readonly string[], { levels = [], absent = [] }: SchemaColumn): void {
    const fitted = new Set(levels);
    for (const level of absent) fitted.delete(level);
    const level = used.find((each) => !fitted.has(each));
    if (level !== undefined) throw this.unseen(level, this.firstRows[this.levels.indexOf(level)], [...fitted], true);
  }

  private unseen(cell: unknown, row: number, levels: readonly string[], ofModel: boolean): GramianError {
    const known = `${levels.slice(0, 8).map(showValue).join(', ')}${levels.length > 8 ? ', …' : ''}`;
    const fault = ofModel
      ? `which the fitted rows never had. They had ${known}. Remove that row or pass { unknown: 'nan' }`
      : `which is not one of its levels: ${known}`;
    return new GramianError('UNSEEN_LEVEL', `${namedCell(this.name, row)} is ${showValue(cell)}, ${fault}.`, { row });
  }

  private add(cell: unknown, row: number): number {
    const { given, levels, codes, name } = this;
    const place = `${namedCell(name, row)} is ${showValue(cell)}`;
    if (typeof cell === 'object' || (given === 'guessed' && typeof cell !== 'string')) {
      const found = given === 'guessed' ? `the column also holds text, such as ${showValue(levels[0])}` : '';
      throw new GramianError('NOT_NUMERIC', `${place}, but ${found || 'a category is text or a number'}.`, { row });
    }
    if (typeof cell === 'number' && !Number.isFinite(cell)) throw new GramianError('NON_FINITE', `${place}.`, { row });
    const level = String(cell);
    let code = codes.get(level);
    if (code === undefined) {
      if (typeof given !== 'string') {
        if (this.unknown === 'nan') {
          this.unknownRows.push(row);
          return Number.NaN;
        }
        throw this.unseen(cell, row, given, !!this.unknown);
      }
      // The batch is refused once its other columns have been seen too.
      if (this.overflows) return Number.NaN;
      if (levels.length > MOST_LEVELS)
        throw new GramianError('TOO_WIDE', `Column ${showValue(name)} has over ${MOST_LEVELS} levels.`);
      code = levels.push(level) - 1;
      codes.set(level, code);
      this.firstRows[code] = row;
    }
    if (isSmallInteger(cell)) this.byInteger[cell] = code;
    else codes.set(cell, code);
    return code;
  }
}
