// Dot products of many vectors with many, from one register tile of 2 by 4. Lanes run along the vectors, so nothing is
// splatted. Eight sums, six operands and a product are all the registers that x86-64 has to spare.
import { addTo } from './matmul';
import { columnAt, STEP_BYTES } from './panels';

@inline
function add<T>(a: v128, b: v128): v128 {
  return sizeof<T>() === 2 ? i32x4.add(a, b) : v128.add<T>(a, b);
}

@inline
function addProduct<T>(sum: v128, a: v128, b: v128): v128 {
  return add<T>(sum, sizeof<T>() === 2 ? i32x4.dot_i16x8_s(a, b) : v128.mul<T>(a, b));
}

@inline
function addHalves<T>(a: v128, b: v128): v128 {
  return add<T>(i64x2.shuffle(a, b, 0, 2), i64x2.shuffle(a, b, 1, 3));
}

@inline
function addNeighbours<T>(a: v128, b: v128): v128 {
  return add<T>(i32x4.shuffle(a, b, 0, 4, 1, 5), i32x4.shuffle(a, b, 2, 6, 3, 7));
}

@inline
function widen<T>(values: v128): v128 {
  return sizeof<T>() === 2 ? f64x2.convert_low_i32x4_s(values) : f64x2.promote_low_f32x4(values);
}

/** Adds the sums of four vectors' lanes to four float64 values. */
@inline
function flush<T>(c: usize, s0: v128, s1: v128, s2: v128, s3: v128, gain: v128): void {
  if (sizeof<T>() === 8) {
    addTo(c, addHalves<T>(s0, s1), gain);
    addTo(c + 16, addHalves<T>(s2, s3), gain);
  } else {
    const sums = addHalves<T>(addNeighbours<T>(s0, s1), addNeighbours<T>(s2, s3));
    addTo(c, widen<T>(sums), gain);
    addTo(c + 16, widen<T>(i64x2.shuffle(sums, sums, 1, 1)), gain);
  }
}

/** c[i][j] += gain·aᵢ·bⱼ. Vectors lie `aNext` and `bNext` bytes apart, and their `steps` parts `step` bytes apart. */
@inline
function tile<T>(a: usize, aNext: usize, b: usize, bNext: usize, step: usize, steps: i32, c: usize, cRow: usize, gain: f64): void {
  let upper0 = i64x2.splat(0), upper1 = upper0, upper2 = upper0, upper3 = upper0;
  let lower0 = upper0, lower1 = upper0, lower2 = upper0, lower3 = upper0;
  const end = b + <usize>steps * step;
  do {
    const b0 = v128.load(b), b1 = v128.load(b + bNext), b2 = v128.load(b + 2 * bNext), b3 = v128.load(b + 3 * bNext);
    const a0 = v128.load(a);
    upper0 = addProduct<T>(upper0, b0, a0);
    upper1 = addProduct<T>(upper1, b1, a0);
    upper2 = addProduct<T>(upper2, b2, a0);
    upper3 = addProduct<T>(upper3, b3, a0);
    const a1 = v128.load(a + aNext);
    lower0 = addProduct<T>(lower0, b0, a1);
    lower1 = addProduct<T>(lower1, b1, a1);
    lower2 = addProduct<T>(lower2, b2, a1);
    lower3 = addProduct<T>(lower3, b3, a1);
    a += step;
    b += step;
  } while (b !== end);
  const gains = f64x2.splat(gain);
  flush<T>(c, upper0, upper1, upper2, upper3, gains);
  flush<T>(c + cRow, lower0, lower1, lower2, lower3, gains);
}

/** Columns of B whose panels stay in the second-level cache while all of A passes. */
const CACHED_COLUMNS = 128;

/** Adds the tiles of gain·AᵀB that touch the lower triangle. A and B are panels, `panel` bytes apart. */
function cross<T>(a: usize, b: usize, panel: usize, steps: i32, cols: i32, c: usize, cRow: usize, gain: f64): void {
  for (let first = 0; first < cols; first += CACHED_COLUMNS) {
    for (let quad = first; quad < cols; quad += 4) {
      for (let j = first; j <= min(quad, first + CACHED_COLUMNS - 4); j += 4) {
        for (let i = quad; i < min(quad + 4, cols); i += 2) {
          const pair = columnAt(a, panel, i), sums = c + <usize>i * cRow + <usize>j * 8;
          tile<T>(pair, 16, columnAt(b, panel, j), 16, STEP_BYTES, steps, sums, cRow, gain);
        }
      }
    }
  }
}

export function crossF64(a: usize, b: usize, panel: usize, steps: i32, cols: i32, c: usize, cRow: usize, gain: f64): void {
  cross<f64>(a, b, panel, steps, cols, c, cRow, gain);
}

export function crossF32(a: usize, b: usize, panel: usize, steps: i32, cols: i32, c: usize, cRow: usize, gain: f64): void {
  cross<f32>(a, b, panel, steps, cols, c, cRow, gain);
}

/** Exact while each sum fits in 32 bits. */
export function crossI16(a: usize, b: usize, panel: usize, steps: i32, cols: i32, c: usize, cRow: usize, gain: f64): void {
  cross<i16>(a, b, panel, steps, cols, c, cRow, gain);
}
