// What every format's reader takes and gives.
import { GramianError } from '../base/errors.js';
import { toMilliseconds } from '../rows/arrow.js';
import { isTyped } from '../rows/table.js';
import type { OpenFile } from './bytes/source.js';
import type { TableOptions } from './options.js';

export type Vector = Float32Array | Float64Array;
/** Numbers, with NaN where missing, or else text or vectors, with null. A time is its milliseconds since 1970. */
export type ColumnValues = Float64Array | (string | null)[] | (Vector | null)[];
export type TableColumns = Record<string, ColumnValues>;

/** Some rows of one file. */
export interface Piece {
  readonly names: readonly string[];
  readonly columns: readonly ColumnValues[];
  /** For each column that is an ordered dictionary: its name and its entries. */
  readonly orders?: readonly (readonly [string, readonly string[] | undefined])[];
  /** In text, a row's line. */
  readonly lineOf?: (row: number) => number;
}

/** The columns that a file's folders give it. Each has a `value` if it is a number or a date in every file. */
export type Partition = readonly { name: string; text: string; value?: number; byDefault: boolean }[];

export interface ReaderOptions extends TableOptions {
  readonly partition?: Partition;
  /** Names that the caller will look for. Without `columns`, a column that differs from one only in case takes it. */
  readonly spellings?: readonly string[];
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

/** Exports differ in a name's case, and in whether an accent is a character of its own. */
export const folded = (name: string) => name.normalize().toLowerCase();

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

export const toVector = (cells: ArrayLike<unknown>): Vector =>
  cells instanceof Float32Array || cells instanceof Float64Array ? cells : toFloats(cells);

/** An empty list is missing. */
export function toVectors(cells: ArrayLike<unknown>): (Vector | null)[] {
  return Array.from(cells as ArrayLike<ArrayLike<unknown> | null>, (cell) => (cell?.length ? toVector(cell) : null));
}

export function holdsText(values: ColumnValues): boolean {
  return Array.isArray(values) && values.some((cell) => typeof cell === 'string');
}

/** Counts of a unit of time, as milliseconds. */
export function toTimes(counts: ArrayLike<unknown>, unit: number, asText: boolean): ColumnValues {
  const times = toFloats(counts).map((count) => toMilliseconds(count, unit));
  return asText ? toTexts(times) : times;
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
