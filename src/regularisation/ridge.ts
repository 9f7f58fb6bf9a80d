import { floats, tabulate } from '../base/floats.js';
import { ready, type Steps } from '../base/steps.js';
import { addScaledWide, Wide, wideArray } from '../base/wide.js';
import type { Factor } from '../linalg/triangle.js';
import type { CallerMoments } from '../regression/penalty/caller-moments.js';
import { gradedRidge } from '../regression/penalty/graded.js';
import { inverseOf } from '../regression/penalty/inverse.js';
import { freedomOf, outrunsFloat64, type RidgePoint, ridgePull } from '../regression/penalty/point.js';
import type { SolverGoal, Solvers } from '../regression/penalty/walk.js';
import { solveLeastSquares } from '../regression/solution.js';
import { systemOf } from '../regression/system.js';
import { spectralPoints } from './spectral-ridge.js';
import { spectrumOf } from './spectrum.js';

/** For an α that the eigendecomposition cannot resolve, as when the columns' units differ by many digits. */
export function* factoredPoint(
  { moments, series }: CallerMoments,
  alpha: number,
  goal: SolverGoal,
  wide = false,
): Steps<(RidgePoint & { readonly factor: Factor }) | undefined> {
  const solution = yield* solveLeastSquares(
    moments,
    { alpha, intercept: goal.intercept, tolerance: goal.tolerance },
    wide,
  );
  if (!solution.solved || !Number.isFinite(solution.error)) return undefined;
  const { system, factor, fits } = solution.solved;
  if (series && factor.dependent.length > 0) return undefined;
  const { matrix, size } = system.second;
  const { triangle } = factor;
  const terms = wideArray(size);
  addScaledWide(terms, 0, fits[0].weights, 0, size - 1, 1);
  terms.hi[size - 1] = -1;
  const most = moments.count - Number(goal.intercept);
  const logOfPivot = (j: number, k: number) =>
    2 * Math.log(triangle.deviation[j] * triangle.upper[k * (triangle.kept.length + 1)]) - Math.log(system.ridge.hi);
  const inverse = yield* inverseOf(triangle, size);
  return {
    system,
    factor,
    logDeterminant: {
      value: triangle.kept.reduce((sum, j, k) => sum + logOfPivot(j, k), 0),
      error: factor.dependent.length > 0 ? Number.POSITIVE_INFINITY : 0,
    },
    terms,
    residualSquare: fits[0].residualSquare,
    ...inverse,
    rounding: tabulate(size, (j) => Math.sqrt(factor.rounding) * (triangle.deviation[j] ?? system.deviation[j])),
    leftover: fits[0].drift,
    pull: ridgePull(system.ridge.hi, terms.hi, inverse.leeway),
    coversCoefficients: solution.coversCoefficients,
    accuracy: solution,
    *freedom() {
      if (alpha === 0) return { ...freedomOf(floats(triangle.kept.length).fill(1), 0, most), error: 0 };
      const used = new Wide();
      for (const j of triangle.kept) {
        const { hi, lo } = yield* factor.solve(matrix, j * size);
        used.add(hi[j], lo[j]);
        yield;
      }
      return { used: used.hi, left: -used.add(-most).hi, error: 0 };
    },
  };
}

export function* ridgeSolvers(caller: CallerMoments, goal: SolverGoal): Steps<Solvers<RidgePoint>> {
  const system = yield* systemOf(caller.moments, { alpha: 0, intercept: goal.intercept });
  const spectrum = yield* spectrumOf(system);
  const wide = outrunsFloat64(caller.moments);
  let graded: { at?(alpha: number): RidgePoint } | undefined;
  function* gradedPoint(alpha: number) {
    graded ??= { at: yield* gradedRidge(caller, goal) };
    return graded.at?.(alpha);
  }
  return function* (alphas) {
    const points = spectrum ? yield* spectralPoints(system, spectrum, alphas) : [];
    return {
      *at(alpha, isMet) {
        yield ready(points[alphas.indexOf(alpha)]);
        if (graded?.at) yield gradedPoint(alpha);
        if (wide || !isMet()) yield factoredPoint(caller, alpha, goal);
        // A float64 factor that is enough for the fit may not be for its score.
        if (wide && !isMet()) yield factoredPoint(caller, alpha, goal, true);
        if (!graded && !isMet()) yield gradedPoint(alpha);
      },
    };
  };
}
