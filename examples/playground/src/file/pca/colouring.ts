// Sorts a column's cells into a few groups, each to have a colour.
import type { ColumnValues } from 'gramian/io';
import { digits } from '../../ui/format.ts';
import { isPresent } from '../rows.ts';

type Cell = ColumnValues[number];

export interface Colouring {
  readonly labels: string[];
  /** Whether the groups are ranges of a number, in order. */
  readonly ordered: boolean;
  /** A cell that is in no group gets `labels.length`. */
  groupOf(cell: Cell): number;
}

const MOST_LEVELS = 10;
const RANGES = 6;
/** The ranges are cut at the quantiles of about this many cells. */
const SORTED_CELLS = 20_000;

type Label = (value: number) => string;

function byLevel(counts: Map<Cell, number>, label: Label): Colouring {
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_LEVELS);
  const levels = commonest.map(([level]) => level as string | number).sort((a, b) => (a < b ? -1 : 1));
  const groups = new Map<Cell, number>(levels.map((level, group) => [level, group]));
  const labels = levels.map((level) => (typeof level === 'string' ? level : label(level)));
  return { labels, ordered: false, groupOf: (cell) => groups.get(cell) ?? levels.length };
}

/** Ranges with equally many rows, which a skewed column or an outlier cannot empty. */
function byRange(values: Float64Array, label: Label): Colouring {
  const stride = Math.ceil(values.length / SORTED_CELLS);
  const sorted = values.filter((_, row) => row % stride === 0).sort();
  const quantiles = Array.from({ length: RANGES }, (_, k) => sorted[Math.floor((k * sorted.length) / RANGES)]);
  const above = [...new Set(quantiles)].slice(1);
  // A column that is mostly its least value has no quantile above that.
  const cuts = above.length > 0 ? above : [sorted.find((value) => value > sorted[0]) ?? sorted[0]];
  const labels = cuts.map((cut, k) =>
    k + 1 < cuts.length ? `${label(cut)} to ${label(cuts[k + 1])}` : `${label(cut)} or more`,
  );
  return {
    labels: [`Under ${label(cuts[0])}`, ...labels],
    ordered: true,
    groupOf: (cell) => (isPresent(cell) ? cuts.findLastIndex((cut) => cut <= (cell as number)) + 1 : cuts.length + 1),
  };
}

export function colouringOf(batches: readonly ColumnValues[], isDate: boolean): Colouring {
  const label: Label = (value) =>
    isDate ? new Date(value).toISOString().replace(/(T00:00)?:00\.000Z|\.000Z/, '') : String(Number(digits(value, 6)));
  const isText = batches.some(Array.isArray);
  const counts = new Map<Cell, number>();
  for (const cells of batches) {
    for (const cell of cells) if (isPresent(cell)) counts.set(cell, (counts.get(cell) ?? 0) + 1);
    if (isText || counts.size <= MOST_LEVELS) continue;
    return byRange(Float64Array.from(batches.flatMap((cells) => [...cells].filter(isPresent)) as number[]), label);
  }
  return byLevel(counts, label);
}
