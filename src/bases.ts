// The bases' constructors. A bundler keeps this module only if one of them is used, and with it all the bases' code.

import { type BsplineBasis, type BsplineOptions, toBspline } from './basis/bspline.js';
import type { CenteredOptions } from './basis/centered.js';
import { type CustomBasis, type CustomOptions, toCustom } from './basis/custom.js';
import { type FourierBasis, type FourierOptions, toFourier } from './basis/fourier.js';
import { type GaussianBasis, toGaussian } from './basis/gaussian.js';
import { type JoinBasis, type JoinOptions, toJoin } from './basis/join.js';
import { type PolynomialBasis, type PolynomialOptions, toPolynomial } from './basis/polynomial.js';
import { type RandomFourierBasis, type RandomFourierOptions, toRandomFourier } from './basis/random-fourier.js';
import { type SigmoidBasis, toSigmoid } from './basis/sigmoid.js';
import { includeBases } from './moments/include-bases.js';

includeBases();

/** Every product of the inputs up to the given degree, in the order a, b, a², ab, b², … */
export function polynomial(options: PolynomialOptions): PolynomialBasis {
  return toPolynomial(options);
}

/** φⱼ(x) = exp(−‖x − centerⱼ‖² / (2·width²)), for any number of inputs. The default width is the centres' spacing. */
export function gaussian(options: CenteredOptions): GaussianBasis {
  return toGaussian(options);
}

/** φⱼ(x) = 1 / (1 + exp(−(x − centerⱼ)/width)), of each input. The default width is half the centres' spacing. */
export function sigmoid(options: CenteredOptions): SigmoidBasis {
  return toSigmoid(options);
}

/** B-splines of each input, which are those of scikit-learn's `SplineTransformer`. */
export function bspline(options: BsplineOptions): BsplineBasis {
  return toBspline(options);
}

/** sin(2πkx/period) and cos(2πkx/period) for k = 1 … harmonics, of each input. */
export function fourier(options: FourierOptions): FourierBasis {
  return toFourier(options);
}

/** φⱼ(x) = √(2/count)·cos 2π(fⱼ·x + pⱼ), drawn so that φ(x)·φ(x′) is near exp(−‖x − x′‖² / (2·width²)). */
export function randomFourier(options: RandomFourierOptions): RandomFourierBasis {
  return toRandomFourier(options);
}

/** Your own functions of the inputs. The accuracy contract takes the values that they return as exact. */
export function custom(options: CustomOptions): CustomBasis {
  return toCustom(options);
}

/** The functions of several bases side by side, each of its own columns: a trend, a season and a category, say. */
export function join(parts: readonly JoinOptions[]): JoinBasis {
  return toJoin(parts);
}
