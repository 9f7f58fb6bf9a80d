// Recuts a stream's batches into chunks of one size, so that neither results nor speed depend on how it was cut.

import { GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import { finish } from '../base/steps.js';
import { type OpenStream, openStream, orAbort, partsOf } from './batches.js';
import { type DataOptions, namingOption, readTables } from './call.js';
import { type Dataset, type Tables, toDataset } from './dataset.js';
import type { Labels } from './labels.js';
import { residentAccess } from './on-device.js';
import { type Schema, sourceColumns } from './schema.js';
import type { Selection } from './selection.js';
import { isList, type Table, toTable } from './table.js';
import { isTensor } from './tensor.js';
import { checkLargestWeight } from './weights.js';

/** Enough to hide the cost of starting a pass and of merging its Moments. */
const CHUNK_VALUES = 2 ** 20;
const LARGE_CHUNK_BYTES = 16 << 20;
const CHUNK_ROWS = 2 ** 16;
/** Merging costs as much as about 2,000 rows whatever the width, so wide chunks hold more values. */
const WIDE_CHUNK_ROWS = 8192;
/** Values copied between looks at the clock. */
const STEP_VALUES = 2 ** 15;

const ROLES = ['x', 'y', 'weights', 'labels'] as const;

export interface Chunk {
  /** x holds a code for each category. The next chunk overwrites it. */
  readonly data: Dataset;
  readonly firstRow: number;
}

/** What the reader needs of a job. */
export interface Pace {
  readonly due: boolean;
  pause(): Promise<void>;
  run<Result>(steps: Steps<Result>): Result | Promise<Result>;
}

interface Demands {
  /** Sees the number of columns before anything is allocated for them. */
  readonly checkColumns?: (columns: number) => void;
  readonly takesY?: boolean;
  /** The features in which an earlier reading found no value. */
  readonly empty?: readonly string[];
}

function chunkRows({ x, y }: Tables): number {
  const cols = x.cols + (y?.cols ?? 0);
  return Math.max(
    Math.min(Math.ceil(CHUNK_VALUES / cols), CHUNK_ROWS),
    Math.min(8 * cols, WIDE_CHUNK_ROWS, Math.ceil(2 ** 26 / cols)),
  );
}

function isEmpty(x: unknown): boolean {
  return isList(x) && x.length === 0;
}

function isRecord(batch: unknown): batch is object {
  return !!batch && Object.getPrototypeOf(batch) === Object.prototype && !residentAccess(batch) && !isTensor(batch);
}

function isOneRow(batch: unknown): boolean {
  const isScalar = (cell: unknown) => (typeof cell !== 'object' && cell !== undefined) || cell instanceof Date;
  if (!isRecord(batch)) return false;
  return Object.values(batch).some(isScalar) || Object.values(batch).every((cell) => cell === null);
}

/** Float32 stays as it is, which halves the bytes to copy and to send. */
function roomFor(values: number, like: unknown): Float64Array {
  return (like instanceof Float32Array ? new Float32Array(values) : new Float64Array(values)) as Float64Array;
}

/** Writes the rows again without the named columns, and returns the schema of the rest. */
function removeColumns(values: Float64Array, rows: number, schema: Schema, names: readonly string[]): Schema {
  const kept = sourceColumns(schema).map(({ name }) => !names.includes(name));
  for (let row = 0, from = 0, to = 0; row < rows; row++)
    for (let j = 0; j < kept.length; j++, from++) if (kept[j]) values[to++] = values[from];
  return schema.filter(({ name }) => !names.includes(name));
}

/** One reading of a stream. It asks for a batch only when it has copied the last, which the source may then reuse. */
export class ChunkReader {
  /** Rows handed out so far. */
  rows = 0;
  /** Whether the stream has ended, so that the last chunk handed out is the last there is. */
  ended = false;
  private stream?: OpenStream;
  private closed = false;
  private batches = 0;
  private first?: Tables;
  private capacity = 0;
  private readonly buffers: Float64Array[] = [];
  private batch?: Tables;
  private taken = 0;
  private largestWeight = 0;
  private leftOut: readonly string[] = [];

  constructor(
    private readonly source: unknown,
    private readonly options: DataOptions & { signal?: AbortSignal },
    private readonly selection: Selection,
    private readonly pace: Pace,
    private readonly demands: Demands = {},
  ) {
    selection.source = Object(source);
    if (options.offset !== undefined && typeof options.offset !== 'string') {
      const message = "A stream's offsets come with its batches: yield tables, and name the column.";
      throw new GramianError('INVALID_OPTION', message, { option: 'offset' });
    }
    if (options.weights === undefined || typeof options.weights === 'string') return;
    const message = "A stream's weights come with its batches: give each a weights field, or name their column.";
    throw new GramianError('INVALID_OPTION', message, { option: 'weights' });
  }

  /** Undefined at the end of the stream. */
  async next(): Promise<Chunk | undefined> {
    const rows = await orAbort(this.fill(), this.options.signal);
    const { first, buffers, rows: firstRow } = this;
    if (!first) return undefined;
    this.selection.checkFound();
    // Where rows are dropped, a column that starts late must still drop the earlier ones.
    if (firstRow === 0) {
      const staysEmpty = this.ended || this.options.missing !== 'drop' ? this.selection.empty : this.demands.empty;
      this.leftOut = this.selection.leaveOut(staysEmpty ?? []);
    }
    const [x, y, weights, codes] = ROLES.map((role, index): Table | undefined => {
      let { name = role, cols = 0, flat = false, schema } = first[role] ?? {};
      if (cols === 0) return undefined;
      if (role === 'x' && schema && this.leftOut.length > 0) {
        schema = removeColumns(buffers[index], rows, schema, this.leftOut);
        cols -= this.leftOut.length;
      }
      const copy = toTable(name, { data: buffers[index].subarray(0, rows * cols), rows, cols });
      return { ...copy, flat, schema, rowNumber: (row) => firstRow + row };
    });
    const labels = codes && { ...codes, source: this.selection.labels as Labels };
    this.rows += rows;
    const data = finish(toDataset({ x: x as Table, y, weights, labels }, this.options.missing));
    this.largestWeight = Math.max(this.largestWeight, data.largestWeight ?? 0);
    if (this.ended) checkLargestWeight(this.largestWeight);
    if (this.ended) this.selection.labels?.checkCount(this.rows);
    return rows > 0 ? { data, firstRow } : undefined;
  }

  /** Gives later chunks the most rows that their memory allows, for a caller to whom each chunk costs much. */
  enlarge(): void {
    const { buffers, capacity } = this;
    const rows = Math.floor((LARGE_CHUNK_BYTES * capacity) / buffers.reduce((sum, each) => sum + each.byteLength, 0));
    if (rows <= capacity) return;
    this.capacity = rows;
    for (const [index, buffer] of buffers.entries())
      buffers[index] = roomFor(rows * (buffer.length / capacity), buffer);
  }

  close(): void {
    this.closed = true;
    if (!this.ended) this.stream?.close();
    this.stream = undefined;
  }

  /** A batch of one column, with no y, might as well be one vector. A file's batches are known to be columns. */
  private checkNotOneVector(value: unknown, { x, y }: Tables, index: number): void {
    const named = this.demands.takesY === false && isRecord(value) && !('x' in value) && !Object(this.source).select;
    if (y || x.rows < 2 || x.cols > 1 || !(x.schema ? named && index > 0 : x.flat && !isRecord(value))) return;
    const forms = x.schema
      ? 'Yield [row] for one row, or { x: columns } for several'
      : 'Yield [values] for one row, or { x: values } for a column';
    throw new GramianError(
      'AMBIGUOUS',
      `Batch ${index} could be one row of ${x.rows} values, or ${x.rows} rows. ${forms}.`,
    );
  }

  private async fill(): Promise<number> {
    this.stream ??= await openStream(this.source, this.selection.wanted());
    if (this.closed) this.close();
    let rows = 0;
    while (this.stream && !this.ended && (rows === 0 || rows < this.capacity)) {
      if (this.batch && this.taken < this.batch.x.rows) rows += this.copy(this.batch, rows);
      else {
        const { done, value } = await this.stream.next();
        if (done) this.ended = true;
        else await this.pace.run(this.accept(value, rows));
      }
      if (this.pace.due) await this.pace.pause();
    }
    return rows;
  }

  /** `filled` counts the rows of the chunk so far. */
  private *accept(value: unknown, filled: number): Steps<void> {
    const { options, selection } = this;
    const [firstRow, empty] = [this.rows + filled, selection.empty];
    const parts = partsOf(value, namingOption(options) !== undefined, this.demands.takesY);
    const index = this.batches++;
    if (index === 0 && isOneRow(value))
      throw new GramianError('STREAM', 'Batch 0 is a single row. Yield lists of rows, even if only [row].');
    if (parts.weights !== undefined && options.weights !== undefined) {
      const message = `Batch ${index} has weights of its own, and the weights option names a column. Give only one.`;
      throw new GramianError('INVALID_OPTION', message, { option: 'weights' });
    }
    selection.mayLackColumns = Array.isArray(parts.x);
    const batch =
      isEmpty(parts.x) && isEmpty(parts.y ?? []) ? undefined : yield* readTables(parts, options, selection, firstRow);
    [this.batch, this.taken] = [batch, 0];
    if (!batch) return;
    this.checkNotOneVector(value, batch, index);
    // Vectors that start late widen x or y. Every earlier row lacks one, and is dropped.
    const widens =
      batch.x.schema?.some(({ name, length }) => length && empty.includes(name)) ||
      batch.y?.schema?.some(({ length }, j) => length && !this.first?.y?.schema?.[j].length);
    const first = widens ? undefined : this.first;
    for (const role of ROLES) {
      const [table, expected] = [batch[role], (first ?? batch)[role]];
      let fault: string | undefined;
      if (table && table.rows !== batch.x.rows) fault = `x has ${batch.x.rows} rows but ${role} has ${table.rows}`;
      else if (table?.cols !== expected?.cols)
        fault = `${role} has ${table?.cols ?? 'no'} columns, but it had ${expected?.cols ?? 'none'} before`;
      else if (!table?.schema !== !expected?.schema) fault = `only some batches name the columns of ${role}`;
      if (fault) throw new GramianError('SHAPE', `In batch ${index}, ${fault}.`, { row: firstRow });
    }
    if (first || batch.x.rows === 0) return;
    this.demands.checkColumns?.(batch.x.cols + (batch.y?.cols ?? 0));
    this.capacity = Math.max(chunkRows(batch), filled);
    // Only the shape is kept, so that the first batch can be collected.
    const shapeOf = <Role extends Table>(table?: Role) =>
      table && { ...table, data: undefined, layout: undefined, copyRows() {} };
    this.first = {
      x: shapeOf(batch.x) as Table,
      y: shapeOf(batch.y),
      weights: shapeOf(batch.weights),
      labels: shapeOf(batch.labels),
    };
    for (const [index, role] of ROLES.entries()) {
      const cols = batch[role]?.cols ?? 0;
      this.buffers[index] = roomFor(this.capacity * cols, batch[role]?.data).fill(Number.NaN, 0, filled * cols);
    }
  }

  private copy(batch: Tables, at: number): number {
    const count = Math.min(batch.x.rows - this.taken, this.capacity - at, Math.ceil(STEP_VALUES / batch.x.cols));
    for (let index = 0; index < ROLES.length; index++) {
      const table = batch[ROLES[index]];
      if (this.buffers[index] instanceof Float32Array && !(table?.data instanceof Float32Array))
        this.buffers[index] = new Float64Array(this.buffers[index]);
      table?.copyRows(this.taken, count, this.buffers[index], at * table.cols);
    }
    this.taken += count;
    return count;
  }
}
