// Kernels on a strip of some columns of all the rows, which is row-major with an even number of `cols`.
import { addScaled } from './factor';
import { addTo } from './matmul';

/** Adds to three vectors: each column's weighted mean, and then the mean and mean square of its offsets from that. */
export function columnSpreads(strip: usize, rows: i32, cols: i32, shares: usize, means: usize): void {
  const rowBytes = <usize>cols * 8, offsets = means + rowBytes, squares = offsets + rowBytes;
  for (let i: usize = 0; i < <usize>rows; i++) addScaled(means, strip + i * rowBytes, load<f64>(shares + i * 8), cols);
  for (let i: usize = 0; i < <usize>rows; i++, strip += rowBytes) {
    const share = v128.load64_splat(shares + i * 8);
    for (let at: usize = 0; at < rowBytes; at += 16) {
      const offset = f64x2.sub(v128.load(strip + at), v128.load(means + at));
      addTo(offsets + at, offset, share);
      addTo(squares + at, offset, f64x2.mul(offset, share));
    }
  }
}

/** Writes each column, less its origin and times its factor, as a row. It reads one row too far if `rows` is odd. */
export function transposeStrip(strip: usize, rows: i32, cols: i32, origins: usize, factors: usize, to: usize): void {
  const rowBytes = <usize>cols * 8, toRow = <usize>rows * 8;
  for (let at: usize = 0; at < rowBytes; at += 16, to += 2 * toRow) {
    const origin = v128.load(origins + at), factor = v128.load(factors + at);
    // From the last rows first, so that what an odd count writes too far is written over.
    for (let i = (rows - 1) & ~1; i >= 0; i -= 2) {
      const from = strip + <usize>i * rowBytes + at, into = to + <usize>i * 8;
      const a = f64x2.mul(f64x2.sub(v128.load(from), origin), factor);
      const b = f64x2.mul(f64x2.sub(v128.load(from + rowBytes), origin), factor);
      v128.store(into, i64x2.shuffle(a, b, 0, 2));
      v128.store(into + toRow, i64x2.shuffle(a, b, 1, 3));
    }
  }
}
