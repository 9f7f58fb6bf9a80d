import type { Steps } from '../base/steps.js';
import { addScaledWide, Wide, type WideArray } from '../base/wide.js';
import { mapParts, partsOf } from '../basis/basis.js';
import { blocksOf, changeOfBasis } from '../basis/change-of-basis.js';
import { rewrite } from '../basis/chebyshev.js';
import type { Range } from '../basis/kind.js';
import { chebyshevAxis } from '../basis/polynomial.js';
import { timesRows } from '../basis/sparse-products.js';
import { rowOf, sumOfProducts, transposeWide } from '../linalg/dense.js';
import type { Moments } from './moments.js';

/** Each input's range, in each part of a basis. Only a polynomial has any. */
type Ranges = readonly (readonly Range[])[];

function rangesIn({ basis }: Moments): Ranges {
  return partsOf(basis).map((part) => (part.kind === 'polynomial' && part.ranges) || []);
}

/** ACAᵀ, for a symmetric C and a change of basis A. */
export function* onBothSides(change: WideArray, matrix: WideArray, size: number): Steps<WideArray> {
  const half = yield* transposeWide(yield* timesRows(change, matrix, size), size);
  return yield* timesRows(change, half, size);
}

/** The same rows' Moments, for Chebyshev polynomials on ranges that contain their own. */
function* changeRanges(moments: Moments, ranges: Ranges): Steps<Moments> {
  if (`${rangesIn(moments)}` === `${ranges}`) return moments;
  const basis = mapParts(moments.basis, (part, index) =>
    part.kind === 'polynomial' ? { ...part, ranges: ranges[index] } : part,
  );
  const size = moments.features + moments.targets;
  const { blocks } = blocksOf(moments.basis);
  const { constants, linear } = changeOfBasis(blocks, size, (block, input) => {
    const [least, greatest] = block.ranges[input];
    const [from, to] = [chebyshevAxis(block.ranges[input]), chebyshevAxis(ranges[block.part][input])];
    // Rows that share one x all have u = 0, and a slope would only magnify rounding.
    const slope = new Wide(least === greatest ? 0 : from.halfWidth).divide(to.halfWidth);
    const offset = new Wide(from.center).add(-to.center).divide(to.halfWidth);
    return rewrite('chebyshev', 'chebyshev', block.degree, slope, offset);
  });
  const mean = yield* timesRows(linear, moments.mean, size);
  addScaledWide(mean, 0, constants, 0, size, 1);
  const covariance = yield* onBothSides(linear, moments.covariance, size);

  const mapBounds = (bounds: Float64Array, floor: number) => {
    const mapped = bounds.slice();
    for (const { start, terms } of blocks) {
      terms.slice(1).forEach(({ degree }, j) => {
        mapped[start + j] = sumOfProducts(rowOf(linear.hi, start + j, size), bounds) + floor * degree ** 2;
      });
    }
    return mapped;
  };
  const products = mapBounds(moments.noise.products, 0);
  yield;
  const noise = { products, values: mapBounds(moments.noise.values, 1e-31) };
  return { ...moments, basis, mean, covariance, noise };
}

/** Moments whose bases differ in their polynomials' ranges alone, each converted to the unions of those. */
export function* onCommonRanges(parts: readonly Moments[]): Steps<readonly Moments[]> {
  const unite = (a: Range, b: Range): Range => [Math.min(a[0], b[0]), Math.max(a[1], b[1])];
  const unions = parts
    .map(rangesIn)
    .reduce((all, own) => all.map((ranges, part) => ranges.map((range, input) => unite(range, own[part][input]))));
  const changed: Moments[] = [];
  for (const part of parts) changed.push(yield* changeRanges(part, unions));
  return changed;
}
