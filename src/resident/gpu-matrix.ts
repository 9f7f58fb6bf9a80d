// Rows that start in the caller's GPUBuffer. The host gets their ranges and a sample, and the rest only if it must.
import columnRange from '../../shaders/column-range.wgsl';
import { RUN_ROWS } from '../backend/rounding.js';
import { type GpuSession, linearGroups } from '../backend/webgpu/session.js';
import { inSession } from '../backend/webgpu/webgpu.js';
import { GramianError, showValue } from '../base/errors.js';
import { type ColumnFacts, KNOWN_ROWS, RowsOnDevice } from '../rows/on-device.js';
import { sampleRow } from '../rows/subset.js';
import { type Table, toTable } from '../rows/table.js';
import type { Section, Store } from './store.js';

/** A WebGPU `GPUBuffer`, described loosely so that users need no WebGPU typings. */
export interface DeviceBuffer {
  readonly size: number;
  readonly usage: number;
  readonly mapState: string;
}

/** Row-major float32 values in a GPUBuffer. Without `cols` they are one flat column. */
export interface GpuMatrix {
  buffer: DeviceBuffer;
  rows: number;
  cols?: number;
  /** Where the values start, in bytes. */
  offset?: number;
}

const USAGES = { COPY_SRC: 4, COPY_DST: 8 };

export function isGpuMatrix(input: unknown): input is GpuMatrix {
  return typeof (input as GpuMatrix | undefined)?.buffer?.mapState === 'string';
}

export function checkBuffer({ buffer, rows, cols = 1, offset = 0 }: GpuMatrix, usage: keyof typeof USAGES): GPUBuffer {
  const refuse = (message: string) => new GramianError('SHAPE', message);
  if (typeof buffer?.mapState !== 'string') throw refuse(`buffer is ${showValue(buffer)}, not a GPUBuffer.`);
  if (![rows, cols - 1, offset / 4].every((value) => Number.isInteger(value) && value >= 0))
    throw refuse(`rows, cols and offset are ${rows}, ${cols} and ${offset}. Give whole numbers, and offset in fours.`);
  const bytes = offset + rows * cols * 4;
  if (buffer.size < bytes)
    throw refuse(`${rows} × ${cols} float32 values need ${bytes} bytes, but the buffer has ${buffer.size}.`);
  if (!(buffer.usage & USAGES[usage])) throw refuse(`Create the buffer with GPUBufferUsage.${usage}.`);
  return buffer as GPUBuffer;
}

export function bufferSection(matrix: GpuMatrix): Section {
  const { cols = 1, offset = 0 } = matrix;
  const buffer = checkBuffer(matrix, 'COPY_SRC');
  return {
    cols,
    valueBytes: 4,
    write: (session, to, at, first, rows) => session.copy(buffer, offset + first * cols * 4, to, at, rows * cols * 4),
  };
}

async function measure(session: GpuSession, store: Store): Promise<ColumnFacts[]> {
  const columns = store.places.length;
  const [kernel, bounds] = [await session.kernel(columnRange), session.buffer(columns * 8)];
  session.scoped(() => {
    session.clear(bounds);
    for (const { buffer: stored, rows } of store.spans()) {
      const groups = linearGroups(Math.ceil(rows / RUN_ROWS) * columns);
      session.dispatch(kernel, groups, { rows, runRows: RUN_ROWS, columns }, { stored, bounds });
    }
  });
  const facts: ColumnFacts[] = [];
  await session.read(bounds, columns * 8, (data) => {
    const keys = new Int32Array(data).map((word, at) => (at % 2 ? word : ~word));
    const values = new Float32Array(keys.map((key) => (key < 0 ? key & 0x7fffffff : ~key)).buffer);
    for (let j = 0; j < columns; j++) {
      const range = [values[2 * j], values[2 * j + 1]] as const;
      facts.push({ range, finite: range.every(Number.isFinite) });
    }
  });
  return facts;
}

/** The host's side of a store that was filled from a buffer. */
export class BufferRows {
  values?: Float32Array;
  private readonly cols: number;
  private readonly known = new Map<number, Float32Array>();
  private downloading?: Promise<void>;

  constructor(private readonly store: Store) {
    this.cols = store.places.length;
  }

  /** Sets the store's facts. Those of a column that is not finite are of no use until it is downloaded. */
  async survey(session: GpuSession): Promise<void> {
    const { store, cols, known } = this;
    store.facts = await measure(session, store);
    store.sampled = true;
    const count = Math.min(KNOWN_ROWS, store.rows);
    const picked = Array.from({ length: count }, (_, i) => sampleRow(i, count, store.rows));
    const rowBytes = cols * 4;
    const sample = session.buffer(count * rowBytes);
    session.scoped(() => {
      for (const [i, row] of picked.entries()) {
        for (const { buffer, first } of store.spans(row, 1))
          session.copy(buffer, first * rowBytes, sample, i * rowBytes, rowBytes);
      }
    });
    await session.read(sample, count * rowBytes, (data) => {
      const values = new Float32Array(data.slice(0));
      for (const [i, row] of picked.entries()) known.set(row, values.subarray(i * cols, (i + 1) * cols));
    });
  }

  download(): Promise<void> {
    const { store, cols } = this;
    this.downloading ??= inSession(store.context, async (session) => {
      if (store.disposed) throw new GramianError('DISPOSED', 'These resident rows have been disposed.');
      store.holdFor(session);
      const values = new Float32Array(store.rows * cols);
      for (const { buffer, rows, done } of store.spans())
        await session.read(buffer, rows * cols * 4, (data) => values.set(new Float32Array(data), done * cols));
      this.values = values;
      store.sampled = false;
    });
    return this.downloading;
  }

  table(name: string): Table {
    const { cols, known, values, store } = this;
    const { rows } = store;
    if (values) return toTable(name, { data: values, rows, cols });
    const copyRows: Table['copyRows'] = (start, count, into, at) => {
      for (let i = 0; i < count; i++) {
        const row = known.get(start + i);
        if (!row) throw new RowsOnDevice(() => this.download());
        into.set(row, at + i * cols);
      }
    };
    return { name, rows, cols, flat: false, copyRows };
  }
}
