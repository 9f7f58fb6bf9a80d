// Products of Chebyshev polynomials of several inputs, two rows at a time. They take the arguments of ./basis.
// Parameters: each input's centre and halfWidth; then for each later term (gain, a, b, c), which makes it
// gain·(term a)·(term b) − (gain − 1)·(term c). Terms count from 1, and term 0 is the constant.
import { productError, quotientError, sumError } from './wide';

@inline
export function storeTwoRows(at: usize, rowBytes: usize, values: v128): void {
  v128.store64_lane(at, values, 0);
  v128.store64_lane(at + rowBytes, values, 1);
}

@inline
export function loadTwoRows(at: usize, rowBytes: usize): v128 {
  return v128.load64_lane(at + rowBytes, v128.load64_zero(at), 1);
}

@inline
function term(out: usize, rowBytes: usize, number: usize, constant: f64): v128 {
  const index = <usize><i32>load<f64>(number);
  return index ? loadTwoRows(out + index * 8 - 8, rowBytes) : f64x2.splat(constant);
}

@inline
function evaluate(x: usize, rows: i32, inputs: i32, count: i32, parameters: usize, out: usize, lo: usize, wide: bool): void {
  const rowBytes = <usize>count * 8, inputBytes = <usize>inputs * 8, zero = f64x2.splat(0);
  for (let row = 0; count > 0 && row < rows; row += 2, x += 2 * inputBytes, out += 2 * rowBytes) {
    let column: usize = 0, step = parameters;
    for (; column < inputBytes; column += 8, step += 16) {
      const value = loadTwoRows(x + column, inputBytes), offset = f64x2.neg(v128.load64_splat(step));
      const halfWidth = v128.load64_splat(step, 8), distance = f64x2.add(value, offset), u = f64x2.div(distance, halfWidth);
      storeTwoRows(out + column, rowBytes, u);
      if (wide) storeTwoRows(out + column + lo, rowBytes, quotientError(distance, sumError(value, offset, distance), halfWidth, zero, u));
    }
    for (; column < rowBytes; column += 8, step += 32) {
      const gain = v128.load64_splat(step), back = f64x2.sub(f64x2.splat(1), gain);
      const a = f64x2.mul(gain, term(out, rowBytes, step + 8, 1)), b = term(out, rowBytes, step + 16, 1);
      const c = f64x2.mul(back, term(out, rowBytes, step + 24, 1)), product = f64x2.mul(a, b);
      let value = f64x2.add(product, c);
      if (wide) {
        const aLo = f64x2.mul(gain, term(out + lo, rowBytes, step + 8, 0)), cLo = f64x2.mul(back, term(out + lo, rowBytes, step + 24, 0));
        const rest = f64x2.add(productError(a, aLo, b, term(out + lo, rowBytes, step + 16, 0), product), f64x2.add(cLo, sumError(product, c, value)));
        const sum = f64x2.add(value, rest);
        storeTwoRows(out + column + lo, rowBytes, sumError(value, rest, sum));
        value = sum;
      }
      storeTwoRows(out + column, rowBytes, value);
    }
  }
}

export function products(x: usize, rows: i32, inputs: i32, count: i32, parameters: usize, _table: usize, out: usize, _lo: usize): void {
  evaluate(x, rows, inputs, count, parameters, out, 0, false);
}

export function productsWide(x: usize, rows: i32, inputs: i32, count: i32, parameters: usize, _table: usize, out: usize, lo: usize): void {
  evaluate(x, rows, inputs, count, parameters, out, lo, true);
}
