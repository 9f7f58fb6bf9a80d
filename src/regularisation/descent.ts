import type { SecondMoments } from '../moments/second-moments.js';
import { widen } from '../wide/wide.js';
import { timesSparse } from './point.js';

/** Correlated columns could take thousands, and the Newton steps that follow do not mind them. */
const MOST_SWEEPS = 30;

/** The weights of ‖w‖₁ and of ½‖w‖² beside half the mean squared residual. */
export interface Penalty {
  readonly l1: number;
  readonly l2: number;
}

/** Cyclic coordinate descent on `terms`, which is [w, −1], until a sweep changes no coefficient's sign. */
export function descend({ matrix, size }: SecondMoments, terms: Float64Array, { l1, l2 }: Penalty): void {
  const entries = matrix.hi;
  const gradient = timesSparse(matrix, widen(terms), false).hi;
  for (let sweep = 0, settled = false; !settled && sweep < MOST_SWEEPS; sweep++) {
    settled = true;
    for (let j = 0, row = 0; j < size - 1; j++, row += size) {
      const [square, before] = [entries[row + j], terms[j]];
      const pull = square * before - gradient[j];
      const excess = Math.abs(pull) - l1;
      const after = excess > 0 && square > 0 ? (Math.sign(pull) * excess) / (square + l2) : 0;
      if (after === before) continue;
      if (Math.sign(after) !== Math.sign(before)) settled = false;
      terms[j] = after;
      const step = after - before;
      for (let i = 0; i < size; i++) gradient[i] += step * entries[row + i];
    }
  }
}
