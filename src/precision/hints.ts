// What a pass can take from an earlier solution: a better shift, a preconditioner, and an anchor for its targets.

import type { Design } from '../backend/design.js';
import { canonicalJson } from '../base/canonical-json.js';
import { dot, rowOf } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import type { Guide } from './plan.js';
import type { Attempt, Guess } from './problem.js';

/** Each target's anchor costs a dot product a row. */
const MOST_ANCHORED_TARGETS = 4;

/** A stream's chunks may differ in their levels, and in the ranges of a polynomial. */
export function hasColumnsOf({ basis, schema }: Moments, design: Design): boolean {
  const isSame = (a: unknown, b: unknown) => a === b || canonicalJson(a) === canonicalJson(b);
  return isSame(basis, design.basis) && isSame(schema, design.data.x.schema);
}

/** The attempt's coefficients, if the design can subtract them from its targets. */
export function usableGuess(attempt: Attempt, { program, features, targets, spread }: Design): Guess | undefined {
  const inRange = spread.subarray(features, features + targets).every((size) => size > 1e-100);
  return !program && targets <= MOST_ANCHORED_TARGETS && inRange ? attempt.guess?.() : undefined;
}

/** The design whose targets are the guess's residuals. `sample` has the Moments behind the guess. */
function anchored(design: Design, { anchor, residuals }: Guess, sample: Moments): Design {
  const { features, width } = design;
  const mean = sample.mean.hi;
  const [shift, spread] = [design.shift.slice(), design.spread.slice()];
  // Standardised columns gain nothing from a shift, and packing is faster with none at all.
  const centered = mean.every((value, j) => j >= features || 9 * value ** 2 < sample.covariance.hi[j * width]);
  if (centered) shift.fill(0, 0, features);
  residuals.forEach((residual, target) => {
    const column = features + target;
    shift[column] = mean[column] - dot(rowOf(anchor, target, features), mean);
    spread[column] = Math.max(3 * residual, 1e-9 * spread[column]);
  });
  return { ...design, shift, spread, anchor };
}

/** A survey can miss where the weight of the data lies. A later pass then shifts by the mean of all the rows. */
function recentered(design: Design, { mean, covariance, noise }: Moments): Design {
  const { width } = design;
  const reach = (j: number) => Math.sqrt(covariance.hi[j * width]) + noise.products[j] + noise.values[j];
  const shift = design.shift.map((by, j) => (j < width - 1 && Math.abs(mean.hi[j] - by) > reach(j) ? mean.hi[j] : by));
  return { ...design, shift };
}

export function withHints(design: Design, { attempt, fellShort, mayUseHints }: Guide, guess?: Guess): Design {
  if (!attempt || !hasColumnsOf(attempt.moments, design)) return design;
  const { moments } = attempt;
  if (guess) return anchored(design, guess, moments);
  const centered = fellShort ? recentered(design, moments) : design;
  return mayUseHints ? { ...centered, earlier: moments } : centered;
}
