// Factorisations of row-major float64 matrices. Those of symmetric ones use the upper triangle only.
// Rows are padded with zeros to a multiple of 4 past the size, so loops may run a pair too far.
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

function dot(a: usize, b: usize, count: i32): f64 {
  let sum = f64x2.splat(0);
  for (const end = a + <usize>count * 8; a < end; a += 16, b += 16) sum = f64x2.add(sum, f64x2.mul(v128.load(a), v128.load(b)));
  return laneSum(sum);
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

/**
 * Step k of the Householder reduction to tridiagonal form. Row k keeps its diagonal entry, and its reflector after that.
 * One sweep applies a step's update A −= vwᵀ + wvᵀ and forms the next step's product, which halves the memory traffic.
 * `scratch` holds three rows, which start as zeros and carry w from one step to the next.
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
  for (let i = k + 1; i < size; i++) {
    const row = a + <usize>i * rowBytes, first = <usize>i * 8;
    const vi = v128.load64_splat(v + first), wi = v128.load64_splat(w + first), nexti = v128.load64_splat(next + first);
    const before = load<f64>(product + first);
    let sum = f64x2.splat(0);
    for (let at = first; at < <usize>size * 8; at += 16) {
      const update = f64x2.add(f64x2.mul(vi, v128.load(w + at)), f64x2.mul(wi, v128.load(v + at)));
      const entries = f64x2.sub(v128.load(row + at), update);
      v128.store(row + at, entries);
      sum = f64x2.add(sum, f64x2.mul(entries, v128.load(next + at)));
      v128.store(product + at, f64x2.add(v128.load(product + at), f64x2.mul(entries, nexti)));
    }
    store<f64>(product + first, before + laneSum(sum));
  }
  addScaled(product + column + 8, next + column + 8, -dot(product + column + 8, next + column + 8, count) / 2, count);
}

/** Undoes one QL sweep on the rows of `vectors`. Its `count` (cosine, sine) pairs ran from row `last` upwards. */
export function applyRotations(rotations: usize, count: i32, last: i32, vectors: usize, rowBytes: usize): void {
  for (let index = count - 1; index >= 0; index--) {
    const cosine = v128.load64_splat(rotations + <usize>index * 16), sine = v128.load64_splat(rotations + <usize>index * 16, 8);
    for (let at = vectors + <usize>(last - index) * rowBytes, end = at + rowBytes; at < end; at += 16) {
      const upper = v128.load(at), lower = v128.load(at + rowBytes);
      v128.store(at, f64x2.add(f64x2.mul(cosine, upper), f64x2.mul(sine, lower)));
      v128.store(at + rowBytes, f64x2.sub(f64x2.mul(cosine, lower), f64x2.mul(sine, upper)));
    }
  }
}

/** Applies the reflector at `v`, whose entries start at `first`, to the columns of `vectors`. `scratch` holds one row. */
export function applyReflector(v: usize, first: i32, size: i32, vectors: usize, rowBytes: usize, scratch: usize): void {
  const cols = <i32>(rowBytes / 8);
  memory.fill(scratch, 0, rowBytes);
  for (let i = first; i < size; i++) addScaled(scratch, vectors + <usize>i * rowBytes, load<f64>(v + <usize>i * 8), cols);
  for (let i = first; i < size; i++) addScaled(vectors + <usize>i * rowBytes, scratch, -load<f64>(v + <usize>i * 8), cols);
}
