import type { Noise } from '../backend/backend.js';
import { tabulate } from '../floats.js';
import { rowOf } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import type { WideArray } from '../wide/wide.js';

/** Moments made from others, and the way from bounds on those to bounds on these. */
export interface Derived {
  readonly moments: Moments;
  noiseFrom(noise: Noise): Noise;
}

/** The Moments of the basis functions and one column of y. */
export function oneTarget(moments: Moments, target: number): Derived {
  const { features, targets } = moments;
  if (targets === 1) return { moments, noiseFrom: (noise) => noise };
  const [size, stride] = [features + 1, features + targets];
  // The entry after y's is the constant's.
  const source = (j: number) => (j < features ? j : j === features ? features + target : stride);
  const pick = ({ hi, lo }: WideArray, length: number, at: (index: number) => number): WideArray => ({
    hi: tabulate(length, (index) => hi[at(index)]),
    lo: tabulate(length, (index) => lo[at(index)]),
  });
  const noiseFrom = ({ products, values, anchor }: Noise): Noise => ({
    products: tabulate(size + 1, (j) => products[source(j)]),
    values: tabulate(size + 1, (j) => values[source(j)]),
    ...(anchor && { anchor: rowOf(anchor, target, features) }),
  });
  const mean = pick(moments.mean, size, source);
  const covariance = pick(
    moments.covariance,
    size * size,
    (at) => source(Math.floor(at / size)) * stride + source(at % size),
  );
  const noise = noiseFrom(moments.noise);
  return { moments: { ...moments, targets: 1, targetNames: undefined, mean, covariance, noise }, noiseFrom };
}
