import * as gramian from '../../src/index.ts';
import { Random } from '../problems/random.ts';

interface Rows {
  readonly x: { data: Float64Array; rows: number; cols: number };
  readonly y: Float64Array;
}
type Call = (options: Pick<gramian.JobOptions, 'signal' | 'backend'>) => Promise<unknown>;

export interface Case {
  readonly name: string;
  /** Makes the data, which is no part of the measurement. */
  prepare(): Call | Promise<Call>;
}

/** y follows the first columns, and the columns' sizes fall off so that there are leading components. */
function generate(rows: number, cols: number): Rows {
  const random = new Random(1);
  const [{ data }, { data: y }] = [random.normals(rows, cols), random.normals(rows, 1)];
  for (let row = 0; row < rows; row++) {
    for (let j = 0; j < Math.min(cols, 20); j++) {
      y[row] += data[row * cols + j];
      data[row * cols + j] *= 1 + 20 / (j + 1);
    }
  }
  return { x: { data, rows, cols }, y };
}

function on(label: string, rows: number, cols: number, prepare: (data: Rows) => Call | Promise<Call>): Case {
  const name = `${label}, ${rows.toLocaleString('en')} × ${cols.toLocaleString('en')}`;
  return { name, prepare: () => prepare(generate(rows, cols)) };
}

/** A call on x and y as they are. */
function plain(label: string, rows: number, cols: number, fit: (...args: never) => Promise<unknown>, own = {}): Case {
  const call = fit as (...args: unknown[]) => Promise<unknown>;
  return on(label, rows, cols, ({ x, y }) => (options) => {
    return call(x, ...(fit === gramian.fitPca ? [] : [y]), { ...own, ...options });
  });
}

function withRepeat({ x }: Rows): Rows['x'] {
  for (let at = 0; at < x.data.length; at += x.cols) x.data[at + 1] = x.data[at];
  return x;
}

function nested({ x: { data, rows, cols } }: Rows): number[][] {
  return Array.from({ length: rows }, (_, row) => Array.from(data.subarray(row * cols, (row + 1) * cols)));
}

function table({ x: { data, cols }, y }: Rows, levels: number) {
  const names = Array.from({ length: levels }, (_, level) => `level ${level}`);
  const columns = Array.from({ length: cols }, (_, j) => [`x${j}`, y.map((_, row) => data[row * cols + j])]);
  return { ...Object.fromEntries(columns), y, key: Array.from(y, (_, row) => names[row % levels]) };
}

function objects(data: Rows, levels: number) {
  const columns = Object.entries<ArrayLike<number | string>>(table(data, levels));
  return Array.from(data.y, (_, row) => Object.fromEntries(columns.map(([name, cells]) => [name, cells[row]])));
}

function* batches({ x: { data, rows, cols }, y }: Rows, size: number) {
  for (let start = 0; start < rows; start += size) {
    const end = Math.min(start + size, rows);
    yield { x: { data: data.subarray(start * cols, end * cols), rows: end - start, cols }, y: y.subarray(start, end) };
  }
}

/** A call on the rows in another form. */
function given<Input>(
  label: string,
  rows: number,
  cols: number,
  convert: (data: Rows) => Input | Promise<Input>,
  call: (input: Input, options: Parameters<Call>[0], data: Rows) => Promise<unknown>,
): Case {
  return on(label, rows, cols, async (data) => {
    const input = await convert(data);
    return (options) => call(input, options, data);
  });
}

const { accumulate, fitBayesianLinear, fitElasticNet, fitElasticNetCV, fitGroups, fitLinear, fitPca } = gramian;
const { bspline, elasticNetPath, fitPcr, fitRidgeCV, gaussian, polynomial, randomFourier, ridgePath } = gramian;

const streamed = (rows: number, cols: number, size: number) =>
  on('Stream', rows, cols, (data) => (options) => fitLinear(batches(data, size), options));
const fitted = ({ x, y }: Rows) => fitLinear(x, y, { backend: 'cpu' });

export const CASES: Case[] = [
  plain('Tall', 1e7, 4, fitLinear),
  given(
    'Tall, weighted',
    1e7,
    1,
    ({ y }) => y.map(Math.abs),
    (weights, options, { x, y }) => fitLinear(x, y, { weights, ...options }),
  ),
  given(
    'Tall, missing',
    5e6,
    4,
    ({ y }) => y.map((value, row) => (row % 9 ? value : Number.NaN)),
    (y, options, { x }) => fitLinear(x, y, { missing: 'drop', ...options }),
  ),
  given('Tall, number[][]', 2e6, 8, nested, (x, options, { y }) => fitLinear(x, y, options)),
  given(
    'Tall, objects',
    1e6,
    4,
    (data) => objects(data, 10),
    (rows, options) => fitLinear(rows, { target: 'y', ...options }),
  ),
  given(
    'Tall, table',
    5e6,
    4,
    (data) => table(data, 100),
    (columns, options) => fitLinear(columns, { target: 'y', categories: ['key'], ...options }),
  ),
  plain('Tall, degree 9', 3e7, 1, fitLinear, { basis: polynomial({ degree: 9 }) }),
  plain('Tall, degree 2', 5e6, 8, fitLinear, { basis: polynomial({ degree: 2 }) }),
  plain('Tall, 128 Gaussians', 1e7, 1, fitLinear, { basis: gaussian({ count: 128 }), alpha: 1 }),
  plain('Tall, 64 splines', 1e7, 1, fitLinear, { basis: bspline({ count: 64 }), alpha: 1 }),
  plain('Tall, shuffled ridge CV', 5e6, 4, fitRidgeCV, { folds: 5, shuffle: true }),
  given(
    'Tall, labelled lasso CV',
    5e6,
    4,
    ({ y }) => y.map((_, row) => row % 5),
    (folds, options, { x, y }) => fitElasticNetCV(x, y, { folds, l1Ratio: 1, ...options }),
  ),
  given(
    'Tall, 100 groups',
    5e6,
    4,
    (data) => table(data, 100),
    (columns, options) => fitGroups(columns, { target: 'y', groupBy: 'key', ...options }),
  ),
  given(
    'Tall, 20,000 groups',
    1e6,
    4,
    (data) => table(data, 20_000),
    (columns, options) => fitGroups(columns, { target: 'y', groupBy: 'key', ...options }),
  ),
  given(
    'Tall, streamed groups',
    2e6,
    4,
    (data) => table(data, 1000),
    (columns, options) => fitGroups([columns].values(), { target: 'y', groupBy: 'key', ...options }),
  ),
  given(
    'Tall, upload',
    1e7,
    2,
    ({ x }) => x,
    async (x, options) => (await gramian.upload(x, options)).dispose(),
  ),
  plain('Medium', 4000, 256, fitLinear),
  plain('Tall, PCA', 2e6, 16, fitPca),
  given('Tall, robust errors', 3e6, 8, fitted, (model, options, { x, y }) =>
    gramian.summarizeRobust(model, x, y, options),
  ),
  given('Tall, intervals', 3e6, 8, fitted, (model, options, { x }) => gramian.predictIntervals(model, x, options)),
  given('Tall, predict', 1e7, 4, fitted, (model, options, { x }) => model.predict(x, options)),
  streamed(1e7, 4, 5e6),

  plain('Wide', 3000, 2048, fitLinear),
  plain('Wide, ridge', 3000, 2048, fitLinear, { alpha: 1, intercept: false }),
  plain('Wide, few rows', 200, 2048, fitLinear),
  given('Wide, repeated column', 2500, 2048, withRepeat, (x, options, { y }) => fitLinear(x, y, options)),
  plain('Wide, Moments', 3000, 2048, accumulate),
  given('Wide, number[][]', 3000, 2048, nested, (x, options, { y }) => fitLinear(x, y, options)),
  given(
    'Wide, 2,048 levels',
    1e5,
    2,
    (data) => table(data, 2048),
    (columns, options) => fitLinear(columns, { target: 'y', categories: ['key'], ...options }),
  ),
  plain('Wide, 2,048 random features', 3000, 8, fitLinear, {
    basis: randomFourier({ count: 2048, width: 10 }),
    alpha: 1,
  }),
  plain('Wide, degree 3', 4000, 20, fitLinear, { basis: polynomial({ degree: 3 }) }),
  streamed(6000, 2048, 500),
  plain('Wide, Bayesian', 3000, 2048, fitBayesianLinear),
  plain('Wide, lasso', 3000, 2048, fitElasticNet, { alpha: 0.01, l1Ratio: 1 }),
  plain('Wide, lasso path', 3000, 2048, elasticNetPath, { l1Ratio: 1, alphas: 10 }),
  plain('Wide, lasso CV', 200, 1000, fitElasticNetCV, { l1Ratio: 1 }),
  plain('Wide, lasso CV', 3000, 2048, fitElasticNetCV, { l1Ratio: 1, alphas: [1, 0.1], folds: 3 }),
  plain('Wide, ridge path', 3000, 2048, ridgePath),
  plain('Wide, ridge CV', 4000, 2048, fitRidgeCV, { folds: 2, alphas: [10, 1] }),
  given(
    'Wide, 2 groups',
    6000,
    2048,
    ({ y }) => y.map((_, row) => row % 2),
    (groupBy, options, { x, y }) => fitGroups(x, y, { groupBy, ...options }),
  ),
  plain('Wide, covariance PCA', 3000, 2048, fitPca, { components: 10, solver: 'covariance' }),
  plain('Wide, all components', 3000, 2048, fitPca),
  plain('Wide, PCR', 3000, 2048, fitPcr, { components: 10 }),
  plain('Wide, subspace PCA', 1000, 50_000, fitPca, { components: 5 }),
  given('Wide, robust errors', 3000, 2048, fitted, (model, options, { x, y }) =>
    gramian.summarizeRobust(model, x, y, options),
  ),

  plain('Wider', 5000, 4096, fitLinear),
  plain('Wider, lasso CV', 1000, 4096, fitElasticNetCV, { l1Ratio: 1, alphas: [3, 1], folds: 2 }),
  plain('Wider, covariance PCA', 1000, 4096, fitPca, { components: 10, solver: 'covariance' }),
  plain('Widest, ridge', 500, 8191, fitLinear, { alpha: 1000 }),
];
