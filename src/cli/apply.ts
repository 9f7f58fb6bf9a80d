// `gramian predict` and `gramian transform`: one row of results for each row read.
import { transformBatches } from '../apply/batches.js';
import type { ApplyOptions, PredictOptions } from '../apply/linear-map.js';
import { GramianError } from '../base/errors.js';
import type { TableOptions } from '../io/options.js';
import { copyName, type TableColumns, toTexts } from '../io/piece.js';
import { openRows } from '../io/table.js';
import type { Matrix } from '../rows/matrix.js';
import { type Applied, asMatrix, type PredictFlags, predictionsOf, sideBySide } from './applied.js';
import { locating, usageError } from './failure.js';
import { asOneTable, loadFile, orStandardInput, sourcesOf, tableOptionsOf } from './inputs.js';
import { isStandardOutput, refuseOverwriting, writeOutput } from './output.js';
import { encoderFor, type OutputFlags } from './results.js';
import { batchesIn } from './rows.js';
import { type Terminal, withProgress } from './terminal.js';

export interface ApplyFlags
  extends TableOptions,
    OutputFlags,
    PredictFlags,
    Pick<ApplyOptions, 'backend' | 'threads' | 'tolerance'> {
  features?: string[];
  keep?: string[];
  missing?: 'error' | 'blank';
  unknown?: 'error' | 'blank';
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
  const ownTexts = model.classify ? ['class'] : [];
  const clash = keep.find((name) => [...ownTexts, ...model.names].includes(name));
  if (clash) throw usageError(`The output has a column "${clash}" of its own, so --keep cannot name it.`);
  const encoder = encoderFor({ texts: [...keep, ...ownTexts], numbers: model.names }, flags, terminal);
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
  let texts: (string | null)[][] = [];
  async function transform(given: unknown, options: PredictOptions) {
    const x = given as TableColumns | Matrix;
    const values = asMatrix(await model.apply(x, options, latest));
    texts = keep.map((name) => latest[copyName(name)] as string[]);
    if (model.classify) texts.push(toTexts(await model.classify(x, options, latest)));
    return values;
  }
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
          await write(encoder.encode({ texts, numbers: values }));
        }
        await write(encoder.end());
      }),
    ),
  );
}

export async function predict(file: string, files: readonly string[], flags: ApplyFlags, terminal: Terminal) {
  await refuseOverwriting([file, ...orStandardInput(files)], flags.out, terminal);
  const model = await loadFile(file, ['linear', 'groups', 'glm'], terminal);
  await applyToFiles(predictionsOf(model, flags), files, flags, terminal);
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
