// Products with a change of basis, in wide arithmetic. Its zeros are skipped, which saves a power of the width.

import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { Wide, type WideArray, wideArray } from '../base/wide.js';

/** Each row of `rows` times the transpose of a square `matrix`: with one row, the matrix times a vector. */
export function* timesRows(matrix: WideArray, rows: WideArray, size: number): Steps<WideArray> {
  const result = wideArray(rows.hi.length);
  const sum = new Wide();
  /** Where each run of entries that are not 0 starts, and where it ends. */
  const edges = new Int32Array(size + 1);
  yield* inTurn(size, size + (16 * rows.hi.length) / size, (i) => {
    const start = i * size;
    let count = 0;
    for (let j = 0; j <= size; j++)
      if (Number(j < size && matrix.hi[start + j] !== 0) !== count % 2) edges[count++] = j;
    for (let row = 0; row < rows.hi.length; row += size) {
      sum.set(0);
      for (let k = 0; k < count; k += 2)
        sum.addDot(matrix, start + edges[k], rows, row + edges[k], edges[k + 1] - edges[k]);
      sum.store(result, row + i);
    }
  });
  return result;
}
