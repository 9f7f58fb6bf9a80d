import type { Basis } from 'gramian';
import { placedFunctions } from './placed-design.ts';
import { type Real, real } from './real.ts';

export type BasisSpec =
  | { kind: 'identity' }
  | { kind: 'polynomial'; degree: number }
  | { kind: 'gaussian'; centers: number[][]; width: number }
  | { kind: 'sigmoid'; centers: number[]; width: number }
  | { kind: 'placed'; basis: Basis };

function basisOf(spec: BasisSpec): Basis {
  if (spec.kind === 'sigmoid') return { ...spec, centers: spec.centers.map((center) => [center]) };
  return spec.kind === 'placed' ? spec.basis : spec;
}

/** The rows of Φ. */
export function exactDesign(x: number[][], basis: BasisSpec = { kind: 'identity' }): Real[][] {
  const evaluate = placedFunctions(basisOf(basis));
  return x.map((row) => evaluate(row.map(real)));
}
