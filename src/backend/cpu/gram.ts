// ZᵀZ on the CPU. Blocks of RUN_ROWS rows are packed into panels, multiplied tile by tile, and summed ever wider.
import { floats } from '../../floats.js';
import type { Job } from '../../job/job.js';
import { addScaled } from '../../linalg/dense.js';
import { randomSource } from '../../numbers.js';
import { paddedStride, type Workspace, withWorkspaceAsync } from '../../simd/workspace.js';
import type { WideArray } from '../../wide/wide.js';
import type { GramSums, Rung } from '../backend.js';
import { type Design, evaluationError, unitScale } from '../design.js';
import { RunEnergies } from '../frames.js';
import { type Block, Packer } from '../packer.js';
import { f32ProductNoise, RUN_ROWS, typicalRounding } from '../rounding.js';
import { eachBlock } from './blocks.js';
import { polynomialGram, suitsPolynomialGram } from './polynomial-gram.js';

/** Blocks added up in float64 before their sum moves to the wide total. */
const BLOCKS_PER_FOLD = 32;
/** The extra cache line keeps neighbouring panels out of each other's cache sets. */
const PANEL_BYTES = RUN_ROWS * 32 + 64;

/** A float64 matrix that tiles are added to, and the wide total that it is folded into. */
class Totals {
  readonly quads: number;
  private readonly space: Workspace;
  private readonly width: number;
  private readonly stride: number;
  private readonly recent: number;
  private readonly hi: number;
  private readonly lo: number;

  constructor(space: Workspace, width: number) {
    this.space = space;
    this.width = width;
    this.quads = Math.ceil(width / 4);
    this.stride = paddedStride(this.quads * 4);
    this.recent = space.zeros(this.quads * 4 * this.stride);
    this.hi = space.zeros(width * this.stride);
    this.lo = space.zeros(width * this.stride);
  }

  addCross(kernel: 'crossF32' | 'crossF64', a: number, b: number, rows: number, gain = 1): void {
    this.space.kernels[kernel](a, b, PANEL_BYTES, rows, this.width, this.recent, this.stride * 8, gain);
  }

  fold(): void {
    this.space.kernels.foldWide(this.recent, this.hi, this.lo, this.stride * 8, this.width);
  }

  /** Each column's sum of squares so far. */
  diagonal(into: Float64Array): Float64Array {
    const memory = this.space.f64;
    const [recent, hi, step] = [this.recent >>> 3, this.hi >>> 3, (this.stride + 1) | 0];
    for (let j = 0; j < into.length; j++) into[j] = memory[recent + j * step] + memory[hi + j * step];
    return into;
  }

  read(): WideArray {
    const { space, stride, width } = this;
    this.fold();
    return { hi: space.readRows(this.hi, stride, width, width), lo: space.readRows(this.lo, stride, width, width) };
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
  finish?(sums: WideArray, peak: Float64Array): Float64Array;
}

function allocatePanels({ space, totals }: Pass, colsPerPanel = 4): Block {
  const address = space.allocate((Math.ceil((totals.quads * 4) / colsPerPanel) * PANEL_BYTES) / 8);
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
  const run = floats(width);
  const random = randomSource(1);
  const randomGain = () => 1.5 + 0.28 * random();
  const scale = design.spread.map((spread) => randomGain() * unitScale(spread));
  packer.frames.write('scale', scale);
  return {
    step() {
      const gain = randomGain();
      const rows = packer.pack('packF32', RUN_ROWS, block, gain);
      if (rows) totals.addCross('crossF32', block.address, block.address, rows, 1 / (gain * gain));
      energies.add(addScaled(totals.diagonal(run), energies.total, -1));
      return rows;
    },
    finish({ hi, lo }, peak) {
      for (let i = 0; i < width; i++) {
        for (let j = 0; j <= i; j++) hi[i * width + j] /= scale[i] * scale[j];
      }
      lo.fill(0);
      return scale.map((factor, j) => {
        const inRange = peak[j] === 0 || Math.abs(Math.log2(energies.total[j])) < 80;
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
          totals.quads,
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
  if (rung.precision === 'f64' && suitsPolynomialGram(design)) return polynomialGram(design, job);
  return withWorkspaceAsync(async (space) => {
    const { width } = design;
    const wide = rung.precision === 'extended';
    const packer = new Packer(space, design, { wide, deferChecks: true });
    const totals = new Totals(space, width);
    const pass = { space, design, packer, totals };
    const plainSummer = rung.precision === 'f32' ? float32Summer : float64Summer;
    const summer = wide ? slicedSummer(pass, rung.slices ?? 1) : plainSummer(pass);
    const energy = floats(width);

    const count = await eachBlock(job, packer.stager, { total: design.data.rows, width }, (done) => {
      if (done > 0 && done % (BLOCKS_PER_FOLD * RUN_ROWS) === 0) {
        totals.fold();
        packer.stager.confirm(totals.diagonal(energy));
      }
      return summer.step();
    });
    packer.stager.confirm(totals.diagonal(energy));

    const sums = totals.read();
    const peak = packer.frames.read('peak');
    const measured = summer.finish?.(sums, peak);
    const products = measured ?? floats(width);
    const rootRounding = Math.sqrt(typicalRounding(rung, count));
    for (let j = 0; j < width; j++) {
      energy[j] = sums.hi[j * width + j];
      if (!measured) products[j] = rootRounding * Math.sqrt(energy[j]);
      // Overflow in f32 says nothing of the data's own range.
      if (measured?.[j] === Number.POSITIVE_INFINITY) peak[j] = 1;
      else if (peak[j] > 0) peak[j] = Math.max(peak[j], Math.sqrt(energy[j]));
    }
    const noise = { products, values: evaluationError(design, energy, wide) };
    return { count, shift: design.shift, sums, peak, noise };
  });
}
