// Runs shaders/fixed-point.wgsl. Each block has its own units, so that no block waits for another to be measured.
import fixedPoint from '../../../shaders/fixed-point.wgsl';
import { roundUp } from '../../base/numbers.js';
import { fromPeak, unitOf } from './columns.js';
import { runs } from './grid.js';
import { BINDING_STEP, type Bytes, type GpuSession, type Storage } from './session.js';
import type { Kernel } from './shader.js';

/** 32-bit words in a value. The second, if any, holds what the first leaves, times 2³⁰. */
export type Words = 1 | 2;

export const precisionOf = (words: Words) => (words === 1 ? 'i32' : 'i64');

/** What the blocks held. */
export interface ColumnSizes {
  readonly peak: Float64Array;
  /** The coarsest unit that each column had. */
  readonly unit: Float64Array;
  /** In those units: the sum of squares, and the sum of the squares of the runs' sums. */
  readonly energy: Float64Array;
  readonly squaredEnergies: Float64Array;
  /** The sum of the squares of the integers, whatever their units. */
  readonly integerEnergy: Float64Array;
}

const SQUARED_UNIT = 2 ** 72;

/** Vectors of 16 bytes in a row of so many words. */
export const quadsFor = (words: number) => Math.ceil(words / 4);

export class FixedPointWriter {
  /** The peaks and the energies, with a slot for each block. */
  readonly sizes: [Bytes, Bytes];
  private readonly slotBytes: number[];

  private constructor(
    private readonly session: GpuSession,
    private readonly kernels: Kernel[],
    private readonly width: number,
    private readonly words: Words,
    private readonly blocks: number,
  ) {
    this.slotBytes = [4, 24].map((bytes) => roundUp(bytes * width, BINDING_STEP));
    this.sizes = [session.zeros(blocks * this.slotBytes[0]), session.zeros(blocks * this.slotBytes[1])];
  }

  /** `width` bounds the columns of each block. */
  static async open(session: GpuSession, width: number, words: Words, blocks: number): Promise<FixedPointWriter> {
    const kernels = await Promise.all([0, 1].map((WRITES) => session.kernel(fixedPoint, { WRITES })));
    return new FixedPointWriter(session, kernels, width, words, blocks);
  }

  /** Records the dispatches that write a block, and returns where its peaks will be. */
  record(block: number, given: Record<string, number>, storage: Storage): GPUBufferBinding {
    const { session, words, slotBytes } = this;
    const { rows, width } = given;
    const [peaks, totals] = this.sizes.map(({ buffer }, at) => ({
      buffer,
      offset: block * slotBytes[at],
      size: slotBytes[at],
    }));
    const parameters = { ...given, words, stride: 4 * quadsFor(width * words), entries: 2 * width };
    for (const kernel of this.kernels)
      session.dispatch(kernel, runs(rows, width), parameters, { ...storage, peaks, totals });
    return peaks;
  }

  /** From the words of `sizes`, end to end. */
  decode(words: Uint32Array): ColumnSizes {
    const { width, blocks } = this;
    const [peakSlot, energySlot] = this.slotBytes.map((bytes) => bytes / 4);
    const totalAt = (at: number) => words[at] + words[at + 2 * width] * 2 ** 32 + words[at + 4 * width] * 2 ** 64;
    const [peak, unit, energy, squaredEnergies, integerEnergy] = Array.from(
      { length: 5 },
      () => new Float64Array(width),
    );
    for (let j = 0; j < width; j++) {
      let largest = 0;
      for (let block = 0; block < blocks; block++) largest = Math.max(largest, words[block * peakSlot + j]);
      peak[j] = fromPeak(largest);
      unit[j] = 2 ** unitOf(largest);
      for (let block = 0, at = blocks * peakSlot + j; block < blocks; block++, at += energySlot) {
        const share = 4 ** (unitOf(words[block * peakSlot + j]) - unitOf(largest));
        integerEnergy[j] += totalAt(at);
        energy[j] += totalAt(at) * share;
        squaredEnergies[j] += totalAt(at + width) * SQUARED_UNIT * share * share;
      }
    }
    return { peak, unit, energy, squaredEnergies, integerEnergy };
  }
}
