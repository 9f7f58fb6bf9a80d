import { GramianError } from '../../base/errors.js';
import { DEFAULT_TOLERANCE } from '../../job/options.js';
import { asGiven } from '../../rows/as-given.js';
import { type Labelling, labellingRule } from '../../rows/labels.js';
import { aNumber, invalidOption, oneOf, type Rules } from '../../rows/options.js';
import type { AnyLinearModel } from '../model.js';
import { DEFAULT_LEVEL, levelRule } from './distributions.js';
import { FittedRows, type OwnRows, type SecondPassOptions, secondPassRules } from './fitted-rows.js';
import { ClusterMeat, rowMeat, WindowMeat } from './meat.js';
import { type Estimator, Sandwich } from './sandwich.js';
import { secondPass } from './second-pass.js';
import { determinedLoadings, type SummaryOptions, summariesOf } from './summarize.js';
import type { GlmMeasures, RobustErrors, Summary } from './summary.js';
import { degreesOfFreedom, requireClassicalErrors, roundingSumOf, targetsOf } from './targets.js';
import { whiteningOf } from './whitening.js';

export interface RobustOptions extends SecondPassOptions, SummaryOptions {
  /** The estimator. The default is `'cluster'` if there are `clusters`, `'HAC'` if there are `lags`, and else `'HC3'`. */
  errors?: RobustErrors;
  /** For `'cluster'`: a label for each row, or the name of their column. Rows with one label may be correlated. */
  clusters?: Labelling;
  /** For `'HAC'`: how far apart rows may be correlated. The default is Newey and West's ⌊4(n/100)^(2/9)⌋. */
  lags?: number;
}

const CALLER = 'summarizeRobust';
export const robustRules: Rules<RobustOptions> = {
  ...secondPassRules,
  errors: oneOf('HC0', 'HC1', 'HC2', 'HC3', 'cluster', 'HAC'),
  clusters: labellingRule,
  lags: aNumber('a whole number that is not negative', (value) => Number.isInteger(value) && value >= 0),
  level: levelRule,
};

/** The corrections are those of statsmodels. */
function estimatorOf(model: AnyLinearModel, options: RobustOptions): Estimator {
  const { count } = model;
  const { clusters, errors = clusters !== undefined ? 'cluster' : options.lags !== undefined ? 'HAC' : 'HC3' } =
    options;
  if (clusters !== undefined && errors !== 'cluster')
    throw invalidOption(CALLER, 'errors', "'cluster' with clusters", errors);
  if (options.lags !== undefined && errors !== 'HAC') throw invalidOption(CALLER, 'errors', "'HAC' with lags", errors);
  if (errors === 'HAC') {
    const { lags = Math.min(Math.floor(4 * (count / 100) ** (2 / 9)), count - 1) } = options;
    if (lags >= count) throw invalidOption(CALLER, 'lags', `under the fit's ${count} rows`, lags);
    return { errors, power: 0, lags, meat: (sweep) => new WindowMeat(sweep, lags), correction: () => 1 };
  }
  if (errors !== 'cluster') {
    const correction = () => (errors === 'HC1' ? count / degreesOfFreedom(model) : 1);
    return { errors, power: { HC0: 0, HC1: 0, HC2: 1, HC3: 2 }[errors], meat: rowMeat, correction };
  }
  if (clusters === undefined) throw invalidOption(CALLER, 'clusters', labellingRule[0], clusters);
  return {
    errors,
    power: 0,
    meat: (sweep) => new ClusterMeat(sweep),
    correction({ clusters: found = 0 }) {
      if (found > 1) return (found / (found - 1)) * ((count - 1) / degreesOfFreedom(model));
      const message = 'Clustered errors need two clusters or more, and all these rows are in one.';
      throw new GramianError('INVALID_OPTION', message, { option: 'clusters' });
    },
  };
}

/** With `glm`, the rows are those of the last least-squares problem of a generalised linear model. */
export async function robustSummaryOf(rows: OwnRows<RobustOptions>, glm?: GlmMeasures): Promise<Summary | Summary[]> {
  const { model } = rows;
  requireClassicalErrors(CALLER, model);
  const { level = DEFAULT_LEVEL, tolerance = DEFAULT_TOLERANCE } = rows.options;
  const estimator = estimatorOf(model, rows.options);
  const whitening = await rows.job.run(whiteningOf(model));
  const loadings = await rows.job.run(determinedLoadings(model, whitening));
  const yardsticks = Float64Array.from(targetsOf(model), ({ residualSumOfSquares }, target) =>
    Math.sqrt(Math.max(residualSumOfSquares ?? 0, roundingSumOf(model, target)) / model.inference.weightSum),
  );
  const plan = { model, estimator, loadings, yardsticks, tolerance };
  const uncertainties = await secondPass(rows, {
    whitening,
    yardsticks,
    reader: (layout, sweep) => new Sandwich(plan, layout, sweep),
  });
  if (rows.job.due) await rows.job.pause();
  return summariesOf(model, loadings, level, (_, target) => uncertainties[target], glm);
}

export function summarizeLinear(model: AnyLinearModel, args: readonly unknown[]) {
  return asGiven(args, async (data) => robustSummaryOf(new FittedRows(CALLER, model, data, robustRules)));
}
