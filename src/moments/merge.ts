import type { Precision } from '../backend/diagnostics.js';
import { GramianError, showValue } from '../base/errors.js';
import { detached } from '../base/floats.js';
import { finish, inTurn, type Steps } from '../base/steps.js';
import { addScaledWide, copyWide, Wide, wideArray } from '../base/wide.js';
import { hasPolynomial } from '../basis/basis.js';
import { dot, rowOf } from '../linalg/dense.js';
import { onCommonLevels } from './change-levels.js';
import { onCommonRanges } from './change-range.js';
import { makeConstant, nearlyConstant } from './constants.js';
import { checkMoments, type Moments, movedNoise, withoutAnchor } from './moments.js';

const COARSEST_FIRST: Precision[] = ['f32', 'i32', 'f64', 'preconditioned', 'i64', 'extended', 'i8'];

/** Whether two pieces of plain data are equal, apart from polynomials' ranges, which merging converts. */
function isAlike(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((own, i) => isAlike(own, b[i]));
  const keys = Object.keys({ ...a, ...b }) as (keyof object)[];
  return keys.every((key) => key === 'ranges' || isAlike(a[key], b[key]));
}

const namesOf = ({ schema, targetNames }: Moments) => [schema?.map(({ name }) => name), targetNames];

/** The first that differs is the cause of any others. */
const TRAITS: [difference: string, of: (part: Moments) => unknown, remedy?: string][] = [
  ['different columns', namesOf],
  [
    'different levels',
    ({ schema }) => schema?.map(({ levels }) => levels),
    'With a basis, or levels in an order of your own, give every part the same list of them in categories.',
  ],
  [
    'a different basis',
    ({ basis }) => basis,
    'A basis given by count needs a domain, so that each part places it alike.',
  ],
  ['different columns', ({ schema }) => schema],
  ['a different number of columns in x', ({ inputs }) => inputs],
  ['a different number of targets', ({ targets }) => targets],
];

/** The parts, converted to the same columns. */
function* align(given: readonly Moments[]): Steps<readonly Moments[]> {
  const parts = yield* onCommonLevels(given);
  parts.forEach((part, index) => {
    const trait = TRAITS.find(([, of]) => !isAlike(of(part), of(parts[0])));
    if (!trait) return;
    const [difference, , remedy] = trait;
    throw new GramianError(
      'INCOMPATIBLE_MOMENTS',
      `Part ${index} has ${difference} from part 0.${remedy ? ` ${remedy}` : ''}`,
    );
  });
  return hasPolynomial(parts[0].basis) ? yield* onCommonRanges(parts) : parts;
}

export function* merge(parts: readonly Moments[]): Steps<Moments> {
  const anchor = parts.every(({ noise }) => noise.anchor === parts[0].noise.anchor) ? parts[0].noise.anchor : undefined;
  const aligned = yield* align(anchor ? parts : parts.map(withoutAnchor));
  const [first] = aligned;
  const { features } = first;
  const size = features + first.targets;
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

  const noise = { products: new Float64Array(size + 1), values: new Float64Array(size + 1) };
  const terms = aligned.map((part, index) => {
    const [share, distance, scaled] = [shares[index], distanceOf(part, mean), wideArray(size)];
    addScaledWide(scaled, 0, distance, 0, size, share.hi, share.lo);
    const moved = distance.hi.map((by, j) =>
      anchor && j >= features ? by - dot(rowOf(anchor, j - features, features), distance.hi) : by,
    );
    const added = movedNoise(part.noise, moved, Math.sqrt(share.hi));
    for (let j = 0; j <= size; j++) {
      noise.products[j] = Math.hypot(noise.products[j], added.products[j]);
      noise.values[j] = Math.hypot(noise.values[j], added.values[j]);
    }
    return { own: part.covariance, share, distance, scaled };
  });
  const covariance = wideArray(size * size);
  yield* inTurn(size, 8 * size * terms.length, (i) => {
    const diagonal = i * (size + 1);
    for (const { own, share, distance, scaled } of terms) {
      addScaledWide(covariance, diagonal, own, diagonal, size - i, share.hi, share.lo);
      addScaledWide(covariance, diagonal, distance, i, size - i, scaled.hi[i], scaled.lo[i]);
    }
    for (const half of [covariance.hi, covariance.lo])
      for (let j = 0; j < i; j++) half[i * size + j] = half[j * size + i];
  });

  const weight = wideArray(1);
  total.store(weight, 0);
  const coarseness = (part: Moments) => COARSEST_FIRST.indexOf(part.precision);
  const { precision, diagnostics } = aligned.reduce((worst, part) =>
    coarseness(part) < coarseness(worst) ? part : worst,
  );
  const count = aligned.reduce((sum, part) => sum + part.count, 0);
  const droppedRows = aligned.reduce((sum, part) => sum + part.droppedRows, 0);
  const merged: Moments = detached({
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
  for (const j of nearlyConstant(merged))
    if (aligned.every((part) => part.covariance.hi[j * (size + 1)] === 0)) makeConstant(merged, j);
  // Set last, since parts are known to share an anchor by its identity.
  return anchor ? { ...merged, noise: { ...merged.noise, anchor } } : merged;
}

/** The Moments of all the parts' rows together. The parts must share a basis and columns, and are not changed. */
export function mergeMoments(parts: readonly Moments[]): Moments {
  if (!Array.isArray(parts) || parts.length === 0) {
    throw new GramianError('SHAPE', `mergeMoments takes a list of one or more Moments, not ${showValue(parts)}.`);
  }
  for (const [index, part] of parts.entries()) checkMoments(`Part ${index}`, part);
  return finish(merge(parts));
}
