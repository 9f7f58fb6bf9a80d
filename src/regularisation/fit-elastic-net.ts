import { rowOf } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import { withRows } from '../precision/open.js';
import { linearRules } from '../regression/fit-linear.js';
import { targetsOf } from '../regression/inference/targets.js';
import type { LinearModel, MultiLinearModel } from '../regression/model.js';
import { liftModel } from '../regression/wide/reduction.js';
import type { FitArguments, MultiFitArguments } from '../rows/call.js';
import { aBoolean, type Rule, type Rules } from '../rows/options.js';
import { type Alphas, alphasRule, isListOf } from './alphas.js';
import { type ChoiceOptions, choiceRules } from './choice.js';
import {
  type ElasticNetChoice,
  type ElasticNetPath,
  elasticNetChoiceTask,
  elasticNetPathTask,
  elasticNetTask,
} from './elastic-net-tasks.js';
import { type FoldOptions, foldRules } from './folds.js';
import { liftPath } from './path.js';
import {
  type PenalisedOptions,
  penalisedRules,
  type RowOptions,
  runOnMoments,
  runOnRows,
  signatureOf,
} from './task.js';
import { onWorkingSet, type Trial } from './working-set.js';

export interface SolveElasticNetOptions extends PenalisedOptions {
  /** The strength of the penalty. The default is 1. */
  alpha?: number;
  /** The penalty's share on ‖w‖₁, from 0 for a ridge to 1 for the lasso. The default is 0.5. */
  l1Ratio?: number;
  /** Holds every coefficient but the intercept at 0 or above. The default is false. */
  positive?: boolean;
}
export interface FitElasticNetOptions extends SolveElasticNetOptions, RowOptions {}

export interface SolveElasticNetPathOptions extends Omit<SolveElasticNetOptions, 'alpha'> {
  /** The penalty's share on ‖w‖₁. The default is 0.5 with a list of α, and else s/(1 + s) for y's deviation s. */
  l1Ratio?: number;
  /** Values of α in any order, or how many to place from the data. The default is 100. */
  alphas?: Alphas;
}
export interface ElasticNetPathOptions extends SolveElasticNetPathOptions, RowOptions {}

export interface SolveElasticNetCVOptions extends Omit<SolveElasticNetPathOptions, 'l1Ratio'>, ChoiceOptions {
  /** The penalty's share on ‖w‖₁, or a list of shares to choose among. The default is that of a path. */
  l1Ratio?: number | ArrayLike<number>;
}
export interface FitElasticNetCVOptions extends SolveElasticNetCVOptions, FoldOptions, RowOptions {}

const isShare = (value: unknown) => typeof value === 'number' && value >= 0 && value <= 1;
const l1Ratio: Rule = ['a number from 0 to 1', isShare];
const fitRules = (): Rules<SolveElasticNetOptions> => ({
  alpha: linearRules.alpha,
  l1Ratio,
  positive: aBoolean,
  ...penalisedRules,
});
const pathRules = (): Rules<SolveElasticNetPathOptions> => ({
  alphas: alphasRule,
  l1Ratio,
  positive: aBoolean,
  ...penalisedRules,
});
const cvRules = (): Rules<SolveElasticNetCVOptions> => ({
  ...pathRules(),
  l1Ratio: ['a number from 0 to 1, or a list of them', (value) => isShare(value) || isListOf(value, isShare)],
  ...choiceRules,
});

function trialsOf(model: LinearModel): Trial[] {
  const [l1, error] = [model.alpha * (model.l1Ratio as number), model.diagnostics.errorEstimate];
  return targetsOf(model).map(({ coefficients, intercept }, target) => ({
    coefficients,
    intercept,
    l1,
    target,
    error,
  }));
}

function trialsAlong({
  alphas,
  l1Ratio,
  coefficients: { data, cols },
  intercepts,
  diagnostics,
}: ElasticNetPath): Trial[] {
  return Array.from(alphas, (alpha, at) => ({
    coefficients: rowOf(data, at, cols),
    intercept: intercepts[at],
    l1: alpha * l1Ratio,
    error: diagnostics.errorEstimate,
  }));
}

/**
 * Minimises Σ sᵢ(yᵢ − φ(xᵢ)·w − b)² / (2Σ sᵢ) + αρ‖w‖₁ + ½α(1 − ρ)‖w‖², where ρ is `l1Ratio` and s holds the weights.
 * With `l1Ratio: 1` this is the lasso. Each column of a y with columns is fitted by itself, all in one pass.
 */
export function fitElasticNet(...args: FitArguments<FitElasticNetOptions>): Promise<LinearModel>;
export function fitElasticNet(...args: MultiFitArguments<FitElasticNetOptions>): Promise<MultiLinearModel>;
export function fitElasticNet(...args: unknown[]): Promise<LinearModel | MultiLinearModel> {
  return withRows(signatureOf<FitElasticNetOptions>('fitElasticNet', fitRules()), args, async (given) => {
    const penalties = { alphas: [given.options.alpha ?? 1], l1Ratio: given.options.l1Ratio };
    const { result, reduction } = await onWorkingSet(given, penalties, async (rows, note) => {
      const model = await runOnRows('fitElasticNet', rows, elasticNetTask(rows.options));
      note?.(trialsOf(model));
      return model;
    });
    return reduction ? liftModel(result, reduction) : result;
  });
}

/** The fit that `fitElasticNet` would give for the rows behind these Moments. */
export function solveElasticNet<Model extends LinearModel | MultiLinearModel = LinearModel>(
  moments: Moments,
  options: SolveElasticNetOptions = {},
): NoInfer<Model> {
  const call = { caller: 'solveElasticNet', rules: fitRules(), takes: 'whole' } as const;
  return runOnMoments(call, moments, options, elasticNetTask) as Model;
}

/** The fit of `fitElasticNet` at each of many α, from one pass. */
export function elasticNetPath(...args: FitArguments<ElasticNetPathOptions>): Promise<ElasticNetPath> {
  return withRows(signatureOf<ElasticNetPathOptions>('elasticNetPath', pathRules()), args, async (given) => {
    const { result, reduction } = await onWorkingSet(given, given.options, async (rows, note) => {
      const path = await runOnRows('elasticNetPath', rows, elasticNetPathTask(rows.options));
      note?.(trialsAlong(path));
      return path;
    });
    return reduction ? liftPath(result, reduction) : result;
  });
}

/** The path that `elasticNetPath` would give for the rows behind these Moments. */
export function solveElasticNetPath(moments: Moments, options: SolveElasticNetPathOptions = {}): ElasticNetPath {
  const call = { caller: 'solveElasticNetPath', rules: pathRules(), takes: 'whole' } as const;
  return runOnMoments(call, moments, options, elasticNetPathTask);
}

/** Chooses α, and `l1Ratio` if given a list, by k-fold cross-validation in one pass. The default is 5 folds. */
export function fitElasticNetCV(...args: FitArguments<FitElasticNetCVOptions>): Promise<ElasticNetChoice> {
  const signature = signatureOf<FitElasticNetCVOptions>('fitElasticNetCV', { ...cvRules(), ...foldRules });
  return withRows(signature, args, async (given) => {
    const { result, reduction } = await onWorkingSet(given, { ...given.options, byFolds: true }, async (rows, note) => {
      const choice = await runOnRows('fitElasticNetCV', rows, elasticNetChoiceTask(rows.options, note), rows.options);
      note?.(trialsOf(choice.model));
      return choice;
    });
    return reduction ? { ...result, model: await liftModel(result.model, reduction) } : result;
  });
}

/** As `fitElasticNetCV`, from the Moments of each fold. */
export function solveElasticNetCV(folds: readonly Moments[], options: SolveElasticNetCVOptions = {}): ElasticNetChoice {
  return runOnMoments(
    { caller: 'solveElasticNetCV', rules: cvRules(), takes: 'folds' },
    folds,
    options,
    elasticNetChoiceTask,
  );
}
