import { GramianError } from '../base/errors.js';
import { type RobustOptions, robustRules, robustSummaryOf } from '../regression/inference/robust.js';
import { type SummaryOptions, summaryOf } from '../regression/inference/summarize.js';
import type { Summary } from '../regression/inference/summary.js';
import { requireLeastSquares } from '../regression/inference/targets.js';
import type { AnyLinearModel } from '../regression/model.js';
import { type GroupKey, identityOf } from './keys.js';
import { failureOf, type GroupedFits, type GroupFailure } from './model.js';
import { GroupedRows } from './own-rows.js';

/** Every key of the fit is in one of the two lists. */
export interface GroupSummaries<Each = Summary> {
  /** In the order of the fit's groups. */
  readonly groups: { readonly key: GroupKey; readonly summary: Each }[];
  /** The fit's failures, and then the groups that are too small for the estimator. */
  readonly failures: GroupFailure[];
}

type Fits = GroupedFits<AnyLinearModel>;
type Summaries = GroupSummaries<Summary | Summary[]>;

export function summariesByKey({ groups, failures }: Fits, options: SummaryOptions): Summaries {
  return {
    groups: groups.map(({ key, model }) => ({ key, summary: summaryOf(model, options) })),
    failures: [...failures],
  };
}

/** Too few rows, clusters or digits are one group's fault. Any other would fail every group, or means wrong data. */
function isOwnFault(error: unknown, options: RobustOptions): error is GramianError {
  if (!(error instanceof GramianError)) return false;
  const { code, option } = error;
  if (code === 'INVALID_OPTION') return (option === 'lags' || option === 'clusters') && options[option] !== undefined;
  return code === 'UNSUPPORTED' || code === 'ACCURACY';
}

export async function robustSummariesByKey(fits: Fits, args: readonly unknown[]): Promise<Summaries> {
  const rows = await GroupedRows.read('summarizeRobust', fits, args, robustRules);
  requireLeastSquares(rows.all.caller, rows.all.model);
  const [found, failures] = [new Map<unknown, Summary | Summary[]>(), [...fits.failures]];
  await rows.each(async (own, key) => {
    try {
      found.set(identityOf(key), await robustSummaryOf(own));
    } catch (error) {
      if (!isOwnFault(error, own.options)) throw error;
      failures.push(failureOf(key, error));
    }
  });
  const groups = fits.groups.flatMap(({ key }) => {
    const summary = found.get(identityOf(key));
    return summary ? [{ key, summary }] : [];
  });
  return { groups, failures };
}
