// How rows reach the GPU: as blocks of row-major integers q = z·scale, with a power of two as each column's scale.

import { powerOfTwoBelow } from '../../base/numbers.js';
import type { Job } from '../../job/job.js';
import type { DeviceRows } from '../../rows/on-device.js';
import type { Design } from '../design.js';
import { type GpuSession, GpuUnsuitable } from './session.js';

/** The host packs this much at a time, so that it is still in cache when it is copied. */
export const CHUNK_BYTES = 1 << 19;
/** The largest value that four signed bytes can spell, less room for rounding. */
const LARGEST_FIXED = 0x7f7f7f00;
/** No scale has room for a column that goes past this. */
export const LARGEST_PEAK = 1e139;

/** A sample's largest value is usually several times under the data's. */
export const SAMPLE_HEADROOM = 3;
const OVERFLOW_HEADROOM = 1.5;

/** 32-bit words in a value. The second, if any, holds what the first leaves, times 2³⁰. */
export type Words = 1 | 2;

export interface BlockShape {
  readonly blockRows: number;
  readonly words: Words;
  /** Set where the sums are exact, so that a bound on the energies will do. */
  readonly exact?: boolean;
}

export function scaleFor(peak: number): number {
  return powerOfTwoBelow(LARGEST_FIXED / Math.min(Math.max(peak, 1e-140), 1e140));
}

/** Scales with room for the peaks, or undefined if the given ones have it. */
export function widenedScales(scale: Float64Array, peak: Float64Array): Float64Array | undefined {
  if (peak.some((value) => value > LARGEST_PEAK)) throw new GpuUnsuitable('the values are too large for fixed point');
  const fits = (factor: number, j: number) => peak[j] * factor <= LARGEST_FIXED;
  if (scale.every(fits)) return undefined;
  return scale.map((factor, j) => (fits(factor, j) ? factor : scaleFor(peak[j] * OVERFLOW_HEADROOM)));
}

/** What a source has seen. Energies are in units of q² at the final scale. */
export interface SourceStatistics {
  readonly peak: Float64Array;
  readonly energy: Float64Array;
  /** The sum of the squares of the runs' energies. */
  readonly squaredEnergies: Float64Array;
  /** A bound on the norm of each column's error before it is rounded to an integer, in units of z. */
  readonly evaluationError: Float64Array;
}

export interface BlockSource {
  /** Vectors of 16 bytes in a row. */
  readonly stride: number;
  /** The scale of the last block. A new array replaces it when a later block needs more room. */
  readonly scale: Float64Array;
  /** Input rows read so far. */
  readonly position: number;
  /** The rows that count, if the blocks hold zeros in place of the others. */
  readonly counted?: number;
  /** Uploads the next block, and returns its rows. */
  fill(block: GPUBuffer): number;
  statistics(): SourceStatistics | Promise<SourceStatistics>;
}

/** Resident rows bring their own source, so that only programs that use them carry its code. */
export interface ResidentStore extends DeviceRows {
  openSource?(session: GpuSession, design: Design, shape: BlockShape): Promise<BlockSource | undefined>;
}

export interface DeviceBlock {
  readonly buffer: GPUBuffer;
  readonly rows: number;
  readonly scale: Float64Array;
}

/** The bytes of rows in a block: enough to fill a large GPU, and few enough to overlap upload and compute. */
export function blockBytes(session: GpuSession): number {
  return Math.min(8 << 20, session.context.bindingBytes);
}

/** The multiply-adds in one submission, far under the two seconds after which Windows resets a GPU. */
export function submissionWork(session: GpuSession): number {
  return session.context.software ? 2 ** 28 : 2 ** 33;
}

/** Uploads block after block. The caller records its work on each, which runs while the next is packed. */
export async function* uploadBlocks(
  session: GpuSession,
  source: BlockSource,
  job: Job,
  plan: { blockRows: number; totalRows: number; keep?: boolean },
): AsyncGenerator<DeviceBlock> {
  const ring: GPUBuffer[] = [];
  for (let index = 0; ; index++) {
    const place = plan.keep ? index : index % 2;
    ring[place] ??= session.buffer(plan.blockRows * source.stride * 16);
    const buffer = ring[place];
    const rows = session.scoped(() => source.fill(buffer));
    if (rows > 0) yield { buffer, rows, scale: source.scale };
    await session.advance();
    job.reportRows(source.position, plan.totalRows);
    if (rows < plan.blockRows) return;
    if (job.due) await job.pause();
  }
}
