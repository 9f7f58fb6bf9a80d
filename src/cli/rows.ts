// The rows of a command that fits, as the library's functions take them.
import { GramianError } from '../base/errors.js';
import { listed } from '../io/choose.js';
import { byPattern } from '../io/csv/dates.js';
import type { TableOptions } from '../io/options.js';
import type { TableColumns } from '../io/piece.js';
import { collect, type FileTable, type OneShotTable, openTable } from '../io/table.js';
import type { FitOptions } from '../job/options.js';
import { isMissing } from '../rows/categories.js';
import { describeGaps, type Gaps } from '../rows/gaps.js';
import { type Selected, Selection } from '../rows/selection.js';
import type { BasisFlags } from './basis.js';
import { locating, usageError } from './failure.js';
import { asOneTable, sourcesOf, storedSourcesOf, tableOptionsOf } from './inputs.js';
import { type Terminal, withProgress } from './terminal.js';

export interface RowFlags
  extends TableOptions,
    BasisFlags,
    Pick<FitOptions, 'missing' | 'backend' | 'threads' | 'tolerance'> {
  target?: string[];
  weights?: string;
  out?: string;
  json?: boolean;
}

export type Table = FileTable | OneShotTable;

export interface Reading {
  /** Whether the job reads the rows more than once. */
  readonly again?: boolean;
  /** Whether a single file is one of a larger table's, and so takes the columns in its folders' names. */
  readonly isPart?: boolean;
  /** Columns of labels, which are read as they are written. */
  readonly labels?: readonly (string | undefined)[];
}

export const batchesIn = (table: Table) => (typeof table === 'function' ? table() : table);

/** One target gives a model with a single intercept. */
export function targetOf({ target }: RowFlags) {
  if (!target) throw usageError('Name the column to fit with --target.');
  return { target: (target.length === 1 ? target[0] : target) as string };
}

/** Forms that the readers leave as text, since they may as well be labels. */
const TIME_PATTERNS = ['H:mm', 'H:mm:ss', 'H:mm:ss.SSS', 'h:mm a', 'h:mm:ss a', 'M/yyyy', 'MMM-yy', 'yyyyQQQ'];

const timePatternOf = (cell: unknown) =>
  TIME_PATTERNS.find((pattern) => !Number.isNaN(byPattern(String(cell), pattern)));

/** An identifier is refused before any gap is met. What else the first rows show is said with it, to save a run. */
async function withMoreAdvice(error: unknown, table: Table, used: Selected, flags: RowFlags): Promise<unknown> {
  if (!(error instanceof GramianError) || error.code !== 'IDENTIFIER' || typeof table !== 'function') return error;
  const advice = [error.message];
  for await (const batch of table.select(new Selection(used).wanted())()) {
    const cellsOf = (name: string) => batch[name] as unknown[];
    const isRefused = (name: string) => error.message.includes(listed([name]));
    const times = Object.keys(batch).filter((name) => isRefused(name) && timePatternOf(cellsOf(name)[0]));
    const patterns = new Set([flags.dates ?? [], times.map((name) => timePatternOf(cellsOf(name)[0]))].flat());
    const gapped = Object.keys(batch).filter((name) => !isRefused(name) && cellsOf(name).some(isMissing));
    if (times.length > 0)
      advice.push(`For dates or times in ${listed(times)}, pass { dates: ${JSON.stringify([...patterns])} }.`);
    if (gapped.length > 0 && !flags.missing)
      advice.push(`Values are also missing from ${listed(gapped)}: add { missing: 'drop' } to leave out those rows.`);
    break;
  }
  return new GramianError(error.code, advice.join(' '), { cause: error });
}

export async function gapsIn(table: FileTable, used: Selected): Promise<string> {
  const gaps: Gaps = new Map();
  let rows = 0;
  for await (const batch of table.select(new Selection(used).wanted())()) {
    const columns = Object.entries(batch) as [string, unknown[]][];
    rows += columns[0][1].length;
    for (const [name, cells] of columns) {
      const missing = cells.filter(isMissing).length;
      if (missing > 0) gaps.set(name, (gaps.get(name) ?? 0) + missing);
    }
  }
  return describeGaps(gaps, rows);
}

export async function onRows<Result>(
  files: readonly string[],
  flags: RowFlags,
  terminal: Terminal,
  { again, isPart, labels = [] }: Reading,
  job: (table: Table, options: FitOptions) => Promise<Result>,
): Promise<Result> {
  const { exclude = [], target = [], weights, categories = [], levels, missing, backend, threads, tolerance } = flags;
  const used = [...target, weights, ...labels].find((name) => name !== undefined && exclude.includes(name));
  if (used) throw usageError(`--exclude names "${used}", which the command needs.`);
  const features = flags.features?.filter((name) => !exclude.includes(name));
  const sources = again ? await storedSourcesOf(files, terminal) : sourcesOf(files, terminal);
  const texts = [...categories, ...labels.filter((name) => name !== undefined)];
  const table = openTable(isPart ? sources : asOneTable(sources), { ...tableOptionsOf(flags), categories: texts });
  const options = { features, weights, categories: levels, missing, backend, threads, tolerance };
  try {
    return await withProgress(terminal, (onProgress) => locating(table, () => job(table, { ...options, onProgress })));
  } catch (error) {
    throw await withMoreAdvice(error, table, { features, weights, target: flags.target }, flags).catch(() => error);
  }
}

/** For a job that takes no stream: the columns that it uses, and the options that then say which are categories. */
export async function inMemory<Options extends Selected>(
  table: Table,
  options: Options,
): Promise<[TableColumns, Options]> {
  const rows = await collect(batchesIn(table.select(new Selection(options).wanted())));
  const isFeature = (name: string) => options.features?.includes(name) ?? ![options.groupBy].flat().includes(name);
  const categories =
    options.categories ?? Object.keys(rows).filter((name) => table.isCategory(name) && isFeature(name));
  return [rows, { ...options, categories }];
}
