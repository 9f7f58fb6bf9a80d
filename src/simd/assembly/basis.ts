// Basis functions of staged rows, written row-major. Each may write one value or one row past the end.
// All take (x, rows, inputs, count, parameters, table, out, lo); the wide forms put low parts `lo` bytes after `out`.
import { exp2Lo, exp2Negative, exp2NegativeWide } from './exp';
import { storeTwoRows } from './products';
import { productError, quotientError, storeWide, sumError } from './wide';

export { binSums } from './bin-sums';
export { chebyshevSums } from './chebyshev-sums';
export { splineSums } from './spline-sums';
export { harmonics, harmonicsWide } from './harmonics';
export { products, productsWide } from './products';
export { findIntervals, splines, splinesWide } from './splines';
export { waves, wavesWide } from './waves';

/** T₁(u) … T_count(u) for u = (x − centre)/halfWidth. Parameters: centre, halfWidth. */
export function chebyshev(x: usize, rows: i32, _inputs: i32, count: i32, parameters: usize, _table: usize, out: usize, _lo: usize): void {
  const centre = v128.load64_splat(parameters), halfWidth = v128.load64_splat(parameters, 8);
  const rowBytes = <usize>count * 8;
  for (let row = 0; row < rows; row += 2, x += 16, out += 2 * rowBytes) {
    const u = f64x2.div(f64x2.sub(v128.load(x), centre), halfWidth), twice = f64x2.add(u, u);
    let previous = f64x2.splat(1), current = u;
    for (let at = out; at < out + rowBytes; at += 8) {
      storeTwoRows(at, rowBytes, current);
      const next = f64x2.sub(f64x2.mul(twice, current), previous);
      previous = current;
      current = next;
    }
  }
}

export function chebyshevWide(x: usize, rows: i32, _inputs: i32, count: i32, parameters: usize, _table: usize, out: usize, lo: usize): void {
  const offset = f64x2.neg(v128.load64_splat(parameters)), halfWidth = v128.load64_splat(parameters, 8);
  const rowBytes = <usize>count * 8, zero = f64x2.splat(0);
  for (let row = 0; row < rows; row += 2, x += 16, out += 2 * rowBytes) {
    const value = v128.load(x), distance = f64x2.add(value, offset);
    let current = f64x2.div(distance, halfWidth);
    let currentLo = quotientError(distance, sumError(value, offset, distance), halfWidth, zero, current);
    const twice = f64x2.add(current, current), twiceLo = f64x2.add(currentLo, currentLo);
    let previous = f64x2.splat(1), previousLo = zero;
    for (let at = out; at < out + rowBytes; at += 8) {
      storeTwoRows(at, rowBytes, current);
      storeTwoRows(at + lo, rowBytes, currentLo);
      const product = f64x2.mul(twice, current), next = f64x2.sub(product, previous);
      let nextLo = f64x2.sub(productError(twice, twiceLo, current, currentLo, product), previousLo);
      nextLo = f64x2.add(nextLo, sumError(product, f64x2.neg(previous), next));
      previous = current;
      previousLo = currentLo;
      current = f64x2.add(next, nextLo);
      currentLo = sumError(next, nextLo, current);
    }
  }
}

/** 2^−Σ(rate·(x − centre))². Parameters: each input's wide rate, then each input's coordinate of every centre. */
export function gaussians(x: usize, rows: i32, inputs: i32, count: i32, parameters: usize, table: usize, out: usize, _lo: usize): void {
  const rowBytes = <usize>count * 8, inputBytes = <usize>inputs * 8;
  for (let row = 0; row < rows; row++, x += inputBytes, out += rowBytes) {
    for (let column: usize = 0; column < rowBytes; column += 16) {
      let t = f64x2.splat(0);
      for (let at = x, rate = parameters, centre = parameters + 2 * inputBytes + column; at < x + inputBytes; at += 8, rate += 16, centre += rowBytes) {
        const scaled = f64x2.mul(f64x2.sub(v128.load64_splat(at), v128.load(centre)), v128.load64_splat(rate));
        t = f64x2.add(t, f64x2.mul(scaled, scaled));
      }
      v128.store(out + column, exp2Negative(t, table));
    }
  }
}

let scaledLo = f64x2.splat(0);

/** rate·(x − centre), leaving its low part in `scaledLo`. */
@inline
function scaledDistance(x: usize, centre: usize, rate: usize): v128 {
  const value = v128.load64_splat(x), offset = f64x2.neg(v128.load(centre)), distance = f64x2.add(value, offset);
  const scaled = f64x2.mul(distance, v128.load64_splat(rate));
  scaledLo = productError(distance, sumError(value, offset, distance), v128.load64_splat(rate), v128.load64_splat(rate, 8), scaled);
  return scaled;
}

export function gaussiansWide(x: usize, rows: i32, inputs: i32, count: i32, parameters: usize, table: usize, out: usize, lo: usize): void {
  const rowBytes = <usize>count * 8, inputBytes = <usize>inputs * 8;
  for (let row = 0; row < rows; row++, x += inputBytes, out += rowBytes) {
    for (let column: usize = 0; column < rowBytes; column += 16) {
      let t = f64x2.splat(0), tLo = t;
      for (let at = x, rate = parameters, centre = parameters + 2 * inputBytes + column; at < x + inputBytes; at += 8, rate += 16, centre += rowBytes) {
        const scaled = scaledDistance(at, centre, rate), square = f64x2.mul(scaled, scaled), sum = f64x2.add(t, square);
        tLo = f64x2.add(tLo, f64x2.add(productError(scaled, scaledLo, scaled, scaledLo, square), sumError(t, square, sum)));
        t = sum;
      }
      v128.store(out + column, exp2NegativeWide(t, tLo, table));
      v128.store(out + column + lo, exp2Lo);
    }
  }
}

/** 1/(1 + 2^−(rate·(x − centre))). Parameters: the wide rate, then the centres. */
export function sigmoids(x: usize, rows: i32, _inputs: i32, count: i32, parameters: usize, table: usize, out: usize, _lo: usize): void {
  const rate = v128.load64_splat(parameters), rowBytes = <usize>count * 8, one = f64x2.splat(1);
  for (let row = 0; row < rows; row++, x += 8, out += rowBytes) {
    for (let column: usize = 0; column < rowBytes; column += 16) {
      const t = f64x2.mul(f64x2.sub(v128.load64_splat(x), v128.load(parameters + column, 16)), rate);
      const decay = exp2Negative(f64x2.abs(t), table);
      v128.store(out + column, f64x2.div(v128.bitselect(decay, one, f64x2.lt(t, f64x2.splat(0))), f64x2.add(one, decay)));
    }
  }
}

export function sigmoidsWide(x: usize, rows: i32, _inputs: i32, count: i32, parameters: usize, table: usize, out: usize, lo: usize): void {
  const rowBytes = <usize>count * 8, one = f64x2.splat(1);
  for (let row = 0; row < rows; row++, x += 8, out += rowBytes) {
    for (let column: usize = 0; column < rowBytes; column += 16) {
      const t = scaledDistance(x, parameters + 16 + column, parameters), below = f64x2.lt(t, f64x2.splat(0));
      const decay = exp2NegativeWide(f64x2.abs(t), v128.bitselect(f64x2.neg(scaledLo), scaledLo, below), table);
      const top = v128.bitselect(decay, one, below), bottom = f64x2.add(one, decay), value = f64x2.div(top, bottom);
      const valueLo = quotientError(top, v128.and(exp2Lo, below), bottom, f64x2.add(sumError(one, decay, bottom), exp2Lo), value);
      storeWide(out + column, out + column + lo, value, valueLo);
    }
  }
}
