// The rungs of ZᵀZ. Blocks of rows are packed into panels and multiplied tile by tile.
import { randomSource } from '../../../base/numbers.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { Packer, type PackerOptions } from '../../packer.js';
import { PANEL_BYTES, Panels } from '../../panels.js';
import { randomGain } from '../../rounding.js';
import { type Accumulator, UNFINISHED } from './accumulator.js';
import { Totals } from './totals.js';

/** Columns whose panels stay in the second-level cache while all the others pass. A step adds one such strip. */
const STRIP = 128;

export function openGram(space: Workspace, design: Design, options?: PackerOptions) {
  const { width } = design;
  const packer = new Packer(space, design, { ...options, deferChecks: true });
  const totals = new Totals(space, width, width, true);
  /** Adds a strip of gain·AᵀB. Returns the first column of the next, which after the last is 0 again. */
  const addStrip = (first: number, a: Panels, b = a, gain = 1) => {
    const end = first + STRIP;
    a.cross(a.address, b.address, PANEL_BYTES, a.depth, width, totals.recent, totals.stride * 8, gain, first, end);
    return end < width ? end : 0;
  };
  return { packer, stager: packer.stager, frames: packer.frames, totals, addStrip };
}

export function plainAccumulator(space: Workspace, design: Design, format: 'F64' | 'I16' = 'F64') {
  const { packer, stager, frames, totals, addStrip } = openGram(space, design);
  const block = new Panels(space, design.width, format);
  let [rows, strip] = [0, 0];
  const addNext = () => {
    if (!strip) rows = packer.packPanels(block);
    if (rows) strip = addStrip(strip, block);
    return strip ? UNFINISHED : rows;
  };
  return { packer, stager, frames, totals, addNext };
}

/** Ends a pass at the first value that is no byte. */
export class NotBytes extends Error {}

/** Sums x times `divisor`, which must make bytes of it and of its shift. */
export function byteAccumulator(space: Workspace, design: Design, divisor: number): Accumulator {
  const shift = design.shift.map((by) => Math.round(by * divisor));
  const accumulator = plainAccumulator(space, { ...design, shift }, 'I16');
  const { stager } = accumulator;
  const gather = stager.onSlab;
  stager.onSlab = (rows) => {
    if (!space.kernels.toBytes(stager.x, rows * design.features, divisor)) throw new NotBytes();
    gather?.(rows);
  };
  return { ...accumulator, exact: true };
}

/**
 * Gives each block a random gain and takes it out after the sum, so that blocks round independently on any data.
 * The sizes are the sums of the squares of the blocks' energies, with columns times `scale`.
 * It sums those scaled columns in f32, or given `lower`, the columns of ZL⁻ᵀ in float64.
 */
export function randomizedAccumulator(
  space: Workspace,
  design: Design,
  scale: Float64Array,
  lower?: Float64Array,
): Accumulator {
  const { width } = design;
  const { packer, stager, frames, totals, addStrip } = openGram(space, design, { f32Panels: !lower });
  const block = new Panels(space, width, lower ? 'F64' : 'F32');
  const lowerAt = lower ? space.zeros((width + 1) * width) : 0;
  if (lower) space.f64.set(lower, lowerAt / 8);
  else frames.write('scale', scale);
  const units = space.copyIn(scale.map((factor) => (lower ? factor * factor : 1)));
  const before = space.allocate(width);
  let random = randomSource(0);
  let [rows, solved, strip, gain] = [0, 0, 0, 1];
  return {
    stager,
    frames,
    totals,
    startRun(firstRow) {
      random = randomSource(firstRow + 2);
      space.clear(before, width);
    },
    addNext() {
      if (!strip && !solved) {
        gain = randomGain(random);
        rows = packer.packPanels(block, gain);
        if (!rows) return 0;
      }
      if (lower && !strip) {
        const end = Math.min(solved + STRIP, width);
        space.kernels.substitute(block.address, PANEL_BYTES, block.depth, solved, end, lowerAt, width * 8);
        solved = end % width;
        if (solved) return UNFINISHED;
      }
      strip = addStrip(strip, block, block, 1 / (gain * gain));
      if (strip) return UNFINISHED;
      space.kernels.squareGrowth(totals.recent, totals.stride * 8, width, units, before, totals.recentSizes);
      return rows;
    },
  };
}
