// Turns staged float64 rows into row-major operands: root weight × (value − shift) × scale, four columns at a time.

/** One record of six float64 vectors, `Frames` on the host, describes each quad of columns. */
export const FRAME_BYTES: usize = 192;
export const SHIFT: usize = 0;
export const SCALE: usize = 32;
export const PEAK: usize = 64;
export const ENERGY: usize = 96;
export const ANCHOR: usize = 128;
/** The scale times the current gain. */
export const GAINED: usize = 160;

let dither = i32x4.splat(0);

export function seedDither(seed: i32): void {
  dither = i32x4.mul(i32x4.add(i32x4.splat(seed), i32x4(1, 0x3c6ef372, 0x1b873593, 0x68e31da4)), i32x4.splat(0x2c1b3c6d));
}

@inline
function nextRandom(random: v128): v128 {
  return i32x4.add(i32x4.mul(random, i32x4.splat(747796405)), i32x4.splat(0x2c9277b5));
}

/** Rounds up with the probability of the fraction, so that errors have no bias whatever the data. */
@inline
function roundRandomly(values: v128, random16: v128): v128 {
  // Adding 1.5·2³⁶ leaves the value in the significand with 16 fractional bits.
  const fixed = f64x2.add(values, f64x2.splat(103079215104));
  return i64x2.shr_u(i64x2.add(fixed, random16), 16);
}

/** With `measured`, also raises each column's peak |unscaled value| and adds to its sum of scaled squares. */
@inline
function packQuad<T>(
  from: usize, fromRow: usize, roots: usize, rows: i32, frame: usize, to: usize, toRow: usize,
  weighted: bool, measured: bool,
): void {
  const shift0 = v128.load(frame, SHIFT), shift1 = v128.load(frame, SHIFT + 16);
  const scale0 = v128.load(frame, SCALE), scale1 = v128.load(frame, SCALE + 16);
  let peak0 = v128.load(frame, PEAK), peak1 = v128.load(frame, PEAK + 16);
  let energy0 = f64x2.splat(0), energy1 = energy0;
  const end = to + <usize>rows * toRow;
  do {
    let first = f64x2.sub(v128.load(from), shift0), second = f64x2.sub(v128.load(from, 16), shift1);
    if (weighted) {
      const root = v128.load64_splat(roots);
      first = f64x2.mul(first, root);
      second = f64x2.mul(second, root);
      roots += 8;
    }
    if (measured) {
      peak0 = f64x2.pmax(peak0, f64x2.abs(first));
      peak1 = f64x2.pmax(peak1, f64x2.abs(second));
    }
    if (sizeof<T>() === 8) {
      v128.store(to, first);
      v128.store(to, second, 16);
    } else {
      first = f64x2.mul(first, scale0);
      second = f64x2.mul(second, scale1);
      v128.store(to, i64x2.shuffle(f32x4.demote_f64x2_zero(first), f32x4.demote_f64x2_zero(second), 0, 2));
    }
    if (measured) {
      energy0 = f64x2.add(energy0, f64x2.mul(first, first));
      energy1 = f64x2.add(energy1, f64x2.mul(second, second));
    }
    from += fromRow;
    to += toRow;
  } while (to !== end);
  if (!measured) return;
  v128.store(frame, peak0, PEAK);
  v128.store(frame, peak1, PEAK + 16);
  v128.store(frame, f64x2.add(v128.load(frame, ENERGY), energy0), ENERGY);
  v128.store(frame, f64x2.add(v128.load(frame, ENERGY + 16), energy1), ENERGY + 16);
}

/** Without `measure`, a quad is measured only while one of its peaks is 0, to find out whether it stays so. */
function pack<T>(
  from: usize, fromRow: usize, roots: usize, rows: i32, firstQuad: i32, quads: i32,
  frames: usize, measure: bool, to: usize, toRow: usize,
): void {
  for (let quad = firstQuad; quad < firstQuad + quads; quad++, from += 32) {
    const frame = frames + <usize>quad * FRAME_BYTES;
    const target = to + <usize>quad * 4 * sizeof<T>();
    const varies = i64x2.all_true(v128.load(frame, PEAK)) && i64x2.all_true(v128.load(frame, PEAK + 16));
    if (roots) packQuad<T>(from, fromRow, roots, rows, frame, target, toRow, true, true);
    else if (measure || !varies) packQuad<T>(from, fromRow, 0, rows, frame, target, toRow, false, true);
    else packQuad<T>(from, fromRow, 0, rows, frame, target, toRow, false, false);
  }
}

/** Float64 has range to spare, so this form applies no scale. */
export function packF64(
  from: usize, fromRow: usize, roots: usize, rows: i32, firstQuad: i32, quads: i32,
  frames: usize, measure: bool, to: usize, toRow: usize,
): void {
  pack<f64>(from, fromRow, roots, rows, firstQuad, quads, frames, measure, to, toRow);
}

export function packF32(
  from: usize, fromRow: usize, roots: usize, rows: i32, firstQuad: i32, quads: i32,
  frames: usize, measure: bool, to: usize, toRow: usize,
): void {
  pack<f32>(from, fromRow, roots, rows, firstQuad, quads, frames, measure, to, toRow);
}

/**
 * Turns rows that `packWide` wrote into 64-bit fixed point: for each value its nearest 32-bit integer, and then
 * what is left of it times 2³⁰.
 */
export function packFixed64(from: usize, fromLo: usize, fromRow: usize, rows: i32, pairs: i32, frames: usize, to: usize): void {
  const rounder = f64x2.splat(6755399441055744);
  let random = dither;
  for (let row = 0; row < rows; row++, from += fromRow) {
    for (let pair = 0; pair < pairs; pair++, to += 16) {
      const scale = v128.load(frames + <usize>(pair >> 1) * FRAME_BYTES + <usize>(pair & 1) * 16, SCALE);
      const at = from + <usize>pair * 16, value = f64x2.mul(v128.load(at), scale), high = f64x2.add(value, rounder);
      const rest = f64x2.add(f64x2.sub(value, f64x2.sub(high, rounder)), f64x2.mul(v128.load(at + fromLo), scale));
      random = nextRandom(random);
      const low = roundRandomly(f64x2.mul(rest, f64x2.splat(1073741824)), i64x2.shr_u(random, 48));
      v128.store(to, i32x4.shuffle(high, low, 0, 4, 2, 6));
    }
  }
  dither = random;
}

/**
 * Adds the products of unweighted, shifted columns with their scales to a pair of sums for each row, and measures the
 * columns' energies. If `to` is not 0, it then moves each row's total there.
 */
export function dotQuads(from: usize, fromRow: usize, rows: i32, firstQuad: i32, quads: i32, frames: usize, sums: usize, to: usize): void {
  const end = sums + <usize>rows * 16;
  for (let quad = firstQuad; quad < firstQuad + quads; quad++, from += 32) {
    const frame = frames + <usize>quad * FRAME_BYTES;
    const shift0 = v128.load(frame, SHIFT), shift1 = v128.load(frame, SHIFT + 16);
    const scale0 = v128.load(frame, SCALE), scale1 = v128.load(frame, SCALE + 16);
    let energy0 = v128.load(frame, ENERGY), energy1 = v128.load(frame, ENERGY + 16);
    for (let at = sums, row = from; at !== end; at += 16, row += fromRow) {
      const first = f64x2.sub(v128.load(row), shift0), second = f64x2.sub(v128.load(row, 16), shift1);
      v128.store(at, f64x2.add(v128.load(at), f64x2.add(f64x2.mul(first, scale0), f64x2.mul(second, scale1))));
      energy0 = f64x2.add(energy0, f64x2.mul(first, first));
      energy1 = f64x2.add(energy1, f64x2.mul(second, second));
    }
    v128.store(frame, energy0, ENERGY);
    v128.store(frame, energy1, ENERGY + 16);
  }
  for (; to && sums !== end; sums += 16, to += 8) {
    store<f64>(to, load<f64>(sums) + load<f64>(sums, 8));
    v128.store(sums, f64x2.splat(0));
  }
}
