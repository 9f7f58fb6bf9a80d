// Solves with an upper triangular R, of which `rows` holds those from `start` to `end`, `stride` entries apart, and then a 0.
// The `count` vectors are each followed by one spare entry, since loops may run one too far.
import { addScaled, dot, mix } from './factor';

/** Those rows' part in overwriting each v with R⁻ᵀv. Leading zeros cost nothing. */
export function substituteForward(rows: usize, size: i32, start: i32, end: i32, vectors: usize, count: i32, stride: i32): void {
  for (let i = start; i < end; i++) {
    const pivot = rows + (<usize>(i - start) * <usize>stride + <usize>i) * 8;
    for (let k = 0, at = vectors + <usize>i * 8; k < count; k++, at += <usize>(size + 1) * 8) {
      const value = load<f64>(at) / load<f64>(pivot);
      store<f64>(at, value);
      if (value !== 0) addScaled(at + 8, pivot + 8, -value, size - i - 1);
    }
  }
}

/** The same for R⁻¹v, which takes the last rows first. */
export function substituteBack(rows: usize, size: i32, start: i32, end: i32, vectors: usize, count: i32, stride: i32): void {
  for (let i = end - 1; i >= start; i--) {
    const pivot = rows + (<usize>(i - start) * <usize>stride + <usize>i) * 8;
    for (let k = 0, at = vectors + <usize>i * 8; k < count; k++, at += <usize>(size + 1) * 8) {
      store<f64>(at + <usize>(size - i) * 8, 0);
      store<f64>(at, (load<f64>(at) - dot(at + 8, pivot + 8, size - i - 1)) / load<f64>(pivot));
    }
  }
}

/** Takes a column out of all of R, and rotates the rows from there on so that R is triangular again. */
export function removeColumn(rows: usize, size: i32, column: i32, stride: i32): void {
  const rowBytes = <usize>stride * 8, end = <usize>size * 8;
  let next = <usize>(column + 1) * 8;
  for (let i = 0; i < column; i++, rows += rowBytes) memory.copy(rows + next - 8, rows + next, end - next);
  for (; next < end; next += 8, rows += rowBytes) {
    const below = rows + rowBytes, a = load<f64>(rows + next), b = load<f64>(below + next), length = sqrt(a * a + b * b);
    const cosine = f64x2.splat(a / length), sine = f64x2.splat(b / length), negated = f64x2.neg(sine);
    for (let at = next; at < end; at += 16) {
      const upper = v128.load(rows + at), lower = v128.load(below + at);
      v128.store(rows + at - 8, mix(cosine, upper, sine, lower));
      v128.store(below + at, mix(cosine, lower, negated, upper));
    }
  }
}
