import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { Wide, type WideArray } from '../base/wide.js';

/** The cosine that may be left between two rows. */
export const ROW_COSINE = 1e-29;
const MOST_SWEEPS = 60;

/**
 * One-sided Jacobi in wide arithmetic: rotates rows of `stride` entries until their first `length` are orthogonal.
 * No rotation mixes columns, so each keeps its digits, however their sizes differ. Returns whether it converged.
 */
export function* makeRowsOrthogonal(matrix: WideArray, stride: number, length: number): Steps<boolean> {
  const rows = matrix.hi.length / stride;
  const [value, other, cosine] = [new Wide(), new Wide(), new Wide()];
  const dot = (a: number, b: number) => value.set(0).addDot(matrix, a, matrix, b, length).hi;
  const rotate = (a: number, b: number): boolean => {
    const [first, second, across] = [dot(a, a), dot(b, b), dot(a, b)];
    if (!(Math.abs(across) > ROW_COSINE * Math.sqrt(first) * Math.sqrt(second))) return false;
    const half = (second - first) / (2 * across);
    const tangent = (half < 0 ? -1 : 1) / (Math.abs(half) + Math.hypot(1, half));
    value.set(1).addProduct(tangent, 0, tangent, 0).sqrt();
    const { hi, lo } = cosine.set(1).divide(value.hi, value.lo);
    for (let i = a, j = b; i < a + stride; i++, j++) {
      value.load(matrix, i).addProduct(-tangent, 0, matrix.hi[j], matrix.lo[j]);
      other.load(matrix, j).addProduct(tangent, 0, matrix.hi[i], matrix.lo[i]);
      value.multiply(hi, lo).store(matrix, i);
      other.multiply(hi, lo).store(matrix, j);
    }
    return true;
  };
  for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    let rotated = false;
    yield* inTurn(rows, 8 * rows * stride, (i) => {
      for (let j = i + 1; j < rows; j++) rotated = rotate(i * stride, j * stride) || rotated;
    });
    if (!rotated) return true;
  }
  return false;
}
