import { floats, tabulate } from '../floats.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import { addScaled, combineRows, dotRows, norm } from '../linalg/dense.js';
import { type Eigenpairs, eigen, eigenRounding } from '../linalg/eigen.js';
import { orthonormalize } from '../linalg/orthonormalize.js';
import { randomSource } from '../numbers.js';
import type { System } from '../regression/system.js';
import { inTurn } from '../stepped.js';
import type { Steps } from '../steps.js';

/** Random combinations beyond the rank, which keep a sketch of the range well conditioned. */
const OVERSAMPLING = 8;

/** C = Qᵀ·diag(values)·Q, on the basis functions that vary. */
export interface Spectrum extends Eigenpairs {
  /** One row an eigenvalue, over all the system's columns. Constant columns and y have zeros. */
  readonly vectors: Float64Array;
  /** Empty if the vectors span the varying columns. If not, those columns, and C is 0 on the rest of their space. */
  readonly beyond: readonly number[];
  /** A bound on the norm of that equation's error. */
  readonly error: number;
}

type Approximation = Eigenpairs & { readonly missed: number };

/** The pairs of a matrix whose rank is under `count`, found within a sketch of its range. */
function* lowRankPairs(matrix: Float64Array, size: number, count: number): Steps<Approximation> {
  const sketch = yield* combineRows.inSteps(tabulate(count * size, randomSource(size)), matrix, size);
  const basis = yield* orthonormalize.inSteps(sketch, floats(0), size);
  const rank = basis.length / size;
  const images = yield* combineRows.inSteps(basis, matrix, size);
  const inner = yield* dotRows.inSteps(images, basis, size);
  const { values, vectors } = yield* eigen.inSteps(inner, rank, () => rank);
  let traceLeft = 0;
  for (let j = 0; j < size; j++) traceLeft += matrix[j * size + j] - (values[j] ?? 0);
  const missed = norm(addScaled(images, yield* combineRows.inSteps(inner, basis, rank), -1)) + Math.abs(traceLeft);
  return { values, vectors: yield* combineRows.inSteps(vectors, basis, rank), missed };
}

/** Undefined if no basis function varies. */
export function* spectrumOf({ second, deviation, moments }: System): Steps<Spectrum | undefined> {
  const { matrix, size } = second;
  const varying = nonZeroIndices(deviation.subarray(0, size - 1));
  const width = varying.length;
  if (width === 0) return undefined;
  const compact = floats(width * width);
  yield* inTurn(width, width, (i) => {
    for (let j = 0; j < width; j++) compact[i * width + j] = matrix.hi[varying[i] * size + varying[j]];
  });
  const sketched = moments.count + OVERSAMPLING;
  const {
    values,
    vectors: found,
    missed,
  } = sketched < 0.7 * width
    ? yield* lowRankPairs(compact, width, sketched)
    : { ...(yield* eigen.inSteps(compact, width, () => width)), missed: 0 };
  const vectors = floats(values.length * size);
  yield* inTurn(values.length, width, (k) => {
    for (let j = 0; j < width; j++) vectors[k * size + varying[j]] = found[k * width + j];
  });
  const beyond = values.length < width ? varying : [];
  return { values, vectors, beyond, error: eigenRounding(width) * values[0] + missed };
}
