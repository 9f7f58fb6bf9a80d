// Sums of low powers of x, bin by bin, from which the Gram matrix of piecewise polynomials follows.
import { addProduct } from './waves';
import { sumError } from './wide';

/** Rows that a bin adds up in float64 before its sums move to its wide totals. */
const RUN_ROWS = 128;

/**
 * A bin's record is (centre, 1/halfWidth, rows, 0) and then its sums, in pairs. With s its own coordinate and
 * p = degree, they are Σw·sᵏ for k ≤ 2p + 1, Σw·y·sᵏ for k up to p or p + 1, and (Σw·y², unused).
 * Its high and low totals lie `lo` and 2·`lo` bytes after its sums. An x beyond the edges counts as on them.
 * `found` has each row's bin, as an i32.
 */
export function binSums(
  x: usize, y: usize, weights: usize, rows: i32, weightScale: f64, shift: f64,
  degree: i32, edges: usize, bins: i32, found: usize, records: usize, lo: usize,
): void {
  const least = v128.load64_splat(edges), greatest = v128.load64_splat(edges + <usize>bins * 8);
  const powerBytes = <usize>(degree + 1) * 16, targetBytes = <usize>(degree / 2 + 1) * 16;
  const recordBytes = powerBytes + targetBytes + 48, one = f64x2.splat(1);
  for (let at: usize = 0; at < <usize>rows * 8; at += 8) {
    const inside = f64x2.pmin(greatest, f64x2.pmax(least, v128.load64_splat(x + at)));
    const record = records + load<usize>(found + at / 2) * recordBytes, sums = record + 32;
    const s = f64x2.mul(f64x2.sub(inside, v128.load64_splat(record)), v128.load64_splat(record, 8)), square = f64x2.mul(s, s);
    const weight = weights ? f64x2.splat(load<f64>(weights + at) * weightScale) : one, target = f64x2.splat(load<f64>(y + at) - shift);
    let powers = f64x2.mul(weight, i64x2.shuffle(one, s, 0, 2)), sum = sums;
    for (; sum < sums + targetBytes; sum += 16, powers = f64x2.mul(powers, square)) {
      v128.store(sum, f64x2.add(v128.load(sum), powers));
      v128.store(sum + powerBytes, addProduct(v128.load(sum + powerBytes), powers, target));
    }
    for (; sum < sums + powerBytes; sum += 16, powers = f64x2.mul(powers, square)) v128.store(sum, f64x2.add(v128.load(sum), powers));
    sum += targetBytes;
    v128.store(sum, addProduct(v128.load(sum), f64x2.mul(weight, target), target));

    const count = load<i32>(record, 16) + 1;
    store<i32>(record, count, 16);
    if (count & (RUN_ROWS - 1)) continue;
    for (; sum >= sums; sum -= 16) {
      const recent = v128.load(sum), before = v128.load(sum + lo), total = f64x2.add(before, recent);
      v128.store(sum + 2 * lo, f64x2.add(v128.load(sum + 2 * lo), sumError(before, recent, total)));
      v128.store(sum + lo, total);
      v128.store(sum, f64x2.splat(0));
    }
  }
}
