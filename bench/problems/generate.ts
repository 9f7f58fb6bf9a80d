import { addScaled, columnMeans, type Dense, dot, type Matrix, rowOf } from '../linalg/dense.ts';
import { orthonormaliseRows } from '../linalg/eigen.ts';
import { multiply, multiplyTransposed } from '../linalg/products.ts';
import { type Basis, type LinearProblem, toFloat64, toRows } from './problem.ts';
import type { Random } from './random.ts';

const NOISE = 0.1;
const CURVE_RANGE = 100;

/** Adds, in place, noise whose deviation is a tenth of the signal's. */
function addNoise(random: Random, signal: Float64Array): Float64Array {
  const [mean] = columnMeans({ data: signal, rows: signal.length, cols: 1 });
  const deviation = Math.sqrt(dot(signal, signal) / signal.length - mean ** 2);
  addScaled(signal, NOISE * deviation, random.normals(signal.length, 1).data);
  return signal;
}

function shrinkRows(matrix: Dense, ratio: number): Dense {
  for (let i = 0; i < matrix.rows; i++) rowOf(matrix, i).set(rowOf(matrix, i).map((value) => value * ratio ** i));
  return matrix;
}

/** Least squares on x, for a random linear target with noise. */
export function linearTarget(random: Random, x: Matrix): LinearProblem {
  const signal = multiplyTransposed(toFloat64(x), random.normals(1, x.cols)).data;
  return { task: 'fitLinear', x, y: addNoise(random, signal) };
}

/** Singular values fall geometrically, along random directions so that scaling the columns cannot undo it. */
export function conditionedDesign(random: Random, rows: number, cols: number, condition: number): Dense {
  const directions = orthonormaliseRows(random.normals(cols, cols));
  return multiply(random.normals(rows, cols), shrinkRows(directions, condition ** (-1 / (cols - 1))));
}

/** Factors whose scales fall by 0.9 each, plus unit noise. */
export function factorData(random: Random, rows: number, cols: number, factors = 40): Dense {
  const x = multiply(random.normals(rows, factors), shrinkRows(random.normals(factors, cols), 0.9));
  addScaled(x.data, 1, random.normals(rows, cols).data);
  return x;
}

/** Normal rows with variances 1, 1/2, 1/3, …, turned by a random rotation, in the precision that models give. */
export function embeddings(random: Random, rows: number, cols: number): Matrix<Float32Array> {
  const directions = orthonormaliseRows(random.normals(cols, cols));
  for (let i = 0; i < cols; i++)
    rowOf(directions, i).set(rowOf(directions, i).map((value) => value / Math.sqrt(i + 1)));
  const data = new Float32Array(rows * cols);
  for (let first = 0; first < rows; first += 4096)
    data.set(multiply(random.normals(Math.min(4096, rows - first), cols), directions).data, first * cols);
  return { data, rows, cols };
}

/** Values of deviation up to about 2.5, spread over 0 to 255. */
export function toBytes({ data, rows, cols }: Dense): Matrix<Uint8Array> {
  const bytes = new Uint8ClampedArray(data.length);
  for (let i = 0; i < data.length; i++) bytes[i] = 128 + 16 * data[i];
  return { data: new Uint8Array(bytes.buffer), rows, cols };
}

/** A smooth, noisy curve over points in [0, 100]. */
export function curve(random: Random, rows: number, basis: Basis): LinearProblem {
  const data = new Float64Array(rows).map(() => random.uniform(0, CURVE_RANGE));
  const signal = data.map((x) => Math.sin(x / 10) + x / 50);
  return { task: 'fitLinear', x: { data, rows, cols: 1 }, y: addNoise(random, signal), basis };
}

/** Evenly spaced over the range of `curve`, each as wide as the spacing. */
export function gaussians(count: number): Basis {
  const width = CURVE_RANGE / (count - 1);
  return { kind: 'gaussian', centers: Array.from({ length: count }, (_, i) => i * width), width };
}

/** A ridge fit of a smooth, noisy function of normal inputs, in random Fourier features. */
export function surface(random: Random, rows: number, cols: number, count: number): LinearProblem {
  const x = random.normals(rows, cols);
  const signal = multiplyTransposed(x, random.normals(1, cols)).data.map((sum) => Math.sin(sum / 2));
  const width = Math.sqrt(cols / 2);
  const frequencies = toRows(random.normals(count, cols)).map((row) =>
    row.map((value) => value / (2 * Math.PI * width)),
  );
  const phases = frequencies.map(() => random.uniform(0, 1));
  return {
    task: 'fitLinear',
    x,
    y: addNoise(random, signal),
    basis: { kind: 'randomFourier', width, frequencies, phases },
    alpha: 1,
  };
}
