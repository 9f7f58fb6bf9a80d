import { formatSummary } from './format.js';

/** The estimators of heteroscedasticity-consistent standard errors. */
export type RobustErrors = 'HC0' | 'HC1' | 'HC2' | 'HC3';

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

/** The statistics of one target's fit. `String(summary)` lays them out as a table. */
export class Summary {
  /** Present if the target was named. */
  declare readonly target?: string;
  /** The intercept first, if there is one. */
  declare readonly terms: Term[];
  /** The estimator behind the standard errors, and so behind the tests and intervals. */
  declare readonly errors: 'classical' | RobustErrors;
  /** The coverage of the confidence intervals. */
  declare readonly level: number;
  /** Rows with a positive weight. */
  declare readonly count: number;
  /** Independent basis functions, which are the F statistic's first degrees of freedom. */
  declare readonly rank: number;
  /** Residual degrees of freedom. */
  declare readonly df: number;
  declare readonly residualSd: number | null;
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
  declare readonly notes: string[];

  constructor(fields: Omit<Summary, 'toString'>) {
    Object.assign(this, fields);
  }

  toString(): string {
    return formatSummary(this);
  }
}
