// The library carves small arrays out of shared buffers. One that escaped would take its neighbours along when a
// caller cloned or transferred it.
import { expect } from 'chai';
import {
  accumulate,
  fitLinear,
  fitPca,
  mergeMoments,
  pcaGradient,
  polynomial,
  solveLinear,
  solvePca,
  sumOfSquares,
} from 'gramian';
import { expectError } from '../support/expect.ts';
import { fitProblem } from '../support/linear.ts';
import { SOLVERS } from '../support/pca.ts';
import { curveProblem, evenGaussians, randomProblem, separatedRows } from '../support/problems.ts';
import type { Case, Context } from './case.ts';

/** Every typed array that can be reached from `value`, with the path to it. */
function arraysIn(value: unknown, path: string): [string, ArrayBufferView][] {
  if (ArrayBuffer.isView(value)) return [[path, value]];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => arraysIn(inner, `${path}.${key}`));
}

const results: Record<string, (options: Context['options']) => Promise<object>> = {
  async 'linear models and their predictions'(options) {
    const { x, y } = randomProblem(20, 3);
    const [single, several] = [await fitLinear(x, y, options), await fitLinear(x, x, options)];
    return {
      single,
      several,
      deficient: await fitProblem(randomProblem(3, 5), options),
      cubic: await fitProblem(curveProblem(20, { kind: 'polynomial', degree: 3 }), options),
      gaussians: await fitProblem(curveProblem(20, evenGaussians(3)), options),
      predictions: [await single.predict(x, options), await several.predict(x, options)],
    };
  },
  async 'PCA models and their scores'(options) {
    const x = separatedRows(20, 3);
    const models = await Promise.all(SOLVERS.map((solver) => fitPca(x, { ...options, solver, scale: true })));
    return {
      models,
      scores: await models[0].transform(x, options),
      rows: await models[0].inverseTransform(x, options),
    };
  },
  async 'Moments and what is solved from them'(options) {
    const { x, y } = curveProblem(20, { kind: 'identity' });
    const moments = await accumulate(x, y, { ...options, basis: polynomial({ degree: 2 }) });
    const merged = mergeMoments([moments, moments]);
    return {
      moments,
      merged,
      model: solveLinear(merged),
      pca: solvePca(await accumulate(separatedRows(20, 3), options)),
    };
  },
  async gradients(options) {
    const { x, y } = randomProblem(20, 3);
    return [await sumOfSquares(x, y, [1, 2, 3, 4], options), await pcaGradient(x, [1, 2, 3], options)];
  },
  async 'errors that carry a result'(options) {
    const { x, y } = randomProblem(30_011, 15, 1, 2);
    const coarse = await accumulate(x, y, { ...options, tolerance: 1e-2 });
    const hopeless = () => solveLinear(coarse, { tolerance: 1e-14 });
    const unfinished = () =>
      fitPca(randomProblem(60, 15).x, { ...options, solver: 'gradient', components: 1, maxIterations: 1 });
    return [await expectError(hopeless, 'ACCURACY'), await expectError(unfinished, 'NOT_CONVERGED')];
  },
};

export const ownershipCases: Case[] = Object.entries(results).map(([label, produce]) => ({
  name: `the arrays in ${label} fill their own buffers`,
  async run({ options }) {
    const arrays = arraysIn(await produce(options), 'result');
    expect(arrays).not.to.have.lengthOf(0);
    const views = arrays.filter(([, array]) => array.byteLength !== array.buffer.byteLength).map(([path]) => path);
    expect(views.join(', '), 'views into larger buffers').to.equal('');
  },
}));
