// Which of a text's first lines is the header, and the doubts that only the caller can settle.
import type { GramianError } from '../../base/errors.js';
import type { TableOptions } from '../options.js';
import { holdsValues, isValue, isWord } from './cells.js';
import { optionWith } from './faults.js';
import { spellingOf } from './numbers.js';
import { lineError } from './records.js';

export interface Line {
  readonly number: number;
  readonly cells: string[];
}

export function numericColumns(lines: readonly Line[], width: number, options: TableOptions): boolean[] {
  return Array.from({ length: width }, (_, j) => {
    const column = lines.map(({ cells }) => cells[j] ?? '');
    return column.some(isValue) && holdsValues(column, options);
  });
}

/** Whether a line's numbers count off its columns, as years do, where those of the rows below do not. */
function countsColumns({ cells }: Line, below: readonly Line[]): boolean {
  const columns = [...cells.keys()].filter((j) => isValue(cells[j]));
  const valuesIn = (row: readonly string[]) => columns.map((j) => Number(row[j].replace(',', '.')));
  const [values, others] = [valuesIn(cells), below.map((line) => valuesIn(line.cells))];
  const step = values[1] - values[0];
  const isEven = values.every((value, j) => Number.isInteger(value) && (j === 0 || value - values[j - 1] === step));
  if (values.length === 0 || others.length === 0 || !isEven || step === 0 || Math.abs(step) > 10) return false;
  const isYear = (value: number) => Number.isInteger(value) && value >= 1800 && value <= 2200;
  const fractionsBelow = others.length > 2 && others.every((row) => row.some((value) => value % 1));
  if (!values.every(isYear))
    return values.length > 2 && step === 1 && values[0] <= 1 && fractionsBelow && !isValue(cells[0]);
  return values.length > 1 ? 2 * others.filter((row) => row.some(isYear)).length < others.length : fractionsBelow;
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
export function refuseRowAbove(file: string, lines: readonly Line[], header: Line): void {
  const at = lines.indexOf(header);
  const [above, below] = [lines[at - 1], lines[at + 1] ?? lines[at - 2]];
  const shape = ({ cells }: Line) => cells.map(isValue).join();
  if (above?.number !== header.number - 1 || !below || !above.cells.some(isValue) || shape(above) !== shape(below))
    return;
  const remedy = `Move the header to the top, or pass { header: ${header.number} } if the lines above it are notes`;
  throw lineError('AMBIGUOUS', file, above.number, `looks like a row, but is above the header. ${remedy}.`, 'header');
}

/** The first line that names the most columns, among those above the values. Titles name fewer. */
export function likeliestHeader(
  file: string,
  lines: Line[],
  width: number,
  options: TableOptions,
  remark?: Line,
): Line {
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

/** For a header that the caller did not point to. `rows` are the whole ones below it. */
export function refuseDoubtful(
  file: string,
  lines: readonly Line[],
  header: Line,
  rows: readonly Line[],
  options: TableOptions,
) {
  refuseTableAbove(file, lines, header, options);
  // A title can fill every cell, and so pass for the header.
  if (rows.length > 0 && countsColumns(rows[0], rows.slice(1)))
    throw headerDoubt(file, rows[0], `{ header: ${header.number} } if it is a row`);
}
