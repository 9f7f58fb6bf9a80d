import { fitLinear, join, type LinearModel, polynomial, save, summarize } from 'gramian';
import { rangeOf, type Series, toCloud } from '../../data/cloud.ts';
import type { Context } from '../../work/context.ts';
import { type FileRequest, fitTable, plottedBatches } from '../rows.ts';

/** The columns of the polynomial. The square of an indicator is the indicator, and a vector has too many products. */
const raisedColumns = ({ features, unraised, degree }: FileRequest) =>
  degree > 1 ? features.filter((name) => !unraised.includes(name)) : [];

async function plotsOf(model: LinearModel, request: FileRequest, context: Context) {
  const observed: Series[] = [];
  for await (const batch of plottedBatches(request, [request.target, ...request.features], context))
    observed.push({
      x: await model.predict(batch, { signal: context.signal }),
      y: batch[request.target] as Float64Array,
    });
  // Cells this large keep a lone outlier visible.
  const grid = { x: rangeOf(observed.map(({ x }) => x)), mostCols: 160 };
  const residuals = observed.map(({ x, y }) => ({ x, y: y.map((value, row) => value - x[row]) }));
  return { observed: toCloud(observed, grid), residuals: toCloud(residuals, grid) };
}

/** `codeFor` writes the same call. */
export async function fitFile(request: FileRequest, context: Context) {
  const { target, unraised, degree, alpha } = request;
  const raised = raisedColumns(request);
  const powers = raised.length > 0 ? polynomial({ degree }) : undefined;
  const basis =
    powers && unraised.length > 0 ? join([{ columns: raised, basis: powers }, { columns: unraised }]) : powers;
  const [model, ms] = await fitTable(request, context, (table, options) =>
    fitLinear(table, { ...options, target, basis, alpha }),
  );
  return {
    summary: { ...summarize(model) },
    saved: save(model),
    ...(await plotsOf(model, request, context)),
    diagnostics: model.diagnostics,
    raised,
    ms,
  };
}

export type FileFit = Awaited<ReturnType<typeof fitFile>>;
