import { expect } from 'chai';

export const DEFAULT_TOLERANCE = 1e-6;

/** An error this small is the rounding of a few float64 operations, which an estimate need not cover. */
export const ROUNDING = 4 * Number.EPSILON;

export interface Measurement {
  name: string;
  /** The true error, as the accuracy contract defines it. */
  error: number;
  /** What the library said that it was at most. */
  estimate: number;
}

export function expectContract(measurements: Measurement[], tolerance = DEFAULT_TOLERANCE): void {
  for (const { name, error, estimate } of measurements) {
    expect(error, `error of ${name}`).to.be.at.most(tolerance);
    expect(error, `error of ${name}, against errorEstimate`).to.be.at.most(estimate + ROUNDING);
  }
}
