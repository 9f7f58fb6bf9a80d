// Products of row-major matrices, from one register tile of 4 rows by 2 vectors (8 f32 or 4 f64 columns).

/** Bytes in one row of a tile: two vectors. */
const TILE_ROW: usize = 32;

@inline
export function addTo(sums: usize, values: v128, gain: v128): void {
  v128.store(sums, f64x2.add(v128.load(sums), f64x2.mul(values, gain)));
}

@inline
function flush<T>(sums: usize, values: v128, gain: v128): void {
  if (sizeof<T>() === 8) {
    addTo(sums, values, gain);
  } else {
    addTo(sums, f64x2.promote_low_f32x4(values), gain);
    addTo(sums + 16, f64x2.promote_low_f32x4(i64x2.shuffle(values, values, 1, 1)), gain);
  }
}

@inline
export function addProduct<T>(sum: v128, a: v128, b: v128): v128 {
  if (sizeof<T>() === 2) return i32x4.add(sum, i32x4.dot_i16x8_s(a, b));
  if (ASC_FEATURE_RELAXED_SIMD) return v128.relaxed_madd<T>(a, b, sum);
  return v128.add<T>(sum, v128.mul<T>(a, b));
}

/** Terms that f32 adds one after another. A longer sum is made of such parts, which keeps its rounding to a few units. */
const F32_TERMS: usize = 32;
/** A tile's f32 sums of the parts so far. */
const PARTS = memory.data(128, 16);

@inline
function added(at: usize, part: v128): v128 {
  return f32x4.add(part, v128.load(PARTS + at));
}

/** Returns zeros, for the next part to start from. */
@inline
function setAside(at: usize, sum: v128): v128 {
  v128.store(PARTS + at, sum);
  return i64x2.splat(0);
}

/** `tall` and `broad` are constants, which choose between 4 and 2 rows and between 2 vectors and 1. */
@inline
function shapedTile<T>(
  a: usize, aRow: usize, aStep: usize, b: usize, bStep: usize, depth: i32, c: usize, cRow: usize, gain: f64,
  tall: bool, broad: bool,
): void {
  let left0 = i64x2.splat(0), left1 = left0, left2 = left0, left3 = left0;
  let right0 = left0, right1 = left0, right2 = left0, right3 = left0;
  const end = b + <usize>depth * bStep;
  const secondPart = b + F32_TERMS * bStep;
  do {
    const stop = sizeof<T>() === 4 ? min(end, b + F32_TERMS * bStep) : end;
    do {
      const left = v128.load(b), right = broad ? v128.load(b, 16) : left;
      const a0 = v128.load_splat<T>(a), a1 = v128.load_splat<T>(a + aRow);
      left0 = addProduct<T>(left0, a0, left);
      left1 = addProduct<T>(left1, a1, left);
      if (broad) {
        right0 = addProduct<T>(right0, a0, right);
        right1 = addProduct<T>(right1, a1, right);
      }
      if (tall) {
        const a2 = v128.load_splat<T>(a + 2 * aRow), a3 = v128.load_splat<T>(a + 3 * aRow);
        left2 = addProduct<T>(left2, a2, left);
        left3 = addProduct<T>(left3, a3, left);
        if (broad) {
          right2 = addProduct<T>(right2, a2, right);
          right3 = addProduct<T>(right3, a3, right);
        }
      }
      a += aStep;
      b += bStep;
    } while (b !== stop);
    if (sizeof<T>() === 4 && b > secondPart) {
      left0 = added(0, left0); left1 = added(16, left1); left2 = added(32, left2); left3 = added(48, left3);
      right0 = added(64, right0); right1 = added(80, right1); right2 = added(96, right2); right3 = added(112, right3);
    }
    if (sizeof<T>() === 4 && b !== end) {
      left0 = setAside(0, left0); left1 = setAside(16, left1); left2 = setAside(32, left2); left3 = setAside(48, left3);
      right0 = setAside(64, right0); right1 = setAside(80, right1); right2 = setAside(96, right2); right3 = setAside(112, right3);
    }
  } while (sizeof<T>() === 4 && b !== end);
  const gains = f64x2.splat(gain), second = c + 128 / sizeof<T>();
  flush<T>(c, left0, gains);
  flush<T>(c + cRow, left1, gains);
  if (broad) flush<T>(second, right0, gains);
  if (broad) flush<T>(second + cRow, right1, gains);
  if (!tall) return;
  flush<T>(c + 2 * cRow, left2, gains);
  flush<T>(c + 3 * cRow, left3, gains);
  if (broad) flush<T>(second + 2 * cRow, right2, gains);
  if (broad) flush<T>(second + 3 * cRow, right3, gains);
}

/**
 * c[i][j] += gain · Σₖ a[i·aRow + k·aStep] · b[k·bStep + j], summed in T and added to float64.
 * Where few `rows` or `cols` are left, half a tile does.
 */
@inline
function tile<T>(
  a: usize, aRow: usize, aStep: usize, b: usize, bStep: usize, depth: i32, c: usize, cRow: usize, gain: f64,
  rows: i32, cols: i32,
): void {
  if (cols <= <i32>(16 / sizeof<T>())) shapedTile<T>(a, aRow, aStep, b, bStep, depth, c, cRow, gain, true, false);
  else if (rows <= 2) shapedTile<T>(a, aRow, aStep, b, bStep, depth, c, cRow, gain, false, true);
  else shapedTile<T>(a, aRow, aStep, b, bStep, depth, c, cRow, gain, true, true);
}

/** Terms summed before a flush. It keeps operands in cache and rounding errors small. */
const DEPTH = 128;
/** Columns of B that stay in cache while all of A passes. */
const CACHED_COLUMNS = 256;

/** C += gain·AB, where A has any strides and C is float64. It may touch rows and columns up to a multiple of 4. */
function multiplyAdd<T>(
  a: usize, aRow: usize, aStep: usize, b: usize, bRow: usize, c: usize, cRow: usize,
  rows: i32, cols: i32, depth: i32, gain: f64,
): void {
  for (let k = 0; k < depth; k += DEPTH) {
    const terms = min(DEPTH, depth - k);
    for (let first = 0; first < cols; first += CACHED_COLUMNS) {
      for (let i = 0; i < rows; i += 4) {
        const strip = a + <usize>i * aRow + <usize>k * aStep;
        for (let j = first; j < min(cols, first + CACHED_COLUMNS); j += <i32>(TILE_ROW / sizeof<T>())) {
          const other = b + <usize>k * bRow + <usize>j * sizeof<T>(), sums = c + <usize>i * cRow + <usize>j * 8;
          tile<T>(strip, aRow, aStep, other, bRow, terms, sums, cRow, gain, rows - i, cols - j);
        }
      }
    }
  }
}

export function multiplyAddF32(
  a: usize, aRow: usize, aStep: usize, b: usize, bRow: usize, c: usize, cRow: usize,
  rows: i32, cols: i32, depth: i32, gain: f64,
): void {
  multiplyAdd<f32>(a, aRow, aStep, b, bRow, c, cRow, rows, cols, depth, gain);
}

export function multiplyAddF64(
  a: usize, aRow: usize, aStep: usize, b: usize, bRow: usize, c: usize, cRow: usize,
  rows: i32, cols: i32, depth: i32, gain: f64,
): void {
  multiplyAdd<f64>(a, aRow, aStep, b, bRow, c, cRow, rows, cols, depth, gain);
}
