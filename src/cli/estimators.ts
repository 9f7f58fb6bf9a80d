// The kinds of fit that `gramian fit` offers.
import { fitGroups } from '../groups/fit-groups.js';
import type { FileTable } from '../io/table.js';
import { fitGlm } from '../iterated/fit-glm.js';
import { fitHuber } from '../iterated/fit-huber.js';
import { summarize, summarizeRobust } from '../iterated/inference.js';
import type { Moments } from '../moments/moments.js';
import { fitPcr, solvePcr } from '../pca/pcr.js';
import { type FitLinearOptions, fitLinear, solveLinear } from '../regression/fit-linear.js';
import type { AnyLinearModel } from '../regression/model.js';
import { type BayesianLinearModel, fitBayesianLinear, solveBayesianLinear } from '../regularisation/bayesian.js';
import type { Choice, Curve } from '../regularisation/choice.js';
import {
  fitElasticNet,
  fitElasticNetCV,
  solveElasticNet,
  solveElasticNetCV,
} from '../regularisation/fit-elastic-net.js';
import { fitRidgeCV, solveRidgeCV } from '../regularisation/fit-ridge.js';
import type { Saved } from '../saving/kinds.js';
import { fitSmooth, type SmoothModel, solveSmooth } from '../smooth/fit-smooth.js';
import { needingLabel } from './clusters.js';
import { located, usageError } from './failure.js';
import { chosenBy, type EstimatorFlags, type TakesFlags } from './fit-flags.js';
import { extended, glmReport, groupsReport, linearReport, type Report } from './reports.js';
import { inMemory, type Reading, type RowFlags, type Table } from './rows.js';

export type FitFlags = RowFlags & EstimatorFlags;

export interface Fitted {
  readonly model: Saved & { diagnostics: { droppedRows: number } };
  readonly report: Report;
  /** For standard error. */
  readonly notes?: readonly string[];
}

type Options = FitLinearOptions & { target: string };

export interface Estimator extends TakesFlags {
  reading?(flags: FitFlags): Reading;
  fit(table: Table, options: Options, flags: FitFlags): Promise<Fitted>;
  /** `parts` has the Moments of each file. */
  solve?(parts: { merged(): Promise<Moments>; each(): Promise<Moments[]> }, flags: FitFlags): Promise<Fitted>;
}

/** Those of these flags that were given, as options. */
function given<Name extends keyof FitFlags>(flags: FitFlags, ...names: Name[]): Pick<FitFlags, Name> {
  const entries = names.filter((name) => flags[name] !== undefined).map((name) => [name, flags[name]]);
  return Object.fromEntries(entries);
}

const PENALTY = ['alpha', 'scale', 'positive'] as const;
const SEARCH = ['l1Ratio', 'alphas', 'choose', 'scale', 'positive'] as const;
const ERRORS = ['errors', 'clusters', 'lags', 'level'] as const;
/** On rows, these come with the options. */
const SOLVING = ['intercept', 'tolerance'] as const;

/** The rows for a fit, and for its robust errors. The column of the clusters is no feature, unless it is named as one. */
function withClusters(table: Table, { features, missing }: Options, { clusters }: FitFlags): [Table, Table] {
  const rows = clusters && missing === 'drop' ? needingLabel(table as FileTable, clusters) : table;
  return [rows.select({ exclude: clusters && !features?.includes(clusters) ? [clusters] : [] }), rows];
}

function secondPassOptions({ weights, missing, backend, threads, tolerance, onProgress }: Options, flags: FitFlags) {
  return { weights, missing, backend, threads, tolerance, onProgress, ...given(flags, ...ERRORS, 'offset') };
}

function plain(model: AnyLinearModel, { level }: FitFlags, more = {}, line?: string): Fitted {
  return { model, report: extended(linearReport(model, summarize(model, { level })), more, line) };
}

const leastSquares: Estimator = {
  flags: [...PENALTY, 'level'],
  fit: async (table, options, flags) =>
    plain(await fitLinear(table, { ...options, ...given(flags, ...PENALTY) }), flags),
  solve: async ({ merged }, flags) => plain(solveLinear(await merged(), given(flags, ...PENALTY, ...SOLVING)), flags),
};

const elasticNet: Estimator = {
  flags: ['l1Ratio', ...PENALTY],
  fit: async (table, options, flags) =>
    plain(await fitElasticNet(table, { ...options, ...given(flags, 'l1Ratio', ...PENALTY) }), flags),
  solve: async ({ merged }, flags) =>
    plain(solveElasticNet(await merged(), given(flags, 'l1Ratio', ...PENALTY, ...SOLVING)), flags),
};

function chosen({ model, alpha, alphas, meanSquaredErrors }: Choice<AnyLinearModel> & Curve, flags: FitFlags): Fitted {
  const error = meanSquaredErrors[alphas.indexOf(alpha)].toPrecision(4);
  const line = `Chosen alpha: ${alpha.toPrecision(4)}, with a cross-validated mean squared error of ${error}`;
  return plain(model, flags, { alpha, alphas, meanSquaredErrors }, line);
}

function searchesRidge({ l1Ratio, positive }: FitFlags): boolean {
  if (l1Ratio === undefined && positive) throw usageError('With --cv, --positive needs --l1-ratio.');
  return l1Ratio === undefined;
}

const crossValidated: Estimator = {
  flags: ['cv', 'folds', 'shuffle', ...SEARCH],
  reading: ({ folds }) => ({ labels: typeof folds === 'string' ? [folds] : [] }),
  async fit(table, options, flags) {
    const all = { ...options, ...given(flags, 'folds', 'shuffle', ...SEARCH) };
    return chosen(await (searchesRidge(flags) ? fitRidgeCV(table, all) : fitElasticNetCV(table, all)), flags);
  },
  async solve({ each }, flags) {
    if (flags.folds || flags.shuffle)
      throw usageError('Each file of Moments is a fold, so there is no --folds or --shuffle.');
    const [parts, goal] = [await each(), given(flags, ...SEARCH, ...SOLVING)];
    if (!searchesRidge(flags)) return chosen(solveElasticNetCV(parts, goal), flags);
    return chosen(solveRidgeCV(parts.length > 1 ? parts : parts[0], goal), flags);
  },
};

const robustErrors: Estimator = {
  flags: ERRORS,
  reading: ({ clusters }) => ({ again: true, labels: [clusters] }),
  async fit(table, options, flags) {
    const [rows, again] = withClusters(table, options, flags);
    const model = await fitLinear(rows, options);
    return {
      model,
      report: linearReport(model, await summarizeRobust(model, again, secondPassOptions(options, flags))),
    };
  },
};

const generalised: Estimator = {
  flags: ['family', 'offset', 'alpha', 'scale', ...ERRORS],
  reading: ({ clusters }) => ({ again: true, labels: [clusters] }),
  async fit(table, options, flags) {
    const { family = 'binomial', errors, level } = flags;
    if (family === 'multinomial' && (errors ?? level)) throw usageError('A multinomial model has no standard errors.');
    const all = { ...options, family, ...given(flags, 'offset', 'alpha', 'scale') };
    const [rows, again] = withClusters(table, options, flags);
    const model = await fitGlm(rows, all);
    if (model.family === 'multinomial') return { model, report: glmReport(model) };
    const summary = errors
      ? await summarizeRobust(model, again, secondPassOptions(options, flags))
      : summarize(model, { level });
    return { model, report: glmReport(model, summary) };
  },
};

const huber: Estimator = {
  flags: ['huber', 'epsilon', 'alpha', 'scale'],
  reading: () => ({ again: true }),
  async fit(table, options, flags) {
    const model = await fitHuber(table, { ...options, ...given(flags, 'epsilon', 'alpha', 'scale') });
    return plain(model, flags, { huber: model.huber }, `Scale: ${model.huber.scale.toPrecision(4)}`);
  },
};

const byGroup: Estimator = {
  flags: ['groupBy', ...PENALTY, 'level'],
  reading: ({ groupBy }) => ({ labels: groupBy }),
  async fit(table, options, flags) {
    const { groupBy = [], level } = flags;
    const all = { ...options, groupBy: groupBy.length === 1 ? groupBy[0] : groupBy, ...given(flags, ...PENALTY) };
    // A basis is placed on each group's own rows, which a stream would not allow.
    const model = await (options.basis ? fitGroups(...(await inMemory(table, all))) : fitGroups(table, all));
    const notes = model.failures.map((failure) => `group "${failure.key}" has no fit. ${located(table, failure)}`);
    if (model.groups.length === 0) model.get(model.failures[0].key);
    return { model, report: groupsReport(model, level), notes };
  },
};

function withCurves(model: SmoothModel, flags: FitFlags): Fitted {
  const { effectiveParameters, smoothing, curves } = model;
  return plain(model, flags, { effectiveParameters, smoothing, curves });
}

const smooth: Estimator = {
  flags: ['smooth', 'level'],
  reading: () => ({ again: true }),
  fit: async (table, options, flags) => withCurves(await fitSmooth(table, options), flags),
  solve: async ({ merged }, flags) => withCurves(solveSmooth(await merged(), given(flags, ...SOLVING)), flags),
};

function withPosterior(model: BayesianLinearModel, flags: FitFlags): Fitted {
  return plain(model, flags, { alpha: model.alpha }, `Chosen alpha: ${model.alpha.toPrecision(4)}`);
}

const bayesian: Estimator = {
  flags: ['bayesian', 'scale'],
  fit: async (table, options, flags) =>
    withPosterior(await fitBayesianLinear(table, { ...options, ...given(flags, 'scale') }), flags),
  solve: async ({ merged }, flags) =>
    withPosterior(solveBayesianLinear(await merged(), given(flags, 'scale', ...SOLVING)), flags),
};

function componentsOf({ components = 0, scale, tolerance, intercept }: FitFlags) {
  if (intercept === false) throw usageError('--no-intercept does not go with --components.');
  return { components, scale, tolerance };
}

const onComponents: Estimator = {
  flags: ['components', 'scale'],
  fit: async (table, { intercept: _, ...options }, flags) =>
    plain(await fitPcr(table, { ...options, ...componentsOf(flags) }), flags),
  solve: async ({ merged }, flags) => plain(solvePcr(await merged(), componentsOf(flags)), flags),
};

export function estimatorOf(flags: FitFlags): Estimator {
  const kinds = [byGroup, generalised, huber, smooth, bayesian, onComponents, crossValidated, robustErrors, elasticNet];
  return chosenBy(flags, kinds, leastSquares);
}
