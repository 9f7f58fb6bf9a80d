import { affineParts, rewrite } from '../basis/chebyshev.js';
import { chebyshevAxis, type PolynomialBasis, type Range } from '../basis/polynomial.js';
import { rowOf, sumOfProducts } from '../linalg/dense.js';
import { addScaledWide, dotRowsWide, Wide, wideArray } from '../wide/wide.js';
import type { Moments } from './moments.js';

/** The same rows' Moments, for Chebyshev polynomials on a range that contains their own. */
export function changeRange(moments: Moments, basis: PolynomialBasis, range: Range): Moments {
  const [least, greatest] = basis.range ?? range;
  if (least === range[0] && greatest === range[1]) return moments;
  const { degree } = basis;
  const [from, to] = [chebyshevAxis(basis.range), chebyshevAxis(range)];
  // Rows that share one x all have u = 0, and a slope would only magnify rounding.
  const slope = new Wide(least === greatest ? 0 : from.halfWidth).divide(to.halfWidth);
  const offset = new Wide(from.center).add(-to.center).divide(to.halfWidth);
  const { constants, linear } = affineParts(rewrite('chebyshev', 'chebyshev', degree, slope, offset), degree);

  const size = degree + moments.targets;
  const map = wideArray(size * size);
  for (let k = 0; k < degree; k++) addScaledWide(map, k * size, linear, k * degree, degree, 1);
  for (let k = degree; k < size; k++) map.hi[k * size + k] = 1;
  const mean = dotRowsWide(moments.mean, map, size);
  addScaledWide(mean, 0, constants, 0, degree, 1);
  const covariance = dotRowsWide(dotRowsWide(map, moments.covariance, size), map, size);

  const mapBounds = (bounds: Float64Array, floor: number) =>
    bounds.map((bound, k) =>
      k < degree ? sumOfProducts(rowOf(map.hi, k, size), bounds) + floor * (k + 1) ** 2 : bound,
    );
  const noise = { products: mapBounds(moments.noise.products, 0), values: mapBounds(moments.noise.values, 1e-31) };
  return { ...moments, basis: { ...basis, range }, mean, covariance, noise };
}
