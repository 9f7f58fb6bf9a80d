// Kernels on vectors of 16-bit integers that all have one length, so that no dot product overflows 32 bits.
// Each takes `stride` bytes, which is a multiple of 16.
import { laneSum } from './wide';

const LENGTH: f64 = 32000;

/** Rounds values∘roots, scaled to that length, and returns its own. `roots` ends in zeros, and the values are finite that far. */
export function toShorts(values: usize, roots: usize, to: usize, stride: usize): f64 {
  let sum = f64x2.splat(0), other = sum;
  for (let at: usize = 0; at < 4 * stride; at += 32) {
    const a = f64x2.mul(v128.load(values + at), v128.load(roots + at)), b = f64x2.mul(v128.load(values + at, 16), v128.load(roots + at, 16));
    sum = f64x2.add(sum, f64x2.mul(a, a));
    other = f64x2.add(other, f64x2.mul(b, b));
  }
  const length = sqrt(laneSum(f64x2.add(sum, other))), gain = f64x2.splat(length > 0 ? LENGTH / length : 0);
  // Adding this leaves the rounded value in the low bits.
  const rounder = f64x2.splat(6755399441055744);
  for (const end = to + stride; to < end; to += 8, values += 32, roots += 32) {
    const a = f64x2.add(f64x2.mul(f64x2.mul(v128.load(values), v128.load(roots)), gain), rounder);
    const b = f64x2.add(f64x2.mul(f64x2.mul(v128.load(values, 16), v128.load(roots, 16)), gain), rounder);
    const four = i32x4.shuffle(a, b, 0, 2, 4, 6);
    v128.store64_lane(to, i16x8.narrow_i32x4_s(four, four), 0);
  }
  return length;
}

@inline
function addDots(sum: v128, a: v128, b: v128): v128 {
  return i32x4.add(sum, i32x4.dot_i16x8_s(a, b));
}

@inline
function addPairs(a: v128, b: v128): v128 {
  return i32x4.add(i32x4.shuffle(a, b, 0, 2, 4, 6), i32x4.shuffle(a, b, 1, 3, 5, 7));
}

@inline
function raise(most: usize, dots: v128, terms: usize, positive: bool): void {
  const cosines = f32x4.mul(f32x4.convert_i32x4_s(positive ? dots : i32x4.abs(dots)), f32x4.splat(<f32>(1 / LENGTH / LENGTH)));
  let values = f32x4.add(f32x4.mul(cosines, v128.load(terms)), v128.load(terms, 16));
  values = f32x4.pmax(values, i32x4.shuffle(values, values, 2, 3, 0, 1));
  values = f32x4.pmax(values, i32x4.shuffle(values, values, 1, 0, 3, 2));
  store<f64>(most, max(load<f64>(most), <f64>f32x4.extract_lane(values, 0)));
}

/**
 * Raises each column's `most` to gain·cosine + offset for any of the vectors. The cosine keeps its sign only if `positive`.
 * Columns come in pairs and vectors in fours, for which `terms` has four f32 gains and then four offsets.
 */
export function mostCosines(
  columns: usize, count: i32, stride: usize, vectors: usize, fours: i32, terms: usize, positive: bool, most: usize,
): void {
  for (; count > 0; count -= 2, columns += 2 * stride, most += 16) {
    for (let four: usize = 0; four < <usize>fours; four++) {
      let a0 = i32x4.splat(0), a1 = a0, a2 = a0, a3 = a0, b0 = a0, b1 = a0, b2 = a0, b3 = a0;
      for (let at = columns, from = vectors + 4 * four * stride; at < columns + stride; at += 16, from += 16) {
        const a = v128.load(at), b = v128.load(at + stride);
        let vector = v128.load(from);
        a0 = addDots(a0, a, vector); b0 = addDots(b0, b, vector);
        vector = v128.load(from + stride);
        a1 = addDots(a1, a, vector); b1 = addDots(b1, b, vector);
        vector = v128.load(from + 2 * stride);
        a2 = addDots(a2, a, vector); b2 = addDots(b2, b, vector);
        vector = v128.load(from + 3 * stride);
        a3 = addDots(a3, a, vector); b3 = addDots(b3, b, vector);
      }
      raise(most, addPairs(addPairs(a0, a1), addPairs(a2, a3)), terms + four * 32, positive);
      raise(most + 8, addPairs(addPairs(b0, b1), addPairs(b2, b3)), terms + four * 32, positive);
    }
  }
}

@inline
function fourFloats(at: usize): v128 {
  return f32x4.convert_i32x4_s(v128.load16x4_s(at));
}

/**
 * One sweep of coordinate descent over a list of columns, taken as unit vectors, whose penalties are on each weight over
 * its unit. The `residuals` are f32, and so is the `mask` of the rows that count. Returns the largest step over its L1 penalty.
 */
export function descendShorts(
  columns: usize, stride: usize, list: usize, count: i32, units: usize, weights: usize, residuals: usize, mask: usize,
  l1: f64, l2: f64, positive: bool,
): f64 {
  let largest: f64 = 0;
  for (; count > 0; count--, list += 4) {
    const j = <usize>load<i32>(list), column = columns + j * stride;
    let sum = f32x4.splat(0), other = sum;
    for (let at: usize = 0; at < stride; at += 16) {
      sum = f32x4.add(sum, f32x4.mul(fourFloats(column + at), v128.load(residuals + 2 * at)));
      other = f32x4.add(other, f32x4.mul(fourFloats(column + at + 8), v128.load(residuals + 2 * at, 16)));
    }
    sum = f32x4.add(sum, other);
    const dot = laneSum(f64x2.add(f64x2.promote_low_f32x4(sum), f64x2.promote_low_f32x4(i64x2.shuffle(sum, sum, 1, 1))));
    const unit = load<f64>(units + j * 8), before = load<f64>(weights + j * 8), pull = before + dot / LENGTH;
    const held = l1 / unit, excess = (positive ? pull : abs(pull)) - held;
    const after = excess > 0 ? copysign(excess, pull) / (1 + l2 / unit / unit) : 0;
    if (after === before) continue;
    store<f64>(weights + j * 8, after);
    largest = max(largest, abs(after - before) / held);
    const step = f32x4.splat(<f32>((before - after) / LENGTH));
    for (let at: usize = 0; at < stride; at += 8) {
      const change = f32x4.mul(f32x4.mul(fourFloats(column + at), step), v128.load(mask + 2 * at));
      v128.store(residuals + 2 * at, f32x4.add(v128.load(residuals + 2 * at), change));
    }
  }
  return largest;
}
