// Sums by the levels of categories, in wide numbers whose low parts lie `lo` bytes after their high ones.
import { foldWide } from './slices';
import { productError, storeWide, sumError } from './wide';

/** Rows that a level adds up in float64 before its sums move to its wide totals. */
const RUN_ROWS: f64 = 32;

@inline
function addWide(at: usize, lo: usize, term: v128, termLo: v128): void {
  const before = v128.load(at), sum = f64x2.add(before, term);
  storeWide(at, at + lo, sum, f64x2.add(sumError(before, term, sum), f64x2.add(v128.load(at + lo), termLo)));
}

@inline
function addOne(at: usize, lo: usize, term: f64): void {
  const before = load<f64>(at), sum = before + term, part = sum - before;
  const small = before - (sum - part) + (term - part) + load<f64>(at + lo), large = sum + small;
  store<f64>(at, large);
  store<f64>(at + lo, small - (large - sum));
}

/**
 * Adds each row's numbers, less their shifts and times its weight, to the sums of each of its levels, and its weight to
 * the sum of each pair of them. With `exact`, those products are not rounded.
 * `numbers` has an address and a row's bytes for each, as i32, and they are an even count. `categories` has, as i32, the
 * place of its code in a row of x, the address of its levels' recent sums, its levels, and the address of its pairs' sums.
 * A level's sums are its numbers, its count and a spare, and their totals lie `hi` bytes on. A category's pairs have a
 * row for each of its levels, with a total for each level of every earlier category.
 */
export function levelSums(
  x: usize, xRow: usize, weights: usize, weightScale: f64, rows: i32, numbers: usize, count: i32, shifts: usize,
  categories: usize, categoryCount: i32, exact: bool, scratch: usize, hi: usize, lo: usize,
): void {
  const span = <usize>count * 8, zero = f64x2.splat(0), errors = scratch + span, seen = errors + span;
  for (let row: usize = 0; row < <usize>rows; row++, x += xRow) {
    const weight = weights ? load<f64>(weights + row * 8) * weightScale : 1, both = f64x2.splat(weight);
    for (let at: usize = 0; at < span; at += 16) {
      const source = numbers + at, shift = v128.load(shifts + at);
      const first = v128.load64_zero(load<usize>(source) + row * load<usize>(source, 4));
      const values = v128.load64_lane(load<usize>(source, 8) + row * load<usize>(source, 12), first, 1);
      const shifted = f64x2.sub(values, shift), term = f64x2.mul(shifted, both);
      v128.store(scratch + at, term);
      if (exact) v128.store(errors + at, productError(shifted, sumError(values, f64x2.neg(shift), shifted), both, zero, term));
    }
    let earlier: usize = 0;
    for (let c: usize = 0, record = categories; c < <usize>categoryCount; c++, record += 16) {
      // A code that is NaN counts as the first level, and is found by the sums of the codes themselves.
      const level = <usize><i32>load<f64>(x + load<usize>(record)), sums = load<usize>(record, 4) + level * (span + 16);
      if (exact) for (let at: usize = 0; at < span; at += 16) addWide(sums + hi + at, lo, v128.load(scratch + at), v128.load(errors + at));
      else for (let at: usize = 0; at < span; at += 16) v128.store(sums + at, f64x2.add(v128.load(sums + at), v128.load(scratch + at)));
      const recent = load<f64>(sums + span) + 1;
      store<f64>(sums + span, recent);
      if (recent === RUN_ROWS) inline.always(foldWide(sums, hi, hi + lo, 0, 1, count + 2, 0));
      const pairs = load<usize>(record, 12) + level * earlier * 8;
      for (let before: usize = 0; before < c; before++) addOne(pairs + load<usize>(seen + before * 4), lo, weight);
      store<usize>(seen + c * 4, (earlier + level) * 8);
      earlier += load<usize>(record, 8);
    }
  }
}
