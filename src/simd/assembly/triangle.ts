// Solves with an upper triangular R, of which `rows` holds those from `start` to `end`, row-major, and then a 0.
// The `count` vectors are each followed by one spare entry, since loops may run one too far.
import { addScaled, dot } from './factor';

/** Those rows' part in overwriting each v with R⁻ᵀv. Leading zeros cost nothing. */
export function substituteForward(rows: usize, size: i32, start: i32, end: i32, vectors: usize, count: i32): void {
  for (let i = start; i < end; i++) {
    const pivot = rows + (<usize>(i - start) * <usize>size + <usize>i) * 8;
    for (let k = 0, at = vectors + <usize>i * 8; k < count; k++, at += <usize>(size + 1) * 8) {
      const value = load<f64>(at) / load<f64>(pivot);
      store<f64>(at, value);
      if (value !== 0) addScaled(at + 8, pivot + 8, -value, size - i - 1);
    }
  }
}

/** The same for R⁻¹v, which takes the last rows first. */
export function substituteBack(rows: usize, size: i32, start: i32, end: i32, vectors: usize, count: i32): void {
  for (let i = end - 1; i >= start; i--) {
    const pivot = rows + (<usize>(i - start) * <usize>size + <usize>i) * 8;
    for (let k = 0, at = vectors + <usize>i * 8; k < count; k++, at += <usize>(size + 1) * 8) {
      store<f64>(at + <usize>(size - i) * 8, 0);
      store<f64>(at, (load<f64>(at) - dot(at + 8, pivot + 8, size - i - 1)) / load<f64>(pivot));
    }
  }
}
