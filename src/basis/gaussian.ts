import { type Centered, type CenteredOptions, centeredProgram, log2e, toCentered } from './centered.js';
import type { BasisProgram } from './program.js';

export interface GaussianBasis extends Centered {
  readonly kind: 'gaussian';
}

/** φⱼ(x) = exp(−‖x − centerⱼ‖² / (2·width²)), for any number of inputs. */
export function gaussian(options: CenteredOptions): GaussianBasis {
  return { kind: 'gaussian', ...toCentered('gaussian', options) };
}

export function gaussianProgram(basis: GaussianBasis, inputs: number): BasisProgram {
  return centeredProgram(basis, inputs, 'gaussians', log2e().multiply(0.5).sqrt());
}
