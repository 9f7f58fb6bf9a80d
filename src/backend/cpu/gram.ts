// ZᵀZ on the CPU. Blocks of rows are packed into panels, multiplied tile by tile, and summed ever wider.
import { floats } from '../../floats.js';
import type { Job } from '../../job/job.js';
import { addScaled } from '../../linalg/dense.js';
import { EPSILON_32 } from '../../numbers.js';
import { withWorkspaceAsync } from '../../simd/workspace.js';
import type { GramSums, Rung } from '../backend.js';
import { type Design, evaluationError, unitScale } from '../design.js';
import { Frames } from '../frames.js';
import { Packer } from '../packer.js';
import { BLOCK_STEPS, PANEL_BYTES, Panels } from '../panels.js';
import { blockProductNoise, typicalRounding } from '../rounding.js';
import { eachBlock } from './blocks.js';
import { byteShift, byteSummer } from './bytes.js';
import { polynomialGram, suitsPolynomialGram } from './polynomial-gram.js';
import { preconditionedSummer } from './preconditioned.js';
import { type Pass, plainSummer, RandomRuns, type Summer } from './summer.js';
import { Totals } from './totals.js';

/** Blocks added up in float64 before their sum moves to the wide total. */
const BLOCKS_PER_FOLD = 32;

function float32Summer(pass: Pass): Summer {
  const { space, design, packer } = pass;
  const { width } = design;
  const runs = new RandomRuns(pass, new Panels(space, width, 'F32'));
  const scale = design.spread.map((spread) => runs.nextGain() * unitScale(spread));
  packer.frames.write('scale', scale);
  return {
    step: () => runs.step(),
    finish({ hi, lo }, peak) {
      const products = runs.sizes().map((size, j) => {
        const inRange = peak[j] === 0 || Math.abs(Math.log2(hi[j * width + j])) < 80;
        return inRange ? blockProductNoise(size, EPSILON_32) / scale[j] : Number.POSITIVE_INFINITY;
      });
      for (let i = 0; i < width; i++) {
        for (let j = 0; j <= i; j++) hi[i * width + j] /= scale[i] * scale[j];
      }
      lo.fill(0);
      return { products };
    },
  };
}

/**
 * With heads h₀ … and rₖ what is left of Z after k of them, ZᵀZ = Σ hₐᵀh_b + Σ hₐᵀr_(n−a) + rₙᵀZ over a + b < n.
 * The first sum is exact in float64, and the others are 2^(−23n) of the whole, so their rounding hardly counts.
 */
function slicedSummer({ space, design, packer, totals }: Pass, slices: number): Summer {
  const { width } = design;
  const { frames } = packer;
  const panels = (count: number) => Array.from({ length: count }, () => new Panels(space, width));
  const [heads, [lo, ...rests]] = [panels(slices), panels(slices + 2)];
  const [blockRows, quads] = [2 * BLOCK_STEPS, Math.ceil(width / 4)];
  const [hiRows, loRows] = [0, 0].map(() => space.allocate(blockRows * quads * 4));
  const unshifted = new Frames(space, floats(width));
  unshifted.write('peak', floats(width).fill(1));
  return {
    step() {
      frames.clearEnergy();
      const rows = packer.packWide(blockRows, { address: hiRows, rowBytes: quads * 32 }, loRows - hiRows);
      if (!rows) return 0;
      const steps = Math.ceil(rows / 2);
      lo.pack(hiRows, quads * 32, 0, rows, 0, quads, unshifted.address, 1, rests[0].address, PANEL_BYTES);
      lo.pack(loRows, quads * 32, 0, rows, 0, quads, unshifted.address, 1, lo.address, PANEL_BYTES);
      // A head's norm is at most 2²⁶ of its units, so by Cauchy–Schwarz no partial sum passes 2⁵³.
      for (let k = 0, unit = 2 ** -26; k < slices; k++, unit *= 2 ** -23) {
        const [from, head, rest] = [rests[k].address, heads[k].address, rests[k + 1].address];
        space.kernels.sliceWide(from, lo.address, head, rest, PANEL_BYTES, steps, width, frames.address, unit);
        heads[k].steps = rests[k + 1].steps = steps;
        for (let a = 0; a <= k; a++) totals.addCross(heads[a], heads[k - a]);
        totals.fold();
      }
      for (let a = 0; a < slices; a++) totals.addCross(heads[a], rests[slices - a]);
      totals.addCross(rests[slices], rests[0]);
      totals.fold();
      return rows;
    },
  };
}

function summerFor(pass: Pass, { precision, slices = 1, rough, divisor = 1 }: Rung): Summer {
  if (precision === 'f32') return float32Summer(pass);
  if (precision === 'i8') return byteSummer(pass, divisor);
  if (precision === 'extended') return slicedSummer(pass, slices);
  return rough ? preconditionedSummer(pass, rough) : plainSummer(pass, new Panels(pass.space, pass.design.width));
}

export function cpuGram(given: Design, rung: Rung, job: Job): Promise<GramSums> {
  if (rung.precision === 'f64' && suitsPolynomialGram(given)) return polynomialGram(given, job);
  const design = rung.precision === 'i8' ? { ...given, shift: byteShift(given.shift, rung.divisor ?? 1) } : given;
  return withWorkspaceAsync(async (space) => {
    const { width } = design;
    const wide = rung.precision === 'extended';
    const packer = new Packer(space, design, { wide, deferChecks: true });
    const totals = new Totals(space, width);
    const summer = summerFor({ space, design, packer, totals }, rung);
    const energy = floats(width);

    let blocks = 0;
    const count = await eachBlock(job, packer.stager, { total: design.data.rows, width }, () => {
      if (blocks > 0 && blocks % BLOCKS_PER_FOLD === 0) {
        totals.fold();
        packer.stager.confirm(totals.diagonal(energy));
      }
      blocks++;
      return summer.step();
    });
    packer.stager.confirm(totals.diagonal(energy));

    const sums = totals.read();
    const peak = packer.frames.read('peak');
    const measured = summer.finish?.(sums, peak);
    const products = measured?.products ?? floats(width);
    const rootRounding = Math.sqrt(typicalRounding(rung, count));
    for (let j = 0; j < width; j++) {
      energy[j] = sums.hi[j * width + j];
      if (!measured?.products) products[j] = rootRounding * Math.sqrt(energy[j]);
      // Overflow in f32 says nothing of the data's own range.
      if (rung.precision === 'f32' && products[j] === Number.POSITIVE_INFINITY) peak[j] = 1;
      else if (peak[j] > 0) peak[j] = Math.max(peak[j], Math.sqrt(energy[j]));
    }
    const values = evaluationError(design, energy, wide);
    if (measured?.values) addScaled(values, measured.values, 1);
    return { count, shift: design.shift, sums, peak, noise: { products, values } };
  });
}
