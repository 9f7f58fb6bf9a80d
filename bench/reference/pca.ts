import { addScaled, columnMeans, type Dense, dot, rowOf, subtractFromRows } from '../linalg/dense.ts';
import { orthonormaliseRows, rayleighRitz } from '../linalg/eigen.ts';
import { gram, multiply, timesGram } from '../linalg/products.ts';
import { type PcaFit, type PcaProblem, toFloat64 } from '../problems/problem.ts';
import { Random } from '../problems/random.ts';

export interface PcaReference {
  variances: Float64Array;
  /** The covariance C of tall data. Wide data keeps X, centred and over √(n − 1), so that C = XᵀX. */
  operator: { covariance: Dense } | { root: Dense };
}

const SETTLED = 1e-13;
const MAX_ITERATIONS = 500;

function timesCovariance(vectors: Dense, operator: PcaReference['operator']): Dense {
  return 'root' in operator ? timesGram(vectors, operator.root) : multiply(vectors, operator.covariance);
}

/** Subspace iteration in float64, until the variances stop moving. */
export function pcaReference({ x, components }: PcaProblem): PcaReference {
  const data = toFloat64(x);
  const root = subtractFromRows(data, columnMeans(data), 1 / Math.sqrt(data.rows - 1));
  const operator = data.rows > data.cols ? { covariance: gram(root) } : { root };
  // About twice as many vectors as are wanted, in whole tiles.
  let image = new Random(0).normals(4 * Math.ceil(components / 2 + 2), data.cols);
  let previous: Float64Array = new Float64Array(components);
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const basis = orthonormaliseRows(orthonormaliseRows(image));
    image = timesCovariance(basis, operator);
    const variances = rayleighRitz(basis, image, components).values;
    if (variances.every((value, k) => Math.abs(value - previous[k]) < SETTLED * value)) return { variances, operator };
    previous = variances;
  }
  throw new Error(`The reference PCA did not settle in ${MAX_ITERATIONS} iterations.`);
}

/** The worst, over the components, of ‖Cv − λv‖ / λ₁ and of the variance's relative error. */
export function pcaError({ variances, operator }: PcaReference, { components, explainedVariance }: PcaFit): number {
  const images = timesCovariance(components, operator);
  const errors = variances.map((variance, k) => {
    const [vector, residual] = [rowOf(components, k), rowOf(images, k)];
    addScaled(residual, -explainedVariance[k], vector);
    const residualError = Math.sqrt(dot(residual, residual) / dot(vector, vector)) / variances[0];
    return Math.max(residualError, Math.abs(explainedVariance[k] - variance) / variance);
  });
  return Math.max(...errors);
}
