import { solveBordered } from '../../linalg/cholesky.ts';
import { zeros } from '../../linalg/dense.ts';
import { type LinearProblem, toFloat64 } from '../../problems/problem.ts';
import type { Contender } from '../contender.ts';
import { toRawPowers, type UnitInterval, unitInterval } from './polynomial.ts';

/** Σ tᵏ for k to 2·degree and Σ y·tᵏ for k to degree. Four points at a time hide the latency of the products. */
function sumPowers(x: Float64Array, y: Float64Array, degree: number, { middle, scale }: UnitInterval) {
  const powers = new Float64Array(2 * degree + 1);
  const targets = new Float64Array(degree + 1);
  const last = x.length - 1;
  // biome-ignore format: one column for each of the four points
  for (let i = 0; i <= last; i += 4) {
    // Past the end, the last point is read again with a weight of zero.
    const i1 = Math.min(i + 1, last), i2 = Math.min(i + 2, last), i3 = Math.min(i + 3, last);
    const t0 = (x[i] - middle) * scale, t1 = (x[i1] - middle) * scale;
    const t2 = (x[i2] - middle) * scale, t3 = (x[i3] - middle) * scale;
    const y0 = y[i], y1 = y[i1], y2 = y[i2], y3 = y[i3];
    let p0 = 1, p1 = i1 - i, p2 = i2 - i1, p3 = i3 - i2;
    for (let k = 0; k < powers.length; k++) {
      powers[k] += p0 + p1 + (p2 + p3);
      if (k <= degree) targets[k] += p0 * y0 + p1 * y1 + (p2 * y2 + p3 * y3);
      p0 *= t0; p1 *= t1; p2 *= t2; p3 *= t3;
    }
  }
  return { powers, targets };
}

/** Unweighted polynomial least squares without a Gram product: entry (i, j) is the sum of the powers i + j. */
export const powerSums: Contender = {
  prepare(problem) {
    const { x, y, basis } = problem as LinearProblem;
    if (basis?.kind !== 'polynomial') throw new Error('Power sums fit only polynomials.');
    const points = toFloat64(x).data;
    const size = basis.degree + 1;
    return () => {
      const interval = unitInterval(points);
      const { powers, targets } = sumPowers(points, y, basis.degree, interval);
      const system = zeros(size + 1, size + 1);
      for (let i = 0; i < size; i++) system.data.set(powers.subarray(i, i + size), i * system.cols);
      system.data.set(targets, size * system.cols);
      return { fit: toRawPowers(solveBordered(system), interval) };
    };
  },
};
