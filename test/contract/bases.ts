import { expect } from 'chai';
import { fitLinear, gaussian, polynomial } from 'gramian';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { asColumn, dot, linspace, range } from '../support/arrays.ts';
import { expectClose, expectNoFallback } from '../support/expect.ts';
import { checkedFit } from '../support/linear.ts';
import { curveProblem, evenGaussians, randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

function surfaceProblem(): LinearProblem {
  const random = new Random(1);
  const x = range(1001, () => range(3, () => random.uniform()));
  const centers = range(8, (corner) => range(3, (axis) => (corner >> axis) & 1));
  const y = x.map(([a, b, c]) => a * b - Math.cos(3 * c) + 0.1 * random.normal());
  return { x, y, basis: { kind: 'gaussian', centers, width: 0.5 } };
}

function timestampGaussians(): LinearProblem {
  const toTime = (value: number) => 1.7e12 + 86_400_000 * value;
  const { x, y } = curveProblem(1001, evenGaussians(7));
  const centers = asColumn(linspace(0, 1, 7).map(toTime));
  return { x: x.map((row) => row.map(toTime)), y, basis: { kind: 'gaussian', centers, width: 86_400_000 / 6 } };
}

const wellConditioned: Record<string, () => LinearProblem> = {
  'a cubic': () => curveProblem(1001, { kind: 'polynomial', degree: 3 }),
  'a weighted cubic': () => ({
    ...curveProblem(1001, { kind: 'polynomial', degree: 3 }),
    weights: randomWeights(1001),
  }),
  'a row of sigmoids': () => curveProblem(1001, { kind: 'sigmoid', centers: linspace(0.1, 0.9, 5), width: 0.05 }),
  'a row of sigmoids as steep as steps': () =>
    curveProblem(1001, { kind: 'sigmoid', centers: [0.3, 0.6], width: 1e-3 }),
  'a weighted row of Gaussians': () => ({ ...curveProblem(1001, evenGaussians(9, 0.7)), weights: randomWeights(1001) }),
  'a row of Gaussians without an intercept': () => ({ ...curveProblem(1001, evenGaussians(9)), intercept: false }),
  'a row of Gaussians over timestamps': timestampGaussians,
  'a grid of Gaussians of three inputs': surfaceProblem,
};

const demanding: Record<string, () => LinearProblem> = {
  'a polynomial of degree 9': () => curveProblem(2001, { kind: 'polynomial', degree: 9 }),
  'a polynomial of degree 20': () => curveProblem(501, { kind: 'polynomial', degree: 20 }),
  'a polynomial without an intercept': () => ({
    ...curveProblem(501, { kind: 'polynomial', degree: 6 }),
    intercept: false,
  }),
  'a polynomial with ridge on its powers': () => ({
    ...curveProblem(501, { kind: 'polynomial', degree: 9 }),
    alpha: 1e-4,
  }),
  'a Gaussian that only its far tail reaches': () =>
    curveProblem(501, { kind: 'gaussian', centers: [[0.25], [0.75], [3]], width: 0.2 }),
  'a sigmoid that is nearly 1 on every row': () =>
    curveProblem(501, { kind: 'sigmoid', centers: [-1.5, 0.5], width: 0.1 }),
};

export const basisCases: Case[] = [
  ...Object.entries(wellConditioned).map<Case>(([label, problem]) => ({
    name: `${label} needs no fallback`,
    run: async (context) => expectNoFallback(context, (await checkedFit(context, problem())).diagnostics),
  })),
  ...Object.entries(demanding).map<Case>(([label, problem]) => ({
    name: `${label} keeps every column and meets the contract`,
    async run(context) {
      const { diagnostics } = await checkedFit(context, problem());
      expect(diagnostics.dependentColumns).to.deep.equal([]);
    },
  })),
  {
    name: '32 Gaussians as wide as their spacing reach six digits in one pass',
    async run(context) {
      const { diagnostics } = await checkedFit(context, curveProblem(4001, evenGaussians(32)));
      expectNoFallback(context, diagnostics);
      expect(diagnostics).to.include({ passes: 1, rank: 32, covers: 'coefficients' });
    },
  },
  ...[2, 3, 8].map<Case>((spacings) => ({
    name: `32 Gaussians ${spacings} times as wide as their spacing give the right curve`,
    async run(context) {
      const problem = curveProblem(1001, evenGaussians(32, spacings));
      const model = await checkedFit(context, problem);
      // Between the rows too, where a wild fit would show. The noise of 0.1 averages down to well under 0.05.
      const grid = linspace(0.05, 0.95, 91);
      const curve = grid.map((value) => Math.sin(2 * Math.PI * value));
      expectClose(await model.predict(grid, context.options), curve, 0.06);
    },
  })),
  {
    name: 'a polynomial of degree 0 is the mean',
    async run({ options }) {
      const model = await fitLinear([1, 2, 3], [2, 4, 9], { ...options, basis: polynomial({ degree: 0 }) });
      expect(model.coefficients).to.have.lengthOf(0);
      expectClose(await model.predict([0, 10], options), [5, 5]);
    },
  },
  {
    name: 'a polynomial predicts outside the range it was fitted on',
    async run({ options }) {
      const cubic = (value: number) => 2 - value + 0.5 * value ** 3;
      const x = linspace(-1, 1, 33);
      const model = await fitLinear(x, x.map(cubic), { ...options, basis: polynomial({ degree: 3 }) });
      expectClose(await model.predict([-40, 3, 25], options), [-40, 3, 25].map(cubic), 1e-5);
    },
  },
  {
    name: 'Gaussians with a flat list of centres predict by the documented formula, near and far',
    async run({ options }) {
      const { x, y } = curveProblem(301, evenGaussians(5));
      const [centers, width] = [linspace(0, 1, 5), 0.2];
      const model = await fitLinear(x, y, { ...options, basis: gaussian({ centers, width }) });
      const grid = [...linspace(-1, 2, 31), -1e9, 1e30];
      const design = grid.map((value) =>
        centers.map((center) => Math.exp(-((value - center) ** 2) / (2 * width ** 2))),
      );
      const expected = design.map((row) => model.intercept + dot(row, model.coefficients));
      expectClose(await model.predict(grid, options), expected);
    },
  },
];
