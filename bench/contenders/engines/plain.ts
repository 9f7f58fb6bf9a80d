import { zeros } from '../../linalg/dense.ts';
import { addBlockProduct, BLOCK_ROWS, multiplyTransposed, timesGram } from '../../linalg/products.ts';
import type { Engine } from './engine.ts';

/** No library: float64 loops over 4×4 register tiles. */
export const plainEngine: Engine = {
  blockRows: (rows) => Math.min(BLOCK_ROWS, rows),
  block(rows, width) {
    const block = zeros(rows, width);
    return { data: block.data, addGramTo: (total) => addBlockProduct(block, block, total) };
  },
  hold(rows, cols, fill) {
    const x = zeros(rows, cols);
    fill(x.data);
    return { project: (w) => multiplyTransposed(x, w).data, timesGram: (w) => timesGram(w, x).data };
  },
};
