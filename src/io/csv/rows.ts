// Which records are rows. None that could be is passed over without the caller's word.
import type { ReaderOptions } from '../piece.js';
import { bare, isValue, isWord } from './cells.js';
import { isComment, type Layout } from './layout.js';
import { lineError, type Records } from './records.js';
import { lineText, type Skips } from './skip.js';
import { type Stray, type Survey, strayError } from './strays.js';
import { namesSummary, Summaries, summaryPattern } from './subtotals.js';

const [SPACE, HASH] = [32, 35];
/** Lines that are read past a stray one, to find the others like it. */
const SURVEYED_LINES = 1000;
const SURVEYED_CELLS = 1 << 20;
const LONGEST_PATTERN = 60;
const SUMMARY = { kind: 'summary', fault: 'looks like a summary of other rows' } as const;

const isBlank = (cells: readonly string[], from = 0) => cells.every((cell, j) => j < from || cell.trim() === '');

/** Whether each line of a record would be a row by itself. Two stray quotes, such as ditto marks, join rows so. */
function joinsRows(cells: readonly string[], delimiter: string): boolean {
  if (!cells.some((cell) => cell.includes('\n'))) return false;
  const lines = cells.join(delimiter).split('\n');
  return lines.map((line) => line.split(delimiter)).every((own) => own.length === cells.length && own.some(isValue));
}

type Verdict = 'row' | 'blank' | Omit<Stray, 'line' | 'afterBlank'>;

export class RowFilter {
  private readonly summaries?: Summaries;
  /** A column whose name, met again, may be a repeat of the header. It is the last, so all before it have a cell. */
  private readonly lastNamed: number;
  private readonly survey: Survey = { strays: [], rows: [], whole: false, rowsAbove: 0 };
  private lastBlank = -1;

  constructor(
    private readonly file: string,
    private readonly layout: Layout,
    private readonly skips: Skips,
    private readonly options: ReaderOptions,
  ) {
    this.summaries = options.allRows ? undefined : new Summaries(layout.numeric);
    this.lastNamed = layout.names.findLastIndex(Boolean);
  }

  /** Leaves the rows. Past a line that is neither a row nor to be passed over, it leaves none, and soon throws. */
  apply({ rows, lines, spansLines }: Records, last: boolean): void {
    const { skips, survey, layout } = this;
    let kept = 0;
    for (let row = 0; row < rows.length; row++) {
      const [cells, line] = [rows[row], lines[row]];
      if (line < layout.firstLine || (!skips.isEmpty && this.isSkipped(cells, line))) continue;
      let verdict = this.judge(cells, line, lines[row + 1] !== line + 1 && spansLines);
      if (verdict === 'row' && this.mayBeWords(cells, line))
        verdict = this.wordsOrRow(cells, line, rows.slice(row + 1, row + 4));
      if (verdict === 'blank') this.lastBlank = line;
      else if (verdict === 'row' && survey.strays.length === 0) {
        rows[kept] = cells;
        lines[kept++] = line;
        survey.rowsAbove++;
      } else this.addToSurvey(cells, line, verdict);
    }
    rows.length = lines.length = kept;
    if (last) this.finish();
  }

  private addToSurvey(cells: readonly string[], line: number, verdict: Exclude<Verdict, 'blank'>): void {
    const { survey, layout } = this;
    if (verdict === 'row') survey.rows.push({ line, text: lineText(cells, layout.delimiter) });
    else survey.strays.push({ ...verdict, line, afterBlank: this.lastBlank === line - 1 });
    const seen = survey.rows.length + survey.strays.length;
    if (seen >= SURVEYED_LINES || seen * cells.length >= SURVEYED_CELLS)
      throw strayError(this.file, survey, this.options);
  }

  private finish(): void {
    const { survey } = this;
    const averages = this.summaries?.lastAverages() ?? [];
    const summary = { ...SUMMARY, pattern: '', afterBlank: false };
    const strays = [...survey.strays, ...averages.map((line) => ({ ...summary, line }))].sort(
      (a, b) => a.line - b.line,
    );
    const rows = survey.rows.filter(({ line }) => !averages.includes(line));
    if (strays.length > 0) throw strayError(this.file, { ...survey, strays, rows, whole: true }, this.options);
  }

  private isSkipped(cells: readonly string[], line: number): boolean {
    const { skips, layout } = this;
    if (line >= skips.end || skips.hasText(cells, layout.delimiter)) return true;
    if (!skips.hasNumber(line)) return false;
    const whole = cells.length === layout.names.length && !isComment(cells) && !cells.some(namesSummary);
    if (!(this.options.oneOfSeveral && whole && cells.map(bare).some(isValue))) return true;
    const fault = 'is a row, and skip applies to every file. Remove the line from the file that needs it.';
    throw lineError('AMBIGUOUS', this.file, line, fault, 'skip');
  }

  /** Pads a row that lacks only cells with no name. */
  private judge(cells: string[], line: number, spansLines?: boolean): Verdict {
    const { names, hashes, delimiter } = this.layout;
    const [width, first] = [names.length, cells[0]?.charCodeAt(0)];
    if (!(cells.length === width && first > SPACE)) {
      // In a table of one column, a blank line is how a missing value looks.
      const mayBeMissing = width === 1 || (this.options.keepsEmptyRows && cells.length === width);
      if ((!mayBeMissing && isBlank(cells)) || (isComment(cells) && cells.length !== width)) return 'blank';
      if (cells.length < (this.lastNamed + 1 || width) || !isBlank(cells, width)) return this.misshapen(cells);
      while (cells.length < width) cells.push('');
    }
    if (first === HASH && !hashes && isComment(cells))
      return { kind: 'comment', fault: 'looks like a comment', pattern: '#*' };
    if (spansLines && !this.options.allRows && joinsRows(cells, delimiter)) {
      const remedy = 'Remove the quote, or pass { allRows: true } if they are one row';
      throw lineError(
        'AMBIGUOUS',
        this.file,
        line,
        `has a quote that joins it to the next line. ${remedy}.`,
        'allRows',
      );
    }
    if (this.repeatsHeader(cells))
      return { kind: 'header', fault: 'repeats the header', pattern: this.patternOf(cells) };
    const column = this.summaries?.labelColumn(cells, line) ?? -1;
    return column < 0 ? 'row' : { ...SUMMARY, pattern: summaryPattern(cells, column, delimiter) };
  }

  private isApart(line: number): boolean {
    return this.lastBlank === line - 1 || this.survey.strays.at(-1)?.line === line - 1;
  }

  private mayBeWords(cells: readonly string[], line: number): boolean {
    return cells.length > 1 && (cells[1] === '' || this.isApart(line)) && !this.options.allRows;
  }

  private repeatsHeader(cells: readonly string[]): boolean {
    const { names, numeric } = this.layout;
    const name = names[this.lastNamed];
    // In a single column of text, the name may well be a level.
    if (!name || (names.length === 1 && !numeric[0]) || !cells[this.lastNamed].includes(name)) return false;
    return (
      !this.options.allRows && names.every((name, j) => name === '' || bare(cells[j]) === name) && !names.every(isValue)
    );
  }

  /** A spreadsheet pads titles and a second table's header to the full width. */
  private wordsOrRow(cells: readonly string[], line: number, next: readonly string[][]): Verdict {
    const [{ numeric }, isApart] = [this.layout, this.isApart(line)];
    const isOutOfPlace = (cell: string, j: number) => numeric[j] && isWord(bare(cell), this.options);
    if (isBlank(cells, 1)) {
      // Under a column of text, a lone word that heads nothing is a row of missing values.
      const heads = isApart && numeric.includes(true) && next.some((other) => !isBlank(other, 1));
      const isTitle = isOutOfPlace(cells[0], 0) || (heads && isWord(bare(cells[0]), this.options));
      return isTitle ? this.misshapen(cells.slice(0, 1)) : 'row';
    }
    const allWords = isApart && cells.some(isOutOfPlace) && cells.every((cell) => !isValue(bare(cell)));
    return allWords
      ? { kind: 'names', fault: 'has words where the numbers are', pattern: this.patternOf(cells) }
      : 'row';
  }

  private misshapen(cells: readonly string[]): Verdict {
    const fault = `has ${cells.length} ${cells.length === 1 ? 'cell' : 'cells'}, but the table has ${this.layout.names.length} columns`;
    const words = cells.map(bare).filter(Boolean);
    const isTitle = this.layout.delimiter === ' ' ? !isValue(words[0]) && !words.every(isValue) : words.length === 1;
    if (isTitle && !words.every(isValue))
      return { kind: 'title', fault, pattern: this.patternOf(cells).replace(/\d+/g, '*') };
    return { kind: words.some(isValue) ? 'ragged' : 'names', fault, pattern: this.patternOf(cells) };
  }

  private patternOf(cells: readonly string[]): string {
    const text = lineText(cells, this.layout.delimiter);
    return text.length > LONGEST_PATTERN ? `${text.slice(0, LONGEST_PATTERN)}*` : text;
  }
}
