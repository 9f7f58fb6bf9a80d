// The workloads of the iterated fits. Each has its arrays, for the peers, and the public call on the same rows.
import { type Diagnostics, fitGlm, fitHuber, type JobOptions } from 'gramian';
import { Random } from '../problems/random.ts';

export interface Workload {
  readonly title: string;
  readonly arrays: Record<string, Float64Array | Float32Array>;
  fit(options: JobOptions): Promise<{ coefficients: Float64Array | { data: Float64Array }; diagnostics: Diagnostics }>;
}

/** Normal columns, each with 0.7 of the one before added, and a predictor with a deviation of about 1.5. */
function chainedRows(random: Random, rows: number, cols: number) {
  const x = random.normals(rows, cols);
  const [{ data }, slopes, eta] = [x, random.normals(1, cols).data, new Float64Array(rows)];
  for (let row = 0, at = 0; row < rows; row++) {
    for (let j = 0; j < cols; j++, at++) {
      if (j > 0) data[at] += 0.7 * data[at - 1];
      eta[row] += (data[at] * slopes[j]) / Math.sqrt(cols);
    }
  }
  return { x: { data, rows, cols }, eta };
}

function logistic(random: Random): Workload {
  const { x, eta } = chainedRows(random, 1e6, 32);
  const y = eta.map((value) => Number(random.uniform() < 1 / (1 + Math.exp(-value))));
  const fit = (options: JobOptions) => fitGlm(x, y, { ...options, family: 'binomial' });
  return { title: 'logistic, 1,000,000 × 32', arrays: { x: x.data, y }, fit };
}

function poisson(random: Random): Workload {
  const rows = 5e5;
  const { x, eta } = chainedRows(random, rows, 8);
  const arrays: Record<string, Float64Array> = {};
  for (let j = 0; j < 8; j++) arrays[`x${j}`] = eta.map((_, row) => x.data[8 * row + j]);
  const categories = [200, 50, 20].map((levels, c) => {
    const effects = random.normals(1, levels).data;
    arrays[`c${c}`] = eta.map(() => Math.floor(random.uniform(0, levels)));
    for (let row = 0; row < rows; row++) eta[row] += effects[arrays[`c${c}`][row]];
    return `c${c}`;
  });
  arrays.y = eta.map((value) => {
    let count = 0;
    for (let product = random.uniform(); product > Math.exp(-Math.exp(value / 4)); product *= random.uniform()) count++;
    return count;
  });
  const fit = (options: JobOptions) => fitGlm(arrays, { ...options, family: 'poisson', target: 'y', categories });
  return { title: 'Poisson, 500,000 × 8 numbers and categories of 200, 50 and 20 levels', arrays, fit };
}

/** Embeddings of unit length, whose variances fall as 1, 1/2, 1/3, …, about centres that overlap. */
function probe(random: Random): Workload {
  const [rows, cols] = [2e4, 768];
  const [centres, noise] = [random.normals(10, cols).data, random.normals(rows, cols).data];
  const y = new Float64Array(rows).map(() => Math.floor(random.uniform(0, 10)));
  const data = Float32Array.from(noise, (value, at) => {
    const j = at % cols;
    return (value + 0.1 * centres[y[(at - j) / cols] * cols + j]) / Math.sqrt(7.2 * (j + 1));
  });
  const fit = (options: JobOptions) => fitGlm({ data, rows, cols }, y, { ...options, family: 'multinomial', alpha: 1 });
  return { title: 'ten classes, 20,000 × 768 Float32, α = 1', arrays: { x: data, y }, fit };
}

function huber(random: Random): Workload {
  const { x, eta } = chainedRows(random, 2e5, 16);
  const y = random.normals(2e5, 1).data.map((noise, row) => eta[row] + noise * (random.uniform() < 0.1 ? 20 : 0.5));
  return { title: 'Huber, 200,000 × 16', arrays: { x: x.data, y }, fit: (options) => fitHuber(x, y, options) };
}

const MAKERS = { I: logistic, J: poisson, probe, huber };
export const WORKLOAD_NAMES = Object.keys(MAKERS);

export function makeWorkload(name: string, seed: number): Workload {
  return MAKERS[name as keyof typeof MAKERS](new Random(seed));
}
