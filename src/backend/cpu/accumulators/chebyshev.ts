import { LONG_SLAB_ROWS, Stager } from '../../../rows/stager.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import type { Accumulator } from './accumulator.js';
import { Totals } from './totals.js';

/** Values of scratch space that the kernel needs. */
const STATE_VALUES = 1536;

/** The sweeps of `chebyshevSums` that reach the degree with the target, and twice the degree in all. */
export function sweepsFor(degree: number): { withTarget: number; sweeps: number } {
  const withTarget = (degree >> 2) + 1;
  return { withTarget, sweeps: withTarget + Math.ceil(((degree >> 1) + 1 - withTarget) / 2) };
}

/** One row of totals, as `chebyshevSums` describes. */
export function chebyshevAccumulator(
  space: Workspace,
  { data, program, features: degree, shift }: Design,
): Accumulator {
  const [center, halfWidth] = program?.parameters ?? [];
  const { sweeps } = sweepsFor(degree);
  const { chebyshevSums } = space.kernels;
  const stager = new Stager(space, data, 1, true, LONG_SLAB_ROWS);
  const { x, y, weights } = stager;
  const state = space.allocate(STATE_VALUES);
  const totals = new Totals(space, 1, 2 + 8 * sweeps);
  const [memory, rate, by] = [space.f64, 1 / halfWidth, shift[degree]];
  const addSlab = (rows: number) => {
    memory[x / 8 + rows] = center;
    memory[y / 8 + rows] = by;
    if (weights) memory[weights / 8 + rows] = 0;
    chebyshevSums(x, y, weights, rows, data.weightScale, center, rate, by, degree, sweeps, state, totals.recent);
  };
  return { stager, totals, addNext: () => stager.readSlab(addSlab) };
}
