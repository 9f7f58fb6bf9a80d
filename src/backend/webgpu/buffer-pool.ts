/** Idle buffers beyond this many bytes are destroyed, oldest first. */
const KEPT_BYTES = 128 << 20;
const KEPT_BUFFERS = 32;

/** Values of GPUBufferUsage, which Dawn for Node does not make global. */
const USAGES = { storage: 0x80 | 0x08 | 0x04, uniform: 0x40 | 0x08, readback: 0x01 | 0x08 };

export type BufferKind = keyof typeof USAGES;

/** Reuses one device's buffers between jobs: writing to an old buffer is many times faster than making a new one. */
export class BufferPool {
  private readonly device: GPUDevice;
  private readonly idle: GPUBuffer[] = [];

  constructor(device: GPUDevice) {
    this.device = device;
  }

  /** A buffer of at least `bytes`, with any content. */
  take(kind: BufferKind, bytes: number): GPUBuffer {
    const usage = USAGES[kind];
    const size = Math.max(4096, Math.ceil(bytes / 4096) * 4096);
    const index = this.idle.findIndex((idle) => idle.usage === usage && idle.size >= size && idle.size <= 2 * size);
    const fits = index >= 0 && this.idle[index].size <= this.device.limits.maxStorageBufferBindingSize;
    return fits ? this.idle.splice(index, 1)[0] : this.device.createBuffer({ size, usage });
  }

  give(buffer: GPUBuffer): void {
    this.idle.push(buffer);
    let bytes = this.idle.reduce((sum, { size }) => sum + size, 0);
    while (bytes > KEPT_BYTES || this.idle.length > KEPT_BUFFERS) {
      const [oldest] = this.idle.splice(0, 1);
      bytes -= oldest.size;
      oldest.destroy();
    }
  }
}
