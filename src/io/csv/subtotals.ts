// Rows that sum up others have numbers in every column, so only their labels give them away.
import { bare } from './cells.js';

const SUM = 'totals?|totale|totaal|sum|summe|somme|suma|gesamt|ergebnis';
/** Alone, or after a group's name as spreadsheets put it. "Population, total" and "Total Recall" are names. */
const TOTAL = new RegExp(`^(${SUM}|zwischensumme)$|[^,][ -](totals?|ergebnis)$|sub-?total|^totals? (for|of) `, 'i');
/** These are also levels of a category. */
const AVERAGE = /^(average|avg|mean|all|overall)$/i;
/** Rules out most cells in one quick test. */
const MAY_BE_LABEL = /tota|sum|somme|gesamt|ergebnis|average|avg|mean|all/i;

const labelIn = (cell: string) => bare(cell).replace(/:$/, '').trimEnd();

export const namesSummary = (cell: string) => TOTAL.test(labelIn(cell)) || AVERAGE.test(labelIn(cell));

/** A pattern for `skip` that matches the rows with this label, whichever group they sum up. */
export function summaryPattern(cells: readonly string[], column: number, delimiter: string): string {
  const label = bare(cells[column])
    .replace(/^.+(?=[ -](total|ergebnis))/i, '*')
    .replace(/(?<=^totals? (for|of) ).+/i, '*');
  return [...(column > 0 ? ['*'] : []), label, ...(column < cells.length - 1 ? ['*'] : [])].join(delimiter);
}

/** Finds a total wherever it stands, and an average among numbers or in the last rows alone. */
export class Summaries {
  /** The first column, and those of text. */
  private readonly columns: number[];
  /** Labels of averages that an ordinary row has followed. */
  private readonly levels = new Set<string>();
  private readonly sinceOrdinaryRow = new Map<string, number>();
  private hasOrdinaryRow = false;

  constructor(private readonly numeric: readonly boolean[]) {
    this.columns = [...numeric.keys()].filter((j) => j === 0 || !numeric[j]);
  }

  /** Takes each row in turn. Gives the column whose label makes it a summary, or −1. */
  labelColumn(cells: readonly string[], line: number): number {
    let average: string | undefined;
    for (const column of this.columns) {
      if (!MAY_BE_LABEL.test(cells[column])) continue;
      const label = labelIn(cells[column]);
      if (AVERAGE.test(label) && !this.numeric[column]) average ??= label;
      else if (namesSummary(label)) return column;
    }
    if (average === undefined || this.levels.has(average)) this.passOrdinary(cells);
    // A label that recurs is a level of a sorted file.
    else if (this.sinceOrdinaryRow.delete(average)) this.levels.add(average);
    else this.sinceOrdinaryRow.set(average, line);
    return -1;
  }

  /** At the end of the file, the lines of the averages that close it. */
  lastAverages(): number[] {
    return this.hasOrdinaryRow ? [...this.sinceOrdinaryRow.values()] : [];
  }

  private passOrdinary(cells: readonly string[]): void {
    this.hasOrdinaryRow = true;
    // A footnote has only its first cell, and may follow the averages.
    if (this.sinceOrdinaryRow.size === 0 || cells.slice(1).every((cell) => bare(cell) === '')) return;
    for (const label of this.sinceOrdinaryRow.keys()) this.levels.add(label);
    this.sinceOrdinaryRow.clear();
  }
}
