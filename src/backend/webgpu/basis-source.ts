import { eachFunction } from '../../basis/program.js';
import { Stager } from '../../rows/stager.js';
import type { Workspace } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { BasisStage, slotsOf, UNIT_SCALE } from './basis-stage.js';
import type { GpuSession } from './session.js';
import { type BlockShape, type BlockSource, CHUNK_BYTES, type SourceStatistics, widenedScales } from './source.js';

/** The design with each basis function shifted to the middle of its range, which leaves the most bits for it. */
export function centeredOnRange(design: Design): Design {
  const middles = eachFunction(design.program, ({ middle }) => middle);
  return middles.length ? { ...design, shift: design.shift.map((shift, j) => middles[j] ?? shift) } : design;
}

function warpColumn(
  memory: Float64Array,
  warp: (x: number) => number,
  from: number,
  step: number,
  rows: number,
  to: number,
) {
  for (let row = 0; row < rows; row++) memory[to + row] = warp(memory[from + row * step]);
}

/** A basis that the GPU evaluates. The host packs and uploads only the records of x, y and the weights. */
class BasisSource implements BlockSource {
  readonly stride: number;
  private readonly stager: Stager;
  private readonly chunkRows: number;
  private readonly chunk: number;
  private readonly rowBytes: number;
  private readonly roots: number;
  private readonly warped: number;
  private readonly one: number;

  constructor(
    private readonly session: GpuSession,
    private readonly space: Workspace,
    private readonly design: Design,
    private readonly stage: BasisStage,
    private readonly blockRows: number,
  ) {
    const { data } = design;
    this.stride = stage.stride;
    this.rowBytes = stage.recordWidth * 8;
    this.chunkRows = Math.min(Math.ceil(CHUNK_BYTES / this.rowBytes), blockRows);
    this.chunk = space.allocate(this.chunkRows * stage.recordWidth);
    this.one = space.copyIn(Float64Array.of(1));
    this.stager = new Stager(space, data, stage.recordWidth);
    this.roots = space.allocate(this.stager.capacity);
    this.warped = space.allocate(this.stager.capacity);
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

  statistics(): Promise<SourceStatistics> {
    return this.stage.statistics();
  }

  private upload(): number {
    const { rowBytes } = this;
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
    const { space, stager, design, stage, rowBytes, warped } = this;
    const { peak, scale } = stage;
    const inputs = design.data.x.cols;
    let to = records;
    const pack = (from: number, step: number, shift = 0, factor = 1) => {
      to += 8;
      return space.kernels.packFixed48(from, step, count, shift, factor, to - 8, rowBytes);
    };
    for (const slot of stage.slots) {
      const { input, column: j } = slot;
      let step = (input < inputs ? inputs : design.targets) * 8;
      let from = (input < inputs ? stager.x : stager.y - inputs * 8) + first * step + input * 8;
      if (!slot.family) {
        peak[j] = Math.max(peak[j], pack(from, step, design.shift[j], scale[j] / UNIT_SCALE));
        continue;
      }
      if (slot.warp) {
        warpColumn(space.f64, slot.warp, from / 8, step / 8, count, warped / 8);
        [from, step] = [warped, 8];
      }
      stage.reached(slot, pack(from, step, slot.origin, slot.rate) * slot.rate);
    }
    pack(this.one, 0);
    if (stager.weights) pack(this.roots + first * 8, 8);
    else pack(this.one, 0);
  }
}

function firstRow({ x }: Design['data']): Float64Array {
  const row = new Float64Array(x.cols);
  x.copyRows(0, 1, row, 0);
  return row;
}

/** Undefined where the host should evaluate the basis and upload its values. */
export async function openBasisSource(
  session: GpuSession,
  space: Workspace,
  design: Design,
  shape: BlockShape,
): Promise<BlockSource | undefined> {
  const fixedPoint = design.program?.fixedPoint(firstRow(design.data));
  // A copied column takes twice the room in a record that it takes in Z.
  const copied = fixedPoint?.filter((part) => typeof part === 'number').length ?? 0;
  if (!fixedPoint || 2 * copied > design.features) return undefined;
  const stage = await BasisStage.open(session, design, slotsOf(design, fixedPoint), shape);
  return new BasisSource(session, space, design, stage, shape.blockRows);
}
