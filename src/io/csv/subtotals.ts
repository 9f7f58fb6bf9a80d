// Rows that sum up others have numbers in every column, so only their labels give them away.
import { bare, isValue } from './cells.js';
import { doubtfulLines, type Records } from './records.js';

const SUM = 'totals?|totale|totaal|sum|summe|somme|suma|gesamt|ergebnis';
/** Alone, or after a group's name as spreadsheets put it. "Population, total" and "Total Recall" are names. */
const TOTAL = new RegExp(`^(${SUM}|zwischensumme)$|[^,][ -](totals?|ergebnis)$|sub-?total|^totals? (for|of) `, 'i');
/** These are also levels of a category. */
const AVERAGE = /^(average|avg|mean|all|overall)$/i;
/** Rules out most cells in one quick test. */
const MAY_BE_LABEL = /tota|sum|somme|gesamt|ergebnis|average|avg|mean|all/i;
const MOST_LISTED = 20;

const labelIn = (cell: string) => bare(cell).replace(/\s*:$/, '');

export const namesSummary = (cell: string) => TOTAL.test(labelIn(cell)) || AVERAGE.test(labelIn(cell));

/** Refuses a total wherever it stands, and an average among numbers or in the last rows alone. */
export class SubtotalGuard {
  /** The first column, and those whose first row has no value. */
  private readonly columns: number[];
  private readonly numberedRows: boolean;
  /** Labels of averages that an ordinary row has followed. */
  private readonly levels = new Set<string>();
  private readonly sinceOrdinaryRow = new Map<string, number>();
  private hasOrdinaryRow = false;

  constructor(
    private readonly file: string,
    firstRow: readonly string[] = [],
  ) {
    const texts = [...firstRow.keys()].filter((j) => !isValue(bare(firstRow[j])));
    this.numberedRows = texts[0] !== 0;
    this.columns = [...new Set([0, ...texts])];
  }

  check({ rows, lines }: Records): void {
    const totals: number[] = [];
    for (let row = 0; row < rows.length; row++) {
      const cells = rows[row];
      let average: string | undefined;
      for (const column of this.columns) {
        if (!MAY_BE_LABEL.test(cells[column])) continue;
        const label = labelIn(cells[column]);
        if (AVERAGE.test(label) && !(column === 0 && this.numberedRows)) average ??= label;
        else if (namesSummary(label) && totals.at(-1) !== lines[row]) totals.push(lines[row]);
      }
      if (average === undefined || this.levels.has(average)) this.passOrdinary(cells);
      // A label that recurs is a level of a sorted file.
      else if (this.sinceOrdinaryRow.delete(average)) this.levels.add(average);
      else this.sinceOrdinaryRow.set(average, lines[row]);
    }
    this.refuse(totals);
  }

  finish(): void {
    if (this.hasOrdinaryRow) this.refuse([...this.sinceOrdinaryRow.values()]);
  }

  private passOrdinary(cells: readonly string[]): void {
    this.hasOrdinaryRow = true;
    // A footnote has only its first cell, and may follow the averages.
    if (this.sinceOrdinaryRow.size === 0 || cells.slice(1).every((cell) => bare(cell) === '')) return;
    for (const label of this.sinceOrdinaryRow.keys()) this.levels.add(label);
    this.sinceOrdinaryRow.clear();
  }

  private refuse(lines: readonly number[]): void {
    if (lines.length > 0) throw doubtfulLines(this.file, lines.slice(0, MOST_LISTED), 'a summary of other rows');
  }
}
