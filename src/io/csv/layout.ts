// Finds the delimiter and the header in the start of a text.
import { GramianError } from '../../errors.js';
import type { TableOptions } from '../options.js';
import { folded } from '../piece.js';
import { bare, holdsValues, isMissingNumber, isValue } from './cells.js';
import { lineError, Splitter } from './records.js';

export interface Layout {
  readonly delimiter: string;
  /** One for each cell of a row. A column with no name has an empty one. */
  readonly names: readonly string[];
  /** Where the CSV starts. */
  readonly headerLine: number;
  /** No row is above this line. */
  readonly firstLine: number;
  /** Whether most rows start with #, as colours and ranks do. Otherwise one that does may have been commented out. */
  readonly hashes: boolean;
}

interface Line {
  readonly number: number;
  readonly cells: string[];
}

/** In order of preference: commas are the likeliest to be part of the cells. */
const DELIMITERS = ['\t', ';', '|', ','];
const SURVEYED_LINES = 200;

export const isComment = (cells: readonly string[]) => cells[0]?.startsWith('#');

function linesOf(text: string, delimiter: string, whole: boolean, firstLine: number): Line[] {
  const { rows, lines } = new Splitter(delimiter, firstLine).split(text, whole);
  const found: Line[] = [];
  for (let row = 0; row < rows.length && found.length < SURVEYED_LINES; row++) {
    const cells = rows[row].map(bare);
    if (cells.some((cell) => cell !== '')) found.push({ number: lines[row], cells });
  }
  return found;
}

/** The most common number of cells, and how many lines have it. Lines of values count first, since notes have none. */
function usualWidth(lines: readonly Line[]): { width: number; count: number } {
  const withValues = lines.filter(({ cells }) => cells.some(isValue));
  const counts = new Map<number, number>();
  for (const { cells } of withValues.length > 0 ? withValues : lines) {
    counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  }
  const matching = (width: number) => lines.filter(({ cells }) => cells.length === width).length;
  const [[width] = [0]] = [...counts].sort((a, b) => b[1] - a[1] || matching(b[0]) - matching(a[0]) || b[0] - a[0]);
  return { width, count: matching(width) };
}

function splitBest(text: string, whole: boolean, firstLine: number, given?: string) {
  const trial = (delimiter: string) => {
    const lines = linesOf(text, delimiter, whole, firstLine);
    const values = lines.at(-1)?.cells.filter(isValue).length ?? 0;
    return { delimiter, lines, values, ...usualWidth(lines) };
  };
  if (given) return trial(given);
  const fitting = DELIMITERS.filter((delimiter) => text.includes(delimiter))
    .map(trial)
    .filter(({ width }) => width > 1)
    .sort((a, b) => Math.sign(b.values) - Math.sign(a.values) || b.count - a.count);
  if (fitting.length > 0) return fitting[0];
  const [single, spaced] = [trial(','), trial(' ')];
  return spaced.width > 1 && spaced.values > 0 && single.values === 0 ? spaced : single;
}

/** The first line that names the most columns, among those above the values. Titles name fewer. */
function likeliestHeader(file: string, lines: Line[], width: number, options: TableOptions, remark?: Line): Line {
  const full = lines.filter(({ cells }) => cells.length === width);
  const columns = Array.from({ length: width }, (_, column) => full.map(({ cells }) => cells[column]));
  const numeric = [...columns.keys()].filter((j) => columns[j].some(isValue) && holdsValues(columns[j], options.na));
  const isWord = (cell: string) => !isValue(cell) && !isMissingNumber(cell, options.na);
  const isRow = ({ cells }: Line) =>
    !numeric.some((j) => isWord(cells[j])) && 2 * numeric.filter((j) => cells[j] !== '').length >= numeric.length;
  const firstRow = (numeric.length > 0 && full.find(isRow)) || undefined;

  // A saved row index has no name, and R leaves out even its cell.
  const named = ({ cells }: Line) =>
    cells.slice(1).filter((cell) => cell !== '').length + (cells.length <= width ? 1 : 0);
  const used = columns.filter((cells) => cells.some((cell) => cell !== '')).length;
  const above = lines.filter((line) => line.number < (firstRow?.number ?? Number.POSITIVE_INFINITY));
  const [best] = above
    .filter((line) => line.cells.length >= used - 1 && !line.cells.slice(width).some(Boolean))
    .filter((line) => 2 * named(line) > used)
    .sort((a, b) => named(b) - named(a));
  if (best) return best;
  // NumPy writes its header as a comment.
  if (remark?.cells.length === width) return remark;
  // Its rows are then refused for their length, which is the real fault.
  const nearest = above.at(-1);
  if (nearest && nearest.cells.length > 1 && nearest.cells.every(isWord)) return nearest;
  const line = (firstRow ?? lines[0]).number;
  const choices = `{ header: false } if it is a row, or { header: ${line} } if it holds the names`;
  throw lineError('AMBIGUOUS', file, line, `may be a header or a row. Pass ${choices}.`, 'header');
}

/** `text` is the start of the file, or the whole of it. */
export function findLayout(file: string, text: string, whole: boolean, options: TableOptions): Layout {
  const { header, columns } = options;
  const passedOver = typeof header === 'number' ? `(?:[^\n]*\n){0,${header - 1}}` : '(?:sep=.\n|#[^\n]*\n|[ \t]*\n)*';
  const [preamble] = new RegExp(`^${passedOver}`).exec(text) ?? [''];
  const above = preamble.split('\n').slice(0, -1);
  const top = above.length + 1;
  const given = options.delimiter ?? /^sep=(.)\n/.exec(text)?.[1];
  const { delimiter, lines, width } = splitBest(text.slice(preamble.length), whole, top, given);
  if (lines.length === 0) throw new GramianError('NO_ROWS', `${file} has no header and no rows.`);
  const remarkAt = above.findLastIndex((line) => line.startsWith('#'));
  const [remark] = linesOf(above[remarkAt]?.replace(/^#\s+/, '') ?? '', delimiter, true, remarkAt + 1);

  const hashes = options.allRows || 2 * lines.filter(({ cells }) => isComment(cells)).length >= lines.length;
  const unnamed = { hashes, delimiter, names: Array<string>(width).fill(''), headerLine: top, firstLine: top };
  if (header === false) return unnamed;
  const holdsNames = (line?: Line) => {
    const cells = new Set(line?.cells.map(folded));
    return columns?.every((name) => cells.has(folded(name))) && 2 * (line?.cells.length ?? 0) > width;
  };
  const { cells, number } =
    (header ? lines[0] : [...lines, remark].find(holdsNames)) ?? likeliestHeader(file, lines, width, options, remark);

  const rows = lines.filter((line) => line.number > number && line.cells.length === width);
  const indexed = cells.length === width - 1 && rows.length > 0 && rows.every((row) => row.cells[width - 1] !== '');
  // Only row numbers and labels count, or a header that has lost its last name would shift them all.
  const labels = rows.map((row) => row.cells[0]);
  const areNames = new Set(labels).size === labels.length && !labels.some(isValue);
  const isIndex = indexed && (areNames || labels.every((label, row) => label === String(row + 1)));
  return { hashes, delimiter, names: isIndex ? ['', ...cells] : cells, headerLine: number, firstLine: number + 1 };
}
