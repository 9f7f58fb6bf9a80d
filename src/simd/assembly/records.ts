// Adds weight·zzᵀ for one row z to a record of sums: a lower triangle, each of whose rows has an even length.
// A record's low parts, and z's, lie `low` bytes after their high parts. The result may go to another record.
import { productError, sumError } from './wide';

/** Added to each square that is not truly 0, so that underflow cannot pass for a constant column. */
const TRACE: f64 = 1e-300;

@inline
function addRow(z: usize, width: usize, weight: f64, from: usize, to: usize, low: usize, wide: bool): void {
  const zero = f64x2.splat(0), weights = f64x2.splat(weight);
  for (let i: usize = 0; i < width; i++) {
    const value = v128.load64_splat(z + 8 * i), left = f64x2.mul(weights, value);
    const leftLo = wide ? productError(weights, zero, value, v128.load64_splat(z + low + 8 * i), left) : zero;
    const trace = v128.and(f64x2.ne(value, zero), i & 1 ? f64x2(0, TRACE) : f64x2(TRACE, 0));
    for (let j: usize = 0; j <= i; j += 2, from += 16, to += 16) {
      const right = v128.load(z + 8 * j), before = v128.load(from), product = f64x2.mul(left, right);
      let small = v128.load(from + low);
      if (j + 2 > i) small = f64x2.add(small, trace);
      if (wide) {
        const sum = f64x2.add(before, product);
        small = f64x2.add(small, productError(left, leftLo, right, v128.load(z + low + 8 * j), product));
        storeSum(to, low, sum, f64x2.add(sumError(before, product, sum), small));
      } else storeSum(to, low, before, f64x2.add(product, small));
    }
  }
}

@inline
function storeSum(to: usize, low: usize, large: v128, small: v128): void {
  const sum = f64x2.add(large, small);
  v128.store(to, sum);
  v128.store(to + low, f64x2.sub(small, f64x2.sub(sum, large)));
}

/** In float64, with Kahan's compensation in the low parts. */
export function addToRecord(z: usize, width: usize, weight: f64, from: usize, to: usize, low: usize): void {
  addRow(z, width, weight, from, to, low, false);
}

export function addToRecordWide(z: usize, width: usize, weight: f64, from: usize, to: usize, low: usize): void {
  addRow(z, width, weight, from, to, low, true);
}

/**
 * Adds rows of [values | 1 | weight] to a record, about their weighted means, which go to `shift`. The rows are changed.
 * Averaging distances from one row keeps a constant column exactly constant.
 */
export function addAboutMeans(rows: usize, count: usize, columns: usize, shift: usize, record: usize, low: usize): void {
  const stride = (columns + 2) << 3, end = rows + count * stride, weightAt = stride - 8;
  let total: f64 = 0;
  for (let row = rows; row < end; row += stride) total += load<f64>(row + weightAt);
  for (let at: usize = 0; at < columns << 3; at += 8) {
    const first = load<f64>(rows + at);
    let sum: f64 = 0;
    for (let row = rows; row < end; row += stride) sum += load<f64>(row + weightAt) * (load<f64>(row + at) - first);
    const mean = first + sum / total;
    store<f64>(shift + at, mean);
    for (let row = rows; row < end; row += stride) store<f64>(row + at, load<f64>(row + at) - mean);
  }
  for (let row = rows; row < end; row += stride) addToRecord(row, columns + 1, load<f64>(row + weightAt), record, record, low);
}

/** Adds the high parts of two records. */
export function joinRecords(first: usize, second: usize, to: usize, bytes: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) v128.store(to + at, f64x2.add(v128.load(first + at), v128.load(second + at)));
}
