import { clamp, roundUp } from '../../base/numbers.js';
import type { Workspace } from '../../simd/workspace.js';
import { type Design, evaluationError } from '../design.js';
import { RunEnergies } from '../frames.js';
import { Packer, type RowBuffer } from '../packer.js';
import { RUN_ROWS } from '../rounding.js';
import type { GpuSession } from './session.js';
import {
  type BlockShape,
  type BlockSource,
  CHUNK_BYTES,
  SAMPLE_HEADROOM,
  type SourceStatistics,
  scaleFor,
  widenedScales,
} from './source.js';

/** Columns that the host shifts, weights and rounds to fixed point. It evaluates a basis that has no shader. */
export class FixedSource implements BlockSource {
  readonly stride: number;
  scale: Float64Array;
  private readonly session: GpuSession;
  private readonly space: Workspace;
  private readonly design: Design;
  private readonly packer: Packer;
  private readonly energies: RunEnergies;
  private readonly blockRows: number;
  private readonly chunkRows: number;
  private readonly chunk: number;
  private readonly run: Float64Array;
  /** For 64-bit values: a run of rows before it is rounded, and the distance to its low parts. */
  private readonly wide?: { block: RowBuffer; lo: number };

  constructor(session: GpuSession, space: Workspace, design: Design, { blockRows, words }: BlockShape) {
    this.session = session;
    this.space = space;
    this.design = design;
    this.blockRows = blockRows;
    this.stride = Math.ceil((design.width * words) / 4);
    this.packer = new Packer(space, design, { wide: words === 2 });
    this.energies = new RunEnergies(design.width);
    this.run = new Float64Array(design.width);
    if (words === 2) {
      const cols = roundUp(design.width, 4);
      const block = { address: space.allocate(RUN_ROWS * cols), rowBytes: cols * 8 };
      this.wide = { block, lo: space.allocate(RUN_ROWS * cols) - block.address };
    }
    this.chunkRows = clamp(roundUp(CHUNK_BYTES / (this.stride * 16), RUN_ROWS), 1, blockRows);
    this.chunk = space.allocate(this.chunkRows * this.stride * 2);
    this.scale = design.spread.map((spread, j) => scaleFor(j < design.width - 1 ? spread * SAMPLE_HEADROOM : 1));
    this.packer.frames.write('scale', this.scale);
    space.kernels.seedDither(design.data.rows);
  }

  get position(): number {
    return this.packer.stager.position;
  }

  fill(block: GPUBuffer): number {
    const { packer, energies } = this;
    const start = packer.stager.bookmark();
    const [total, squares] = [energies.total.slice(), energies.squares.slice()];
    const rows = this.upload(block);
    const widened = widenedScales(this.scale, packer.frames.read('peak'));
    if (!widened) return rows;

    // The peaks now cover the whole block, so it fits on the second try.
    widened.forEach((factor, j) => {
      energies.total[j] = total[j] * (factor / this.scale[j]) ** 2;
      energies.squares[j] = squares[j] * (factor / this.scale[j]) ** 4;
    });
    this.scale = widened;
    packer.frames.write('scale', widened);
    packer.stager.rewind(start);
    return this.upload(block);
  }

  statistics(): SourceStatistics {
    const { total: energy, squares: squaredEnergies } = this.energies;
    const unscaled = energy.map((squares, j) => squares / this.scale[j] / this.scale[j]);
    const errors = evaluationError(this.design, unscaled, this.wide !== undefined);
    return { peak: this.packer.frames.read('peak'), energy, squaredEnergies, evaluationError: errors };
  }

  private upload(block: GPUBuffer): number {
    const rowBytes = this.stride * 16;
    let done = 0;
    for (let rows = 1; rows > 0 && done < this.blockRows; done += rows) {
      rows = this.packChunk(Math.min(this.chunkRows, this.blockRows - done));
      // A block that has outgrown its scale will be packed again, and is read on only for its peaks.
      if (widenedScales(this.scale, this.packer.frames.read('peak'))) continue;
      this.session.write(block, done * rowBytes, new Uint8Array(this.space.f64.buffer, this.chunk, rows * rowBytes));
    }
    return done;
  }

  private packChunk(wanted: number): number {
    const rowBytes = this.stride * 16;
    let done = 0;
    for (let rows = 1; rows > 0 && done < wanted; done += rows) {
      rows = this.packRun(Math.min(RUN_ROWS, wanted - done), { address: this.chunk + done * rowBytes, rowBytes });
    }
    return done;
  }

  private packRun(wanted: number, to: RowBuffer): number {
    const { packer, wide, run, scale } = this;
    const rows = wide ? packer.packWide(wanted, wide.block, wide.lo) : packer.pack('packFixed', wanted, to);
    packer.frames.read('energy', run);
    packer.frames.clearEnergy();
    if (wide) {
      const { address, rowBytes } = wide.block;
      this.space.kernels.packFixed64(address, wide.lo, rowBytes, rows, this.stride, packer.frames.address, to.address);
      for (let j = 0; j < run.length; j++) run[j] = run[j] * scale[j] * scale[j];
    }
    this.energies.add(run);
    return rows;
  }
}
