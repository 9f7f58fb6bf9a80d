import { floats } from '../../base/floats.js';
import { finish, type Steps } from '../../base/steps.js';
import { norm } from '../../linalg/dense.js';
import { lengthsAcross, probesOf } from '../../linalg/estimates.js';
import { solveTransposed, solveUpper } from '../../linalg/substitution.js';
import { fromScaled, type Scaling, type Triangle, toScaled } from '../../linalg/triangle.js';
import type { Point } from './point.js';

export type Inverse = Pick<Point, 'leeway' | 'gradientNorm'>;

/** The roots of the diagonal of A⁻¹, given R⁻¹ times the `probesOf` its rank. */
export function leewayOf(factor: Scaling, probes: Float64Array, size: number): Float64Array {
  const rank = factor.kept.length;
  // A few random probes can miss half of an entry's root.
  const margin = probes.length < rank * rank ? 2 : 1;
  const roots = lengthsAcross(probes, rank);
  for (let i = 0; i < rank; i++) roots[i] = Math.max(margin * roots[i], 1);
  return fromScaled(factor, roots, floats(size));
}

/** What a Cholesky factor of A says of A⁻¹. */
export function* inverseOf(triangle: Triangle, size: number): Steps<Inverse> {
  return {
    leeway: leewayOf(triangle, yield* solveUpper(triangle, probesOf(triangle.kept.length)), size),
    gradientNorm: (gradient) => norm(finish(solveTransposed(triangle, toScaled(triangle, gradient)))),
  };
}
