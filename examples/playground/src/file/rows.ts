// What every analysis of a file does with its rows, in the worker.
import { GramianError } from 'gramian';
import {
  type ColumnValues,
  type FileTable,
  openTable,
  type TableColumns,
  type TableOptions,
  type Vector,
} from 'gramian/io';
import { Random } from '../data/random.ts';
import { type Backend, type Context, timed } from '../work/context.ts';
import { Failure } from '../work/failure.ts';

export interface FileSource {
  readonly file: File;
  readonly reading: TableOptions;
}

export interface Choice {
  /** The column that is predicted, or that colours the points. It is empty if there is none. */
  readonly target: string;
  readonly targetKind?: string;
  /** How many different values it has. */
  readonly targetValues: number;
  readonly features: string[];
  /** The features that no polynomial raises: categories and vectors. */
  readonly unraised: string[];
  /** Of all the features, with a vector counted by its length. */
  readonly width: number;
  /** In the whole file. */
  readonly rows: number;
}

export interface FileRequest extends FileSource, Choice {
  readonly degree: number;
  readonly alpha: number;
  readonly columns: 'scaled' | 'raw';
  readonly missing: 'drop' | 'error';
  readonly backend: Backend;
}

/** A fit reads every row, but a plot keeps a few numbers for each. */
const MOST_PLOTTED = 2_000_000;

export const isVector = (cell: unknown): cell is Vector => ArrayBuffer.isView(cell);

/** A vector with a missing entry takes its row out of a fit, as a missing number does. */
export const isPresent = (cell: unknown) =>
  isVector(cell) ? !cell.includes(Number.NaN) : cell !== null && cell !== '' && !Number.isNaN(cell);

/** A fit counts rows from 0, where the visitor's editor counts lines from 1. */
function located(error: unknown, table: FileTable): unknown {
  if (!(error instanceof GramianError) || error.row === undefined) return error;
  const place = table.locate(error.row) ?? `row ${error.row + 1} of the data`;
  const opening = place[0].toUpperCase() + place.slice(1);
  const reworded = error.message
    .replace(new RegExp(`^Row ${error.row} of (column "(?:[^"\\\\]|\\\\.)*")`), (_, column) => `${opening}, ${column},`)
    .replace(new RegExp(` in row ${error.row}\\b`), () => ` in ${place}`)
    .replace(' is NaN or missing', ' is missing');
  const message = reworded.includes(place.slice(1)) ? reworded : `At ${place}: ${reworded}`;
  return new Failure({ code: error.code, option: error.option, message });
}

type FitOptions = ReturnType<Context['job']> & Pick<FileRequest, 'features' | 'missing'>;

/** Streams the file through a fit, so it need not fit in memory. Gives the model and the time. */
export function fitTable<Model>(
  { file, reading, features, missing, backend, rows }: FileRequest,
  context: Context,
  solve: (table: FileTable, options: FitOptions) => Promise<Model>,
) {
  const table = openTable(file, reading);
  return timed(() => solve(table, { features, missing, ...context.job('Fitting', backend, rows) })).catch((error) => {
    throw located(error, table);
  });
}

/** The rows that have all of `needed`. Of too many, a share is drawn from the whole file, which may be sorted. */
export async function* plottedBatches(
  { file, reading, target, features, rows }: FileRequest,
  needed: readonly string[],
  context: Context,
): AsyncGenerator<TableColumns> {
  const columns = [...new Set([...features, target].filter(Boolean))];
  const [random, share] = [new Random(1), MOST_PLOTTED / rows];
  let read = 0;
  for await (const batch of openTable(file, { ...reading, columns, signal: context.signal })()) {
    context.report('Plotting', read / rows);
    const { length } = batch[columns[0]];
    read += length;
    const kept = new Uint8Array(length).map(() => Number(random.uniform() < share));
    for (const cells of needed.map((name) => batch[name])) {
      for (let row = 0; row < length; row++) if (!isPresent(cells[row])) kept[row] = 0;
    }
    const keep = (cells: ColumnValues) => (cells as Float64Array).filter((_, row) => kept[row]);
    if (!kept.includes(0)) yield batch;
    else if (kept.includes(1)) yield Object.fromEntries(columns.map((name) => [name, keep(batch[name])]));
  }
}
