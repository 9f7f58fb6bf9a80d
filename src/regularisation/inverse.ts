import { copyOf, floats } from '../base/floats.js';
import { randomSource } from '../base/numbers.js';
import type { Steps } from '../base/steps.js';
import { writeAll } from '../linalg/copies.js';
import { dot } from '../linalg/dense.js';
import { solveTransposed, type Triangle, toScaled } from '../linalg/triangle.js';
import type { Point } from '../regression/penalty/point.js';
import { type Workspace, withWorkspaceSteps } from '../simd/workspace.js';
import { overRows } from './plain-matrix.js';

/** With no more columns than this, unit vectors give the exact inverse instead. */
const PROBES = 8;

export type Inverse = Pick<Point, 'leeway' | 'gradientNorm'>;

/** R⁻¹ times a matrix with a column for each probe. */
function* solveProbes(space: Workspace, upper: Float64Array, probes: Float64Array): Steps<Float64Array> {
  const rank = probes.length / PROBES;
  const [factor, columns] = [space.allocate(upper.length), space.copyIn(probes)];
  yield* writeAll(space, upper, factor);
  yield* overRows(rank, (start, end) => space.kernels.substituteEight(factor, rank, columns, start, end));
  return copyOf(space.f64, columns / 8, probes.length);
}

/** What a Cholesky factor of A says of A⁻¹. */
export function* inverseOf(triangle: Triangle, size: number, whiten = solveTransposed): Steps<Inverse> {
  const { kept, deviation, upper } = triangle;
  const rank = kept.length;
  const random = randomSource(rank);
  const probes = floats(rank * PROBES);
  // Twice the usual size, since a few random probes can miss half of an entry's root.
  for (let at = 0; at < probes.length; at++)
    probes[at] = rank > PROBES ? (2 * random()) / Math.sqrt(PROBES) : Number(at % (PROBES + 1) === 0);
  const solved = yield* withWorkspaceSteps((space) => solveProbes(space, upper, probes));
  const squares = floats(rank);
  for (let at = 0; at < solved.length; at++) squares[Math.floor(at / PROBES)] += solved[at] * solved[at];
  const leeway = floats(size);
  for (let i = 0; i < rank; i++) leeway[kept[i]] = Math.sqrt(Math.max(squares[i], 1)) / deviation[kept[i]];
  return {
    leeway,
    gradientNorm(gradient) {
      const whitened = whiten(triangle, toScaled(triangle, gradient));
      return Math.sqrt(dot(whitened, whitened));
    },
  };
}
