// Finds the delimiter and the header in the start of a text.
import { GramianError } from '../../base/errors.js';
import { checkLimit } from '../limits.js';
import type { TableOptions } from '../options.js';
import { folded } from '../piece.js';
import { bare, holdsValues, isValue, isWord } from './cells.js';
import { optionWith } from './faults.js';
import { spellingOf } from './numbers.js';
import { lineError, Splitter } from './records.js';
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

interface Line {
  readonly number: number;
  readonly cells: string[];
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
  /** No line from this one on is of the table. */
  readonly end: number;
}

function linesOf({ file, text, whole, firstLine, end }: Sample, delimiter: string): Line[] {
  const { rows, lines } = new Splitter(delimiter, firstLine).split(text, whole);
  const found: Line[] = [];
  const most = Math.max(LEAST_SURVEYED_LINES, Math.min(SURVEYED_LINES, SURVEYED_CELLS / (rows.at(-1)?.length || 1)));
  for (let row = 0; row < rows.length && found.length < most && lines[row] < end; row++) {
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

function numericColumns(lines: readonly Line[], width: number, options: TableOptions): boolean[] {
  return Array.from({ length: width }, (_, j) => {
    const column = lines.map(({ cells }) => cells[j] ?? '');
    return column.some(isValue) && holdsValues(column, options);
  });
}

/** Whether a line's numbers count off its columns, as years do, where those of the rows below do not. */
function countsColumns({ cells }: Line, below: readonly Line[]): boolean {
  const steps = (row: readonly string[]) => row.filter(isValue).map(Number);
  const isYear = (value: number) => Number.isInteger(value) && value >= 1800 && value <= 2200;
  const [values, others] = [steps(cells), below.map((line) => steps(line.cells))];
  const step = values[1] - values[0];
  const even = values.every((value, j) => Number.isInteger(value) && (j === 0 || value - values[j - 1] === step));
  if (values.length === 0 || others.length === 0 || !even || step === 0 || Math.abs(step) > 10) return false;
  const fractionsBelow = others.length > 2 && others.every((row) => !row.every(Number.isInteger));
  if (values.every(isYear))
    return values.length > 1
      ? !others[0].some(isYear) || (values.length > 2 && !others[0].every(isYear))
      : fractionsBelow;
  return values.length > 2 && step === 1 && values[0] <= 1 && fractionsBelow && !isValue(cells[0]);
}

/** Notes are passed over, but not a table: two lines running that are alike and mostly values. */
function refuseTableAbove(file: string, lines: readonly Line[], header: Line, options: TableOptions): void {
  const above = lines.slice(0, lines.indexOf(header) + 1).slice(0, -1);
  const isRow = ({ cells }: Line) =>
    cells.length > 1 && 2 * cells.filter(isValue).length > cells.filter(Boolean).length;
  const at = above.findIndex((line, k) => k > 0 && isRow(line) && isRow(above[k - 1]));
  if (at < 0) return;
  const end = above.slice(at).find((line) => !isRow(line)) ?? header;
  const first = `${optionWith(options, 'skip', [`${end.number}-`])} to read the first`;
  const remedy = `Pass ${first}, or { header: ${header.number} } to read this one`;
  throw lineError('AMBIGUOUS', file, end.number, `starts a second table. ${remedy}.`, 'skip');
}

function headerDoubt(file: string, { number, cells }: Line, ...others: string[]): GramianError {
  const choices = [`{ header: ${number} } if it holds the names`, ...others];
  if (cells.length === 2 && spellingOf(cells.join())) choices.push("{ delimiter: ';' } if it is one number");
  return lineError('AMBIGUOUS', file, number, `may be a header or a row. Pass ${choices.join(', or ')}.`, 'header');
}

/** A header that was found by its names may lie among the rows, as it does once a file's lines are sorted. */
function refuseRowAbove(file: string, lines: readonly Line[], header: Line): void {
  const at = lines.indexOf(header);
  const [above, below] = [lines[at - 1], lines[at + 1] ?? lines[at - 2]];
  const shape = ({ cells }: Line) => cells.map(isValue).join();
  if (above?.number !== header.number - 1 || !below || !above.cells.some(isValue) || shape(above) !== shape(below))
    return;
  const remedy = `Move the header to the top, or pass { header: ${header.number} } if the lines above it are notes`;
  throw lineError('AMBIGUOUS', file, above.number, `looks like a row, but is above the header. ${remedy}.`, 'header');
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

/** The first line that names the most columns, among those above the values. Titles name fewer. */
function likeliestHeader(file: string, lines: Line[], width: number, options: TableOptions, remark?: Line): Line {
  const full = lines.filter(({ cells }) => cells.length === width);
  const columns = Array.from({ length: width }, (_, column) => full.map(({ cells }) => cells[column]));
  const numeric = numericColumns(full, width, options).flatMap((holds, j) => (holds ? j : []));
  const isName = (cell = '') => isWord(cell, options);
  const isRow = ({ cells }: Line) =>
    !numeric.some((j) => isName(cells[j])) && 2 * numeric.filter((j) => cells[j] !== '').length >= numeric.length;
  const firstRow = (numeric.length > 0 && full.find(isRow)) || undefined;

  // A saved row index has no name, and R leaves out even its cell.
  const named = ({ cells }: Line) =>
    cells.slice(1).filter((cell) => cell !== '').length + (cells.length <= width ? 1 : 0);
  const used = columns.filter((cells) => cells.some((cell) => cell !== '')).length;
  const above = lines.filter((line) => line.number < (firstRow?.number ?? Number.POSITIVE_INFINITY));
  const candidates = above
    .filter((line) => line.cells.length >= used - 1 && !line.cells.slice(width).some(Boolean))
    .filter((line) => 2 * named(line) > used);
  // A blank line parts notes from the table, and none parts a header from its units.
  const isAllNames = ({ cells }: Line) => numeric.length > 1 && numeric.every((j) => isName(cells[j]));
  const blanksAbove = (line: Line) => (isAllNames(line) ? line.number - lines.indexOf(line) : 0);
  const [best] = candidates.toSorted((a, b) => named(b) - named(a) || blanksAbove(b) - blanksAbove(a));
  // Below a line of names, one with numbers may be a row with a stray word.
  const rival = candidates.find((line) => line.number < best.number && !line.cells.some(isValue));
  if (rival && numeric.some((j) => isValue(best.cells[j] ?? '')))
    throw headerDoubt(file, best, `{ header: ${rival.number} } if it is a row`);
  if (best) return best;
  // NumPy writes its header as a comment.
  if (remark?.cells.length === width) return remark;
  // Its rows are then refused for their length, which is the real fault.
  const nearest = above.at(-1);
  if (nearest && nearest.cells.length > 1 && nearest.cells.every(isName)) return nearest;
  throw headerDoubt(file, firstRow ?? lines[0], '{ header: false } if it is a row');
}

/** `text` is the start of the file, or the whole of it. */
export function findLayout(file: string, text: string, whole: boolean, { end }: Skips, options: TableOptions): Layout {
  const { header, columns } = options;
  const passedOver = typeof header === 'number' ? `(?:[^\n]*\n){0,${header - 1}}` : '(?:sep=.\n|#[^\n]*\n|[ \t]*\n)*';
  const [preamble] = new RegExp(`^${passedOver}`).exec(text) ?? [''];
  const above = preamble.split('\n').slice(0, -1);
  const top = above.length + 1;
  const given = options.delimiter ?? /^sep=(.)\n/.exec(text)?.[1];
  const sample = { file, text: text.slice(preamble.length), whole, firstLine: top, end };
  const { delimiter, lines, width } = splitBest(sample, given);
  if (lines.length === 0) throw new GramianError('NO_ROWS', `${file} has no header and no rows.`);
  const remarkAt = above.findLastIndex((line) => line.startsWith('#'));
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
  if (!header) {
    refuseTableAbove(file, lines, chosen, options);
    // A title can fill every cell, and so pass for the header.
    if (rows.length > 0 && countsColumns(rows[0], rows.slice(1)))
      throw headerDoubt(file, rows[0], `{ header: ${number} } if it is a row`);
  }
  const indexed = cells.length === width - 1 && rows.length > 0 && rows.every((row) => row.cells[width - 1] !== '');
  const isIndex = indexed && startWithNames(rows, text.split('\n', rows[0].number).at(-1) ?? '');
  return layoutOf(isIndex ? ['', ...cells] : cells, number, number + 1);
}
