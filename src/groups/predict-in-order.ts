// Models with no basis need one dot product a row, which costs far less than sorting the rows by key.
import type { LinearMap } from '../backend/linear-map.js';
import type { Table } from '../input/table.js';
import { EPSILON_64, relative } from '../numbers.js';
import { inStretches, type Steps } from '../steps.js';

const BLOCK_VALUES = 4096;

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
  const targets = values.length / x.rows;
  const blockRows = Math.ceil(BLOCK_VALUES / cols);
  const block = new Float64Array(blockRows * cols);
  let worst = 0;
  const predict = (start: number, end: number) => {
    x.copyRows(start, end - start, block, 0);
    for (let row = start, from = 0; row < end; row++, from += cols) {
      const map = codes[row] < 0 ? undefined : maps[codes[row]];
      if (!map) continue;
      const { shift, offset, yardstick } = map;
      const vectors = map.vectors.hi;
      for (let target = 0, at = 0; target < targets; target++, at += cols + 1) {
        let sum = vectors[at + cols];
        let size = Math.abs(sum);
        for (let j = 0; j < cols; j++) {
          const term = (block[from + j] - shift[j]) * vectors[at + j];
          sum += term;
          size += Math.abs(term);
        }
        values[row * targets + target] = sum + offset[target];
        worst = Math.max(worst, relative(size, yardstick[target]));
      }
    }
  };
  yield* inStretches(x.rows, predict, blockRows);
  // A term has three roundings, that of its coefficient among them, and the sum one for each term.
  return (cols + 3) * EPSILON_64 * worst;
}
