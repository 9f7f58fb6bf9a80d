import type { Stager } from '../../../rows/stager.js';
import type { Workspace } from '../../../simd/workspace.js';

/** Enough that few values lie in a cell with a knot, unless the knots crowd. */
const CELLS_AN_INTERVAL = 128;

function guessesFor(space: Workspace, knots: Float64Array): number {
  const last = knots.length - 1;
  const cells = CELLS_AN_INTERVAL * last;
  const density = cells / (knots[last] - knots[0]);
  const address = space.allocate(cells / 2 + 2);
  space.f64[address / 8] = Number.isFinite(density) ? density : 0;
  const guesses = new Uint32Array(space.f64.buffer, address + 8, cells + 1);
  const cellOf = (knot: number) => Math.ceil((knots[knot] - knots[0]) * density);
  guesses.fill(last - 1);
  for (let i = 0; i < last - 1; i++) guesses.fill(i, cellOf(i), cellOf(i + 1));
  return address;
}

/**
 * The address at which each slab's rows will have their knot intervals. Found apart from the sums, they let the processor
 * work on several rows' sums at once.
 */
export function intervalsOf(
  space: Workspace,
  stager: Stager,
  cols: number,
  input: number,
  knots: Float64Array,
): number {
  const [ends, guesses, found] = [space.copyIn(knots), guessesFor(space, knots), space.allocate(stager.capacity)];
  const earlier = stager.onSlab;
  stager.onSlab = (rows) => {
    earlier?.(rows);
    space.kernels.findIntervals(stager.x + input * 8, cols * 8, rows, ends, knots.length - 1, guesses, found);
  };
  return found;
}
