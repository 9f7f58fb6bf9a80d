import { roundUp } from '../../base/numbers.js';
import type { Steps } from '../../base/steps.js';
import { STEP_WORK } from '../../base/steps.js';
import { overRows, type PlainMatrix } from './plain-matrix.js';

/** Correlated columns could take thousands, and the Newton steps that follow do not mind them. */
const MOST_SWEEPS = 300;
/** A wrong sign costs a factorisation, which is worth more sweeps the more columns there are. */
const COLUMNS_PER_CALM_SWEEP = 32;

/** The weights of ‖w‖₁ and of ½‖w‖² beside half the mean squared residual. */
export interface Penalty {
  readonly l1: number;
  readonly l2: number;
  /** Whether no coefficient may be under 0. */
  readonly positive: boolean;
}

/** How much more than the penalty holds back the squares pull on a coefficient of 0, given their gradient. */
export function excessOf(gradient: number, { l1, positive }: Penalty): number {
  return (positive ? -gradient : Math.abs(gradient)) - l1;
}

/**
 * Cyclic coordinate descent on `terms`, which is [w, −1], until the coefficients' signs settle.
 * It visits the columns that are active or would gain at the start, and keeps only their `gradient` up to date.
 */
export function* descend(
  matrix: PlainMatrix,
  terms: Float64Array,
  gradient: Float64Array,
  penalty: Penalty,
): Steps<void> {
  const { l1, l2, positive } = penalty;
  const { space, kernels, size, address } = matrix;
  const columns: number[] = [];
  for (let j = 0; j < size - 1; j++) if (terms[j] !== 0 || excessOf(gradient[j], penalty) > 0) columns.push(j);
  const count = columns.length;
  const [products, rowBytes] = [matrix.scratch(count), roundUp(count, 2) * 8];
  const [ownTerms, ownGradient, ownColumns] = matrix.vectors;
  const memory = space.f64;
  new Int32Array(memory.buffer, ownColumns, count).set(columns);
  yield* overRows(count, (start, end) =>
    kernels.gather(address, size, ownColumns, count, products, rowBytes, start, end),
  );
  for (let i = 0; i < count; i++) {
    memory[ownTerms / 8 + i] = terms[columns[i]];
    memory[ownGradient / 8 + i] = gradient[columns[i]];
  }
  let calm = 0;
  const visit = (start: number, end: number) => {
    const moved = kernels.descend(
      products,
      rowBytes,
      count,
      ownTerms,
      ownGradient,
      l1,
      l2,
      Number(positive),
      start,
      end,
    );
    if (moved === Number.POSITIVE_INFINITY) calm = 0;
  };
  for (let sweep = 0; calm < count / COLUMNS_PER_CALM_SWEEP && sweep < Math.min(30 + count, MOST_SWEEPS); sweep++) {
    calm++;
    yield* overRows(count, visit);
    if (count * count > STEP_WORK / 8) yield;
  }
  for (let i = 0; i < count; i++) {
    terms[columns[i]] = memory[ownTerms / 8 + i];
    gradient[columns[i]] = memory[ownGradient / 8 + i];
  }
}

/**
 * The same on every column, until a sweep moves the fitted values by under `enough`. Returns whether that took less than
 * a factorisation would.
 */
export function* converge(
  matrix: PlainMatrix,
  terms: Float64Array,
  gradient: Float64Array,
  { l1, l2, positive }: Penalty,
  enough: number,
): Steps<boolean> {
  const { space, kernels, size, address } = matrix;
  const [ownTerms, ownGradient] = matrix.vectors;
  space.f64.set(terms, ownTerms / 8);
  space.f64.set(gradient, ownGradient / 8);
  let moved = Number.POSITIVE_INFINITY;
  const visit = (start: number, end: number) => {
    moved += kernels.descend(address, size * 8, size, ownTerms, ownGradient, l1, l2, Number(positive), start, end);
  };
  for (let sweep = 0; moved > enough * enough && sweep < 20 + size / 8; sweep++) {
    moved = 0;
    yield* overRows(size - 1, visit);
    if (size * size > STEP_WORK / 8) yield;
  }
  terms.set(space.f64.subarray(ownTerms / 8, ownTerms / 8 + size));
  gradient.set(space.f64.subarray(ownGradient / 8, ownGradient / 8 + size));
  return moved <= enough * enough;
}
