import { clamp, roundUp } from '../../numbers.js';
import type { Workspace } from '../../simd/workspace.js';
import type { Design } from '../design.js';
import { RunEnergies } from '../frames.js';
import { Packer, rowMajor } from '../packer.js';
import { RUN_ROWS } from '../rounding.js';
import type { GpuSession } from './session.js';
import {
  type BlockSource,
  CHUNK_BYTES,
  SAMPLE_HEADROOM,
  type SourceStatistics,
  scaleFor,
  widenedScales,
} from './source.js';

/** A design with no basis, which the host shifts, weights and rounds to 32-bit fixed point. */
export class FixedSource implements BlockSource {
  readonly stride: number;
  scale: Float64Array;
  private readonly session: GpuSession;
  private readonly space: Workspace;
  private readonly packer: Packer;
  private readonly energies: RunEnergies;
  private readonly blockRows: number;
  private readonly chunkRows: number;
  private readonly chunk: number;

  constructor(session: GpuSession, space: Workspace, design: Design, blockRows: number) {
    this.session = session;
    this.space = space;
    this.blockRows = blockRows;
    this.stride = Math.ceil(design.width / 4);
    this.packer = new Packer(space, design);
    this.energies = new RunEnergies(design.width);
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
    const evaluationError = new Float64Array(energy.length);
    return { peak: this.packer.frames.read('peak'), energy, squaredEnergies, evaluationError };
  }

  private upload(block: GPUBuffer): number {
    const rowBytes = this.stride * 16;
    let done = 0;
    for (let rows = 1; rows > 0 && done < this.blockRows; done += rows) {
      rows = this.packChunk(Math.min(this.chunkRows, this.blockRows - done));
      this.session.write(block, done * rowBytes, new Uint8Array(this.space.f64.buffer, this.chunk, rows * rowBytes));
    }
    return done;
  }

  private packChunk(wanted: number): number {
    const rowBytes = this.stride * 16;
    let done = 0;
    for (let rows = 1; rows > 0 && done < wanted; done += rows) {
      const run = rowMajor(this.chunk + done * rowBytes, rowBytes);
      rows = this.packer.pack('packFixed', Math.min(RUN_ROWS, wanted - done), run);
      this.energies.collect(this.packer.frames);
    }
    return done;
  }
}
