// amplitude·cos 2π(frequency·x + phase). They take the arguments of ./basis, and may write seven values past the end.
// Parameters come in rows of two values and then one a function, padded to a multiple of 8. The first row is
// (amplitude, most turns, phases), and each input's is (its largest frequency, 0, frequencies).
// The table is the series of sin 2πs as wide numbers, since cos 2πt = sin 2π(¼ − |t|) for |t| ≤ ½.
import { productError, sumError } from './wide';

/** The bytes of the table that float64 needs, and all of them. */
export const PLAIN_SERIES: usize = 10 * 16;
const WIDE_SERIES: usize = 17 * 16;

@inline
function strideOf(count: i32): usize {
  return <usize>((count + 7) & ~7) * 8 + 16;
}

@inline
export function fraction(turns: v128): v128 {
  return f64x2.sub(turns, f64x2.nearest(turns));
}

@inline
export function addProduct(sum: v128, a: v128, b: v128): v128 {
  return f64x2.add(sum, f64x2.mul(a, b));
}

/** Each product is split exactly in two, and whole turns are taken from both, so that no x is too large. */
export function wavesWide(x: usize, rows: i32, inputs: i32, count: i32, parameters: usize, table: usize, out: usize, lo: usize): void {
  const rowBytes = <usize>count * 8, inputBytes = <usize>inputs * 8, stride = strideOf(count);
  const zero = f64x2.splat(0), quarter = f64x2.splat(0.25), amplitude = v128.load64_splat(parameters);
  for (let row = 0; row < rows; row++, x += inputBytes, out += rowBytes) {
    for (let column: usize = 0; column < rowBytes; column += 16) {
      let from = parameters + 16 + column;
      let t = fraction(v128.load(from)), tLo = zero;
      for (let at = x; at < x + inputBytes; at += 8) {
        from += stride;
        const value = v128.load64_splat(at), frequency = v128.load(from), turns = f64x2.mul(value, frequency);
        const large = fraction(turns), small = fraction(productError(value, zero, frequency, zero, turns));
        const partial = f64x2.add(t, large), sum = f64x2.add(partial, small);
        tLo = f64x2.add(tLo, f64x2.add(sumError(t, large, partial), sumError(partial, small, sum)));
        t = fraction(sum);
      }
      const flip = v128.andnot(i64x2.splat(i64.MIN_VALUE), t), back = v128.xor(t, flip), rough = f64x2.add(quarter, back);
      const rest = f64x2.add(sumError(quarter, back, rough), v128.xor(tLo, flip));
      const s = f64x2.add(rough, rest), sLo = sumError(rough, rest, s);
      const square = f64x2.mul(s, s), squareLo = productError(s, sLo, s, sLo, square);
      let series = zero, seriesLo = zero;
      for (let term = table + WIDE_SERIES; term > table; ) {
        term -= 16;
        const product = f64x2.mul(series, square), coefficient = v128.load64_splat(term), sum = f64x2.add(product, coefficient);
        seriesLo = f64x2.add(productError(series, seriesLo, square, squareLo, product), v128.load64_splat(term, 8));
        seriesLo = f64x2.add(seriesLo, sumError(product, coefficient, sum));
        series = sum;
      }
      const scaled = f64x2.mul(s, amplitude), value = f64x2.mul(scaled, series);
      const valueLo = productError(scaled, productError(s, sLo, amplitude, zero, scaled), series, seriesLo, value);
      const sum = f64x2.add(value, valueLo);
      // With no room for it, the low part is overwritten.
      v128.store(out + column + lo, sumError(value, valueLo, sum));
      v128.store(out + column, sum);
    }
  }
}

export function waves(x: usize, rows: i32, inputs: i32, count: i32, parameters: usize, table: usize, out: usize, _lo: usize): void {
  const rowBytes = <usize>count * 8, inputBytes = <usize>inputs * 8, stride = strideOf(count);
  const quarter = f64x2.splat(0.25);
  for (let row = 0; row < rows; row++, x += inputBytes, out += rowBytes) {
    let turns: f64 = 0;
    for (let at = x, from = parameters + stride; at < x + inputBytes; at += 8, from += stride) turns += abs(load<f64>(at)) * load<f64>(from);
    if (turns > load<f64>(parameters, 8)) {
      wavesWide(x, 1, inputs, count, parameters, table, out, 0);
      continue;
    }
    // Four vectors at once hide the latency of the series.
    for (let column: usize = 0; column < rowBytes; column += 64) {
      let from = parameters + 16 + column;
      let s0 = v128.load(from), s1 = v128.load(from, 16), s2 = v128.load(from, 32), s3 = v128.load(from, 48);
      for (let at = x; at < x + inputBytes; at += 8) {
        from += stride;
        const value = v128.load64_splat(at);
        s0 = addProduct(s0, value, v128.load(from));
        s1 = addProduct(s1, value, v128.load(from, 16));
        s2 = addProduct(s2, value, v128.load(from, 32));
        s3 = addProduct(s3, value, v128.load(from, 48));
      }
      s0 = f64x2.sub(quarter, f64x2.abs(fraction(s0)));
      s1 = f64x2.sub(quarter, f64x2.abs(fraction(s1)));
      s2 = f64x2.sub(quarter, f64x2.abs(fraction(s2)));
      s3 = f64x2.sub(quarter, f64x2.abs(fraction(s3)));
      const q0 = f64x2.mul(s0, s0), q1 = f64x2.mul(s1, s1), q2 = f64x2.mul(s2, s2), q3 = f64x2.mul(s3, s3);
      let term = table + PLAIN_SERIES - 16;
      let p0 = v128.load64_splat(term), p1 = p0, p2 = p0, p3 = p0;
      do {
        term -= 16;
        const coefficient = v128.load64_splat(term);
        p0 = addProduct(coefficient, p0, q0);
        p1 = addProduct(coefficient, p1, q1);
        p2 = addProduct(coefficient, p2, q2);
        p3 = addProduct(coefficient, p3, q3);
      } while (term > table);
      const amplitude = v128.load64_splat(parameters), to = out + column;
      v128.store(to, f64x2.mul(p0, f64x2.mul(s0, amplitude)));
      v128.store(to, f64x2.mul(p1, f64x2.mul(s1, amplitude)), 16);
      v128.store(to, f64x2.mul(p2, f64x2.mul(s2, amplitude)), 32);
      v128.store(to, f64x2.mul(p3, f64x2.mul(s3, amplitude)), 48);
    }
  }
}
