import { fitLinear, GramianError, join, type LinearModel, polynomial, save, summarize } from 'gramian';
import { type ColumnValues, openTable, type TableColumns } from 'gramian/io';
import { rangeOf, type Series, toCloud } from '../data/cloud.ts';
import { type Backend, type Context, timed } from '../work/context.ts';
import { raisedColumns } from './code.ts';
import { type FileSource, isPresent } from './inspect.ts';

export interface FileRequest extends FileSource {
  readonly target: string;
  readonly features: string[];
  /** The features that are categories. */
  readonly texts: string[];
  readonly degree: number;
  readonly alpha: number;
  readonly missing: 'drop' | 'error';
  readonly backend: Backend;
}

/** The fit reads every row, but the plots keep three numbers for each. */
const MOST_PLOTTED = 5_000_000;

/** `predict` refuses a row with a missing value. */
function completeRows(batch: TableColumns): TableColumns {
  const columns = Object.values(batch);
  const kept = Array.from({ length: columns[0].length }, (_, row) => columns.every((cells) => isPresent(cells[row])));
  const keep = (cells: ColumnValues) => (cells as Float64Array).filter((_, row) => kept[row]);
  return Object.fromEntries(Object.entries(batch).map(([name, cells]) => [name, keep(cells)]));
}

async function plotsOf(model: LinearModel, { file, reading, target, features }: FileRequest, context: Context) {
  const observed: Series[] = [];
  let rows = 0;
  for await (const whole of openTable(file, { ...reading, columns: [target, ...features], signal: context.signal })()) {
    context.report('Plotting', rows / Math.min(model.count, MOST_PLOTTED));
    const batch = model.diagnostics.droppedRows > 0 ? completeRows(whole) : whole;
    const y = batch[target] as Float64Array;
    if (y.length > 0) observed.push({ x: await model.predict(batch, { signal: context.signal }), y });
    rows += y.length;
    if (rows >= MOST_PLOTTED) break;
  }
  // Cells this large keep a lone outlier visible.
  const grid = { x: rangeOf(observed.map(({ x }) => x)), mostCols: 160 };
  const residuals = observed.map(({ x, y }) => ({ x, y: y.map((value, row) => value - x[row]) }));
  return { observed: toCloud(observed, grid), residuals: toCloud(residuals, grid) };
}

/** Streams the file, so it need not fit in memory. `codeFor` writes the same call. */
export async function fitFile(request: FileRequest, context: Context) {
  const { file, reading, target, features, texts, degree, alpha, missing, backend } = request;
  const numbers = raisedColumns(request);
  const powers = numbers.length > 0 ? polynomial({ degree }) : undefined;
  const basis = powers && texts.length > 0 ? join([{ columns: numbers, basis: powers }, { columns: texts }]) : powers;
  const options = { target, features, basis, alpha, missing, ...context.job('Fitting', backend) };
  const table = openTable(file, reading);
  const [model, ms] = await timed(() => fitLinear(table, options)).catch((error) => {
    const place = error instanceof GramianError && error.row !== undefined && table.locate(error.row);
    throw place ? new Error(`At ${place}: ${error.message}`) : error;
  });
  return {
    summary: { ...summarize(model) },
    saved: save(model),
    ...(await plotsOf(model, request, context)),
    diagnostics: model.diagnostics,
    ms,
  };
}

export type FileFit = Awaited<ReturnType<typeof fitFile>>;
