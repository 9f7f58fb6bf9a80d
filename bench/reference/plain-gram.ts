import { zeros } from '../linalg/dense.ts';
import { gram } from '../linalg/products.ts';
import type { LinearProblem } from '../problems/problem.ts';
import { add, type Wide } from './double-double.ts';
import { referenceRows } from './wide-gram.ts';

const RUN = 1024;

/** `wideGram` from float64 sums of short runs, for problems that it would take minutes on. It has about 15 digits. */
export function plainGram(problem: LinearProblem): Wide[][] {
  const row = referenceRows(problem);
  const size = row(0).length;
  const total = Array.from({ length: size }, () => new Array<Wide>(size).fill([0, 0]));
  for (let start = 0; start < problem.y.length; start += RUN) {
    const block = zeros(Math.min(RUN, problem.y.length - start), size);
    for (let i = 0; i < block.rows; i++) {
      const root = Math.sqrt(problem.weights?.[start + i] ?? 1);
      const values = row(start + i);
      for (let j = 0; j < size; j++) block.data[i * size + j] = root * values[j][0];
    }
    const { data } = gram(block);
    for (const [i, sums] of total.entries())
      for (let j = 0; j < size; j++) sums[j] = add(sums[j], [data[i * size + j], 0]);
  }
  return total;
}
