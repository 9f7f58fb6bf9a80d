import { GramianError } from '../base/errors.js';
import { finish } from '../base/steps.js';
import { type Basis, basisRule, hasPolynomial } from '../basis/basis.js';
import { DEFAULT_TOLERANCE, type FitOptions, fitRules, toleranceRule } from '../job/options.js';
import { momentsFor } from '../moments/change-levels.js';
import { checkMoments, type Moments } from '../moments/moments.js';
import { type OpenRows, withRows } from '../precision/open.js';
import { bestOf, type Problem, requireAccuracy } from '../precision/problem.js';
import type { FitArguments, MultiFitArguments, Signature } from '../rows/call.js';
import { aBoolean, aNumber, checkOptions, type Rules } from '../rows/options.js';
import type { LinearModel, MultiLinearModel } from './model.js';
import { solveByDescent } from './penalty/descent-fit.js';
import { solveRidge } from './penalty/ridge-fit.js';
import type { Solution } from './solution.js';
import { toModel } from './to-model.js';
import { liftModel } from './wide/reduction.js';
import { inRowSpace } from './wide/row-space.js';

export interface SolveLinearOptions {
  /** The ridge penalty on ‖w‖². The default is 0, and the intercept is never penalised. */
  alpha?: number;
  /** Penalises each coefficient times its column's deviation, so that units do not matter. The default is false. */
  scale?: boolean;
  /** Holds every coefficient but the intercept at 0 or above. The default is false. */
  positive?: boolean;
  /** Whether to fit an intercept. The default is true. */
  intercept?: boolean;
  /** The largest relative error that the result may have. The default is 1e-6. */
  tolerance?: number;
}

export interface FitLinearOptions extends FitOptions, SolveLinearOptions {
  /** The basis functions φ. The default is the columns of x. */
  basis?: Basis;
}

export const solveRules: Rules<SolveLinearOptions> = {
  alpha: aNumber('a number from 0 to 1e200', (value) => value >= 0 && value <= 1e200),
  scale: aBoolean,
  positive: aBoolean,
  intercept: aBoolean,
  tolerance: toleranceRule,
};
export const leastSquaresRules: Rules<FitLinearOptions> = { basis: basisRule, ...solveRules, ...fitRules };
const { positive: _, ...sharedRules } = leastSquaresRules;
/** The options that iterated fits have too. */
export const linearRules = sharedRules;
const signature: Signature<FitLinearOptions> = { caller: 'fitLinear', rules: leastSquaresRules, target: 'required' };

export function leastSquaresProblem(options: SolveLinearOptions): Problem<Solution> {
  const { alpha = 0, scale, positive, intercept = true, tolerance = DEFAULT_TOLERANCE } = options;
  const goal = { alpha, scale, positive, intercept, tolerance };
  return {
    solve: (moments, small) =>
      positive
        ? solveByDescent(moments, goal, { strength: alpha / moments.weight.hi[0], l1Ratio: 0 }, small)
        : solveRidge(moments, goal, small),
    rowsToRepayPilot: 0,
    // The residual sum of squares of a fit with 10% noise cancels two digits.
    magnification: 200,
  };
}

/** Minimises Σ sᵢ(yᵢ − φ(xᵢ)·w − b)² + α‖w‖². A y with columns fits every column in one pass. */
export function fitLinear(...args: FitArguments<FitLinearOptions>): Promise<LinearModel>;
export function fitLinear(...args: MultiFitArguments<FitLinearOptions>): Promise<MultiLinearModel>;
export function fitLinear(...args: unknown[]) {
  return withRows(signature, args, (given) =>
    inRowSpace(given, async (rows, space) => {
      const model = await fitRows(rows);
      return space ? liftModel(model, space) : model;
    }),
  );
}

async function fitRows({ options, design, job, solve }: OpenRows<FitLinearOptions>) {
  const solution = await solve(leastSquaresProblem(options));
  const remedy =
    options.alpha && hasPolynomial(design.basis)
      ? 'A penalty on powers of an x so far from 0 is too ill-conditioned: pass { scale: true }, or centre x.'
      : 'The design is too ill-conditioned: raise the tolerance, use fewer basis functions, or add a ridge with alpha.';
  requireAccuracy(solution, options.tolerance ?? DEFAULT_TOLERANCE, remedy);
  return job.run(toModel(solution));
}

/** The fit that `fitLinear` would give for the rows behind these Moments. */
export function solveLinear<Model extends LinearModel | MultiLinearModel = LinearModel>(
  moments: Moments,
  options: SolveLinearOptions = {},
): NoInfer<Model> {
  checkMoments('moments', moments);
  checkOptions('solveLinear', options, solveRules);
  if (moments.targets === 0) throw new GramianError('SHAPE', 'These Moments have no target. Pass y to accumulate().');
  const { tolerance = DEFAULT_TOLERANCE } = options;
  const attempt = finish(leastSquaresProblem(options).solve(momentsFor(moments, options), false));
  const solution = finish(bestOf(attempt, tolerance));
  const remedy = 'Accumulate again with a smaller tolerance, or solve with a ridge (alpha) or a larger tolerance.';
  requireAccuracy(solution, tolerance, remedy);
  return finish(toModel(solution)) as Model;
}
