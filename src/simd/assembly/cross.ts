// Dot products of many vectors with many, from one register tile of 2 by 4. Lanes run along the vectors, so nothing is
// splatted. Eight sums, six operands and a product are all the registers that x86-64 has to spare.
import { addProduct, addTo } from './matmul';
import { columnAt, STEP_BYTES } from './panels';

@inline
function add<T>(a: v128, b: v128): v128 {
  return sizeof<T>() === 2 ? i32x4.add(a, b) : v128.add<T>(a, b);
}

@inline
export function addHalves<T>(a: v128, b: v128): v128 {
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

/** c[i][j] += gain·aᵢ·bⱼ, for two columns of one panel and all four of another. */
@inline
function tile<T>(a: usize, b: usize, steps: i32, c: usize, cRow: usize, gain: f64): void {
  let upper0 = i64x2.splat(0), upper1 = upper0, upper2 = upper0, upper3 = upper0;
  let lower0 = upper0, lower1 = upper0, lower2 = upper0, lower3 = upper0;
  const end = b + <usize>steps * STEP_BYTES;
  do {
    const b0 = v128.load(b), b1 = v128.load(b, 16), b2 = v128.load(b, 32), b3 = v128.load(b, 48);
    const a0 = v128.load(a);
    upper0 = addProduct<T>(upper0, b0, a0);
    upper1 = addProduct<T>(upper1, b1, a0);
    upper2 = addProduct<T>(upper2, b2, a0);
    upper3 = addProduct<T>(upper3, b3, a0);
    const a1 = v128.load(a, 16);
    lower0 = addProduct<T>(lower0, b0, a1);
    lower1 = addProduct<T>(lower1, b1, a1);
    lower2 = addProduct<T>(lower2, b2, a1);
    lower3 = addProduct<T>(lower3, b3, a1);
    a += STEP_BYTES;
    b += STEP_BYTES;
  } while (b !== end);
  const gains = f64x2.splat(gain);
  flush<T>(c, upper0, upper1, upper2, upper3, gains);
  flush<T>(c + cRow, lower0, lower1, lower2, lower3, gains);
}

/** The same for one panel with itself, where 10 of the 16 products are enough. */
@inline
function diagonalTile<T>(a: usize, steps: i32, c: usize, cRow: usize, gain: f64): void {
  let s00 = i64x2.splat(0), s10 = s00, s11 = s00, s20 = s00, s21 = s00, s22 = s00, s30 = s00, s31 = s00, s32 = s00, s33 = s00;
  const end = a + <usize>steps * STEP_BYTES;
  do {
    const a0 = v128.load(a), a1 = v128.load(a, 16), a2 = v128.load(a, 32), a3 = v128.load(a, 48);
    s00 = addProduct<T>(s00, a0, a0);
    s10 = addProduct<T>(s10, a1, a0);
    s20 = addProduct<T>(s20, a2, a0);
    s30 = addProduct<T>(s30, a3, a0);
    s11 = addProduct<T>(s11, a1, a1);
    s21 = addProduct<T>(s21, a2, a1);
    s31 = addProduct<T>(s31, a3, a1);
    s22 = addProduct<T>(s22, a2, a2);
    s32 = addProduct<T>(s32, a3, a2);
    s33 = addProduct<T>(s33, a3, a3);
    a += STEP_BYTES;
  } while (a !== end);
  const gains = f64x2.splat(gain);
  flush<T>(c, s00, s10, s20, s30, gains);
  flush<T>(c + cRow, s10, s11, s21, s31, gains);
  flush<T>(c + 2 * cRow, s20, s21, s22, s32, gains);
  flush<T>(c + 3 * cRow, s30, s31, s32, s33, gains);
}

/** Adds the tiles of gain·AᵀB that touch the lower triangle in columns `first` up to `end`. A and B are panels, `panel` bytes apart. */
function cross<T>(a: usize, b: usize, panel: usize, steps: i32, cols: i32, c: usize, cRow: usize, gain: f64, first: i32, end: i32): void {
  for (let quad = first; quad < cols; quad += 4) {
    for (let j = first; j <= quad && j < end; j += 4) {
      if (j === quad && a === b && quad + 2 < cols) {
        diagonalTile<T>(columnAt(a, panel, j), steps, c + <usize>j * (cRow + 8), cRow, gain);
        break;
      }
      for (let i = quad; i < min(quad + 4, cols); i += 2)
        tile<T>(columnAt(a, panel, i), columnAt(b, panel, j), steps, c + <usize>i * cRow + <usize>j * 8, cRow, gain);
    }
  }
}

export function crossF64(a: usize, b: usize, panel: usize, steps: i32, cols: i32, c: usize, cRow: usize, gain: f64, first: i32, end: i32): void {
  cross<f64>(a, b, panel, steps, cols, c, cRow, gain, first, end);
}

export function crossF32(a: usize, b: usize, panel: usize, steps: i32, cols: i32, c: usize, cRow: usize, gain: f64, first: i32, end: i32): void {
  cross<f32>(a, b, panel, steps, cols, c, cRow, gain, first, end);
}

/** Exact while each sum fits in 32 bits. */
export function crossI16(a: usize, b: usize, panel: usize, steps: i32, cols: i32, c: usize, cRow: usize, gain: f64, first: i32, end: i32): void {
  cross<i16>(a, b, panel, steps, cols, c, cRow, gain, first, end);
}

/** Adds to `sizes` the square of what each diagonal entry has gained over `before`, in its unit, and updates `before`. */
export function squareGrowth(c: usize, cRow: usize, cols: i32, units: usize, before: usize, sizes: usize): void {
  for (let at: usize = 0; at < <usize>cols * 8; at += 8, c += cRow + 8) {
    const after = load<f64>(c), growth = (after - load<f64>(before + at)) * load<f64>(units + at);
    store<f64>(sizes + at, load<f64>(sizes + at) + growth * growth);
    store<f64>(before + at, after);
  }
}
