import { type BsplineBasis, bsplineKind } from './bspline.js';
import { type CustomBasis, customKind } from './custom.js';
import { type FourierBasis, fourierKind } from './fourier.js';
import { type GaussianBasis, gaussianKind } from './gaussian.js';
import { type IdentityBasis, identityKind } from './identity.js';
import type { Kind } from './kind.js';
import { type PolynomialBasis, polynomialKind } from './polynomial.js';
import { type RandomFourierBasis, randomFourierKind } from './random-fourier.js';
import { type SigmoidBasis, sigmoidKind } from './sigmoid.js';

/** Any basis but a join. */
export type SimpleBasis =
  | IdentityBasis
  | PolynomialBasis
  | GaussianBasis
  | SigmoidBasis
  | BsplineBasis
  | FourierBasis
  | RandomFourierBasis
  | CustomBasis;

const KINDS: { [Basis in SimpleBasis as Basis['kind']]: Kind<Basis> } = {
  identity: identityKind,
  polynomial: polynomialKind,
  gaussian: gaussianKind,
  sigmoid: sigmoidKind,
  bspline: bsplineKind,
  fourier: fourierKind,
  randomFourier: randomFourierKind,
  custom: customKind,
};

export function kindOf(basis: SimpleBasis): Kind<SimpleBasis> {
  return KINDS[basis.kind];
}

export function isSimpleBasis(value: unknown): value is SimpleBasis {
  const basis = value as SimpleBasis;
  return typeof basis?.kind === 'string' && Object.hasOwn(KINDS, basis.kind) && kindOf(basis).isValid(basis);
}
