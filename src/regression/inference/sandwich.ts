// Robust standard errors. In whitened coordinates a sandwich's bread is the identity, which leaves only its meat.

import { EPSILON_64, relative } from '../../base/numbers.js';
import { inTurn, ready, type Steps } from '../../base/steps.js';
import { combineRows, dot, dotRows, norm, rowOf, scaleInPlace } from '../../linalg/dense.js';
import type { Dataset } from '../../rows/dataset.js';
import type { AnyLinearModel } from '../model.js';
import { waldStatistic } from './covariance.js';
import type { Meat } from './meat.js';
import { targetScales } from './outputs.js';
import { leverageAt } from './per-row.js';
import type { Layout, Measured, Reader } from './second-pass.js';
import type { Uncertainty } from './summarize.js';
import type { RobustErrors } from './summary.js';
import type { Block, Sweep } from './sweep.js';

/** A leverage closer than this to 1 counts as 1. */
const LEAST_ROOM = 1e-7;
/** Passes go on until they resolve any standard error down to this share of what the others' noise would give. */
const SMALLEST_SOUGHT = 1e-3;

export interface Estimator {
  readonly errors: RobustErrors;
  /** The power of 1 − leverage that each squared residual is divided by. */
  readonly power: number;
  readonly lags?: number;
  meat(sweep: Sweep): Meat;
  /** The small-sample factor on the covariance. */
  correction(meat: Meat): number;
}

export interface SandwichPlan {
  readonly model: AnyLinearModel;
  readonly estimator: Estimator;
  readonly loadings: (Float64Array | null)[];
  /** The size of each target's residuals. */
  readonly yardsticks: Float64Array;
  readonly tolerance: number;
}

export class Sandwich implements Reader<Uncertainty[]> {
  private readonly meats: Meat[];
  /** Rows with a leverage of 1, such as the only one of a level. Their residual is 0 whatever their noise. */
  private readonly fitted: { row: number; coordinates: Float64Array }[] = [];
  /** Among the other rows. */
  private highestLeverage = 0;
  private data?: Dataset;

  constructor(
    private readonly plan: SandwichPlan,
    private readonly layout: Layout,
    private readonly sweep: Sweep,
  ) {
    this.meats = Array.from(plan.yardsticks, () => plan.estimator.meat(sweep));
  }

  start(data: Dataset): Steps<void> {
    this.data = data;
    return ready(undefined);
  }

  async add(block: Block): Promise<void> {
    const { sweep } = this;
    const factors = this.factorsOf(block);
    for (const [target, meat] of this.meats.entries()) {
      const scores = new Float64Array(block.rows);
      for (let row = 0, at = sweep.cols - sweep.trailing + target; row < block.rows; row++, at += sweep.cols)
        scores[row] = factors[row] * block.values[at];
      await meat.add(block, scores, this.data as Dataset);
    }
  }

  async finish(measured: Measured) {
    const { estimator } = this.plan;
    // The verdict that a leverage is 1 stands only if the error is far below the limit.
    const inDoubt = this.fitted.length > 0 && estimator.power > 0 && measured.error > LEAST_ROOM / 10;
    let error = inDoubt ? measured.error / LEAST_ROOM : 0;
    const result: Uncertainty[] = [];
    for (const [target, meat] of this.meats.entries()) {
      const matrix = scaleInPlace(await meat.finish(), estimator.correction(meat) / this.plan.model.count ** 2);
      const own = await this.sweep.job.run(this.uncertaintyOf(target, matrix, measured));
      error = Math.max(error, own.error);
      result.push(own.uncertainty);
    }
    return { result, error };
  }

  /** Each row's weight over that of an average row, times the estimator's allowance for the fit's pull on it. */
  private factorsOf(block: Block): Float64Array {
    const { sweep, fitted } = this;
    const { model, estimator } = this.plan;
    const { weightSum } = model.inference;
    const factors = new Float64Array(block.rows);
    for (let row = 0; row < block.rows; row++) {
      const leverage = leverageAt(sweep, block, row, weightSum);
      const weight = block.weights ? (block.weights[row] / weightSum) * model.count : 1;
      const room = 1 - leverage;
      if (room >= LEAST_ROOM) this.highestLeverage = Math.max(this.highestLeverage, leverage);
      // Leverages sum to the parameters, unless these are other rows, which a later check reports.
      else if (fitted.length < this.layout.parameters) {
        const [place, coordinates] = [block.places[row], new Float64Array(sweep.size)];
        sweep.addRow(block, row, 1, coordinates, 0);
        fitted.push({ row: this.data?.x.rowNumber?.(place) ?? place, coordinates });
      }
      if (estimator.power === 0) factors[row] = weight;
      else if (room >= LEAST_ROOM) factors[row] = weight / (estimator.power === 1 ? Math.sqrt(room) : room);
    }
    return factors;
  }

  /** For each term, a row with a leverage of 1 whose y moves its estimate, if there is one. */
  private *rowsBehind(directions: Float64Array): Steps<(number | undefined)[]> {
    const { fitted, sweep } = this;
    const { parameters, cols } = this.layout;
    if (fitted.length === 0) return [];
    const coordinates = new Float64Array(fitted.length * sweep.size);
    for (const [index, each] of fitted.entries()) coordinates.set(each.coordinates, index * sweep.size);
    const outputs = yield* sweep.toOutputs(coordinates);
    const lengths = fitted.map((_, index) => norm(rowOf(outputs, index, cols).subarray(0, parameters)));
    const pulls = yield* dotRows(directions, outputs, cols);
    return this.plan.loadings.map(
      (_, j) =>
        fitted.find((_, index) => Math.abs(pulls[j * fitted.length + index]) > LEAST_ROOM * lengths[index])?.row,
    );
  }

  /** The error that every standard error has, and the one that grows as a standard error is small for its noise. */
  private errorsOf(target: number, measured: Measured): { common: number; growing: number } {
    const { model, estimator, yardsticks } = this.plan;
    const { highestLeverage: leverage } = this;
    const { longestSum } = this.meats[target];
    const room = estimator.power ? 1 - leverage : 1;
    const drift = relative(measured.drift[target], yardsticks[target] * targetScales(model)[target]);
    // An error in the fit shows most in the row with most leverage, and adds up over rows that are summed.
    const pull = (leverage * Math.sqrt(model.count * leverage)) / room;
    const summed = longestSum > 1 ? Math.sqrt(model.count * Math.min(longestSum * leverage, 1)) : 1;
    return { common: Math.max(measured.error / room, drift * pull), growing: Math.max(measured.error, drift * summed) };
  }

  private *uncertaintyOf(target: number, meat: Float64Array, measured: Measured) {
    const { model, estimator, tolerance } = this.plan;
    const { parameters, targets, cols } = this.layout;
    const { clusters, longestSum } = this.meats[target];
    const loadings: (Float64Array | null)[] = [];
    // Unit length keeps the squares within range.
    const directions = new Float64Array(this.plan.loadings.length * cols);
    const scale = 1 / targetScales(model)[target];
    yield* inTurn(this.plan.loadings.length, cols * cols, (j) => {
      const given = this.plan.loadings[j];
      const row = given && measured.carry(given);
      const length = row ? norm(row) : 0;
      for (let k = 0; row && k < parameters; k++) directions[j * cols + k] = row[k] && row[k] / length;
      loadings.push(row);
    });
    const weighed = yield* combineRows(directions, meat, cols);
    const behind = yield* this.rowsBehind(directions);

    let trace = 0;
    for (let k = 0; k < parameters; k++) trace += meat[k * cols + k];
    const residual = parameters + target;
    const classical = measured.products[residual * cols + residual] / model.count;
    const typical = Math.sqrt(Math.max(trace / parameters, longestSum > 1 ? classical : 0));
    const rounding = (clusters ? 8 * EPSILON_64 : this.sweep.sumError) * (trace / parameters);
    const { common, growing } = this.errorsOf(target, measured);
    let [error, unresolved] = [common, false];
    const standardErrors = loadings.map((row, j) => {
      if (!row || (estimator.power > 0 && behind[j] !== undefined)) return null;
      const size = Math.sqrt(Math.max(dot(rowOf(directions, j, cols), rowOf(weighed, j, cols)), 0));
      if (typical === 0 || norm(row) === 0) return 0;
      const errorAt = (least: number) => Math.max((growing * typical) / least, rounding / least ** 2);
      error = Math.max(error, errorAt(Math.max(size, SMALLEST_SOUGHT * typical)));
      if (errorAt(size) <= tolerance) return size * norm(row) * scale;
      unresolved = true;
      return null;
    });

    const first = Number(model.hasIntercept);
    const rank = parameters - first;
    const lacksNoise = estimator.power > 0 && behind.some((row) => row !== undefined);
    const effects = measured.products.subarray((parameters + targets + target) * cols + first);
    const f = lacksNoise
      ? null
      : yield* waldStatistic(meat.subarray(first * cols + first), cols, rank, effects, typical);
    const uncertainty: Uncertainty = {
      errors: estimator.errors,
      standardErrors,
      f,
      clusters,
      lags: estimator.lags,
      covariance: { loadings, scale, meat: { data: meat, rows: cols, cols }, typical },
      notes: [
        ...this.notesOn(behind),
        ...(unresolved ? ['Terms whose robust errors are too near 0 to resolve have none.'] : []),
        ...(f === null && rank > 0 && !lacksNoise ? ['The robust covariance is singular, so there is no F test.'] : []),
      ],
    };
    return { uncertainty, error };
  }

  private notesOn(behind: readonly (number | undefined)[]): string[] {
    const { errors, power } = this.plan.estimator;
    const rows = [...new Set(behind.filter((row) => row !== undefined))].sort((a, b) => a - b);
    if (rows.length === 0) return [];
    const who = rows.length === 1 ? `Row ${rows[0]} has` : `Row ${rows[0]} and ${rows.length - 1} more have`;
    const outcome = power > 0 ? `have no ${errors} errors` : 'have errors that leave out that noise';
    return [`${who} a leverage of 1, as the only row of a level does. Terms that rest on such a row ${outcome}.`];
  }
}
