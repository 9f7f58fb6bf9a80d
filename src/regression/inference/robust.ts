// White's sandwich. In whitened coordinates its bread is the identity, which leaves the meat Σ (s·e)²·c·uuᵀ, where s
// is a row's share of the weight, e its residual, and c the estimator's allowance for the fit's pull on that row.

import { relative } from '../../base/numbers.js';
import { inTurn, ready, type Steps } from '../../base/steps.js';
import { cholesky } from '../../linalg/cholesky.js';
import { combineRows, dot, norm, rowOf } from '../../linalg/dense.js';
import { conditionOf, solveTransposed, toScaled } from '../../linalg/triangle.js';
import { asGiven } from '../../rows/as-given.js';
import { oneOf, type Rules } from '../../rows/options.js';
import type { AnyLinearModel, LinearModel, MultiLinearModel } from '../model.js';
import { DEFAULT_LEVEL, levelRule } from './distributions.js';
import { type FittedData, FittedRows, type SecondPassOptions, secondPassRules } from './fitted-rows.js';
import { targetScales } from './outputs.js';
import { leverageAt } from './per-row.js';
import { type Layout, type Measured, type Reader, secondPass } from './second-pass.js';
import { determinedLoadings, type SummaryOptions, summariesOf, type Uncertainty } from './summarize.js';
import type { RobustErrors, Summary } from './summary.js';
import type { Block, Sweep } from './sweep.js';
import { degreesOfFreedom, requireClassicalErrors, roundingSumOf, targetsOf } from './targets.js';
import { whiteningOf } from './whitening.js';

export interface RobustOptions extends SecondPassOptions, SummaryOptions {
  /** The estimator. The default is `'HC3'`. */
  errors?: RobustErrors;
}

const robustRules: Rules<RobustOptions> = {
  ...secondPassRules,
  errors: oneOf('HC0', 'HC1', 'HC2', 'HC3'),
  level: levelRule,
};

/** The power of 1 − leverage that each estimator divides by. */
const POWERS = { HC0: 0, HC1: 0, HC2: 1, HC3: 2 };
/** A leverage closer than this to 1 counts as 1. */
const LEAST_ROOM = 1e-7;
/** A standard error under this share of the largest that the meat allows is judged against that share. */
const ERROR_FLOOR = 1e-3;
/** A meat that is worse conditioned than this is singular, as when the rows of some level have no residual. */
const MEAT_CONDITION = 1e4;
/** Next to weights of about 1, one this small adds nothing. */
const NEGLIGIBLE = 1e-150;

class Sandwich implements Reader<Uncertainty[]> {
  /** One for each target, over all of v. */
  private readonly meats: Float64Array[];
  private highest = { leverage: 0, row: 0 };
  private firstRow = 0;
  private rowsSeen = 0;

  constructor(
    private readonly model: AnyLinearModel,
    private readonly errors: RobustErrors,
    private readonly loadings: (Float64Array | null)[],
    private readonly yardsticks: Float64Array,
    private readonly layout: Layout,
  ) {
    this.meats = Array.from(yardsticks, () => new Float64Array(layout.cols ** 2));
  }

  start({ rows }: { rows: number }): Steps<void> {
    this.firstRow = this.rowsSeen;
    this.rowsSeen += rows;
    return ready(undefined);
  }

  async add(block: Block, sweep: Sweep): Promise<void> {
    const { model, errors, layout } = this;
    const { count } = model;
    const allowances = this.allowancesOf(block);
    const factor = 1 / (count * (errors === 'HC1' ? degreesOfFreedom(model) : count));
    for (const [target, meat] of this.meats.entries()) {
      const weights = new Float64Array(block.rows);
      for (let row = 0, at = layout.parameters + target; row < block.rows; row++, at += layout.cols) {
        const weight = allowances[row] * block.values[at] * block.values[at];
        weights[row] = weight > NEGLIGIBLE ? weight : 0;
      }
      await sweep.addGram(block, weights, factor, meat);
    }
  }

  *finish(measured: Measured) {
    const { model, errors, highest } = this;
    const room = POWERS[errors] ? 1 - highest.leverage : 1;
    if (room < LEAST_ROOM) {
      const note = `Row ${highest.row} has a leverage of 1, so ${errors} errors do not exist. HC0 and HC1 errors do.`;
      const result = this.meats.map(() => ({ errors, standardErrors: [], f: null, notes: [note] }));
      // Only the verdict has to be right, and it stands if the error is far below the limit.
      return { result, error: measured.error < LEAST_ROOM / 10 ? measured.error : measured.error / LEAST_ROOM };
    }
    const scales = targetScales(model);
    // An error in the fit shows most in the residual of the row with most leverage.
    const pull = (highest.leverage * Math.sqrt(model.count * highest.leverage)) / room;
    let error = 0;
    const result: Uncertainty[] = [];
    for (const target of this.meats.keys()) {
      const { standardErrors, cancellation } = yield* this.standardErrorsOf(target, measured);
      const drift = relative(measured.drift[target], this.yardsticks[target] * scales[target]);
      error = Math.max(error, measured.error * Math.max(1 / room, cancellation), drift * Math.max(pull, cancellation));
      const f = yield* this.waldOf(target, measured);
      const singular = f === null && model.diagnostics.rank > 0;
      result.push({
        errors,
        standardErrors: standardErrors.map((value) => value && value / scales[target]),
        f,
        notes: singular ? ['The robust covariance is singular, so there is no F test.'] : [],
      });
    }
    return { result, error };
  }

  /** Each row's squared weight over that of an average row, times its c. */
  private allowancesOf(block: Block): Float64Array {
    const { layout, model } = this;
    const { weightSum } = model.inference;
    const power = POWERS[this.errors];
    const allowances = new Float64Array(block.rows);
    for (let row = 0; row < block.rows; row++) {
      const leverage = leverageAt(block, row, layout, weightSum);
      if (leverage > this.highest.leverage) this.highest = { leverage, row: this.firstRow + block.places[row] };
      const room = Math.max(1 - leverage, LEAST_ROOM);
      const weight = block.weights ? (block.weights[row] / weightSum) * model.count : 1;
      allowances[row] = (weight * weight) / (power === 0 ? 1 : power === 1 ? room : room * room);
    }
    return allowances;
  }

  /** `cancellation` is the most that one of them magnifies an error in u. */
  private *standardErrorsOf(target: number, { carry }: Measured) {
    const { parameters, cols } = this.layout;
    const meat = this.meats[target];
    const padded = new Float64Array(this.loadings.length * cols);
    yield* inTurn(this.loadings.length, cols * cols, (j) => {
      const loadings = this.loadings[j];
      // Unit length keeps the squares within range.
      const [row, length] = [loadings ? carry(loadings) : new Float64Array(0), loadings ? norm(loadings) : 0];
      for (let k = 0; k < row.length; k++) padded[j * cols + k] = row[k] && row[k] / length;
    });
    const weighed = yield* combineRows(padded, meat, cols);
    let [trace, cancellation] = [0, 1];
    for (let k = 0; k < parameters; k++) trace += meat[k * cols + k];
    const typical = Math.sqrt(trace / parameters);
    const standardErrors: (number | null)[] = this.loadings.map(() => null);
    yield* inTurn(standardErrors.length, cols, (j) => {
      const loadings = this.loadings[j];
      if (!loadings) return;
      const size = Math.sqrt(Math.max(dot(rowOf(padded, j, cols), rowOf(weighed, j, cols)), 0));
      if (typical > 0) cancellation = Math.max(cancellation, Math.min(typical / size, 1 / ERROR_FLOOR));
      standardErrors[j] = size * norm(loadings);
    });
    return { standardErrors, cancellation };
  }

  /** Wald's statistic for all the basis functions, over their number. */
  private *waldOf(target: number, { products }: Measured): Steps<number | null> {
    const { parameters, targets, cols } = this.layout;
    const first = Number(this.model.hasIntercept);
    const rank = parameters - first;
    const triangle = (yield* cholesky(this.meats[target].subarray(first * cols + first), cols, rank))?.triangle;
    if (rank === 0 || triangle?.kept.length !== rank) return null;
    const { deviation } = triangle;
    if ((yield* conditionOf(triangle)) * Math.max(...deviation) > MEAT_CONDITION * Math.min(...deviation)) return null;
    yield;
    const effects = toScaled(triangle, products, (parameters + targets + target) * cols + first);
    return norm(solveTransposed(triangle, effects)) ** 2 / rank;
  }
}

/**
 * A summary whose standard errors, tests and intervals allow each row a noise of its own. It reads the rows that the
 * model was fitted on, and fails with `DIFFERENT_DATA` on others.
 */
export function summarizeRobust(model: LinearModel, ...data: FittedData<RobustOptions>): Promise<Summary>;
export function summarizeRobust(model: MultiLinearModel, ...data: FittedData<RobustOptions>): Promise<Summary[]>;
export function summarizeRobust(
  model: AnyLinearModel,
  ...data: FittedData<RobustOptions>
): Promise<Summary | Summary[]>;
export function summarizeRobust(model: AnyLinearModel, ...args: unknown[]) {
  return asGiven(args, async (data) => {
    const rows = new FittedRows('summarizeRobust', model, data, robustRules);
    requireClassicalErrors('summarizeRobust', model);
    const { errors = 'HC3', level = DEFAULT_LEVEL } = rows.options;
    const whitening = await rows.job.run(whiteningOf(model));
    const loadings = await rows.job.run(determinedLoadings(model, whitening));
    const yardsticks = Float64Array.from(targetsOf(model), ({ residualSumOfSquares }, target) =>
      Math.sqrt(Math.max(residualSumOfSquares ?? 0, roundingSumOf(model, target)) / model.inference.weightSum),
    );
    const reader = (layout: Layout) => new Sandwich(model, errors, loadings, yardsticks, layout);
    const uncertainties = await secondPass(rows, { whitening, yardsticks, reader });
    if (rows.job.due) await rows.job.pause();
    return summariesOf(model, loadings, level, (_, target) => uncertainties[target]);
  });
}
