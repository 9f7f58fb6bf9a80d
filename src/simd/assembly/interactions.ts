// Products of a join's functions, two rows at a time.
import { loadTwoRows, storeTwoRows } from './products';
import { productError, sumError } from './wide';

/**
 * Fills each row of `to` from column `first` on. `factors` has, for each product, how many factors it has and then each
 * of them: an earlier column, or −1 less a column of x. Low parts lie `lo` bytes on, unless that is 0.
 */
export function interactions(x: usize, xRow: usize, to: usize, toRow: usize, lo: usize, rows: i32, first: i32, factors: usize): void {
  const zero = f64x2.splat(0);
  for (let row = 0; row < rows; row += 2, x += 2 * xRow, to += 2 * toRow) {
    for (let column = <usize>first * 8, at = factors; column < toRow; column += 8) {
      let value = f64x2.splat(1), valueLo = zero;
      const last = at + <usize>load<i32>(at) * 4;
      for (at += 4; at <= last; at += 4) {
        const factor = load<i32>(at), own = to + <usize>factor * 8;
        const by = factor < 0 ? loadTwoRows(x + <usize>(-1 - factor) * 8, xRow) : loadTwoRows(own, toRow);
        const product = f64x2.mul(value, by);
        if (lo) valueLo = productError(value, valueLo, by, factor < 0 ? zero : loadTwoRows(own + lo, toRow), product);
        value = product;
      }
      const sum = f64x2.add(value, valueLo);
      storeTwoRows(to + column, toRow, sum);
      if (lo) storeTwoRows(to + column + lo, toRow, sumError(value, valueLo, sum));
    }
  }
}
