// Rows that are given to a fitted GLM with their targets: to score it, or for its robust errors.

import { LEAST_WEIGHT, REACH } from '../backend/link.js';
import { GramianError } from '../base/errors.js';
import { clamp } from '../base/numbers.js';
import { FittedRows, type SecondPassOptions } from '../regression/inference/fitted-rows.js';
import { joined, residualsOf } from '../regression/inference/per-row.js';
import type { LinearModel } from '../regression/model.js';
import { Classes } from '../rows/classes.js';
import { type Dataset, toDataset } from '../rows/dataset.js';
import type { Rules } from '../rows/options.js';
import { toTable } from '../rows/table.js';
import { checkOffsets, DISTRIBUTIONS, faultAt } from './families.js';
import type { AnyGlmModel, GlmModel } from './model.js';
import { type OffsetOptions, offsetFor, offsetRule } from './predict.js';
import { type Predicted, Predictions } from './responses.js';

/** Reads classes as their places among the model's, and offsets as the second column of y. */
export class GlmRows<Options extends SecondPassOptions & OffsetOptions> extends FittedRows<Options> {
  readonly predictions: Predictions;

  constructor(
    caller: string,
    readonly glm: AnyGlmModel,
    args: readonly unknown[],
    rules: Omit<Rules<Options>, 'offset'>,
    own?: LinearModel,
  ) {
    const { family, classes, linearPredictor, targetNames } = glm;
    // Proportions may stand for the classes 0 and 1.
    const hasLabels = classes && (family === 'multinomial' || classes[0] !== 0 || classes[1] !== 1);
    const reading = (options: Options) => ({
      offset: offsetFor(caller, glm, options),
      ...(hasLabels && { classes: new Classes(false, classes) }),
    });
    const model = own ?? ({ predictor: linearPredictor, targetNames } as LinearModel);
    super(
      caller,
      model,
      args,
      { ...rules, offset: offsetRule } as Rules<Options>,
      own ? 'its own rows' : 'any rows',
      reading,
    );
    // A residual is a difference of η and y, so η needs digits to spare.
    const { backend, device, threads, signal, tolerance } = this.options;
    const finer = Math.max((tolerance ?? 1e-6) / 100, 1e-14);
    this.predictions = new Predictions(
      caller,
      linearPredictor,
      { backend, device, threads, signal, tolerance: finer },
      this.job,
    );
  }

  protected override targetColumns(): number {
    return this.reading.offset === undefined ? 1 : 2;
  }

  /** Hands over blocks of the rows that count, whose targets are in range. */
  predict(data: Dataset, use: (block: Predicted) => void): Promise<void> {
    const { family } = this.glm;
    const refusals = this.reading.classes?.refusals ?? [];
    return this.predictions.read(data, (block) => {
      checkOffsets(block, data);
      for (let at = 0; refusals.length > 0 && at < block.rows * block.cols; at += block.cols)
        if (refusals[block.y[at]]) throw refusals[block.y[at]];
      for (let at = 0; family !== 'multinomial' && at < block.rows * block.cols; at += block.cols)
        if (!DISTRIBUTIONS[family].allows(block.y[at]))
          throw faultAt(data, 0, block.y[at], DISTRIBUTIONS[family].range);
      use(block);
    });
  }
}

/** The model's own rows as those of its last least-squares problem, whose robust errors are the model's. */
export class WorkingRows<Options extends SecondPassOptions & OffsetOptions> extends GlmRows<Options> {
  /** Of each dataset of the latest reading: y less its mean, or NaN for a row that does not count. */
  private errors?: Float64Array[];

  /** The two kinds of `information` differ only for gamma. */
  constructor(
    caller: string,
    glm: GlmModel,
    args: readonly unknown[],
    rules: Omit<Rules<Options>, 'offset'>,
    private readonly information: 'observed' | 'expected' = 'observed',
  ) {
    const working = (information === 'observed' && glm.observed) || workingOf(caller, glm);
    // That problem's weights came from the iterate before, so its sums differ from these by more than its error.
    const errorEstimate = Math.max(100 * working.diagnostics.errorEstimate, 1e-8);
    super(caller, glm, args, rules, {
      ...working,
      diagnostics: { ...working.diagnostics, errorEstimate },
    } as LinearModel);
  }

  override each(use: (data: Dataset, total?: number) => Promise<void>): Promise<void> {
    const { mean, weight, pull } = DISTRIBUTIONS[(this.glm as GlmModel).family];
    const isExpected = this.information === 'expected';
    this.errors &&= [];
    return super.each(async (data, total) => {
      const [targets, weights] = [new Float64Array(data.rows), new Float64Array(data.rows)];
      const errors = this.errors && new Float64Array(data.rows).fill(Number.NaN);
      if (errors) this.errors?.push(errors);
      await this.predict(data, ({ rows, y, cols, weights: own, values, stride, first, places }) => {
        for (let row = 0; row < rows; row++) {
          const [target, predictor] = [y[row * cols], values[row * stride + first]];
          const eta = predictor + (cols > 1 ? y[2 * row + 1] : 0);
          const held = this.glm.family === 'gamma' ? eta : clamp(eta, -REACH, REACH);
          const curvature = Math.max(
            weight(isExpected ? mean(held) : target, held),
            LEAST_WEIGHT * Math.abs(pull(target, held)),
          );
          if (errors) errors[places[row]] = target - mean(eta);
          targets[places[row]] = predictor + pull(target, held) / curvature;
          weights[places[row]] = curvature * (own?.[row] ?? 1);
        }
      });
      const tables = { ...data, y: toTable('y', targets), weights: toTable('weights', weights) };
      return use(await this.job.run(toDataset(tables, data.missing)), total);
    });
  }

  /** The working problem's own residuals are not wanted, but finding them checks that these are the model's rows. */
  async residuals(): Promise<Float64Array> {
    this.errors = [];
    await residualsOf(this);
    return this.job.run(joined(this.errors));
  }
}

export function workingOf(caller: string, { working }: AnyGlmModel): LinearModel {
  if (working) return working;
  const remedy = "Fit two classes at a time with { family: 'binomial' }";
  throw new GramianError('UNSUPPORTED', `${caller} does not apply to a multinomial model. ${remedy}.`);
}
