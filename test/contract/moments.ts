import { expect } from 'chai';
import { accumulate, type LinearModel, mergeMoments, polynomial, solveLinear, solvePca } from 'gramian';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { exactPca } from '../oracle/pca.ts';
import { asColumn, linspace } from '../support/arrays.ts';
import { expectError, expectNoFallback } from '../support/expect.ts';
import { expectLinearContract, toBasis } from '../support/linear.ts';
import { expectPcaContract } from '../support/pca.ts';
import { curveProblem, evenGaussians, randomProblem, randomWeights, separatedRows } from '../support/problems.ts';
import type { Case, Context } from './case.ts';

/** Accumulates the rows between each pair of neighbouring `bounds`. */
function accumulateShards({ x, y, weights, basis }: LinearProblem, bounds: number[], options: Context['options']) {
  const shards = bounds.slice(1).map((end, i) => {
    const shard = <T>(values: T[]) => values.slice(bounds[i], end);
    return accumulate(shard(x), shard(y), { ...options, basis: toBasis(basis), weights: weights && shard(weights) });
  });
  return Promise.all(shards);
}

function sortedCurve(degree: number): LinearProblem {
  const x = linspace(-3, 40, 600);
  const y = x.map((value, k) => Math.sin(value / 8) + 0.1 * Math.sin(k * k));
  return { x: asColumn(x), y, basis: { kind: 'polynomial', degree } };
}

const sharded: Record<string, () => LinearProblem> = {
  'plain shards': () => randomProblem(600, 7, 10),
  'weighted shards': () => ({ ...randomProblem(600, 7, 10), weights: randomWeights(600) }),
  'shards of timestamps': () => {
    const { x, y } = randomProblem(600, 2);
    return { x: x.map((row, k) => [1.7e12 + 1000 * k, ...row]), y };
  },
  'shards in a Gaussian basis': () => curveProblem(600, evenGaussians(8)),
  'polynomial shards over different ranges': () => sortedCurve(6),
};

export const momentsCases: Case[] = [
  ...Object.entries(sharded).map<Case>(([label, makeProblem]) => ({
    name: `${label} merge into the fit of all their rows, in any grouping`,
    async run(context) {
      const problem = makeProblem();
      const [a, single, b, c] = await accumulateShards(problem, [0, 150, 151, 420, 600], context.options);
      for (const merged of [mergeMoments([a, single, b, c]), mergeMoments([c, mergeMoments([single, b]), a])]) {
        expect(merged.count).to.equal(600);
        await expectLinearContract(context, problem, solveLinear<LinearModel>(merged));
      }
    },
  })),
  {
    name: 'shards of thousands of rows merge within the contract, though they lie a million deviations apart',
    backends: ['cpu'],
    async run(context) {
      const [{ x }, y] = [randomProblem(8000, 7), randomProblem(8000, 1).y];
      const near = x.map((row) => row.reduce((sum, value) => sum + value, 0));
      const problem = {
        x: x.map((row, k) => row.map((value) => value + (k < 4000 ? 0 : 1e6))),
        y: y.map((value, k) => value + near[k]),
      };
      const shards = await accumulateShards(problem, [0, 4000, 8000], context.options);
      await expectLinearContract(context, problem, solveLinear<LinearModel>(mergeMoments(shards)));
    },
  },
  {
    name: 'one pass serves every alpha, with and without an intercept',
    async run(context) {
      const problem = randomProblem(401, 6, 10);
      const moments = await accumulate(problem.x, problem.y, context.options);
      expectNoFallback(context, moments.diagnostics);
      for (const settings of [{}, { alpha: 0.5 }, { alpha: 1e4 }, { intercept: false }]) {
        await expectLinearContract(context, { ...problem, ...settings }, solveLinear<LinearModel>(moments, settings));
      }
    },
  },
  {
    name: 'merged Moments give the PCA of all their rows',
    async run({ options }) {
      const x = separatedRows(500, 6);
      const merged = mergeMoments([await accumulate(x.slice(0, 77), options), await accumulate(x.slice(77), options)]);
      for (const settings of [{}, { scale: true }, { center: false }]) {
        expectPcaContract(exactPca({ x, ...settings }), solvePca(merged, { ...settings, components: 4 }));
      }
    },
  },
  {
    name: 'Moments are plain data, which merging and solving leave unchanged',
    async run(context) {
      const problem = sortedCurve(3);
      const parts = await accumulateShards(problem, [0, 200, 600], context.options);
      const copies = structuredClone(parts);
      solveLinear(parts[1], { alpha: 1 });
      mergeMoments(parts);
      expect(parts).to.deep.equal(copies);
      await expectLinearContract(context, problem, solveLinear<LinearModel>(mergeMoments(copies)));
    },
  },
  {
    name: 'Moments of different columns or bases do not merge',
    async run({ options }) {
      const { x, y } = sortedCurve(3);
      const cubic = await accumulate(x, y, { ...options, basis: polynomial({ degree: 3 }) });
      const others = [
        await accumulate(x, y, { ...options, basis: polynomial({ degree: 2 }) }),
        await accumulate(x, y, { ...options, basis: toBasis(evenGaussians(3)) }),
        await accumulate(separatedRows(600, 3), y, options),
      ];
      for (const other of others) await expectError(() => mergeMoments([cubic, other]), 'INCOMPATIBLE_MOMENTS');

      const wider = await accumulate(x, y, { ...options, basis: toBasis(evenGaussians(3, 2)) });
      await expectError(() => mergeMoments([others[1], wider]), 'INCOMPATIBLE_MOMENTS');
    },
  },
  {
    name: 'a solve that its Moments cannot support fails, and hands them back',
    async run(context) {
      const problem = randomProblem(30_011, 15, 1, 2);
      const moments = await accumulate(problem.x, problem.y, { ...context.options, tolerance: 1e-2 });
      const error = await expectError(() => solveLinear(moments, { tolerance: 1e-14 }), 'ACCURACY');
      expect(error.moments).to.deep.equal(moments);
    },
  },
];
