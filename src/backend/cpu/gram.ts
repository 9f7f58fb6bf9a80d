// ZᵀZ on the CPU. Blocks of RUN_ROWS rows are packed into panels, multiplied tile by tile, and summed ever wider.
import type { Job } from '../../job/job.js';
import { powerOfTwoBelow, randomSource, roundUp } from '../../numbers.js';
import { paddedStride, type Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { GramSums, Rung } from '../backend.js';
import { type Design, evaluationError } from '../design.js';
import { RunEnergies } from '../frames.js';
import { type Block, Packer } from '../packer.js';
import { f32ProductNoise, RUN_ROWS, typicalRounding } from '../rounding.js';
import { eachBlock } from './blocks.js';

/** Blocks added up in float64 before their sum moves to the wide total. */
const BLOCKS_PER_FOLD = 32;
/** The extra cache line keeps neighbouring panels out of each other's cache sets. */
const PANEL_BYTES = RUN_ROWS * 32 + 64;

/** A float64 matrix that tiles are added to, and the wide total that it is folded into. */
class Totals {
  readonly cols: number;
  readonly stride: number;
  readonly hi: number;
  readonly lo: number;
  private readonly recent: number;
  private readonly space: Workspace;

  constructor(space: Workspace, width: number) {
    this.space = space;
    this.cols = roundUp(width, 4);
    this.stride = paddedStride(this.cols);
    this.recent = space.zeros(this.cols * this.stride);
    this.hi = space.zeros(this.cols * this.stride);
    this.lo = space.zeros(this.cols * this.stride);
  }

  addCross(kernel: 'crossF32' | 'crossF64', a: number, b: number, rows: number, gain = 1): void {
    this.space.kernels[kernel](a, b, PANEL_BYTES, rows, this.cols, this.recent, this.stride * 8, gain);
  }

  fold(): void {
    this.space.kernels.foldWide(this.recent, this.hi, this.lo, this.stride * 8, this.cols);
  }
}

interface Pass {
  readonly space: Workspace;
  readonly design: Design;
  readonly packer: Packer;
  readonly totals: Totals;
}

/** One rung's arithmetic. */
interface Summer {
  /** Adds the next block to the totals, and returns its rows. */
  step(): number;
  /** Undoes any scaling of the sums, and returns `Noise.products`, where the rung measures it. */
  finish?(sums: GramSums['sums'], peak: Float64Array): Float64Array;
}

function allocatePanels({ space, totals }: Pass, colsPerPanel = 4): Block {
  const address = space.zeros((Math.ceil(totals.cols / colsPerPanel) * PANEL_BYTES) / 8);
  return { address, rowBytes: 32, panelBytes: PANEL_BYTES };
}

function float64Summer(pass: Pass): Summer {
  const block = allocatePanels(pass);
  return {
    step() {
      const rows = pass.packer.pack('packF64', RUN_ROWS, block);
      if (rows) pass.totals.addCross('crossF64', block.address, block.address, rows);
      return rows;
    },
  };
}

function float32Summer(pass: Pass): Summer {
  const { design, packer, totals } = pass;
  const { width } = design;
  const block = allocatePanels(pass, 8);
  const energies = new RunEnergies(width);
  const random = randomSource(1);
  const randomGain = () => 1.5 + 0.28 * random();
  const scale = design.spread.map((spread) => randomGain() / powerOfTwoBelow(spread > 1e-140 ? spread : 1));
  packer.frames.write('scale', scale);
  return {
    step() {
      const gain = randomGain();
      const rows = packer.pack('packF32', RUN_ROWS, block, gain);
      if (rows) totals.addCross('crossF32', block.address, block.address, rows, gain ** -2);
      energies.collect(packer.frames, gain ** -2);
      return rows;
    },
    finish({ hi, lo }, peak) {
      for (let i = 0; i < width; i++) {
        for (let j = 0; j <= i; j++) hi[i * width + j] /= scale[i] * scale[j];
      }
      lo.fill(0);
      return scale.map((factor, j) => {
        const inRange = peak[j] === 0 || Math.abs(Math.log2(peak[j] * factor)) < 40;
        return inRange ? f32ProductNoise(energies.squares[j]) / factor : Number.POSITIVE_INFINITY;
      });
    },
  };
}

/**
 * With heads h₀ … and rₖ what is left of Z after k of them, ZᵀZ = Σ hₐᵀh_b + Σ hₐᵀr_(n−a) + rₙᵀZ over a + b < n.
 * The first sum is exact in float64, and the others are 2^(−23n) of the whole, so their rounding hardly counts.
 */
function slicedSummer(pass: Pass, slices: number): Summer {
  const { space, packer, totals } = pass;
  const block = allocatePanels(pass);
  const lo = allocatePanels(pass).address;
  const heads: number[] = [];
  const rests = [block.address];
  for (let k = 0; k < slices; k++) {
    heads.push(allocatePanels(pass).address);
    rests.push(allocatePanels(pass).address);
  }
  const { frames } = packer;
  return {
    step() {
      frames.clearEnergy();
      const rows = packer.packWide(RUN_ROWS, block, lo - block.address);
      if (!rows) return 0;
      // A head's norm is at most 2²⁶ of its units, so by Cauchy–Schwarz no partial sum passes 2⁵³.
      for (let k = 0, unit = 2 ** -26; k < slices; k++, unit *= 2 ** -23) {
        space.kernels.sliceWide(
          rests[k],
          lo,
          heads[k],
          rests[k + 1],
          PANEL_BYTES,
          rows,
          totals.cols / 4,
          frames.address,
          unit,
        );
        for (let a = 0; a <= k; a++) totals.addCross('crossF64', heads[a], heads[k - a], rows);
        totals.fold();
      }
      for (let a = 0; a < slices; a++) totals.addCross('crossF64', heads[a], rests[slices - a], rows);
      totals.addCross('crossF64', rests[slices], block.address, rows);
      totals.fold();
      return rows;
    },
  };
}

export function cpuGram(design: Design, rung: Rung, job: Job): Promise<GramSums> {
  return withWorkspaceAsync(async (space) => {
    const { width } = design;
    const wide = rung.precision === 'extended';
    const packer = new Packer(space, design, wide);
    const totals = new Totals(space, width);
    const pass = { space, design, packer, totals };
    const plainSummer = rung.precision === 'f32' ? float32Summer : float64Summer;
    const summer = wide ? slicedSummer(pass, rung.slices ?? 1) : plainSummer(pass);

    const count = await eachBlock(job, packer.stager, { total: design.data.rows, width }, (done) => {
      if (done % (BLOCKS_PER_FOLD * RUN_ROWS) === 0) totals.fold();
      return summer.step();
    });
    totals.fold();

    const read = (address: number) => space.readRows(address, totals.stride, width, width);
    const sums = { hi: read(totals.hi), lo: read(totals.lo) };
    const peak = packer.frames.read('peak');
    const measured = summer.finish?.(sums, peak);
    const energy = peak.map((_, j) => sums.hi[j * width + j]);
    const rounding = typicalRounding(rung, count);
    const products = measured ?? energy.map((squares) => Math.sqrt(rounding) * Math.sqrt(squares));
    return {
      count,
      shift: design.shift,
      sums,
      peak,
      noise: { products, values: evaluationError(design, energy, wide) },
    };
  });
}
