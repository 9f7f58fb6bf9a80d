// Shifted CholeskyQR2. With L from a rough ZᵀZ, the columns of Z′ = ZL⁻ᵀ are nearly orthogonal, so float64 loses nothing
// in their Gram matrix, and ZᵀZ = L(Z′ᵀZ′)Lᵀ is restored in double-double. Like QR's, the error is that of slightly
// wrong values. It is measured afterwards, so a poor L gives a large bound and never a wrong one.

import { floats, tabulate } from '../../../base/floats.js';
import { EPSILON_64 } from '../../../base/numbers.js';
import type { Steps } from '../../../base/steps.js';
import { inTurn } from '../../../base/steps.js';
import { Wide, type WideArray, wideArray, widen } from '../../../base/wide.js';
import { cholesky, deviationsOf } from '../../../linalg/cholesky.js';
import { addScaled, dot, normOfProducts, rowOf } from '../../../linalg/dense.js';
import { largestEigenvalue } from '../../../linalg/estimates.js';
import { solveTransposed, solveUpper } from '../../../linalg/substitution.js';
import { fromScaled, toScaled } from '../../../linalg/triangle.js';
import type { GramMethod } from '../../backend.js';
import { type Design, unitScale } from '../../design.js';
import {
  blockProductNoise,
  diagonalShift,
  packingError,
  preconditionedProducts,
  substitutionError,
  typicalPreconditionedError,
} from '../../rounding.js';
import { sumRows } from '../threads/sum-rows.js';
import { blockSizes, denseCost, gramOf } from './dense.js';

/** With fewer rows a column, restoring the Gram costs more than it saves over exact slices. */
const ROWS_A_COLUMN = 64;

/** The lower triangle of a multiple of the design's ZᵀZ, as the earlier pass has it. */
function roughGram({ earlier, width, shift }: Design): Float64Array {
  const { mean, covariance } = earlier as NonNullable<Design['earlier']>;
  const size = width - 1;
  const offset = shift.map((by, j) => (j < size ? mean.hi[j] - by + mean.lo[j] : 1));
  const gram = new Float64Array(width * width);
  for (let i = 0; i < width; i++) {
    for (let j = 0; j <= i; j++)
      gram[i * width + j] = offset[i] * offset[j] + (i < size ? covariance.hi[i * size + j] : 0);
  }
  return gram;
}

/** The Cholesky factor of a matrix with a slightly raised diagonal. Only its lower triangle is read. */
function* shiftedFactor(gram: Float64Array, width: number) {
  const raised = new Float64Array(width * width);
  yield* inTurn(width, 4 * width, (i) => {
    for (let j = 0; j <= i; j++) raised[j * width + i] = gram[i * width + j];
    raised[i * width + i] *= 1 + diagonalShift(width);
  });
  return (yield* cholesky(raised, width, width))?.triangle;
}

/** L, with a unit diagonal. A column of zeros takes no part in it, and so stays exactly zero. */
function* preconditioner(rough: Float64Array, width: number): Steps<Float64Array> {
  const lower = new Float64Array(width * width);
  const { kept = [], deviation = lower, upper = lower } = (yield* shiftedFactor(rough, width)) ?? {};
  for (let j = 0; j < width; j++) lower[j * width + j] = 1;
  yield* inTurn(kept.length, 4 * width, (column) => {
    const j = kept[column];
    for (let k = 0, row = 0; k < column; k++, row += kept.length)
      lower[j * width + kept[k]] = (upper[row + column] / upper[row + k]) * (deviation[j] / deviation[kept[k]]);
  });
  return lower;
}

/** Overwrites the lower triangle of G with that of LGLᵀ. */
function* restore(sums: WideArray, lower: WideArray, width: number): Steps<void> {
  const value = new Wide();
  yield* inTurn(width, 8 * width, (i) => {
    for (let j = 0; j < i; j++) value.load(sums, i * width + j).store(sums, j * width + i);
  });
  const row = wideArray(width);
  // Row i needs only the first i + 1 rows and columns of G, so later rows can be overwritten.
  yield* inTurn(width, 4 * width * width, (done) => {
    const i = width - 1 - done;
    for (let k = 0; k <= i; k++)
      value
        .set(0)
        .addDot(lower, i * width, sums, k * width, i + 1)
        .store(row, k);
    for (let j = 0; j <= i; j++)
      value
        .set(0)
        .addDot(row, 0, lower, j * width, j + 1)
        .store(sums, i * width + j);
  });
}

/** The least η for which ‖(Lᵀa)∘products‖² ≤ η·aᵀGa for all a, where G has its diagonal raised. */
function* relativeRounding(gram: Float64Array, lower: Float64Array, products: Float64Array): Steps<number> {
  const width = products.length;
  const triangle = yield* shiftedFactor(gram, width);
  if (!triangle) return Number.POSITIVE_INFINITY;
  return yield* largestEigenvalue(triangle.kept.length, function* (v) {
    const a = fromScaled(triangle, yield* solveUpper(triangle, v), floats(width));
    const mixed = floats(width);
    for (let j = 0; j < width; j++) addScaled(mixed, rowOf(lower, j, width), a[j]);
    for (let k = 0; k < width; k++) mixed[k] = mixed[k] * products[k] * products[k];
    for (let j = 0; j < width; j++) a[j] = dot(mixed, rowOf(lower, j, width));
    v.set(yield* solveTransposed(triangle, toScaled(triangle, a)));
  });
}

export const preconditionedMethod: GramMethod = {
  precision: 'preconditioned',
  suits: ({ earlier, data, width }) => !!earlier && data.rows >= ROWS_A_COLUMN * width,
  cost: (design) => denseCost(design, 2),
  rounding: () => 1e-26,
  forecast(design, mean, deviation) {
    const { width, program, features } = design;
    const own = tabulate(width, (j) => typicalPreconditionedError(design) * (deviation[j] ?? 0));
    const evaluating = (j: number) =>
      (j < features && program?.error(j, Math.hypot(deviation[j], mean[j]), false)) || 0;
    return {
      products: own.map((bound, j) => preconditionedProducts(bound, deviation[j] ?? 0, width)),
      values: own.map((bound, j) => bound + evaluating(j)),
    };
  },
  async run(design, job) {
    const { width } = design;
    const lower = await job.run(preconditioner(roughGram(design), width));
    const scale = design.spread.map(unitScale);
    const pass = await sumRows(design, { kind: 'preconditioned', lower, scale }, job);
    const sizes = blockSizes(pass, scale);
    await job.run(restore(pass.sums, widen(lower), width));
    const blockNoise = sizes.map((size) => blockProductNoise(size, EPSILON_64));
    const summing = await job.run(relativeRounding(pass.sums.hi, lower, blockNoise));
    if (!(summing < 1)) return undefined;
    const norms = deviationsOf(pass.sums.hi, width, width);
    const values = tabulate(width, (j) => {
      const substituting = substitutionError(j) * normOfProducts(rowOf(lower, j, width), sizes);
      return substituting + (norms[j] && (summing + packingError(design)) * norms[j]);
    });
    const products = values.map((bound, j) => preconditionedProducts(bound, norms[j], width));
    return gramOf(design, pass, { products, values });
  },
};
