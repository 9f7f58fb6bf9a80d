import { GramianError, showValue } from '../base/errors.js';
import { checkOptions } from '../rows/options.js';
import { checkSource, isStream, nameOf, type Source, type StoredSource, type StreamSource } from './bytes/source.js';
import { type ColumnChoice, type TableOptions, tableRules } from './options.js';
import { filesOf } from './partitions.js';
import { type ColumnValues, folded, holdsText, type ReaderOptions, type TableColumns } from './piece.js';
import { piecesOf } from './pieces.js';

interface TableMethods<Table> {
  /** The same table with other columns. A fit calls this, so that only its columns are decoded. */
  select(choice: ColumnChoice & Pick<ReaderOptions, 'spellings'>): Table;
  /** Whether `categories` names this column. A fit calls this, and then takes its text for levels whatever it says. */
  isCategory(column: string): boolean;
  /** The entries of an ordered dictionary, once it has been read. A fit takes the first for its reference level. */
  orderOf(column: string): readonly string[] | undefined;
  /** Where a recently read row came from, such as `line 7 of a.csv`. It takes the `row` of an error. */
  locate(row: number): string | undefined;
}

/** Files that are read anew, a batch at a time, on each call. */
export interface FileTable extends TableMethods<FileTable> {
  (): AsyncGenerator<TableColumns>;
  /** The names of the first file's columns, even if some of them cannot be read. */
  names(): Promise<string[]>;
}

/** The batches of a stream, which can be read once. */
export interface OneShotTable extends TableMethods<OneShotTable>, AsyncIterable<TableColumns> {}

/** A fit holds back far fewer batches than this, so the row at fault is among them. */
const REMEMBERED_BATCHES = 1024;

interface Origin {
  readonly firstRow: number;
  readonly rows: number;
  place(row: number): string;
}

/** What the readings of a table, and of those selected from it, have found. */
class Findings {
  readonly origins: Origin[] = [];
  readonly orders = new Map<string, readonly string[] | undefined>();
  spent = false;
}

function checkSameColumns(file: string, names: readonly string[], first: readonly string[]): void {
  const [these, those] = [new Set(names), new Set(first)];
  const odd = names.find((name) => !those.has(name)) ?? first.find((name) => !these.has(name));
  if (odd === undefined) return;
  const found = `${these.has(odd) ? 'has a' : 'has no'} column ${showValue(odd)}, unlike the file before it`;
  throw new GramianError('COLUMN', `${file} ${found}. Name the columns to use, with { columns }.`, {
    option: 'columns',
  });
}

/** Apart from the reader, so that it keeps no batch alive. */
function originOf(file: string, firstRow: number, rows: number, inFile: number, lineOf?: (row: number) => number) {
  const place = (row: number) => `${lineOf ? `line ${lineOf(row)}` : `row ${inFile + row + 1}`} of ${file}`;
  return { firstRow, rows, place };
}

type Sources = Source | readonly Source[];

async function* batchesOf(sources: Sources, given: ReaderOptions, { origins, orders }: Findings) {
  let [options, firstRow] = [given, 0];
  let first: readonly string[] | undefined;
  let empty: TableColumns | undefined;
  const texts = new Set<string>();
  origins.length = 0;
  const files = await filesOf(sources);
  for (const { source, partition } of files) {
    let inFile = 0;
    for await (const { names, columns, lineOf, orders: own = [] } of piecesOf(source, {
      ...options,
      partition,
      oneOfSeveral: files.length > 1,
    })) {
      first ??= names;
      for (const [name, order] of own) orders.set(name, order);
      if (inFile === 0 && !given.columns) checkSameColumns(nameOf(source), names, first);
      const batch: TableColumns = Object.fromEntries(names.map((name, j) => [name, columns[j]]));
      const rows = columns[0].length;
      if (rows === 0) {
        empty = batch;
        continue;
      }
      if (files.length > 1) for (const name of names) if (holdsText(batch[name])) texts.add(name);
      if (origins.push(originOf(nameOf(source), firstRow, rows, inFile, lineOf)) > REMEMBERED_BATCHES) origins.shift();
      yield batch;
      firstRow += rows;
      inFile += rows;
    }
    // A category stays one in a file where it happens to hold only digits, and a name keeps its case.
    const spellings = first?.slice(0, first.length - (given.copies?.length ?? 0)) ?? [];
    options = {
      ...options,
      spellings,
      categories: [...(given.categories ?? []), ...spellings.filter((name) => texts.has(name))],
    };
  }
  if (firstRow === 0 && empty) yield empty;
}

async function namesOf(sources: Sources, options: ReaderOptions): Promise<string[]> {
  const [{ source, partition }] = await filesOf(sources);
  for await (const { names } of piecesOf(source, { ...options, partition, namesOnly: true })) return [...names];
  return [];
}

function toTable(sources: Sources, options: ReaderOptions, shared = new Findings()) {
  const methods: TableMethods<FileTable | OneShotTable> = {
    isCategory: (column) => !!options.categories?.map(folded).includes(folded(column)),
    select({ columns = options.columns, categories = [], exclude = [], spellings }) {
      const texts = [...(options.categories ?? []), ...categories];
      const excluded = [...(options.exclude ?? []), ...exclude];
      return toTable(sources, { ...options, columns, categories: texts, exclude: excluded, spellings }, shared);
    },
    orderOf: (column) => shared.orders.get(column),
    locate(row) {
      const origin = shared.origins.find(({ firstRow, rows }) => row >= firstRow && row < firstRow + rows);
      return origin?.place(row - origin.firstRow);
    },
  };
  const open = () => batchesOf(sources, options, shared);
  if (![sources].flat().some(isStream))
    return Object.assign(open, methods, { names: () => namesOf(sources, options) }) as FileTable;
  function openOnce() {
    if (shared.spent) throw new GramianError('STREAM', 'This table comes from a stream, which has been read already.');
    shared.spent = true;
    return open();
  }
  return { ...methods, [Symbol.asyncIterator]: openOnce } as OneShotTable;
}

function checked(caller: string, source: Source | readonly Source[], options: TableOptions): Sources {
  const sources = Array.isArray(source) ? [...source] : [source];
  if (sources.length === 0) throw new GramianError('NO_ROWS', `${caller} was given no files.`);
  sources.forEach(checkSource);
  checkOptions(caller, options, tableRules);
  return Array.isArray(source) ? sources : source;
}

/**
 * A CSV, TSV, JSON, Parquet, Arrow IPC or .npy file as batches of named columns, which every fit accepts.
 * Several files, or those of a folder, are read one after another. Nothing is read until a batch is asked for.
 */
export function openTable(source: StoredSource | readonly StoredSource[], options?: TableOptions): FileTable;
export function openTable(source: StreamSource, options?: TableOptions): OneShotTable;
export function openTable(source: Source | readonly Source[], options?: TableOptions): FileTable | OneShotTable;
export function openTable(source: Source | readonly Source[], options: TableOptions = {}) {
  return toTable(checked('openTable', source, options), options);
}

/** `openTable`, for a caller that writes a row for each row read. */
export function openRows(sources: Sources, { copies, keepsEmptyRows, ...options }: ReaderOptions) {
  checked('openTable', sources, options);
  return toTable(sources, { ...options, copies, keepsEmptyRows });
}

function joined(name: string, parts: readonly ColumnValues[]): ColumnValues {
  // Until its first value, a column of text or vectors passes for missing numbers.
  const mayBeList = (part: ColumnValues) => Array.isArray(part) || part.every(Number.isNaN);
  if (parts.some(Array.isArray) && parts.every(mayBeList))
    return parts.flatMap((part) => (Array.isArray(part) ? part : Array(part.length).fill(null)));
  const whole = new Float64Array(parts.reduce((rows, part) => rows + part.length, 0));
  let at = 0;
  for (const part of parts) {
    if (Array.isArray(part)) {
      const message = `Column ${showValue(name)} holds numbers in one file and text in another.`;
      throw new GramianError('NOT_NUMERIC', `${message} Pass { categories: [${showValue(name)}] } if it is text.`, {
        option: 'categories',
      });
    }
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** A table's batches as one. */
export async function collect(table: AsyncIterable<TableColumns>): Promise<TableColumns> {
  const batches: TableColumns[] = [];
  for await (const batch of table) batches.push(batch);
  const column = (name: string) => batches.map((batch) => batch[name]);
  return Object.fromEntries(Object.keys(batches[0]).map((name) => [name, joined(name, column(name))]));
}

/** All of the rows that `openTable` would give, in memory, as one record of columns. */
export async function readTable(source: Source | readonly Source[], options: TableOptions = {}): Promise<TableColumns> {
  return collect(batchesOf(checked('readTable', source, options), options, new Findings()));
}
