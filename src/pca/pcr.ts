// Principal-component regression: least squares on the scores of the leading components.

import { GramianError } from '../base/errors.js';
import { finish } from '../base/steps.js';
import { type Basis, basisRule } from '../basis/basis.js';
import { DEFAULT_TOLERANCE, type FitOptions, fitRules } from '../job/options.js';
import { checkMoments, MAX_COLUMNS, type Moments } from '../moments/moments.js';
import { type OpenRows, withRows } from '../precision/open.js';
import { bestOf, requireAccuracy } from '../precision/problem.js';
import type { LinearModel, MultiLinearModel } from '../regression/model.js';
import { toModel } from '../regression/to-model.js';
import type { FitArguments, MultiFitArguments, Signature } from '../rows/call.js';
import { checkOptions, type Rules } from '../rows/options.js';
import { checkShape, refusePolynomial, solvePcaRules } from './fit-pca.js';
import type { PcrGoal } from './pcr-rotation.js';
import { type PcrSolution, solveOnComponents } from './pcr-solution.js';
import { fitWidePcr } from './pcr-wide.js';

export interface SolvePcrOptions {
  /** How many components to regress on, or under 1 the fraction of x's variance to exceed. */
  components: number;
  /** Whether to divide the columns by their standard deviations first. The default is false. */
  scale?: boolean;
  /** The largest relative error that the result may have. The default is 1e-6. */
  tolerance?: number;
}

export interface FitPcrOptions extends FitOptions, SolvePcrOptions {
  /** The basis functions whose components are taken. The default is the columns of x. */
  basis?: Basis;
}

const solveRules: Rules<SolvePcrOptions> = {
  components: solvePcaRules.components,
  scale: solvePcaRules.scale,
  tolerance: solvePcaRules.tolerance,
};
const signature: Signature<FitPcrOptions> = {
  caller: 'fitPcr',
  rules: { basis: basisRule, ...solveRules, ...fitRules },
  required: ['components'],
  target: 'required',
};

/** Under this many columns, their covariance costs next to nothing. */
const LEAST_WIDE = 128;

const TIE = 'If the last component kept ties with the next, keep more or fewer.';

function goalOf({ components, scale = false, tolerance = DEFAULT_TOLERANCE }: SolvePcrOptions): PcrGoal {
  return { components, scale, tolerance };
}

function* pcrModel(solution: PcrSolution, { tolerance }: PcrGoal, remedy: string) {
  requireAccuracy(solution, tolerance, `${TIE} ${remedy}`);
  const model = yield* toModel(solution, { components: solution.components });
  model.diagnostics.rank = solution.components;
  return model;
}

/** Regresses y on the leading principal components of x. The coefficients are those of x's own columns. */
export function fitPcr(...args: FitArguments<FitPcrOptions>): Promise<LinearModel>;
export function fitPcr(...args: MultiFitArguments<FitPcrOptions>): Promise<MultiLinearModel>;
export function fitPcr(...args: unknown[]) {
  return withRows(signature, args, fitRows);
}

async function fitRows({ options, design, streamed, job, solve }: OpenRows<FitPcrOptions>) {
  const goal = goalOf(options);
  refusePolynomial('fitPcr', design.basis);
  if (!streamed) checkShape('fitPcr', goal, design.data.rows - design.data.zeroWeights, design.features);
  const { data, features, targets } = design;
  if (!streamed && features >= Math.max(2 * data.rows, LEAST_WIDE)) {
    const model = await fitWidePcr(design, goal, options, job);
    const error = model?.diagnostics.errorEstimate ?? Number.POSITIVE_INFINITY;
    const canDoBetter = features + targets <= MAX_COLUMNS;
    if (model) checkShape('fitPcr', goal, model.count, features);
    if (model && error <= goal.tolerance && !(canDoBetter && model.residualSumOfSquares === null)) return model;
    if (!canDoBetter) {
      const message = `Float64 does not resolve this regression on ${features} columns to ${goal.tolerance.toExponential()}.`;
      throw new GramianError('ACCURACY', `${message} ${TIE} Otherwise raise the tolerance.`);
    }
  }
  const solution = await solve({
    solve: (moments: Moments) => solveOnComponents(moments, goal),
    rowsToRepayPilot: 200,
    magnification: 200,
  });
  checkShape('fitPcr', goal, solution.moments.count, solution.moments.features);
  return job.run(pcrModel(solution, goal, 'Otherwise raise the tolerance.'));
}

/** The fit that `fitPcr` would give for the rows behind these Moments. */
export function solvePcr<Model extends LinearModel | MultiLinearModel = LinearModel>(
  moments: Moments,
  options: SolvePcrOptions,
): NoInfer<Model> {
  checkMoments('moments', moments);
  checkOptions('solvePcr', options, solveRules, ['components']);
  if (moments.targets === 0) throw new GramianError('SHAPE', 'These Moments have no target. Pass y to accumulate().');
  refusePolynomial('solvePcr', moments.basis);
  const goal = goalOf(options);
  checkShape('solvePcr', goal, moments.count, moments.features);
  const remedy = 'Otherwise accumulate again with a smaller tolerance, or solve with a larger one.';
  return finish(
    pcrModel(finish(bestOf(finish(solveOnComponents(moments, goal)), goal.tolerance)), goal, remedy),
  ) as Model;
}
