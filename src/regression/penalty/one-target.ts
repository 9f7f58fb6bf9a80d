import type { Noise } from '../../backend/backend.js';
import { tabulate } from '../../base/floats.js';
import type { Steps } from '../../base/steps.js';
import { inTurn } from '../../base/steps.js';
import { Wide, wideArray } from '../../base/wide.js';
import { rowOf } from '../../linalg/dense.js';
import type { Moments } from '../../moments/moments.js';

/** Moments made from others, and the way from bounds on those to bounds on these. */
export interface Derived {
  readonly moments: Moments;
  noiseFrom(noise: Noise): Noise;
}

/** The Moments of the basis functions and one column of y. */
export function* oneTarget(moments: Moments, target: number): Steps<Derived> {
  const { features, targets } = moments;
  if (targets === 1) return { moments, noiseFrom: (noise) => noise };
  const [size, stride] = [features + 1, features + targets];
  // The entry after y's is the constant's.
  const source = (j: number) => (j < features ? j : j === features ? features + target : stride);
  const noiseFrom = ({ products, values, anchor }: Noise): Noise => ({
    products: tabulate(size + 1, (j) => products[source(j)]),
    values: tabulate(size + 1, (j) => values[source(j)]),
    ...(anchor && { anchor: rowOf(anchor, target, features) }),
  });
  const [mean, covariance, value] = [wideArray(size), wideArray(size * size), new Wide()];
  yield* inTurn(size, 4 * size, (i) => {
    value.load(moments.mean, source(i)).store(mean, i);
    const from = source(i) * stride;
    covariance.hi.set(moments.covariance.hi.subarray(from, from + features), i * size);
    covariance.lo.set(moments.covariance.lo.subarray(from, from + features), i * size);
    value.load(moments.covariance, from + features + target).store(covariance, i * size + features);
  });
  const noise = noiseFrom(moments.noise);
  return { moments: { ...moments, targets: 1, targetNames: undefined, mean, covariance, noise }, noiseFrom };
}
