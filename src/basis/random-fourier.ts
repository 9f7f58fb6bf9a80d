import { EPSILON_64, powerOfTwoBelow, randomSource } from '../base/numbers.js';
import { Wide } from '../base/wide.js';
import { checkOptions } from '../rows/options.js';
import { aCount, aLength, anInteger, checkInputs, isNumbers, isRows, type Kind, numbered } from './kind.js';
import type { BasisProgram, Family } from './program.js';
import { gpuSineTerms, sineSeries, type Waves, waveParameters } from './waves.js';

export interface RandomFourierOptions {
  /** The number of functions. */
  count: number;
  /** The width of the Gaussian kernel that they approximate. scikit-learn's `gamma` is 1/(2·width²). */
  width: number;
  /** The default is 0. */
  seed?: number;
}

/** A model's basis also has the `frequencies` and `phases` that were drawn. */
export interface RandomFourierBasis
  extends Readonly<Required<RandomFourierOptions>>,
    Partial<Omit<Waves, 'amplitude'>> {
  readonly kind: 'randomFourier';
}

const aSeed = /* @__PURE__ */ anInteger(0, 2 ** 32 - 1);

/** φⱼ(x) = √(2/count)·cos 2π(fⱼ·x + pⱼ), drawn so that φ(x)·φ(x′) is near exp(−‖x − x′‖² / (2·width²)). */
export function randomFourier(options: RandomFourierOptions): RandomFourierBasis {
  checkOptions('randomFourier', options, { count: aCount, width: aLength, seed: aSeed }, ['count', 'width']);
  return { kind: 'randomFourier', count: options.count, width: options.width, seed: options.seed ?? 0 };
}

function draw(basis: RandomFourierBasis, inputs: number): RandomFourierBasis {
  if (basis.frequencies) return basis;
  const random = randomSource(basis.seed);
  const uniform = () => (Math.round((random() / Math.sqrt(3) + 1) * 2 ** 31) + 0.5) / 2 ** 32;
  // Box and Muller's method. Engines differ in the last place of log and cos, which rounding to f32 hides.
  const normal = () => Math.fround(Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()));
  const phases = Array.from({ length: basis.count }, uniform);
  const frequencies = phases.map(() => Array.from({ length: inputs }, () => normal() / (2 * Math.PI * basis.width)));
  return { ...basis, frequencies, phases };
}

function inFixedPoint({ amplitude, frequencies, phases }: Waves, width: number, near?: Float64Array): Family {
  const origin = frequencies[0].map((_, input) => (near && Number.isFinite(near[input]) ? near[input] : 0));
  const rate = powerOfTwoBelow(1 / width);
  const constants = gpuSineTerms(amplitude);
  const product = new Wide();
  let steepest = 0;
  frequencies.forEach((row, j) => {
    let phase = phases[j] % 1;
    row.forEach((frequency, input) => {
      const { hi, lo } = product.set(frequency).multiply(origin[input]);
      phase = (phase + (hi % 1) + (lo % 1)) % 1;
      steepest = Math.max(steepest, Math.abs(frequency / rate));
      constants.push(frequency / rate);
    });
    constants.push(phase);
  });
  return {
    shape: 'waves',
    count: phases.length,
    axes: origin.map((value, input) => ({ input, origin: value, rate })),
    constants,
    reach: steepest < 8 && constants.every(Number.isFinite) ? 2 ** 12 : -1,
    radius: () => amplitude,
    // Each input's product is off by a unit, and by each factor's rounding times the other.
    error: (_, farthest) =>
      2 ** -44 + 2 * Math.PI * amplitude * origin.length * 2 ** -48 * (2 + steepest + Math.max(4, farthest)),
  };
}

function program({ count, width, frequencies = [], phases = [] }: RandomFourierBasis, inputs: number): BasisProgram {
  checkInputs('randomFourier', frequencies[0]?.length, inputs);
  const waves = { amplitude: Math.sqrt(2 / count), frequencies, phases };
  const mostTurns = 8 * Math.sqrt(inputs);
  // A phase is rounded once for each input.
  const plainError = 2 * Math.PI * EPSILON_64 * (mostTurns + 1) * Math.sqrt(inputs + 1);
  return {
    count,
    kernel: 'waves',
    parameters: waveParameters(waves, mostTurns),
    table: sineSeries(),
    error: (_index, _rms, wide) => waves.amplitude * (wide ? 1e-30 * (inputs + 1) : plainError),
    fixedPoint: (near) => [inFixedPoint(waves, width, near)],
  };
}

export const randomFourierKind: Kind<RandomFourierBasis> = {
  isValid: ({ count, width, seed, frequencies, phases }) =>
    aCount[1](count) &&
    aLength[1](width) &&
    aSeed[1](seed) &&
    (frequencies === undefined || (isRows(frequencies) && frequencies.length === count && isNumbers(phases, count))),
  place: draw,
  program,
  names: (_, inputs, count) => numbered('wave', inputs, count),
};
