import type { SecondMoments } from '../moments/second-moments.js';
import { STEP_WORK } from '../stepped.js';
import { inStretches, type Steps } from '../steps.js';

/** Correlated columns could take thousands, and the Newton steps that follow do not mind them. */
const MOST_SWEEPS = 30;

/** The weights of ‖w‖₁ and of ½‖w‖² beside half the mean squared residual. */
export interface Penalty {
  readonly l1: number;
  readonly l2: number;
}

/**
 * Cyclic coordinate descent on `terms`, which is [w, −1], until a sweep changes no coefficient's sign.
 * It visits the columns that are active or would gain at the start, and keeps only their `gradient` up to date.
 */
export function* descend(
  { matrix, size }: SecondMoments,
  terms: Float64Array,
  gradient: Float64Array,
  penalty: Penalty,
): Steps<void> {
  const { l1, l2 } = penalty;
  const entries = matrix.hi;
  const columns: number[] = [];
  for (let j = 0; j < size - 1; j++) if (terms[j] !== 0 || Math.abs(gradient[j]) > l1) columns.push(j);
  let settled = false;
  const visit = (start: number, end: number) => {
    for (let place = start; place < end; place++) {
      const j = columns[place];
      const row = j * size;
      const square = entries[row + j];
      const pull = square * terms[j] - gradient[j];
      const excess = Math.abs(pull) - l1;
      const after = excess > 0 && square > 0 ? (Math.sign(pull) * excess) / (square + l2) : 0;
      const step = after - terms[j];
      if (step === 0) continue;
      if (Math.sign(after) !== Math.sign(terms[j])) settled = false;
      terms[j] = after;
      for (let at = 0; at < columns.length; at++) gradient[columns[at]] += step * entries[row + columns[at]];
    }
  };
  for (let sweep = 0; !settled && sweep < MOST_SWEEPS; sweep++) {
    settled = true;
    yield* inStretches(columns.length, visit, Math.ceil(STEP_WORK / columns.length));
  }
}
