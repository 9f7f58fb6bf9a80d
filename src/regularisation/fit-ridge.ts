import { GramianError } from '../base/errors.js';
import type { Moments } from '../moments/moments.js';
import { type OpenRows, withRows } from '../precision/open.js';
import type { LinearModel, MultiLinearModel } from '../regression/model.js';
import { liftModel } from '../regression/wide/reduction.js';
import { inRowSpace } from '../regression/wide/row-space.js';
import type { FitArguments, MultiFitArguments } from '../rows/call.js';
import type { Rules } from '../rows/options.js';
import { type Alphas, alphasRule } from './alphas.js';
import { type ChoiceOptions, choiceRules } from './choice.js';
import { type FoldOptions, foldRules } from './folds.js';
import { leavingOneOut } from './leave-one-out.js';
import { liftPath } from './path.js';
import { type RidgeChoice, type RidgePath, ridgeChoiceTask, ridgePathTask } from './ridge-tasks.js';
import {
  type PenalisedOptions,
  penalisedRules,
  type RowOptions,
  runOnMoments,
  runOnRows,
  signatureOf,
} from './task.js';

export interface SolveRidgePathOptions extends PenalisedOptions {
  /** Values of `fitLinear`'s α, in any order, or how many to place from the data. The default is 50. */
  alphas?: Alphas;
}
export interface RidgePathOptions extends SolveRidgePathOptions, RowOptions {}
export interface SolveRidgeCVOptions extends SolveRidgePathOptions, ChoiceOptions {}
export interface FitRidgeCVOptions extends SolveRidgeCVOptions, FoldOptions, RowOptions {}

const pathRules = (): Rules<SolveRidgePathOptions> => ({ alphas: alphasRule, ...penalisedRules });

/** The ridge fit of `fitLinear` at each of many α, with its degrees of freedom and GCV score, from one pass. */
export function ridgePath(...args: FitArguments<RidgePathOptions>): Promise<RidgePath> {
  return withRows(signatureOf<RidgePathOptions>('ridgePath', pathRules()), args, (given) =>
    inRowSpace(given, async (rows, space) => {
      const path = await runOnRows(
        'ridgePath',
        rows,
        ridgePathTask({ ...rows.options, variances: space?.frame.variances }),
      );
      return space ? liftPath(path, space) : path;
    }),
  );
}

/** The path that `ridgePath` would give for the rows behind these Moments. */
export function solveRidgePath(moments: Moments, options: SolveRidgePathOptions = {}): RidgePath {
  return runOnMoments(
    { caller: 'solveRidgePath', rules: pathRules(), takes: 'whole' },
    moments,
    options,
    ridgePathTask,
  );
}

async function chooseRidge(rows: OpenRows<FitRidgeCVOptions>, variances?: Float64Array): Promise<RidgeChoice> {
  const options = { ...rows.options, variances };
  const byFolds = options.folds !== undefined || !!options.shuffle;
  const scorer = await rows.job.run(leavingOneOut(rows));
  try {
    if (scorer) return await runOnRows('fitRidgeCV', rows, ridgeChoiceTask(options, byFolds, scorer));
  } catch (error) {
    // A refit of each fold can use more digits.
    if (!(error instanceof GramianError && error.code === 'ACCURACY')) throw error;
  }
  return runOnRows('fitRidgeCV', rows, ridgeChoiceTask(options, byFolds), byFolds ? options : undefined);
}

/**
 * Chooses the ridge's α by generalised cross-validation, or with `folds` or `shuffle` by k-fold, in one pass.
 * Several targets share one α, chosen by the mean of their errors.
 */
export function fitRidgeCV(...args: FitArguments<FitRidgeCVOptions>): Promise<RidgeChoice>;
export function fitRidgeCV(...args: MultiFitArguments<FitRidgeCVOptions>): Promise<RidgeChoice<MultiLinearModel>>;
export function fitRidgeCV(...args: unknown[]): Promise<RidgeChoice<LinearModel | MultiLinearModel>> {
  const signature = signatureOf<FitRidgeCVOptions>('fitRidgeCV', { ...pathRules(), ...choiceRules, ...foldRules });
  return withRows(signature, args, (given) =>
    inRowSpace(given, async (rows, space) => {
      const choice = await chooseRidge(rows, space?.frame.variances);
      return space ? { ...choice, model: await liftModel(choice.model, space) } : choice;
    }),
  );
}

/** As `fitRidgeCV`: by generalised cross-validation from the Moments of all rows, or by k-fold from each fold's. */
export function solveRidgeCV<Model extends LinearModel | MultiLinearModel = LinearModel>(
  moments: Moments | readonly Moments[],
  options: SolveRidgeCVOptions = {},
): RidgeChoice<NoInfer<Model>> {
  const call = { caller: 'solveRidgeCV', rules: { ...pathRules(), ...choiceRules }, takes: 'either' } as const;
  return runOnMoments(call, moments, options, (checked) =>
    ridgeChoiceTask(checked, Array.isArray(moments)),
  ) as RidgeChoice<Model>;
}
