import type { Dataset } from '../input/dataset.js';
import { Stager } from '../input/stager.js';
import { withWorkspace } from '../simd/workspace.js';

/** Σ log(weight) over the `count` rows that count, which a weighted likelihood needs. */
export function logWeightOf(data: Dataset, count: number): number {
  const { weights } = data;
  if (!weights) return 0;
  return withWorkspace((space) => {
    const noneMissing = count === data.rows - data.zeroWeights && data.missing !== 'ignore';
    const stager = new Stager(space, noneMissing ? { ...data, x: weights, y: undefined } : data, 1);
    // Multiplying is cheaper than a logarithm for each row.
    let [sum, product] = [0, 1];
    stager.read(data.rows, (first, rows) => {
      const memory = space.f64;
      for (let at = stager.weights / 8 + first, end = at + rows; at < end; at++) {
        const next = product * memory[at];
        if (next > 1e-300 && next < 1e300) product = next;
        else [sum, product] = [sum + Math.log(product), memory[at]];
      }
    });
    return sum + Math.log(product);
  });
}
