// Ridge at every α from one eigendecomposition, C = Qᵀ·diag(μ)·Q, which gives (C + λI)⁻¹ for any λ.
// Its error is relative to the largest eigenvalue, so solutions are refined against C itself. Where units differ too
// much for that to converge, an α gets a Cholesky factor of its own.
import { floats, tabulate } from '../floats.js';
import { nonZeroIndices } from '../linalg/cholesky.js';
import { addScaled, combineRows, combineWideRows, dot, dotRows, norm, rowOf } from '../linalg/dense.js';
import { eigen, eigenRounding } from '../linalg/eigen.js';
import type { Moments } from '../moments/moments.js';
import { solveLeastSquares } from '../regression/solution.js';
import { type System, systemOf } from '../regression/system.js';
import { addScaledWide, Wide, wideArray, widen } from '../wide/wide.js';
import { inverseOf, outrunsFloat64, type Point, sumRounding } from './point.js';
import type { PathSolver } from './walk.js';

/** The most of its error that one step of refinement may leave. */
const SLOWEST_CONTRACTION = 0.01;
/** What refinement aims to leave. */
const REFINED_ERROR = 1e-13;

export interface RidgePoint extends Point {
  /** The rows less the trace of the hat matrix, and the error that the solver adds to that. */
  freedom(): { value: number; error: number };
}

export interface RidgeGoal {
  readonly intercept: boolean;
  readonly tolerance: number;
  /** Powers can seem to depend on each other where the polynomial that `fitLinear` finds is well determined. */
  readonly keepsAll: boolean;
}

interface Spectrum {
  readonly values: Float64Array;
  /** One row an eigenvalue, over all the system's columns. Constant columns and y have zeros. */
  readonly vectors: Float64Array;
  /** A bound on each eigenvalue's error. */
  readonly error: number;
}

function spectrumOf({ second, deviation }: System): Spectrum {
  const { matrix, size } = second;
  const kept = nonZeroIndices(deviation.subarray(0, size - 1));
  const rank = kept.length;
  const compact = floats(rank * rank);
  for (let i = 0; i < rank; i++)
    for (let j = 0; j < rank; j++) compact[i * rank + j] = matrix.hi[kept[i] * size + kept[j]];
  const found = eigen(compact, rank, () => rank);
  const vectors = floats(rank * size);
  for (let k = 0; k < rank; k++)
    for (let j = 0; j < rank; j++) vectors[k * size + kept[j]] = found.vectors[k * rank + j];
  return { values: found.values, vectors, error: eigenRounding(rank) * found.values[0] };
}

function spectralFreedom({ moments, intercept }: System, { values, error }: Spectrum, ridge: number) {
  // The rows allow no more than these to differ from 0.
  const most = moments.count - Number(intercept);
  const possible = values.subarray(0, most);
  return {
    value: possible.reduce((sum, value) => sum + ridge / (value + ridge), most - possible.length),
    error: error * norm(possible.map((value) => ridge / (value + ridge) / (value + ridge))),
  };
}

/** All the solutions at once, one a row of each matrix. `ridges` are α over the sum of the weights, largest first. */
function spectralPoints(system: System, spectrum: Spectrum, ridges: Float64Array): RidgePoint[] {
  const { values, vectors } = spectrum;
  const { matrix, size } = system.second;
  const [rank, wide] = [values.length, outrunsFloat64(system.moments)];
  const inverses = floats(ridges.length * rank);
  const terms = floats(ridges.length * size);
  ridges.forEach((ridge, i) => {
    for (let k = 0; k < rank; k++) inverses[i * rank + k] = 1 / (values[k] + ridge);
    terms[i * size + size - 1] = -1;
  });

  const contraction = spectrum.error * inverses[inverses.length - 1];
  let squaresGradients: Float64Array;
  let along: Float64Array;
  for (let left = 1; ; left *= contraction) {
    squaresGradients = wide ? combineWideRows(terms, matrix, size) : combineRows(terms, matrix.hi, size);
    const gradients = squaresGradients.slice();
    for (const [i, ridge] of ridges.entries()) addScaled(rowOf(gradients, i, size), rowOf(terms, i, size), ridge);
    along = dotRows(gradients, vectors, size);
    if (left <= REFINED_ERROR) break;
    for (let at = 0; at < along.length; at++) along[at] *= inverses[at];
    addScaled(terms, combineRows(along, vectors, rank), -1);
  }

  const diagonals = combineRows(
    inverses,
    tabulate(vectors.length, (at) => vectors[at] ** 2),
    rank,
  );
  const root = Math.sqrt(sumRounding(size, wide));
  const rounding = system.deviation.map((deviation) => root * deviation);
  return Array.from(ridges, (ridge, i): RidgePoint => {
    const own = rowOf(terms, i, size);
    const inverseNorm = (coordinate: (k: number) => number) => {
      let sum = 0;
      for (let k = 0; k < rank; k++) sum += (coordinate(k) * Math.sqrt(inverses[i * rank + k])) ** 2;
      return Math.sqrt(sum);
    };
    return {
      system,
      terms: widen(own),
      residualSquare: Math.max(dot(own, rowOf(squaresGradients, i, size)), 0),
      leeway: tabulate(size, (j) => Math.sqrt(diagonals[i * size + j])),
      rounding,
      leftover: inverseNorm((k) => along[i * rank + k]),
      pull: Math.sqrt(ridge) * norm(own.subarray(0, size - 1)),
      coversCoefficients: true,
      gradientNorm: (gradient) => inverseNorm((k) => dot(gradient, rowOf(vectors, k, size))),
      freedom: () => spectralFreedom(system, spectrum, ridge),
    };
  });
}

function factoredPoint(moments: Moments, alpha: number, goal: RidgeGoal): RidgePoint | undefined {
  const solution = solveLeastSquares(moments, { ...goal, alpha });
  if (!solution.solved || !Number.isFinite(solution.error)) return undefined;
  const { system, factor, fits } = solution.solved;
  if (goal.keepsAll && factor.dependent.length > 0) return undefined;
  const { matrix, size } = system.second;
  const { triangle } = factor;
  const terms = wideArray(size);
  addScaledWide(terms, 0, fits[0].weights, 0, size - 1, 1);
  terms.hi[size - 1] = -1;
  return {
    system,
    terms,
    residualSquare: fits[0].residualSquare,
    ...inverseOf(triangle, size),
    rounding: tabulate(size, (j) => Math.sqrt(factor.rounding) * (triangle.deviation[j] ?? system.deviation[j])),
    leftover: fits[0].drift,
    pull: Math.sqrt(fits[0].penalty),
    coversCoefficients: solution.coversCoefficients,
    accuracy: solution,
    freedom() {
      const left = new Wide(moments.count - Number(goal.intercept));
      for (const j of triangle.kept) {
        const { hi, lo } = factor.solve(matrix, j * size);
        left.add(-hi[j], -lo[j]);
      }
      return { value: left.hi, error: 0 };
    },
  };
}

/** For these α and no others, largest first. The Moments must be those of `callerMoments`. */
export function ridgeSolver(moments: Moments, alphas: Float64Array, goal: RidgeGoal): PathSolver<RidgePoint> {
  const system = systemOf(moments, { alpha: 0, intercept: goal.intercept });
  let points: RidgePoint[] = [];
  if (system.deviation.subarray(0, moments.features).some((deviation) => deviation > 0)) {
    const spectrum = spectrumOf(system);
    const least = spectrum.values[spectrum.values.length - 1];
    const reached = alphas
      .map((alpha) => alpha / moments.weight.hi[0])
      .filter((ridge) => spectrum.error <= SLOWEST_CONTRACTION * (least + ridge));
    if (reached.length > 0) points = spectralPoints(system, spectrum, reached);
  }
  return function* (alpha) {
    yield points[alphas.indexOf(alpha)];
    yield factoredPoint(moments, alpha, goal);
  };
}
