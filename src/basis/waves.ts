// Functions amplitude·cos 2π(frequency·x + phase), which both Fourier bases are made of.
import { roundUp } from '../base/numbers.js';
import { Wide } from '../base/wide.js';

const SERIES_TERMS = 17;
const GPU_TERMS = 10;

let series: Float64Array | undefined;

/** The coefficients of s, s³, … in sin 2πs, each followed by its low part. */
export function sineSeries(): Float64Array {
  if (series) return series;
  series = new Float64Array(2 * SERIES_TERMS);
  const { hi, lo } = new Wide(2 * Math.PI, 2.4492935982947064e-16);
  const term = new Wide(hi, lo);
  for (let k = 2; k <= series.length; k += 2) {
    series.set([term.hi, term.lo], k - 2);
    term
      .multiply(-hi, -lo)
      .multiply(hi, lo)
      .divide(k * (k + 1));
  }
  return series;
}

/** The sizes of the terms of amplitude·sin(πz/2), which the GPU sums with alternating signs. */
export function gpuSineTerms(amplitude: number): number[] {
  return Array.from({ length: GPU_TERMS }, (_, k) => (amplitude * Math.abs(sineSeries()[2 * k])) / 4 / 16 ** k);
}

export interface Waves {
  readonly amplitude: number;
  /** In turns a unit of x. One row a function. */
  readonly frequencies: readonly (readonly number[])[];
  /** In turns. */
  readonly phases: readonly number[];
}

/** The parameters of assembly/waves.ts. A row whose phases could pass `mostTurns` has them reduced exactly. */
export function waveParameters({ amplitude, frequencies, phases }: Waves, mostTurns: number): Float64Array {
  const [count, inputs] = [phases.length, frequencies[0].length];
  const stride = roundUp(count, 8) + 2;
  const parameters = new Float64Array(stride * (inputs + 1));
  parameters.set([amplitude, mostTurns]);
  parameters.set(phases, 2);
  for (let input = 0, start = stride; input < inputs; input++, start += stride) {
    for (let j = 0; j < count; j++) {
      parameters[start + 2 + j] = frequencies[j][input];
      parameters[start] = Math.max(parameters[start], Math.abs(frequencies[j][input]));
    }
  }
  return parameters;
}
