// With heads h₀ … and rₖ what is left of Z after k of them, ZᵀZ = Σ hₐᵀh_b + Σ hₐᵀr_(n−a) + rₙᵀZ over a + b < n.
// The first sum is exact in float64, and the others are 2^(−23n) of the whole, so their rounding hardly counts.
import { floats } from '../../../base/floats.js';
import type { Steps } from '../../../base/steps.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { Frames } from '../../frames.js';
import { PANEL_BYTES, PANEL_DEPTH, Panels } from '../../panels.js';
import { UNFINISHED } from './accumulator.js';
import { openGram } from './gram.js';

const BLOCK_ROWS = 2 * PANEL_DEPTH;

function openSlices(space: Workspace, design: Design, slices: number) {
  const { width } = design;
  const gram = openGram(space, design, { wide: true });
  const panels = (count: number) => Array.from({ length: count }, () => new Panels(space, width));
  const [heads, [lo, ...rests]] = [panels(slices), panels(slices + 2)];
  const quads = Math.ceil(width / 4);
  const [hiRows, loRows] = [0, 0].map(() => space.allocate(BLOCK_ROWS * quads * 4));
  const unshifted = new Frames(space, floats(width));
  unshifted.write('peak', floats(width).fill(1));
  return { space, width, gram, heads, lo, rests, quads, hiRows, loRows, unshifted };
}

type Slices = ReturnType<typeof openSlices>;

function* addCross({ addStrip }: Slices['gram'], a: Panels, b: Panels): Steps<void> {
  for (let strip = addStrip(0, a, b); strip; strip = addStrip(strip, a, b)) yield;
}

function* addBlock({ space, width, gram, heads, lo, rests, quads, hiRows, loRows, unshifted }: Slices): Steps<number> {
  const { packer, frames, totals } = gram;
  const slices = heads.length;
  frames.clearEnergy();
  const rows = packer.packWide(BLOCK_ROWS, { address: hiRows, rowBytes: quads * 32 }, loRows - hiRows);
  if (!rows) return 0;
  const steps = Math.ceil(rows / 2);
  lo.pack(hiRows, quads * 32, 0, rows, 0, quads, unshifted.address, 1, rests[0].address, PANEL_BYTES);
  lo.pack(loRows, quads * 32, 0, rows, 0, quads, unshifted.address, 1, lo.address, PANEL_BYTES);
  // A head's norm is at most 2²⁶ of its units, so by Cauchy–Schwarz no partial sum passes 2⁵³.
  for (let k = 0, unit = 2 ** -26; k < slices; k++, unit *= 2 ** -23) {
    const [from, head, rest] = [rests[k].address, heads[k].address, rests[k + 1].address];
    space.kernels.sliceWide(from, lo.address, head, rest, PANEL_BYTES, steps, width, frames.address, unit);
    heads[k].depth = rests[k + 1].depth = steps;
    for (let a = 0; a <= k; a++) yield* addCross(gram, heads[a], heads[k - a]);
    yield* totals.fold();
  }
  for (let a = 0; a < slices; a++) yield* addCross(gram, heads[a], rests[slices - a]);
  yield* addCross(gram, rests[slices], rests[0]);
  yield* totals.fold();
  return rows;
}

export function slicedAccumulator(space: Workspace, design: Design, count: number) {
  const slices = openSlices(space, design, count);
  const { packer, stager, frames, totals } = slices.gram;
  let block: Steps<number> | undefined;
  const addNext = () => {
    block ??= addBlock(slices);
    const { done, value } = block.next();
    if (!done) return UNFINISHED;
    block = undefined;
    return value;
  };
  return { packer, stager, frames, totals, addNext };
}
