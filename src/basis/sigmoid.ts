import { invalidOption } from '../input/options.js';
import { type Centered, type CenteredOptions, centeredProgram, log2e, toCentered } from './centered.js';
import type { BasisProgram } from './program.js';

export interface SigmoidBasis extends Centered {
  readonly kind: 'sigmoid';
}

/** φⱼ(x) = 1 / (1 + exp(−(x − centerⱼ)/width)), for one input. */
export function sigmoid(options: CenteredOptions): SigmoidBasis {
  const centered = toCentered('sigmoid', options);
  if (centered.centers[0].length > 1) throw invalidOption('sigmoid', 'centers', 'a flat list', options.centers);
  return { kind: 'sigmoid', ...centered };
}

export function sigmoidProgram(basis: SigmoidBasis, inputs: number): BasisProgram {
  return centeredProgram(basis, inputs, 'sigmoids', log2e());
}
