// The normal equations of  Σ sᵢ(yᵢ − φᵢw − b)² + α‖w‖²,  divided through by Σ sᵢ.

import { GramianError } from '../base/errors.js';
import { floats, tabulate } from '../base/floats.js';
import { finish, inStretches, inTurn, type Steps } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, type WideArray, wideArray } from '../base/wide.js';
import { hasPolynomial } from '../basis/basis.js';
import { type Powers, powersOf } from '../basis/powers.js';
import { timesRows } from '../basis/sparse-products.js';
import { deviationsOf } from '../linalg/cholesky.js';
import { copyLargeWide } from '../linalg/copies.js';
import { rowOf, scaleColumns, sumOfProducts, transposeWide } from '../linalg/dense.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import type { Moments } from '../moments/moments.js';
import { type SecondMoments, secondMoments } from '../moments/second-moments.js';
import { chebyshevInCallerUnits, reported, scaleByUnits } from './coordinates.js';

export interface Objective {
  readonly alpha: number;
  readonly intercept: boolean;
  /** Whether the penalty is on each coefficient times its basis function's deviation. */
  readonly scale?: boolean;
  /** With `scale`, what the penalty multiplies each `reported` coefficient by. By default it is found from the Moments. */
  readonly scales?: Float64Array;
  /** S, square over the fitted columns, for a penalty of α·wᵀSw. */
  readonly penalty?: WideArray;
}

export interface System extends Objective {
  readonly moments: Moments;
  readonly powers?: Powers;
  /** The columns' means, less their values where the caller's basis functions and y are all 0. */
  readonly fromOrigin: WideArray;
  /** About the means with an intercept, and about the origin without. */
  readonly second: SecondMoments;
  /** The roots of that matrix's diagonal. */
  readonly deviation: Float64Array;
  /** The same for the basis functions that `reported` coefficients multiply. */
  readonly reportedDeviation: Float64Array;
  /** α over the sum of the weights. */
  readonly ridge: Wide;
}

export function outOfRange(): GramianError {
  return new GramianError(
    'OUT_OF_RANGE',
    'The coefficients do not fit in float64. Centre and rescale x, or rescale y.',
  );
}

/** vᵀAv over the first v.length columns of a matrix whose rows have `stride` entries. */
export function* quadraticForm(matrix: WideArray, stride: number, v: WideArray): Steps<Wide> {
  const [sum, row] = [new Wide(), new Wide()];
  yield* inTurn(v.hi.length, 4 * v.hi.length, (i) => {
    row.set(0).addDot(matrix, i * stride, v, 0, v.hi.length);
    sum.addProduct(row.hi, row.lo, v.hi[i], v.lo[i]);
  });
  return sum;
}

function* powerDeviations({ size, inChebyshev }: Powers, moments: Moments, centered: boolean): Steps<Float64Array> {
  const { linear, constants } = inChebyshev;
  const stride = size + moments.targets;
  const [variance, value] = [new Wide(), new Wide()];
  const deviation = floats(size);
  yield* inTurn(size, 16 * size, (j) => {
    variance.set(0);
    for (let k = 0, at = j * size; k <= j; k++, at++) {
      if (linear.hi[at] === 0) continue;
      value.set(0).addDot(moments.covariance, k * stride, linear, j * size, j + 1);
      variance.addProduct(value.hi, value.lo, linear.hi[at], linear.lo[at]);
    }
    const mean = centered ? 0 : value.load(constants, j).addDot(linear, j * size, moments.mean, 0, size).hi;
    deviation[j] = Math.sqrt(Math.max(variance.hi, 0) + mean * mean);
  });
  return deviation;
}

function requireFinite(values: Float64Array): Steps<void> {
  return inStretches(values.length, (start, end) => {
    for (let at = start; at < end; at++) if (!Number.isFinite(values[at])) throw outOfRange();
  });
}

/** A constant function has no deviation to go by, and any scale gives it the coefficient 0. */
function scalesOf(features: number, deviation: Float64Array, reportedDeviation: Float64Array, powers?: Powers) {
  // A power is a sum of Chebyshev polynomials, which leave rounding where they cancel.
  const rounding = (j: number) =>
    powers ? RANK_THRESHOLD * sumOfProducts(rowOf(powers.inChebyshev.linear.hi, j, features), deviation) : 0;
  return tabulate(features, (j) => (reportedDeviation[j] > rounding(j) ? reportedDeviation[j] : 1));
}

export function* systemOf(moments: Moments, objective: Objective): Steps<System> {
  const { alpha, intercept, scale, penalty } = objective;
  const powers = hasPolynomial(moments.basis) ? yield* powersOf(moments.basis) : undefined;
  let fromOrigin = moments.mean;
  if (powers) {
    yield* requireFinite(powers.fromSeries.hi);
    yield* requireFinite(powers.origin.hi);
    fromOrigin = copyWide(fromOrigin);
    addScaledWide(fromOrigin, 0, powers.origin, 0, powers.size, -1);
  }
  const second = yield* secondMoments(moments, intercept ? undefined : fromOrigin);
  const deviation = deviationsOf(second.matrix.hi, second.size, second.size);
  if (!deviation.every(Number.isFinite) && moments.precision !== 'f32') throw outOfRange();
  const reportedDeviation = powers ? yield* powerDeviations(powers, moments, intercept) : deviation;
  const ridge = new Wide(alpha).divide(moments.weight.hi[0], moments.weight.lo[0]);
  const scales = scale
    ? (objective.scales ?? scalesOf(moments.features, deviation, reportedDeviation, powers))
    : undefined;
  return {
    alpha,
    intercept,
    scale,
    penalty,
    moments,
    powers,
    fromOrigin,
    second,
    deviation,
    reportedDeviation,
    scales,
    ridge,
  };
}

/** S for a ridge on powers. */
export function* penaltyOnSeries({ powers, scales }: System): Steps<WideArray | undefined> {
  if (!powers) return undefined;
  const polynomials = scales
    ? scaleColumns(yield* transposeWide(powers.fromSeries, powers.size), scales)
    : yield* chebyshevInCallerUnits(powers);
  return yield* timesRows(polynomials, polynomials, powers.size);
}

/** The matrix to factor, whose rows have `second.size` entries. The penalty is on the caller's coefficients. */
export function* penalizedMatrix(system: System): Steps<WideArray> {
  const { alpha, second, moments, scales, ridge } = system;
  if (alpha === 0) return second.matrix;
  const matrix = yield* copyLargeWide(second.matrix);
  const { features } = moments;
  const penalty = system.penalty ?? (yield* penaltyOnSeries(system));
  if (penalty) {
    yield* inTurn(features, 4 * features, (k) =>
      addScaledWide(matrix, k * second.size, penalty, k * features, features, ridge.hi, ridge.lo),
    );
    if (moments.precision !== 'f32') yield* requireFinite(matrix.hi);
    return matrix;
  }
  const value = new Wide();
  for (let j = 0, at = 0; j < features; j++, at += second.size + 1) {
    value.set(ridge.hi, ridge.lo);
    if (scales) value.multiply(scales[j]).multiply(scales[j]);
    value.add(matrix.hi[at], matrix.lo[at]).store(matrix, at);
  }
  return matrix;
}

/** The coefficients that the caller sees. */
export function callerCoefficients({ powers }: Pick<System, 'powers'>, weights: WideArray): WideArray {
  return powers ? finish(scaleByUnits(powers, reported(powers, weights), -1)) : weights;
}

/** Half the penalty's gradient, over the sum of the weights. The penalty must be on the fitted columns. */
export function* penaltyGradient({ ridge, scales, penalty }: System, weights: WideArray): Steps<WideArray> {
  const pull = wideArray(weights.hi.length);
  addScaledWide(pull, 0, weights, 0, weights.hi.length, ridge.hi, ridge.lo);
  if (penalty) return yield* timesRows(penalty, pull, pull.hi.length);
  return scales ? scaleColumns(scaleColumns(pull, scales), scales) : pull;
}

/** The w of a ridge's α‖w‖². */
export function penalisedCoefficients(system: Pick<System, 'powers' | 'scales'>, weights: WideArray): WideArray {
  const { powers, scales } = system;
  return scales ? scaleColumns(reported(powers, weights), scales) : callerCoefficients(system, weights);
}

/** α‖w‖² over the sum of the weights. */
export function penaltyOf(system: System, weights: WideArray): Wide {
  if (system.alpha === 0) return new Wide();
  if (system.penalty) {
    const form = finish(quadraticForm(system.penalty, weights.hi.length, weights));
    // It cancels to rounding for coefficients that the penalty leaves free.
    return form.hi > 0 ? form.multiply(system.ridge.hi, system.ridge.lo) : new Wide();
  }
  const w = penalisedCoefficients(system, weights);
  const scaled = wideArray(w.hi.length);
  addScaledWide(scaled, 0, w, 0, w.hi.length, system.ridge.hi, system.ridge.lo);
  return new Wide().addDot(scaled, 0, w, 0, w.hi.length);
}
