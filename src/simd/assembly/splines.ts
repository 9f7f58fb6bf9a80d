// B-splines by the Cox–de Boor recurrence, two rows at a time. Between the knots its terms are all positive.
// Parameters: the degree; the number of intervals; two gains; then the knots, with `degree` more beyond each end.
// Past the ends, a step is taken at the end plus a gain times the distance to x. The second gain is the last step's.
import { loadTwoRows } from './products';
import { productError, quotientError, sumError } from './wide';

/** The functions that are not 0 on each row's interval: a high and a low vector for each, up to degree 10. */
const VALUES = memory.data(11 * 32, 16);

/** The address of the last of `size` knots that is at most x, or else of the first. */
@inline
function locate(knot: usize, size: usize, x: f64): usize {
  for (; size > 1; size -= size >> 1) knot = select<usize>(knot + (size >> 1) * 8, knot, load<f64>(knot + (size >> 1) * 8) <= x);
  return knot;
}

@inline
function intervalOf(x: f64, cell: usize, knots: usize, size: usize, guesses: usize): usize {
  const guess = load<usize>(guesses + cell * 4, 8), at = knots + guess * 8;
  return x < load<f64>(at) || x >= load<f64>(at, 8) ? (locate(knots, size, x) - knots) >> 3 : guess;
}

/**
 * Writes the interval of each x as an i32. One beyond the ends counts as on them. `guesses` has the cells in a unit of x,
 * and then each cell's likeliest interval as an i32, so that a search is seldom needed. It may take one row more.
 */
export function findIntervals(x: usize, xRow: usize, rows: i32, knots: usize, size: usize, guesses: usize, to: usize): void {
  const least = v128.load64_splat(knots), greatest = v128.load64_splat(knots + size * 8), density = v128.load64_splat(guesses);
  // Adding 2⁵² leaves the nearest whole number in the low word.
  const rounder = f64x2.splat(4503599627370496);
  for (const end = to + <usize>rows * 4; to < end; to += 8, x += 2 * xRow) {
    const values = f64x2.pmin(greatest, f64x2.pmax(least, loadTwoRows(x, xRow)));
    const cells = f64x2.add(f64x2.mul(f64x2.sub(values, least), density), rounder);
    store<usize>(to, intervalOf(f64x2.extract_lane(values, 0), i32x4.extract_lane(cells, 0), knots, size, guesses));
    store<usize>(to, intervalOf(f64x2.extract_lane(values, 1), i32x4.extract_lane(cells, 2), knots, size, guesses), 4);
  }
}

let gapLo = f64x2.splat(0);

/** a − b + (extra + extraLo), leaving its low part in `gapLo`. */
@inline
function gap(a: v128, b: v128, extra: v128, extraLo: v128, wide: bool): v128 {
  const difference = f64x2.sub(a, b), sum = f64x2.add(difference, extra);
  if (wide) gapLo = f64x2.add(f64x2.add(sumError(a, f64x2.neg(b), difference), sumError(difference, extra, sum)), extraLo);
  return sum;
}

/** Raises the values to degree `step`. `first` and `second` are the rows' intervals' left knots. */
@inline
function raise(first: usize, second: usize, step: usize, x: v128, extra: v128, extraLo: v128, wide: bool): void {
  const zero = f64x2.splat(0);
  let carry = zero, carryLo = zero, at = VALUES;
  for (let r: usize = 8; r <= step * 8; r += 8, at += 32) {
    const left = v128.load64_lane(second + r - step * 8, v128.load64_zero(first + r - step * 8), 1);
    const right = v128.load64_lane(second + r, v128.load64_zero(first + r), 1);
    const length = gap(right, left, zero, zero, wide), share = f64x2.div(v128.load(at), length);
    const shareLo = wide ? quotientError(v128.load(at), v128.load(at, 16), length, gapLo, share) : zero;
    const fall = gap(right, x, f64x2.neg(extra), f64x2.neg(extraLo), wide), product = f64x2.mul(fall, share), sum = f64x2.add(carry, product);
    v128.store(at, sum);
    if (wide) v128.store(at, f64x2.add(f64x2.add(carryLo, sumError(carry, product, sum)), productError(fall, gapLo, share, shareLo, product)), 16);
    const rise = gap(x, left, extra, extraLo, wide);
    carry = f64x2.mul(rise, share);
    if (wide) carryLo = productError(rise, gapLo, share, shareLo, carry);
  }
  v128.store(at, carry);
  v128.store(at, carryLo, 16);
}

@inline
function evaluate(x: usize, rows: i32, count: i32, parameters: usize, out: usize, lo: usize, wide: bool): void {
  const degree = <usize>load<f64>(parameters), intervals = <usize>load<f64>(parameters, 8), rowBytes = <usize>count * 8;
  const knots = parameters + 32 + degree * 8, zero = f64x2.splat(0);
  memory.fill(out, 0, <usize>rows * rowBytes);
  if (wide) memory.fill(out + lo, 0, <usize>rows * rowBytes);
  for (let row = 0; row < rows; row += 2, x += 16, out += 2 * rowBytes) {
    const inside = f64x2.pmin(v128.load64_splat(knots + intervals * 8), f64x2.pmax(v128.load64_splat(knots), v128.load(x)));
    const first = locate(knots, intervals, f64x2.extract_lane(inside, 0)), second = locate(knots, intervals, f64x2.extract_lane(inside, 1));
    const beyond = gap(v128.load(x), inside, zero, zero, wide), beyondLo = gapLo;
    v128.store(VALUES, f64x2.splat(1));
    v128.store(VALUES, zero, 16);
    for (let step: usize = 1; step <= degree; step++) {
      const gain = v128.load64_splat(parameters + (step < degree ? 16 : 24)), moves = f64x2.ne(gain, zero);
      const extra = v128.and(f64x2.mul(gain, beyond), moves);
      raise(first, second, step, inside, extra, wide ? v128.and(productError(gain, zero, beyond, beyondLo, extra), moves) : zero, wide);
    }
    for (let r: usize = 0; r <= degree * 8; r += 8) {
      const rough = v128.load(VALUES + r * 4), rest = v128.load(VALUES + r * 4, 16), value = wide ? f64x2.add(rough, rest) : rough;
      const valueLo = wide ? sumError(rough, rest, value) : zero, own = first - knots + r, next = second - knots + r;
      // The last function may have been left out.
      if (own < rowBytes) v128.store64_lane(out + own, value, 0);
      if (next < rowBytes) v128.store64_lane(out + rowBytes + next, value, 1);
      if (wide && own < rowBytes) v128.store64_lane(out + lo + own, valueLo, 0);
      if (wide && next < rowBytes) v128.store64_lane(out + lo + rowBytes + next, valueLo, 1);
    }
  }
}

export function splines(x: usize, rows: i32, _inputs: i32, count: i32, parameters: usize, _table: usize, out: usize, _lo: usize): void {
  evaluate(x, rows, count, parameters, out, 0, false);
}

export function splinesWide(x: usize, rows: i32, _inputs: i32, count: i32, parameters: usize, _table: usize, out: usize, lo: usize): void {
  evaluate(x, rows, count, parameters, out, lo, true);
}
