import { roundUp } from '../../base/numbers.js';

/** A moment after the last job, idle buffers beyond this many bytes are destroyed, oldest first. */
const LASTING_BYTES = 128 << 20;
const IDLE_MS = 1000;
/** Until then there is room for all the rows that a call may keep, so that the next call finds their buffers. */
const RECENT_BYTES = 2 ** 31;
const KEPT_BUFFERS = 128;

/** Values of GPUBufferUsage, which Dawn for Node does not make global. */
const USAGES = { storage: 0x80 | 0x08 | 0x04, uniform: 0x40 | 0x08, readback: 0x01 | 0x08 };

export type BufferKind = keyof typeof USAGES;

const serials = new WeakMap<GPUBuffer, number>();
let lastSerial = 0;

/** A number of the buffer's own. */
export function serialOf(buffer: GPUBuffer): number {
  if (!serials.has(buffer)) serials.set(buffer, ++lastSerial);
  return serials.get(buffer) as number;
}

const sizeFor = (bytes: number) => roundUp(bytes || 1, 4096);

/** Reuses one device's buffers between jobs: writing to an old buffer is many times faster than making a new one. */
export class BufferPool {
  /** A buffer's own properties are slow to read. */
  private readonly idle: { buffer: GPUBuffer; usage: number; size: number; serial: number }[] = [];
  private idleBytes = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly device: GPUDevice) {}

  /**
   * The smallest idle buffer of at least `bytes`, with any content, unless it is far larger. Ties go the same way each
   * time, so that a pass that is run again finds its bind groups.
   */
  reuse(kind: BufferKind, bytes: number): GPUBuffer | undefined {
    const { idle } = this;
    const least = sizeFor(bytes);
    let best = -1;
    idle.forEach(({ usage, size, serial }, index) => {
      const fits = usage === USAGES[kind] && size >= least && size <= 2 * least;
      if (fits && (best < 0 || (size - idle[best].size || serial - idle[best].serial) < 0)) best = index;
    });
    if (best < 0) return undefined;
    this.idleBytes -= idle[best].size;
    return idle.splice(best, 1)[0].buffer;
  }

  create(kind: BufferKind, bytes: number): GPUBuffer {
    // Idle buffers of other sizes must not be what leaves the device short of memory.
    this.trim(Math.max(LASTING_BYTES, this.idleBytes - bytes));
    return this.device.createBuffer({ size: sizeFor(bytes), usage: USAGES[kind] });
  }

  /** Storage buffers that a job can do without. Undefined if the device has no room for them all. */
  async reserve(count: number, bytes: number): Promise<GPUBuffer[] | undefined> {
    const reused = Array.from({ length: count }, () => this.reuse('storage', bytes));
    if (reused.every((buffer) => buffer !== undefined)) return reused;
    this.device.pushErrorScope('out-of-memory');
    const buffers = reused.map((buffer) => buffer ?? this.create('storage', bytes));
    if (!(await this.device.popErrorScope().catch(() => true))) return buffers;
    for (const buffer of buffers) buffer.destroy();
    this.trim(0);
    return undefined;
  }

  give(buffer: GPUBuffer): void {
    const { usage, size } = buffer;
    this.idle.push({ buffer, usage, size, serial: serialOf(buffer) });
    this.idleBytes += size;
    this.trim(RECENT_BYTES);
    if (this.idleBytes <= LASTING_BYTES) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.trim(LASTING_BYTES), IDLE_MS);
    // The timer must not keep a process alive.
    (this.timer as { unref?(): void }).unref?.();
  }

  private trim(mostBytes: number): void {
    while (this.idleBytes > mostBytes || this.idle.length > KEPT_BUFFERS) {
      const [{ buffer, size }] = this.idle.splice(0, 1);
      this.idleBytes -= size;
      buffer.destroy();
    }
  }
}
