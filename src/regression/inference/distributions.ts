import betainc from '@stdlib/math-base-special-betainc';
import gammainc from '@stdlib/math-base-special-gammainc';
import tQuantile from '@stdlib/stats-base-dists-t-quantile';
import { aNumber, type Rule } from '../../rows/options.js';

export const DEFAULT_LEVEL = 0.95;
export const levelRule: Rule = aNumber('a number between 0 and 1, such as 0.95', (value) => value > 0 && value < 1);

/** Here t equals the normal distribution to 12 digits. The quantile function fails at far greater values. */
const NORMAL_DF = 1e13;

/** P(F > f), from the incomplete beta function, which keeps its digits far into the tail where 1 − cdf has none. */
export function upperTail(f: number, numerator: number, denominator: number): number {
  if (denominator === Number.POSITIVE_INFINITY) return gammainc((numerator * f) / 2, numerator / 2, true, true);
  const spread = denominator + numerator * f;
  if (f < 1) return betainc((numerator * f) / spread, numerator / 2, denominator / 2, true, true);
  return betainc(denominator / spread, denominator / 2, numerator / 2);
}

/** The half-width, in standard errors, of a central interval of Student's t. `df` may be infinite. */
export function criticalValue(level: number, df: number): number {
  return -tQuantile((1 - level) / 2, Math.min(df, NORMAL_DF));
}
