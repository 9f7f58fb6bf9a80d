import { laneSum } from './wide';

@inline
function square(at: usize, factors: usize, offset: usize): v128 {
  const scaled = f64x2.mul(v128.load(at + offset), v128.load(factors + offset));
  return f64x2.mul(scaled, scaled);
}

/** Writes Σ(value·factor)² for each row. It reads whole quads, whose spare columns need a factor of 0. */
export function squaredLengths(from: usize, fromRow: usize, rows: i32, cols: i32, factors: usize, to: usize): void {
  for (let row = 0; row < rows; row++, from += fromRow, to += 8) {
    let first = f64x2.splat(0), second = first;
    for (let offset: usize = 0; offset < <usize>cols * 8; offset += 32) {
      first = f64x2.add(first, square(from, factors, offset));
      second = f64x2.add(second, square(from, factors, offset + 16));
    }
    store<f64>(to, laneSum(f64x2.add(first, second)));
  }
}
