import { expect } from 'chai';
import {
  accumulate,
  elasticNetPath,
  fitElasticNet,
  fitLinear,
  fitRidgeCV,
  leverage,
  load,
  polynomial,
  ridgePath,
  save,
  solveElasticNet,
  solveElasticNetPath,
  solveLinear,
  solveRidgePath,
  summarize,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { ExactInference } from '../inference/oracle.ts';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { toNumber } from '../oracle/real.ts';
import { toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectNoFallback } from '../support/expect.ts';
import { termsOf, toBasis } from '../support/linear.ts';
import { curveProblem, evenGaussians, randomProblem, randomWeights } from '../support/problems.ts';
import { argumentsOf, checkedChoice, checkedNet, checkedPath, expectModel } from './checks.ts';
import { ExactPenalised } from './oracle.ts';

function withRows(problem: LinearProblem, change: (row: number[]) => number[]): LinearProblem {
  return { ...problem, x: problem.x.map(change) };
}

export const HARD_PROBLEMS: Record<string, () => LinearProblem> = {
  'weights and no intercept': () => ({ ...randomProblem(30, 4), weights: randomWeights(30), intercept: false }),
  'a condition of 1e7': () => randomProblem(30, 5, 1e7, 1e-4),
  'more columns than rows': () => randomProblem(7, 10),
  'a timestamp beside tiny units and a constant': () =>
    withRows(randomProblem(30, 3), ([a, b, c]) => [1.7e12 + 1e9 * a, 1e-6 * b, c, 5]),
  'a polynomial in calendar years': () =>
    withRows(curveProblem(30, { kind: 'polynomial', degree: 6 }), ([t]) => [1900 + 100 * t]),
  'overlapping Gaussians': () => curveProblem(30, evenGaussians(6, 2)),
};

export const fitCases: Case[] = [
  ...Object.entries(HARD_PROBLEMS).map<Case>(([name, make]) => ({
    name: `lasso, elastic-net and ridge fits meet the contract with ${name}`,
    async run({ options }) {
      const problem = make();
      await checkedNet(problem, { ...options, alpha: 1e-7, l1Ratio: 1 });
      await checkedPath(problem, { ...options, alphas: 3, l1Ratio: 0.5 });
      await checkedPath(problem, { ...options, alphas: 3 });
    },
  })),
  {
    name: 'a ridge with far more columns than rows is solved within their range',
    backends: ['cpu'],
    async run({ options }) {
      await checkedPath(randomProblem(5, 20), { ...options, alphas: 2 });
      await checkedChoice(randomProblem(5, 20), { ...options, alphas: 2 });
    },
  },
  {
    name: 'on orthogonal columns the elastic net shrinks each coefficient by itself, to exactly 0',
    async run(context) {
      const x = [
        [1, 1],
        [1, -1],
        [-1, 1],
        [-1, -1],
      ];
      const y = x.map(([a, b]) => 7 + 3 * a - 0.25 * b);
      const model = await fitElasticNet(x, y, context.options);
      expectClose(termsOf(model), [7, 2.5 / 1.5, 0]);
      expect(model.coefficients[1]).to.equal(0);
      expect([model.alpha, model.l1Ratio, model.diagnostics.rank]).to.deep.equal([1, 0.5, 1]);
      expect(model.diagnostics.dependentColumns).to.deep.equal([]);
      expectNoFallback(context, model.diagnostics);
    },
  },
  {
    name: 'a loose tolerance is met from f32 sums',
    backends: ['webgpu'],
    async run(context) {
      const { diagnostics } = await checkedNet(randomProblem(900, 16, 1, 1), {
        ...context.options,
        alpha: 0.3,
        l1Ratio: 1,
        tolerance: 1e-2,
      });
      expect(diagnostics.precision).to.equal('f32');
      expectNoFallback(context, diagnostics);
    },
  },
  {
    name: 'a lasso on copies of a column assures only its fitted values, and an elastic net shares equally',
    async run({ options }) {
      const problem = withRows(randomProblem(20, 2), ([a, b]) => [a, b, a]);
      const { diagnostics } = await checkedNet(problem, { ...options, alpha: 0.01, l1Ratio: 1 });
      expect([diagnostics.covers, diagnostics.dependentColumns]).to.deep.equal(['fitted values', [2]]);
      const net = await checkedNet(problem, { ...options, alpha: 0.01, l1Ratio: 0.5 });
      expect(net.diagnostics.covers).to.equal('coefficients');
    },
  },
  {
    name: "a polynomial's lasso has exact zeros among its powers",
    backends: ['cpu'],
    async run({ options }) {
      const model = await checkedNet(curveProblem(40, { kind: 'polynomial', degree: 9 }), {
        ...options,
        alpha: 1e-3,
        l1Ratio: 1,
      });
      expect(model.coefficients.filter((w) => w === 0)).to.have.length.within(4, 8);
    },
  },
  {
    name: 'an elastic net with no L1 part is a ridge, and with no penalty least squares',
    backends: ['cpu'],
    async run({ options }) {
      const problem = randomProblem(20, 3);
      await checkedNet(problem, { ...options, alpha: 0.3, l1Ratio: 0 });
      await checkedPath(problem, { ...options, alphas: [0.01, 0.3], l1Ratio: 0 });
      const plain = await fitElasticNet(problem.x, problem.y, { alpha: 0 });
      expectClose(termsOf(plain), termsOf(await fitLinear(problem.x, problem.y)), 1e-13);
      const years = HARD_PROBLEMS['a polynomial in calendar years']();
      const heavy = await checkedNet(years, { ...options, alpha: 1e40, l1Ratio: 0 });
      const exact = new ExactInference({ ...years, alpha: 1e40 * years.y.length });
      expectClose(await leverage(heavy, years.x, years.y), exact.leverage.map(toNumber));
      expect(load(save(heavy))).to.deep.equal(heavy);
    },
  },
  {
    name: 'several targets are fitted each by itself, and a ridge chooses by the mean of their errors',
    async run({ options }) {
      const { x, y, basis } = curveProblem(30, { kind: 'polynomial', degree: 3 });
      const columns = [y, x.map(([t], row) => 50 * t - y[row])];
      const both = y.map((value, row) => [value, columns[1][row]]);
      const settings = { ...options, basis: toBasis(basis) };
      const model = await fitElasticNet(x, both, { ...settings, alpha: 0.01, l1Ratio: 1 });
      const oracles = columns.map((column) => new ExactPenalised({ x, y: column, basis }));
      for (const [target, oracle] of oracles.entries()) {
        const { intercept, coefficients } = oracle.elasticNet(0.01, 1);
        expectClose(
          [model.intercept[target], ...toRows(model.coefficients)[target]],
          [intercept, ...coefficients].map(toNumber),
        );
      }
      expect(load(save(model))).to.deep.equal(model);
      const alphas = [1, 1e-4];
      const gcv = await fitRidgeCV(x, both, { ...settings, alphas });
      expectDigits(
        gcv.meanSquaredErrors,
        alphas.map((alpha) => (oracles[0].gcv(alpha).gcv + oracles[1].gcv(alpha).gcv) / 2),
        6,
      );
      const byFolds = { ...settings, alphas, folds: 2 };
      const [first, second] = await Promise.all(
        columns.map((column) => fitRidgeCV(x, column, { ...byFolds, backend: 'cpu' })),
      );
      const means = first.meanSquaredErrors.map((error, at) => (error + second.meanSquaredErrors[at]) / 2);
      expectDigits((await fitRidgeCV(x, both, byFolds)).meanSquaredErrors, means, 6);
    },
  },
  {
    name: 'powers that only seem to depend on each other are refused, and true copies are not',
    backends: ['cpu'],
    async run({ options }) {
      const years = withRows(curveProblem(40, { kind: 'polynomial', degree: 10 }), ([t]) => [1900 + 100 * t]);
      await expectError(() => checkedNet(years, { ...options, alpha: 1e-12, l1Ratio: 1 }), 'ACCURACY', 'centre');
      const threeLevels = withRows(curveProblem(30, { kind: 'polynomial', degree: 4 }), ([t]) => [
        Math.floor(3 * t) - 1,
      ]);
      const { diagnostics } = await checkedNet(threeLevels, { ...options, alpha: 1e-3, l1Ratio: 1 });
      expect(diagnostics.covers).to.equal('fitted values');
    },
  },
  {
    name: 'a multivariate polynomial is penalised as its written-out columns are',
    backends: ['cpu'],
    async run() {
      const { x, y } = randomProblem(30, 2);
      const model = await fitElasticNet(x, y, { basis: polynomial({ degree: 2 }), alpha: 0.01 });
      const exact = new ExactPenalised({ x: x.map(([a, b]) => [a, b, a * a, a * b, b * b]), y }).elasticNet(0.01, 0.5);
      expectClose(termsOf(model), [exact.intercept, ...exact.coefficients].map(toNumber), 1e-12);
    },
  },
  {
    name: 'a constant y, and constant columns, give zeros along every path',
    backends: ['cpu'],
    async run() {
      const { x, y } = randomProblem(8, 2);
      for (const pathOf of [ridgePath, elasticNetPath]) {
        for (const path of [
          await pathOf(
            x,
            y.map(() => 4),
          ),
          await pathOf(
            x.map(() => [1, 2]),
            [3, 5, 3, 5, 3, 5, 3, 5],
          ),
        ]) {
          expect(new Set(path.coefficients.data)).to.deep.equal(new Set([0]));
          expectClose(
            path.intercepts,
            Array.from(path.alphas, () => 4),
            1e-15,
          );
        }
      }
    },
  },
  {
    name: 'Moments that the caller holds give the same fits and paths',
    async run({ options }) {
      const problem = curveProblem(40, evenGaussians(4));
      const moments = await accumulate(...argumentsOf(problem, options));
      const before = structuredClone(moments);
      const [net, ridge] = [
        solveElasticNetPath(moments, { alphas: [0.001, 0.1] }),
        solveRidgePath(moments, { alphas: [2] }),
      ];
      const model = solveElasticNet(moments, { alpha: 0.001 });
      await expectModel(problem, model);
      expect([...net.alphas]).to.deep.equal([0.1, 0.001]);
      expectClose(toRows(net.coefficients)[1], model.coefficients);
      expectClose(ridge.coefficients.data, solveLinear(moments, { alpha: 2 }).coefficients);
      expect(moments).to.deep.equal(before);
    },
  },
  {
    name: 'a lasso keeps names, is saved whole, and claims no p-values',
    backends: ['cpu'],
    async run() {
      const { x, y } = randomProblem(20, 2);
      const table = x.map(([a, b], row) => ({ a, b, price: y[row] }));
      const model = await fitElasticNet(table, { target: 'price', alpha: 0.05, l1Ratio: 1 });
      expect(model.featureNames).to.deep.equal(['a', 'b']);
      expect((await ridgePath(table, { target: 'price' })).featureNames).to.deep.equal(['a', 'b']);
      expect(load(save(model))).to.deep.equal(model);
      expect(summarize(model).terms.map((term) => term.p)).to.deep.equal([null, null, null]);
    },
  },
];
