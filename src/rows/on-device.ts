// What a table knows of its copy on a GPU. src/resident makes such tables, and brings the code that reads them.
import { GramianError } from '../base/errors.js';
import type { Columns } from './columns.js';
import type { Table } from './table.js';

export interface ColumnFacts {
  /** Of the finite values. */
  readonly range: readonly [least: number, greatest: number];
  readonly finite: boolean;
}

/** Some columns in a GPU's memory. */
export interface DeviceRows {
  /** Undefined once the rows there are gone. */
  readonly device: object | undefined;
  readonly rows: number;
  readonly facts: readonly ColumnFacts[];
  /** Whether the host holds only the rows that `sampleRow` picks for a sample of `KNOWN_ROWS`. */
  readonly sampled: boolean;
}

export interface DeviceColumn {
  readonly store: DeviceRows;
  readonly index: number;
  readonly firstRow: number;
  /** If present, row i is the stored row `firstRow + order[i]`. */
  readonly order?: ArrayLike<number>;
  /** If present, the column is 1 where the stored one has this level, and otherwise 0. */
  readonly level?: string;
  /** Set if the numbers stand for booleans or rounded integers, which they cannot name as levels. */
  readonly converted?: boolean;
}

export const KNOWN_ROWS = 1024;

/** How the input layer reads a resident value. */
export interface ResidentAccess {
  readonly table?: (name: string) => Table;
  readonly columns?: Columns;
}

/** Registered, so that two copies of the library agree on it. */
export const RESIDENT = Symbol.for('gramian.resident');

export function residentAccess(input: unknown): ResidentAccess | undefined {
  return (input as { [RESIDENT]?: ResidentAccess } | null | undefined)?.[RESIDENT];
}

export function deviceOf({ onDevice }: Table): object | undefined {
  return onDevice?.[0].store.device;
}

/** Each column's range, if that is known without reading the rows. */
export function knownRanges({ onDevice, rows }: Table): ColumnFacts['range'][] | undefined {
  const known = ({ store, index, level }: DeviceColumn) =>
    level === undefined && store.rows === rows && store.facts[index].finite;
  return onDevice?.every(known) ? onDevice.map(({ store, index }) => store.facts[index].range) : undefined;
}

/** Thrown by a table whose rows the host lacks. */
export class RowsOnDevice extends GramianError {
  constructor(readonly download: () => Promise<void>) {
    super(
      'UNSUPPORTED',
      'This call reads its rows on the CPU, and they came from a GPUBuffer. Await download() first.',
    );
  }
}

/** Starts the work again each time that it has to wait for rows from the GPU. */
export function downloadingIfNeeded<Result>(work: () => Promise<Result>): Promise<Result> {
  return work().catch(async (error: unknown) => {
    if (!(error instanceof RowsOnDevice)) throw error;
    await error.download();
    return downloadingIfNeeded(work);
  });
}
