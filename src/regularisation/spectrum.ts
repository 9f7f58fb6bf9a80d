import { floats } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { inTurn } from '../base/steps.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import { type Eigenpairs, eigen, eigenRounding } from '../linalg/eigen.js';
import type { System } from '../regression/system.js';
import { lowRankPairs } from './low-rank.js';

/** Under this rank, as a share of the columns, a low-rank factor costs less than the whole eigendecomposition. */
const LOW_RANK = 0.8;

/** C = Qᵀ·diag(values)·Q, on the basis functions that vary. */
export interface Spectrum extends Eigenpairs {
  /** One row an eigenvalue, over all the system's columns. Constant columns and y have zeros. */
  readonly vectors: Float64Array;
  /** Empty if the vectors span the varying columns. If not, those columns, and C is 0 on the rest of their space. */
  readonly beyond: readonly number[];
  /** A bound on the norm of that equation's error. */
  readonly error: number;
}

/** Undefined if no basis function varies. */
export function* spectrumOf({ second, deviation, moments, intercept }: System): Steps<Spectrum | undefined> {
  const { matrix, size } = second;
  const varying = nonZeroIndices(deviation.subarray(0, size - 1));
  const width = varying.length;
  if (width === 0) return undefined;
  const most = Math.max(moments.count - Number(intercept), 1);
  if (most < LOW_RANK * width) {
    const { values, vectors, missed } = yield* lowRankPairs(matrix.hi, size, varying, most);
    return { values, vectors, beyond: varying, error: eigenRounding(width) * values[0] + missed };
  }
  const compact = floats(width * width);
  yield* inTurn(width, width, (i) => {
    for (let j = 0; j < width; j++) compact[i * width + j] = matrix.hi[varying[i] * size + varying[j]];
  });
  const { values, vectors: found } = yield* eigen(compact, width, () => width);
  const vectors = floats(values.length * size);
  yield* inTurn(values.length, width, (k) => {
    for (let j = 0; j < width; j++) vectors[k * size + varying[j]] = found[k * width + j];
  });
  return { values, vectors, beyond: [], error: eigenRounding(width) * values[0] };
}
