// With far fewer rows than columns, ZZᵀ is small. If u is its eigenvector, then Zᵀu is a component. Those are only a start
// for the subspace solver, whose residuals then judge them.

import { cpuMultiply } from '../backend/cpu/products.js';
import type { Design } from '../backend/design.js';
import { Packer } from '../backend/packer.js';
import { clamp, roundUp } from '../base/numbers.js';
import { inTurn, type Steps } from '../base/steps.js';
import type { Job } from '../job/job.js';
import { readRows } from '../linalg/copies.js';
import { addScaled, combineRows, rowOf, scaleEach } from '../linalg/dense.js';
import { leadingEigen } from '../linalg/lanczos.js';
import { sliceOf } from '../rows/subset.js';
import { paddedStride, withWorkspaceSteps } from '../simd/workspace.js';

/** The values of Z that are held at once. */
const BLOCK_VALUES = 2 ** 19;
const LEAST_BLOCK_ROWS = 16;
/** Past this many rows, ZZᵀ takes over 128 MB. */
const MOST_ROWS = 4096;

/** The multiply-adds that `count` components take, or Infinity for rows that are too many. */
export function rowGramWork({ data: { rows }, features }: Design, count: number): number {
  if (rows > MOST_ROWS || 2 * rows > features) return Number.POSITIVE_INFINITY;
  return rows * (features * (rows / 2 + count + 100) + 2 * rows * rows);
}

/** Those of these rows of Z that count, each entry times its factor. */
function* rowsOf(design: Design, start: number, end: number, factors: Float64Array): Steps<Float64Array> {
  const { width } = design;
  const data = yield* sliceOf(design.data, start, end);
  const values = yield* withWorkspaceSteps((space) => {
    const stride = paddedStride(width);
    const packer = new Packer(space, { ...design, data });
    const address = space.allocate(data.rows * stride);
    return readRows(
      space,
      address,
      stride,
      packer.pack('packF64', data.rows, { address, rowBytes: stride * 8 }),
      width,
    );
  });
  yield* inTurn(values.length / width, width, (row) => scaleEach(rowOf(values, row, width), factors));
  return values;
}

/**
 * Leading components, not of unit length, of the rows less `mean` and times `factors`. `wanted` is as for `leadingEigen`,
 * and sees their sums of squares.
 */
export async function componentsOfRows(
  given: Design,
  mean: Float64Array,
  factors: Float64Array,
  wanted: (squares: Float64Array) => number,
  job: Job,
): Promise<Float64Array> {
  const { data, features, width } = given;
  const design = { ...given, shift: new Float64Array(width) };
  design.shift.set(mean);
  const [once, twice] = [1, 2].map((power) => design.shift.map((_, j) => (factors[j] ?? 0) ** power));
  const blockRows = roundUp(clamp(BLOCK_VALUES / width, LEAST_BLOCK_ROWS, 64), 8);
  const starts = Array.from({ length: Math.ceil(data.rows / blockRows) }, (_, block) => block * blockRows);
  const blockAt = (start: number, by: Float64Array) =>
    job.run(rowsOf(design, start, Math.min(start + blockRows, data.rows), by));

  // Each block of rows is multiplied by itself and the rows after it.
  const products = new Float64Array(data.rows * blockRows);
  let [gram, size, done] = [new Float64Array(0), 0, 0];
  for (const start of starts) {
    const vectors = await blockAt(start, twice);
    const cols = vectors.length / width;
    if (cols === 0) continue;
    const later = { ...design, data: await job.run(sliceOf(data, start, data.rows)) };
    const { count: rows } = await cpuMultiply(later, vectors, products, job);
    if (done === 0) [gram, size] = [new Float64Array(rows * rows), rows];
    for (let i = 0; i < rows; i++) {
      for (let j = 0; j < cols; j++)
        gram[(done + i) * size + done + j] = gram[(done + j) * size + done + i] = products[i * cols + j];
    }
    done += cols;
  }

  const { vectors } = await job.run(leadingEigen(gram, size, (squares) => Math.min(wanted(squares), size), 0));
  const found = vectors.length / size;
  const sums = new Float64Array(found * width);
  done = 0;
  for (const start of starts) {
    const block = await blockAt(start, once);
    const rows = block.length / width;
    const weights = new Float64Array(found * rows).map(
      (_, at) => vectors[Math.floor(at / rows) * size + done + (at % rows)],
    );
    if (rows > 0) addScaled(sums, await job.run(combineRows(weights, block, rows)), 1);
    done += rows;
  }
  for (let k = 1; k < found; k++) sums.copyWithin(k * features, k * width, k * width + features);
  return sums.subarray(0, found * features);
}
