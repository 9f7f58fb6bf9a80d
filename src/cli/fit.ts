// `gramian fit`, `pca`, `accumulate` and `merge`.

import type { TableOptions } from '../io/options.js';
import { type FileTable, type OneShotTable, openTable, readTable } from '../io/table.js';
import type { FitOptions } from '../job/options.js';
import { type FitPcaOptions, fitPca, solvePca } from '../pca/fit-pca.js';
import { accumulate } from '../regression/accumulate.js';
import { fitLinear, solveLinear } from '../regression/fit-linear.js';
import type { AnyLinearModel } from '../regression/model.js';
import { fitElasticNet, type SolveElasticNetOptions, solveElasticNet } from '../regularisation/fit-elastic-net.js';
import type { Saved } from '../saving/kinds.js';
import { save } from '../saving/save.js';
import { type BasisFlags, basisOf } from './basis.js';
import { locating, usageError } from './failure.js';
import { areMoments, mergeFiles, orStandardInput, sourcesOf, tableOptionsOf } from './inputs.js';
import { isStandardOutput, refuseOverwriting, writeOutput, writerTo } from './output.js';
import { linearReport, pcaReport } from './reports.js';
import { counted, note, type Terminal, withProgress } from './terminal.js';

export interface RowFlags
  extends TableOptions,
    BasisFlags,
    Pick<FitOptions, 'missing' | 'backend' | 'threads' | 'tolerance'> {
  target?: string[];
  weights?: string;
  out?: string;
  json?: boolean;
}

type PcaFlags = RowFlags & Pick<FitPcaOptions, 'components' | 'center' | 'scale' | 'whiten' | 'solver'>;

/** Flags that were settled when the Moments were accumulated. */
const SETTLED = ['target', 'features', 'weights', 'categories', 'levels', 'basis', 'range', 'missing'] as const;

function rowOptions({ features, weights, categories, levels, missing, backend, threads, tolerance }: RowFlags) {
  return { features, weights, categories: levels ?? categories, missing, backend, threads, tolerance };
}

/** One target gives a model with a single intercept. */
function targetOf(names: readonly string[]) {
  return { target: (names.length === 1 ? names[0] : names) as string };
}

function onRows<Result>(
  files: readonly string[],
  flags: RowFlags,
  terminal: Terminal,
  solve: (table: FileTable | OneShotTable, options: FitOptions) => Promise<Result>,
): Promise<Result> {
  const table = openTable(sourcesOf(files, terminal), tableOptionsOf(flags));
  return withProgress(terminal, (onProgress) =>
    locating(table, () => solve(table, { ...rowOptions(flags), onProgress })),
  );
}

/** The Moments in these files, or undefined if they are tables. */
async function momentsIn(named: readonly string[], flags: RowFlags, terminal: Terminal) {
  const files = orStandardInput(named);
  if (!(await areMoments(files, terminal))) return undefined;
  const moments = await mergeFiles(files, terminal);
  const settled = SETTLED.find((flag) => flags[flag] !== undefined);
  if (settled) throw usageError(`${files[0]} holds Moments, so --${settled} belongs to gramian accumulate.`);
  return moments;
}

function noteDropped(terminal: Terminal, rows: number): void {
  if (rows > 0) note(terminal, `left out ${counted(rows, 'row')} with a missing value.`);
}

/** Fits a model, saves it if asked, and prints its report. */
async function deliver<Model extends Saved & { diagnostics: { droppedRows: number } }>(
  files: readonly string[],
  { out, json }: RowFlags,
  terminal: Terminal,
  report: (model: Model, json?: boolean) => string,
  solve: () => Promise<Model>,
): Promise<void> {
  await refuseOverwriting(orStandardInput(files), out, terminal);
  const model = await writeOutput(out, terminal.stdout, async (write) => {
    const fitted = await solve();
    if (out !== undefined) await write(save(fitted));
    return fitted;
  });
  noteDropped(terminal, model.diagnostics.droppedRows);
  if (out === undefined || !isStandardOutput(out)) await writerTo(terminal.stdout)(report(model, json));
}

export function fitFiles(files: readonly string[], flags: RowFlags & SolveElasticNetOptions, terminal: Terminal) {
  const { alpha, l1Ratio, intercept, tolerance } = flags;
  const goal = { alpha, intercept, tolerance };
  return deliver<AnyLinearModel>(files, flags, terminal, linearReport, async () => {
    const moments = await momentsIn(files, flags, terminal);
    if (moments)
      return l1Ratio === undefined ? solveLinear(moments, goal) : solveElasticNet(moments, { ...goal, l1Ratio });
    if (!flags.target) throw usageError('Name the column to fit with --target.');
    const extra = { ...targetOf(flags.target), basis: basisOf(flags), ...goal };
    return onRows(files, flags, terminal, (table, options) =>
      l1Ratio === undefined
        ? fitLinear(table, { ...options, ...extra })
        : fitElasticNet(table, { ...options, ...extra, l1Ratio }),
    );
  });
}

export function pcaOfFiles(files: readonly string[], flags: PcaFlags, terminal: Terminal) {
  const { components, center, scale, whiten, tolerance, solver } = flags;
  const goal = { components, center, scale, whiten, tolerance };
  return deliver(files, flags, terminal, pcaReport, async () => {
    const moments = await momentsIn(files, flags, terminal);
    if (moments) return solvePca(moments, goal);
    if (solver !== 'subspace')
      return onRows(files, flags, terminal, (table, options) => fitPca(table, { ...options, ...goal }));
    const { features, weights, categories = Object.keys(flags.levels ?? {}) } = flags;
    const columns = features && [...features, weights ?? []].flat();
    const rows = await readTable(sourcesOf(files, terminal), { ...tableOptionsOf(flags), columns, categories });
    return withProgress(terminal, (onProgress) => fitPca(rows, { ...rowOptions(flags), ...goal, solver, onProgress }));
  });
}

export async function accumulateFiles(files: readonly string[], flags: RowFlags, terminal: Terminal) {
  const extra = { ...(flags.target && targetOf(flags.target)), basis: basisOf(flags, { shared: true }) };
  await refuseOverwriting(orStandardInput(files), flags.out, terminal);
  await writeOutput(flags.out, terminal.stdout, async (write) => {
    const moments = await onRows(files, flags, terminal, (table, options) =>
      accumulate(table, { ...options, ...extra }),
    );
    noteDropped(terminal, moments.droppedRows);
    await write(save(moments));
  });
}

export function merge(files: readonly string[], { out }: { out?: string }, terminal: Terminal) {
  return writeOutput(out, terminal.stdout, async (write) => write(save(await mergeFiles(files, terminal))));
}
