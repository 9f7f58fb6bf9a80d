import { div, exp, mul, ONE, type Real, real, sum } from './real.ts';

export type BasisSpec =
  | { kind: 'identity' }
  | { kind: 'polynomial'; degree: number }
  | { kind: 'gaussian'; centers: number[][]; width: number }
  | { kind: 'sigmoid'; centers: number[]; width: number };

function basisFunctions(basis: BasisSpec): (x: Real[]) => Real[] {
  switch (basis.kind) {
    case 'identity':
      return (x) => x;
    case 'polynomial':
      return ([x]) => {
        const powers = [ONE];
        while (powers.length <= basis.degree) powers.push(mul(powers[powers.length - 1], x));
        return powers.slice(1);
      };
    case 'gaussian': {
      const centers = basis.centers.map((center) => center.map(real));
      const factor = div(-ONE, 2n * mul(real(basis.width), real(basis.width)));
      const squaredDistance = (x: Real[], center: Real[]) => sum(x.map((v, j) => mul(v - center[j], v - center[j])));
      return (x) => centers.map((center) => exp(mul(factor, squaredDistance(x, center))));
    }
    case 'sigmoid': {
      const centers = basis.centers.map(real);
      const factor = div(-ONE, real(basis.width));
      // Cut to 512 bits past the point, which keeps the Gram's integers short.
      return ([x]) => centers.map((center) => (div(ONE, ONE + exp(mul(factor, x - center))) >> 768n) << 768n);
    }
  }
}

/** The rows of Φ. */
export function exactDesign(x: number[][], basis: BasisSpec = { kind: 'identity' }): Real[][] {
  const evaluate = basisFunctions(basis);
  return x.map((row) => evaluate(row.map(real)));
}
