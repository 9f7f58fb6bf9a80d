import { floats } from '../../base/floats.js';
import { finish, type Steps } from '../../base/steps.js';
import { norm } from '../../linalg/dense.js';
import { lengthsAcross, probesOf } from '../../linalg/estimates.js';
import { type Substitution, solveTransposed, substitute } from '../../linalg/substitution.js';
import { fromScaled, type Triangle, toScaled } from '../../linalg/triangle.js';
import type { Point } from './point.js';

export type Inverse = Pick<Point, 'leeway' | 'gradientNorm'>;

/** What a Cholesky factor of A says of A⁻¹. */
export function* inverseOf(triangle: Triangle, size: number, using?: Substitution): Steps<Inverse> {
  const rank = triangle.kept.length;
  const probes = yield* substitute(triangle, probesOf(rank), ['substituteBack'], using);
  // A few random probes can miss half of an entry's root.
  const margin = probes.length < rank * rank ? 2 : 1;
  const roots = lengthsAcross(probes, rank).map((root) => Math.max(margin * root, 1));
  return {
    leeway: fromScaled(triangle, roots, floats(size)),
    gradientNorm: (gradient) => norm(finish(solveTransposed(triangle, toScaled(triangle, gradient), using))),
  };
}
