// Matrix products, all from one register tile of 4 rows by 2 vectors (8 f32 or 4 f64 columns).

/** Bytes in one row of a panel: two vectors. */
const PANEL_ROW: usize = 32;

@inline
function addTo(sums: usize, values: v128, gain: v128): void {
  v128.store(sums, f64x2.add(v128.load(sums), f64x2.mul(values, gain)));
}

@inline
function flushRow<T>(sums: usize, left: v128, right: v128, gain: v128): void {
  if (sizeof<T>() === 8) {
    addTo(sums, left, gain);
    addTo(sums + 16, right, gain);
  } else {
    addTo(sums, f64x2.promote_low_f32x4(left), gain);
    addTo(sums + 16, f64x2.promote_low_f32x4(i64x2.shuffle(left, left, 1, 1)), gain);
    addTo(sums + 32, f64x2.promote_low_f32x4(right), gain);
    addTo(sums + 48, f64x2.promote_low_f32x4(i64x2.shuffle(right, right, 1, 1)), gain);
  }
}

/** c[i][j] += gain · Σₖ a[i·aRow + k·aStep] · b[k·bStep + j], summed in T and added to float64. */
@inline
function tile<T>(
  a: usize, aRow: usize, aStep: usize, b: usize, bStep: usize, depth: i32, c: usize, cRow: usize, gain: f64,
): void {
  let left0 = i64x2.splat(0), left1 = left0, left2 = left0, left3 = left0;
  let right0 = left0, right1 = left0, right2 = left0, right3 = left0;
  const end = b + <usize>depth * bStep;
  do {
    const left = v128.load(b);
    const right = v128.load(b, 16);
    let factor = v128.load_splat<T>(a);
    left0 = v128.add<T>(left0, v128.mul<T>(factor, left));
    right0 = v128.add<T>(right0, v128.mul<T>(factor, right));
    factor = v128.load_splat<T>(a + aRow);
    left1 = v128.add<T>(left1, v128.mul<T>(factor, left));
    right1 = v128.add<T>(right1, v128.mul<T>(factor, right));
    factor = v128.load_splat<T>(a + 2 * aRow);
    left2 = v128.add<T>(left2, v128.mul<T>(factor, left));
    right2 = v128.add<T>(right2, v128.mul<T>(factor, right));
    factor = v128.load_splat<T>(a + 3 * aRow);
    left3 = v128.add<T>(left3, v128.mul<T>(factor, left));
    right3 = v128.add<T>(right3, v128.mul<T>(factor, right));
    a += aStep;
    b += bStep;
  } while (b !== end);
  const gains = f64x2.splat(gain);
  flushRow<T>(c, left0, right0, gains);
  flushRow<T>(c + cRow, left1, right1, gains);
  flushRow<T>(c + 2 * cRow, left2, right2, gains);
  flushRow<T>(c + 3 * cRow, left3, right3, gains);
}

/** Adds the tiles of gain·AᵀB that touch the lower triangle. A and B are stored as panels of PANEL_ROW bytes a row. */
function cross<T>(a: usize, b: usize, panel: usize, rows: i32, cols: i32, c: usize, cRow: usize, gain: f64): void {
  const width = <i32>(PANEL_ROW / sizeof<T>());
  for (let i = 0; i < cols; i += 4) {
    const strip = a + <usize>(i / width) * panel + <usize>(i % width) * sizeof<T>();
    for (let j = 0; j <= i; j += width) {
      const sums = c + <usize>i * cRow + <usize>j * 8;
      tile<T>(strip, sizeof<T>(), PANEL_ROW, b + <usize>(j / width) * panel, PANEL_ROW, rows, sums, cRow, gain);
    }
  }
}

export function crossF32(a: usize, b: usize, panel: usize, rows: i32, cols: i32, c: usize, cRow: usize, gain: f64): void {
  cross<f32>(a, b, panel, rows, cols, c, cRow, gain);
}

export function crossF64(a: usize, b: usize, panel: usize, rows: i32, cols: i32, c: usize, cRow: usize, gain: f64): void {
  cross<f64>(a, b, panel, rows, cols, c, cRow, gain);
}

/** Terms summed before a flush. It keeps operands in cache and rounding errors small. */
const DEPTH = 128;

/** C += gain·AB in float64, where A has any strides. Rows and columns are rounded up to multiples of 4. */
export function multiplyAdd(
  a: usize, aRow: usize, aStep: usize, b: usize, bRow: usize, c: usize, cRow: usize,
  rows: i32, cols: i32, depth: i32, gain: f64,
): void {
  for (let k = 0; k < depth; k += DEPTH) {
    const terms = min(DEPTH, depth - k);
    for (let i = 0; i < rows; i += 4) {
      const strip = a + <usize>i * aRow + <usize>k * aStep;
      for (let j = 0; j < cols; j += 4) {
        const offset = <usize>j * 8;
        tile<f64>(strip, aRow, aStep, b + <usize>k * bRow + offset, bRow, terms, c + <usize>i * cRow + offset, cRow, gain);
      }
    }
  }
}
