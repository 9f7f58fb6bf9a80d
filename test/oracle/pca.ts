import { Matrix, SingularValueDecomposition } from 'ml-matrix';
import { exactDesign } from './design.ts';
import { eigenvalues, times } from './linalg.ts';
import { correlations, exactMoments } from './moments.ts';
import { div, dot, mul, ONE, real, sqrt, toNumber } from './real.ts';

export interface PcaProblem {
  x: number[][];
  weights?: number[];
  center?: boolean;
  scale?: boolean;
}

export interface PcaReference {
  /** Every eigenvalue of the covariance C, largest first. */
  variances: number[];
  /** The reference's own error in each singular value, over the largest. */
  uncertainty: number;
  /** ‖Cv − λv‖. */
  residual(component: number[], variance: number): number;
}

/** Exact, and affordable up to a few dozen columns. */
export function exactPca({ x, weights, center = true, scale = false }: PcaProblem): PcaReference {
  const { count, weightSum, products } = exactMoments(exactDesign(x), center, weights);
  const divisor = (weightSum * BigInt(count - 1)) / BigInt(count);
  const norms = products.map((row, j) => sqrt(row[j]));
  const covariance = scale ? correlations(products, norms) : products.map((row) => row.map((p) => div(p, divisor)));
  return {
    variances: eigenvalues(covariance).map(toNumber),
    uncertainty: 0,
    residual(component, variance) {
      const v = component.map(real);
      const residual = times(covariance, v).map((value, j) => value - mul(real(variance), v[j]));
      // Measured in units of λ, since the square of a residual near 1e-200 is too small to hold.
      const unit = real(variance) || ONE;
      const scaled = residual.map((value) => div(value, unit));
      return toNumber(mul(sqrt(dot(scaled, scaled)), unit));
    },
  };
}

/** In float64 by ml-matrix's SVD, for matrices too large for `exactPca`. Centred, unscaled and unweighted. */
export function svdPca(x: number[][]): PcaReference {
  const data = new Matrix(x).center('column').div(Math.sqrt(x.length - 1));
  const { diagonal } = new SingularValueDecomposition(data, {
    autoTranspose: true,
    computeLeftSingularVectors: false,
    computeRightSingularVectors: false,
  });
  const transposed = data.transpose();
  return {
    variances: diagonal.map((value) => value ** 2),
    uncertainty: 1e-13,
    residual(component, variance) {
      const v = Matrix.columnVector(component);
      return transposed.mmul(data.mmul(v)).sub(Matrix.mul(v, variance)).norm('frobenius');
    },
  };
}
