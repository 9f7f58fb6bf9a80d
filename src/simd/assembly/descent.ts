// The entry of the elastic net's module.
import { addScaled } from './factor';

/**
 * Coordinate descent on coefficients `start` to `end` of `count`, whose products are the rows of `matrix`.
 * Keeps their `gradient` up to date, and returns whether any changed its sign.
 */
export function descend(
  matrix: usize, rowBytes: usize, count: i32, terms: usize, gradient: usize, l1: f64, l2: f64, start: i32, end: i32,
): bool {
  let changed = false;
  for (let j = start; j < end; j++) {
    const row = matrix + <usize>j * rowBytes, at = <usize>j * 8;
    const square = load<f64>(row + at), before = load<f64>(terms + at);
    const pull = square * before - load<f64>(gradient + at), excess = abs(pull) - l1;
    const after = excess > 0 && square > 0 ? copysign(excess, pull) / (square + l2) : 0;
    if (after === before) continue;
    if ((after > 0) !== (before > 0) || (after < 0) !== (before < 0)) changed = true;
    store<f64>(terms + at, after);
    addScaled(gradient, row, after - before, count);
  }
  return changed;
}
