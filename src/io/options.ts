import { aBoolean, oneOf, type Rule, type Rules } from '../rows/options.js';
import { isPattern } from './csv/dates.js';

export const FORMATS = ['csv', 'json', 'parquet', 'arrow', 'npy'] as const;
export type Format = (typeof FORMATS)[number];

export interface ColumnChoice {
  /** The columns to read. The default is all of them, except a saved row index. */
  columns?: readonly string[];
  /** Columns to read as text, whatever they hold. */
  categories?: readonly string[];
  /** Columns to leave out. */
  exclude?: readonly string[];
}

/** Options from `delimiter` on apply to CSV, and those on cells to text in JSON. Those without a stated default are found from the first rows. */
export interface TableOptions extends ColumnChoice {
  /** The default is the format that the first bytes show. `'csv'` is any delimited text. */
  format?: Format;
  /** Stops reading. */
  signal?: AbortSignal;
  /** One character. A space stands for any run of spaces. */
  delimiter?: string;
  /** The decimal mark. The other of the two may then group thousands. */
  decimal?: '.' | ',';
  /** The order of dates such as 01/02/2024, or a date-fns pattern such as `'d/M/yy'`, or a list for several columns. */
  dates?: string | readonly string[];
  /** The header's line, counted from 1, or false if there is none: the columns are then x0, x1, … */
  header?: number | boolean;
  /**
   * Lines that are no part of the table: a number from 1, a range such as `'4-9'` or `'40-'`, or a line's text, in
   * which `*` stands for anything.
   */
  skip?: readonly (number | string)[];
  /** Reads a row as it stands even if it looks like a comment, totals, or two rows that stray quotes have joined. */
  allRows?: boolean;
  /** More cells that stand for a missing value. */
  na?: readonly string[];
  /** With false, `NA`, `NULL` and the like are text. An empty cell is always missing. */
  defaultNa?: boolean;
  /** A label that `TextDecoder` knows. The default is UTF-8. */
  encoding?: string;
}

const isLine = (value: unknown) => Number.isInteger(value) && (value as number) >= 1;
const isText = (value: unknown) => typeof value === 'string';
function isSkip(entry: unknown): boolean {
  const [, first, last] = /^(\d+)(?:-(\d*))?$/.exec(String(entry)) ?? [];
  return first ? isLine(Number(first)) && Number(last || first) >= Number(first) : isText(entry) && entry !== '';
}
const listOf = (expected: string, accepts: (item: unknown) => boolean, least = 0): Rule => [
  expected,
  (value) => Array.isArray(value) && value.length >= least && value.every(accepts),
];

function isEncoding(label: unknown): boolean {
  try {
    return isText(label) && Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

export const tableRules: Rules<TableOptions> = {
  columns: listOf('a list of column names', isText, 1),
  categories: listOf('a list of column names', isText),
  exclude: listOf('a list of column names', isText),
  format: oneOf(...FORMATS),
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
  delimiter: [
    'one character, other than a quote or a line break',
    (value) => isText(value) && /^[^"\r\n]$/.test(value),
  ],
  decimal: oneOf('.', ','),
  dates: [
    "'dmy', 'mdy', or patterns such as 'd/M/yy HH:mm' (M is the month, and m the minute)",
    (value) => [value].flat().every((entry) => entry === 'dmy' || entry === 'mdy' || isPattern(entry)),
  ],
  header: ['a line number from 1, or true or false', (value) => isLine(value) || aBoolean[1](value)],
  skip: listOf("a list of line numbers from 1, ranges such as '4-9' or lines' text", isSkip),
  allRows: aBoolean,
  na: listOf('a list of strings', isText),
  defaultNa: aBoolean,
  encoding: ["an encoding, such as 'windows-1252' or 'utf-16le'", isEncoding],
};
