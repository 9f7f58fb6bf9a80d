import type { Precision } from '../backend/diagnostics.js';
import type { Range } from '../basis/polynomial.js';
import { GramianError, showValue } from '../errors.js';
import { detached } from '../floats.js';
import { addScaledWide, copyWide, Wide, wideArray } from '../wide/wide.js';
import { changeRange } from './change-range.js';
import { checkMoments, type Moments, movedNoise } from './moments.js';
import { addOuterProduct } from './second-moments.js';

const COARSEST_FIRST: Precision[] = ['f32', 'i32', 'f64', 'preconditioned', 'i64', 'extended', 'i8'];

function checkCompatible(parts: readonly Moments[]): void {
  if (!Array.isArray(parts) || parts.length === 0) {
    throw new GramianError('SHAPE', `mergeMoments takes a list of one or more Moments, not ${showValue(parts)}.`);
  }
  const traits = ({ basis, inputs, targets, schema, targetNames }: Moments) => ({
    'a different basis': JSON.stringify({ ...basis, range: undefined }),
    'different columns': JSON.stringify([schema, targetNames]),
    'a different number of columns in x': inputs,
    'a different number of targets': targets,
  });
  let first: unknown[] = [];
  parts.forEach((part, index) => {
    checkMoments(`Part ${index}`, part);
    const own = traits(part);
    if (index === 0) first = Object.values(own);
    const difference = Object.entries(own).find(([, value], trait) => value !== first[trait]);
    if (difference) throw new GramianError('INCOMPATIBLE_MOMENTS', `Part ${index} has ${difference[0]} from part 0.`);
  });
}

function onCommonRange(parts: readonly Moments[]): readonly Moments[] {
  const ranges = parts.flatMap(({ basis }) => (basis.kind === 'polynomial' && basis.range ? [basis.range] : []));
  if (ranges.length === 0) return parts;
  const union = ranges.reduce((all, range): Range => [Math.min(all[0], range[0]), Math.max(all[1], range[1])]);
  return parts.map((part) => (part.basis.kind === 'polynomial' ? changeRange(part, part.basis, union) : part));
}

/** The Moments of all the parts' rows together. The parts must share a basis and columns, and are not changed. */
export function mergeMoments(parts: readonly Moments[]): Moments {
  checkCompatible(parts);
  const aligned = onCommonRange(parts);
  const [first] = aligned;
  const size = first.features + first.targets;
  const total = new Wide();
  for (const { weight } of aligned) total.add(weight.hi[0], weight.lo[0]);
  const shares = aligned.map(({ weight }) => new Wide().load(weight, 0).divide(total.hi, total.lo));
  const distanceOf = ({ mean }: Moments, from: Moments['mean']) => {
    const distance = copyWide(mean);
    addScaledWide(distance, 0, from, 0, size, -1);
    return distance;
  };

  // Averaging distances, not means, keeps a constant column exactly constant.
  const mean = copyWide(first.mean);
  for (const [index, { hi, lo }] of shares.entries())
    addScaledWide(mean, 0, distanceOf(aligned[index], first.mean), 0, size, hi, lo);

  const covariance = wideArray(size * size);
  const noise = { products: new Float64Array(size + 1), values: new Float64Array(size + 1) };
  aligned.forEach((part, index) => {
    const share = shares[index];
    const distance = distanceOf(part, mean);
    addScaledWide(covariance, 0, part.covariance, 0, size * size, share.hi, share.lo);
    addOuterProduct(covariance, distance, share);
    const added = movedNoise(part.noise, distance.hi, Math.sqrt(share.hi));
    for (let j = 0; j <= size; j++) {
      noise.products[j] = Math.hypot(noise.products[j], added.products[j]);
      noise.values[j] = Math.hypot(noise.values[j], added.values[j]);
    }
  });

  const weight = wideArray(1);
  total.store(weight, 0);
  const coarseness = (part: Moments) => COARSEST_FIRST.indexOf(part.precision);
  const { precision, diagnostics } = aligned.reduce((worst, part) =>
    coarseness(part) < coarseness(worst) ? part : worst,
  );
  const count = aligned.reduce((sum, part) => sum + part.count, 0);
  const droppedRows = aligned.reduce((sum, part) => sum + part.droppedRows, 0);
  return detached({
    ...first,
    count,
    droppedRows,
    weight,
    logWeight: aligned.reduce((sum, part) => sum + part.logWeight, 0),
    mean,
    covariance,
    precision,
    noise,
    diagnostics: { ...diagnostics },
  });
}
