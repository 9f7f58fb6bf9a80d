// What each column of a file holds, judged by all of its rows.
import { GramianError } from 'gramian';
import { type ColumnValues, openTable, type TableColumns, type TableOptions } from 'gramian/io';
import { count } from '../ui/format.ts';
import type { Context } from '../work/context.ts';
import { Failure, type Fault, faultOf } from '../work/failure.ts';
import { type FileSource, isPresent, isVector } from './rows.ts';

export interface ColumnInfo {
  readonly name: string;
  readonly kind: 'number' | 'date' | 'text' | 'vector' | 'unreadable';
  /** The length of its vectors, which is absent if they differ. */
  readonly width?: number;
  /** Different values, up to `MOST_DISTINCT`, and cells that are not empty, among `rows`. */
  readonly distinct: number;
  readonly filled: number;
  readonly rows: number;
  /** Why it is unreadable. */
  readonly fault?: Fault;
}

const MOST_DISTINCT = 100;
/** Each costs a few more readings. A file with more is probably misread as a whole. */
const MOST_UNREADABLE = 8;
/** In milliseconds, any time after April 1970 is larger. */
const LEAST_TIME = 1e10;
const DATE = /^\d{4}-\d\d|\d[-/.]\d\d?[-/.]\d|\d:\d\d|[a-z]{3}/i;

const batchesOf = ({ file, reading }: FileSource, changes: TableOptions) =>
  openTable(file, { ...reading, ...changes })();

async function firstBatch(source: FileSource, columns: string[]): Promise<TableColumns> {
  for await (const batch of batchesOf(source, { columns })) if (batch[columns[0]].length > 0) return batch;
  throw new Failure(`${source.file.name} has no rows.`);
}

class ColumnCounts {
  readonly values = new Set<unknown>();
  readonly widths = new Set<number>();
  filled = 0;
  isText = false;
  mayBeDate = false;

  constructor(readonly name: string) {}

  add(cells: ColumnValues): void {
    this.isText ||= Array.isArray(cells);
    for (let row = 0; row < cells.length; row++) {
      const cell = cells[row];
      if (!isPresent(cell)) continue;
      this.filled++;
      if (isVector(cell)) this.widths.add(cell.length);
      if (this.values.size < MOST_DISTINCT) this.values.add(isVector(cell) ? cell.join() : cell);
      this.mayBeDate ||= typeof cell === 'number' && Math.abs(cell) > LEAST_TIME;
    }
  }
}

/** Dates come as numbers, so only their text tells them apart. */
async function isDate(source: FileSource, name: string): Promise<boolean> {
  for await (const batch of batchesOf(source, { columns: [name], categories: [name] })) {
    const cells = [...batch[name]].filter(isPresent);
    if (cells.length > 0) return cells.every((cell) => DATE.test(`${cell}`));
  }
  return false;
}

async function describe(source: FileSource, columns: string[], context: Context): Promise<ColumnInfo[]> {
  const counts = columns.map((name) => new ColumnCounts(name));
  let rows = 0;
  for await (const batch of batchesOf(source, { columns })) {
    for (const column of counts) column.add(batch[column.name]);
    rows += batch[columns[0]].length;
    context.report('Reading the columns', undefined, `${count(rows)} rows`);
  }
  const described: ColumnInfo[] = [];
  for (const { name, isText, mayBeDate, values, widths, filled } of counts) {
    const kind =
      widths.size > 0 ? 'vector' : isText ? 'text' : mayBeDate && (await isDate(source, name)) ? 'date' : 'number';
    described.push({
      name,
      kind,
      width: widths.size === 1 ? [...widths][0] : undefined,
      distinct: values.size,
      filled,
      rows,
    });
  }
  return described;
}

/** A fault in the rows, such as a line of totals, spoils every column. */
const spoilsOneColumn = (error: unknown) =>
  error instanceof GramianError &&
  ['NOT_NUMERIC', 'AMBIGUOUS'].includes(error.code) &&
  !['skip', 'allRows', 'header'].includes(error.option ?? '');

/** A column that cannot be read is found by halving, and does not keep the others from being used. */
export async function inspectFile({ file, reading }: FileSource, context: Context): Promise<ColumnInfo[]> {
  context.report('Reading the columns');
  const source = { file, reading: { ...reading, signal: context.signal } };
  const found = new Map<string, ColumnInfo>();
  const faults: unknown[] = [];
  async function sift(names: string[], read: (names: string[]) => Promise<unknown>): Promise<void> {
    try {
      await read(names);
    } catch (error) {
      if (!spoilsOneColumn(error)) throw error;
      const half = names.length >> 1;
      if (half > 0) return sift(names.slice(0, half), read).then(() => sift(names.slice(half), read));
      if (faults.push(error) > MOST_UNREADABLE || faults.length === all.length) throw faults[0];
      found.set(names[0], {
        name: names[0],
        kind: 'unreadable',
        distinct: 0,
        filled: 0,
        rows: 0,
        fault: faultOf(error),
      });
    }
  }
  const all = await openTable(file, source.reading).names();
  // Most faults show in the first batch, where halving is cheap.
  await sift(all, (names) => firstBatch(source, names));
  await sift(
    all.filter((name) => !found.has(name)),
    async (names) => {
      for (const column of await describe(source, names, context)) found.set(column.name, column);
    },
  );
  return all.map((name) => found.get(name) as ColumnInfo);
}
