// Sums by the levels of categories, in wide numbers. A sum is its high part and then its low one.
import { productError, sumError } from './wide';

@inline
function addWide(at: usize, term: v128, termLo: v128): void {
  const before = v128.load(at), sum = f64x2.add(before, term);
  const small = f64x2.add(sumError(before, term, sum), f64x2.add(v128.load(at, 16), termLo)), large = f64x2.add(sum, small);
  v128.store(at, large);
  v128.store(at, f64x2.sub(small, f64x2.sub(large, sum)), 16);
}

/** Kahan's sum, which loses no more than the rounding of its terms did. */
@inline
function addCompensated(at: usize, term: v128): void {
  const before = v128.load(at), owed = f64x2.add(term, v128.load(at, 16)), sum = f64x2.add(before, owed);
  v128.store(at, sum);
  v128.store(at, f64x2.sub(owed, f64x2.sub(sum, before)), 16);
}

@inline
function addOne(at: usize, term: f64): void {
  const before = load<f64>(at), sum = before + term, part = sum - before;
  const small = before - (sum - part) + (term - part) + load<f64>(at, 8), large = sum + small;
  store<f64>(at, large);
  store<f64>(at, small - (large - sum), 8);
}

/**
 * Adds each row's numbers, less their shifts and times its weight, to the sums of each of its levels, and its weight to
 * the sum of each pair of them. With `exact`, those products are not rounded.
 * `numbers` has an address and a row's bytes for each, as i32, and they are an even count. `categories` has, as i32, the
 * place of its code in a row of x, the address of its levels' sums, its levels, and the address of its pairs' sums.
 * A level's sums are its numbers two at a time, and then its count. A category's pairs have a row for each of its
 * levels, with a sum for each level of every earlier category.
 */
export function levelSums(
  x: usize, xRow: usize, weights: usize, weightScale: f64, rows: i32, numbers: usize, count: i32, shifts: usize,
  categories: usize, categoryCount: i32, exact: bool, scratch: usize,
): void {
  const span = <usize>count * 16, zero = f64x2.splat(0), seen = scratch + span;
  for (let row: usize = 0; row < <usize>rows; row++, x += xRow) {
    const weight = weights ? load<f64>(weights + row * 8) * weightScale : 1, both = f64x2.splat(weight);
    for (let at: usize = 0; at < span; at += 32) {
      const source = numbers + at / 2, shift = f64x2.neg(v128.load(shifts + at / 2));
      const first = v128.load64_zero(load<usize>(source) + row * load<usize>(source, 4));
      const values = v128.load64_lane(load<usize>(source, 8) + row * load<usize>(source, 12), first, 1);
      const shifted = f64x2.add(values, shift), term = f64x2.mul(shifted, both);
      v128.store(scratch + at, term);
      if (exact) v128.store(scratch + at, productError(shifted, sumError(values, shift, shifted), both, zero, term), 16);
    }
    let earlier: usize = 0;
    for (let c: usize = 0, record = categories; c < <usize>categoryCount; c++, record += 16) {
      // A code that is NaN counts as the first level, and is found by the sums of the codes themselves.
      const level = <usize><i32>load<f64>(x + load<usize>(record)), sums = load<usize>(record, 4) + level * (span + 16);
      if (exact) for (let at: usize = 0; at < span; at += 32) addWide(sums + at, v128.load(scratch + at), v128.load(scratch + at, 16));
      else for (let at: usize = 0; at < span; at += 32) addCompensated(sums + at, v128.load(scratch + at));
      store<f64>(sums + span, load<f64>(sums + span) + 1);
      const pairs = load<usize>(record, 12) + level * earlier * 16;
      for (let before: usize = 0; before < c; before++) addOne(pairs + load<usize>(seen + before * 4), weight);
      store<usize>(seen + c * 4, (earlier + level) * 16);
      earlier += load<usize>(record, 8);
    }
  }
}
