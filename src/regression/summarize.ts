import betainc from '@stdlib/math-base-special-betainc';
import { GramianError, showValue } from '../errors.js';
import { norm, rowOf } from '../linalg/dense.js';
import { solveTransposed, toScaled } from '../linalg/triangle.js';
import { widen } from '../wide/wide.js';
import { powersOf, scaleByUnits } from './coordinates.js';
import { RESIDUAL_FLOOR } from './errors.js';
import type { LinearModel } from './model.js';

/** One coefficient. Its statistics are null where they do not exist, and the summary's notes say why. */
export interface Term {
  name: string;
  estimate: number;
  standardError: number | null;
  t: number | null;
  /** Two-sided. */
  p: number | null;
}

export interface Summary {
  /** The intercept first, if there is one. */
  terms: Term[];
  /** Residual degrees of freedom. */
  df: number;
  residualSd: number | null;
  r2: number;
  adjustedR2: number | null;
  /** The F statistic of all basis functions together, and its p-value. */
  f: number | null;
  fP: number | null;
  notes: string[];
}

/** P(F > f), from the incomplete beta function, which keeps its digits far into the tail where 1 − cdf has none. */
function upperTail(f: number, numerator: number, denominator: number): number {
  const spread = denominator + numerator * f;
  if (f < 1) return betainc((numerator * f) / spread, numerator / 2, denominator / 2, true, true);
  return betainc(denominator / spread, denominator / 2, numerator / 2);
}

/** Each term's standard error for residuals of unit deviation, with the intercept first. */
function unitErrors({ inference, basis, coefficients }: LinearModel): (number | null)[] {
  const { triangle, fromOrigin, unidentified, weightSum } = inference;
  const features = coefficients.length;
  const powers = powersOf(basis);
  const length = (combination: Float64Array) => norm(solveTransposed(triangle, toScaled(triangle, combination)));
  let lengths: Float64Array = coefficients.map((_, j) =>
    length(powers ? rowOf(powers.fromSeries.hi, j, features) : coefficients.map((_, i) => Number(i === j))),
  );
  if (powers) lengths = scaleByUnits(powers, widen(lengths), -1).hi;
  const rootWeight = Math.sqrt(weightSum);
  const interceptIdentified = unidentified.every((j) => fromOrigin[j] === 0 && !powers);
  return [
    interceptIdentified ? Math.hypot(1, length(fromOrigin)) / rootWeight : null,
    ...Array.from(lengths, (value, j) => (unidentified.includes(j) ? null : value / rootWeight)),
  ];
}

function notesOn(model: LinearModel, df: number): string[] {
  const { alpha, inference, diagnostics, residualSumOfSquares, totalSumOfSquares } = model;
  const notes: [boolean, string][] = [
    [alpha > 0, 'Classical standard errors and tests do not apply to a penalised fit.'],
    [df <= 0, 'No degrees of freedom are left to estimate the noise.'],
    [inference.unidentified.length > 0, 'Columns that are constant or depend on each other have no standard errors.'],
    [
      diagnostics.covers !== 'coefficients',
      'The design is so ill-conditioned that only its fitted values are assured.',
    ],
    [
      df > 0 && residualSumOfSquares <= RESIDUAL_FLOOR * diagnostics.errorEstimate * totalSumOfSquares * 1e3,
      'The fit is too nearly perfect to resolve its residuals, so its standard errors and tests are unreliable.',
    ],
  ];
  return notes.filter(([applies]) => applies).map(([, note]) => note);
}

/** Standard errors and tests of a least-squares model with one target. */
export function summarize(model: LinearModel): Summary {
  if (typeof model?.intercept !== 'number' || !model.inference) {
    throw new GramianError('SHAPE', `summarize takes the model of a single, flat y, not ${showValue(model)}.`);
  }
  const { r2, count, hasIntercept, residualSumOfSquares, totalSumOfSquares } = model;
  const { rank } = model.diagnostics;
  const df = count - rank - Number(hasIntercept);
  const variance = model.alpha === 0 && df > 0 ? residualSumOfSquares / df : null;
  const residualSd = variance === null ? null : Math.sqrt(variance);
  const ratio = (top: number, bottom: number | null) =>
    bottom === null || (top === 0 && bottom === 0) ? null : top / bottom;

  const terms = unitErrors(model).map((unitError, index): Term => {
    const estimate = index === 0 ? model.intercept : model.coefficients[index - 1];
    const standardError = residualSd === null || unitError === null ? null : residualSd * unitError;
    const t = ratio(estimate, standardError);
    const name = index === 0 ? 'intercept' : model.featureNames[index - 1];
    return { name, estimate, standardError, t, p: t === null ? null : upperTail(t * t, 1, df) };
  });
  const f = rank > 0 ? ratio(Math.max(totalSumOfSquares - residualSumOfSquares, 0) / rank, variance) : null;
  return {
    terms: hasIntercept ? terms : terms.slice(1),
    df,
    residualSd,
    r2,
    adjustedR2: variance === null ? null : 1 - ((1 - r2) * (count - Number(hasIntercept))) / df,
    f,
    fP: f === null ? null : upperTail(f, rank, df),
    notes: notesOn(model, df),
  };
}
