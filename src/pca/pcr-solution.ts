// With the components as the rows of V, B = VCVᵀ and b = V·cov(x, y), the coefficients are Vᵀa, where a solves the
// leading block of Ba = b. An error e in Bᵢⱼ turns a kept component i towards one left out, j, by e/(λᵢ − λⱼ).

import type { Noise } from '../backend/backend.js';
import { EPSILON_64, relative } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { inTurn, mapSteps, ready } from '../base/steps.js';
import { copyWide, Wide, widen } from '../base/wide.js';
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
import type { Moments } from '../moments/moments.js';
import type { TargetFit } from '../regression/errors.js';
import { roundingSquare, squareError } from '../regression/residual-sum.js';
import type { Solution } from '../regression/solution.js';
import { type System, systemOf } from '../regression/system.js';
import { Covariance } from './covariance.js';
import { gradedRotation, type PcrGoal, plainRotation, type Rotation } from './pcr-rotation.js';

/** Up to this many columns, the graded rotation costs little. */
const NARROW = 48;

export interface PcrSolution extends Solution {
  /** Those that were asked for, less any with no variance. */
  readonly components: number;
}

interface ComponentFit extends TargetFit {
  readonly a: Float64Array;
  readonly b: Float64Array;
}

function* fitTarget({ second, moments }: System, { directions, block, kept }: Rotation, column: number) {
  const { matrix, size } = second;
  const b = yield* dotWideRows(copyWide(matrix, column * size, size), widen(directions), size);
  const a = (yield* block.solve(b, 0)).hi;
  const terms = kept ? yield* combineRows(a, directions.subarray(0, kept * size), kept) : new Float64Array(size);
  const weights = widen(terms.slice(0, moments.features));
  terms[column] = -1;
  const interpolates = kept + 1 >= moments.count;
  // The coefficients' rounding adds to the residuals, and its part along the components is taken out again.
  const gradient = yield* dotWideRows(widen(terms), matrix, size);
  const along = yield* dotWideRows(gradient, widen(directions.subarray(0, kept * size)), size);
  const square = new Wide()
    .addDot(gradient, 0, widen(terms), 0, size)
    .addDot(along, 0, yield* block.solve(along, 0), 0, kept, -1);
  const residualSquare = interpolates ? 0 : Math.max(square.hi, 0);
  const fit = { column, weights, basic: weights, drift: 0, residualSquare, interpolates, penalty: 0 };
  return { ...fit, meanCorrection: 0, a, b: b.hi };
}

interface PcrErrors {
  /** Of the coefficients and the fitted values. */
  readonly fit: number;
  readonly residualSum: number;
}

const UNRESOLVED: PcrErrors = { fit: Number.POSITIVE_INFINITY, residualSum: Number.POSITIVE_INFINITY };

/** As the accuracy contract measures them. */
function* errorsOf(system: System, rotation: Rotation, fits: readonly ComponentFit[], noise: Noise): Steps<PcrErrors> {
  const { covariance, leak, wanted, kept } = rotation;
  const { vectors, terms: independent, errors: solving } = rotation.found;
  const [size, found] = [covariance.varying.length, solving.length];
  const values = new Float64Array(size);
  values.set(rotation.found.values);
  const roots = values.map((value) => Math.sqrt(Math.max(value, 0)));
  const scaledNoise = covariance.noiseFrom(noise);
  const { products, inherited, scaling } = scaledNoise;
  const { doubt, exposure } = yield* rotation.found.under(scaledNoise);
  if (doubt > 0 && wanted > kept && kept < covariance.possible) return UNRESOLVED;
  // A component that was not found could be any unit vector that is no larger than the last one that was.
  function* beyond(sizes: Float64Array): Steps<number> {
    return Math.min(largestMagnitude(sizes), (yield* exposure(sizes))(roots[found - 1] ?? 0));
  }
  const own = new Float64Array(size).fill(yield* beyond(products));
  const drift = new Float64Array(size).fill(Math.min(norm(inherited), Math.sqrt(size) * (yield* beyond(inherited))));
  const termsBeyond = yield* beyond(covariance.deviations);
  yield* inTurn(found, 2 * size, (i) => {
    own[i] = normOfProducts(rowOf(doubt > 0 ? vectors : independent, i, size), products);
    drift[i] = sumOfProducts(rowOf(independent, i, size), inherited);
  });
  const entryError = (i: number, j: number) => own[i] * own[j] + drift[i] * (roots[j] + drift[j]) + drift[j] * roots[i];
  for (let i = 0; i < kept; i++)
    if (!((entryError(i, i) + doubt ** 2) / values[i] + solving[i] < 0.1)) return UNRESOLVED;

  let [worst, residualSum] = [0, 0];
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
    let [ofSolving, ofNoise] = [0, 0];
    yield* inTurn(kept, 16 * size, (i) => {
      let rightSide = own[i] * terms + drift[i] * residual + roots[i] * targets;
      for (let j = kept; j < size; j++) {
        const entry = entryError(i, j) + (solving[i] + eigenRounding(1) + scaling) * values[i];
        const angle = relative(entry, Math.max(values[i] - values[j] - 2 * entry, 0));
        rightSide = Math.sqrt(rightSide ** 2 + (angle * along[j]) ** 2);
        moved[j] = Math.sqrt(moved[j] ** 2 + (angle * a[i]) ** 2);
      }
      const solved = leaked / values[i] + (scaling + eigenRounding(kept)) * Math.abs(a[i]);
      moved[i] = rightSide / values[i] + solved;
      ofNoise += (rightSide / roots[i]) ** 2;
      ofSolving += (solved * roots[i]) ** 2 * Math.min(1, solving[i] + scaling);
    });
    const { deviations } = covariance;
    const unfound = largestMagnitude(moved.subarray(found));
    const errors = deviations.map((deviation) => (unfound * Math.min(deviation, termsBeyond)) ** 2);
    yield* inTurn(found, size, (i) => {
      for (let j = 0; j < size; j++) errors[j] += (vectors[i * size + j] * deviations[j] * moved[i]) ** 2;
    });
    const largest = largestMagnitude(weights.hi.map((weight, j) => weight * system.deviation[j]));
    const coefficients = Math.sqrt(largestMagnitude(errors));
    const fitted = normOfProducts(moved, roots) + targets + 4 * EPSILON_64 * largest;
    // This residual is not at its least, so a turn changes it to first order.
    const turned = sumOfProducts(moved.subarray(kept), along.subarray(kept));
    const outside =
      normOfProducts(moved.subarray(kept), roots.subarray(kept)) + (kept < size ? 4 * EPSILON_64 * largest : 0);
    const square = terms ** 2 + 2 * (residual * targets + turned) + ofNoise + ofSolving + (outside + targets) ** 2;
    const rounding = roundingSquare(system.moments.mean.hi[column], Math.max(unit, largest));
    worst = Math.max(worst, relative(2 * coefficients, Math.max(largest, unit)), relative(2 * fitted, unit));
    if (!interpolates) residualSum = Math.max(residualSum, squareError(residualSquare, square, rounding));
  }
  return { fit: worst + 4 * EPSILON_64, residualSum };
}

function* solveWith(system: System, rotation: Rotation | undefined): Steps<PcrSolution> {
  const { moments } = system;
  const kept = rotation?.kept ?? 0;
  const condition =
    rotation && kept ? Math.sqrt(rotation.found.values[0]) / Math.sqrt(rotation.found.values[kept - 1]) : 1;
  const found = { moments, condition, components: kept, coversCoefficients: true };
  if (!rotation)
    return { ...found, error: Number.POSITIVE_INFINITY, errorUnder: () => ready(Number.POSITIVE_INFINITY) };

  const fits: ComponentFit[] = [];
  for (let target = 0; target < moments.targets; target++) {
    fits.push(yield* fitTarget(system, rotation, moments.features + target));
    yield;
  }
  // The model has no classical standard errors, so it needs no factor, only which columns vary.
  const deviation = system.deviation.slice(0, moments.features);
  const triangle = { kept: nonZeroIndices(deviation), deviation, upper: new Float64Array(0) };
  const solved = { system, factor: { ...rotation.block, triangle }, shortened: false, fits };
  const largestOf = ({ fit, residualSum }: PcrErrors) => Math.max(fit, residualSum);
  const errorUnder = (noise: Noise) => mapSteps(errorsOf(system, rotation, fits, noise), largestOf);
  const errors = yield* errorsOf(system, rotation, fits, moments.noise);
  const solution = { ...found, solved, error: largestOf(errors), errorUnder };
  return { ...solution, resolvedPart: () => ready({ ...solution, error: errors.fit, lacksResidualSum: true }) };
}

export function* solveOnComponents(moments: Moments, goal: PcrGoal): Steps<PcrSolution> {
  const system = yield* systemOf(moments, { alpha: 0, intercept: true });
  const covariance = yield* Covariance.of(moments, true, goal.scale);
  const plain = covariance.varying.length > NARROW && (yield* plainRotation(covariance, goal));
  if (plain) {
    const solution = yield* solveWith(system, plain);
    if (solution.error <= goal.tolerance) return solution;
    // A better rotation cannot help where the Moments' own noise is what falls short.
    const none = new Float64Array(moments.noise.products.length);
    if ((yield* solution.errorUnder({ products: none, values: none })) <= goal.tolerance / 8) return solution;
  }
  return yield* solveWith(system, yield* gradedRotation(covariance, goal));
}
