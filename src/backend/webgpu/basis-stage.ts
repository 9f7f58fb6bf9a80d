// The GPU's half of a source whose blocks shaders/basis.wgsl writes from records.
import basis from '../../../shaders/basis.wgsl';
import type { FixedPointProgram } from '../../basis/program.js';
import { largestMagnitude } from '../../linalg/dense.js';
import type { Design } from '../design.js';
import { RUN_ROWS } from '../rounding.js';
import { type GpuSession, GpuUnsuitable, linearGroups } from './session.js';
import type { Kernel } from './shader.js';
import { type BlockShape, SAMPLE_HEADROOM, type SourceStatistics, scaleFor } from './source.js';

/** The scale of a column whose values lie within ±1. */
export const UNIT_SCALE = 2 ** 30;
export const FIXED48_UNIT = 2 ** -48;

export function toFixed48(value: number): bigint {
  return BigInt(Math.round(value / FIXED48_UNIT));
}

/** The bytes of a row's record: its inputs, its targets, 1 and its root weight. */
export function recordBytes(design: Design): number {
  return (design.data.x.cols + design.targets + 2) * 8;
}

export class BasisStage {
  readonly stride: number;
  readonly records: GPUBuffer;
  /** The columns that the shader computes. It copies the others from the records, less their inputs. */
  readonly functions: number;
  /** Whoever writes the records keeps these up to date for the copied columns, and for the inputs. */
  readonly peak: Float64Array;
  scale: Float64Array;
  farthest = 0;
  private readonly constants: GPUBuffer;
  private rows = 0;

  private constructor(
    private readonly session: GpuSession,
    private readonly design: Design,
    private readonly program: FixedPointProgram | undefined,
    private readonly shape: BlockShape,
    private readonly kernel: Kernel,
  ) {
    const { width, shift, spread } = design;
    const { span = 0, middle = 0, constants = [] } = program ?? {};
    const functions = program ? design.features : 0;
    this.functions = functions;
    this.stride = Math.ceil((width * shape.words) / 4);
    this.peak = spread.map((_, j) => (j < functions ? span / 2 + Math.abs(shift[j] - middle) : 0));
    this.peak[width - 1] = 1;
    const functionScale = scaleFor(largestMagnitude(this.peak.subarray(0, functions)));
    this.scale = spread.map((size, j) => {
      if (j < functions) return functionScale;
      return j < width - 1 ? scaleFor(size * SAMPLE_HEADROOM) : UNIT_SCALE;
    });
    const values = BigInt64Array.from([...shift.subarray(0, functions), ...constants], toFixed48);
    this.records = session.buffer(shape.blockRows * recordBytes(design));
    this.constants = session.buffer(values.byteLength);
    session.scoped(() => session.write(this.constants, 0, values));
  }

  /** With no program the basis is the identity. */
  static async open(
    session: GpuSession,
    design: Design,
    program: FixedPointProgram | undefined,
    shape: BlockShape,
  ): Promise<BasisStage> {
    if (program && program.reach < 0) throw new GpuUnsuitable('the basis spans too many widths for fixed point');
    const kernel = await session.kernel(basis, program && { [design.program?.kernel as string]: 1 });
    return new BasisStage(session, design, program, shape, kernel);
  }

  /** Notes the largest coordinate of an input. */
  reached(farthest: number): void {
    if (farthest > (this.program?.reach ?? 0))
      throw new GpuUnsuitable('x lies outside the range where it can evaluate the basis');
    this.farthest = Math.max(this.farthest, farthest);
  }

  /** Records the dispatch that turns the first `rows` records into a block. */
  run(z: GPUBuffer, rows: number): void {
    const { stride, functions: features, records, constants } = this;
    const { width, data } = this.design;
    const featureDrop = features && Math.round(-Math.log2(this.scale[0] * FIXED48_UNIT));
    const inputs = this.program ? data.x.cols : 0;
    const parameters = { rows, stride, words: this.shape.words, inputs, features, width, seed: this.rows, featureDrop };
    this.session.dispatch(this.kernel, linearGroups(rows * stride), parameters, { records, constants, z });
    this.rows += rows;
  }

  /**
   * The host never sees the functions' values, so their energies are bounded by their peaks. `recordError` is what
   * the records' own errors add to a value within ±1, if that is more than a rounding or two.
   */
  statistics(count = this.rows, recordError = 0): SourceStatistics {
    const { peak, scale, program, functions } = this;
    const energy = peak.map((value, j) => count * (value * scale[j]) ** 2);
    const squaredEnergies = energy.map((total) => total * total * Math.min(1, RUN_ROWS / count));
    const evaluationError = peak.map((value, j) => {
      const own = program && j < functions ? program.error(j, this.farthest) : 0;
      const rounding = ((own ? recordError : 4 * FIXED48_UNIT + recordError) * UNIT_SCALE) / scale[j];
      return value && (own + rounding) * Math.sqrt(count);
    });
    return { peak, energy, squaredEnergies, evaluationError };
  }
}
