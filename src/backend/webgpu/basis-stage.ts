// The GPU's half of a source whose blocks shaders/basis.wgsl writes from records.
import basis from '../../../shaders/basis.wgsl';
import { type Axis, type Family, type FixedPointProgram, SHAPES } from '../../basis/program.js';
import type { Design } from '../design.js';
import { RUN_ROWS } from '../rounding.js';
import { EnergyMeter } from './energy.js';
import { type GpuSession, GpuUnsuitable, linearGroups } from './session.js';
import type { Kernel } from './shader.js';
import { type BlockShape, SAMPLE_HEADROOM, type SourceStatistics, scaleFor } from './source.js';

/** The scale of a column whose values lie within ±1. */
export const UNIT_SCALE = 2 ** 30;
export const FIXED48_UNIT = 2 ** -48;
/** Fixed numbers end at 2¹⁵, and the shader needs room to work in. */
export const LARGEST_VALUE = 2 ** 12;

export function toFixed48(value: number): bigint {
  return BigInt(Math.round(value / FIXED48_UNIT));
}

/** A value of a record: a coordinate of a family, or input `input` of [x | y], shifted and scaled as `column` of Z. */
export type Slot = { readonly column: number } & (
  | (Axis & { readonly family: Family })
  | { readonly input: number; readonly family?: undefined }
);

/** A record holds these, then 1 and the root weight. `column` is the first that a family writes. */
export function slotsOf({ data, targets }: Design, program: FixedPointProgram): Slot[] {
  let end = 0;
  const copies = Array.from({ length: targets }, (_, target) => data.x.cols + target);
  return [...program, ...copies].flatMap((part): Slot[] => {
    if (typeof part === 'number') return [{ input: part, column: end++ }];
    end += part.count;
    return part.axes.map((axis) => ({ ...axis, family: part, column: end - part.count }));
  });
}

const shapeOf = ({ shape }: Family) => SHAPES.indexOf(shape) + 1;

export class BasisStage {
  readonly stride: number;
  readonly recordWidth: number;
  readonly records: GPUBuffer;
  /** Whoever writes the records keeps this up to date for the copied columns, and calls `reached` for the others. */
  readonly peak: Float64Array;
  scale: Float64Array;
  /** For each column, a bound on the error of its function. */
  private readonly error: Float64Array;
  private readonly farthest = new Map<Family, number>();
  private readonly terms: Uint32Array;
  private readonly buffers: Record<'records' | 'constants' | 'terms', GPUBuffer>;
  /** The scales that blocks have had, the latest first. */
  private readonly stretches: { scale: Float64Array; meter?: EnergyMeter }[] = [];
  private rows = 0;

  private constructor(
    private readonly session: GpuSession,
    private readonly design: Design,
    readonly slots: readonly Slot[],
    private readonly shape: BlockShape,
    private readonly kernel: Kernel,
    private readonly meter?: EnergyMeter,
  ) {
    const { width, shift, spread, program, features } = design;
    this.stride = Math.ceil((width * shape.words) / 4);
    this.recordWidth = slots.length + 2;
    this.peak = new Float64Array(width).fill(1, -1);
    this.error = new Float64Array(width);
    this.terms = new Uint32Array(width * 4);
    this.terms[width * 4 - 3] = slots.length;
    const values = Array<number>(program ? features : 0).fill(0);
    slots.forEach((slot, at) => {
      const { family, column } = slot;
      if (!family) this.terms[column * 4 + 1] = at;
      if (!family || this.farthest.has(family)) return;
      this.reached(slot, 0);
      for (let index = 0, j = column; index < family.count; index++, j++) {
        this.terms.set([shapeOf(family) | (index << 16), at, family.axes.length, values.length], j * 4);
        values[j] = shift[j];
      }
      for (const value of family.constants) values.push(value);
    });
    this.scale = this.peak.map((known, j) => scaleFor(known || spread[j] * SAMPLE_HEADROOM));
    this.records = session.buffer(shape.blockRows * this.recordWidth * 8);
    this.buffers = {
      records: this.records,
      constants: session.buffer(values.length * 8),
      terms: session.buffer(width * 16),
    };
    session.scoped(() => session.write(this.buffers.constants, 0, BigInt64Array.from(values, toFixed48)));
  }

  static async open(
    session: GpuSession,
    design: Design,
    slots: readonly Slot[],
    shape: BlockShape,
  ): Promise<BasisStage> {
    if (slots.some(({ family }) => family && family.reach < 0))
      throw new GpuUnsuitable('the basis spans too many widths for fixed point');
    const shapes = slots.reduce((bits, { family }) => (family ? bits | (1 << shapeOf(family)) : bits), 0);
    const [kernel, meter] = await Promise.all([
      session.kernel(basis, { shapes }),
      shape.exact || shape.words === 2 ? undefined : EnergyMeter.open(session, design.width),
    ]);
    return new BasisStage(session, design, slots, shape, kernel, meter);
  }

  /** Notes the largest size of a slot's coordinate. */
  reached({ family, column }: Slot, farthest: number): void {
    if (!family || farthest <= (this.farthest.get(family) ?? -1)) return;
    this.farthest.set(family, farthest);
    for (let index = 0, j = column; index < family.count; index++, j++) {
      this.peak[j] = family.radius(index, farthest) + Math.abs(this.design.shift[j] - family.middle);
      this.error[j] = family.error(index, farthest);
      if (!(farthest <= family.reach && this.peak[j] <= LARGEST_VALUE))
        throw new GpuUnsuitable('x lies outside the range where it can evaluate the basis');
    }
  }

  /** Records the dispatches that turn the first `rows` records into a block. */
  run(z: GPUBuffer, rows: number): void {
    const { session, stride, recordWidth, scale, stretches, buffers } = this;
    if (stretches[0]?.scale !== scale) {
      stretches.unshift({ scale, meter: stretches[0]?.meter?.another() ?? this.meter });
      // Copied columns are scaled in the records.
      const drop = (code: number, j: number) => 48 - Math.round(Math.log2(code ? scale[j] : UNIT_SCALE));
      const terms = this.terms.map((word, at) => (at % 4 ? word : word | (drop(word, at / 4) << 8)));
      session.write(buffers.terms, 0, terms);
    }
    const parameters = { rows, stride, words: this.shape.words, width: scale.length, recordWidth, seed: this.rows };
    session.dispatch(this.kernel, linearGroups(rows * stride), parameters, { ...buffers, z });
    stretches[0].meter?.add(z, rows, stride * 4);
    this.rows += rows;
  }

  /** `recordError` is what the records' own errors add to a value within ±1, if that is more than a rounding or two. */
  async statistics(count = this.rows, recordError = 0): Promise<SourceStatistics> {
    const { peak, scale } = this;
    // The host never sees the functions' values, so energies that are not measured are bounded by the peaks.
    const energy = peak.map((value, j) => (this.meter ? 0 : count * (value * scale[j]) ** 2));
    const squaredEnergies = energy.map((total) => total && total * total * Math.min(1, RUN_ROWS / count));
    for (const stretch of this.stretches) {
      const measured = await stretch.meter?.read();
      measured?.energy.forEach((total, j) => {
        const factor = (scale[j] / stretch.scale[j]) ** 2;
        energy[j] += total * factor;
        squaredEnergies[j] += measured.squaredEnergies[j] * factor * factor;
      });
    }
    const evaluationError = this.error.map((own, j) => {
      const rounding = ((own ? recordError : 4 * FIXED48_UNIT + recordError) * UNIT_SCALE) / scale[j];
      return peak[j] && (own + rounding) * Math.sqrt(count);
    });
    return { peak, energy, squaredEnergies, evaluationError };
  }
}
