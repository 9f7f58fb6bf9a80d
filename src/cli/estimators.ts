// The kinds of fit that `gramian fit` offers, and the flags that choose and steer them.
import { type Command, Option } from 'commander';
import { fitGroups } from '../groups/fit-groups.js';
import { summarize, summarizeRobust } from '../iterated/inference.js';
import type { Moments } from '../moments/moments.js';
import { type FitLinearOptions, fitLinear, solveLinear } from '../regression/fit-linear.js';
import type { RobustOptions } from '../regression/inference/robust.js';
import type { AnyLinearModel } from '../regression/model.js';
import type { Choice, ChoiceOptions, Curve } from '../regularisation/choice.js';
import {
  fitElasticNet,
  fitElasticNetCV,
  solveElasticNet,
  solveElasticNetCV,
} from '../regularisation/fit-elastic-net.js';
import { fitRidgeCV, solveRidgeCV } from '../regularisation/fit-ridge.js';
import type { Saved } from '../saving/kinds.js';
import { fitSmooth, type SmoothModel, solveSmooth } from '../smooth/fit-smooth.js';
import { located, usageError } from './failure.js';
import { aNumber, someNames, someNumbers } from './flags.js';
import { extended, groupsReport, linearReport, type Report } from './reports.js';
import { inMemory, type Reading, type RowFlags, type Table } from './rows.js';

export interface EstimatorFlags extends ChoiceOptions, Pick<RobustOptions, 'errors' | 'level' | 'lags'> {
  alpha?: number;
  l1Ratio?: number;
  intercept?: boolean;
  scale?: boolean;
  smooth?: boolean;
  cv?: boolean;
  alphas?: number[];
  folds?: number | string;
  clusters?: string;
  shuffle?: boolean;
  groupBy?: string[];
}

export type FitFlags = RowFlags & EstimatorFlags;

export interface Fitted {
  readonly model: Saved & { diagnostics: { droppedRows: number } };
  readonly report: Report;
  /** For standard error. */
  readonly notes?: readonly string[];
}

export interface Estimator {
  /** Those of the flags below that it takes. The first chooses it. */
  readonly flags: readonly (keyof EstimatorFlags)[];
  reading?(flags: FitFlags): Reading;
  fit(table: Table, options: FitLinearOptions & { target: string }, flags: FitFlags): Promise<Fitted>;
  /** `parts` has the Moments of each file. */
  solve?(parts: { merged(): Promise<Moments>; each(): Promise<Moments[]> }, flags: FitFlags): Promise<Fitted>;
}

const FLAGS: Record<string, Option[]> = {
  'Penalties:': [
    new Option('--alpha <penalty>', 'the ridge penalty (default: 0)').argParser(aNumber),
    new Option('--l1-ratio <share>', 'fit an elastic net, where --alpha defaults to 1; 1 is the lasso').argParser(
      aNumber,
    ),
    new Option('--scale', 'penalise the columns as if each had unit variance'),
    new Option('--cv', 'choose the penalty by cross-validation'),
    new Option('--alphas <penalties>', 'those to choose among (default: placed from the data)').argParser(someNumbers),
    new Option(
      '--folds <count>',
      'or a column of labels (default: 5 for an elastic net, and GCV for a ridge)',
    ).argParser((text) => (/^\d+$/.test(text) ? Number(text) : text)),
    new Option('--shuffle', 'deal the rows to the folds at random, and not in turn'),
    new Option('--choose <rule>', 'default: least').choices(['least', 'oneStandardError']),
  ],
  'Standard errors:': [
    new Option('--errors <estimator>', 'robust errors (default: classical ones)').choices([
      'HC0',
      'HC1',
      'HC2',
      'HC3',
      'cluster',
      'HAC',
    ]),
    new Option('--clusters <column>', 'errors that are clustered by this column').implies({ errors: 'cluster' }),
    new Option('--lags <count>', 'HAC errors over this many rows').argParser(aNumber).implies({ errors: 'HAC' }),
    new Option('--level <coverage>', "of the coefficients' intervals (default: 0.95)").argParser(aNumber),
  ],
  'Other models:': [
    new Option('--smooth', 'fit a smooth curve of each numeric feature'),
    new Option('--group-by <columns>', 'fit one model for each value of these columns').argParser(someNames),
  ],
};

export function addEstimatorFlags(command: Command): Command {
  command.option('--no-intercept', 'fit through the origin');
  for (const [group, options] of Object.entries(FLAGS))
    for (const option of options) command.addOption(option.helpGroup(group));
  return command;
}

const plain = (model: AnyLinearModel, { level }: FitFlags): Fitted => ({
  model,
  report: linearReport(model, summarize(model, { level })),
});

function chosen({ model, alpha, alphas, meanSquaredErrors }: Choice<AnyLinearModel> & Curve, flags: FitFlags): Fitted {
  const error = meanSquaredErrors[alphas.indexOf(alpha)].toPrecision(4);
  const line = `Chosen alpha: ${alpha.toPrecision(4)}, with a cross-validated mean squared error of ${error}`;
  return { model, report: extended(plain(model, flags).report, line, { alpha, alphas, meanSquaredErrors }) };
}

const leastSquares: Estimator = {
  flags: ['alpha', 'scale', 'level'],
  async fit(table, options, flags) {
    return plain(await fitLinear(table, { ...options, alpha: flags.alpha, scale: flags.scale }), flags);
  },
  async solve({ merged }, flags) {
    const { alpha, scale, intercept, tolerance } = flags;
    return plain(solveLinear(await merged(), { alpha, scale, intercept, tolerance }), flags);
  },
};

const elasticNet: Estimator = {
  flags: ['l1Ratio', 'alpha', 'scale'],
  async fit(table, options, flags) {
    const { alpha, l1Ratio, scale } = flags;
    return plain(await fitElasticNet(table, { ...options, alpha, l1Ratio, scale }), flags);
  },
  async solve({ merged }, flags) {
    const { alpha, l1Ratio, scale, intercept, tolerance } = flags;
    return plain(solveElasticNet(await merged(), { alpha, l1Ratio, scale, intercept, tolerance }), flags);
  },
};

const crossValidated: Estimator = {
  flags: ['cv', 'l1Ratio', 'alphas', 'folds', 'shuffle', 'choose', 'scale'],
  reading: ({ folds }) => ({ labels: typeof folds === 'string' ? [folds] : [] }),
  async fit(table, options, flags) {
    const { l1Ratio, alphas, folds, shuffle, choose, scale } = flags;
    const all = { ...options, alphas, folds, shuffle, choose, scale };
    return chosen(
      await (l1Ratio === undefined ? fitRidgeCV(table, all) : fitElasticNetCV(table, { ...all, l1Ratio })),
      flags,
    );
  },
  async solve({ each }, flags) {
    const { l1Ratio, alphas, choose, scale, intercept, tolerance } = flags;
    if (flags.folds || flags.shuffle)
      throw usageError('Each file of Moments is a fold, so there is no --folds or --shuffle.');
    const [parts, goal] = [await each(), { alphas, choose, scale, intercept, tolerance }];
    if (l1Ratio !== undefined) return chosen(solveElasticNetCV(parts, { ...goal, l1Ratio }), flags);
    return chosen(solveRidgeCV(parts.length > 1 ? parts : parts[0], goal), flags);
  },
};

const robustErrors: Estimator = {
  flags: ['errors', 'clusters', 'lags', 'level'],
  reading: ({ clusters }) => ({ again: true, labels: [clusters] }),
  async fit(table, options, { errors, clusters, lags, level }) {
    // The column of the clusters is no feature, unless it is named as one.
    const exclude = clusters && !options.features?.includes(clusters) ? [clusters] : [];
    const model = await fitLinear(table.select({ exclude }), options);
    const { weights, missing, backend, threads, tolerance, onProgress } = options;
    const again = { weights, missing, backend, threads, tolerance, onProgress, errors, clusters, lags, level };
    return { model, report: linearReport(model, await summarizeRobust(model, table, again)) };
  },
};

const byGroup: Estimator = {
  flags: ['groupBy', 'alpha', 'scale', 'level'],
  reading: ({ groupBy }) => ({ labels: groupBy }),
  async fit(table, options, { groupBy = [], alpha, scale, level }) {
    const all = { ...options, groupBy: groupBy.length === 1 ? groupBy[0] : groupBy, alpha, scale };
    // A basis is placed on each group's own rows, which a stream would not allow.
    const model = await (options.basis ? fitGroups(...(await inMemory(table, all))) : fitGroups(table, all));
    const notes = model.failures.map((failure) => `group "${failure.key}" has no fit. ${located(table, failure)}`);
    if (model.groups.length === 0) model.get(model.failures[0].key);
    return { model, report: groupsReport(model, level), notes };
  },
};

function withCurves(model: SmoothModel, flags: FitFlags): Fitted {
  const { effectiveParameters, smoothing, curves } = model;
  const { report } = plain(model, flags);
  return {
    model,
    report: { ...report, fields: () => ({ ...report.fields(), effectiveParameters, smoothing, curves }) },
  };
}

const smooth: Estimator = {
  flags: ['smooth', 'level'],
  reading: () => ({ again: true }),
  fit: async (table, options, flags) => withCurves(await fitSmooth(table, options), flags),
  async solve({ merged }, flags) {
    const { intercept, tolerance } = flags;
    return withCurves(solveSmooth(await merged(), { intercept, tolerance }), flags);
  },
};

const ESTIMATORS = [byGroup, smooth, crossValidated, robustErrors, elasticNet];

/** The estimator that these flags choose. A flag that it would ignore is refused. */
export function estimatorOf(flags: FitFlags): Estimator {
  const options = Object.values(FLAGS).flat();
  const given = options.filter((option) => flags[option.attributeName() as keyof FitFlags] !== undefined);
  const flagOf = (name: string) => options.find((option) => option.attributeName() === name)?.long;
  const estimator = ESTIMATORS.find((each) => flags[each.flags[0]] !== undefined);
  const takes = (each: Estimator, option: Option) =>
    each.flags.includes(option.attributeName() as keyof EstimatorFlags);
  const stray = given.find((option) => !takes(estimator ?? leastSquares, option));
  if (!stray) return estimator ?? leastSquares;
  const needed = ESTIMATORS.filter((each) => takes(each, stray)).map((each) => flagOf(each.flags[0]));
  throw usageError(
    estimator
      ? `${stray.long} does not go with ${flagOf(estimator.flags[0])}.`
      : `${stray.long} needs ${needed.join(' or ')}.`,
  );
}
