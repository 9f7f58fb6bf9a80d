import type { FixedPointProgram } from '../../basis/program.js';
import { Stager } from '../../input/stager.js';
import type { Workspace } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { type BasisStage, recordBytes, UNIT_SCALE } from './basis-stage.js';
import type { GpuSession } from './session.js';
import { type BlockSource, CHUNK_BYTES, type SourceStatistics, widenedScales } from './source.js';

/** The design with each basis function shifted to the middle of its range, which leaves the most bits for it. */
export function centeredOnRange(design: Design): Design {
  const program = design.program?.fixedPoint();
  return program ? { ...design, shift: design.shift.slice().fill(program.middle, 0, design.features) } : design;
}

/** A basis that the GPU evaluates. The host packs and uploads only the records of x, y and the weights. */
export class BasisSource implements BlockSource {
  readonly stride: number;
  private readonly stager: Stager;
  private readonly chunkRows: number;
  private readonly chunk: number;
  private readonly roots: number;
  private readonly one: number;

  constructor(
    private readonly session: GpuSession,
    private readonly space: Workspace,
    private readonly design: Design,
    private readonly program: FixedPointProgram,
    private readonly stage: BasisStage,
    private readonly blockRows: number,
  ) {
    const { data } = design;
    this.stride = stage.stride;
    this.chunkRows = Math.min(Math.ceil(CHUNK_BYTES / recordBytes(design)), blockRows);
    this.chunk = space.allocate((this.chunkRows * recordBytes(design)) / 8);
    this.one = space.copyIn(Float64Array.of(1));
    this.stager = new Stager(space, data, recordBytes(design) / 8);
    this.roots = space.allocate(this.stager.capacity);
    const { weights } = this.stager;
    if (weights)
      this.stager.onSlab = (rows) => space.kernels.squareRoots(weights, rows, data.weightScale, this.roots, 0);
  }

  get scale(): Float64Array {
    return this.stage.scale;
  }

  get position(): number {
    return this.stager.position;
  }

  fill(block: GPUBuffer): number {
    const { stage, stager } = this;
    const start = stager.bookmark();
    const rows = this.upload();
    const widened = widenedScales(stage.scale, stage.peak);
    if (widened) {
      stage.scale = widened;
      stager.rewind(start);
      this.upload();
    }
    if (rows > 0) stage.run(block, rows);
    return rows;
  }

  statistics(): SourceStatistics {
    return this.stage.statistics();
  }

  private upload(): number {
    const rowBytes = recordBytes(this.design);
    let done = 0;
    for (let rows = 1; rows > 0 && done < this.blockRows; done += rows) {
      rows = this.stager.read(Math.min(this.chunkRows, this.blockRows - done), (first, count, packed) =>
        this.packRecords(first, count, this.chunk + packed * rowBytes),
      );
      const records = new Uint8Array(this.space.f64.buffer, this.chunk, rows * rowBytes);
      this.session.write(this.stage.records, done * rowBytes, records);
    }
    return done;
  }

  private packRecords(first: number, count: number, records: number): void {
    const { stager, design, program, stage } = this;
    const { peak, scale } = stage;
    const rowBytes = recordBytes(design);
    let to = records;
    const packColumn = (table: number, cols: number, column: number, shift: number, factor: number) => {
      const from = table + (first * cols + column) * 8;
      to += 8;
      return this.space.kernels.packFixed48(from, cols * 8, count, shift, factor, to - 8, rowBytes);
    };
    program.origin.forEach((origin, input) => {
      stage.reached(packColumn(stager.x, design.data.x.cols, input, origin, program.rate) * program.rate);
    });
    for (let target = 0, j = design.features; target < design.targets; target++, j++) {
      peak[j] = Math.max(peak[j], packColumn(stager.y, design.targets, target, design.shift[j], scale[j] / UNIT_SCALE));
    }
    packColumn(this.one, 0, 0, 0, 1);
    if (stager.weights) packColumn(this.roots, 1, 0, 0, 1);
    else packColumn(this.one, 0, 0, 0, 1);
  }
}
