// How far a step moves an estimate, in the measures of the accuracy contract.
import { floats } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import { widen } from '../base/wide.js';
import { dot } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import { quadraticForm, type System } from '../regression/system.js';
import { about, type Estimate } from './estimate.js';

/** The weighted sum over the rows of the product of two targets. */
export function sumOfTargets({ features, targets, mean, covariance, weight }: Moments, a: number, b: number): number {
  const [i, j] = [features + a, features + b];
  return weight.hi[0] * (covariance.hi[i * (features + targets) + j] + mean.hi[i] * mean.hi[j]);
}

/** The same for a target and an estimate's η. */
export function productWith(
  { features, targets, mean, covariance, weight }: Moments,
  target: number,
  estimate: Estimate,
) {
  const column = features + target;
  const { level, weights } = about(mean.hi.subarray(0, features), estimate);
  return weight.hi[0] * (mean.hi[column] * level + dot(weights, covariance.hi.subarray(column * (features + targets))));
}

export interface Change {
  /** The weighted root mean square of the change in η, over the yardstick. */
  readonly fitted: number;
  readonly coefficients: number;
}

/**
 * What a change in each coefficient is multiplied by. A column's weighted deviation shrinks as the fit grows sure of its
 * rows, so the largest so far counts. An indicator counts as 1, since it moves its rows by that however few they are.
 */
export class Reach {
  values: Float64Array = floats(0);

  widen({ moments: { features, targets, mean, covariance }, deviation }: System): void {
    if (this.values.length === 0) this.values = floats(features);
    for (let j = 0; j < features; j++) {
      const [share, variance] = [mean.hi[j], covariance.hi[j * (features + targets + 1)]];
      const isIndicator = variance > 0 && Math.abs(share * (1 - share) - variance) < 1e-5 * variance;
      this.values[j] = Math.max(this.values[j], isIndicator ? 1 : deviation[j]);
    }
  }

  /** `move` must be about the means of these Moments. */
  *of(move: Estimate, to: Estimate, { features, targets, covariance }: Moments, yardstick: number): Steps<Change> {
    const size = features + targets;
    let [moved, largest] = [0, yardstick];
    for (let j = 0; j < features; j++) {
      moved = Math.max(moved, Math.abs(move.weights[j]) * this.values[j]);
      largest = Math.max(largest, Math.abs(to.weights[j]) * Math.sqrt(covariance.hi[j * (size + 1)]));
    }
    const variance = Math.abs((yield* quadraticForm(covariance, size, widen(move.weights))).hi);
    return { fitted: Math.sqrt(variance + move.level ** 2) / yardstick, coefficients: moved / largest };
  }
}
