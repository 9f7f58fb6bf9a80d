// Factorisations of row-major float64 matrices. Those of symmetric ones use the upper triangle only.
// Rows are padded with zeros to a multiple of 4 past the size, so loops may run a pair too far.
import { addTo } from './matmul';
import { laneSum } from './wide';

@inline
export function addScaled(target: usize, source: usize, factor: f64, count: i32): void {
  const factors = f64x2.splat(factor);
  for (const end = target + <usize>count * 8; target < end; target += 16, source += 16) {
    v128.store(target, f64x2.add(v128.load(target), f64x2.mul(factors, v128.load(source))));
  }
}

@inline
function scale(values: usize, factor: f64, count: i32): void {
  for (let i = 0; i < count; i++, values += 8) store<f64>(values, load<f64>(values) * factor);
}

export function dot(a: usize, b: usize, count: i32): f64 {
  let sum = f64x2.splat(0), other = sum;
  const end = a + <usize>count * 8;
  // Separate sums, of two products each, shorten the wait for each addition.
  for (; a + 48 < end; a += 64, b += 64) {
    sum = f64x2.add(sum, mix(v128.load(a), v128.load(b), v128.load(a, 16), v128.load(b, 16)));
    other = f64x2.add(other, mix(v128.load(a, 32), v128.load(b, 32), v128.load(a, 48), v128.load(b, 48)));
  }
  for (; a < end; a += 16, b += 16) sum = f64x2.add(sum, f64x2.mul(v128.load(a), v128.load(b)));
  return laneSum(f64x2.add(sum, other));
}

/** Takes the first `count` rows, which are orthonormal, out of the row at `vector`. Returns its new length. */
export function orthogonalize(rows: usize, rowBytes: usize, count: i32, vector: usize, size: i32): f64 {
  for (let k = 0; k < count; k++, rows += rowBytes) addScaled(vector, rows, -dot(rows, vector, size), size);
  return sqrt(dot(vector, vector, size));
}

/**
 * One panel of A = RᵀR: overwrites the first `rows` rows of A with those of R, whose products the rest must lose.
 * Returns false if a pivot is not positive.
 */
export function cholesky(a: usize, rowBytes: usize, size: i32, rows: i32): bool {
  const diagonal = rowBytes + 8;
  for (let k = 0; k < rows; k++) {
    const row = a + <usize>k * diagonal;
    if (!(load<f64>(row) > 0)) return false;
    scale(row, 1 / sqrt(load<f64>(row)), size - k);
    for (let i = k + 1; i < rows; i++) {
      const entry = row + <usize>(i - k) * 8;
      addScaled(a + <usize>i * diagonal, entry, -load<f64>(entry), size - i);
    }
  }
  return true;
}

/** Turns x into v, where (I − vvᵀ)x is a multiple of the first unit vector, and returns that multiple. */
function reflect(x: usize, count: i32): f64 {
  const first = load<f64>(x), rest = dot(x + 8, x + 8, count - 1);
  // The caller scales the matrix to about 1, so this is far below rounding and above underflow.
  if (rest < 1e-280) {
    memory.fill(x, 0, <usize>count * 8);
    return first;
  }
  const length = -copysign(sqrt(first * first + rest), first);
  store<f64>(x, first - length);
  scale(x, 1 / sqrt(length * (length - first)), count);
  return length;
}

/** ab + cd. */
@inline
export function mix(a: v128, b: v128, c: v128, d: v128): v128 {
  return f64x2.add(f64x2.mul(a, b), f64x2.mul(c, d));
}

/** Takes vᵢw + wᵢv from two entries of row i, and returns them. */
@inline
function update(at: usize, vi: v128, wi: v128, v: v128, w: v128): v128 {
  const entries = f64x2.sub(v128.load(at), mix(vi, w, wi, v));
  v128.store(at, entries);
  return entries;
}

/**
 * Step k of the Householder reduction to tridiagonal form. Row k keeps its diagonal entry, and its reflector after that.
 * One sweep applies a step's update A −= vwᵀ + wvᵀ and forms the next step's product, which halves the memory traffic.
 * `scratch` holds three rows, which start as zeros and carry w from one step to the next.
 * Rows are taken in pairs, so a row of zeros must follow the matrix.
 */
export function tridiagonalize(a: usize, rowBytes: usize, size: i32, offDiagonal: usize, scratch: usize, k: i32): void {
  const v = k ? a + <usize>(k - 1) * rowBytes : scratch;
  const w = scratch + <usize>(1 + (k & 1)) * rowBytes, product = scratch + <usize>(2 - (k & 1)) * rowBytes;
  const next = a + <usize>k * rowBytes, column = <usize>k * 8, count = size - k - 1;
  addScaled(next + column, w + column, -load<f64>(v + column), count + 1);
  addScaled(next + column, v + column, -load<f64>(w + column), count + 1);
  if (count === 0) return;
  store<f64>(offDiagonal + column, reflect(next + column + 8, count));
  memory.fill(product, 0, rowBytes);
  for (let i = k + 1; i < size; i += 2) {
    const upper = a + <usize>i * rowBytes, lower = upper + rowBytes, first = <usize>i * 8;
    const v0 = v128.load64_splat(v + first), w0 = v128.load64_splat(w + first), next0 = v128.load64_splat(next + first);
    const v1 = v128.load64_splat(v + first, 8), w1 = v128.load64_splat(w + first, 8), next1 = v128.load64_splat(next + first, 8);
    // The pair's own two columns hold both halves of a symmetric block, so they add nothing across.
    store<f64>(lower + first, load<f64>(upper + first, 8));
    let vs = v128.load(v + first), ws = v128.load(w + first), nexts = v128.load(next + first);
    let sum0 = f64x2.mul(update(upper + first, v0, w0, vs, ws), nexts), sum1 = f64x2.mul(update(lower + first, v1, w1, vs, ws), nexts);
    for (let at = first + 16; at < <usize>size * 8; at += 16) {
      vs = v128.load(v + at);
      ws = v128.load(w + at);
      const entries0 = update(upper + at, v0, w0, vs, ws), entries1 = update(lower + at, v1, w1, vs, ws);
      nexts = v128.load(next + at);
      sum0 = f64x2.add(sum0, f64x2.mul(entries0, nexts));
      sum1 = f64x2.add(sum1, f64x2.mul(entries1, nexts));
      v128.store(product + at, f64x2.add(v128.load(product + at), mix(entries0, next0, entries1, next1)));
    }
    v128.store(product + first, f64x2.add(v128.load(product + first), f64x2(laneSum(sum0), laneSum(sum1))));
  }
  addScaled(product + column + 8, next + column + 8, -dot(product + column + 8, next + column + 8, count) / 2, count);
}

/** y += Ax for a symmetric A, whose rows are taken in fours. Each entry right of those is read once and used twice. */
export function symmetricTimes(a: usize, rowBytes: usize, size: i32, x: usize, y: usize): void {
  const end = <usize>size * 8;
  for (let first: usize = 0; first < end; first += 32, a += 4 * rowBytes) {
    const b = a + rowBytes, c = b + rowBytes, d = c + rowBytes, own = x + first;
    const xa = v128.load64_splat(own), xb = v128.load64_splat(own, 8), xc = v128.load64_splat(own, 16), xd = v128.load64_splat(own, 24);
    const left = v128.load(own), right = v128.load(own, 16);
    let sumA = mix(v128.load(a + first), left, v128.load(a + first, 16), right), sumB = mix(v128.load(b + first), left, v128.load(b + first, 16), right);
    let sumC = mix(v128.load(c + first), left, v128.load(c + first, 16), right), sumD = mix(v128.load(d + first), left, v128.load(d + first, 16), right);
    for (let at = first + 32; at < end; at += 16) {
      const xs = v128.load(x + at), ea = v128.load(a + at), eb = v128.load(b + at), ec = v128.load(c + at), ed = v128.load(d + at);
      sumA = f64x2.add(sumA, f64x2.mul(ea, xs));
      sumB = f64x2.add(sumB, f64x2.mul(eb, xs));
      sumC = f64x2.add(sumC, f64x2.mul(ec, xs));
      sumD = f64x2.add(sumD, f64x2.mul(ed, xs));
      v128.store(y + at, f64x2.add(v128.load(y + at), f64x2.add(mix(ea, xa, eb, xb), mix(ec, xc, ed, xd))));
    }
    v128.store(y + first, f64x2.add(v128.load(y + first), f64x2(laneSum(sumA), laneSum(sumB))));
    v128.store(y + first, f64x2.add(v128.load(y + first, 16), f64x2(laneSum(sumC), laneSum(sumD))), 16);
  }
}

/** Rotates `upper` with the entries at `below`. Stores the result for the row above, and returns that for the row below. */
@inline
function rotate(upper: v128, above: usize, below: usize, cosine: v128, sine: v128): v128 {
  const lower = v128.load(below);
  v128.store(above, mix(cosine, upper, sine, lower));
  return f64x2.sub(f64x2.mul(cosine, lower), f64x2.mul(sine, upper));
}

/**
 * Undoes one QL sweep on the rows of `vectors`, eight columns at a time, which stay in registers from row to row.
 * Its `count` (cosine, sine) pairs ran upwards, and ended on row `first`.
 */
export function applyRotations(rotations: usize, count: i32, first: i32, vectors: usize, rowBytes: usize, cols: i32): void {
  for (; cols > 0; cols -= 8, vectors += 64) {
    let at = vectors + <usize>first * rowBytes;
    let a = v128.load(at), b = v128.load(at, 16), c = v128.load(at, 32), d = v128.load(at, 48);
    for (let pair = rotations + <usize>count * 16 - 16; pair >= rotations; pair -= 16, at += rowBytes) {
      const cosine = v128.load64_splat(pair), sine = v128.load64_splat(pair, 8), below = at + rowBytes;
      a = rotate(a, at, below, cosine, sine);
      b = rotate(b, at + 16, below + 16, cosine, sine);
      c = rotate(c, at + 32, below + 32, cosine, sine);
      d = rotate(d, at + 48, below + 48, cosine, sine);
    }
    v128.store(at, a);
    v128.store(at, b, 16);
    v128.store(at, c, 32);
    v128.store(at, d, 48);
  }
}

/** Applies the reflector at `v`, whose entries start at `first`, to the columns of `vectors`, eight at a time. */
export function applyReflector(v: usize, first: i32, size: i32, vectors: usize, rowBytes: usize, cols: i32): void {
  const start = v + <usize>first * 8, end = v + <usize>size * 8;
  for (vectors += <usize>first * rowBytes; cols > 0; cols -= 8, vectors += 64) {
    let a = f64x2.splat(0), b = a, c = a, d = a;
    for (let entry = start, at = vectors; entry < end; entry += 8, at += rowBytes) {
      const factor = v128.load64_splat(entry);
      a = f64x2.sub(a, f64x2.mul(factor, v128.load(at)));
      b = f64x2.sub(b, f64x2.mul(factor, v128.load(at, 16)));
      c = f64x2.sub(c, f64x2.mul(factor, v128.load(at, 32)));
      d = f64x2.sub(d, f64x2.mul(factor, v128.load(at, 48)));
    }
    for (let entry = start, at = vectors; entry < end; entry += 8, at += rowBytes) {
      const factor = v128.load64_splat(entry);
      addTo(at, a, factor);
      addTo(at + 16, b, factor);
      addTo(at + 32, c, factor);
      addTo(at + 48, d, factor);
    }
  }
}
