import { dot, type Matrix } from '../linalg/dense.ts';
import { embeddings, factorData } from '../problems/generate.ts';
import type { Random } from '../problems/random.ts';
import type { Data, DataMaker } from './job.ts';

const SPARSE_TERMS = 20;

function withTarget(random: Random, x: Matrix, noise: number, signal: (row: ArrayLike<number>) => number): Data {
  const rowAt = (row: number) => x.data.subarray(row * x.cols, (row + 1) * x.cols);
  return { x, y: random.normals(x.rows, 1).data.map((value, row) => signal(rowAt(row)) + noise * value) };
}

/** Coefficients 1, 1/2, 1/3, … */
function harmonicSum(row: ArrayLike<number>, terms = row.length): number {
  let sum = 0;
  for (let j = 0; j < terms; j++) sum += row[j] / (j + 1);
  return sum;
}

function drawCodes(random: Random, rows: number, levels: number[]): Matrix {
  const cols = levels.length;
  return {
    data: new Float64Array(rows * cols).map((_, at) => Math.floor(random.uniform(0, levels[at % cols]))),
    rows,
    cols,
  };
}

/** With 200 levels in `codes`, which play no part in y. */
export const linear: DataMaker = (random, rows, cols) => ({
  ...withTarget(random, random.normals(rows, cols), 1, harmonicSum),
  codes: drawCodes(random, rows, [Math.min(200, rows / 20)]),
});

export const sparse: DataMaker = (random, rows, cols) =>
  withTarget(random, random.normals(rows, cols), 0.3, (row) => harmonicSum(row, SPARSE_TERMS));

export const factors: DataMaker = (random, rows, cols) =>
  withTarget(random, factorData(random, rows, cols), 1, harmonicSum);

export const embedded: DataMaker = (random, rows, cols) => ({
  x: embeddings(random, rows, cols),
  y: new Float64Array(),
});

/** A wave of each input, which is uniform on [0, 1]. */
export const curves: DataMaker = (random, rows, cols) => {
  const x = { data: new Float64Array(rows * cols).map(() => random.uniform()), rows, cols };
  const waves = (row: ArrayLike<number>) => {
    let sum = 0;
    for (let j = 0; j < cols; j++) sum += Math.sin((7 + 2 * j) * row[j]);
    return sum;
  };
  return { ...withTarget(random, x, 0.3, waves), codes: drawCodes(random, rows, [5]) };
};

/** Normal columns, each with 0.7 of the one before added, and in y a predictor with a deviation of about 1.5. */
const chained: DataMaker = (random, rows, cols) => {
  const x = random.normals(rows, cols);
  for (let at = 0; at < x.data.length; at++) if (at % cols > 0) x.data[at] += 0.7 * x.data[at - 1];
  const slopes = random.normals(1, cols).data;
  return withTarget(random, x, 0, (row) => dot(row as Float64Array, slopes) / Math.sqrt(cols));
};

export const outcomes: DataMaker = (random, rows, cols) => {
  const { x, y } = chained(random, rows, cols);
  return { x, y: y.map((eta) => Number(random.uniform() < 1 / (1 + Math.exp(-eta)))) };
};

export const amounts: DataMaker = (random, rows, cols) => {
  const { x, y } = chained(random, rows, cols);
  return { x, y: y.map((eta) => -Math.exp(eta / 4) * Math.log(random.uniform() * random.uniform())) };
};

export const outliers: DataMaker = (random, rows, cols) => {
  const { x, y } = chained(random, rows, cols);
  const noise = random.normals(rows, 1).data;
  return { x, y: y.map((eta, row) => eta + noise[row] * (random.uniform() < 0.1 ? 20 : 0.5)) };
};

function drawCount(random: Random, mean: number): number {
  let count = 0;
  for (let product = random.uniform(); product > Math.exp(-mean); product *= random.uniform()) count++;
  return count;
}

/** With categories of 200, 50 and 20 levels. Few rows get fewer, or some level would have only counts of 0. */
export const counts: DataMaker = (random, rows, cols) => {
  const { x, y } = chained(random, rows, cols);
  const levels = [200, 50, 20].map((count) => Math.min(count, Math.floor(rows / 100)));
  const codes = drawCodes(random, rows, levels);
  const effects = levels.map((count) => random.normals(1, count).data);
  const effectAt = (row: number) => effects.reduce((sum, effect, c) => sum + effect[codes.data[3 * row + c]], 0);
  return { x, codes, y: y.map((eta, row) => drawCount(random, Math.exp((eta + effectAt(row)) / 4))) };
};

/** Float32 rows of about unit length, whose variances fall as 1, 1/2, 1/3, …, about ten centres that overlap. */
export const classes: DataMaker = (random, rows, cols) => {
  const [centres, noise] = [random.normals(10, cols).data, random.normals(rows, cols).data];
  const y = drawCodes(random, rows, [10]).data as Float64Array;
  const data = new Float32Array(noise).map((value, at) => {
    const j = at % cols;
    return (value + 0.1 * centres[y[(at - j) / cols] * cols + j]) / Math.sqrt(7.2 * (j + 1));
  });
  return { x: { data, rows, cols }, y };
};
