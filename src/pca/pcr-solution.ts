// With the components as the rows of V, B = VCVᵀ and b = V·cov(x, y), the coefficients are Vᵀa, where a solves the
// leading block of Ba = b. An error e in Bᵢⱼ turns a kept component i towards one left out, j, by e/(λᵢ − λⱼ).

import type { Noise } from '../backend/backend.js';
import { cholesky, nonZeroIndices } from '../linalg/cholesky.js';
import {
  combineRows,
  dotWideRows,
  largestMagnitude,
  normOfProducts,
  rowOf,
  sumOfProducts,
  transpose,
} from '../linalg/dense.js';
import { eigen, eigenRounding } from '../linalg/eigen.js';
import type { Factor } from '../linalg/triangle.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import type { Moments } from '../moments/moments.js';
import { EPSILON_64, relative } from '../numbers.js';
import { RESIDUAL_FLOOR, type TargetFit } from '../regression/errors.js';
import type { Solution } from '../regression/solution.js';
import { quadraticForm, type System, systemOf } from '../regression/system.js';
import { inTurn, stepped } from '../stepped.js';
import type { Steps } from '../steps.js';
import { copyWide, widen } from '../wide/wide.js';
import { Covariance, resolveSmallValues } from './covariance.js';
import { countForFraction, isFraction, totalVariance } from './spectrum.js';

/** A coefficient is divided by its component's variance, so small variances need nearly all their digits. */
const VALUE_ERROR = 1e-11;

export interface PcrGoal {
  readonly components: number;
  readonly scale: boolean;
  readonly tolerance: number;
}

export interface PcrSolution extends Solution {
  /** Those that were asked for, less any with no variance. */
  readonly components: number;
}

/** Every component of the columns that vary. */
interface Rotation {
  readonly covariance: Covariance;
  readonly values: Float64Array;
  readonly valueErrors: Float64Array;
  readonly vectors: Float64Array;
  /** The same vectors, to be applied to the unscaled columns of the Moments. */
  readonly directions: Float64Array;
  /** B, which is diagonal but for the eigensolver's errors. */
  readonly projected: Float64Array;
  readonly wanted: number;
  readonly kept: number;
}

interface ComponentFit extends TargetFit {
  readonly a: Float64Array;
  readonly b: Float64Array;
}

function* rotationOf(moments: Moments, { components, scale }: PcrGoal): Steps<Rotation> {
  const covariance = yield* Covariance.of(moments, true, scale);
  const size = covariance.varying.length;
  const possible = Math.min(size, moments.count - 1);
  const pairs = yield* eigen.inSteps(yield* covariance.matrix(), size, () => size);
  const valueErrors = yield* resolveSmallValues(covariance, pairs, possible, RANK_THRESHOLD ** 2, VALUE_ERROR);
  const { values, vectors } = pairs;
  const total = totalVariance(covariance.columns, scale);
  const asked = isFraction(components) ? countForFraction(values, total, components) : components;
  const wanted = Math.min(asked ?? possible, possible);
  const kept = values.subarray(0, wanted).filter((value) => value > RANK_THRESHOLD ** 2 * values[0]).length;
  const directions = yield* covariance.spread(vectors, covariance.second.size, covariance.factors);
  // A row's rounding is a share of its own variance, so the triangle that is read must come from the smaller ones.
  const projected = size ? yield* transpose.inSteps(yield* covariance.project(vectors), size) : vectors;
  return { covariance, values, valueErrors, vectors, directions, projected, wanted, kept };
}

function* fitTarget({ second, moments }: System, { directions, kept }: Rotation, factor: Factor, column: number) {
  const { matrix, size } = second;
  const b = yield* dotWideRows(copyWide(matrix, column * size, size), widen(directions), size);
  const a = (yield* factor.solve.inSteps(b, 0)).hi;
  const terms = kept
    ? yield* combineRows.inSteps(a, directions.subarray(0, kept * size), kept)
    : new Float64Array(size);
  const weights = widen(terms.slice(0, moments.features));
  terms[column] = -1;
  const interpolates = kept + 1 >= moments.count;
  const residualSquare = interpolates ? 0 : Math.max((yield* quadraticForm(matrix, size, widen(terms))).hi, 0);
  const fit = { column, weights, basic: weights, drift: 0, residualSquare, interpolates, penalty: 0 };
  return { ...fit, meanCorrection: 0, a, b: b.hi };
}

/** The error of the coefficients, the fitted values and the residual sum, as the accuracy contract measures them. */
function* errorOf(system: System, rotation: Rotation, fits: readonly ComponentFit[], noise: Noise): Steps<number> {
  const { covariance, values, valueErrors, vectors, projected, wanted, kept } = rotation;
  const size = values.length;
  const { products, inherited, scaling } = covariance.noiseFrom(noise);
  const [own, drift] = [new Float64Array(size), new Float64Array(size)];
  yield* inTurn(size, 2 * size, (i) => {
    own[i] = normOfProducts(rowOf(vectors, i, size), products);
    drift[i] = sumOfProducts(rowOf(vectors, i, size), inherited);
  });
  const roots = values.map((value) => Math.sqrt(Math.max(value, 0)));
  const entryError = (i: number, j: number) => own[i] * own[j] + drift[i] * (roots[j] + drift[j]) + drift[j] * roots[i];
  let worst = 0;
  for (let i = 0; i < wanted; i++) {
    const bound = entryError(i, i) + valueErrors[i];
    const resolved = i < kept ? bound < values[i] / 10 : values[i] + bound <= 2 * RANK_THRESHOLD ** 2 * values[0];
    if (!resolved) return Number.POSITIVE_INFINITY;
  }

  for (const { column, weights, residualSquare, interpolates, a, b } of fits) {
    const unit = system.deviation[column];
    const residual = Math.sqrt(residualSquare);
    const terms = Math.hypot(normOfProducts(weights.hi, noise.products), noise.products[column]);
    const targets = sumOfProducts(weights.hi, noise.values) + noise.values[column];
    // The error of each entry of a, which for a component left out should be 0.
    const moved = new Float64Array(size);
    yield* inTurn(kept, 16 * size, (i) => {
      let rightSide = own[i] * terms + drift[i] * residual + roots[i] * targets;
      for (let j = kept; j < size; j++) {
        const solving = Math.abs(projected[i * size + j]) + eigenRounding(1) * values[i];
        const entry = entryError(i, j) + solving + scaling * values[i];
        const angle = relative(entry, Math.max(values[i] - values[j] - 2 * entry, 0));
        rightSide = Math.sqrt(rightSide ** 2 + (angle * b[j]) ** 2);
        moved[j] = Math.sqrt(moved[j] ** 2 + (angle * a[i]) ** 2);
      }
      moved[i] = rightSide / values[i] + (scaling + eigenRounding(kept)) * Math.abs(a[i]);
    });
    const errors = new Float64Array(size);
    yield* inTurn(size, size, (i) => {
      for (let j = 0; j < size; j++) errors[j] += (vectors[i * size + j] * moved[i]) ** 2;
    });
    const scaled = covariance.varying.map((j) => system.deviation[j] * covariance.factors[j]);
    const largest = largestMagnitude(weights.hi.map((weight, j) => weight * system.deviation[j]));
    const coefficients = largestMagnitude(errors.map((squares, j) => Math.sqrt(squares) * scaled[j]));
    const fitted = normOfProducts(moved, roots) + targets + 4 * EPSILON_64 * largest;
    // This residual is not at its least, so a turn changes it to first order.
    const turned = sumOfProducts(moved.subarray(kept), b.subarray(kept));
    const square = terms ** 2 + 2 * (residual * targets + turned) + fitted ** 2;
    worst = Math.max(
      worst,
      relative(2 * coefficients, Math.max(largest, unit)),
      relative(2 * fitted, unit),
      interpolates ? 0 : relative(square, Math.max(residualSquare, RESIDUAL_FLOOR * unit ** 2)),
    );
  }
  return worst + 4 * EPSILON_64;
}

export const solveOnComponents = /* @__PURE__ */ stepped(function* (
  moments: Moments,
  goal: PcrGoal,
): Steps<PcrSolution> {
  const system = yield* systemOf(moments, { alpha: 0, intercept: true });
  const rotation = yield* rotationOf(moments, goal);
  const { values, projected, kept } = rotation;
  const block = yield* cholesky.inSteps(projected, values.length, kept);
  const condition = kept ? Math.sqrt(values[0] / values[kept - 1]) : 1;
  const found = { moments, condition, components: kept, coversCoefficients: true };
  if (!block) return { ...found, error: Number.POSITIVE_INFINITY, errorUnder: () => Number.POSITIVE_INFINITY };

  const fits: ComponentFit[] = [];
  for (let target = 0; target < moments.targets; target++) {
    fits.push(yield* fitTarget(system, rotation, block, moments.features + target));
    yield;
  }
  // The model has no classical standard errors, so it needs no factor, only which columns vary.
  const deviation = system.deviation.slice(0, moments.features);
  const triangle = { kept: nonZeroIndices(deviation), deviation, upper: new Float64Array(0) };
  const solved = { system, factor: { ...block, triangle }, shortened: false, fits };
  const errorUnder = stepped((noise: Noise) => errorOf(system, rotation, fits, noise));
  return { ...found, solved, error: yield* errorUnder.inSteps(moments.noise), errorUnder };
});
