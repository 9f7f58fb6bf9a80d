// Kernels of the penalised fits. Each takes rows `start` to `end` of a square, row-major matrix.
// Loops may run one entry past the end of a vector.
import { addScaled, mix } from './factor';

/** Adds each row of a matrix, times its factor, to `sums`. Rows whose factor is 0 cost nothing. */
export function addRows(matrix: usize, size: i32, factors: usize, sums: usize, start: i32, end: i32): void {
  const rowBytes = <usize>size * 8;
  // Two rows at a time make half the passes over the sums.
  let waiting: usize = 0, waitingFactor: f64 = 0;
  for (let i = start; i < end; i++) {
    const row = matrix + <usize>i * rowBytes, factor = load<f64>(factors + <usize>i * 8);
    if (factor === 0) continue;
    if (!waiting) {
      waiting = row;
      waitingFactor = factor;
      continue;
    }
    const first = f64x2.splat(waitingFactor), second = f64x2.splat(factor);
    for (let at: usize = 0; at < rowBytes; at += 16) {
      v128.store(sums + at, f64x2.add(v128.load(sums + at), mix(first, v128.load(waiting + at), second, v128.load(row + at))));
    }
    waiting = 0;
  }
  if (waiting) addScaled(sums, waiting, waitingFactor, size);
}

/** Copies the part of a matrix on `count` of its `columns`, which are 32-bit integers, to rows of `toRow` bytes. */
export function gather(matrix: usize, size: i32, columns: usize, count: i32, to: usize, toRow: usize, start: i32, end: i32): void {
  for (let i = start; i < end; i++) {
    const from = matrix + <usize>load<i32>(columns + <usize>i * 4) * <usize>size * 8, row = to + <usize>i * toRow;
    store<f64>(row + toRow - 8, 0);
    for (let j: usize = 0; j < <usize>count; j++) store<f64>(row + j * 8, load<f64>(from + <usize>load<i32>(columns + j * 4) * 8));
  }
}

/**
 * Coordinate descent on `count` coefficients, whose products are the rows of `matrix`.
 * Keeps their `gradient` up to date. Returns the sum of the steps' squares, each times its diagonal entry, or infinity if
 * any changed a sign.
 */
export function descend(
  matrix: usize, rowBytes: usize, count: i32, terms: usize, gradient: usize, l1: f64, l2: f64, positive: bool, start: i32, end: i32,
): f64 {
  let moved: f64 = 0;
  for (let j = start; j < end; j++) {
    const row = matrix + <usize>j * rowBytes, at = <usize>j * 8;
    const square = load<f64>(row + at), before = load<f64>(terms + at);
    const pull = square * before - load<f64>(gradient + at), excess = (positive ? pull : abs(pull)) - l1;
    const after = excess > 0 && square > 0 ? copysign(excess, pull) / (square + l2) : 0;
    if (after === before) continue;
    const keepsSign = (after > 0) === (before > 0) && (after < 0) === (before < 0);
    moved += keepsSign ? square * (after - before) * (after - before) : Infinity;
    store<f64>(terms + at, after);
    addScaled(gradient, row, after - before, count);
  }
  return moved;
}
