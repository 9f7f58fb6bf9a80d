// What a table knows of a lasting copy on a GPU. src/resident makes such tables.
import { GramianError } from '../base/errors.js';
import type { Columns } from './columns.js';
import type { Section } from './layout.js';
import type { Table } from './table.js';

export interface ColumnFacts {
  /** Of the finite values, if there are any. */
  readonly range: readonly [least: number, greatest: number];
  readonly finite: boolean;
}

/** Some columns in a GPU's memory. */
export interface DeviceRows {
  /** Undefined once the rows there are gone. */
  readonly device: object | undefined;
  /** Whether the host holds only the rows that `sampleRow` picks for a sample of `KNOWN_ROWS`. */
  readonly sampled: boolean;
}

/** A column of a resident table, as the GPU holds it. */
export interface ResidentColumn {
  readonly section: Section;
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

export function residentRows(table?: Table): DeviceRows | undefined {
  return table?.layout?.()?.resident;
}

export function deviceOf(table: Table): object | undefined {
  return residentRows(table)?.device;
}

/** Each column's range, if that is known without reading the rows. */
export function knownRanges(table: Table): ColumnFacts['range'][] | undefined {
  const ranges = table.layout?.()?.places.map(({ section, index, level }) => {
    const facts = section.resident?.facts[index];
    return facts?.finite && level === undefined && section.rows === table.rows ? facts.range : undefined;
  });
  return ranges?.every((range) => range !== undefined) ? ranges : undefined;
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
