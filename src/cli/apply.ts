// `gramian predict` and `gramian transform`: one row of CSV for each row read.
import { predictBatches, transformBatches } from '../apply/batches.js';
import type { PredictOptions } from '../apply/linear-map.js';
import { GramianError } from '../base/errors.js';
import type { TableOptions } from '../io/options.js';
import { copyName, type TableColumns } from '../io/piece.js';
import { openRows } from '../io/table.js';
import type { Batch, Matrix } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import { csvHeader, csvRows } from './csv-text.js';
import { locating, usageError } from './failure.js';
import { loadFile, orStandardInput, sourcesOf, tableOptionsOf } from './inputs.js';
import { isStandardOutput, refuseOverwriting, writeOutput } from './output.js';
import { type Terminal, withProgress } from './terminal.js';

export interface ApplyFlags extends TableOptions, Pick<PredictOptions, 'backend' | 'threads' | 'tolerance'> {
  features?: string[];
  keep?: string[];
  missing?: 'error' | 'blank';
  out?: string;
}

interface Applied {
  readonly schema?: Schema;
  /** Of the columns that it adds. */
  readonly names: readonly string[];
  apply(batches: AsyncIterable<Batch>, options: PredictOptions): AsyncIterable<Float64Array | Matrix<Float64Array>>;
}

const OTHER_FORMAT = /\.(parquet|arrows?|feather|npy|xlsx?|json|tsv|gz|zip)$/i;

/** For a model that was fitted to a matrix, and so takes its columns by position. */
function toMatrix(batch: TableColumns, names: readonly string[]): Matrix {
  const [rows, cols] = [batch[names[0]].length, names.length];
  const data = new Float64Array(rows * cols);
  for (const [j, name] of names.entries()) {
    const column = batch[name];
    if (Array.isArray(column)) throw new GramianError('NOT_NUMERIC', `Column "${name}" holds text, not numbers.`);
    for (let row = 0; row < rows; row++) data[row * cols + j] = column[row];
  }
  return { data, rows, cols };
}

async function applyToFiles(model: Applied, files: readonly string[], flags: ApplyFlags, terminal: Terminal) {
  const { schema } = model;
  const { keep = [], features, out, backend, threads, tolerance } = flags;
  if (schema && features) throw usageError('This model finds its columns by name, so it takes no --features.');
  if (!schema && !features) throw usageError("This model's columns have no names. List them in order with --features.");
  if (OTHER_FORMAT.test(out ?? '')) throw usageError(`The output is CSV, so --out cannot be ${out}.`);
  const clash = keep.find((name) => model.names.includes(name));
  if (clash) throw usageError(`The output has a column "${clash}" of its own, so --keep cannot name it.`);
  const inputs = schema?.map(({ name }) => name) ?? features ?? [];
  const levelled = schema?.filter(({ levels }) => levels).map(({ name }) => name) ?? [];
  const table = openRows(sourcesOf(files, terminal), {
    ...tableOptionsOf(flags),
    columns: inputs,
    categories: levelled,
    copies: keep,
    keepsEmptyRows: flags.missing === 'blank',
  });

  // A batch is read only when its result is asked for, so each result belongs to the latest.
  let latest: TableColumns = {};
  async function* batches() {
    for await (latest of typeof table === 'function' ? table() : table) {
      yield schema ? latest : toMatrix(latest, inputs);
    }
  }
  const shown = isStandardOutput(out);
  // Rows that scroll past are progress enough, and a line of it would garble them.
  const quiet = shown && 'isTTY' in terminal.stdout;
  await writeOutput(out, terminal.stdout, (write) =>
    withProgress(terminal, (onProgress) =>
      locating(table, async () => {
        let header = csvHeader([...keep, ...model.names], shown);
        const missing = flags.missing === 'blank' ? 'nan' : 'error';
        const options = { backend, threads, tolerance, missing, onProgress: quiet ? undefined : onProgress } as const;
        for await (const values of model.apply(batches(), options)) {
          const matrix = values instanceof Float64Array ? { data: values, rows: values.length, cols: 1 } : values;
          const kept = keep.map((name) => latest[copyName(name)]);
          await write(header + csvRows(kept, matrix, shown));
          header = '';
        }
      }),
    ),
  );
}

export async function predict(file: string, files: readonly string[], flags: ApplyFlags, terminal: Terminal) {
  await refuseOverwriting([file, ...orStandardInput(files)], flags.out, terminal);
  const model = await loadFile(file, 'linear', terminal);
  const { intercept, targetNames, predictor } = model;
  const names =
    typeof intercept === 'number'
      ? ['prediction']
      : Array.from(intercept, (_, j) => `prediction_${targetNames?.[j] ?? j}`);
  const apply: Applied['apply'] = (batches, options) =>
    predictBatches<Float64Array | Matrix<Float64Array>>(model, batches, options);
  await applyToFiles({ schema: predictor.schema, names, apply }, files, flags, terminal);
}

export async function transform(file: string, files: readonly string[], flags: ApplyFlags, terminal: Terminal) {
  await refuseOverwriting([file, ...orStandardInput(files)], flags.out, terminal);
  const pca = await loadFile(file, 'pca', terminal);
  const names = Array.from(pca.explainedVariance, (_, k) => `PC${k + 1}`);
  const apply: Applied['apply'] = (batches, options) => transformBatches(pca, batches, options);
  await applyToFiles({ schema: pca.schema, names, apply }, files, flags, terminal);
}
