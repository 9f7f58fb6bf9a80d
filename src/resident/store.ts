import type { GpuContext } from '../backend/webgpu/context.js';
import { type GpuSession, GpuUnsuitable } from '../backend/webgpu/session.js';
import type { ResidentStore } from '../backend/webgpu/source.js';
import { finish, inStretches, STEP_ROWS, type Steps } from '../base/steps.js';
import type { Job } from '../job/job.js';
import type { ColumnFacts } from '../rows/on-device.js';

const SEGMENT_BYTES = 32 << 20;

export type Floats = Float32Array | Float64Array;

/** Row-major floats that are stored side by side. */
export interface Section {
  readonly cols: number;
  readonly valueBytes: number;
  /** Records the copy of some rows into a buffer. */
  write(session: GpuSession, to: GPUBuffer, byteOffset: number, firstRow: number, rows: number): void;
  /** Present if the host has the values. */
  facts?(): Steps<ColumnFacts[]>;
}

/** Where a column lies in each segment, in 32-bit words. */
export interface Place {
  readonly offset: number;
  readonly stride: number;
  readonly double: boolean;
}

export function hostSection(values: Floats, cols: number): Section {
  return {
    cols,
    valueBytes: values.BYTES_PER_ELEMENT,
    write: (session, to, offset, first, rows) =>
      session.write(to, offset, values.subarray(first * cols, (first + rows) * cols)),
    facts: () => factsOf(values, cols),
  };
}

export function* factsOf(values: Floats, cols: number): Steps<ColumnFacts[]> {
  const least = new Float64Array(cols).fill(Number.POSITIVE_INFINITY);
  const greatest = new Float64Array(cols).fill(Number.NEGATIVE_INFINITY);
  const flawed = new Uint8Array(cols);
  const measure = (start: number, end: number) => {
    for (let at = start * cols, j = 0; at < end * cols; at++, j = j + 1 < cols ? j + 1 : 0) {
      const value = values[at];
      if (value >= least[j] && value <= greatest[j]) continue;
      if (!Number.isFinite(value)) flawed[j] = 1;
      else [least[j], greatest[j]] = [Math.min(least[j], value), Math.max(greatest[j], value)];
    }
  };
  yield* inStretches(values.length / cols, measure, Math.ceil(STEP_ROWS / cols));
  return Array.from(flawed, (flaw, j) => ({
    range: least[j] <= greatest[j] ? [least[j], greatest[j]] : [0, 0],
    finite: !flaw,
  }));
}

/** Columns in a GPU's memory, as the floats that they were given in. Each segment of rows has a buffer. */
export class Store {
  readonly segmentRows: number;
  readonly segments: GPUBuffer[] = [];
  readonly places: Place[] = [];
  facts: ColumnFacts[] = [];
  /** For each column of text, the number that stands for each level. */
  readonly codes: (ReadonlyMap<string, number> | undefined)[] = [];
  sampled = false;
  /** Set by the owner of a store that outlives a pass. */
  openSource?: ResidentStore['openSource'];
  disposed = false;
  private readers = 0;
  private readonly rowBytes: number;

  constructor(
    readonly context: GpuContext,
    readonly rows: number,
    private sections: readonly Section[],
  ) {
    this.rowBytes = sections.reduce((sum, { cols, valueBytes }) => sum + cols * valueBytes, 0);
    this.segmentRows = Math.min(rows, Math.floor(Math.min(SEGMENT_BYTES, context.bindingBytes) / this.rowBytes));
    if (this.segmentRows === 0) throw new GpuUnsuitable("a row is past the device's limit for a buffer");
    let start = 0;
    for (const { cols, valueBytes } of sections) {
      const words = valueBytes / 4;
      for (let j = 0; j < cols; j++)
        this.places.push({ offset: start + j * words, stride: cols * words, double: words === 2 });
      start += cols * words * this.segmentRows;
    }
  }

  get device(): GPUDevice | undefined {
    return this.disposed || this.context.loss ? undefined : this.context.device;
  }

  /** Keeps the buffers until the session ends, even if the store is disposed before. */
  holdFor(session: GpuSession): void {
    this.readers++;
    session.defer(() => {
      this.readers--;
      if (this.disposed) this.dispose();
    });
  }

  dispose(): void {
    this.disposed = true;
    if (this.readers === 0) for (const buffer of this.segments.splice(0)) buffer.destroy();
  }

  /** Each segment's part of some rows. */
  *spans(firstRow = 0, count = this.rows): Generator<{ buffer: GPUBuffer; first: number; rows: number; done: number }> {
    const { segmentRows, segments } = this;
    for (let done = 0; done < count; ) {
      const first = (firstRow + done) % segmentRows;
      const rows = Math.min(segmentRows - first, count - done);
      yield { buffer: segments[Math.floor((firstRow + done) / segmentRows)], first, rows, done };
      done += rows;
    }
  }

  /** The buffers belong to the session, unless the caller takes them from it. */
  async fill(session: GpuSession, job?: Job): Promise<void> {
    const { segmentRows, sections } = this;
    for (let first = 0; first < this.rows; first += segmentRows) {
      const buffer = session.buffer(segmentRows * this.rowBytes);
      this.segments.push(buffer);
      const rows = Math.min(segmentRows, this.rows - first);
      let offset = 0;
      for (const { cols, valueBytes, write } of sections) {
        session.scoped(() => write(session, buffer, offset, first, rows));
        offset += cols * valueBytes * segmentRows;
      }
      await session.advance();
      job?.reportRows(first + rows, this.rows);
      if (job?.due) await job.pause();
    }
    for (const { facts } of sections)
      if (facts) this.facts = this.facts.concat(await (job ? job.run(facts()) : finish(facts())));
    this.sections = [];
    await session.check();
  }
}
