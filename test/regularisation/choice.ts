import { expect } from 'chai';
import {
  accumulate,
  fitElasticNetCV,
  fitRidgeCV,
  gaussian,
  polynomial,
  randomFourier,
  solveElasticNetCV,
  solveRidgeCV,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range, toRows } from '../support/arrays.ts';
import { expectClose, expectNoFallback } from '../support/expect.ts';
import { curveProblem, randomProblem, randomWeights } from '../support/problems.ts';
import { argumentsOf, checkedChoice, expectChoice, expectModel } from './checks.ts';
import { HARD_PROBLEMS } from './fits.ts';
import { ExactPenalised, rowsWhere } from './oracle.ts';

export const choiceCases: Case[] = [
  ...Object.entries(HARD_PROBLEMS).map<Case>(([name, make], index) => ({
    name: `cross-validation matches a refit of each fold with ${name}`,
    backends: index < 3 ? undefined : ['cpu'],
    async run({ options }) {
      await checkedChoice(make(), { ...options, alphas: 2, l1Ratio: 1 });
      await checkedChoice(make(), { ...options, alphas: 3 });
    },
  })),
  {
    name: 'a product of indicators that is always 0 does not lower the grid of alphas',
    backends: ['cpu'],
    async run() {
      const x = range(30, (row) => [50 + 3 * row, Number(row % 3 === 0), Number(row % 3 === 1)]);
      const y = x.map(([a, b], row) => Math.sqrt(a) + b + Math.sin(row * row));
      const choice = await checkedChoice(
        { x, y, basis: { kind: 'polynomial', degree: 2 } },
        { backend: 'cpu', alphas: 4 },
      );
      // An indicator's variance is 2/9, and the grid ends at a power of ten under a thousandth of that.
      expect(choice.alphas[3]).to.be.closeTo(1e-4, 1e-12);
    },
  },
  {
    name: "a lasso lists the folds whose rows break a tie of the others' columns",
    async run({ options }) {
      // Without the second fold, the two indicators sum to 1.
      const kind = range(30, (row) => (row >= 10 && row < 15 ? 'a' : 'bc'[row % 2]));
      const table = {
        kind,
        t: range(30, Math.sin),
        y: kind.map((level, row) => 5 * 'abc'.indexOf(level) + Math.cos(row)),
      };
      const settings = { ...options, target: 'y', folds: 3, alphas: [0.1], l1Ratio: [1, 0.5] };
      const tied = async (rows: typeof table) =>
        (await fitElasticNetCV(rows, settings)).curves.map(({ tiedFolds }) => tiedFolds);
      expect(await tied(table)).to.deep.equal([[1], []]);
      // Copies on every row score alike whichever is used.
      const copies = { t: table.y, copy: table.y, y: table.y.map((value, row) => value + table.t[row]) };
      expect(await tied(copies as never)).to.deep.equal([[], []]);
    },
  },
  {
    name: 'a score meets the tolerance where a float64 factor barely lets the fit meet it',
    backends: ['cpu'],
    async run() {
      const x = range(100, (row) => row / 99);
      const y = x.map((value, row) => Math.sin(6 * value) + Math.cos(row * row));
      const moments = await accumulate(x, y, { basis: randomFourier({ count: 70, width: 0.2 }), tolerance: 1e-13 });
      const alphas = range(16, (step) => 1e-7 / 2 ** step);
      const scores = (tolerance?: number) => solveRidgeCV(moments, { alphas, tolerance }).meanSquaredErrors;
      expectClose(scores(), scores(1e-12));
    },
  },
  {
    name: 'a column may decay to nothing within some folds',
    async run({ options }) {
      const x = range(60, (row) => [Math.exp(-9 * row), Math.sin(row)]);
      const y = x.map(([a, b], row) => 5 * a + b + 0.1 * Math.cos(row * row));
      const foldOf = range(60, (row) => Math.floor(row / 20));
      const choice = await fitElasticNetCV(x, y, { ...options, folds: 3, alphas: [0.01] });
      await expectChoice({ x, y }, foldOf, choice);
    },
  },
  {
    name: 'Gaussians that the rows hardly reach do not lower the grid of alphas',
    backends: ['cpu'],
    async run() {
      const x = range(40, (row) => row / 39);
      const { alphas } = await fitRidgeCV(x, x.map(Math.sin), { basis: gaussian({ centers: [0, 1, 3], width: 0.3 }) });
      // The first two have variances of about 0.13, and the last of 1e-21.
      expect([alphas[0], alphas[49]]).to.deep.equal([1e3, 1e-5]);
    },
  },
  {
    name: 'folds are runs of rows, the first of them longer, and all take one pass',
    async run(context) {
      const problem = randomProblem(23, 3);
      const choice = await fitElasticNetCV(...argumentsOf(problem, { ...context.options, alphas: 3 }));
      await expectChoice(
        problem,
        [5, 5, 5, 4, 4].flatMap((rows, fold) => range(rows, () => fold)),
        choice,
      );
      expect(choice.model.diagnostics.passes).to.equal(1);
      expectNoFallback(context, choice.model.diagnostics);
    },
  },
  {
    name: 'GCV takes the α with the least exact score, with weights and more columns than rows',
    async run({ options }) {
      const problem = { ...randomProblem(8, 10, 100, 0.3), weights: randomWeights(8) };
      const { alpha, alphas, meanSquaredErrors, model } = await fitRidgeCV(
        ...argumentsOf(problem, { ...options, alphas: 6 }),
      );
      const oracle = new ExactPenalised(problem);
      const scores = Array.from(alphas, (each) => oracle.gcv(each).gcv);
      expectClose(meanSquaredErrors, scores);
      expect(alpha).to.equal(alphas[scores.indexOf(Math.min(...scores))]);
      await expectModel(problem, model);
    },
  },
  {
    name: 'the one-standard-error rule takes the largest α that is about as good as the best',
    backends: ['cpu'],
    async run() {
      const { x, y } = randomProblem(60, 8, 1, 2);
      const best = await fitElasticNetCV(x, y, { l1Ratio: 1 });
      const folds = toRows(best.foldErrors);
      const means = folds.map((errors) => errors.reduce((sum, error) => sum + error) / 5);
      const at = means.indexOf(Math.min(...means));
      const standardError = Math.sqrt(folds[at].reduce((sum, error) => sum + (error - means[at]) ** 2, 0) / 4 / 5);
      expect(best.alpha).to.equal(best.alphas[at]);
      expectClose(best.standardErrors[at], standardError, 1e-12);
      const { alpha } = await fitElasticNetCV(x, y, { l1Ratio: 1, choose: 'oneStandardError' });
      expect(alpha).to.equal(best.alphas[means.findIndex((mean) => mean <= means[at] + standardError)]);
      expect(alpha).to.be.above(best.alpha);
    },
  },
  {
    name: 'a shuffle repeats with its seed, and spreads sorted rows over even folds',
    backends: ['cpu'],
    async run() {
      const x = range(200, (row) => row % 7);
      const y = range(200, (row) => Number(row >= 100));
      const errors = async (seed: number) =>
        (await fitRidgeCV(x, y, { alphas: [1e12], folds: 2, shuffle: true, seed })).foldErrors?.data ?? [];
      // Each fold has half zeros and half ones, which their mean misses by a half.
      expectClose(await errors(1), [0.25, 0.25]);
      const { x: rows, y: noisy } = randomProblem(50, 2);
      const [first, again, other] = await Promise.all(
        [1, 1, 2].map((seed) => fitRidgeCV(rows, noisy, { shuffle: true, seed })),
      );
      expect(again.foldErrors).to.deep.equal(first.foldErrors);
      expect(other.foldErrors).not.to.deep.equal(first.foldErrors);
    },
  },
  {
    name: "a stream's rows take turns among the folds",
    backends: ['cpu'],
    async run() {
      const problem = randomProblem(20, 2);
      async function* batches() {
        for (const start of [0, 7, 14])
          yield { x: problem.x.slice(start, start + 7), y: problem.y.slice(start, start + 7) };
      }
      await expectChoice(
        problem,
        range(20, (row) => row % 3),
        await fitRidgeCV(batches(), { folds: 3, alphas: 3 }),
      );
    },
  },
  {
    name: 'Moments that the caller holds serve as folds, though a polynomial has a range for each',
    backends: ['cpu'],
    async run() {
      const problem = curveProblem(30, { kind: 'polynomial', degree: 4 });
      problem.x.sort(([a], [b]) => a - b);
      const foldOf = range(30, (row) => Math.floor(row / 10));
      const parts = await Promise.all(
        range(3, (fold) => {
          const { x, y } = rowsWhere(problem, (row) => foldOf[row] === fold);
          return accumulate(x, y, { basis: polynomial({ degree: 4 }) });
        }),
      );
      await expectChoice(problem, foldOf, solveElasticNetCV(parts, { alphas: 3, l1Ratio: 1 }));
      await expectChoice(problem, foldOf, solveRidgeCV(parts, { alphas: 3 }));
    },
  },
];
