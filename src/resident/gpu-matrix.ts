// Rows that start in the caller's GPUBuffer. The host gets their ranges and a sample, and the rest only if it must.
import type { GpuSession } from '../backend/webgpu/session.js';
import type { Store } from '../backend/webgpu/store.js';
import { inSession } from '../backend/webgpu/webgpu.js';
import { GramianError, showValue } from '../base/errors.js';
import { type Section, typedSection } from '../rows/layout.js';
import { KNOWN_ROWS, RowsOnDevice } from '../rows/on-device.js';
import { sampleRow } from '../rows/subset.js';
import { type Table, toTable } from '../rows/table.js';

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

/** The host's side of rows that come from a buffer. */
export class BufferRows {
  readonly section: Section;
  private readonly buffer: GPUBuffer;
  private readonly offset: number;
  private readonly known = new Map<number, Float32Array>();
  private values?: Float32Array;
  private stored?: { store: Store; segments: GPUBuffer[] };
  private downloading?: Promise<void>;

  constructor(matrix: GpuMatrix) {
    const { rows, cols = 1, offset = 0 } = matrix;
    this.buffer = checkBuffer(matrix, 'COPY_SRC');
    this.offset = offset;
    const pieces = (first: number, count: number) =>
      typedSection(this.values ?? this.lacking(), cols).pieces(first, count);
    this.section = { rows, cols, like: new Float32Array(0), pieces };
  }

  /** Records the copy of some rows to the start of another buffer, or further on. */
  copy(session: GpuSession, first: number, rows: number, to: GPUBuffer, firstThere = 0): void {
    const rowBytes = this.section.cols * 4;
    session.copy(this.buffer, this.offset + first * rowBytes, to, firstThere * rowBytes, rows * rowBytes);
  }

  /** Brings a sample to the host, and notes where the rest now lie. */
  async sample(session: GpuSession, store: Store, segments: GPUBuffer[]): Promise<void> {
    const { rows, cols } = this.section;
    this.stored = { store, segments };
    store.sampled = true;
    const count = Math.min(KNOWN_ROWS, rows);
    const picked = Array.from({ length: count }, (_, i) => sampleRow(i, count, rows));
    const sample = session.buffer(count * cols * 4);
    for (const [i, row] of picked.entries()) this.copy(session, row, 1, sample, i);
    await session.read(sample, count * cols * 4, (data) => {
      const values = new Float32Array(data.slice(0));
      for (const [i, row] of picked.entries()) this.known.set(row, values.subarray(i * cols, (i + 1) * cols));
    });
  }

  download(): Promise<void> {
    const { store, segments } = this.stored as NonNullable<BufferRows['stored']>;
    const { rows, cols } = this.section;
    this.downloading ??= inSession(store.context, async (session) => {
      if (store.disposed) throw new GramianError('DISPOSED', 'These resident rows have been disposed.');
      store.holdFor(session);
      const values = new Float32Array(rows * cols);
      for (const [segment, buffer] of segments.entries()) {
        const use = (data: ArrayBuffer) => values.set(new Float32Array(data), segment * store.segmentRows * cols);
        await session.read(buffer, store.rowsIn(segment) * cols * 4, use);
      }
      this.values = values;
      store.sampled = false;
    });
    return this.downloading;
  }

  table(name: string): Table {
    const { known, values } = this;
    const { rows, cols } = this.section;
    if (values) return toTable(name, { data: values, rows, cols });
    const copyRows: Table['copyRows'] = (start, count, into, at) => {
      for (let i = 0; i < count; i++) into.set(known.get(start + i) ?? this.lacking(), at + i * cols);
    };
    return { name, rows, cols, flat: false, copyRows };
  }

  private lacking(): never {
    throw new RowsOnDevice(() => this.download());
  }
}
