// The elastic net at one α, which is also how a fit is held positive.

import { mapSteps, ready, type Steps } from '../../base/steps.js';
import { copyWide } from '../../base/wide.js';
import { nonZeroIndices } from '../../linalg/cholesky.js';
import { missingFrom } from '../../linalg/dense.js';
import { conditionOf } from '../../linalg/estimates.js';
import type { Moments } from '../../moments/moments.js';
import type { Goal, Solution } from '../solution.js';
import { type CallerMoments, callerMoments, factorsOf, onOriginal, unscaled } from './caller-moments.js';
import { type ElasticNetPoint, elasticNetSolver } from './elastic-net.js';
import { type CallerFit, modelOf } from './model.js';
import { type Accuracy, accuracyOf, EXACT, worse } from './point.js';
import { type SolverGoal, walk } from './walk.js';

/** The estimate that a small job aims at. */
export const SMALL_FIT_ERROR = 1e-12;

export interface DescentSolution extends Solution {
  /** Each target's, unless these Moments cannot give them. */
  readonly fits?: readonly CallerFit[];
}

function* fitOf(caller: CallerMoments, point: ElasticNetPoint): Steps<CallerFit> {
  const { system, factor, terms, residualSquare, coversCoefficients } = point;
  const { features } = system.moments;
  const coefficients = unscaled(caller, copyWide(terms, 0, features));
  const [{ dependent }, triangle] = [factor, yield* factor.triangle()];
  const constant = missingFrom(nonZeroIndices(system.deviation), features);
  const used = triangle.kept.filter((j) => dependent.length > 0 || coefficients.hi[j] !== 0);
  const condition = yield* conditionOf(triangle);
  return { coefficients, residualSquare, coversCoefficients, condition, used, dependent: [...constant, ...dependent] };
}

/** The penalty is `strength` against half the mean squared residual. The goal's `alpha` only labels the model. */
export function* solveByDescent(
  moments: Moments,
  goal: Goal & SolverGoal,
  { strength, l1Ratio }: { strength: number; l1Ratio: number },
  small: boolean,
): Steps<DescentSolution> {
  const enough = small ? Math.min(goal.tolerance, SMALL_FIT_ERROR) : goal.tolerance;
  const factors = yield* factorsOf(moments, goal);
  const fits: CallerFit[] = [];
  let [worst, apartFromResiduals] = [EXACT, EXACT];
  for (let target = 0; target < moments.targets; target++) {
    const caller = yield* callerMoments(moments, factors, target);
    const solver = yield* elasticNetSolver(caller, l1Ratio, goal);
    const { values, accuracy, miss } = yield* walk(
      solver,
      [strength],
      { tolerance: Number.MAX_VALUE, enough },
      (point) => mapSteps(fitOf(caller, point), (fit) => ({ value: { fit, point }, accuracy: accuracyOf(point) })),
    );
    if (miss) return { moments, ...onOriginal(caller, miss), condition: miss.error, coversCoefficients: false };
    fits.push(values[0].fit);
    worst = worse(worst, onOriginal(caller, accuracy));
    apartFromResiduals = worse(apartFromResiduals, onOriginal(caller, accuracyOf(values[0].point, false)));
  }
  const solutionOf = (accuracy: Accuracy, lacksResidualSum?: boolean): DescentSolution => ({
    ...accuracy,
    moments,
    fits,
    condition: Math.max(...fits.map((fit) => fit.condition)),
    coversCoefficients: fits.every((fit) => fit.coversCoefficients),
    asModel: (extra) =>
      modelOf(
        moments,
        goal,
        fits,
        { ...accuracy, lacksResidualSum },
        { ...extra, ...(goal.positive && { positive: true }) },
      ),
  });
  return {
    ...solutionOf(worst),
    wantsMore: small && worst.error > enough,
    resolvedPart: () => ready(solutionOf(apartFromResiduals, true)),
    guess: () => ({
      anchor: Float64Array.from(fits.flatMap((fit) => [...fit.coefficients.hi])),
      residuals: fits.map((fit) => Math.sqrt(fit.residualSquare)),
    }),
  };
}
