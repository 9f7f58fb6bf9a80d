// Products with a change of basis, in wide arithmetic. Its zeros are skipped, which saves a power of the width.

import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { Wide, type WideArray, wideArray } from '../base/wide.js';

/** Each row of `rows` times the transpose of a square `matrix`: with one row, the matrix times a vector. */
export function* timesRows(matrix: WideArray, rows: WideArray, size: number): Steps<WideArray> {
  const result = wideArray(rows.hi.length);
  const sum = new Wide();
  const used = new Int32Array(size);
  yield* inTurn(size, size + (16 * rows.hi.length) / size, (i) => {
    const start = i * size;
    let count = 0;
    for (let j = 0; j < size; j++) if (matrix.hi[start + j] !== 0) used[count++] = j;
    for (let row = 0; row < rows.hi.length; row += size) {
      sum.set(0);
      for (let k = 0; k < count; k++) {
        const j = used[k];
        sum.addProduct(matrix.hi[start + j], matrix.lo[start + j], rows.hi[row + j], rows.lo[row + j]);
      }
      sum.store(result, row + i);
    }
  });
  return result;
}
