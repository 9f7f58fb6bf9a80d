// The rows that grouped fits were fitted on, given again, and handed to each group's second pass.

import { GramianError } from '../base/errors.js';
import { finish } from '../base/steps.js';
import {
  differentData,
  FittedRows,
  type OwnRows,
  type SecondPassOptions,
  secondPassRules,
} from '../regression/inference/fitted-rows.js';
import type { AnyLinearModel } from '../regression/model.js';
import { toColumns } from '../rows/columns.js';
import type { Dataset } from '../rows/dataset.js';
import { Labels } from '../rows/labels.js';
import { invalidOption, type Rules } from '../rows/options.js';
import { isStream, toTable } from '../rows/table.js';
import { anyModelOf, type KeyOptions, nans, scatterRows } from './keyed-rows.js';
import { type GroupKey, groupByRule, identityOf, showKey } from './keys.js';
import type { GroupedFits } from './model.js';
import { keysFor } from './options.js';
import type { residualsInOrder } from './residuals.js';
import { SortedRows } from './sorted-rows.js';
import { visitGroups } from './visits.js';

type Fits = GroupedFits<AnyLinearModel>;

/** Coded afresh, so that a group's cost does not grow with the clusters of the others. */
function clustersAt(labels: NonNullable<Dataset['labels']>, places: Uint32Array): Dataset['labels'] {
  const code = new Float64Array(1);
  const own = Array.from(places, (row) => {
    labels.copyRows(row, 1, code, 0);
    return labels.source.list[code[0]];
  });
  const source = new Labels('clusters', own);
  return { ...toTable('labels', finish(source.encode(undefined, own.length))), source };
}

export class GroupedRows<Options extends SecondPassOptions> {
  private constructor(
    readonly all: FittedRows<Options>,
    private readonly fits: Fits,
    private readonly keys: readonly GroupKey[],
    readonly data: Dataset,
    readonly codes: Int32Array,
  ) {}

  /** Fails unless the rows have the fit's keys, and no others. */
  static async read<Options extends SecondPassOptions>(
    caller: string,
    fits: Fits,
    args: readonly unknown[],
    rules: Rules<Options>,
  ) {
    const keyRules = { ...rules, groupBy: groupByRule } as Rules<Options & KeyOptions>;
    const all = new FittedRows(caller, anyModelOf(fits), args, keyRules);
    if (isStream(args[0]))
      throw new GramianError(
        'STREAM',
        `${caller} needs the rows of grouped fits in memory. readTable reads a file whole.`,
      );
    const { groupBy = fits.groupBy, missing } = all.options;
    if (groupBy === undefined) throw invalidOption(caller, 'groupBy', groupByRule[0], groupBy);
    const keys = keysFor({ groupBy, missing });
    const data = await all.whole();
    const codes = await all.job.run(keys.encode(toColumns(args[0]), data.rows));

    const unseen = new Map([...fits.groups, ...fits.failures].map(({ key }) => [identityOf(key), key]));
    const stranger = keys.list.find((key) => !unseen.delete(identityOf(key)));
    if (stranger !== undefined) throw differentData(caller, `group ${showKey(stranger)} was not in the fit`);
    const lacking = [...unseen.values()].find((key) => fits.has(key));
    if (lacking !== undefined) throw differentData(caller, `no row is of group ${showKey(lacking)}`);
    return new GroupedRows<Options>(all, fits, keys.list, data, codes);
  }

  /** By code. */
  get models(): (AnyLinearModel | undefined)[] {
    return this.keys.map((key) => (this.fits.has(key) ? this.fits.get(key) : undefined));
  }

  /**
   * Calls `use` for each group that has a model, with the places of its rows among all. It passes over those whose
   * `errors`, by code, are within the tolerance already.
   */
  async each(
    use: (rows: OwnRows<Options>, key: GroupKey, places: Uint32Array) => Promise<void>,
    errors: readonly number[] = [],
  ): Promise<void> {
    const { fits, keys, codes } = this;
    const { caller, job } = this.all;
    const { labels } = this.data;
    const quiet = job.quiet();
    const settled = errors.filter((error) => error <= job.tolerance);
    const waiting = settled.length < keys.length ? codes : codes.subarray(0, 0);
    const sorted = await job.run(SortedRows.of(this.data, waiting, keys.length));
    const visit = async (code: number, options: Options) => {
      if (errors[code] <= job.tolerance) return;
      const [key, places] = [keys[code], sorted.rowsOf(code)];
      if (!fits.has(key)) return;
      const data = { ...(await job.run(sorted.dataOf(code))), labels: labels && clustersAt(labels, places) };
      const each: OwnRows['each'] = (read) => read(data, data.rows);
      await use({ caller, model: fits.get(key), options, job: quiet, each }, key, places).catch((error) => {
        if (!(error instanceof GramianError)) throw error;
        throw new GramianError(error.code, `In group ${showKey(key)}: ${error.message}`, { ...error });
      });
    };
    return visitGroups(sorted, this.all.options, job, visit, settled);
  }
}

/** `cols` values for each row, from its own group's model. The rows of a group that failed have NaN. */
export async function perRowByKey(
  caller: string,
  fits: Fits,
  args: readonly unknown[],
  cols: number,
  valuesOf: (rows: OwnRows) => Promise<Float64Array>,
  inOrder?: typeof residualsInOrder,
): Promise<Float64Array> {
  const rows = await GroupedRows.read(caller, fits, args, secondPassRules);
  const values = await rows.all.job.run(nans(rows.data.rows * cols));
  const errors = inOrder && (await rows.all.job.run(inOrder(rows.models, rows.data, rows.codes, values)));
  await rows.each(async (own, _, places) => scatterRows(await valuesOf(own), places, cols, values), errors);
  return values;
}
