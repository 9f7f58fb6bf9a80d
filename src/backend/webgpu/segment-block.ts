// One dispatch of gram-segments.wgsl: its rows on the way in, and its totals on the way out.
import gramSegments from '../../../shaders/gram-segments.wgsl';
import { clamp } from '../../base/numbers.js';
import { Wide, type WideArray } from '../../base/wide.js';
import { LOW_WORD_BITS } from '../rounding.js';
import { threads } from './grid.js';
import type { GpuSession } from './session.js';
import type { Kernel } from './shader.js';

/** Short enough that a few long groups still make many threads. */
export const SEGMENT_ROWS = 1024;
/** The host packs this much for one dispatch. */
const PACKED_BYTES = 8 << 20;
/** A tile is 4×4 totals of three words. */
const TILE_WORDS = 48;
const WORD_UNITS = [1, 2 ** -LOW_WORD_BITS, 2 ** (-2 * LOW_WORD_BITS)];

/** A run of rows in 64-bit fixed point, and the lower triangle that its products are added to. */
interface Segment {
  readonly scale: Float64Array;
  readonly sums: WideArray;
}

function addTotals(words: Uint32Array, start: number, { scale, sums }: Segment): void {
  const width = scale.length;
  const [sum, total] = [new Wide(), new Wide()];
  for (let i = 0; i < width; i++) {
    for (let j = 0; j <= i; j++) {
      // A value is two words, so a tile holds 2×2 entries of four parts each.
      const tile = start + (((i >> 1) * ((i >> 1) + 1)) / 2 + (j >> 1)) * TILE_WORDS;
      sum.load(sums, i * width + j);
      for (let part = 3; part >= 0; part--) {
        const [left, right] = [part >> 1, part & 1];
        const at = tile + (((i & 1) * 2 + left) * 4 + (j & 1) * 2 + right) * 3;
        total.set((words[at + 2] | 0) * 2 ** 64);
        total.add(words[at + 1] * 2 ** 32).add(words[at]);
        const unit = WORD_UNITS[left + right] / (scale[i] * scale[j]);
        sum.add(total.hi * unit, total.lo * unit);
      }
      sum.store(sums, i * width + j);
    }
  }
}

export class SegmentBlock {
  /** Quads of words in a row. */
  readonly stride: number;
  private readonly tiles: number;
  private readonly words: Uint32Array;
  private readonly starts: Uint32Array;
  private readonly buffers: Record<'z' | 'starts' | 'sums', GPUBuffer>;
  private segments: Segment[] = [];

  /** `most` bounds what the whole job holds, so that a small one takes small buffers. */
  constructor(
    private readonly session: GpuSession,
    private readonly kernel: Kernel,
    width: number,
    most: { rows: number; groups: number },
  ) {
    this.stride = Math.ceil(width / 2);
    this.tiles = (this.stride * (this.stride + 1)) / 2;
    const [bytes, segmentBytes] = [Math.min(PACKED_BYTES, session.blockBytes), this.tiles * TILE_WORDS * 4];
    const rows = clamp(Math.floor(bytes / (this.stride * 16)), 1, most.rows);
    const segments = clamp(Math.floor(bytes / segmentBytes), 1, most.groups + Math.ceil(rows / SEGMENT_ROWS));
    this.words = new Uint32Array(rows * this.stride * 4);
    this.starts = new Uint32Array(segments + 1);
    this.buffers = {
      z: session.buffer(this.words.byteLength),
      starts: session.buffer(this.starts.byteLength),
      sums: session.buffer(segments * segmentBytes),
    };
  }

  static compile(session: GpuSession): Promise<Kernel> {
    return session.kernel(gramSegments);
  }

  /** The rows that the next segment may have. */
  get room(): number {
    const { segments, starts, words, stride } = this;
    if (segments.length === starts.length - 1) return 0;
    return Math.min(SEGMENT_ROWS, words.length / (stride * 4) - starts[segments.length]);
  }

  add(words: Uint32Array, segment: Segment): void {
    const first = this.starts[this.segments.length];
    this.words.set(words, first * this.stride * 4);
    this.starts[this.segments.push(segment)] = first + words.length / (this.stride * 4);
  }

  /** Resolves once the segments so far are added to their sums. */
  async run(): Promise<void> {
    const { session, buffers, segments, stride, tiles } = this;
    const count = segments.length;
    if (count === 0) return;
    this.segments = [];
    session.send(buffers.z, this.words.subarray(0, this.starts[count] * stride * 4));
    session.send(buffers.starts, this.starts.subarray(0, count + 1));
    // A thread has four entries, each of which takes four instructions a row, and packs the bytes for them itself.
    const grid = threads(count * tiles * 4, (32 * this.starts[count]) / count);
    session.dispatch(this.kernel, grid, { segments: count, stride, tiles }, buffers);
    await session.read(buffers.sums, count * tiles * TILE_WORDS * 4, (data) => {
      const words = new Uint32Array(data);
      for (const [index, segment] of segments.entries()) addTotals(words, index * tiles * TILE_WORDS, segment);
    });
  }
}
