// Huber's regression with its scale σ, as in scikit-learn: Σ s(σ + σ·H(r/σ)) + α‖w‖², where H(z) is z² up to ε and
// straight beyond. It is convex in w and σ together. While the same rows lie beyond ε, its optimum has a closed form in
// the link's Moments, and each step goes there. Those rows have no curvature, so they keep a share of the weight that
// would bound their loss from above, which shrinks as steps succeed.

import { GramianError } from '../base/errors.js';
import { tabulate } from '../base/floats.js';
import { clamp, EPSILON_64 } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { widen } from '../base/wide.js';
import { dot, sumOfProducts } from '../linalg/dense.js';
import { type OpenRows, routeOf, withRows } from '../precision/open.js';
import { type FitLinearOptions, linearRules } from '../regression/fit-linear.js';
import type { Huber, LinearModel } from '../regression/model.js';
import { toModel } from '../regression/to-model.js';
import type { FitArguments, Signature } from '../rows/call.js';
import { checkOneColumn } from '../rows/offset.js';
import { aNumber } from '../rows/options.js';
import type { Table } from '../rows/table.js';
import { productWith, Reach, sumOfTargets } from './change.js';
import { about, combined, type Estimate, estimateOf, mapOfEstimates, termsOf } from './estimate.js';
import { type Iterate, iterateOf, penaltyAt, toleranceOf } from './newton.js';
import { eachResponse } from './responses.js';
import { checkRereadable, Reweighting, type Step, tooIllConditioned } from './reweighting.js';

export interface FitHuberOptions extends Omit<FitLinearOptions, 'positive'> {
  /** A residual beyond this many scales counts by its size, and not by its square. The default is 1.35. */
  epsilon?: number;
}

export type HuberModel = LinearModel & { readonly huber: Huber };

const CALLER = 'fitHuber';
const signature: Signature<FitHuberOptions> = {
  caller: CALLER,
  rules: { epsilon: aNumber('a number above 1, up to 1e100', (value) => value > 1 && value <= 1e100), ...linearRules },
  target: 'required',
};

const [USUAL_PASSES, MOST_ITERATIONS] = [9, 500];
/** With a greater share of their bounding weight, the far rows could make a step look shorter than the error is. */
const [LEAST_DAMPING, FINAL_DAMPING] = [1e-3, 0.02];
/** Bounds on the change of the scale in a step. */
const [LEAST_RATIOS, GREATEST_RATIO] = [[0.01, 0.7] as const, 2];
/** The link's targets. */
const [PULL, CLIPPED] = [0, 2];

interface Point {
  readonly estimate: Estimate;
  readonly scale: number;
}

interface Problem {
  readonly epsilon: number;
  readonly alpha: number;
  /** The sum of the rows' own weights. */
  readonly weight: number;
}

/** The objective's derivative in σ. */
function scaleSlope({ moments }: Step, scale: number, { weight }: Problem): number {
  return weight - sumOfTargets(moments, PULL, CLIPPED) / scale ** 2;
}

/** The objective's derivative at one point, along the line between two. */
function slopeAlong(step: Iterate, at: Point, from: Point, to: Point, problem: Problem): number {
  const move = combined(-1, from.estimate, 1, to.estimate);
  const penalty = (sign: number) =>
    penaltyAt(combined(sign, move, 1, at.estimate), problem.alpha, step.solution.solved.system);
  const ofLoss = (-2 * productWith(step.moments, PULL, move)) / at.scale;
  return ofLoss + (penalty(1) - penalty(-1)) / 2 + scaleSlope(step, at.scale, problem) * (to.scale - from.scale);
}

/** With w at its best for each σ, the objective is a·σ + b/σ. That best is on a line through the near rows' own fit. */
function* nextPoint(step: Iterate, { scale }: Point, problem: Problem, leastScale: number): Steps<Point> {
  const { moments, move, next, from } = step;
  const { system, factor } = step.solution.solved;
  const { features, targets, covariance, mean } = moments;
  const column = features + CLIPPED;
  const ofMean = (j: number) => (system.intercept ? 0 : system.fromOrigin.hi[j] * mean.hi[column]);
  const products = tabulate(features, (j) => covariance.hi[column * (features + targets) + j] + ofMean(j));
  const weights = (yield* factor.solve(widen(products), 0)).hi;
  const level = system.intercept ? mean.hi[column] : dot(weights, system.fromOrigin.hi);
  const nearFit = { center: next.center, level, weights };

  const b = Math.max(sumOfTargets(moments, CLIPPED, CLIPPED) - productWith(moments, CLIPPED, nearFit), 0);
  const moved = 2 * productWith(moments, CLIPPED, move) - (2 * productWith(moments, PULL, move) - step.saving);
  const a = scaleSlope(step, scale, problem) + (moved + b) / scale ** 2;
  // That line holds only while the same rows stay near, so a long step lets the scale fall less.
  const leastRatio = clamp((step.fitted * step.yardstick) / scale, ...LEAST_RATIOS);
  const best = a > 0 ? clamp(Math.sqrt(b / a) / scale, leastRatio, GREATEST_RATIO) : GREATEST_RATIO;
  const ratio = Math.max(best, leastScale / scale);
  return { estimate: combined(1 - ratio, combined(1, from, 1, nearFit), ratio, next), scale: ratio * scale };
}

/** The size of the smallest target that is not 0, if there is one. */
async function leastTargetOf(rows: Reweighting): Promise<number> {
  let least = 0;
  await eachResponse(await rows.open(), ({ y }) => {
    for (const value of y) if (value !== 0 && !(least > 0 && least < Math.abs(value))) least = Math.abs(value);
  });
  return least;
}

async function converge(rows: Reweighting, problem: Problem, start: Point) {
  const { epsilon, alpha, weight } = problem;
  const [tolerance, reach] = [toleranceOf(rows), new Reach()];
  let [point, damping, aim] = [start, 1, 0.01];
  let last: { point: Point; step: Iterate; objective: number } | undefined;
  let leastTarget: number | undefined;
  for (let iterations = 1; iterations <= MOST_ITERATIONS; iterations++) {
    const { estimate, scale } = point;
    const loss = { kind: 'huber', parameters: [epsilon * scale, damping, scale] } as const;
    // An error that is not well under the scale would decide which rows are far.
    const finer = last ? clamp((0.01 * scale) / last.step.yardstick, 1e-15, aim) : aim;
    const request = { from: estimate, loss, alpha: alpha * scale, aim: finer, unit: scale };
    const step = await iterateOf(await rows.step(request), reach, rows);
    if (!step) throw tooIllConditioned(CALLER);
    const { system } = step.solution.solved;
    // Where most rows fit exactly the best scale is 0, and it stops at the rounding of their residuals.
    const rounding = 8 * EPSILON_64 * (Math.abs(step.next.level) + sumOfProducts(step.next.weights, step.reach));
    // A fit of 0 has no rounding, so it stops at that of the other targets.
    if (scale < 1e-9 * start.scale) leastTarget ??= await leastTargetOf(rows);
    const leastScale = Math.max(100 * rounding, 100 * EPSILON_64 * (leastTarget ?? 0), 1e-60 * start.scale);
    const next = await rows.job.run(nextPoint(step, point, problem, leastScale));
    const isAtRest = next.scale < 2 * leastScale;
    const moved = step.fitted * step.yardstick;
    const ofScale = (Math.abs(next.scale - scale) + moved - rounding) / scale;
    const change = 2 * Math.max(moved > rounding ? step.change : 0, isAtRest && scale < 2 * next.scale ? 0 : ofScale);
    if (change <= tolerance && damping <= FINAL_DAMPING && aim === tolerance) {
      if (step.error > tolerance) throw tooIllConditioned(CALLER);
      return { step, scale: next.scale, error: Math.max(change, step.error) };
    }

    // A few huge residuals hide all else in the objective, but not in its slope.
    const objective = weight * scale + step.loss + penaltyAt(estimate, alpha, system);
    const slopeAt = (at: typeof last & object) => slopeAlong(at.step, at.point, (last ?? at).point, point, problem);
    const current = { point, step, objective };
    const rose = last && objective - step.lossError - last.step.lossError > last.objective * (1 + 1e-12);
    if (last && change > tolerance && (rose || slopeAt(current) > Math.abs(slopeAt(last)))) {
      const halfway = {
        estimate: combined(0.5, last.point.estimate, 0.5, estimate),
        scale: (last.point.scale + scale) / 2,
      };
      [point, damping] = [halfway, Math.min(4 * damping, 1)];
    } else [last, point, damping] = [current, next, Math.max(damping / 8, LEAST_DAMPING)];
    aim = change < 0.01 ? tolerance : 0.01;
  }
  const remedy = 'Raise epsilon, or add a ridge with alpha';
  throw new GramianError('NOT_CONVERGED', `${CALLER} did not settle in ${MOST_ITERATIONS} iterations. ${remedy}.`);
}

/** One more pass gives the rows' own means and sums of squares, as any linear model has them. */
async function modelOf(
  rows: Reweighting,
  { step, scale, error }: Awaited<ReturnType<typeof converge>>,
  problem: Problem,
) {
  const { epsilon, alpha } = problem;
  const { job } = rows;
  const loss = { kind: 'huber', parameters: [Number.MAX_VALUE, 0, scale] } as const;
  const request = { from: step.next, loss, alpha: alpha * scale, aim: toleranceOf(rows), unit: scale };
  const { solution, moments } = await rows.step(request);
  if (!solution) throw tooIllConditioned(CALLER);
  const terms = termsOf(step.solution.solved.system, step.next);
  const plain = (await job.run(toModel(solution, { ...terms, alpha, huber: { epsilon, scale } }))) as LinearModel;
  const { vectors, offset } = mapOfEstimates(moments, [about(plain.predictor.shift, step.next)]);
  const residualSumOfSquares = sumOfTargets(moments, PULL, PULL);
  const { totalSumOfSquares, predictor, diagnostics } = plain;
  return Object.assign(plain, {
    residualSumOfSquares,
    r2: totalSumOfSquares > 0 ? 1 - residualSumOfSquares / totalSumOfSquares : 1,
    predictor: { ...predictor, vectors, offset },
    diagnostics: {
      ...diagnostics,
      errorEstimate: error,
      covers: step.solution.coversCoefficients ? 'coefficients' : 'fitted values',
    },
  }) as HuberModel;
}

async function fitRows({ options, design, job, source }: OpenRows<FitHuberOptions>): Promise<HuberModel> {
  const { epsilon = 1.35, alpha = 0, intercept = true } = options;
  checkOneColumn(design.data.y as Table);
  const all = source();
  const rows = new Reweighting(all, intercept, await routeOf(all, options, USUAL_PASSES), job);
  return rows.route.keepingRows(async () => {
    if (options.scale) await rows.findScales();
    const { solved, moments } = await rows.leastSquares(alpha);
    const [fit] = solved.fits;
    // A start that fits too well to measure still needs a scale to start from.
    const size = solved.system.deviation[fit.column] || Math.abs(moments.mean.hi[fit.column]) || 1e-60;
    const start = {
      estimate: estimateOf(solved.system, fit),
      scale: Math.max(Math.sqrt(fit.residualSquare), 1e-7 * size),
    };
    const problem = { epsilon, alpha, weight: moments.weight.hi[0] };
    const model = await modelOf(rows, await converge(rows, problem, start), problem);
    return Object.assign(model, moments.targetNames && { targetNames: moments.targetNames });
  });
}

/** A linear fit that a few wild targets cannot drag. Residuals count as squares up to `epsilon` scales, which it fits too. */
export function fitHuber(...args: FitArguments<FitHuberOptions>): Promise<HuberModel>;
export async function fitHuber(...args: unknown[]) {
  checkRereadable(CALLER, args[0]);
  return withRows(signature, args, fitRows);
}
