// Choosing α from a curve of estimated errors, and fitting all the rows at it.
import type { LinearModel } from '../regression/model.js';
import { type Accuracy, both } from '../regression/penalty/point.js';
import type { Matrix } from '../rows/matrix.js';
import { oneOf, type Rules } from '../rows/options.js';
import { meanError, type Score } from './search.js';
import { mapOutcome, type Outcome } from './task.js';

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

export function curveOf(scores: readonly Score[]): Curve {
  return {
    alphas: Float64Array.from(scores, ({ alpha }) => alpha),
    meanSquaredErrors: Float64Array.from(scores, meanError),
  };
}

export function foldCurve(scores: readonly Score[]): FoldCurve {
  const folds = scores[0].errors.length;
  const curve = curveOf(scores);
  const spread = (mean: number, at: number) => Math.hypot(...scores[at].errors.map((error) => error - mean));
  return {
    ...curve,
    standardErrors: curve.meanSquaredErrors.map((mean, at) => spread(mean, at) / Math.sqrt(folds * (folds - 1))),
    foldErrors: { data: Float64Array.from(scores.flatMap(({ errors }) => errors)), rows: scores.length, cols: folds },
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
export function chosen<Rest>(
  fit: Outcome<LinearModel>,
  scores: Accuracy & { wantsMore?: boolean },
  rest: Rest,
): Outcome<Choice & Rest> {
  return mapOutcome(fit, (each) => {
    const accuracy = both(each, scores);
    return {
      ...accuracy,
      wantsMore: scores.wantsMore,
      *result() {
        const model = yield* each.result();
        model.diagnostics.errorEstimate = accuracy.error;
        return { model, alpha: model.alpha, ...rest };
      },
    };
  });
}
