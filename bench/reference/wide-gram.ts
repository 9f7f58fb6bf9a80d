import { rowOf } from '../linalg/dense.ts';
import { type Basis, type LinearProblem, toFloat64 } from '../problems/problem.ts';
import { add, productError, sumError, times, upperHalf, type Wide } from './double-double.ts';

/** Rows summed before the low words are folded into the high ones, which keeps their own rounding negligible. */
const RUN = 1024;

function features(x: Float64Array, basis: Basis | undefined): Wide[] {
  if (!basis) return [...x].map((value) => [value, 0]);
  if (basis.kind === 'gaussian') {
    return basis.centers.map((center) => [Math.exp(-((x[0] - center) ** 2) / (2 * basis.width ** 2)), 0]);
  }
  if (basis.kind === 'randomFourier') {
    const amplitude = Math.sqrt(2 / basis.phases.length);
    const turns = (j: number) =>
      basis.frequencies[j].reduce((sum, frequency, k) => sum + frequency * x[k], basis.phases[j]);
    return basis.phases.map((_, j) => [amplitude * Math.cos(2 * Math.PI * turns(j)), 0]);
  }
  const powers: Wide[] = [[x[0], 0]];
  while (powers.length < basis.degree) powers.push(times(powers[powers.length - 1], powers[0]));
  return powers;
}

/** Sums of products on flat arrays: the inner loop runs billions of times and must not allocate. */
class OuterProductSum {
  readonly #high: Float64Array;
  readonly #low: Float64Array;
  /** High word, its upper half and low word of each entry of the current row. */
  readonly #parts: Float64Array;

  constructor(readonly size: number) {
    this.#high = new Float64Array(size * size);
    this.#low = new Float64Array(size * size);
    this.#parts = new Float64Array(3 * size);
  }

  add(row: Wide[], weight: number): void {
    const size = this.size;
    const high = this.#high;
    const low = this.#low;
    const parts = this.#parts;
    for (let j = 0; j < size; j++) {
      parts[3 * j] = row[j][0];
      parts[3 * j + 1] = upperHalf(row[j][0]);
      parts[3 * j + 2] = row[j][1];
    }
    for (let i = 0; i < size; i++) {
      const weighted = weight === 1 ? row[i] : times(row[i], [weight, 0]);
      const a = weighted[0];
      const aLow = weighted[1];
      const aUpper = upperHalf(a);
      for (let j = i, at = i * size + i; j < size; j++, at++) {
        const b = parts[3 * j];
        const product = a * b;
        const sum = high[at] + product;
        const tail = productError(a, aUpper, b, parts[3 * j + 1], product) + a * parts[3 * j + 2] + aLow * b;
        low[at] += sumError(high[at], product, sum) + tail;
        high[at] = sum;
      }
    }
  }

  /** Adds the sums to both triangles of `total`, and starts again from zero. */
  flushInto(total: Wide[][]): void {
    for (let i = 0; i < this.size; i++) {
      for (let j = i, at = i * this.size + i; j < this.size; j++, at++) {
        total[i][j] = add(total[i][j], [this.#high[at], this.#low[at]]);
        total[j][i] = total[i][j];
      }
    }
    this.#high.fill(0);
    this.#low.fill(0);
  }
}

/** The rows of [1 | Φ | y]. */
export function referenceRows({ x, y, basis }: LinearProblem): (i: number) => Wide[] {
  const inputs = toFloat64(x);
  return (i) => [[1, 0], ...features(rowOf(inputs, i), basis), [y[i], 0]];
}

/** Their weighted Gram matrix in double-double. The tests' BigInt oracle is too slow at these sizes. */
export function wideGram(problem: LinearProblem): Wide[][] {
  const { y, weights } = problem;
  const row = referenceRows(problem);
  const sums = new OuterProductSum(row(0).length);
  const gram = Array.from({ length: sums.size }, () => new Array<Wide>(sums.size).fill([0, 0]));
  for (let i = 0; i < y.length; i++) {
    sums.add(row(i), weights?.[i] ?? 1);
    if ((i + 1) % RUN === 0) sums.flushInto(gram);
  }
  sums.flushInto(gram);
  return gram;
}
