import { invalidOption } from '../rows/options.js';
import {
  type Centered,
  type CenteredOptions,
  centeredProgram,
  isCentered,
  log2e,
  type Profile,
  placeCentered,
  toCentered,
} from './centered.js';
import { checkInputs, type Kind, numbered } from './kind.js';

export interface SigmoidBasis extends Centered {
  readonly kind: 'sigmoid';
}

const isFlat = ({ centers }: Centered) => !centers || centers[0].length === 1;

/** φⱼ(x) = 1 / (1 + exp(−(x − centerⱼ)/width)), of each input. The default width is half the centres' spacing. */
export function sigmoid(options: CenteredOptions): SigmoidBasis {
  const centered = toCentered('sigmoid', options);
  if (!isFlat(centered)) throw invalidOption('sigmoid', 'centers', 'a flat list', centered.centers);
  return { kind: 'sigmoid', ...centered };
}

// The tenth derivative stays under 25, so interpolation over 2h is within 25·h¹⁰/(2⁹·10!).
const profile: Profile = { kernel: 'sigmoids', rate: log2e, overlap: 0.5, reach: 40, piece: 0.5 };

export const sigmoidKind: Kind<SigmoidBasis> = {
  isValid: (basis) => isCentered(basis) && isFlat(basis),
  place(basis, inputs, rangeOf) {
    checkInputs('sigmoid', 1, inputs);
    return placeCentered(basis, profile, inputs, rangeOf);
  },
  program: (basis, inputs) => centeredProgram(basis, profile, inputs),
  names: (_, inputs, count) => numbered('sigmoid', inputs, count),
  additive: true,
};
