// `gramian fit`, `pca`, `accumulate` and `merge`.
import { needsDomain } from '../basis/basis.js';
import { type FitPcaOptions, fitPca, solvePca } from '../pca/fit-pca.js';
import type { PcaModel } from '../pca/model.js';
import { accumulate } from '../regression/accumulate.js';
import type { Selected } from '../rows/selection.js';
import { save } from '../saving/save.js';
import { basisOf } from './basis.js';
import { estimatorOf, type FitFlags, type Fitted } from './estimators.js';
import { usageError } from './failure.js';
import { areMoments, loadFile, mergeFiles, orStandardInput } from './inputs.js';
import { isStandardOutput, refuseOverwriting, writeOutput, writerTo } from './output.js';
import { jsonText, pcaReport } from './reports.js';
import { gapsIn, inMemory, onRows, type RowFlags, type Table, targetOf } from './rows.js';
import { counted, note, type Terminal } from './terminal.js';
import { inFlags } from './wording.js';

type PcaFlags = RowFlags & Pick<FitPcaOptions, 'components' | 'center' | 'scale' | 'whiten' | 'solver'>;

/** Flags that were settled when the Moments were accumulated. */
const SETTLED = [
  'target',
  'features',
  'exclude',
  'weights',
  'categories',
  'levels',
  'basis',
  'product',
  'range',
  'missing',
] as const;

/** The Moments in these files, or undefined if they are tables. */
async function momentsIn(named: readonly string[], flags: RowFlags, terminal: Terminal) {
  const files = orStandardInput(named);
  if (!(await areMoments(files, terminal))) return undefined;
  const settled = SETTLED.find((flag) => flags[flag] !== undefined);
  if (settled) throw usageError(`${files[0]} holds Moments, so --${settled} belongs to gramian accumulate.`);
  return {
    merged: () => mergeFiles(files, terminal),
    each: () => Promise.all(files.map((file) => loadFile(file, ['moments'], terminal))),
  };
}

function noteDropped(terminal: Terminal, rows: number): void {
  if (rows > 0) note(terminal, `left out ${counted(rows, 'row')} with a missing value.`);
}

/** A few sparse columns can cost a fit most of its rows. If they did, a file is read again to name them. */
async function withNotesOnGaps(fitted: Fitted, table: Table, used: Selected): Promise<Fitted> {
  const { model, notes = [] } = fitted;
  const kept = 'groups' in model ? model.groups.reduce((sum, group) => sum + group.model.count, 0) : model.count;
  if (model.diagnostics.droppedRows <= kept || typeof table !== 'function') return fitted;
  return { ...fitted, notes: [await gapsIn(table, used), ...notes] };
}

/** Fits a model, saves it if asked, and prints its report. */
async function deliver(
  files: readonly string[],
  { out, json }: RowFlags,
  terminal: Terminal,
  solve: () => Promise<Fitted>,
) {
  await refuseOverwriting(orStandardInput(files), out, terminal);
  const {
    model,
    report,
    notes = [],
  } = await writeOutput(out, terminal.stdout, async (write) => {
    const fitted = await solve();
    if (out !== undefined) await write(save(fitted.model));
    return fitted;
  });
  noteDropped(terminal, model.diagnostics.droppedRows);
  for (const text of notes) note(terminal, inFlags(text));
  if (out === undefined || !isStandardOutput(out))
    await writerTo(terminal.stdout)(json ? jsonText(report.fields()) : report.text());
}

export function fitFiles(files: readonly string[], flags: FitFlags, terminal: Terminal) {
  const estimator = estimatorOf(flags);
  return deliver(files, flags, terminal, async () => {
    const moments = await momentsIn(files, flags, terminal);
    if (moments && !estimator.solve) throw usageError('This fit needs the rows themselves, and not their Moments.');
    if (moments && estimator.solve) return estimator.solve(moments, flags);
    const extra = { ...targetOf(flags), basis: basisOf(flags), intercept: flags.intercept };
    const reading = { again: extra.basis && needsDomain(extra.basis), ...estimator.reading?.(flags) };
    return onRows(files, flags, terminal, reading, async (table, options) => {
      const all = { ...options, ...extra };
      return withNotesOnGaps(await estimator.fit(table, all, flags), table, all);
    });
  });
}

export function pcaOfFiles(files: readonly string[], flags: PcaFlags, terminal: Terminal) {
  const { components, center, scale, whiten, tolerance, solver } = flags;
  const goal = { components, center, scale, whiten, tolerance };
  return deliver(files, flags, terminal, async () => {
    const moments = await momentsIn(files, flags, terminal);
    const fitted = (model: PcaModel) => ({ model, report: pcaReport(model) });
    if (moments) return fitted(solvePca(await moments.merged(), goal));
    return onRows(files, flags, terminal, {}, async (table, options) => {
      const model = await (solver === 'subspace'
        ? fitPca(...(await inMemory(table, { ...options, ...goal, solver })))
        : fitPca(table, { ...options, ...goal }));
      return withNotesOnGaps(fitted(model), table, options);
    });
  });
}

export async function accumulateFiles(files: readonly string[], flags: RowFlags, terminal: Terminal) {
  const extra = { ...(flags.target && targetOf(flags)), basis: basisOf(flags, { shared: true }) };
  await refuseOverwriting(orStandardInput(files), flags.out, terminal);
  await writeOutput(flags.out, terminal.stdout, async (write) => {
    const moments = await onRows(files, flags, terminal, { isPart: true }, (table, options) =>
      accumulate(table, { ...options, ...extra }),
    );
    noteDropped(terminal, moments.droppedRows);
    await write(save(moments));
  });
}

export function merge(files: readonly string[], { out }: { out?: string }, terminal: Terminal) {
  return writeOutput(out, terminal.stdout, async (write) => write(save(await mergeFiles(files, terminal))));
}
