// Coordinates q = T(φ − centre) in which the fitted columns have no correlation and unit size. Every variance of a
// linear model is a squared length there, which cannot cancel as φᵀA⁻¹φ does.

import { EPSILON_64 } from '../../base/numbers.js';
import type { Steps } from '../../base/steps.js';
import { inTurn } from '../../base/steps.js';
import { Wide, type WideArray, wideArray, widen } from '../../base/wide.js';
import { type Powers, powersOf } from '../../basis/powers.js';
import { timesRows } from '../../basis/sparse-products.js';
import { cholesky } from '../../linalg/cholesky.js';
import { dotWideRows, norm, rowOf, transpose, transposeWide } from '../../linalg/dense.js';
import { invertTriangle } from '../../linalg/substitution.js';
import type { Triangle } from '../../linalg/triangle.js';
import { scaleByUnits } from '../coordinates.js';
import { type AnyLinearModel, TRIANGLE_CONDITION } from '../model.js';

/** Row j holds the mean products of `columns[j]` with the kept columns. */
export function* productsWithKept(keptRows: WideArray, features: number, columns: readonly number[]): Steps<WideArray> {
  const rank = keptRows.hi.length / features;
  const [picked, value] = [wideArray(columns.length * rank), new Wide()];
  yield* inTurn(columns.length, 8 * rank, (j) => {
    for (let i = 0; i < rank; i++) value.load(keptRows, i * features + columns[j]).store(picked, j * rank + i);
  });
  return picked;
}

/** T on the kept columns. An ill-conditioned one is corrected by the factor of TATᵀ, which is nearly the identity. */
export function* whiteningOf({ inference, diagnostics }: AnyLinearModel): Steps<WideArray> {
  const { triangle, keptRows, whitening } = inference;
  if (whitening) return whitening;
  const { kept, deviation } = triangle;
  const rank = kept.length;
  const rough = widen(yield* invertTriangle(triangle));
  if (!keptRows || diagnostics.condition <= TRIANGLE_CONDITION) return rough;
  const half = yield* dotWideRows(rough, yield* productsWithKept(keptRows, deviation.length, kept), rank);
  const factor = yield* cholesky((yield* dotWideRows(half, rough, rank)).hi, rank, rank);
  if (!factor) return rough;
  const correction = widen(yield* invertTriangle(factor.triangle));
  return yield* dotWideRows(correction, yield* transposeWide(rough, rank), rank);
}

/** The relative error of a squared length in those coordinates. */
export function whiteningErrorOf({ inference, diagnostics: { condition } }: AnyLinearModel): number {
  return inference.inverseError + 4 * EPSILON_64 * (condition <= TRIANGLE_CONDITION ? condition : 1);
}

/** Rows over the kept columns as rows over all of them. */
function* overAllColumns({ kept, deviation }: Triangle, rows: Float64Array): Steps<Float64Array> {
  const [rank, features] = [kept.length, deviation.length];
  const count = rank && rows.length / rank;
  if (rank === features && kept.every((column, i) => column === i)) return rows;
  const all = new Float64Array(count * features);
  yield* inTurn(count, rank, (k) => {
    for (let i = 0; i < rank; i++) all[k * features + kept[i]] = rows[k * rank + i];
  });
  return all;
}

export function* wideOverAllColumns(triangle: Triangle, { hi, lo }: WideArray): Steps<WideArray> {
  return { hi: yield* overAllColumns(triangle, hi), lo: yield* overAllColumns(triangle, lo) };
}

/** Row j holds how far the caller's coefficient j moves with each coordinate of q. */
export function* toCallerRows(
  triangle: Triangle,
  whitening: WideArray,
  powers: Powers | undefined,
): Steps<Float64Array> {
  const features = triangle.deviation.length;
  if (!powers) return yield* transpose(yield* overAllColumns(triangle, whitening.hi), features);
  const directions = yield* wideOverAllColumns(triangle, whitening);
  const inPowers = yield* timesRows(powers.fromSeries, directions, features);
  return yield* transpose((yield* scaleByUnits(powers, inPowers, -1)).hi, features);
}

/** How the estimates follow from the coordinates u, which are [1, q], or q in a model with no intercept. */
export interface Loadings {
  /** The intercept's, and then each coefficient's. */
  readonly rows: Float64Array[];
  /** ‖q‖ where the caller's basis functions are all 0. */
  readonly originLength: number;
}

export function* loadingsOf(model: AnyLinearModel, whitening: WideArray): Steps<Loadings> {
  const { triangle, fromOrigin } = model.inference;
  const [rank, features] = [triangle.kept.length, triangle.deviation.length];
  const coefficients = yield* toCallerRows(triangle, whitening, yield* powersOf(model.basis));
  const origin = (yield* dotWideRows(fromOrigin, yield* wideOverAllColumns(triangle, whitening), features)).hi;
  const first = Number(model.hasIntercept);
  const rows: Float64Array[] = [];
  yield* inTurn(features + 1, rank, (j) => {
    rows[j] = new Float64Array(first + rank);
    rows[j].set(j === 0 ? origin.map((value) => -value) : rowOf(coefficients, j - 1, rank), first);
  });
  rows[0].fill(1, 0, first);
  return { rows, originLength: norm(origin) };
}
