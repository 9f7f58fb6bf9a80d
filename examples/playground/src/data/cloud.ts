// Points in a form that can be drawn: themselves if they are few, and otherwise their counts on a grid.
export type Range = [least: number, greatest: number];

export interface Series {
  readonly x: Float64Array;
  readonly y: Float64Array;
  /** Picks the dots' colour. */
  readonly group?: number;
}

/** Row 0 is at the top. */
export interface Density {
  readonly counts: Uint32Array;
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
  for (const { x, y } of series) {
    for (let i = 0; i < x.length; i++) {
      const col = (x[i] - left) * perX;
      const row = (top - y[i]) * perY;
      if (col >= 0 && col < cols && row >= 0 && row < rows) counts[(row | 0) * cols + (col | 0)]++;
    }
  }
  return { counts, cols, rows };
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
  const dots = series.flatMap(({ group = 0, ...each }) => Array.from(each.x, (x, i) => ({ x, y: each.y[i], group })));
  return { x, y, count, dots };
}
