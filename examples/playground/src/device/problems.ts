// Problems whose answers are known without solving them.
import type { Matrix } from 'gramian';
import { Random } from '../data/random.ts';

export interface Regression {
  readonly x: Matrix<Float64Array | Float32Array>;
  readonly y: Float64Array;
  readonly intercept: number;
  readonly coefficients: number[];
}

/** Its multiples fill 40 bits, which is more than float32 or one fixed-point word holds. */
const UNIT = 987_653 * 2 ** -40;

/**
 * Each x comes twice, with y = b + w·φ(x) + e and then − e. The errors cancel in Φᵀy, so least squares gives b and w
 * exactly. x is a multiple of 2⁻⁴⁰ and w of ¼, so for a linear φ no value is rounded.
 */
export function pairedRows(
  rows: number,
  cols: number,
  {
    spread = 1,
    functions = (x: number[]) => x,
    Values = Float64Array as typeof Float64Array | typeof Float32Array,
  } = {},
): Regression {
  const random = new Random(cols);
  const draw = (size: number) => random.integer(size * 2 ** 20) * UNIT;
  const coefficients = functions(Array(cols).fill(0)).map((_, j) => (j % 2 ? -1 : 1) * (1 + (j % 5) / 4));
  const [data, y, intercept] = [new Values(rows * cols), new Float64Array(rows), 3];
  const x = Array<number>(cols).fill(0);
  for (let row = 0; row < rows / 2; row++) {
    // A small spread about a shared value makes the columns nearly equal.
    const shared = draw(1 - spread);
    for (let j = 0, at = row * cols; j < cols; j++, at++) {
      data[at] = shared + draw(spread);
      x[j] = data[at];
    }
    const level = functions(x).reduce((sum, value, j) => sum + coefficients[j] * value, intercept);
    // The pair lies far apart, so that a block of rows that is lost or counted twice changes the answer.
    const [twin, error] = [row + rows / 2, draw(1)];
    data.set(x, twin * cols);
    [y[row], y[twin]] = [level + error, level - error];
  }
  return { x: { data, rows, cols }, y, intercept, coefficients };
}

/** The rows with one x, of which one to three are of the second class. */
const COPIES = 4;

/**
 * Each x comes four times, with a share of ¼, ½ or ¾ of 1s, and its first value makes b + w·x the log odds of that
 * share. The residuals then cancel in the gradient, so b and w are the optimum. Rounding x moves it by about 1e-8.
 */
export function groupedClasses(rows: number, cols: number): Regression {
  const random = new Random(cols);
  // The others together vary about as much as the log odds do, which keeps the columns far from dependent.
  const coefficients = Array.from({ length: cols }, (_, j) => (j === 0 ? 1 : (j % 2 ? -1 : 1) / Math.sqrt(cols)));
  const [data, y, intercept, groups] = [new Float32Array(rows * cols), new Float64Array(rows), 0.5, rows / COPIES];
  const x = new Float32Array(cols);
  for (let group = 0; group < groups; group++) {
    const ones = 2 + random.integer(1);
    let rest = intercept;
    for (let j = 1; j < cols; j++) {
      x[j] = 2 * random.uniform() - 1;
      rest += coefficients[j] * x[j];
    }
    x[0] = Math.log(ones / (COPIES - ones)) - rest;
    for (let copy = 0, row = group; copy < COPIES; copy++, row += groups) {
      data.set(x, row * cols);
      y[row] = Number((copy + group) % COPIES < ones);
    }
  }
  return { x: { data, rows, cols }, y, intercept, coefficients };
}

/** ±1. Over a power of two of rows, any two of these functions are orthogonal, and all but the first sum to 0. */
export function walsh(index: number, row: number): number {
  let sign = 1;
  for (let bits = index & row; bits; bits &= bits - 1) sign = -sign;
  return sign;
}

/** Bytes that are 128 plus three orthogonal patterns, each along its own orthogonal direction. */
export function walshBytes(rows: number, cols: number) {
  const sizes = [60, 35, 17];
  const data = new Uint8Array(rows * cols).map((_, at) =>
    sizes.reduce(
      (sum, size, k) => sum + size * walsh(37 * k + 11, Math.floor(at / cols)) * walsh(k + 1, at % cols),
      128,
    ),
  );
  return {
    x: { data, rows, cols },
    /** With the divisor n. */
    variances: sizes.map((size) => cols * size ** 2),
    directions: sizes.map((_, k) => Array.from({ length: cols }, (_, j) => walsh(k + 1, j) / Math.sqrt(cols))),
  };
}

/**
 * Orthogonal patterns along orthogonal directions, over a pattern of its own for each column, so that the rank is
 * full. `rows` is a power of two above `cols + count`. Rounding to float32 moves the variances by about 1e-9.
 */
export function embeddings(rows: number, cols: number, count: number) {
  const noise = 0.02;
  const sizes = Array.from({ length: count }, (_, k) => 0.03 * 0.85 ** k);
  const directions = sizes.map((size, k) => new Float64Array(cols).map((_, j) => size * walsh(k + 1, j)));
  const [data, sums] = [new Float32Array(rows * cols), new Float64Array(cols)];
  for (let row = 0; row < rows; row++) {
    for (let j = 0; j < cols; j++) sums[j] = noise * walsh(j + 1, row);
    for (const [k, direction] of directions.entries()) {
      const sign = walsh(cols + k + 1, row);
      for (let j = 0; j < cols; j++) sums[j] += sign * direction[j];
    }
    data.set(sums, row * cols);
  }
  return {
    x: { data, rows, cols },
    variances: sizes.map((size) => ((cols * size ** 2 + noise ** 2) * rows) / (rows - 1)),
  };
}

/** The largest difference, over the largest expected value. It is NaN if any value is NaN or absent. */
export function errorOf(found: ArrayLike<number>, expected: readonly number[]): number {
  if (found.length !== expected.length) return Number.NaN;
  const largest = (values: readonly number[]) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest(expected.map((value, i) => found[i] - value)) / largest(expected);
}
