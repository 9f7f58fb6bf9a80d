import type { LinearMap } from '../apply/linear-map.js';
import { floats, tabulate } from '../base/floats.js';
import { wideArray, widen } from '../base/wide.js';
import { dot } from '../linalg/dense.js';
import type { Moments } from '../moments/moments.js';
import type { TargetFit } from '../regression/errors.js';
import { callerCoefficients, outOfRange, type System } from '../regression/system.js';

/** η = level + (φ − center)·weights, on the fitted columns. */
export interface Estimate {
  readonly center: Float64Array;
  readonly level: number;
  readonly weights: Float64Array;
}

export function constantEstimate(features: number, level: number): Estimate {
  return { center: floats(features), level, weights: floats(features) };
}

/** The least-squares fit of one target, about the means. */
export function estimateOf({ moments, intercept, fromOrigin }: System, fit: TargetFit): Estimate {
  const { mean, features } = moments;
  const weights = fit.weights.hi;
  let level = intercept ? mean.hi[fit.column] : 0;
  for (let j = 0; j < features; j++) level += weights[j] * ((intercept ? 0 : fromOrigin.hi[j]) - mean.lo[j]);
  return { center: mean.hi.slice(0, features), level, weights };
}

/** The same η about another centre. */
export function about(center: Float64Array, estimate: Estimate): Estimate {
  let { level } = estimate;
  for (let j = 0; j < center.length; j++) level += estimate.weights[j] * (center[j] - estimate.center[j]);
  return { ...estimate, center, level };
}

/** a·first + b·second, about the second's centre. */
export function combined(a: number, first: Estimate, b: number, second: Estimate): Estimate {
  const weights = first.weights.map((weight, j) => a * weight + b * second.weights[j]);
  return { center: second.center, level: a * about(second.center, first).level + b * second.level, weights };
}

/** What the caller sees of an estimate that is about this system's means. */
export function termsOf(system: System, { level, weights }: Estimate) {
  const rise =
    dot(weights, system.fromOrigin.hi) + dot(weights, system.fromOrigin.lo) - dot(weights, system.moments.mean.lo);
  const terms = {
    intercept: system.intercept ? level - rise : 0,
    coefficients: callerCoefficients(system, widen(weights.slice())).hi,
  };
  if (Number.isFinite(terms.intercept) && terms.coefficients.every(Number.isFinite)) return terms;
  throw outOfRange();
}

/** The map that gives each estimate's η. They must share their centre. */
export function mapOfEstimates(moments: Moments, estimates: readonly Estimate[]): LinearMap {
  const { basis, inputs, schema, features, targets, covariance } = moments;
  const vectors = wideArray(estimates.length * (features + 1));
  for (const [k, { weights }] of estimates.entries()) vectors.hi.set(weights, k * (features + 1));
  return {
    basis,
    inputs,
    ...(schema && { schema }),
    shift: estimates[0].center,
    vectors,
    offset: Float64Array.from(estimates, ({ level }) => level),
    spread: tabulate(features, (j) => 2 * Math.sqrt(covariance.hi[j * (features + targets + 1)])),
    yardstick: floats(estimates.length).fill(1),
  };
}
