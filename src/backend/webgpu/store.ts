// The caller's bytes on the device, as they lay on the host. Each segment of rows has a buffer, in which the sections
// follow one another.
import { roundUp } from '../../base/numbers.js';
import type { Job } from '../../job/job.js';
import type { Place, Section } from '../../rows/layout.js';
import type { GpuContext } from './context.js';
import { type GpuSession, GpuUnsuitable, PastLimit } from './session.js';

/** The most bytes of rows that are kept on the device, unless `upload` is told otherwise. */
export const KEPT_BYTES = 2 ** 31;
/** Bytes written between looks at the clock. */
const STEP_BYTES = 2 << 20;

const rowBytesOf = ({ cols, like }: Section) => cols * like.BYTES_PER_ELEMENT;

export function bytesIn(sections: readonly Section[]): number {
  return sections.reduce((sum, section) => sum + section.rows * rowBytesOf(section), 0);
}

export class Store {
  readonly rows: number;
  readonly segmentRows: number;
  readonly segments: number;
  /** See `DeviceRows`. */
  sampled = false;
  disposed = false;
  /** One for each segment, or if there is no room for that, one that they take turns in. */
  private buffers: GPUBuffer[] = [];
  /** The segment that each buffer holds. */
  private readonly held: (number | undefined)[] = [];
  private readonly offsets = new Map<Section, number>();
  private readonly segmentBytes: number;
  private readers = 0;
  private recyclable = true;

  constructor(
    readonly context: GpuContext,
    readonly sections: readonly Section[],
    mostSegmentBytes: number,
  ) {
    this.rows = sections[0].rows;
    // Each section is padded to whole words.
    const room = Math.min(mostSegmentBytes, context.bindingBytes) - 4 * sections.length;
    const fitting = Math.floor(room / sections.reduce((sum, section) => sum + rowBytesOf(section), 0));
    if (fitting < 1) throw new PastLimit("a row is past the device's limit for a buffer");
    this.segments = Math.ceil(this.rows / fitting);
    this.segmentRows = Math.ceil(this.rows / this.segments);
    let end = 0;
    for (const section of sections) {
      this.offsets.set(section, end);
      end += roundUp(this.segmentRows * rowBytesOf(section), 4);
    }
    this.segmentBytes = end;
  }

  get device(): GPUDevice | undefined {
    return this.disposed || this.context.loss ? undefined : this.context.device;
  }

  /** Whether it has room for all its rows. */
  get whole(): boolean {
    return this.buffers.length === this.segments;
  }

  get bytes(): number {
    return this.buffers.length * this.segmentBytes;
  }

  has(section: Section): boolean {
    return this.offsets.has(section);
  }

  /** Where a column lies in each segment, in bytes. */
  addressOf({ section, index }: Place): { offset: number; stride: number } {
    const offset = (this.offsets.get(section) as number) + index * section.like.BYTES_PER_ELEMENT;
    return { offset, stride: rowBytesOf(section) };
  }

  rowsIn(segment: number): number {
    return Math.min(this.segmentRows, this.rows - segment * this.segmentRows);
  }

  /** Takes room for all the rows if they are within `mostBytes` and the device has it, and otherwise for a segment. */
  async allocate(session: GpuSession, mostBytes: number): Promise<void> {
    const count = bytesIn(this.sections) <= mostBytes ? this.segments : 1;
    this.buffers = await session.buffersIfRoom(count, this.segmentBytes);
    for (const buffer of this.buffers) session.release(buffer);
  }

  /** Keeps the buffers until the session ends, even if the store is disposed before. */
  holdFor(session: GpuSession): void {
    this.readers++;
    session.defer((sound) => {
      this.readers--;
      this.recyclable &&= sound;
      if (this.disposed) this.dispose();
    });
  }

  /**
   * The buffer that holds a segment. If none does yet, `write` fills one, by default from the sections. Commands that
   * read an earlier segment must have been submitted.
   */
  async segment(
    session: GpuSession,
    segment: number,
    job: Job,
    write = (buffer: GPUBuffer) => this.upload(session, buffer, segment, job),
  ): Promise<GPUBuffer> {
    const slot = segment % this.buffers.length;
    if (this.held[slot] !== segment) {
      this.held[slot] = undefined;
      await write(this.buffers[slot]);
      this.held[slot] = segment;
    }
    return this.buffers[slot];
  }

  /** Without `recycle`, the memory is freed at once and not kept for the next call. */
  dispose(recycle = true): void {
    this.disposed = true;
    this.recyclable &&= recycle;
    if (this.readers > 0) return;
    for (const buffer of this.buffers.splice(0)) {
      if (this.recyclable && !this.context.loss) this.context.buffers.give(buffer);
      else buffer.destroy();
    }
  }

  private *writes(segment: number): Generator<[offset: number, bytes: Uint8Array]> {
    const rows = this.rowsIn(segment);
    for (const [section, start] of this.offsets) {
      let offset = start;
      for (const { buffer, byteOffset, byteLength } of section.pieces(segment * this.segmentRows, rows)) {
        for (let done = 0; done < byteLength; done += STEP_BYTES)
          yield [offset + done, new Uint8Array(buffer, byteOffset + done, Math.min(STEP_BYTES, byteLength - done))];
        offset += byteLength;
      }
      // What is left would be another call's bytes.
      if (offset - start !== rows * rowBytesOf(section)) throw new GpuUnsuitable('an array shrank during the call');
    }
  }

  private async upload(session: GpuSession, buffer: GPUBuffer, segment: number, job: Job): Promise<void> {
    const writes = this.writes(segment);
    const writeUntilDue = () => {
      for (let next = writes.next(); !next.done; next = writes.next()) {
        session.write(buffer, ...next.value);
        if (session.saturated || job.due) return true;
      }
      return false;
    };
    while (session.scoped(writeUntilDue)) await (session.saturated ? session.advance() : job.pause());
  }
}
