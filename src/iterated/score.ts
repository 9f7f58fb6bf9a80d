import { GramianError } from '../base/errors.js';
import { type ScoreOptions, scoreRules } from '../regression/inference/score.js';
import { asGiven } from '../rows/as-given.js';
import { noRowsError } from '../rows/dataset.js';
import { DISTRIBUTIONS } from './families.js';
import { GlmRows } from './given-rows.js';
import type { AnyGlmModel } from './model.js';
import { likeliest, type OffsetOptions } from './predict.js';
import type { Predicted } from './responses.js';

export interface GlmScoreOptions extends ScoreOptions, OffsetOptions {}

export interface GlmScore {
  /** Rows with a positive weight. */
  readonly count: number;
  /** Their weighted sum. */
  readonly deviance: number;
  /** The same over the sum of the weights. For classes it is twice the log loss. */
  readonly meanDeviance: number;
  /** For a binomial or multinomial model: the weighted share of the outcomes that `classify` gets right. */
  readonly accuracy?: number;
}

/** The weight of some rows, their deviance, and the weight of those that are classified rightly. */
function sumsOf({ family, classes = [] }: AnyGlmModel, block: Predicted): number[] {
  const { rows, y, cols, weights, values, stride, first } = block;
  let [weight, deviance, right] = [0, 0, 0];
  for (let row = 0, at = first; row < rows; row++, at += stride) {
    const [own, target] = [weights?.[row] ?? 1, y[row * cols]];
    weight += own;
    if (family === 'multinomial') {
      const best = likeliest(values, at, classes.length);
      let others = 0;
      for (let k = 0; k < classes.length; k++) if (k !== best) others += Math.exp(values[at + k] - values[at + best]);
      deviance += 2 * own * (Math.log1p(others) + (values[at + best] - values[at + target]));
      if (best === target) right += own;
    } else {
      const eta = values[at] + (cols > 1 ? y[2 * row + 1] : 0);
      deviance += own * Math.max(DISTRIBUTIONS[family].deviance(target, eta), 0);
      right += own * (eta > 0 ? target : 1 - target);
    }
  }
  return [weight, deviance, right];
}

export function scoreGlm(model: AnyGlmModel, args: readonly unknown[]): Promise<GlmScore> {
  return asGiven(args, async (given) => {
    const rows = new GlmRows<GlmScoreOptions>('score', model, given, scoreRules);
    let [count, done, totals] = [0, 0, [0, 0, 0]];
    let empty = new GramianError('NO_ROWS', 'x has no rows.');
    await rows.each(async (data, total) => {
      await rows.predict(data, (block) => {
        count += block.rows;
        totals = sumsOf(model, block).map((sum, k) => sum + totals[k]);
      });
      if (count === 0) empty = noRowsError(data);
      done += data.rows;
      rows.job.reportRows(done, total);
    });
    const { sweep } = rows.predictions;
    if (count === 0 || !sweep) throw empty;
    const [weight, deviance, right] = totals;
    if (!Number.isFinite(deviance))
      throw new GramianError('OUT_OF_RANGE', 'The deviance overflows float64: these rows lie too far from the fit.');
    rows.options.onDiagnostics?.(sweep.diagnostics(1, sweep.error));
    const hasClasses = model.family === 'binomial' || model.family === 'multinomial';
    return { count, deviance, meanDeviance: deviance / weight, ...(hasClasses && { accuracy: right / weight }) };
  });
}
