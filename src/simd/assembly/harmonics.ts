// sin and cos of 2πkx/period for k = 1, 2, …. They take the arguments and the table of ./waves.
// Parameters: the period; room for three values; then those of the same functions as waves of (hi, lo) = x/period.
import { storeTwoRows } from './products';
import { addProduct, fraction, PLAIN_SERIES, wavesWide } from './waves';
import { productError, quotientError } from './wide';

/** Under 2⁵⁰ periods, one exact product leaves an exact remainder. */
const MOST_PERIODS: f64 = 1125899906842624;

/** x less a whole number of periods, exactly. */
@inline
function remainder(x: v128, period: v128): v128 {
  const periods = f64x2.nearest(f64x2.div(x, period)), whole = f64x2.mul(periods, period), zero = f64x2.splat(0);
  if (v128.any_true(f64x2.gt(f64x2.abs(periods), f64x2.splat(MOST_PERIODS)))) {
    const length = f64x2.extract_lane(period, 0);
    return f64x2(f64x2.extract_lane(x, 0) % length, f64x2.extract_lane(x, 1) % length);
  }
  return f64x2.sub(f64x2.sub(x, whole), productError(periods, zero, period, zero, whole));
}

/** Two rows at a time. Each harmonic is the last one, turned through the first one's angle. */
export function harmonics(x: usize, rows: i32, _inputs: i32, count: i32, parameters: usize, table: usize, out: usize, _lo: usize): void {
  const period = v128.load64_splat(parameters), quarter = f64x2.splat(0.25), rowBytes = <usize>count * 8;
  for (let row = 0; row < rows; row += 2, x += 16, out += 2 * rowBytes) {
    const turns = f64x2.div(remainder(v128.load(x), period), period);
    const a = f64x2.sub(quarter, f64x2.abs(fraction(f64x2.sub(turns, quarter)))), b = f64x2.sub(quarter, f64x2.abs(fraction(turns)));
    let firstSine = f64x2.splat(0), firstCosine = firstSine;
    for (let term = table + PLAIN_SERIES; term > table; term -= 16) {
      firstSine = addProduct(v128.load64_splat(term - 16), firstSine, f64x2.mul(a, a));
      firstCosine = addProduct(v128.load64_splat(term - 16), firstCosine, f64x2.mul(b, b));
    }
    firstSine = f64x2.mul(firstSine, a);
    firstCosine = f64x2.mul(firstCosine, b);
    for (let at = out, sine = firstSine, cosine = firstCosine; at < out + rowBytes; at += 16) {
      storeTwoRows(at, rowBytes, sine);
      storeTwoRows(at + 8, rowBytes, cosine);
      const next = addProduct(f64x2.mul(sine, firstCosine), cosine, firstSine);
      cosine = f64x2.sub(f64x2.mul(cosine, firstCosine), f64x2.mul(sine, firstSine));
      sine = next;
    }
  }
}

export function harmonicsWide(x: usize, rows: i32, _inputs: i32, count: i32, parameters: usize, table: usize, out: usize, lo: usize): void {
  const period = v128.load64_splat(parameters), zero = f64x2.splat(0), place = parameters + 16;
  for (let row = 0; row < rows; row++, x += 8, out += <usize>count * 8) {
    const rest = remainder(v128.load64_splat(x), period), turns = f64x2.div(rest, period);
    v128.store(place, i64x2.shuffle(turns, quotientError(rest, zero, period, zero, turns), 0, 2));
    wavesWide(place, 1, 2, count, parameters + 32, table, out, lo);
  }
}
