// Models with no basis need one dot product a row, which costs far less than sorting the rows by key.
import type { LinearMap } from '../apply/linear-map.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import { inStretches, inTurn, type Steps } from '../base/steps.js';
import type { Table } from '../rows/table.js';

export const BLOCK_VALUES = 4096;

/**
 * Each map as one record: its shift, and then for each target its vector, offset and yardstick. A row then finds its
 * model in one place, where the map's own arrays lie all over the heap. A code with no map starts at −1.
 */
export function* recordsOf(maps: readonly (LinearMap | undefined)[], cols: number, targets: number) {
  const size = cols + targets * (cols + 3);
  const [records, starts] = [new Float64Array(maps.filter(Boolean).length * size), new Int32Array(maps.length)];
  let at = 0;
  yield* inTurn(maps.length, 8 * size, (code) => {
    const map = maps[code];
    starts[code] = map ? at : -1;
    if (!map) return;
    for (let j = 0; j < cols; j++) records[at++] = map.shift[j];
    for (let target = 0; target < targets; target++) {
      for (let j = 0; j <= cols; j++) records[at++] = map.vectors.hi[target * (cols + 1) + j];
      records[at++] = map.offset[target];
      records[at++] = map.yardstick[target];
    }
  });
  return { records, starts };
}

/** Returns the largest sum of the sizes of a row's terms, over its yardstick. */
function predictBlock(
  block: Float64Array,
  cols: number,
  records: Float64Array,
  starts: Int32Array,
  codes: Int32Array,
  values: Float64Array,
  targets: number,
): number {
  let most = 0;
  for (let row = 0, from = 0; row < codes.length; row++, from += cols) {
    const shift = codes[row] < 0 ? -1 : starts[codes[row]];
    if (shift < 0) continue;
    for (let target = 0, at = shift + cols; target < targets; target++, at += cols + 3) {
      let sum = records[at + cols];
      let size = Math.abs(sum);
      for (let j = 0; j < cols; j++) {
        const term = (block[from + j] - records[shift + j]) * records[at + j];
        sum += term;
        size += Math.abs(term);
      }
      values[row * targets + target] = sum + records[at + cols + 1];
      if (!(size <= most * records[at + cols + 2])) most = Math.max(most, relative(size, records[at + cols + 2]));
    }
  }
  return most;
}

/**
 * Writes each row's values under the map of its code, if it has one. Returns a bound on their error, which is infinite
 * if a value is not finite.
 */
export function* predictInOrder(
  maps: readonly (LinearMap | undefined)[],
  x: Table,
  codes: Int32Array,
  values: Float64Array,
): Steps<number> {
  const { cols } = x;
  const targets = x.rows && values.length / x.rows;
  const { records, starts } = yield* recordsOf(maps, cols, targets);
  const blockRows = Math.ceil(BLOCK_VALUES / cols);
  const block = new Float64Array(blockRows * cols);
  let worst = 0;
  const predict = (start: number, end: number) => {
    x.copyRows(start, end - start, block, 0);
    worst = Math.max(
      worst,
      predictBlock(block, cols, records, starts, codes.subarray(start, end), values.subarray(start * targets), targets),
    );
  };
  yield* inStretches(x.rows, predict, blockRows);
  // A term has three roundings, that of its coefficient among them, and the sum one for each term.
  return (cols + 3) * EPSILON_64 * worst;
}
