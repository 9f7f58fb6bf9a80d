/** Float64 matrix products in plain loops, for the data, the references and the plain peer. */
import { type Dense, sliceRows, transposed, zeros } from './dense.ts';

/** Few enough to stay in the cache while every tile passes over them. */
export const BLOCK_ROWS = 64;

/** Adds to a 4×4 tile of `out` the products of four neighbouring columns of A with four of B. */
function addTile(a: Dense, b: Dense, i: number, j: number, depth: number, out: Float64Array): void {
  const { data: left, cols: leftStep } = a;
  const { data: right, cols: rightStep } = b;
  // biome-ignore format: laid out as the tile
  let s00 = 0, s01 = 0, s02 = 0, s03 = 0,
      s10 = 0, s11 = 0, s12 = 0, s13 = 0,
      s20 = 0, s21 = 0, s22 = 0, s23 = 0,
      s30 = 0, s31 = 0, s32 = 0, s33 = 0;
  // biome-ignore format: laid out as the tile
  for (let k = 0, p = i, q = j; k < depth; k++, p += leftStep, q += rightStep) {
    const b0 = right[q], b1 = right[q + 1], b2 = right[q + 2], b3 = right[q + 3];
    const a0 = left[p];     s00 += a0 * b0; s01 += a0 * b1; s02 += a0 * b2; s03 += a0 * b3;
    const a1 = left[p + 1]; s10 += a1 * b0; s11 += a1 * b1; s12 += a1 * b2; s13 += a1 * b3;
    const a2 = left[p + 2]; s20 += a2 * b0; s21 += a2 * b1; s22 += a2 * b2; s23 += a2 * b3;
    const a3 = left[p + 3]; s30 += a3 * b0; s31 += a3 * b1; s32 += a3 * b2; s33 += a3 * b3;
  }
  addFour(out, i * rightStep + j, s00, s01, s02, s03);
  addFour(out, (i + 1) * rightStep + j, s10, s11, s12, s13);
  addFour(out, (i + 2) * rightStep + j, s20, s21, s22, s23);
  addFour(out, (i + 3) * rightStep + j, s30, s31, s32, s33);
}

function addFour(out: Float64Array, at: number, a: number, b: number, c: number, d: number): void {
  out[at] += a;
  out[at + 1] += b;
  out[at + 2] += c;
  out[at + 3] += d;
}

/** A tile that the edge of `out` cuts short. */
function addEdgeTile(a: Dense, b: Dense, top: number, left: number, out: Float64Array): void {
  for (let i = top; i < Math.min(top + 4, a.cols); i++) {
    for (let j = left; j < Math.min(left + 4, b.cols); j++) {
      let sum = 0;
      for (let k = 0; k < a.rows; k++) sum += a.data[k * a.cols + i] * b.data[k * b.cols + j];
      out[i * b.cols + j] += sum;
    }
  }
}

/** out += AᵀB, for a block of rows. Only the upper tiles are formed when A is B. */
export function addBlockProduct(a: Dense, b: Dense, out: Float64Array): void {
  for (let i = 0; i < a.cols; i += 4) {
    for (let j = a === b ? i : 0; j < b.cols; j += 4) {
      if (i + 4 <= a.cols && j + 4 <= b.cols) addTile(a, b, i, j, a.rows, out);
      else addEdgeTile(a, b, i, j, out);
    }
  }
}

/** AᵀB */
function innerProducts(a: Dense, b: Dense, product = zeros(a.cols, b.cols)): Dense {
  for (let k = 0; k < a.rows; k += BLOCK_ROWS) {
    addBlockProduct(sliceRows(a, k, BLOCK_ROWS), sliceRows(b, k, BLOCK_ROWS), product.data);
  }
  return product;
}

/** XᵀX */
export function gram(x: Dense): Dense {
  const { data, cols } = zeros(x.cols, x.cols);
  for (let k = 0; k < x.rows; k += BLOCK_ROWS) {
    const block = sliceRows(x, k, BLOCK_ROWS);
    addBlockProduct(block, block, data);
  }
  for (let i = 0; i < cols; i++) for (let j = 0; j < i; j++) data[i * cols + j] = data[j * cols + i];
  return { data, rows: cols, cols };
}

/** A·B */
export function multiply(a: Dense, b: Dense): Dense {
  const product = zeros(a.rows, b.cols);
  const scratch = new Float64Array(BLOCK_ROWS * a.cols);
  for (let i = 0; i < a.rows; i += BLOCK_ROWS) {
    innerProducts(transposed(sliceRows(a, i, BLOCK_ROWS), scratch), b, sliceRows(product, i, BLOCK_ROWS));
  }
  return product;
}

/** A·Bᵀ */
export function multiplyTransposed(a: Dense, b: Dense): Dense {
  return multiply(a, transposed(b));
}

/** W·XᵀX, without forming XᵀX. */
export function timesGram(w: Dense, x: Dense): Dense {
  return innerProducts(multiplyTransposed(x, w), x);
}
