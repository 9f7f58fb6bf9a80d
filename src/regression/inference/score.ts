// How well a model predicts any rows.

import type { ApplyOptions } from '../../apply/linear-map.js';
import { GramianError } from '../../base/errors.js';
import { EPSILON_64 } from '../../base/numbers.js';
import { DEFAULT_TOLERANCE, type FitOptions } from '../../job/options.js';
import { asGiven } from '../../rows/as-given.js';
import type { Dataset } from '../../rows/dataset.js';
import { newRowRules } from '../../rows/new-rows.js';
import type { Rules } from '../../rows/options.js';
import type { Table } from '../../rows/table.js';
import type { AnyLinearModel } from '../model.js';
import { FittedRows, secondPassRules } from './fitted-rows.js';
import { sweepFor } from './level-sweep.js';
import { mapOf, residualOutputs, targetScales } from './outputs.js';
import type { Block, Sweep } from './sweep.js';
import { targetsOf } from './targets.js';

export interface ScoreOptions extends ApplyOptions, Pick<FitOptions, 'weights' | 'missing'> {
  /** Whether a level that the fitted rows never had is an error, the default, or counts as a missing value. */
  unknown?: 'error' | 'nan';
}

/** Of one target. Means are weighted. */
export interface Score {
  /** Rows with a positive weight. */
  readonly count: number;
  /** 1 less the mean squared error over the variance of y in these rows. It can be negative, and is null if y is constant. */
  readonly r2: number | null;
  readonly rmse: number;
  readonly mae: number;
}

const CALLER = 'score';
export const scoreRules: Rules<ScoreOptions> = { ...secondPassRules, unknown: newRowRules.unknown };

/** Weighted means of one target over some rows. Those of y are about `origin`, its first value, and all are scaled. */
class Means {
  count = 0;
  weight = 0;
  origin = 0;
  y = 0;
  variance = 0;
  squared = 0;
  absolute = 0;

  static of({ rows, weights }: Block, yAt: (row: number) => number, errorAt: (row: number) => number): Means {
    const means = Object.assign(new Means(), { count: rows, origin: yAt(0) });
    for (let row = 0; row < rows; row++) means.weight += weights ? weights[row] : 1;
    const shareOf = (row: number) => (weights ? weights[row] : 1) / means.weight;
    for (let row = 0; row < rows; row++) means.y += shareOf(row) * (yAt(row) - means.origin);
    for (let row = 0; row < rows; row++) {
      const [share, error] = [shareOf(row), errorAt(row)];
      means.variance += share * (yAt(row) - means.origin - means.y) ** 2;
      means.squared += share * error * error;
      means.absolute += share * Math.abs(error);
    }
    return means;
  }

  add(other: Means): void {
    if (other.count === 0) return;
    if (this.count === 0) this.origin = other.origin;
    const weight = this.weight + other.weight;
    const [own, share] = [this.weight / weight, other.weight / weight];
    const distance = other.origin - this.origin + (other.y - this.y);
    this.variance = own * this.variance + share * other.variance + own * share * distance ** 2;
    this.squared = own * this.squared + share * other.squared;
    this.absolute = own * this.absolute + share * other.absolute;
    this.y += share * distance;
    [this.count, this.weight] = [this.count + other.count, weight];
  }
}

async function measure(model: AnyLinearModel, sweep: Sweep, data: Dataset): Promise<Means[]> {
  const scales = targetScales(model);
  const totals = Array.from(scales, () => new Means());
  await sweep.read(data, undefined, (block) => {
    const { rows, places, values } = block;
    const [cols, first, targets] = [sweep.cols, sweep.cols - sweep.trailing, scales.length];
    const y = new Float64Array((places[rows - 1] + 1 - places[0]) * targets);
    (data.y as Table).copyRows(places[0], y.length / targets, y, 0);
    for (const [target, total] of totals.entries()) {
      const yAt = (row: number) => y[(places[row] - places[0]) * targets + target] * scales[target];
      total.add(Means.of(block, yAt, (row) => values[row * cols + first + target]));
    }
  });
  return totals;
}

async function scoresOf(rows: FittedRows<ScoreOptions>): Promise<Score[]> {
  const { model, options, job } = rows;
  const { tolerance = DEFAULT_TOLERANCE } = options;
  const { offset, yardstick } = model.predictor;
  const scales = targetScales(model);
  const roundings = offset.map((mean, target) => EPSILON_64 * (Math.abs(mean) + yardstick[target]) || 1);
  const totals = Array.from(scales, () => new Means());
  // The errors are measured against their own size, for which the fit's is the first guess.
  let sizes = Float64Array.from(targetsOf(model), ({ residualSumOfSquares }, target) =>
    Math.max(Math.sqrt((residualSumOfSquares ?? 0) / model.inference.weightSum) / 8, roundings[target]),
  );
  let sweep: Sweep | undefined;
  let [done, passes, worst] = [0, 1, 0];
  await rows.each(async (data, total) => {
    for (let pass = 1; ; pass++) {
      const map = await job.run(mapOf(model, residualOutputs(model, sizes).slice(0, scales.length)));
      const plan = { caller: CALLER, map, leading: 0 };
      const quiet = { ...options, onProgress: undefined };
      sweep = await job.run(sweepFor(plan, data.x, quiet, sweep?.route));
      const found = await measure(model, sweep, data);
      const least = sizes.map((size, target) =>
        found[target].count > 0 ? Math.max(found[target].absolute / scales[target], roundings[target]) : size,
      );
      const error = sweep.error * Math.max(...sizes.map((size, target) => size / least[target]));
      if (error <= tolerance) {
        for (const [target, means] of found.entries()) totals[target].add(means);
        [passes, worst] = [Math.max(passes, pass), Math.max(worst, error)];
        break;
      }
      sizes = least.map((size, target) => Math.max(Math.min(size, sizes[target]) / 8, roundings[target]));
    }
    done += data.rows;
    job.reportRows(done, total);
  });
  if (!sweep || totals[0].count === 0) {
    const cause = done === 0 ? 'x has no rows' : 'No rows are left: each has a missing value or a zero weight';
    throw new GramianError('NO_ROWS', `${cause}.`);
  }
  if (!totals.every(({ squared, variance }) => Number.isFinite(squared + variance)))
    throw new GramianError('OUT_OF_RANGE', 'The squared errors overflow float64: these rows lie too far from the fit.');
  options.onDiagnostics?.((sweep as Sweep).diagnostics(passes, worst));
  return totals.map(({ count, variance, squared, absolute }, target) => ({
    count,
    r2: variance > 0 ? 1 - squared / variance : null,
    rmse: Math.sqrt(squared) / scales[target],
    mae: absolute / scales[target],
  }));
}

export function scoreLinear(model: AnyLinearModel, args: readonly unknown[]): Promise<Score | Score[]> {
  return asGiven(args, async (data) => {
    const scores = await scoresOf(new FittedRows(CALLER, model, data, scoreRules, 'any rows'));
    return typeof model.intercept === 'number' ? scores[0] : scores;
  });
}
