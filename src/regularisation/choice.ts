// Choosing α from a curve of estimated errors, and fitting all the rows at it.
import { tabulate } from '../base/floats.js';
import type { LinearModel } from '../regression/model.js';
import type { Matrix } from '../rows/matrix.js';
import { oneOf, type Rules } from '../rows/options.js';
import { type Accuracy, both } from './point.js';
import type { Outcome } from './task.js';

export interface ChoiceOptions {
  /**
   * `'least'`, the default, takes the α with the least error. `'oneStandardError'` needs folds, and takes the largest
   * α whose error is within one standard error of that.
   */
  choose?: 'least' | 'oneStandardError';
}

export const choiceRules: Rules<ChoiceOptions> = { choose: oneOf('least', 'oneStandardError') };

/** The error to be expected on new rows, for each α from the largest to the smallest. */
export interface Curve {
  readonly alphas: Float64Array;
  /** The mean over the folds, or the generalised cross-validation score. */
  readonly meanSquaredErrors: Float64Array;
}

export interface FoldCurve extends Curve {
  /** Of each mean: the folds' sample deviation over the root of their count. */
  readonly standardErrors: Float64Array;
  /** Weighted mean squared errors, with one row an α and one column a fold. */
  readonly foldErrors: Matrix<Float64Array>;
}

export interface Choice<Model = LinearModel> {
  /** Fitted to all the rows. Its `errorEstimate` covers the curve too. */
  readonly model: Model;
  readonly alpha: number;
}

/** `errors` has one list a fold. */
export function foldCurve(alphas: Float64Array, errors: readonly (readonly number[])[]): FoldCurve {
  const folds = errors.length;
  const means = alphas.map((_, at) => errors.reduce((sum, fold) => sum + fold[at], 0) / folds);
  const spread = (mean: number, at: number) => Math.hypot(...errors.map((fold) => fold[at] - mean));
  const data = tabulate(alphas.length * folds, (at) => errors[at % folds][Math.floor(at / folds)]);
  return {
    alphas: alphas.slice(),
    meanSquaredErrors: means,
    standardErrors: means.map((mean, at) => spread(mean, at) / Math.sqrt(folds * (folds - 1))),
    foldErrors: { data: data.slice(), rows: alphas.length, cols: folds },
  };
}

export function leastError({ meanSquaredErrors }: Curve): number {
  return meanSquaredErrors.reduce((least, error) => Math.min(least, error));
}

/** Of equal errors, the larger α wins. */
export function chosenAlpha(curve: Curve & Partial<FoldCurve>, { choose }: ChoiceOptions): number {
  const { alphas, meanSquaredErrors, standardErrors } = curve;
  const least = leastError(curve);
  const allowance = choose === 'oneStandardError' ? (standardErrors?.[meanSquaredErrors.indexOf(least)] ?? 0) : 0;
  return alphas[meanSquaredErrors.findIndex((error) => error <= least + allowance)];
}

/** The final fit together with the scores that chose it. */
export function chosen<Rest>(fit: Outcome<LinearModel>, scores: Accuracy, rest: Rest): Outcome<Choice & Rest> {
  const accuracy = both(fit, scores);
  return {
    ...accuracy,
    *result() {
      const model = yield* fit.result();
      model.diagnostics.errorEstimate = accuracy.error;
      return { model, alpha: model.alpha, ...rest };
    },
  };
}
