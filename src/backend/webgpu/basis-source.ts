import type { FixedPointProgram } from '../../basis/program.js';
import { Stager } from '../../input/stager.js';
import { largestMagnitude } from '../../linalg/dense.js';
import type { Workspace } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { RUN_ROWS } from '../rounding.js';
import { type GpuSession, GpuUnsuitable, linearGroups } from './session.js';
import type { Kernel } from './shader.js';
import {
  type BlockShape,
  type BlockSource,
  CHUNK_BYTES,
  SAMPLE_HEADROOM,
  type SourceStatistics,
  scaleFor,
  widenedScales,
} from './source.js';

/** The scale of a column whose values lie within ±1. */
const UNIT_SCALE = 2 ** 30;
const FIXED48_UNIT = 2 ** -48;

/** The bytes uploaded for each row. */
export function recordBytes(design: Design): number {
  return (design.data.x.cols + design.targets + 2) * 8;
}

/** The design with each basis function shifted to the middle of its range, which leaves the most bits for it. */
export function centeredOnRange(design: Design): Design {
  const program = design.program?.fixedPoint();
  return program ? { ...design, shift: design.shift.slice().fill(program.middle, 0, design.features) } : design;
}

function toFixed48(values: number[]): BigInt64Array {
  return BigInt64Array.from(values, (value) => BigInt(Math.round(value / FIXED48_UNIT)));
}

/** A basis that the GPU evaluates. Only x, y and the weights are uploaded, and shaders/basis.wgsl writes the block. */
export class BasisSource implements BlockSource {
  readonly stride: number;
  scale: Float64Array;
  private readonly session: GpuSession;
  private readonly space: Workspace;
  private readonly design: Design;
  private readonly program: FixedPointProgram;
  private readonly kernel: Kernel;
  private readonly stager: Stager;
  private readonly peak: Float64Array;
  private readonly blockRows: number;
  private readonly words: number;
  private readonly chunkRows: number;
  private readonly chunk: number;
  private readonly roots: number;
  private readonly one: number;
  private readonly storage: { records: GPUBuffer; constants: GPUBuffer };
  private count = 0;
  private farthest = 0;

  constructor(
    session: GpuSession,
    space: Workspace,
    design: Design,
    program: FixedPointProgram,
    { blockRows, words }: BlockShape,
    kernel: Kernel,
  ) {
    const { features, width, shift, data } = design;
    this.session = session;
    this.space = space;
    this.design = design;
    this.kernel = kernel;
    this.blockRows = blockRows;
    this.program = program;
    this.stride = Math.ceil((width * words) / 4);
    this.words = words;
    this.chunkRows = Math.min(Math.ceil(CHUNK_BYTES / recordBytes(design)), blockRows);
    this.chunk = space.allocate((this.chunkRows * recordBytes(design)) / 8);
    this.one = space.copyIn(Float64Array.of(1));
    this.stager = new Stager(space, data, recordBytes(design) / 8);
    this.roots = space.allocate(this.stager.capacity);
    const { weights } = this.stager;
    if (weights)
      this.stager.onSlab = (rows) => space.kernels.squareRoots(weights, rows, data.weightScale, this.roots, 0);

    const { span, middle, reach } = program;
    if (reach < 0) throw new GpuUnsuitable('the basis spans too many widths for fixed point');
    this.peak = design.spread.map((_, j) => (j < features ? span / 2 + Math.abs(shift[j] - middle) : 0));
    this.peak[width - 1] = 1;
    const featureScale = scaleFor(largestMagnitude(this.peak.subarray(0, features)));
    this.scale = design.spread.map((spread, j) => {
      if (j < features) return featureScale;
      return j < width - 1 ? scaleFor(spread * SAMPLE_HEADROOM) : UNIT_SCALE;
    });

    const constants = toFixed48([...shift.subarray(0, features), ...program.constants]);
    this.storage = {
      records: session.buffer(blockRows * recordBytes(design)),
      constants: session.buffer(constants.byteLength),
    };
    session.scoped(() => session.write(this.storage.constants, 0, constants));
  }

  get position(): number {
    return this.stager.position;
  }

  fill(block: GPUBuffer): number {
    const start = this.stager.bookmark();
    const rows = this.upload();
    const widened = widenedScales(this.scale, this.peak);
    if (widened) {
      this.scale = widened;
      this.stager.rewind(start);
      this.upload();
    }
    if (rows === 0) return 0;
    const { features, width, data } = this.design;
    const { stride, words } = this;
    const featureDrop = Math.round(-Math.log2(this.scale[0] * FIXED48_UNIT));
    const parameters = { rows, stride, words, inputs: data.x.cols, features, width, seed: this.count, featureDrop };
    this.session.dispatch(this.kernel, linearGroups(rows * stride), parameters, { ...this.storage, z: block });
    this.count += rows;
    return rows;
  }

  /** The host never sees the functions' values, so their energies are bounded by their peaks. */
  statistics(): SourceStatistics {
    const { peak, scale, count, program, design } = this;
    const energy = peak.map((value, j) => count * (value * scale[j]) ** 2);
    const squaredEnergies = energy.map((total) => total * total * Math.min(1, RUN_ROWS / count));
    const evaluationError = peak.map((value, j) => {
      const rowError =
        j < design.features ? program.error(j, this.farthest) : (4 * FIXED48_UNIT * UNIT_SCALE) / scale[j];
      return value && rowError * Math.sqrt(count);
    });
    return { peak, energy, squaredEnergies, evaluationError };
  }

  private upload(): number {
    const rowBytes = recordBytes(this.design);
    let done = 0;
    for (let rows = 1; rows > 0 && done < this.blockRows; done += rows) {
      rows = this.stager.read(Math.min(this.chunkRows, this.blockRows - done), (first, count, packed) =>
        this.packRecords(first, count, this.chunk + packed * rowBytes),
      );
      const records = new Uint8Array(this.space.f64.buffer, this.chunk, rows * rowBytes);
      this.session.write(this.storage.records, done * rowBytes, records);
    }
    return done;
  }

  private packRecords(first: number, count: number, records: number): void {
    const { stager, design, program, peak, scale } = this;
    const rowBytes = recordBytes(design);
    let to = records;
    const packColumn = (table: number, cols: number, column: number, shift: number, factor: number) => {
      const from = table + (first * cols + column) * 8;
      to += 8;
      return this.space.kernels.packFixed48(from, cols * 8, count, shift, factor, to - 8, rowBytes);
    };
    program.origin.forEach((origin, input) => {
      const farthest = packColumn(stager.x, design.data.x.cols, input, origin, program.rate) * program.rate;
      if (farthest > program.reach) throw new GpuUnsuitable('x lies outside the range where it can evaluate the basis');
      this.farthest = Math.max(this.farthest, farthest);
    });
    for (let target = 0, j = design.features; target < design.targets; target++, j++) {
      peak[j] = Math.max(peak[j], packColumn(stager.y, design.targets, target, design.shift[j], scale[j] / UNIT_SCALE));
    }
    packColumn(this.one, 0, 0, 0, 1);
    if (stager.weights) packColumn(this.roots, 1, 0, 0, 1);
    else packColumn(this.one, 0, 0, 0, 1);
  }
}
