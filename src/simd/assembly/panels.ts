// Turns staged float64 rows into panels for `cross`: root weight × (value − shift) × gain, transposed.
// A panel holds four columns as a sequence of steps. A step is one vector of rows for each of them.
import { ANCHOR, FRAME_BYTES, GAINED, PEAK, SCALE, SHIFT } from './pack';
import { laneSum } from './wide';

export const STEP_BYTES: usize = 64;

/** One row of two columns. 16-bit values come as integers in the low words of the significands. */
@inline
function convert<T>(row: v128, root: usize, shift: v128, scale: v128, weighted: bool, shifted: bool = true): v128 {
  let values = shifted ? f64x2.sub(row, shift) : row;
  if (sizeof<T>() === 2) return f64x2.add(values, f64x2.splat(6755399441055744));
  if (weighted) values = f64x2.mul(values, v128.load64_splat(root));
  values = f64x2.mul(values, scale);
  return sizeof<T>() === 4 ? f32x4.demote_f64x2_zero(values) : values;
}

/** Two rows: the first column's in the low half of the result, and the second's in the high half. */
@inline
function twoRows<T>(first: v128, second: v128, roots: usize, shift: v128, scale: v128, weighted: bool, shifted: bool = true): v128 {
  const upper = convert<T>(first, roots, shift, scale, weighted, shifted);
  const lower = convert<T>(second, roots + 8, shift, scale, weighted, shifted);
  return sizeof<T>() === 4 ? i32x4.shuffle(upper, lower, 0, 4, 1, 5) : v128.or(v128.and(upper, i64x2.splat(0xffffffff)), i64x2.shl(lower, 32));
}

/** Half a step's rows, with the columns in the same halves. */
@inline
function halfStep<T>(from: usize, fromRow: usize, roots: usize, shift: v128, scale: v128, weighted: bool): v128 {
  if (sizeof<T>() === 8) return convert<T>(v128.load(from), roots, shift, scale, weighted);
  const upper = twoRows<T>(v128.load(from), v128.load(from + fromRow), roots, shift, scale, weighted);
  if (sizeof<T>() === 4) return upper;
  const lower = twoRows<T>(v128.load(from + 2 * fromRow), v128.load(from + 3 * fromRow), roots, shift, scale, weighted);
  return i32x4.shuffle(i16x8.narrow_i32x4_s(upper, lower), upper, 0, 2, 1, 3);
}

@inline
function storeStep(to: usize, upper: v128, lower: v128): void {
  v128.store(to, i64x2.shuffle(upper, lower, 0, 2));
  v128.store(to, i64x2.shuffle(upper, lower, 1, 3), 16);
}

@inline
function packPair<T>(from: usize, fromRow: usize, roots: usize, steps: i32, frame: usize, to: usize, weighted: bool): void {
  const shift = v128.load(frame, SHIFT), scale = v128.load(frame, GAINED), half = <usize>(8 / sizeof<T>());
  const end = to + <usize>steps * STEP_BYTES;
  do {
    const upper = halfStep<T>(from, fromRow, roots, shift, scale, weighted);
    storeStep(to, upper, halfStep<T>(from + half * fromRow, fromRow, roots + half * 8, shift, scale, weighted));
    from += 2 * half * fromRow;
    roots += half * 16;
    to += STEP_BYTES;
  } while (to !== end);
}

@inline
function subtractLanes(at: usize, sums: v128): void {
  store<f64>(at, load<f64>(at) - laneSum(sums));
}

/** Packs f32 along the rows, so that the same loads give each row's product with the anchor, which it takes from `target`. */
@inline
function packAnchored(
  from: usize, fromRow: usize, roots: usize, steps: i32, frames: usize, quads: i32, to: usize, panel: usize,
  target: usize, targetRow: usize, weighted: bool, shifted: bool,
): void {
  for (; steps > 0; steps--, from += 4 * fromRow, roots += 32, to += STEP_BYTES, target += 4 * targetRow) {
    let sum0 = f64x2.splat(0), sum1 = sum0, sum2 = sum0, sum3 = sum0;
    // Each quad's first pair of columns, and then each one's second: both at once would not fit in registers.
    for (let half: usize = 0; half < 32; half += 16) {
      let at = from + half, frame = frames + half, step = to + 2 * half;
      const end = frame + <usize>quads * FRAME_BYTES;
      do {
        const row0 = v128.load(at), row1 = v128.load(at + fromRow), row2 = v128.load(at + 2 * fromRow), row3 = v128.load(at + 3 * fromRow);
        const anchor = v128.load(frame, ANCHOR), shift = shifted ? v128.load(frame, SHIFT) : f64x2.splat(0), scale = v128.load(frame, GAINED);
        sum0 = f64x2.add(sum0, f64x2.mul(row0, anchor));
        sum1 = f64x2.add(sum1, f64x2.mul(row1, anchor));
        sum2 = f64x2.add(sum2, f64x2.mul(row2, anchor));
        sum3 = f64x2.add(sum3, f64x2.mul(row3, anchor));
        const upper = twoRows<f32>(row0, row1, roots, shift, scale, weighted, shifted);
        storeStep(step, upper, twoRows<f32>(row2, row3, roots + 16, shift, scale, weighted, shifted));
        at += 32;
        frame += FRAME_BYTES;
        step += panel;
      } while (frame !== end);
    }
    subtractLanes(target, sum0);
    subtractLanes(target + targetRow, sum1);
    subtractLanes(target + 2 * targetRow, sum2);
    subtractLanes(target + 3 * targetRow, sum3);
  }
}

function raisePeaks(from: usize, fromRow: usize, roots: usize, rows: i32, frame: usize): void {
  let peak = v128.load(frame, PEAK);
  for (let row = 0; row < rows; row++, from += fromRow) {
    const root = f64x2.splat(roots ? load<f64>(roots + <usize>row * 8) : 1);
    peak = f64x2.pmax(peak, f64x2.abs(f64x2.mul(f64x2.sub(v128.load(from), v128.load(frame, SHIFT)), root)));
  }
  v128.store(frame, peak, PEAK);
}

/**
 * Reads rows up to a whole step, and writes zeros for those past `rows`.
 * Columns are measured only while a peak is 0, to find out whether it stays so.
 */
function packPanels<T>(
  from: usize, fromRow: usize, roots: usize, rows: i32, firstQuad: i32, quads: i32,
  frames: usize, gain: f64, to: usize, panel: usize, target: usize, targetRow: usize,
): void {
  const lanes = <i32>(16 / sizeof<T>()), steps = (rows + lanes - 1) / lanes, gains = f64x2.splat(gain);
  frames += <usize>firstQuad * FRAME_BYTES;
  to += <usize>firstQuad * panel;
  let shifts = f64x2.splat(0);
  for (let pair = 0; pair < 2 * quads; pair++) {
    const frame = frames + <usize>(pair >> 1) * FRAME_BYTES + <usize>(pair & 1) * 16, source = from + <usize>pair * 16;
    if (!i64x2.all_true(v128.load(frame, PEAK))) raisePeaks(source, fromRow, roots, rows, frame);
    v128.store(frame, sizeof<T>() === 4 ? f64x2.mul(v128.load(frame, SCALE), gains) : gains, GAINED);
    shifts = v128.or(shifts, v128.load(frame, SHIFT));
    if (sizeof<T>() === 4 && target) continue;
    if (sizeof<T>() > 2 && roots) packPair<T>(source, fromRow, roots, steps, frame, columnAt(to, panel, 2 * pair), true);
    else packPair<T>(source, fromRow, 0, steps, frame, columnAt(to, panel, 2 * pair), false);
  }
  if (sizeof<T>() === 4 && target && quads) {
    if (roots) packAnchored(from, fromRow, roots, steps, frames, quads, to, panel, target, targetRow, true, true);
    else if (v128.any_true(shifts)) packAnchored(from, fromRow, 0, steps, frames, quads, to, panel, target, targetRow, false, true);
    else packAnchored(from, fromRow, 0, steps, frames, quads, to, panel, target, targetRow, false, false);
  }
  if (rows === steps * lanes) return;
  const lastBytes = i8x16.splat(<i8>((rows - (steps - 1) * lanes) * <i32>sizeof<T>()));
  const kept = i8x16.lt_s(i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), lastBytes);
  for (let column = 0; column < 4 * quads; column++) {
    const last = columnAt(to, panel, column) + <usize>(steps - 1) * STEP_BYTES;
    v128.store(last, v128.and(v128.load(last), kept));
  }
}

export function panelsF64(
  from: usize, fromRow: usize, roots: usize, rows: i32, firstQuad: i32, quads: i32,
  frames: usize, gain: f64, to: usize, panel: usize,
): void {
  packPanels<f64>(from, fromRow, roots, rows, firstQuad, quads, frames, gain, to, panel, 0, 0);
}

/** This form also applies each column's scale, and takes each row's product with the anchor from the `target` column, if any. */
export function panelsF32(
  from: usize, fromRow: usize, roots: usize, rows: i32, firstQuad: i32, quads: i32,
  frames: usize, gain: f64, to: usize, panel: usize, target: usize, targetRow: usize,
): void {
  packPanels<f32>(from, fromRow, roots, rows, firstQuad, quads, frames, gain, to, panel, target, targetRow);
}

/** For small integers, with neither weights nor gain. */
export function panelsI16(
  from: usize, fromRow: usize, roots: usize, rows: i32, firstQuad: i32, quads: i32,
  frames: usize, gain: f64, to: usize, panel: usize,
): void {
  packPanels<i16>(from, fromRow, roots, rows, firstQuad, quads, frames, gain, to, panel, 0, 0);
}

@inline
export function columnAt(panels: usize, panel: usize, column: i32): usize {
  return panels + <usize>(column >> 2) * panel + <usize>(column & 3) * 16;
}

@inline
function lessProduct(from: v128, a: v128, b: v128): v128 {
  return f64x2.sub(from, f64x2.mul(a, b));
}

/**
 * Overwrites float64 panels of Z with the Z′ for which Z′Lᵀ = Z, where L is row-major and lower triangular with a
 * unit diagonal. It does columns `first` up to `end`, after those before them, in twos, and steps in fours.
 */
export function substitute(panels: usize, panel: usize, steps: i32, first: i32, end: i32, lower: usize, lowerRow: usize): void {
  for (; steps > 0; steps -= 4, panels += 4 * STEP_BYTES) {
    for (let j = first, row = lower + <usize>first * lowerRow; j < end; j += 2, row += 2 * lowerRow) {
      const at = columnAt(panels, panel, j);
      let left0 = v128.load(at), left1 = v128.load(at, 64), left2 = v128.load(at, 128), left3 = v128.load(at, 192);
      let right0 = v128.load(at, 16), right1 = v128.load(at, 80), right2 = v128.load(at, 144), right3 = v128.load(at, 208);
      for (let k = 0; k < j; k++) {
        const known = columnAt(panels, panel, k), entry = row + <usize>k * 8;
        const z0 = v128.load(known), z1 = v128.load(known, 64), z2 = v128.load(known, 128), z3 = v128.load(known, 192);
        const first = v128.load64_splat(entry);
        left0 = lessProduct(left0, z0, first);
        left1 = lessProduct(left1, z1, first);
        left2 = lessProduct(left2, z2, first);
        left3 = lessProduct(left3, z3, first);
        const second = v128.load64_splat(entry + lowerRow);
        right0 = lessProduct(right0, z0, second);
        right1 = lessProduct(right1, z1, second);
        right2 = lessProduct(right2, z2, second);
        right3 = lessProduct(right3, z3, second);
      }
      const between = v128.load64_splat(row + lowerRow + <usize>j * 8);
      v128.store(at, left0);
      v128.store(at, left1, 64);
      v128.store(at, left2, 128);
      v128.store(at, left3, 192);
      v128.store(at, lessProduct(right0, left0, between), 16);
      v128.store(at, lessProduct(right1, left1, between), 80);
      v128.store(at, lessProduct(right2, left2, between), 144);
      v128.store(at, lessProduct(right3, left3, between), 208);
    }
  }
}
