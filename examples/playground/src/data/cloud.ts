// Points in a form that can be drawn: themselves if they are few, and otherwise their counts on a grid.
import { Random } from './random.ts';

export type Range = [least: number, greatest: number];

export interface Series {
  readonly x: Float64Array;
  readonly y: Float64Array;
  /** Picks the dots' colour. */
  readonly group?: number;
  /** Picks each point's own colour, in a density too. */
  readonly groups?: Uint8Array;
}

/** Row 0 is at the top. */
export interface Density {
  readonly counts: Uint32Array;
  /** The group of one of each cell's points, drawn at random so that the order of the rows favours none. */
  readonly groups?: Uint8Array;
  readonly cols: number;
  readonly rows: number;
}

export interface Cloud {
  readonly x: Range;
  readonly y: Range;
  readonly count: number;
  readonly dots?: { x: number; y: number; group: number }[];
  readonly density?: Density;
}

export const MOST_DOTS = 2000;

/** From the least value to the greatest, with a margin on each side. */
export function rangeOf(arrays: readonly Float64Array[], margin = 0.03): Range {
  let [least, greatest] = [Infinity, -Infinity];
  for (const values of arrays) {
    for (let i = 0; i < values.length; i++) {
      if (values[i] < least) least = values[i];
      if (values[i] > greatest) greatest = values[i];
    }
  }
  const extra = greatest > least ? margin * (greatest - least) : Math.abs(least) / 10 || 1;
  return [least - extra, greatest + extra];
}

function densityOf(series: readonly Series[], [left, right]: Range, [bottom, top]: Range, cols: number): Density {
  const rows = cols >> 1;
  const counts = new Uint32Array(cols * rows);
  const [perX, perY] = [cols / (right - left), rows / (top - bottom)];
  const drawn = series.some(({ groups }) => groups) ? new Uint8Array(cols * rows) : undefined;
  const random = new Random(1);
  for (const { x, y, groups } of series) {
    for (let i = 0; i < x.length; i++) {
      const col = (x[i] - left) * perX;
      const row = (top - y[i]) * perY;
      if (!(col >= 0 && col < cols && row >= 0 && row < rows)) continue;
      const cell = (row | 0) * cols + (col | 0);
      counts[cell]++;
      if (drawn && groups && random.uniform() * counts[cell] < 1) drawn[cell] = groups[i];
    }
  }
  return { counts, groups: drawn, cols, rows };
}

export function toCloud(
  series: readonly Series[],
  { x = rangeOf(series.map((each) => each.x)), y = rangeOf(series.map((each) => each.y)), mostCols = 720 } = {},
): Cloud {
  const count = series.reduce((sum, each) => sum + each.x.length, 0);
  if (count > MOST_DOTS) {
    const cols = Math.round(Math.min(300 + Math.sqrt(count) / 3, mostCols));
    return { x, y, count, density: densityOf(series, x, y, cols) };
  }
  const dots = series.flatMap(({ x, y, group = 0, groups }) =>
    Array.from(x, (x, i) => ({ x, y: y[i], group: groups?.[i] ?? group })),
  );
  return { x, y, count, dots };
}
