export type { Basis } from '../basis/basis.js';
export type { CenteredOptions } from '../basis/centered.js';
export { type GaussianBasis, gaussian } from '../basis/gaussian.js';
export { type IdentityBasis, identity } from '../basis/identity.js';
export { type PolynomialBasis, polynomial } from '../basis/polynomial.js';
export { type SigmoidBasis, sigmoid } from '../basis/sigmoid.js';
