// Finds the delimiter and the header in the start of a text.
import { GramianError } from '../../base/errors.js';
import { checkLimit } from '../limits.js';
import type { TableOptions } from '../options.js';
import { folded } from '../piece.js';
import { bare, isValue } from './cells.js';
import { type Line, likeliestHeader, numericColumns, refuseDoubtful, refuseRowAbove } from './header.js';
import { Splitter } from './records.js';
import type { Skips } from './skip.js';

export interface Layout {
  readonly delimiter: string;
  /** One for each cell of a row. A column with no name has an empty one. */
  readonly names: readonly string[];
  /** Whether each column's first cells are numbers or dates. */
  readonly numeric: readonly boolean[];
  /** Where the CSV starts. */
  readonly headerLine: number;
  /** No row is above this line. */
  readonly firstLine: number;
  /** Whether most rows start with #, as colours and ranks do. Otherwise one that does may have been commented out. */
  readonly hashes: boolean;
}

/** In order of preference: commas are the likeliest to be part of the cells. */
const DELIMITERS = ['\t', ';', '|', ','];
const [LEAST_SURVEYED_LINES, SURVEYED_LINES] = [30, 200];
const SURVEYED_CELLS = 20_000;

/** Excel's #N/A, #DIV/0! and the like are cells. */
const COMMENT = /^#(?!N\/A$|[A-Z/0]+[!?]$)/;

export const isComment = (cells: readonly string[]) => COMMENT.test(cells[0] ?? '');

/** The start of a file, from `firstLine` on. */
interface Sample {
  readonly file: string;
  readonly text: string;
  readonly whole: boolean;
  readonly firstLine: number;
  readonly skips: Skips;
}

function linesOf({ file, text, whole, firstLine, skips }: Sample, delimiter: string): Line[] {
  const { rows, lines } = new Splitter(delimiter, firstLine).split(text, whole);
  const found: Line[] = [];
  const most = Math.max(LEAST_SURVEYED_LINES, Math.min(SURVEYED_LINES, SURVEYED_CELLS / (rows.at(-1)?.length || 1)));
  for (let row = 0; row < rows.length && found.length < most && lines[row] < skips.end; row++) {
    if (lines[row] > firstLine && skips.hasNumber(lines[row])) continue;
    checkLimit(`Line ${lines[row]} of ${file}`, rows[row].length, 'columns');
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

function splitBest(sample: Sample, given?: string) {
  const trial = (delimiter: string) => {
    const lines = linesOf(sample, delimiter);
    const values = lines.at(-1)?.cells.filter(isValue).length ?? 0;
    return { delimiter, lines, values, ...usualWidth(lines) };
  };
  if (given) return trial(given);
  const fitting = DELIMITERS.filter((delimiter) => sample.text.includes(delimiter))
    .map(trial)
    .filter(({ width }) => width > 1)
    .sort((a, b) => Math.sign(b.values) - Math.sign(a.values) || b.count - a.count);
  const [best] = fitting;
  if (best && (best.delimiter !== '\t' || (best.values > 0 && best.count === best.lines.length))) return best;
  const spaced = trial(' ');
  const splitsAlike = spaced.count === spaced.lines.length;
  // A tab may be only one of the blanks that align the columns.
  if (best) return splitsAlike && spaced.values > best.values ? spaced : best;
  const single = trial(',');
  // A lone "1 200" is one number, unless the header and every row split alike.
  const allSplit = spaced.values === spaced.width && splitsAlike;
  return spaced.width > 1 && spaced.values > 0 && (single.values === 0 || allSplit) ? spaced : single;
}

/** Whether rows that have one cell more than the header start with a row's name. If not, the header has lost one. */
function startWithNames(rows: readonly Line[], firstRowText: string): boolean {
  const labels = rows.map((row) => row.cells[0]);
  if (new Set(labels).size < labels.length) return false;
  const counting = (from: number) => labels.every((label, row) => label === String(row + from));
  // R quotes a row's name, even if it is a number, and no other number.
  const fromR = /^"\d+"/.test(firstRowText) && firstRowText.split('"').length <= 2 * rows[0].cells.length;
  return fromR || counting(0) || counting(1) || !labels.some(isValue);
}

/** `text` is the start of the file, or the whole of it. */
export function findLayout(file: string, text: string, whole: boolean, skips: Skips, options: TableOptions): Layout {
  const { header, columns } = options;
  const upTo = (line: number) => `(?:[^\n]*\n){0,${line - 1}}`;
  const passedOver = typeof header === 'number' ? upTo(header) : `${upTo(skips.start)}(?:sep=.\n|#[^\n]*\n|[ \t]*\n)*`;
  const [preamble] = new RegExp(`^${passedOver}`).exec(text) ?? [''];
  const above = preamble.split('\n').slice(0, -1);
  const top = above.length + 1;
  const given = options.delimiter ?? /^sep=(.)\n/.exec(text)?.[1];
  const sample = { file, text: text.slice(preamble.length), whole, firstLine: top, skips };
  const { delimiter, lines, width } = splitBest(sample, given);
  if (lines.length === 0) throw new GramianError('NO_ROWS', `${file} has no header and no rows.`);
  const remarkAt = above.findLastIndex((line, at) => line.startsWith('#') && !skips.hasNumber(at + 1));
  const remarkText = above[remarkAt]?.replace(/^#\s+/, '') ?? '';
  const [remark] = linesOf({ ...sample, text: remarkText, whole: true, firstLine: remarkAt + 1 }, delimiter);

  const hashes = options.allRows || 2 * lines.filter(({ cells }) => isComment(cells)).length >= lines.length;
  const layoutOf = (names: string[], headerLine: number, firstLine: number): Layout => {
    const rows = lines.filter(({ number, cells }) => number >= firstLine && cells.length >= width);
    return { hashes, delimiter, names, numeric: numericColumns(rows, names.length, options), headerLine, firstLine };
  };
  if (header === false) return layoutOf(Array<string>(width).fill(''), top, top);
  const holdsNames = (line?: Line) => {
    const cells = new Set(line?.cells.map(folded));
    return columns?.every((name) => cells.has(folded(name))) && 2 * (line?.cells.length ?? 0) > width;
  };
  const found = header ? lines[0] : columns && [...lines, remark].find(holdsNames);
  if (found) refuseRowAbove(file, lines, found);
  const chosen = found ?? likeliestHeader(file, lines, width, options, remark);
  const { cells, number } = chosen;

  const rows = lines.filter((line) => line.number > number && line.cells.length === width);
  if (!header) refuseDoubtful(file, lines, chosen, rows, options);
  const indexed = cells.length === width - 1 && rows.length > 0 && rows.every((row) => row.cells[width - 1] !== '');
  const isIndex = indexed && startWithNames(rows, text.split('\n', rows[0].number).at(-1) ?? '');
  return layoutOf(isIndex ? ['', ...cells] : cells, number, number + 1);
}
