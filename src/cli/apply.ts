// `gramian predict` and `gramian transform`: one row of results for each row read.
import { transformBatches } from '../apply/batches.js';
import type { ApplyOptions, PredictOptions } from '../apply/linear-map.js';
import { GramianError } from '../base/errors.js';
import type { GroupedFits } from '../groups/model.js';
import type { TableOptions } from '../io/options.js';
import { copyName, type TableColumns } from '../io/piece.js';
import { openRows } from '../io/table.js';
import { predictIntervals } from '../iterated/inference.js';
import type { AnyLinearModel, LinearModel } from '../regression/model.js';
import type { Matrix } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import { locating, usageError } from './failure.js';
import { asOneTable, loadFile, orStandardInput, sourcesOf, tableOptionsOf } from './inputs.js';
import { isStandardOutput, refuseOverwriting, writeOutput } from './output.js';
import { encoderFor, type OutputFlags } from './results.js';
import { batchesIn } from './rows.js';
import { type Terminal, withProgress } from './terminal.js';

export interface ApplyFlags extends TableOptions, OutputFlags, Pick<ApplyOptions, 'backend' | 'threads' | 'tolerance'> {
  features?: string[];
  keep?: string[];
  missing?: 'error' | 'blank';
  unknown?: 'error' | 'blank';
  interval?: 'confidence' | 'prediction';
  level?: number;
  weights?: string;
}

type Values = Float64Array | Matrix<Float64Array>;

interface Applied {
  readonly schema?: Schema;
  /** Of the columns that it adds. */
  readonly names: readonly string[];
  /** Columns that it reads beside those of x, as numbers and as text. */
  readonly numbers?: readonly string[];
  readonly labels?: readonly string[];
  apply(x: TableColumns | Matrix, options: PredictOptions, batch: TableColumns): Promise<Values>;
}

const asMatrix = (values: Values) =>
  values instanceof Float64Array ? { data: values, rows: values.length, cols: 1 } : values;

function sideBySide(parts: readonly Values[]): Matrix<Float64Array> {
  const matrices = parts.map(asMatrix);
  const [{ rows }, cols] = [matrices[0], matrices.reduce((sum, part) => sum + part.cols, 0)];
  const data = new Float64Array(rows * cols);
  let first = 0;
  for (const { data: own, cols: width } of matrices) {
    for (let row = 0; row < rows; row++)
      for (let j = 0; j < width; j++) data[row * cols + first + j] = own[row * width + j];
    first += width;
  }
  return { data, rows, cols };
}

/** For a model that was fitted to a matrix, and so takes its columns by position. */
function toMatrix(batch: TableColumns, names: readonly string[]): Matrix {
  const text = names.find((name) => Array.isArray(batch[name]));
  if (text !== undefined) throw new GramianError('NOT_NUMERIC', `Column "${text}" does not hold plain numbers.`);
  return sideBySide(names.map((name) => batch[name] as Float64Array));
}

async function applyToFiles(model: Applied, files: readonly string[], flags: ApplyFlags, terminal: Terminal) {
  const { schema, numbers = [], labels = [] } = model;
  const { keep = [], features, out, backend, threads, tolerance } = flags;
  if (schema && features) throw usageError('This model finds its columns by name, so it takes no --features.');
  if (!schema && !features) throw usageError("This model's columns have no names. List them in order with --features.");
  const clash = keep.find((name) => model.names.includes(name));
  if (clash) throw usageError(`The output has a column "${clash}" of its own, so --keep cannot name it.`);
  const encoder = encoderFor({ texts: keep, numbers: model.names }, flags, terminal);
  const inputs = schema?.map(({ name }) => name) ?? features ?? [];
  const levelled = schema?.filter(({ levels }) => levels).map(({ name }) => name) ?? [];
  const table = openRows(asOneTable(sourcesOf(files, terminal)), {
    ...tableOptionsOf(flags),
    columns: [...inputs, ...numbers, ...labels],
    categories: [...levelled, ...labels],
    copies: keep,
    keepsEmptyRows: flags.missing === 'blank',
  });

  // A batch is read only when its result is asked for, so each result belongs to the latest.
  let latest: TableColumns = {};
  async function* batches() {
    for await (latest of batchesIn(table)) yield schema ? latest : toMatrix(latest, inputs);
  }
  const transform = async (x: unknown, options: PredictOptions) =>
    asMatrix(await model.apply(x as TableColumns, options, latest));
  const [missing, unknown] = [flags.missing, flags.unknown].map(
    (action) => (action === 'blank' ? 'nan' : 'error') as 'nan' | 'error',
  );
  // Rows that scroll past are progress enough, and a line of it would garble them.
  const quiet = isStandardOutput(out) && 'isTTY' in terminal.stdout;
  await writeOutput(out, terminal.stdout, (write) =>
    withProgress(terminal, (onProgress) =>
      locating(table, async () => {
        let begun = false;
        const options = { backend, threads, tolerance, missing, unknown, onProgress: quiet ? undefined : onProgress };
        for await (const values of transformBatches({ transform, schema }, batches(), options)) {
          if (!begun) await write(encoder.start());
          begun = true;
          await write(
            encoder.encode({ texts: keep.map((name) => latest[copyName(name)] as string[]), numbers: values }),
          );
        }
        await write(encoder.end());
      }),
    ),
  );
}

function namesOf({ intercept, targetNames }: AnyLinearModel, prefix = 'prediction'): string[] {
  return typeof intercept === 'number'
    ? [prefix]
    : Array.from(intercept, (_, j) => `${prefix}_${targetNames?.[j] ?? j}`);
}

function linear(model: AnyLinearModel, { interval, level, weights }: ApplyFlags): Applied {
  const { schema } = model.predictor;
  if (!interval) return { schema, names: namesOf(model), apply: (x, options) => model.predict(x, options) };
  return {
    schema,
    names: ['prediction', 'lower', 'upper'].flatMap((prefix) => namesOf(model, prefix)),
    numbers: weights ? [weights] : [],
    async apply(x, options, batch) {
      const given = weights ? (batch[weights] as Float64Array) : undefined;
      const intervals = await predictIntervals(model as LinearModel, x, { ...options, level, weights: given });
      return sideBySide([intervals.mean, intervals[interval].lower, intervals[interval].upper]);
    },
  };
}

function grouped(fits: GroupedFits<AnyLinearModel>, { interval }: ApplyFlags): Applied {
  const { groupBy } = fits;
  if (interval) throw usageError('--interval does not go with a model of groups.');
  if (!groupBy) throw usageError("This model's groups came from no column, so it cannot find them in a file.");
  const { key, model } = fits.groups[0] ?? { model: fits.get(fits.failures[0].key) };
  const columns = [groupBy].flat();
  const isText = (_: string, j: number) => typeof [key].flat()[j] === 'string';
  return {
    schema: model.predictor.schema,
    names: namesOf(model),
    labels: columns.filter(isText),
    numbers: columns.filter((name, j) => !isText(name, j)),
    apply: (x, options) => fits.predict(x, options),
  };
}

export async function predict(file: string, files: readonly string[], flags: ApplyFlags, terminal: Terminal) {
  if (!flags.interval && (flags.level ?? flags.weights) !== undefined)
    throw usageError('--level and --weights need --interval.');
  await refuseOverwriting([file, ...orStandardInput(files)], flags.out, terminal);
  const model = await loadFile(file, ['linear', 'groups'], terminal);
  await applyToFiles('groups' in model ? grouped(model, flags) : linear(model, flags), files, flags, terminal);
}

export async function transform(file: string, files: readonly string[], flags: ApplyFlags, terminal: Terminal) {
  await refuseOverwriting([file, ...orStandardInput(files)], flags.out, terminal);
  const pca = await loadFile(file, ['pca'], terminal);
  const names = Array.from(pca.explainedVariance, (_, k) => `PC${k + 1}`);
  await applyToFiles(
    { schema: pca.schema, names, apply: (x, options) => pca.transform(x, options) },
    files,
    flags,
    terminal,
  );
}
