import { floats } from '../base/floats.js';
import type { Steps } from '../base/steps.js';
import type { WideArray } from '../base/wide.js';

/** A Cholesky factor in float64: on the kept columns, A = D·RᵀR·D with D = diag(deviation). Plain data. */
export interface Triangle {
  /** The independent columns, in the order of R's. */
  readonly kept: readonly number[];
  /** The root of each diagonal entry of A. */
  readonly deviation: Float64Array;
  /** R, row-major. */
  readonly upper: Float64Array;
}

/** A factorisation of a positive semidefinite matrix. */
export interface Factor {
  readonly triangle: Triangle;
  /** Columns that are not zero, but depend on the kept ones. */
  readonly dependent: readonly number[];
  /** The relative error that factoring and solving add to A's entries. */
  readonly rounding: number;
  /** Solves on the kept columns, for the right-hand side that starts at `start`. Other entries come out 0. */
  solve(rightSide: WideArray, start: number): Steps<WideArray>;
}

export type Scaling = Pick<Triangle, 'kept' | 'deviation'>;

/** The kept entries of D⁻¹·values, in the order of R. */
export function toScaled({ kept, deviation }: Scaling, values: Float64Array, start = 0): Float64Array {
  const scaled = floats(kept.length);
  for (let i = 0; i < kept.length; i++) scaled[i] = values[start + kept[i]] / deviation[kept[i]];
  return scaled;
}

/** Writes D⁻¹·scaled to the kept entries of `into`. The vectors start at `from` and at `to`. */
export function fromScaled(
  { kept, deviation }: Scaling,
  scaled: Float64Array,
  into: Float64Array,
  from = 0,
  to = 0,
): Float64Array {
  for (let i = 0; i < kept.length; i++) into[to + kept[i]] = scaled[from + i] / deviation[kept[i]];
  return into;
}
