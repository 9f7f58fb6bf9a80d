// Restricted maximum likelihood for coordinates u with the penalty Σ λⱼ‖uⱼ‖² (Wood, Generalized Additive Models, 6.2).
// With Q for the penalised mean squared residual, and N for the rows less the unpenalised directions, it minimises
// V = N·log Q + log det(I + Λ⁻¹G) over ρ = log λ. V may have several minima, so a scan picks one for Newton's method.

import { floats, tabulate } from '../base/floats.js';
import { clamp } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { type WideArray, widen } from '../base/wide.js';
import { cholesky } from '../linalg/cholesky.js';
import { addScaled, dot, dotRows, largestMagnitude, rowOf, transpose } from '../linalg/dense.js';
import { eigen } from '../linalg/eigen.js';
import { invertTriangle } from '../linalg/substitution.js';
import type { Triangle } from '../linalg/triangle.js';
import { quadraticForm } from '../regression/system.js';

const SCAN_STRIDE = Math.LN10;
const MOST_STEPS = 100;
/** A gain in V under this is none. */
const TIE = 1e-7;
const FLAT_GRADIENT = 1e-10;
const LEAST_CURVATURE = 1e-7;
/** Under this share of y's mean square, Q has too few digits unless it is summed in wide arithmetic. */
const CANCELLED = 1e-4;

export interface RemlProblem {
  /** G, bordered by the products with y. */
  readonly gram: WideArray;
  /** The curve that each coordinate belongs to. */
  readonly owners: readonly number[];
  /** The least and the greatest ρ of each curve. */
  readonly bounds: readonly (readonly [number, number])[];
  /** N. */
  readonly rows: number;
  /** Added to Q, as what rounding leaves of it at least. */
  readonly floor: number;
}

interface Trial {
  readonly logs: Float64Array;
  readonly score: number;
  readonly misfit: number;
  readonly coordinates: Float64Array;
  readonly triangle: Triangle;
}

export interface Optimum extends Trial {
  /** Each curve's λ‖u‖², and the effective parameters of its coordinates. */
  readonly penalties: Float64Array;
  readonly freedoms: Float64Array;
  readonly gradient: Float64Array;
  /** Square. How far each ρ moves with an error in each entry of the gradient. It is 0 for one held at a bound. */
  readonly response: Float64Array;
}

function* tryAt({ gram, owners, rows, floor }: RemlProblem, logs: Float64Array): Steps<Trial | undefined> {
  const [count, size] = [owners.length, owners.length + 1];
  const lambdas = tabulate(count, (i) => Math.exp(logs[owners[i]]));
  const matrix = gram.hi.slice();
  for (let i = 0; i < count; i++) matrix[i * (size + 1)] += lambdas[i];
  const factor = yield* cholesky(matrix, size, count);
  if (!factor || factor.triangle.deviation.some((root) => !(root > 0))) return undefined;
  const { triangle } = factor;
  const coordinates = (yield* factor.solve(gram, count * size)).hi;
  const total = gram.hi[size * size - 1];
  let misfit = total - dot(coordinates, rowOf(gram.hi, count, size));
  if (misfit < CANCELLED * total) {
    misfit = (yield* quadraticForm(gram, size, widen(Float64Array.of(...coordinates, -1)))).hi;
    for (let i = 0; i < count; i++) misfit += lambdas[i] * coordinates[i] ** 2;
  }
  misfit = Math.max(misfit, 0) + floor;
  let score = rows * Math.log(misfit / (Math.max(total, 0) + floor));
  for (let i = 0; i < count; i++)
    score += Math.log((triangle.deviation[i] * triangle.upper[i * size]) ** 2 / lambdas[i]);
  return { logs, score, misfit, coordinates, triangle };
}

/** Tries each curve's whole range in turn, until none moves. Of equal scores the smoother wins. */
function* scan(problem: RemlProblem, start?: Float64Array, only?: number): Steps<Trial | undefined> {
  const { bounds } = problem;
  const tops = Float64Array.from(bounds, ([, greatest]) => greatest);
  let best = yield* tryAt(problem, start?.map((log, j) => (j === only ? tops[j] : log)) ?? tops);
  for (let turn = 0, settled = 0; best && settled < bounds.length && turn < 3 * bounds.length; turn++, settled++) {
    const curve = turn % bounds.length;
    if (only !== undefined && (curve !== only || turn >= bounds.length)) continue;
    const from: Trial = best;
    for (let log = tops[curve]; log >= bounds[curve][0]; log -= SCAN_STRIDE) {
      const trial: Trial | undefined = yield* tryAt(
        problem,
        from.logs.map((each, j) => (j === curve ? log : each)),
      );
      if (trial && trial.score < best.score - TIE) best = trial;
    }
    if (Math.abs(best.logs[curve] - from.logs[curve]) > 1.5 * SCAN_STRIDE) settled = 0;
  }
  return best;
}

/** With B = Λ^½(G + Λ)⁻¹Λ^½ and v = Λ^½u, all of V's derivatives are sums over B's blocks. */
function* derivatives({ owners, bounds, rows }: RemlProblem, trial: Trial): Steps<Optimum> {
  const { logs, misfit, coordinates, triangle } = trial;
  const [count, curves] = [owners.length, bounds.length];
  const roots = tabulate(count, (i) => Math.exp(logs[owners[i]] / 2));
  const half = (yield* transpose(yield* invertTriangle(triangle), count)).map(
    (entry, at) => entry * roots[Math.floor(at / count)],
  );
  const shares = yield* dotRows(half, half, count);
  const v = coordinates.map((u, i) => u * roots[i]);
  const [penalties, freedoms, hessian] = [floats(curves), floats(curves), floats(curves * curves)];
  const weight = rows / misfit;
  for (let i = 0; i < count; i++) {
    const [row, at] = [rowOf(shares, i, count), owners[i] * curves];
    penalties[owners[i]] += v[i] * v[i];
    freedoms[owners[i]] += 1 - row[i];
    hessian[at + owners[i]] += weight * v[i] * v[i] + row[i];
    for (let k = 0; k < count; k++) hessian[at + owners[k]] -= row[k] * (2 * weight * v[i] * v[k] + row[k]);
  }
  const gradient = penalties.map((penalty, j) => weight * penalty - freedoms[j]);
  const isHeld = (j: number) => (gradient[j] > 0 ? logs[j] <= bounds[j][0] : logs[j] >= bounds[j][1]);
  const free = hessian.map((entry, at) => {
    const [j, k] = [Math.floor(at / curves), at % curves];
    return isHeld(j) || isHeld(k) ? Number(j === k) : entry - (weight * penalties[j] * penalties[k]) / misfit;
  });
  const { values, vectors } = yield* eigen(free, curves, () => curves);
  const response = floats(curves * curves);
  for (const [k, value] of values.entries()) {
    const vector = rowOf(vectors, k, curves).map((entry, j) => (isHeld(j) ? 0 : entry));
    // Going by the size of the curvature leads downhill where V is concave.
    for (let j = 0; j < curves; j++)
      addScaled(rowOf(response, j, curves), vector, vector[j] / Math.max(Math.abs(value), LEAST_CURVATURE));
  }
  return { ...trial, penalties, freedoms, gradient: gradient.map((slope, j) => (isHeld(j) ? 0 : slope)), response };
}

/** Given the `start` of a like problem, it scans only the curve that has changed. Undefined if G is too noisy to factor. */
export function* minimizeReml(
  problem: RemlProblem,
  start?: Float64Array,
  changed?: number,
): Steps<Optimum | undefined> {
  const { bounds, rows } = problem;
  const first = yield* scan(problem, start, changed);
  if (!first) return undefined;
  let found = yield* derivatives(problem, first);
  for (let steps = 0; steps < MOST_STEPS && largestMagnitude(found.gradient) > FLAT_GRADIENT; steps++) {
    const { logs, gradient, response, score }: Optimum = found;
    const step = logs.map((_, j) => -dot(rowOf(response, j, logs.length), gradient));
    const length = largestMagnitude(step);
    // Near the minimum a step gains less than V's rounding, and only the gradient can tell.
    const rounding = 1e-11 * rows + 1e-12 * Math.abs(score);
    let next: Trial | undefined;
    for (let share = Math.min(1, SCAN_STRIDE / length); share * length > FLAT_GRADIENT && !next; share /= 2) {
      const trial = yield* tryAt(
        problem,
        logs.map((log, j) => clamp(log + share * step[j], ...bounds[j])),
      );
      if (trial && trial.score <= score + rounding) next = trial;
    }
    const after = next && (yield* derivatives(problem, next));
    if (!after || (after.score > score - rounding && largestMagnitude(after.gradient) >= largestMagnitude(gradient)))
      break;
    found = after;
  }
  return found;
}
