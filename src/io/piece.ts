// What every format's reader takes and gives.
import { GramianError, showValue } from '../base/errors.js';
import { isTyped } from '../rows/table.js';
import type { OpenFile } from './bytes.js';
import type { TableOptions } from './options.js';

/** Numbers, with NaN where missing, or text, with null. A time is its milliseconds since 1970. */
export type ColumnValues = Float64Array | (string | null)[];
export type TableColumns = Record<string, ColumnValues>;

/** Some rows of one file. */
export interface Piece {
  readonly names: readonly string[];
  readonly columns: readonly ColumnValues[];
  /** In text, a row's line. */
  readonly lineOf?: (row: number) => number;
}

export interface ReaderOptions extends TableOptions {
  readonly oneOfSeveral?: boolean;
  /** Asks for a first piece that no cell can spoil, of which only the names count. */
  readonly namesOnly?: boolean;
  /** Columns to give as text too, as the file has it, each under its `copyName`. */
  readonly copies?: readonly string[];
  /** Whether a line of delimiters alone is a row of missing values. */
  readonly keepsEmptyRows?: boolean;
}

/** No column of a file is named so. */
export const copyName = (column: string) => `\0${column}`;

/** Yields at least one piece, so that a table with no rows still has its columns. */
export type Reader = (file: OpenFile, options: ReaderOptions) => AsyncGenerator<Piece>;

/** Small enough that a batch is collected young, and large enough to hide the cost of handing it over. */
export function rowsPerPiece(columns: number): number {
  return Math.max(256, Math.floor(32_768 / columns));
}

export function badFile(file: string, fault: string, option?: string): GramianError {
  return new GramianError('BAD_FILE', `${file} ${fault}`, { option });
}

export function notNumbers(file: string, column: string, holds: string): GramianError {
  const message = `Column ${showValue(column)} of ${file} holds ${holds}, not numbers or text. Leave it out.`;
  return new GramianError('NOT_NUMERIC', message);
}

/** What pandas calls a row index that has no name. */
const PANDAS_INDEX = /^__index_level_\d+__$/;

export interface ChosenColumn {
  readonly position: number;
  /** As the caller spells it. */
  readonly name: string;
  readonly asText: boolean;
  readonly isCopy?: boolean;
}

/** Exports differ in a name's case, and in whether an accent is a character of its own. */
export const folded = (name: string) => name.normalize().toLowerCase();

/** The columns to read. By default these are all that hold data. */
export function chooseColumns(
  file: string,
  names: readonly string[],
  { columns, categories = [], copies = [] }: ReaderOptions,
  holdsData = (position: number) => !PANDAS_INDEX.test(names[position]),
): ChosenColumn[] {
  const alike = new Map<string, number[]>();
  for (const [position, name] of names.entries())
    alike.set(folded(name), [...(alike.get(folded(name)) ?? []), position]);
  const find = (name: string) => {
    const close = alike.get(folded(name)) ?? [];
    const exact = close.filter((position) => names[position] === name);
    const found = exact.length > 0 ? exact : close;
    if (found.length === 1) return found[0];
    const known = `${names.slice(0, 20).map(showValue).join(', ')}${names.length > 20 ? ', …' : ''}`;
    const fault = found.length
      ? `two columns named ${showValue(name)}. Rename one`
      : `no column ${showValue(name)}. It has ${known}`;
    throw new GramianError('COLUMN', `${file} has ${fault}.`);
  };
  const texts = new Set(categories.map(find));
  const taken = new Map<number, string>();
  for (const name of columns ? new Set(columns) : names.filter((_, position) => holdsData(position))) {
    const position = find(name);
    if (taken.has(position)) {
      throw new GramianError(
        'COLUMN',
        `${showValue(taken.get(position))} and ${showValue(name)} are one column of ${file}.`,
      );
    }
    taken.set(position, name);
  }
  if (taken.size === 0) throw badFile(file, 'has no columns.');
  return [
    ...[...taken].map(([position, name]) => ({ position, name, asText: texts.has(position) })),
    ...copies.map((name) => ({ position: find(name), name: copyName(name), asText: true, isCopy: true })),
  ];
}

/** Fills `into` with the cells from `start` on. */
export function toFloats(
  cells: ArrayLike<unknown>,
  start = 0,
  into: Float64Array = new Float64Array(cells.length),
): Float64Array {
  if (isTyped(cells) && typeof cells[0] === 'number') {
    into.set((cells as Float64Array).subarray(start, start + into.length));
    return into;
  }
  for (let row = 0; row < into.length; row++) {
    const cell = cells[start + row];
    into[row] = typeof cell === 'number' ? cell : Number(cell ?? Number.NaN);
  }
  return into;
}

/** Counts of a unit that is 1000 to this power in a second, as milliseconds. Files differ in their unit. */
export function toMilliseconds(counts: Float64Array, unit: number): Float64Array {
  return counts.map((count) => (unit === 0 ? count * 1000 : count / 1000 ** (unit - 1)));
}

export function toTexts(cells: ArrayLike<unknown>): (string | null)[] {
  const texts = new Array<string | null>(cells.length);
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    if (typeof cell === 'string') texts[row] = cell;
    else if (cell === null || cell === undefined || Number.isNaN(cell)) texts[row] = null;
    else texts[row] = cell instanceof Date ? cell.toISOString() : String(cell);
  }
  return texts;
}
