import { clamp } from '../../base/numbers.js';
import type { Design } from '../design.js';
import type { GpuSession } from './session.js';
import { type BlockSource, CHUNK_BYTES, type SourceStatistics } from './source.js';

type Bytes = Uint8Array | Uint8ClampedArray | Int8Array;

/** The design's values, if they are bytes that can go to the GPU as they are. */
export function bytesOf({ data, program }: Design): Bytes | undefined {
  const values = data.x.data;
  if (program || data.y || data.weights || values?.BYTES_PER_ELEMENT !== 1) return undefined;
  return values as Bytes;
}

/** 8-bit data, uploaded as it is. Flipping an unsigned byte's top bit shifts it by 128 into the signed range. */
export class ByteSource implements BlockSource {
  readonly stride: number;
  readonly scale: Float64Array;
  readonly shift: Float64Array;
  /** What the kernel XORs each word with. */
  readonly flip: number;
  position = 0;
  private readonly session: GpuSession;
  private readonly bytes: Uint8Array;
  private readonly cols: number;
  private readonly blockRows: number;
  private readonly chunk: Uint8Array;

  constructor(session: GpuSession, design: Design, values: Bytes, blockRows: number) {
    const offset = values instanceof Int8Array ? 0 : 128;
    this.session = session;
    this.bytes = new Uint8Array(values.buffer, values.byteOffset, values.length);
    this.cols = design.features;
    this.blockRows = blockRows;
    this.stride = Math.ceil(design.width / 16);
    this.scale = new Float64Array(design.width).fill(1);
    this.shift = new Float64Array(design.width).fill(offset, 0, this.cols);
    this.flip = offset * 0x01010101;
    const rowBytes = this.stride * 16;
    // Rows never cover their padding, which so supplies the column of ones.
    this.chunk = new Uint8Array(clamp(Math.floor(CHUNK_BYTES / rowBytes), 1, blockRows) * rowBytes).fill(1 + offset);
  }

  fill(block: GPUBuffer): number {
    const { cols, chunk, bytes } = this;
    const rowBytes = this.stride * 16;
    const rows = Math.min(this.blockRows, bytes.length / cols - this.position);
    for (let done = 0; done < rows; ) {
      const count = Math.min(chunk.length / rowBytes, rows - done);
      for (let row = 0, from = (this.position + done) * cols; row < count; row++, from += cols) {
        // A view for each row costs more than copying a short row by hand.
        if (cols > 48) chunk.set(bytes.subarray(from, from + cols), row * rowBytes);
        else for (let j = 0; j < cols; j++) chunk[row * rowBytes + j] = bytes[from + j];
      }
      this.session.write(block, done * rowBytes, chunk.subarray(0, count * rowBytes));
      done += count;
    }
    this.position += rows;
    return rows;
  }

  statistics(): SourceStatistics {
    const peak = this.scale.map(() => 128);
    const energy = peak.map((value) => this.position * value ** 2);
    const squaredEnergies = energy.map((total) => total * total);
    return { peak, energy, squaredEnergies, evaluationError: new Float64Array(peak.length) };
  }
}
