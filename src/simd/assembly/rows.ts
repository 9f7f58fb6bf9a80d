// Checks and rearrangements of staged float64 rows.
import { laneSum, productError } from './wide';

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

/** Turns float32 values into float64, in fours. They may lie in the second half of the room for the result, or beyond it. */
export function promote(from: usize, count: i32, to: usize): void {
  for (const end = to + <usize>count * 8; to < end; from += 16, to += 32) {
    const first = v128.load64_zero(from), second = v128.load64_zero(from, 8);
    v128.store(to, f64x2.promote_low_f32x4(first));
    v128.store(to, f64x2.promote_low_f32x4(second), 16);
  }
}

/** Widens the pair (least, greatest) at `range` to cover the values. Returns false if one may not be finite. */
export function widenRange(values: usize, count: i32, range: usize): bool {
  let least = v128.load64_splat(range), greatest = v128.load64_splat(range, 8), sum = f64x2.splat(0);
  const end = values + <usize>count * 8;
  for (; values + 32 <= end; values += 32) {
    const first = v128.load(values), second = v128.load(values, 16);
    least = f64x2.pmin(least, f64x2.pmin(first, second));
    greatest = f64x2.pmax(greatest, f64x2.pmax(first, second));
    sum = f64x2.add(sum, f64x2.add(first, second));
  }
  for (; values < end; values += 8) {
    least = f64x2.pmin(least, v128.load64_splat(values));
    greatest = f64x2.pmax(greatest, v128.load64_splat(values));
    sum = f64x2.add(sum, v128.load64_splat(values));
  }
  store<f64>(range, min(f64x2.extract_lane(least, 0), f64x2.extract_lane(least, 1)));
  store<f64>(range, max(f64x2.extract_lane(greatest, 0), f64x2.extract_lane(greatest, 1)), 8);
  return isFinite(laneSum(sum));
}

@inline
function subtractFrom(at: usize, sums: v128, last: usize, lastWeight: f64): void {
  store<f64>(at, load<f64>(at) - (laneSum(sums) + load<f64>(last) * lastWeight));
}

/** Takes x·w from a column, for each row of x. Rows are handled in fours, so up to three more may be touched. */
export function subtractProducts(x: usize, xRow: usize, cols: i32, w: usize, column: usize, columnRow: usize, rows: i32): void {
  const paired = <usize>(cols & ~1) * 8, last = <usize>(cols - 1) * 8, lastWeight = cols & 1 ? load<f64>(w + last) : 0;
  for (let row = 0; row < rows; row += 4, x += 4 * xRow, column += 4 * columnRow) {
    let sum0 = f64x2.splat(0), sum1 = sum0, sum2 = sum0, sum3 = sum0;
    for (let at = x, weight = w; at < x + paired; at += 16, weight += 16) {
      const weights = v128.load(weight);
      sum0 = f64x2.add(sum0, f64x2.mul(weights, v128.load(at)));
      sum1 = f64x2.add(sum1, f64x2.mul(weights, v128.load(at + xRow)));
      sum2 = f64x2.add(sum2, f64x2.mul(weights, v128.load(at + 2 * xRow)));
      sum3 = f64x2.add(sum3, f64x2.mul(weights, v128.load(at + 3 * xRow)));
    }
    subtractFrom(column, sum0, x + last, lastWeight);
    subtractFrom(column + columnRow, sum1, x + xRow + last, lastWeight);
    subtractFrom(column + 2 * columnRow, sum2, x + 2 * xRow + last, lastWeight);
    subtractFrom(column + 3 * columnRow, sum3, x + 3 * xRow + last, lastWeight);
  }
}

export function copyColumns(from: usize, fromRow: usize, to: usize, toRow: usize, rows: i32, cols: i32): void {
  for (let offset: usize = 0; offset < <usize>cols * 8; offset += 8) {
    let source = from + offset, target = to + offset;
    for (let row = 0; row < rows; row++, source += fromRow, target += toRow) store<u64>(target, load<u64>(source));
  }
}

/** Writes rows of scores times `gains` plus `offsets` end to end, and adds their squares to `squares`. It may write one value more. */
export function finishScores(from: usize, fromRow: usize, rows: i32, cols: i32, gains: usize, offsets: usize, squares: usize, to: usize): void {
  const toRow = <usize>cols * 8;
  for (let row = 0; row < rows; row++, from += fromRow, to += toRow) {
    for (let at: usize = 0; at < toRow; at += 16) {
      const scores = v128.load(from + at);
      v128.store(squares + at, f64x2.add(v128.load(squares + at), f64x2.mul(scores, scores)));
      v128.store(to + at, f64x2.add(f64x2.mul(scores, v128.load(gains + at)), v128.load(offsets + at)));
    }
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

/** Replaces each value by the byte, signed or not, whose quotient by `divisor` it is. Returns false if one has none. */
export function toBytes(values: usize, count: i32, divisor: f64): bool {
  const divisors = f64x2.splat(divisor), rounder = f64x2.splat(6755399441055744);
  let exact = i64x2.splat(-1);
  if (count & 1) store<f64>(values + <usize>count * 8, 0);
  for (const end = values + <usize>count * 8; values < end; values += 16) {
    const value = v128.load(values), whole = f64x2.sub(f64x2.add(f64x2.mul(value, divisors), rounder), rounder);
    const byte = f64x2.pmin(f64x2.pmax(whole, f64x2.splat(-128)), f64x2.splat(255));
    exact = v128.and(exact, f64x2.eq(f64x2.div(byte, divisors), value));
    v128.store(values, byte);
  }
  return i64x2.all_true(exact);
}
