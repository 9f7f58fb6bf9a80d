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
import { type Kind, numbered } from './kind.js';

export interface GaussianBasis extends Centered {
  readonly kind: 'gaussian';
}

/** φⱼ(x) = exp(−‖x − centerⱼ‖² / (2·width²)), for any number of inputs. The default width is the centres' spacing. */
export function gaussian(options: CenteredOptions): GaussianBasis {
  return { kind: 'gaussian', ...toCentered('gaussian', options) };
}

// The tenth derivative reaches 945, so interpolation over 2h is within 945·h¹⁰/(2⁹·10!).
const profile: Profile = {
  kernel: 'gaussians',
  rate: () => log2e().multiply(0.5).sqrt(),
  overlap: 1,
  reach: 9,
  piece: 0.35,
};

export const gaussianKind: Kind<GaussianBasis> = {
  isValid: isCentered,
  place: (basis, inputs, rangeOf) => placeCentered(basis, profile, inputs, rangeOf),
  program: (basis, inputs) => centeredProgram(basis, profile, inputs),
  names: (_, inputs, count) => numbered('gaussian', inputs, count),
};
