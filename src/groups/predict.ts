import { evaluateMap, predictRules } from '../apply/linear-map.js';
import { plainDesign } from '../backend/design.js';
import type { Precision } from '../backend/diagnostics.js';
import { floats } from '../base/floats.js';
import { finish } from '../base/steps.js';
import { Job } from '../job/job.js';
import type { AnyLinearModel } from '../regression/model.js';
import { cpuRoute, Route } from '../routing/route.js';
import { toDataset } from '../rows/dataset.js';
import type { Matrix } from '../rows/matrix.js';
import { spreadOver } from '../rows/new-rows.js';
import { checkOptions } from '../rows/options.js';
import {
  anyModelOf,
  type KeyedRows,
  nans,
  type PredictGroupsOptions,
  readKeyedRows,
  requiredOptions,
  scatterRows,
  unknownRowsOf,
} from './keyed-rows.js';
import { groupByRule } from './keys.js';
import type { GroupedFits } from './model.js';
import { predictInOrder } from './predict-in-order.js';
import { SortedRows } from './sorted-rows.js';

const rules = { groupBy: groupByRule, ...predictRules };

/** One group at a time, as its own model would. */
async function predictEach(keyed: KeyedRows, options: PredictGroupsOptions, job: Job, values: Float64Array) {
  const {
    rows: { x },
    codes,
    keys,
    models,
  } = keyed;
  const sorted = await job.run(SortedRows.of(finish(toDataset({ x }, 'refuse')), codes, keys.length));
  let worst = { precision: 'f64' as Precision, error: 0 };
  const [onCpu, quiet] = [new Route(), job.quiet()];
  for (const [code, model] of models.entries()) {
    const rows = sorted.rowsOf(code);
    if (!model || rows.length === 0) continue;
    const map = model.predictor;
    const targets = map.offset.length;
    const found = floats(rows.length * targets);
    const design = plainDesign(await job.run(sorted.dataOf(code)), map.basis);
    const own = await evaluateMap('predict', map, design, onCpu, quiet, found);
    if (own.error > worst.error) worst = own;
    for (const row of unknownRowsOf(keys[code], model, design.data.x, options))
      found.fill(Number.NaN, row * targets, (row + 1) * targets);
    scatterRows(found, rows, targets, values);
    if (!job.due) continue;
    job.reportRows(sorted.starts[code + 1], x.rows);
    await job.pause();
  }
  return worst;
}

export async function predictByKey(
  fits: GroupedFits<AnyLinearModel>,
  input: unknown,
  options: PredictGroupsOptions,
): Promise<Float64Array | Matrix<Float64Array>> {
  checkOptions('predict', options, rules, requiredOptions(fits));
  const job = new Job(options);
  const keyed = await job.run(readKeyedRows('predict', fits, input, options));
  const { rows, codes, models } = keyed;
  const { x, total } = rows;
  const any = anyModelOf(fits);
  const targets = any.predictor.offset.length;
  const values = await job.run(nans(total * targets));
  const plain = any.basis.kind === 'identity' && !any.predictor.schema?.some(({ levels }) => levels);
  const maps = models.map((model) => model?.predictor);
  let worst = { precision: 'f64' as Precision, error: Number.POSITIVE_INFINITY };
  if (plain) worst.error = await job.run(predictInOrder(maps, x, codes, values.subarray(0, x.rows * targets)));
  if (worst.error > job.tolerance) worst = await predictEach(keyed, options, job, values);
  await job.run(spreadOver(rows, values, targets));
  job.reportRows(total, total);

  const route = await cpuRoute(options, 'one product a row costs less than uploading the row');
  options.onDiagnostics?.(route.diagnostics(worst.precision, worst.error));
  return typeof any.intercept === 'number' ? values : { data: values, rows: total, cols: targets };
}
