// Checks and rearrangements of staged float64 rows.
import { productError } from './wide';

export function allFinite(values: usize, count: i32): bool {
  // x − x is +0 for a finite x and NaN otherwise.
  let bits = i64x2.splat(0);
  const end = values + <usize>count * 8;
  for (; values + 32 <= end; values += 32) {
    const first = v128.load(values), second = v128.load(values, 16);
    bits = v128.or(bits, v128.or(f64x2.sub(first, first), f64x2.sub(second, second)));
  }
  for (; values < end; values += 8) if (!isFinite(load<f64>(values))) return false;
  return !v128.any_true(bits);
}

/** Widens the pair (least, greatest) at `range` to cover the values. */
export function widenRange(values: usize, count: i32, range: usize): void {
  let least = load<f64>(range), greatest = load<f64>(range, 8);
  for (const end = values + <usize>count * 8; values < end; values += 8) {
    const value = load<f64>(values);
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  store<f64>(range, least);
  store<f64>(range, greatest, 8);
}

export function copyColumns(from: usize, fromRow: usize, to: usize, toRow: usize, rows: i32, cols: i32): void {
  for (let offset: usize = 0; offset < <usize>cols * 8; offset += 8) {
    let source = from + offset, target = to + offset;
    for (let row = 0; row < rows; row++, source += fromRow, target += toRow) store<u64>(target, load<u64>(source));
  }
}

/** Writes √(weight·scale), with its low part where `lo` is not 0. */
export function squareRoots(weights: usize, count: i32, scale: f64, hi: usize, lo: usize): void {
  const zero = f64x2.splat(0);
  for (let offset: usize = 0; offset < <usize>count * 8; offset += 16) {
    const weight = f64x2.mul(v128.load(weights + offset), f64x2.splat(scale));
    const root = f64x2.sqrt(weight);
    v128.store(hi + offset, root);
    if (!lo) continue;
    const square = f64x2.mul(root, root);
    const missed = f64x2.sub(f64x2.sub(weight, square), productError(root, zero, root, zero, square));
    v128.store(lo + offset, v128.and(f64x2.div(missed, f64x2.add(root, root)), f64x2.gt(root, zero)));
  }
}
