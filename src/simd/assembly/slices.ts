// Operands for sums beyond float64. Columns are cut into slices so short that float64 multiplies and adds them exactly.
import { ENERGY, FRAME_BYTES, PEAK, SHIFT } from './pack';
import { columnAt, STEP_BYTES } from './panels';
import { productError, storeWide, sumError } from './wide';

/** `pack` without rounding. Low parts lie `fromLo`, `rootLo` and `toLo` bytes on; a distance of 0 means none. */
export function packWide(
  from: usize, fromLo: usize, fromRow: usize, roots: usize, rootLo: usize, rows: i32, firstQuad: i32, quads: i32,
  frames: usize, to: usize, toLo: usize, toRow: usize,
): void {
  for (let pair = 2 * firstQuad; pair < 2 * (firstQuad + quads); pair++, from += 16) {
    const frame = frames + <usize>(pair >> 1) * FRAME_BYTES + <usize>(pair & 1) * 16;
    const offset = f64x2.neg(v128.load(frame, SHIFT));
    let peak = v128.load(frame, PEAK), energy = v128.load(frame, ENERGY);
    let source = from, target = to + <usize>pair * 16;
    for (let at = roots, end = roots + <usize>rows * 8; at < end; at += 8, source += fromRow, target += toRow) {
      const value = v128.load(source);
      let hi = f64x2.add(value, offset);
      let lo = sumError(value, offset, hi);
      if (fromLo) {
        const rest = f64x2.add(lo, v128.load(source + fromLo)), sum = f64x2.add(hi, rest);
        lo = sumError(hi, rest, sum);
        hi = sum;
      }
      if (rootLo) {
        const root = v128.load64_splat(at), product = f64x2.mul(hi, root);
        lo = productError(hi, lo, root, v128.load64_splat(at + rootLo), product);
        hi = product;
      }
      v128.store(target, hi);
      v128.store(target + toLo, lo);
      peak = f64x2.pmax(peak, f64x2.abs(hi));
      energy = f64x2.add(energy, f64x2.mul(hi, hi));
    }
    v128.store(frame, peak, PEAK);
    v128.store(frame, energy, ENERGY);
  }
}

/**
 * Cuts panels of hi + lo into a head, rounded to a multiple of `unit` times the power of two above its column's norm,
 * and a remainder, which goes to `rest` with its low part back in `lo`.
 */
export function sliceWide(
  hi: usize, lo: usize, head: usize, rest: usize, panel: usize, steps: i32, cols: i32, frames: usize, unit: f64,
): void {
  for (let j = 0; j < cols; j++) {
    const norm = f64x2.sqrt(v128.load64_splat(frames + <usize>(j >> 2) * FRAME_BYTES + <usize>(j & 3) * 8, ENERGY));
    // 1.5·2⁵² units: adding and subtracting that rounds to a whole number of them.
    const rounder = f64x2.mul(v128.and(norm, i64x2.splat(0x7ff0000000000000)), f64x2.splat(unit * 13510798882111488));
    for (let at = columnAt(0, panel, j), end = at + <usize>steps * STEP_BYTES; at < end; at += STEP_BYTES) {
      const value = v128.load(hi + at);
      const rounded = f64x2.sub(f64x2.add(value, rounder), rounder);
      v128.store(head + at, rounded);
      storeWide(rest + at, lo + at, f64x2.sub(value, rounded), v128.load(lo + at));
    }
  }
}

/**
 * Adds `sums` to the wide matrix whose parts lie `hi` and `lo` bytes on, and clears it. Each row has `growth` more
 * columns than the last. Returns whether the result is finite.
 */
export function foldWide(sums: usize, hi: usize, lo: usize, rowBytes: usize, rows: i32, cols: i32, growth: i32): bool {
  let faults = i64x2.splat(0);
  for (; rows > 0; rows--, cols += growth, sums += rowBytes) {
    for (let at = sums, end = at + <usize>cols * 8; at < end; at += 16) {
      const total = v128.load(hi + at), term = v128.load(at), sum = f64x2.add(total, term);
      storeWide(hi + at, lo + at, sum, f64x2.add(sumError(total, term, sum), v128.load(lo + at)));
      v128.store(at, f64x2.splat(0));
      faults = v128.or(faults, f64x2.sub(sum, sum));
    }
  }
  return !v128.any_true(faults);
}

/** C = AB for wide row-major A and B, rounded to float64. B and C share the stride `bRow`. */
export function multiplyWide(
  a: usize, aLo: usize, aRow: usize, b: usize, bLo: usize, bRow: usize, c: usize, rows: i32, cols: i32, depth: i32,
): void {
  for (let column: usize = 0; column < <usize>cols * 8; column += 16) {
    for (let row = 0; row < rows; row++) {
      let hi = f64x2.splat(0), lo = hi;
      for (let k = 0, left = a + <usize>row * aRow, right = b + column; k < depth; k++, left += 8, right += bRow) {
        const x = v128.load64_splat(left), y = v128.load(right);
        const product = f64x2.mul(x, y), sum = f64x2.add(hi, product);
        const missed = productError(x, v128.load64_splat(left + aLo), y, v128.load(right + bLo), product);
        lo = f64x2.add(lo, f64x2.add(missed, sumError(hi, product, sum)));
        hi = sum;
      }
      v128.store(c + <usize>row * bRow + column, f64x2.add(hi, lo));
    }
  }
}
