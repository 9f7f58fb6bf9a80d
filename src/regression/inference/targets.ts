// One view of a model with a flat y and of one with several targets.

import { GramianError, showValue } from '../../base/errors.js';
import { rowOf } from '../../linalg/dense.js';
import type { Matrix } from '../../rows/matrix.js';
import { targetLabel } from '../../rows/schema.js';
import type { AnyLinearModel } from '../model.js';
import { roundingSquare } from '../residual-sum.js';

export interface TargetView {
  readonly name?: string;
  readonly intercept: number;
  readonly coefficients: Float64Array;
  readonly r2: number;
  readonly residualSumOfSquares: number | null;
  readonly totalSumOfSquares: number;
}

export function checkModel(caller: string, model: AnyLinearModel): void {
  if (model?.inference?.triangle && model.predictor) return;
  const hint = model instanceof Promise ? ' Await the fit first.' : '';
  throw new GramianError('SHAPE', `${caller} takes a fitted linear model, not ${showValue(model)}.${hint}`);
}

/** What a model is, in words, if it is not a plain least-squares fit. */
export function restrictionOf({ alpha, components, positive, huber }: AnyLinearModel): string | undefined {
  if (huber) return 'a Huber fit';
  if (components !== undefined) return 'a regression on principal components';
  if (positive) return 'a fit that is held positive';
  return alpha > 0 ? 'a penalised fit' : undefined;
}

/** Residual degrees of freedom. */
export function degreesOfFreedom({ count, diagnostics, hasIntercept, effectiveParameters }: AnyLinearModel): number {
  return count - (effectiveParameters ?? diagnostics.rank + Number(hasIntercept));
}

/** One target's entry in a field of a model. */
export function ofTarget(values: number | Float64Array, target: number): number {
  return typeof values === 'number' ? values : values[target];
}

export function targetsOf(model: AnyLinearModel): TargetView[] {
  const { coefficients, featureNames, targetNames, predictor } = model;
  return Array.from(predictor.offset, (_, target) => {
    const at = (values: number | Float64Array) => ofTarget(values, target);
    return {
      name: targetLabel(targetNames, target),
      intercept: at(model.intercept),
      coefficients: 'data' in coefficients ? rowOf(coefficients.data, target, featureNames.length) : coefficients,
      r2: at(model.r2),
      residualSumOfSquares: model.residualSumOfSquares === null ? null : at(model.residualSumOfSquares),
      totalSumOfSquares: at(model.totalSumOfSquares),
    };
  });
}

/** The sum of squares under which a target's residuals are only its rounding. */
export function roundingSumOf({ predictor, inference }: AnyLinearModel, target: number): number {
  return inference.weightSum * roundingSquare(predictor.offset[target], predictor.yardstick[target]);
}

/** Row-major values with a column a target, in the form that `predict` gives. */
export function shapedLike(model: AnyLinearModel, data: Float64Array): Float64Array | Matrix<Float64Array> {
  const cols = model.predictor.offset.length;
  return typeof model.intercept === 'number' ? data : { data, rows: data.length / cols, cols };
}

export function requireLeastSquares(caller: string, model: AnyLinearModel): void {
  const restriction = restrictionOf(model);
  if (!restriction) return;
  const remedy = 'Use fitLinear or fitGlm with no alpha, or fitBayesianLinear or fitSmooth for predictive intervals.';
  throw new GramianError('UNSUPPORTED', `${caller} does not apply to ${restriction}. ${remedy}`);
}

/** Throws unless the model is a least-squares fit whose residuals can estimate its noise. */
export function requireClassicalErrors(caller: string, model: AnyLinearModel): void {
  requireLeastSquares(caller, model);
  requireNoiseEstimate(caller, model);
}

export function requireNoiseEstimate(caller: string, model: AnyLinearModel): void {
  const { unresolved } = model.diagnostics;
  if (unresolved) throw new GramianError('ACCURACY', `${caller} needs the size of the noise. ${unresolved}`);
  if (degreesOfFreedom(model) > 0) return;
  const message = `${caller} needs more rows than parameters: the fit's ${model.count} leave nothing to show the noise.`;
  throw new GramianError('UNSUPPORTED', message);
}
