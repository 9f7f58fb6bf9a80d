import { GramianError, showValue } from '../../base/errors.js';
import type { Matrix } from '../../rows/matrix.js';
import type { AnyLinearModel, SmoothCurve } from '../model.js';
import { type CovarianceFactors, covarianceOf } from './covariance.js';
import { formatSummary } from './format.js';

/** The estimators of standard errors for noise that is uneven, or correlated in clusters or over time. */
export type RobustErrors = 'HC0' | 'HC1' | 'HC2' | 'HC3' | 'cluster' | 'HAC';

/** One coefficient. Its statistics are null where they do not exist, and the summary's notes say why. */
export interface Term {
  name: string;
  estimate: number;
  standardError: number | null;
  t: number | null;
  /** Two-sided. */
  p: number | null;
  /** The ends of its confidence interval, at the summary's `level`. */
  lower: number | null;
  upper: number | null;
  /** The variance inflation factor. The intercept has none. */
  vif: number | null;
}

/** What the summary of a generalised linear model has in place of the measures of least squares. */
export type GlmMeasures = Required<
  Pick<
    Summary,
    | 'family'
    | 'deviance'
    | 'nullDeviance'
    | 'dispersion'
    | 'r2'
    | 'adjustedR2'
    | 'residualSd'
    | 'logLikelihood'
    | 'aic'
    | 'bic'
  >
>;

/** What a summary was made from. */
interface Source {
  readonly model: AnyLinearModel;
  /** With loadings for each of its terms. Absent if it has no standard errors. */
  readonly covariance?: CovarianceFactors;
}

/** Kept apart, so that a summary's own fields are only its results. */
const sources = new WeakMap<Summary, Source>();
const covariances = new WeakMap<Summary, Matrix<Float64Array>>();

export function sourceOf(summary: Summary): Source {
  const source = sources.get(summary);
  if (source) return source;
  const hint = Array.isArray(summary)
    ? ' Pick that of one target.'
    : summary instanceof Promise
      ? ' Await it first.'
      : '';
  throw new GramianError('SHAPE', `${showValue(summary)} is no summary from summarize or summarizeRobust.${hint}`);
}

/** The degrees of freedom of the noise's estimate, in the tests and intervals. */
export function testDfOf({ clusters, df, family }: Pick<Summary, 'clusters' | 'df' | 'family'>): number {
  if (family) return Number.POSITIVE_INFINITY;
  return clusters ? clusters - 1 : df;
}

/** The statistics of one target's fit. `String(summary)` lays them out as a table. */
export class Summary {
  /** Present if the target was named. */
  declare readonly target?: string;
  /** The intercept first, if there is one. */
  declare readonly terms: Term[];
  /** The estimator behind the standard errors, and so behind the tests and intervals. */
  declare readonly errors: 'classical' | RobustErrors;
  /** For clustered errors: how many clusters there are. The tests have one degree of freedom fewer. */
  declare readonly clusters?: number;
  /** For HAC errors. */
  declare readonly lags?: number;
  /** The coverage of the confidence intervals. */
  declare readonly level: number;
  /** Rows with a positive weight. */
  declare readonly count: number;
  /** Independent basis functions, which are the F statistic's first degrees of freedom. */
  declare readonly rank: number;
  /** Residual degrees of freedom. */
  declare readonly df: number;
  declare readonly residualSd: number | null;
  /** Whether R², F and VIF are about the mean. With no intercept they are about 0. */
  declare readonly centered: boolean;
  declare readonly r2: number;
  declare readonly adjustedR2: number | null;
  /** The F statistic of all basis functions together, and its p-value. */
  declare readonly f: number | null;
  declare readonly fP: number | null;
  /** Of normal errors, at the maximum-likelihood variance. */
  declare readonly logLikelihood: number | null;
  /** Both count the coefficients and not the variance, as statsmodels does. */
  declare readonly aic: number | null;
  declare readonly bic: number | null;
  /** For a generalised linear model. Its `t` is a normal z, its `f` is χ² over `rank`, and its `r2` is of the deviance. */
  declare readonly family?: string;
  declare readonly deviance?: number;
  declare readonly nullDeviance?: number;
  declare readonly dispersion?: number | null;
  /** For a smooth. Their terms have no errors, and are printed as one line a curve. */
  declare readonly curves?: readonly SmoothCurve[];
  declare readonly notes: string[];

  constructor(fields: Omit<Summary, 'toString' | 'covariance'>, source: Source) {
    Object.assign(this, fields);
    sources.set(this, source);
  }

  /** Of the estimates, in the order of `terms`. It is NaN for a term with no standard error, and null if none has one. */
  get covariance(): Matrix<Float64Array> | null {
    const { covariance } = sourceOf(this);
    const errors = this.terms.map((term) => term.standardError);
    if (!covariance || errors.every((error) => error === null)) return null;
    if (!covariances.has(this)) covariances.set(this, covarianceOf(covariance, errors));
    return covariances.get(this) as Matrix<Float64Array>;
  }

  toString(): string {
    return formatSummary(this);
  }
}
