// What each column of a CSV holds, judged by the first records.
import { chooseColumns } from '../choose.js';
import type { ReaderOptions } from '../piece.js';
import { bare, type FileMark, holdsValues, isMissingNumber, spellingsOf, textReader, ValueReader } from './cells.js';
import type { CsvColumn } from './gather.js';
import type { Layout } from './layout.js';
import { commonMark } from './numbers.js';
import type { Records } from './records.js';

/** Cells of a column that it is judged by. */
const JUDGED_CELLS = 256;

const hasMark = (cell: string) => cell.includes('.') || cell.includes(',');

function spreadOut<Item>(items: readonly Item[]): Item[] {
  const stride = Math.ceil(items.length / JUDGED_CELLS);
  return items.filter((_, row) => row % stride === 0);
}

export function planColumns(file: string, layout: Layout, { rows }: Records, options: ReaderOptions) {
  const spread = spreadOut(rows);
  const judged = (column: number) => {
    const present = (some: typeof rows) =>
      some.map((cells) => bare(cells[column])).filter((cell) => !isMissingNumber(cell, options));
    const cells = present(spread);
    // A column that is mostly missing is searched for its values.
    return 2 * cells.length > spread.length ? cells : spreadOut(present(rows));
  };
  const allNames = layout.names.map((name, column) => name || `x${column}`);
  const firstNamed = layout.names.findIndex(Boolean);
  // Columns before the first name are a saved row index. An empty one with no name comes from a trailing delimiter.
  const holdsData = (j: number) => layout.names[j] !== '' || (j >= firstNamed && rows.some((cells) => bare(cells[j])));
  const choice = chooseColumns(file, allNames, options, holdsData);

  let suggested: FileMark | undefined;
  function fileMark(): FileMark {
    if (suggested) return suggested;
    const marked = allNames.map((_, column) => (rows.some((cells) => hasMark(cells[column])) ? judged(column) : []));
    const shown = commonMark(marked.flatMap(spellingsOf));
    // Semicolons are what spreadsheets write where the comma is taken.
    const usual = layout.delimiter === ';' ? ',' : '.';
    // Another column's "1,2" may be a list, and its 1.2 a version, so the delimiter has to agree.
    suggested = { mark: shown ?? (usual === '.' ? usual : undefined), sure: shown === usual };
    return suggested;
  }
  const text = textReader(options);
  const columns = choice.chosen.map(({ position, name, asText, isCopy }): CsvColumn => {
    if (asText) return { position, name, reader: isCopy ? bare : text };
    const cells = judged(position);
    const reader = holdsValues(cells, options) ? new ValueReader(cells, fileMark, options) : text;
    return { position, name, reader, undecided: cells.length === 0 };
  });
  return { choice, columns };
}
