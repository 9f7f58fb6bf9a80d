// Clustered errors come after the fit, so it is the fit's rows that must leave out those with no cluster.
import type { FileTable } from '../io/table.js';
import { isMissing } from '../rows/categories.js';

/** The table with every value missing from the rows that lack `label`, which is read even if it is not selected. */
export function needingLabel(table: FileTable, label: string, hidden = false): FileTable {
  async function* open() {
    for await (const batch of table()) {
      const { [label]: labels = [], ...others } = batch;
      const gaps = [...labels.keys()].filter((row) => isMissing(labels[row]));
      for (const cells of Object.values(others))
        for (const row of gaps) cells[row] = Array.isArray(cells) ? null : Number.NaN;
      yield hidden ? others : batch;
    }
  }
  const select: FileTable['select'] = ({ columns, exclude = [], spellings = [], categories }) => {
    const chosen = table.select({
      columns: columns && [...new Set([...columns, label])],
      exclude: exclude.filter((name) => name !== label),
      spellings: [...spellings, label],
      categories,
    });
    return needingLabel(chosen, label, hidden || exclude.includes(label) || columns?.includes(label) === false);
  };
  return Object.assign(open, table, { select });
}
