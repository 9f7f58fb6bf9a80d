import { solveBordered } from '../../linalg/cholesky.ts';
import { dot, type Matrix } from '../../linalg/dense.ts';
import type { LinearFit, LinearProblem } from '../../problems/problem.ts';
import type { Engine } from '../engines/engine.ts';
import { designOf } from './design.ts';
import { blockMoments } from './moments.ts';

export async function fitLinear(
  engine: Engine,
  { x, y, weights, basis, alpha = 0 }: LinearProblem,
): Promise<LinearFit> {
  const design = designOf(x, basis);
  const { mean, scatter } = await blockMoments(engine, { design, y, weights });
  for (let j = 0; j < design.size; j++) scatter.data[j * (scatter.cols + 1)] += alpha;
  const coefficients = solveBordered(scatter);
  return design.restore({ intercept: mean[design.size] - dot(coefficients, mean), coefficients });
}

/** A plain loop for every engine: copying x into a library costs more than one product with it. */
export function predict({ data, rows, cols }: Matrix, { intercept, coefficients }: LinearFit): Float64Array {
  const predictions = new Float64Array(rows);
  for (let i = 0; i < rows; i++) {
    predictions[i] = intercept + dot(coefficients, data, i * cols);
  }
  return predictions;
}
