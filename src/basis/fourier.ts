import { EPSILON_64 } from '../base/numbers.js';
import { checkOptions } from '../rows/options.js';
import { aLength, anInteger, checkInputs, type Kind, MAX_FUNCTIONS } from './kind.js';
import type { BasisProgram, Family } from './program.js';
import { gpuSineTerms, sineSeries, waveParameters } from './waves.js';

export interface FourierOptions {
  /** In the units of x. A Date counts in milliseconds. */
  period: number;
  /** The number of sine and cosine pairs. The default is 1. */
  harmonics?: number;
}

export interface FourierBasis extends Readonly<Required<FourierOptions>> {
  readonly kind: 'fourier';
}

const someHarmonics = /* @__PURE__ */ anInteger(1, MAX_FUNCTIONS / 2);

/** sin(2πkx/period) and cos(2πkx/period) for k = 1 … harmonics, of each input. */
export function fourier(options: FourierOptions): FourierBasis {
  checkOptions('fourier', options, { period: aLength, harmonics: someHarmonics }, ['period']);
  return { kind: 'fourier', period: options.period, harmonics: options.harmonics ?? 1 };
}

const harmonicOf = (index: number) => (index >> 1) + 1;

/** x is counted in periods from a typical row, with 57 bits. */
function inFixedPoint(period: number, phases: number[]): Family {
  return {
    shape: 'waves',
    count: phases.length,
    axes: [{ input: 0, origin: 0, rate: 1 / period, period }],
    constants: [...gpuSineTerms(1), ...phases.flatMap((phase, index) => [harmonicOf(index), phase])],
    reach: 2 ** 22,
    radius: () => 1,
    error: (index, farthest) => 2 ** -44 + 2 * Math.PI * harmonicOf(index) * (3 * 2 ** -48 + farthest * 2 ** -57),
  };
}

function program({ period, harmonics }: FourierBasis, inputs: number): BasisProgram {
  checkInputs('fourier', 1, inputs);
  const count = 2 * harmonics;
  const phases = Array.from({ length: count }, (_, index) => (index % 2 ? 0 : -0.25));
  const frequencies = phases.map((_, index) => [harmonicOf(index), harmonicOf(index)]);
  return {
    count,
    kernel: 'harmonics',
    parameters: new Float64Array([period, 0, 0, 0, ...waveParameters({ amplitude: 1, frequencies, phases }, 0)]),
    table: sineSeries(),
    error: (index, _rms, wide) => (wide ? 5e-32 : EPSILON_64) * (4 + 20 * harmonicOf(index)),
    fixedPoint: () => [inFixedPoint(period, phases)],
  };
}

export const fourierKind: Kind<FourierBasis> = {
  isValid: ({ period, harmonics }) => aLength[1](period) && someHarmonics[1](harmonics),
  program,
  names: ({ period }, [input], count) =>
    Array.from({ length: count }, (_, j) => `${j % 2 ? 'cos' : 'sin'}(${2 * harmonicOf(j)}π*${input}/${period})`),
  additive: true,
};
