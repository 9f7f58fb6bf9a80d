import { finish, type Steps } from '../../base/steps.js';
import type { WideArray } from '../../base/wide.js';
import { dotWideRows, norm } from '../../linalg/dense.js';
import { checkOptions } from '../../rows/options.js';
import type { AnyLinearModel } from '../model.js';
import { constraintsOf } from './constraints.js';
import type { CovarianceFactors } from './covariance.js';
import { criticalValue, DEFAULT_LEVEL, levelRule, upperTail } from './distributions.js';
import { type GlmMeasures, type RobustErrors, Summary, type Term, testDfOf } from './summary.js';
import { checkModel, degreesOfFreedom, restrictionOf, roundingSumOf, type TargetView, targetsOf } from './targets.js';
import { loadingsOf, whiteningOf } from './whitening.js';

export interface SummaryOptions {
  /** The coverage of the confidence intervals. The default is 0.95. */
  level?: number;
}

/** One target's uncertainty, by some estimator. */
export interface Uncertainty {
  readonly errors: 'classical' | RobustErrors;
  /** The intercept's, and then each coefficient's. Empty if none exist. */
  readonly standardErrors: (number | null)[];
  readonly f: number | null;
  readonly notes: string[];
  /** With the intercept's loadings first, whether or not the model has one. */
  readonly covariance?: CovarianceFactors;
  readonly clusters?: number;
  readonly lags?: number;
}

/** Each term's loadings, with the intercept first, or null where the data do not determine it. */
export function* determinedLoadings(model: AnyLinearModel, whitening: WideArray): Steps<(Float64Array | null)[]> {
  const { fromOrigin, unidentified } = model.inference;
  const { rows, originLength } = yield* loadingsOf(model, whitening);
  const constraints = yield* constraintsOf(model, whitening);
  const atOrigin = (yield* dotWideRows(fromOrigin, constraints.vectors, fromOrigin.hi.length)).hi;
  const undetermined = new Set(constraints.holdAt(atOrigin, 0, originLength) ? unidentified : [-1, ...unidentified]);
  return rows.map((row, index) => (undetermined.has(index - 1) ? null : row));
}

const isSmooth = ({ curves }: AnyLinearModel) => !!curves?.length;

/** A smooth's penalty is a prior, whose posterior gives errors for the terms outside its curves. */
const ruledOutBy = (model: AnyLinearModel) => (isSmooth(model) ? undefined : restrictionOf(model));

/** Whether the residuals can estimate the noise. */
function hasClassicalErrors(model: AnyLinearModel, glm?: GlmMeasures): boolean {
  if (glm) return !restrictionOf(model) && glm.dispersion !== null;
  return !ruledOutBy(model) && degreesOfFreedom(model) > 0 && model.residualSumOfSquares !== null;
}

function ratio(top: number, bottom: number | null): number | null {
  return bottom === null || (top === 0 && bottom === 0) ? null : top / bottom;
}

function notesOn(
  model: AnyLinearModel,
  { residualSumOfSquares }: TargetView,
  index: number,
  glm?: GlmMeasures,
): string[] {
  const { inference, diagnostics } = model;
  const classical = hasClassicalErrors(model, glm);
  const restriction = ruledOutBy(model);
  const notes: [boolean, string][] = [
    [!!restriction, `Classical standard errors and tests do not apply to ${restriction}.`],
    [
      classical && isSmooth(model),
      "The errors are those of the smooth's posterior. Its curves have bands instead, from predictIntervals.",
    ],
    [
      !model.hasIntercept && !glm,
      'With no intercept, R-squared is uncentred: it compares the fit with 0, not with the mean.',
    ],
    [!restriction && !classical, diagnostics.unresolved ?? 'No degrees of freedom are left to estimate the noise.'],
    [
      classical && inference.unidentified.length > 0,
      'Columns that are constant or depend on each other have no standard errors.',
    ],
    [
      diagnostics.covers !== 'coefficients',
      'The design is so ill-conditioned that only its fitted values are assured.',
    ],
    [
      classical && !glm && (residualSumOfSquares as number) <= roundingSumOf(model, index),
      'The fit is perfect but for the rounding of y, so its standard errors and tests say nothing of any noise.',
    ],
  ];
  return notes.filter(([applies]) => applies).map(([, note]) => note);
}

function likelihoodOf(model: AnyLinearModel, { residualSumOfSquares }: TargetView) {
  if (!hasClassicalErrors(model) || isSmooth(model) || !residualSumOfSquares)
    return { logLikelihood: null, aic: null, bic: null };
  const { count, inference } = model;
  const parameters = count - degreesOfFreedom(model);
  const deviance = count * (Math.log((2 * Math.PI * residualSumOfSquares) / count) + 1) - inference.logWeight;
  return { logLikelihood: -deviance / 2, aic: deviance + 2 * parameters, bic: deviance + Math.log(count) * parameters };
}

function classicalUncertainty(
  model: AnyLinearModel,
  loadings: (Float64Array | null)[],
  target: TargetView,
  glm?: GlmMeasures,
): Uncertainty {
  const [residualSumOfSquares, { totalSumOfSquares }] = [target.residualSumOfSquares ?? 0, target];
  const { rank } = model.diagnostics;
  const variance = hasClassicalErrors(model, glm)
    ? (glm?.dispersion ?? residualSumOfSquares / degreesOfFreedom(model))
    : null;
  return {
    errors: 'classical',
    standardErrors: loadings.map((row) => row && Math.sqrt((variance ?? 0) / model.inference.weightSum) * norm(row)),
    f:
      rank > 0 && !isSmooth(model)
        ? ratio(Math.max(totalSumOfSquares - residualSumOfSquares, 0) / rank, variance)
        : null,
    notes: [],
    ...(variance !== null && { covariance: { loadings, scale: Math.sqrt(variance / model.inference.weightSum) } }),
  };
}

/** A summary for each target, or just the one for a flat y. `loadings` is empty if there are no standard errors. */
export function summariesOf(
  model: AnyLinearModel,
  loadings: (Float64Array | null)[],
  level: number,
  uncertaintyOf: (target: TargetView, index: number) => Uncertainty,
  glm?: GlmMeasures,
): Summary | Summary[] {
  const { count, hasIntercept, featureNames, inference } = model;
  const { rank } = model.diagnostics;
  const df = degreesOfFreedom(model);
  const classical = hasClassicalErrors(model, glm);

  const summaries = targetsOf(model).map((target, index) => {
    const { errors, standardErrors, f, notes, covariance, clusters, lags } = uncertaintyOf(target, index);
    const testDf = testDfOf({ clusters, df, family: glm?.family });
    const critical = classical ? criticalValue(level, testDf) : 0;
    const terms = [target.intercept, ...target.coefficients].map((estimate, j): Term => {
      const standardError = standardErrors[j] ?? null;
      const t = ratio(estimate, standardError);
      return {
        name: j === 0 ? 'intercept' : featureNames[j - 1],
        estimate,
        standardError,
        t,
        p: t === null ? null : upperTail(t * t, 1, testDf),
        lower: standardError === null ? null : estimate - critical * standardError,
        upper: standardError === null ? null : estimate + critical * standardError,
        vif: j > 0 && loadings[j] ? (norm(loadings[j]) * inference.deviation[j - 1]) ** 2 : null,
      };
    });
    const fields = {
      ...(target.name !== undefined && { target: target.name }),
      terms: hasIntercept ? terms : terms.slice(1),
      errors,
      ...(clusters !== undefined && { clusters }),
      ...(lags !== undefined && { lags }),
      level,
      count,
      rank,
      df,
      residualSd: classical ? Math.sqrt((target.residualSumOfSquares as number) / df) : null,
      centered: hasIntercept,
      r2: target.r2,
      adjustedR2: classical ? 1 - ((1 - target.r2) * (count - Number(hasIntercept))) / df : null,
      f,
      fP: f === null ? null : upperTail(f, rank, testDf),
      ...likelihoodOf(model, target),
      ...glm,
      ...(isSmooth(model) && { curves: model.curves }),
      notes: [...notesOn(model, target, index, glm), ...notes],
    };
    const ofTerms = covariance && { ...covariance, loadings: covariance.loadings.slice(Number(!hasIntercept)) };
    return new Summary(fields, { model, covariance: ofTerms });
  });
  return typeof model.intercept === 'number' ? summaries[0] : summaries;
}

/** With `glm`, the model is the last least-squares problem of a generalised linear model. */
export function summaryOf(model: AnyLinearModel, options: SummaryOptions, glm?: GlmMeasures): Summary | Summary[] {
  checkModel('summarize', model);
  checkOptions('summarize', options, { level: levelRule });
  const loadings = hasClassicalErrors(model, glm) ? finish(determinedLoadings(model, finish(whiteningOf(model)))) : [];
  for (const { terms } of (loadings.length > 0 && model.curves) || []) for (const j of terms) loadings[j + 1] = null;
  return summariesOf(
    model,
    loadings,
    options.level ?? DEFAULT_LEVEL,
    (target) => classicalUncertainty(model, loadings, target, glm),
    glm,
  );
}
