// With the components as the rows of V, B = VCVᵀ and b = V·cov(x, y), the coefficients are Vᵀa, where a solves the
// leading block of Ba = b. An error e in Bᵢⱼ turns a kept component i towards one left out, j, by e/(λᵢ − λⱼ).

import type { Noise } from '../backend/backend.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { inTurn, ready } from '../base/steps.js';
import { copyWide, widen } from '../base/wide.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import {
  combineRows,
  dotWideRows,
  largestMagnitude,
  norm,
  normOfProducts,
  rowOf,
  sumOfProducts,
} from '../linalg/dense.js';
import { eigenRounding } from '../linalg/eigen.js';
import type { Factor } from '../linalg/triangle.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import type { Moments } from '../moments/moments.js';
import { RESIDUAL_FLOOR, type TargetFit } from '../regression/errors.js';
import type { Solution } from '../regression/solution.js';
import { quadraticForm, type System, systemOf } from '../regression/system.js';
import { Covariance } from './covariance.js';
import { type Care, type Rotation, type RotationGoal, rotationOf } from './pcr-rotation.js';

/** Up to this many columns, the most careful rotation costs little. */
const NARROW = 48;

export interface PcrGoal extends RotationGoal {
  readonly tolerance: number;
}

export interface PcrSolution extends Solution {
  /** Those that were asked for, less any with no variance. */
  readonly components: number;
}

interface ComponentFit extends TargetFit {
  readonly a: Float64Array;
  readonly b: Float64Array;
}

function* fitTarget(
  { second, moments }: System,
  { directions, kept }: Rotation,
  factor: Omit<Factor, 'triangle'>,
  column: number,
) {
  const { matrix, size } = second;
  const b = yield* dotWideRows(copyWide(matrix, column * size, size), widen(directions), size);
  const a = (yield* factor.solve(b, 0)).hi;
  const terms = kept ? yield* combineRows(a, directions.subarray(0, kept * size), kept) : new Float64Array(size);
  const weights = widen(terms.slice(0, moments.features));
  terms[column] = -1;
  const interpolates = kept + 1 >= moments.count;
  const residualSquare = interpolates ? 0 : Math.max((yield* quadraticForm(matrix, size, widen(terms))).hi, 0);
  const fit = { column, weights, basic: weights, drift: 0, residualSquare, interpolates, penalty: 0 };
  return { ...fit, meanCorrection: 0, a, b: b.hi };
}

/** The error of the coefficients, the fitted values and the residual sum, as the accuracy contract measures them. */
function* errorOf(system: System, rotation: Rotation, fits: readonly ComponentFit[], given: Noise): Steps<number> {
  const root = Math.sqrt(rotation.rounding);
  const noise = {
    ...given,
    products: given.products.map((bound, j) => Math.hypot(bound, root * (system.deviation[j] ?? 0))),
  };
  const { covariance, values, valueErrors, vectors, coupling, leak, wanted, kept } = rotation;
  const size = values.length;
  const found = valueErrors.length;
  const { products, inherited, scaling } = covariance.noiseFrom(noise);
  // A component that was not found could be any unit vector.
  const own = new Float64Array(size).fill(largestMagnitude(products));
  const drift = new Float64Array(size).fill(norm(inherited));
  yield* inTurn(found, 2 * size, (i) => {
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
    // Of the entries of b that were not found only the norm is known. It does most harm on the first of them.
    const along = new Float64Array(size);
    along.set(b);
    if (found < size) along[found] = roots[found] * residual;
    const leaked = leak * norm(a);
    // The error of each entry of a, which for a component left out should be 0.
    const moved = new Float64Array(size);
    yield* inTurn(kept, 16 * size, (i) => {
      let rightSide = own[i] * terms + drift[i] * residual + roots[i] * targets + leaked;
      for (let j = kept; j < size; j++) {
        const solving = coupling(i, j) + eigenRounding(1) * values[i];
        const entry = entryError(i, j) + solving + scaling * values[i];
        const angle = relative(entry, Math.max(values[i] - values[j] - 2 * entry, 0));
        rightSide = Math.sqrt(rightSide ** 2 + (angle * along[j]) ** 2);
        moved[j] = Math.sqrt(moved[j] ** 2 + (angle * a[i]) ** 2);
      }
      moved[i] = rightSide / values[i] + (scaling + eigenRounding(kept)) * Math.abs(a[i]);
    });
    const errors = new Float64Array(size).fill(largestMagnitude(moved.subarray(found)) ** 2);
    yield* inTurn(found, size, (i) => {
      for (let j = 0; j < size; j++) errors[j] += (vectors[i * size + j] * moved[i]) ** 2;
    });
    const scaled = covariance.varying.map((j) => system.deviation[j] * covariance.factors[j]);
    const largest = largestMagnitude(weights.hi.map((weight, j) => weight * system.deviation[j]));
    const coefficients = largestMagnitude(errors.map((squares, j) => Math.sqrt(squares) * scaled[j]));
    const fitted = normOfProducts(moved, roots) + targets + 4 * EPSILON_64 * largest;
    // This residual is not at its least, so a turn changes it to first order.
    const turned = sumOfProducts(moved.subarray(kept), along.subarray(kept));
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

function* solveWith(system: System, rotation: Rotation): Steps<PcrSolution> {
  const { moments } = system;
  const { values, block, kept } = rotation;
  const condition = kept ? Math.sqrt(values[0] / values[kept - 1]) : 1;
  const found = { moments, condition, components: kept, coversCoefficients: true };
  if (!block) return { ...found, error: Number.POSITIVE_INFINITY, errorUnder: () => ready(Number.POSITIVE_INFINITY) };

  const fits: ComponentFit[] = [];
  for (let target = 0; target < moments.targets; target++) {
    fits.push(yield* fitTarget(system, rotation, block, moments.features + target));
    yield;
  }
  // The model has no classical standard errors, so it needs no factor, only which columns vary.
  const deviation = system.deviation.slice(0, moments.features);
  const triangle = { kept: nonZeroIndices(deviation), deviation, upper: new Float64Array(0) };
  const solved = { system, factor: { ...block, triangle }, shortened: false, fits };
  const errorUnder = (noise: Noise) => errorOf(system, rotation, fits, noise);
  return { ...found, solved, error: yield* errorUnder(moments.noise), errorUnder };
}

export function* solveOnComponents(moments: Moments, goal: PcrGoal): Steps<PcrSolution> {
  const system = yield* systemOf(moments, { alpha: 0, intercept: true });
  const covariance = yield* Covariance.of(moments, true, goal.scale);
  const size = covariance.varying.length;
  const none = new Float64Array(moments.noise.products.length);
  for (let care: Care = size > NARROW ? 'leading' : 'wide'; ; ) {
    const rotation: Rotation = yield* rotationOf(covariance, goal, care);
    const solution = yield* solveWith(system, rotation);
    if (solution.error <= goal.tolerance || care === 'wide') return solution;
    // More care cannot help where the Moments' own noise is what falls short.
    const ofSolver = yield* solution.errorUnder({ products: none, values: none });
    if (ofSolver <= goal.tolerance / 8 && rotation.valueErrors.length === size) return solution;
    care = care === 'leading' ? 'measured' : 'wide';
  }
}
