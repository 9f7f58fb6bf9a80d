import { evaluateMap, type PredictOptions, predictRules, readMapInputs } from '../apply/linear-map.js';
import { plainDesign } from '../backend/design.js';
import type { Precision } from '../backend/diagnostics.js';
import { GramianError, showValue } from '../base/errors.js';
import { floats } from '../base/floats.js';
import { finish, inStretches } from '../base/steps.js';
import { Job } from '../job/job.js';
import type { LinearModel, MultiLinearModel } from '../regression/model.js';
import { cpuRoute, Route } from '../routing/route.js';
import { toColumns } from '../rows/columns.js';
import { toDataset } from '../rows/dataset.js';
import type { Matrix } from '../rows/matrix.js';
import { spreadOver } from '../rows/new-rows.js';
import { checkOptions } from '../rows/options.js';
import { namedCell } from '../rows/table.js';
import { rowsWithAbsentLevels } from './absent-levels.js';
import { type GroupBy, groupByRule, identityOf, Keys, showKey } from './keys.js';
import type { GroupedFits } from './model.js';
import { predictInOrder } from './predict-in-order.js';
import { SortedRows } from './sorted-rows.js';

export interface PredictGroupsOptions extends PredictOptions {
  /** The column of keys, or one key a row. The default is the column that the fit had. */
  groupBy?: GroupBy;
  /** Whether a row whose key has no model, or whose level its group never had, is an error, the default, or gets NaN. */
  unknown?: 'error' | 'nan';
}

const rules = { groupBy: groupByRule, ...predictRules };
const ADVICE = "Remove that row or pass { unknown: 'nan' }";

type Model = LinearModel | MultiLinearModel;

/** One group at a time, as its own model would. `models` is by code. */
async function predictEach(
  models: readonly (Model | undefined)[],
  keys: Keys,
  sorted: SortedRows,
  unknown: PredictGroupsOptions['unknown'],
  job: Job,
  values: Float64Array,
) {
  let worst = { precision: 'f64' as Precision, error: 0 };
  const [onCpu, quiet] = [new Route(), job.quiet()];
  let done = 0;
  for (const [code, key] of keys.list.entries()) {
    const rows = sorted.rowsOf(code);
    done += rows.length;
    const model = models[code];
    if (!model || rows.length === 0) continue;
    const map = model.predictor;
    const targets = map.offset.length;
    const found = floats(rows.length * targets);
    const design = plainDesign(await job.run(sorted.dataOf(code)), map.basis);
    const own = await evaluateMap('predict', map, design, onCpu, quiet, found);
    if (own.error > worst.error) worst = own;
    for (const absent of rowsWithAbsentLevels(model, design.data.x)) {
      found.fill(Number.NaN, absent.row * targets, (absent.row + 1) * targets);
      if (unknown === 'nan') continue;
      const row = design.data.x.rowNumber?.(absent.row) ?? rows[absent.row];
      const message = `${namedCell(absent.column, row)} is ${showValue(absent.level)}, which group ${showKey(key)} never had.`;
      throw new GramianError('UNSEEN_LEVEL', `${message} ${ADVICE}.`, { row });
    }
    for (let i = 0; i < rows.length; i++) {
      for (let t = 0; t < targets; t++) values[rows[i] * targets + t] = found[i * targets + t];
    }
    if (!job.due) continue;
    job.reportRows(done, sorted.data.rows);
    await job.pause();
  }
  return worst;
}

export async function predictByKey(
  fits: GroupedFits<Model>,
  input: unknown,
  given: PredictGroupsOptions,
): Promise<Float64Array | Matrix<Float64Array>> {
  checkOptions('predict', given, rules, fits.groupBy === undefined ? ['groupBy'] : []);
  const { groupBy = fits.groupBy as GroupBy, unknown = 'error', onDiagnostics, ...options } = given;
  const job = new Job(options);
  const any = fits.groups[0]?.model ?? fits.get(fits.failures[0].key);
  // Which levels a row may have depends on its group.
  const schema = any.predictor.schema?.map((column) => ({ ...column, absent: undefined }));
  const rows = await job.run(readMapInputs('predict', { ...any.predictor, schema }, input, given));
  const { x, total, places } = rows;
  const targets = any.predictor.offset.length;
  const mayLackKeys = unknown === 'nan' || given.missing === 'nan';
  const keys = new Keys(groupBy, mayLackKeys ? undefined : "Remove that row or pass { missing: 'nan' }");
  const allCodes = total > 0 ? await job.run(keys.encode(toColumns(input), total)) : new Int32Array(0);
  const codes = places?.map((row) => allCodes[row]) ?? allCodes;
  const stranger = unknown === 'error' ? keys.list.findIndex((key) => !fits.has(key)) : -1;
  if (stranger >= 0) {
    const [key, row] = [keys.list[stranger], allCodes.indexOf(stranger)];
    const cause = fits.failures.some((each) => identityOf(each.key) === identityOf(key))
      ? 'could not be fitted'
      : 'was not in the fitted data';
    throw new GramianError('UNSEEN_LEVEL', `Row ${row} is of group ${showKey(key)}, which ${cause}. ${ADVICE}.`, {
      row,
    });
  }

  const values = new Float64Array(total * targets);
  await job.run(inStretches(values.length, (start, end) => values.fill(Number.NaN, start, end)));
  const models = keys.list.map((key) => (fits.has(key) ? fits.get(key) : undefined));
  const plain = any.basis.kind === 'identity' && !any.predictor.schema?.some(({ levels }) => levels);
  const maps = models.map((model) => model?.predictor);
  let worst = { precision: 'f64' as Precision, error: Number.POSITIVE_INFINITY };
  if (plain) worst.error = await job.run(predictInOrder(maps, x, codes, values.subarray(0, x.rows * targets)));
  if (worst.error > job.tolerance) {
    const sorted = await job.run(SortedRows.of(finish(toDataset({ x }, 'refuse')), codes, keys.list.length));
    worst = await predictEach(models, keys, sorted, unknown, job, values);
  }
  await job.run(spreadOver(rows, values, targets));
  job.reportRows(total, total);

  const route = await cpuRoute(options, 'one product a row costs less than uploading the row');
  onDiagnostics?.(route.diagnostics(worst.precision, worst.error));
  return typeof any.intercept === 'number' ? values : { data: values, rows: total, cols: targets };
}
