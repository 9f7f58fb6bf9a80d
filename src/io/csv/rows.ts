// Which records are rows. None that could be is passed over without the caller's word.
import type { ReaderOptions } from '../piece.js';
import { bare, isValue } from './cells.js';
import { isComment, type Layout } from './layout.js';
import { doubtfulLines, lineError, type Records } from './records.js';
import { namesSummary } from './subtotals.js';

const HASH = 35;

const isBlank = (cells: readonly string[], from = 0) => cells.every((cell, j) => j < from || cell.trim() === '');

/** Whether each line of a record would be a row by itself. Two stray quotes, such as ditto marks, join rows so. */
function joinsRows(cells: readonly string[], delimiter: string): boolean {
  if (!cells.some((cell) => cell.includes('\n'))) return false;
  const lines = cells.join(delimiter).split('\n');
  return lines.map((line) => line.split(delimiter)).every((own) => own.length === cells.length && own.some(isValue));
}

export class RowFilter {
  private readonly skip: ReadonlySet<number>;

  constructor(
    private readonly file: string,
    private readonly layout: Layout,
    private readonly options: ReaderOptions,
  ) {
    this.skip = new Set(options.skip);
  }

  /** Removes blank lines, comments and skipped lines, and refuses any other that is not a whole row. */
  apply({ rows, lines, spansLines }: Records): void {
    const { names, firstLine, hashes, delimiter } = this.layout;
    let kept = 0;
    for (let row = 0; row < rows.length; row++) {
      const [cells, line] = [rows[row], lines[row]];
      if (line < firstLine || (this.skip.size > 0 && this.skips(cells, line))) continue;
      const first = cells[0]?.charCodeAt(0);
      if (!(cells.length === names.length && first > 32) && !this.completes(cells, line)) continue;
      if (first === HASH && !hashes && isComment(cells)) throw doubtfulLines(this.file, [line], 'a comment');
      if (lines[row + 1] !== line + 1 && spansLines && !this.options.allRows && joinsRows(cells, delimiter)) {
        const remedy = 'Remove the quote, or pass { allRows: true } if they are one row';
        throw lineError(
          'AMBIGUOUS',
          this.file,
          line,
          `has a quote that joins it to the next line. ${remedy}.`,
          'allRows',
        );
      }
      rows[kept] = cells;
      lines[kept++] = line;
    }
    rows.length = lines.length = kept;
  }

  private skips(cells: readonly string[], line: number): boolean {
    if (!this.skip.has(line)) return false;
    const whole = cells.length === this.layout.names.length && !isComment(cells) && !cells.some(namesSummary);
    if (!(this.options.oneOfSeveral && whole && cells.map(bare).some(isValue))) return true;
    const fault = 'is a row, and skip applies to every file. Remove the line from the file that needs it.';
    throw lineError('AMBIGUOUS', this.file, line, fault, 'skip');
  }

  /** Pads a row that lacks only cells with no name. Returns false for a line that is no row. */
  private completes(cells: string[], line: number): boolean {
    const { names } = this.layout;
    const width = names.length;
    // In a table of one column, a blank line is how a missing value looks.
    const mayBeMissing = width === 1 || (this.options.keepsEmptyRows && cells.length === width);
    if ((!mayBeMissing && isBlank(cells)) || (isComment(cells) && cells.length !== width)) return false;
    if (cells.length < (names.findLastIndex(Boolean) + 1 || width) || !isBlank(cells, width)) {
      const found = `has ${cells.length} ${cells.length === 1 ? 'cell' : 'cells'}, but the table has ${width} columns`;
      const remedy = `Correct it, or pass { skip: [${line}] } if it is no row, or { delimiter } if that is wrong`;
      throw lineError('BAD_FILE', this.file, line, `${found}. ${remedy}.`, 'skip');
    }
    while (cells.length < width) cells.push('');
    return true;
  }
}
