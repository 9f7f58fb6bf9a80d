import type { Design } from '../backend/design.js';
import { GramianError } from '../base/errors.js';
import { finish, type Steps } from '../base/steps.js';
import { type Basis, hasPolynomial } from '../basis/basis.js';
import { DEFAULT_TOLERANCE, type FitOptions, fitRules, toleranceRule } from '../job/options.js';
import { checkMoments, MAX_COLUMNS, type Moments } from '../moments/moments.js';
import { type OpenRows, withRows } from '../precision/open.js';
import { requireAccuracy } from '../precision/problem.js';
import type { Batches, MatrixInput, TableInput } from '../rows/matrix.js';
import { aBoolean, aNumber, checkOptions, invalidOption, oneOf, type Rules } from '../rows/options.js';
import { type CovarianceSolution, solveCovariance } from './from-moments.js';
import { expectedPasses, firstCount, type IterativeSettings, solveIteratively } from './iterate.js';
import { type PcaModel, type PcaSolver, toPcaModel } from './model.js';
import { blockSize } from './search-space.js';
import { isFraction, type PcaGoal } from './spectrum.js';

export interface SolvePcaOptions {
  /** How many to keep, or under 1 the fraction of the variance to exceed. The default is all. */
  components?: number;
  /** Whether to subtract the columns' means. The default is true. */
  center?: boolean;
  /** Whether to divide the columns by their standard deviations. The default is false. */
  scale?: boolean;
  /** Whether `transform` gives scores of unit variance. The default is false. */
  whiten?: boolean;
  /** The largest relative error that the result may have. The default is 1e-6. */
  tolerance?: number;
}

export interface FitPcaOptions extends FitOptions, SolvePcaOptions {
  /** `'auto'`, the default, takes the cheapest, and changes solver if it must. */
  solver?: 'auto' | PcaSolver;
  /** Seeds the iterative solvers' first vectors. */
  seed?: number;
  /** Passes of the subspace solver, or steps for each component of the gradient solver. The default is 1,000. */
  maxIterations?: number;
}

export const solvePcaRules: Rules<SolvePcaOptions> = {
  components: aNumber(
    'a positive integer or a fraction under 1',
    (value) => value > 0 && (value < 1 || Number.isInteger(value)),
  ),
  center: aBoolean,
  scale: aBoolean,
  whiten: aBoolean,
  tolerance: toleranceRule,
};
const rules: Rules<FitPcaOptions> = {
  ...solvePcaRules,
  solver: oneOf('auto', 'covariance', 'subspace', 'gradient'),
  seed: aNumber('an integer', Number.isInteger),
  maxIterations: aNumber('a positive integer', (value) => Number.isInteger(value) && value > 0),
  ...fitRules,
};

function goalOf(options: SolvePcaOptions): PcaGoal {
  const { components, center = true, scale = false, whiten = false, tolerance = DEFAULT_TOLERANCE } = options;
  return { components, center, scale, whiten, tolerance };
}

export function checkShape(caller: string, { components = 0 }: SolvePcaOptions, rows: number, cols: number): void {
  if (rows < 2) throw new GramianError('NO_ROWS', `A PCA needs at least 2 rows, but there is only ${rows}.`);
  if (cols === 0) throw new GramianError('SHAPE', 'A PCA needs a column, and a category of one level makes none.');
  const most = Math.min(rows, cols);
  if (components > most)
    throw invalidOption(caller, 'components', `at most ${most} for ${rows} rows of ${cols} columns`, components);
}

function covarianceModel(
  solution: CovarianceSolution,
  goal: PcaGoal,
  remedy: string,
  spent = { passes: 0, iterations: 0 },
): Steps<PcaModel> {
  // Components that meet the tolerance are worth having even where the noise variance does not.
  const failed = solution.undecided && goal.components !== undefined;
  const advice = failed
    ? `These Moments resolve ${solution.pairs.values.length} components, and cannot tell whether the next has any variance. Ask for no more than those.`
    : solution.advice;
  requireAccuracy(
    { ...solution, advice, error: failed ? Number.POSITIVE_INFINITY : solution.pairs.error },
    goal.tolerance,
    remedy,
  );
  const { basis, inputs, schema, diagnostics, droppedRows } = solution.moments;
  const [passes, { iterations }] = [diagnostics.passes + spent.passes, spent];
  const source = {
    basis,
    inputs,
    schema,
    diagnostics: { ...diagnostics, passes, solver: 'covariance' as const, iterations, droppedRows },
  };
  return toPcaModel(solution.undecided ? { ...solution, nulls: 0 } : solution, goal, source);
}

async function byCovariance(
  { design, job, solve }: OpenRows<FitPcaOptions>,
  goal: PcaGoal,
  spent?: { passes: number; iterations: number },
) {
  const fewComponents = (goal.components ?? design.features) <= design.features / 4;
  const solution = await solve({
    solve: (moments: Moments) => solveCovariance(moments, goal),
    rowsToRepayPilot: 200,
    // Leading variances are seldom far under the columns' own.
    magnification: fewComponents ? 2.5 : 100,
  });
  checkShape('fitPca', goal, solution.moments.count, design.features);
  return job.run(covarianceModel(solution, goal, 'Raise the tolerance, or ask for fewer components.', spent));
}

async function byIteration(
  { design, job, options }: OpenRows<FitPcaOptions>,
  goal: PcaGoal,
  settings: IterativeSettings,
): Promise<{ model: PcaModel; outOfSteps: boolean }> {
  const solution = await solveIteratively(design, goal, settings, options);
  const { columns, iterations, outOfSteps, diagnostics } = solution;
  const { data, basis, features } = design;
  checkShape('fitPca', goal, columns.count, features);
  const droppedRows = data.rows - data.zeroWeights - columns.count;
  const source = {
    basis,
    inputs: features,
    schema: data.x.schema,
    diagnostics: { ...diagnostics, solver: settings.solver, iterations, droppedRows },
  };
  return { model: await job.run(toPcaModel(solution, goal, source)), outOfSteps };
}

/** How many passes of the subspace solver cost as much as the covariance solver, in multiply-adds. */
function covarianceInPasses({ data, features }: Design, goal: PcaGoal): number {
  if (features > MAX_COLUMNS) return Number.POSITIVE_INFINITY;
  const count = firstCount(goal, Math.min(data.rows, features));
  const block = blockSize(isFraction(goal.components) ? 4 * count : count, features);
  // Reading a value costs about 25 multiply-adds, and the eigensolver runs at a quarter of the kernels' speed.
  const pass = features * (data.rows * (2 * block + 25) + 40 * block * block) + 1e6;
  return (features * (data.rows * (features / 2 + 25) + features * (3 * features + 10 * count))) / pass;
}

/** Principal components of the rows of x. */
export function fitPca(x: MatrixInput | TableInput | Batches, options?: FitPcaOptions): Promise<PcaModel> {
  return withRows<FitPcaOptions, PcaModel>({ caller: 'fitPca', rules, target: 'none' }, [x, options], fitRows);
}

async function fitRows(rows: OpenRows<FitPcaOptions>): Promise<PcaModel> {
  const { options, design } = rows;
  const { solver = 'auto', seed = 0, maxIterations = 1000 } = options;
  const goal = goalOf(options);
  if (rows.streamed) {
    if (solver === 'auto' || solver === 'covariance') return byCovariance(rows, goal);
    throw invalidOption('fitPca', 'solver', "'auto' or 'covariance' for a stream", solver);
  }
  checkShape('fitPca', goal, design.data.rows - design.data.zeroWeights, design.features);
  const budget = solver === 'auto' ? covarianceInPasses(design, goal) : Number.POSITIVE_INFINITY;
  if (solver === 'covariance' || budget < expectedPasses(design, goal)) return byCovariance(rows, goal);

  const settings = {
    solver: solver === 'auto' ? 'subspace' : solver,
    seed,
    maxIterations: Math.min(maxIterations, Math.ceil(budget)),
  } as const;
  const { model, outOfSteps } = await byIteration(rows, goal, settings);
  const { errorEstimate, iterations } = model.diagnostics;
  const met = errorEstimate <= goal.tolerance;
  // A solver that was named gives way only where its arithmetic falls short, which more steps cannot mend.
  const givesWay = solver === 'auto' ? !met || model.noiseVariance === null : !met && !outOfSteps;
  if (givesWay && design.features <= MAX_COLUMNS) return byCovariance(rows, goal, model.diagnostics);
  if (met) return model;
  const state = `After ${iterations} iterations its error is up to ${errorEstimate.toExponential(1)}`;
  const advice = `Raise ${outOfSteps ? 'maxIterations or ' : ''}the tolerance${design.features > MAX_COLUMNS ? '' : ", or pass { solver: 'covariance' }"}.`;
  throw new GramianError('NOT_CONVERGED', `The ${settings.solver} solver did not converge. ${state}. ${advice}`, {
    partial: model,
  });
}

/** Moments hold a polynomial in Chebyshev form, whose components are not those of its powers. */
export function refusePolynomial(caller: string, basis: Basis): void {
  if (!hasPolynomial(basis)) return;
  const message = `${caller} cannot use a polynomial basis, alone or joined to others. Pass the powers as columns.`;
  throw new GramianError('INCOMPATIBLE_MOMENTS', message);
}

/** The principal components of the basis functions behind these Moments. Their targets are ignored. */
export function solvePca(moments: Moments, options: SolvePcaOptions = {}): PcaModel {
  checkMoments('moments', moments);
  checkOptions('solvePca', options, solvePcaRules);
  refusePolynomial('solvePca', moments.basis);
  const goal = goalOf(options);
  checkShape('solvePca', goal, moments.count, moments.features);
  return finish(
    covarianceModel(
      finish(solveCovariance(moments, goal)),
      goal,
      'Accumulate again with a smaller tolerance, or solve with a larger one.',
    ),
  );
}
