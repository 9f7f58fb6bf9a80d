import { Stager } from '../../../input/stager.js';
import type { Workspace } from '../../../simd/workspace.js';
import type { Design } from '../../design.js';
import { Totals } from '../totals.js';
import type { Summer } from './summer.js';

/** Values of scratch space that the kernel needs. */
const STATE_VALUES = 1024;

/** One row of totals, with three entries for each degree as `chebyshevSums` describes. */
export function chebyshevSummer(space: Workspace, { data, program, features: degree, shift }: Design): Summer {
  const [center, halfWidth] = program?.parameters ?? [];
  const { kernels, basisKernels } = space;
  const stager = new Stager(space, data, 1, true);
  const { x, y, weights, capacity } = stager;
  const roots = space.allocate(capacity + 1);
  const state = space.allocate(STATE_VALUES);
  const totals = new Totals(space, 1, 3 * (degree + 1));
  const memory = space.f64.fill(1, roots / 8, roots / 8 + capacity);
  const addSlab = (rows: number) => {
    if (weights) kernels.squareRoots(weights, rows, data.weightScale, roots, 0);
    // An odd row is paired with one of no weight.
    memory[x / 8 + rows] = center;
    memory[y / 8 + rows] = memory[roots / 8 + rows] = 0;
    basisKernels.chebyshevSums(x, y, roots, rows, degree, center, 1 / halfWidth, shift[degree], state, totals.recent);
    memory[roots / 8 + rows] = 1;
  };
  return { stager, totals, step: () => stager.readSlab(addSlab) };
}
