// What a file's first batch shows of each of its columns.
import { GramianError } from 'gramian';
import { type ColumnValues, openTable, type TableColumns, type TableOptions } from 'gramian/io';
import type { Context } from '../work/context.ts';

export interface FileSource {
  readonly file: File;
  readonly reading: TableOptions;
}

export interface ColumnInfo {
  readonly name: string;
  readonly kind: 'number' | 'date' | 'text' | 'unreadable';
  /** Different values, and cells that are not empty, among `rows`. */
  readonly distinct: number;
  readonly filled: number;
  readonly rows: number;
  /** Why it is unreadable. */
  readonly fault?: string;
}

/** Each costs a few more readings of the first batch. A file with more is probably misread as a whole. */
const MOST_UNREADABLE = 8;
/** In milliseconds, any time after April 1970 is larger. */
const LEAST_TIME = 1e10;
const DATE = /^\d{4}-\d\d|\d[-/.]\d\d?[-/.]\d/;

export const isPresent = (cell: string | number | null) => cell !== null && cell !== '' && !Number.isNaN(cell);

async function firstBatch({ file, reading }: FileSource, changes?: TableOptions): Promise<TableColumns> {
  for await (const batch of openTable(file, { ...reading, ...changes })())
    if (Object.values(batch)[0].length > 0) return batch;
  throw new Error(`${file.name} has no rows.`);
}

function infoOf(name: string, cells: ColumnValues): ColumnInfo {
  const present = [...cells].filter(isPresent);
  const kind = Array.isArray(cells) ? 'text' : 'number';
  return { name, kind, distinct: new Set(present).size, filled: present.length, rows: cells.length };
}

/** Dates come as numbers, so only their text tells them apart. */
async function describe(source: FileSource, columns: string[]): Promise<ColumnInfo[]> {
  const batch = await firstBatch(source, { columns });
  const large = columns.filter((name) => batch[name].some((cell) => Math.abs(Number(cell)) > LEAST_TIME));
  const texts = large.length > 0 ? await firstBatch(source, { columns: large, categories: large }) : {};
  return columns.map((name) => {
    const info = infoOf(name, batch[name]);
    const isDate = info.kind === 'number' && large.includes(name) && texts[name].some((cell) => DATE.test(`${cell}`));
    return isDate ? { ...info, kind: 'date' } : info;
  });
}

/** A fault in the rows, such as a line of totals, spoils every column. */
const spoilsOneColumn = (error: unknown): error is GramianError =>
  error instanceof GramianError && ['NOT_NUMERIC', 'AMBIGUOUS'].includes(error.code) && error.option !== 'skip';

/** A column that cannot be read is found by halving, and does not keep the others from being used. */
export async function inspectFile({ file, reading }: FileSource, context: Context): Promise<ColumnInfo[]> {
  context.report('Reading the columns');
  const source = { file, reading: { ...reading, signal: context.signal } };
  const faults: GramianError[] = [];
  async function inspect(names: string[]): Promise<ColumnInfo[]> {
    try {
      return await describe(source, names);
    } catch (error) {
      if (!spoilsOneColumn(error)) throw error;
      const half = names.length >> 1;
      if (half > 0) return [...(await inspect(names.slice(0, half))), ...(await inspect(names.slice(half)))];
      if (faults.push(error) > MOST_UNREADABLE) throw faults[0];
      return [{ name: names[0], kind: 'unreadable', distinct: 0, filled: 0, rows: 0, fault: error.message }];
    }
  }
  const names = await openTable(file, source.reading).names();
  const columns = await inspect(names);
  if (faults.length === names.length) throw faults[0];
  return columns;
}
