// A grid that was placed from the data is only a first guess. These go on past its ends for as long as that could help.

import type { Steps } from '../base/steps.js';
import { RANK_THRESHOLD } from '../linalg/wide-cholesky.js';
import { type Accuracy, UNRESOLVED, worse } from '../regression/penalty/point.js';
import type { Walk } from '../regression/penalty/walk.js';
import { type Grid, spaced } from './alphas.js';
import type { Inputs } from './task.js';
import { type Unpenalised, unpenalisedOf } from './unpenalised.js';

/** A grid grows by this many α to a factor of ten, and by up to so many such factors at a time. */
const PER_DECADE = 10;
const MOST_DECADES = 4;
/** A path is complete once it is this near the unpenalised fit, as a share of y's variance. */
const PATH_GAP = 1e-3;
/** A count asks for just so many α, so it is exceeded only for a gain of this share. */
const COUNT_MARGIN = 0.1;

interface Fit {
  readonly alpha: number;
  /** On the rows that were fitted. */
  readonly residualSquare: number;
}

export interface Score extends Fit {
  /** One a fold, or the GCV score alone. */
  readonly errors: readonly number[];
  readonly tiedFolds: readonly number[];
}

export type Along<Value> = (alphas: Float64Array) => Steps<Walk<Value>>;

export interface Searched<Value> {
  /** Absent for a sample, and if the accuracy misses the tolerance. */
  readonly values?: Value[];
  readonly accuracy: Accuracy;
  /** Set if the Moments' precision is what ended the grid. */
  readonly wantsMore?: boolean;
  /** The least α that was judged, where the values end before it. */
  readonly deepest?: number;
}

export function meanError({ errors }: Score): number {
  return errors.reduce((sum, error) => sum + error, 0) / errors.length;
}

function bestOf(scores: readonly Score[]): Score {
  return scores.reduce((best, score) => (meanError(score) < meanError(best) ? score : best));
}

/** The most that columns of pure noise would take off the mean squared residual, to three standard deviations. */
function chanceGain({ residual, freedom, spareRows }: Unpenalised): number {
  return spareRows && (residual * (freedom + 3 * Math.sqrt(2 * freedom))) / spareRows;
}

/** The share of an error that is worth going on for. By default that is a hundredth of one row's part in it. */
function marginOf({ moments }: Inputs, { given }: Grid): number {
  return given === 'count' ? COUNT_MARGIN : Math.max(0.01 / moments.count, 1e-6);
}

/** Whether the error still fell by more than the margin while α changed by the last factor of two. */
function isFalling(scores: readonly Score[], margin: number): boolean {
  const last = scores[scores.length - 1];
  const before = scores.findLast(({ alpha }) => Math.abs(Math.log2(alpha / last.alpha)) >= 1) ?? scores[0];
  return bestOf(scores) === last && meanError(last) < (1 - margin) * meanError(before);
}

/** `worth` trying is less than `needed`, which no shortfall of precision excuses. */
type Verdict = 'needed' | 'worth' | 'done';

function* goDown<Value extends Fit>(
  inputs: Inputs,
  grid: Grid,
  along: Along<Value>,
  goingOn: (values: readonly Value[], limit: Unpenalised) => Verdict,
  squareOf: (value: Value) => number,
): Steps<Searched<Value>> {
  let { values, accuracy, miss } = yield* along(grid.alphas);
  if (grid.given === 'list' || values.length === 0) return miss ? { accuracy: miss } : { values, accuracy };
  const presumed = yield* unpenalisedOf(inputs.moments, inputs);
  if (!presumed) return { accuracy: miss ?? UNRESOLVED };
  let limit = presumed;
  const isUnder = (share: number) => squareOf(values[values.length - 1]) <= share * limit.total;
  let verdict: Verdict = 'needed';
  const judge = () => (isUnder(RANK_THRESHOLD ** 2) ? 'done' : goingOn(values, limit));
  if (!miss) verdict = judge();
  // Repeated rows, or columns of low rank, leave residuals that no penalty is light enough to remove.
  if (!miss && verdict !== 'done' && limit.spareRows === 0 && !inputs.positive) {
    limit = (yield* unpenalisedOf(inputs.moments, inputs, true)) ?? limit;
    verdict = judge();
  }
  for (let decades = 1; !miss && verdict !== 'done'; decades = Math.min(2 * decades, MOST_DECADES)) {
    const { alpha } = values[values.length - 1];
    const more = yield* along(spaced(alpha, alpha / 10 ** decades, decades * PER_DECADE + 1).subarray(1));
    for (let at = 0; at < more.values.length && verdict !== 'done'; at++) {
      values.push(more.values[at]);
      verdict = judge();
    }
    accuracy = worse(accuracy, more.accuracy);
    if (verdict !== 'done') miss = more.miss;
  }
  // No better fit could differ by more than the tolerance from one that is so nearly perfect.
  if (miss && verdict === 'needed' && !isUnder(inputs.tolerance ** 2)) return { accuracy: miss };
  return { values, accuracy, wantsMore: !!miss };
}

/** A path goes on until the fit has all but a little of what the columns can explain. */
export function followPath<Value extends Fit>(inputs: Inputs, grid: Grid, along: Along<Value>): Steps<Searched<Value>> {
  const goingOn = (values: readonly Value[], limit: Unpenalised) => {
    // With no rows to spare, the last of the variance is noise that the columns could only memorise.
    const gap = grid.given === 'count' || limit.spareRows === 0 ? COUNT_MARGIN : PATH_GAP;
    const gain = values[values.length - 1].residualSquare - limit.residual;
    return gain > Math.max(gap * limit.total, chanceGain(limit)) ? 'worth' : 'done';
  };
  return goDown(inputs, grid, along, goingOn, (value) => value.residualSquare);
}

/**
 * A smaller α can be expected to lower the error on new rows by no more than it lowers the residuals. So the search
 * goes on while that could make a new best, by more than chance would, and until every column has had its turn.
 * A column enters when α falls to `entry` times its correlation with the residuals, times their deviation.
 */
export function* searchDownward(
  inputs: Inputs,
  grid: Grid,
  along: Along<Score>,
  entry: number,
): Steps<Searched<Score>> {
  const margin = marginOf(inputs, grid);
  const goingOn = (scores: readonly Score[], limit: Unpenalised) => {
    const [last, best] = [scores[scores.length - 1], meanError(bestOf(scores))];
    // What would move the fit by less than the tolerance may be only the rounding of its residuals.
    const gain = last.residualSquare - limit.residual - inputs.tolerance ** 2 * limit.total;
    const mayWin = meanError(last) - gain < (1 - margin) * best;
    if (isFalling(scores, margin) || (mayWin && gain > chanceGain(limit))) return 'needed';
    const someWait = last.alpha > 0.1 * entry * Math.sqrt(best / inputs.moments.count);
    return someWait && gain > margin * best ? 'worth' : 'done';
  };
  const found = yield* goDown(inputs, grid, along, goingOn, meanError);
  if (!found.values) return found;
  const first = found.values.slice(0, grid.alphas.length);
  const [before, after] = [bestOf(first), bestOf(found.values)];
  const helped =
    grid.given === 'count'
      ? meanError(after) < (1 - margin) * meanError(before)
      : after.alpha <= first[first.length - 1].alpha;
  return helped ? found : { ...found, values: first, deepest: found.values[found.values.length - 1].alpha };
}

/** For a ridge, whose grid reaches every column from the start, but has no α at which the fit is flat. */
export function* searchBothWays(inputs: Inputs, grid: Grid, along: Along<Score>): Steps<Searched<Score>> {
  const found = yield* searchDownward(inputs, grid, along, Number.POSITIVE_INFINITY);
  let { values, accuracy } = found;
  if (!values || grid.given === 'list') return found;
  while (isFalling(values.toReversed(), marginOf(inputs, grid))) {
    const { alpha }: Score = values[0];
    const more: Walk<Score> = yield* along(spaced(alpha * 100, alpha, PER_DECADE + 1).subarray(0, -1));
    if (more.miss) return { accuracy: more.miss };
    [values, accuracy] = [[...more.values, ...values], worse(accuracy, more.accuracy)];
  }
  return { ...found, values, accuracy };
}
