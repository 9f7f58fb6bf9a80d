import { Matrix, SingularValueDecomposition } from 'ml-matrix';
import { exactDesign } from './design.ts';
import { eigenpairs, submatrix, times } from './linalg.ts';
import { correlations, exactMoments, isConstant } from './moments.ts';
import { abs, div, dot, max, mul, ONE, type Real, real, sqrt, toNumber } from './real.ts';

export interface PcaProblem {
  x: number[][];
  weights?: number[];
  center?: boolean;
  scale?: boolean;
}

/** A component as a model holds it: with any remainder, and for columns divided by the model's own `scale`. */
export interface Component {
  entries: number[];
  remainders?: ArrayLike<number>;
  scale?: ArrayLike<number>;
}

export interface PcaReference {
  /** Every eigenvalue of the covariance C, largest first. Those of exactly dependent columns are 0. */
  variances: number[];
  /** The reference's own error in each singular value, over the largest. */
  uncertainty: number;
  /** For each component, the deviation up to which the rank rule may call it dependent. */
  floors: number[];
  /** ‖Cv − λv‖. */
  residual(component: number[], variance: number): number;
  /** Along each of the exact components. */
  coordinates(component: Component): number[];
}

/** Exact, and affordable up to a few dozen columns. */
export function exactPca({ x, weights, center = true, scale = false }: PcaProblem): PcaReference {
  const rows = exactDesign(x);
  const moments = exactMoments(rows, center, weights);
  const { count, weightSum, mean } = moments;
  const constant = mean.map((_, j) => isConstant(j, moments, rows, weights));
  const products = moments.products.map((row, a) => row.map((value, b) => (constant[a] || constant[b] ? 0n : value)));
  const divisor = (weightSum * BigInt(count - 1)) / BigInt(count);
  const norms = products.map((row, j) => sqrt(row[j]));
  const covariance = scale ? correlations(products, norms) : products.map((row) => row.map((p) => div(p, divisor)));
  const deviations = norms.map((norm) => div(norm, sqrt(divisor)));
  const columnFloors = deviations.map(toNumber).map((deviation, j) => {
    const floor = Math.max(1e-12 * deviation, 2 * Number.EPSILON * Math.abs(toNumber(mean[j])));
    return deviation && (scale ? floor / deviation : floor);
  });
  const pairs = eigenpairs(covariance);
  // What the oracle's own rounding leaves of an exact dependence is far under its terms.
  const unresolved = (vector: Real[]) =>
    (dot(
      vector,
      vector.map((entry, j) => mul(entry, covariance[j][j])),
    ) >>
      400n) +
    (1n << 40n);
  return {
    variances: pairs.map(({ value, vector }) => (value > unresolved(vector) ? toNumber(value) : 0)),
    uncertainty: 0,
    floors: pairs.map(({ vector }) => Math.hypot(...vector.map((entry, j) => toNumber(entry) * columnFloors[j]))),
    residual(component, variance) {
      const v = component.map(real);
      const residual = times(covariance, v).map((value, j) => value - mul(real(variance), v[j]));
      // Measured in units of λ, since the square of a residual near 1e-200 is too small to hold.
      const unit = real(variance) || ONE;
      const scaled = residual.map((value) => div(value, unit));
      return toNumber(mul(sqrt(dot(scaled, scaled)), unit));
    },
    coordinates({ entries, remainders, scale: own }) {
      const v = entries.map((entry, j) => {
        const whole = real(entry) + real(remainders?.[j] ?? 0);
        return own && deviations[j] ? div(mul(whole, deviations[j]), real(own[j])) : whole;
      });
      return pairs.map(({ vector }) => toNumber(dot(vector, v)));
    },
  };
}

/** The regression of y on the leading components of x, whose columns must all vary. */
export function exactPcr({ x, y, weights, scale, components }: PcaProblem & { y: number[]; components: number }) {
  const cols = x[0].length;
  const { products } = exactMoments(exactDesign(x.map((row, k) => [...row, y[k]])), true, weights);
  const norms = products.map((row, j) => sqrt(row[j]));
  const units = norms.map((norm, j) => (scale && j < cols ? norm : ONE));
  const scaled = correlations(products, units);
  const kept = eigenpairs(submatrix(scaled, Array.from(x[0].keys()))).slice(0, components);
  const along = kept.map(({ value, vector }) => div(dot(vector, scaled[cols]), value));
  const exact = x[0].map((_, j) =>
    div(
      dot(
        along,
        kept.map(({ vector }) => vector[j]),
      ),
      units[j],
    ),
  );
  // As a quadratic form, a tight fit's residual sum does not feel the last digits of the eigenvectors.
  const residual = [...exact.map((w) => -w), ONE];
  return {
    residualSum: toNumber(dot(residual, times(products, residual))),
    /** As the accuracy contract measures it. */
    coefficientError(coefficients: ArrayLike<number>): number {
      const size = max(norms[cols], ...exact.map((w, j) => abs(mul(w, norms[j]))));
      return toNumber(div(max(...exact.map((w, j) => abs(mul(real(coefficients[j]) - w, norms[j])))), size));
    },
  };
}

/** Rows whose Gram matrix is the covariance. */
function rootOfCovariance({ x, weights = x.map(() => 1), center = true, scale = false }: PcaProblem): Matrix {
  const count = weights.filter(Boolean).length;
  const shares = Matrix.rowVector(weights).div(weights.reduce((sum, weight) => sum + weight));
  const data = new Matrix(x);
  // Taking a row off first leaves a constant column at exactly 0.
  if (center) data.subRowVector(x[0]).subRowVector(shares.mmul(data));
  data.mulColumnVector(shares.to1DArray().map((share) => Math.sqrt((share * count) / (count - 1))));
  return scale ? data.divRowVector(x[0].map((_, j) => Math.hypot(...data.getColumn(j)) || 1)) : data;
}

/** In float64 by ml-matrix's SVD, for matrices too large for `exactPca`. */
export function svdPca(problem: PcaProblem): PcaReference {
  const { x } = problem;
  const data = rootOfCovariance(problem);
  const { diagonal, rightSingularVectors } = new SingularValueDecomposition(data, { autoTranspose: true });
  const transposed = data.transpose();
  // With more columns than rows, one more component stands for all that lies outside the singular vectors.
  const outsides = diagonal.length < x[0].length ? [0] : [];
  return {
    variances: [...diagonal.map((value) => (value > 1e-13 * diagonal[0] ? value ** 2 : 0)), ...outsides],
    uncertainty: 1e-13,
    floors: [...diagonal, ...outsides].map(() => 0),
    residual(component, variance) {
      const v = Matrix.columnVector(component);
      return transposed.mmul(data.mmul(v)).sub(Matrix.mul(v, variance)).norm('frobenius');
    },
    coordinates({ entries }) {
      const along = Matrix.rowVector(entries).mmul(rightSingularVectors);
      const outside = Matrix.columnVector(entries).sub(rightSingularVectors.mmul(along.transpose()));
      return [...along.to1DArray(), ...outsides.map(() => outside.norm('frobenius'))];
    },
  };
}
