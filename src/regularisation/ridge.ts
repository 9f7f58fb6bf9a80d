import { tabulate } from '../base/floats.js';
import { finish, ready, type Steps } from '../base/steps.js';
import { addScaledWide, Wide, wideArray } from '../base/wide.js';
import type { Moments } from '../moments/moments.js';
import { solveLeastSquares } from '../regression/solution.js';
import { systemOf } from '../regression/system.js';
import { inverseOf } from './inverse.js';
import { outrunsFloat64 } from './point.js';
import { type RidgePoint, spectralPoints } from './spectral-ridge.js';
import type { PathSolver, SolverGoal } from './walk.js';

/** For an α that the eigendecomposition cannot resolve, as when the columns' units differ by many digits. */
function* factoredPoint(
  moments: Moments,
  alpha: number,
  goal: SolverGoal,
  wide = false,
): Steps<RidgePoint | undefined> {
  const solution = yield* solveLeastSquares(
    moments,
    { alpha, intercept: goal.intercept, tolerance: goal.tolerance },
    wide,
  );
  if (!solution.solved || !Number.isFinite(solution.error)) return undefined;
  const { system, factor, fits } = solution.solved;
  if (goal.hasPowers && factor.dependent.length > 0) return undefined;
  const { matrix, size } = system.second;
  const { triangle } = factor;
  const terms = wideArray(size);
  addScaledWide(terms, 0, fits[0].weights, 0, size - 1, 1);
  terms.hi[size - 1] = -1;
  return {
    system,
    terms,
    residualSquare: fits[0].residualSquare,
    ...(yield* inverseOf(triangle, size)),
    rounding: tabulate(size, (j) => Math.sqrt(factor.rounding) * (triangle.deviation[j] ?? system.deviation[j])),
    leftover: fits[0].drift,
    pull: Math.sqrt(fits[0].penalty),
    coversCoefficients: solution.coversCoefficients,
    accuracy: solution,
    *freedom() {
      const left = new Wide(moments.count - Number(goal.intercept));
      for (const j of triangle.kept) {
        const { hi, lo } = yield* factor.solve(matrix, j * size);
        left.add(-hi[j], -lo[j]);
        yield;
      }
      return { value: left.hi, error: 0 };
    },
  };
}

/** For these α and no others, largest first. The Moments must be those of `callerMoments`. */
export function* ridgeSolver(moments: Moments, alphas: Float64Array, goal: SolverGoal): Steps<PathSolver<RidgePoint>> {
  const points = yield* spectralPoints(yield* systemOf(moments, { alpha: 0, intercept: goal.intercept }), alphas);
  return {
    *at(alpha, isMet) {
      const point: RidgePoint | undefined = points[alphas.indexOf(alpha)];
      yield ready(point);
      // A factor cannot help where the Moments' own noise is what falls short.
      const left = point && finish(point.freedom());
      const solverLimits = !left || left.error > (goal.tolerance / 8) * left.value || outrunsFloat64(moments);
      if (solverLimits) yield factoredPoint(moments, alpha, goal);
      // A float64 factor that is enough for the fit may not be for its score.
      if (outrunsFloat64(moments) && !isMet()) yield factoredPoint(moments, alpha, goal, true);
    },
  };
}
