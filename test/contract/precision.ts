// The library picks a precision from a sample of the rows. These inputs try to make it pick too little.
import { expect } from 'chai';
import { ExactLeastSquares, type LinearProblem } from '../oracle/least-squares.ts';
import { toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';
import { expectDigits, expectNoFallback } from '../support/expect.ts';
import { checkedFit, fitProblem, termsOf } from '../support/linear.ts';
import { checkedPca } from '../support/pca.ts';
import { curveProblem, evenGaussians, randomProblem, randomWeights, separatedRows } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

const ROWS = 20_011;

/** Row k is `row(k, noise)`, and y depends on every column. */
function fromRows(row: (k: number, noise: () => number) => number[]): LinearProblem {
  const random = new Random(1);
  const x = range(ROWS, (k) => row(k, () => random.normal()));
  return { x, y: random.linearTarget(x, 0.5) };
}

// One row short of the end, where neither an even sample nor a look at the last row finds it.
const LATE = ROWS - 2;

const misleading: Record<string, () => LinearProblem> = {
  'sorted data': () => fromRows((k, noise) => [1e6 + k, k ** 2 / ROWS, noise()]),
  'sorted data that grows by eight orders': () => fromRows((k, noise) => [10 ** ((8 * k) / ROWS), noise()]),
  'a late outlier in one column': () => fromRows((k, noise) => [k === LATE ? 1e9 : noise(), noise()]),
  'a late outlier in every column': () => fromRows((k, noise) => range(3, () => (k === LATE ? 1e7 : noise()))),
  'an outlier in the first row': () => fromRows((k, noise) => [k === 0 ? 1e12 : noise(), noise()]),
  'a column that is constant until the last rows': () => fromRows((k, noise) => [k < LATE ? 0.1 : 0.2, noise()]),
  'a column that is zero until a tiny last value': () => fromRows((k, noise) => [k === LATE ? 1e-50 : 0, noise()]),
  'columns that are equal until the last rows': () =>
    fromRows((k, noise) => {
      const shared = noise();
      return [shared, k < LATE ? shared : shared + 0.01];
    }),
  'a jump of the mean halfway': () => fromRows((k, noise) => range(2, () => noise() + (2 * k < ROWS ? 0 : 1e5))),
  'a few repeated values, whose roundings add up': () => fromRows((k) => [0.1 * (k % 2), 1 / 3 + 0.7 * (k % 3)]),
  'a late weight that outweighs the rest': () => ({
    ...fromRows((_, noise) => [noise(), noise()]),
    weights: range(ROWS, (k) => (k === LATE ? 1e12 : 1)),
  }),
};

const magnitudes = {
  'all of 1e100': { columns: [1e100, 1e100, 1e100], target: 1e100 },
  'all of 1e-100': { columns: [1e-100, 1e-100, 1e-100], target: 1e-100 },
  'from 1e-100 to 1e100 side by side': { columns: [1e-100, 1, 1e100], target: 1 },
  'of 1e-100 under a target of 1e100': { columns: [1e-100, 1e-100, 1e-100], target: 1e100 },
};

export const precisionCases: Case[] = [
  ...Object.entries(misleading).map<Case>(([label, problem]) => ({
    name: `${label} meets a loose and the default tolerance`,
    async run(context) {
      for (const tolerance of [1e-3, undefined]) {
        const { diagnostics } = await checkedFit(context, problem(), tolerance);
        expect(diagnostics.dependentColumns).to.deep.equal([]);
      }
    },
  })),
  ...Object.entries(magnitudes).map<Case>(([label, { columns, target }]) => ({
    name: `columns ${label} need no fallback`,
    async run(context) {
      const { x, y } = randomProblem(301, 3, 2, 0.5);
      const scaled = x.map((row) => row.map((value, j) => value * columns[j]));
      const model = await checkedFit(context, { x: scaled, y: y.map((value) => value * target) });
      expectNoFallback(context, model.diagnostics);
      expect((await checkedPca(context, { x: scaled })).components.rows).to.equal(3);
    },
  })),
  {
    name: 'a design of condition 1e3 reaches six digits in one pass',
    async run(context) {
      const { diagnostics } = await checkedFit(context, randomProblem(4001, 32, 1e3));
      expectNoFallback(context, diagnostics);
      expect(diagnostics).to.include({ passes: 1, covers: 'coefficients' });
    },
  },
  ...[1e5, 1e8].map<Case>((condition) => ({
    name: `a design of condition ${condition.toExponential()} has accurate coefficients, and reports its condition`,
    async run(context) {
      const problem = randomProblem(1001, 8, condition);
      const { diagnostics } = await checkedFit(context, problem);
      expect(diagnostics).to.include({ rank: 8, covers: 'coefficients' });
      expect(diagnostics.condition / new ExactLeastSquares(problem).condition()).to.be.within(0.1, 10);
    },
  })),
  {
    name: 'a design of condition 1e11 has accurate fitted values, and says that is all',
    async run(context) {
      const { diagnostics } = await checkedFit(context, randomProblem(1001, 8, 1e11));
      expect(diagnostics).to.include({ rank: 8, covers: 'fitted values' });
    },
  },
  {
    name: 'the residual sum survives noise of 0.01%, and none',
    async run(context) {
      for (const noise of [1e-4, 0]) await checkedFit(context, randomProblem(ROWS, 4, 1, noise));
    },
  },
  {
    name: 'a tolerance of 1e-12 is met',
    async run(context) {
      await checkedFit(context, randomProblem(ROWS, 6, 1e3), 1e-12);
      await checkedFit(context, curveProblem(1001, evenGaussians(12)), 1e-12);
      await checkedFit(context, curveProblem(1001, { kind: 'polynomial', degree: 7 }), 1e-12);
      await checkedPca(context, { x: separatedRows(1001, 8) }, { tolerance: 1e-12 });
    },
  },
  {
    name: 'an easy, large fit at a loose tolerance takes the cheapest precision',
    async run(context) {
      const { diagnostics } = await checkedFit(context, randomProblem(30_011, 15, 1, 2), 1e-3);
      expectNoFallback(context, diagnostics);
      expect(diagnostics).to.include({ precision: 'f32', passes: 1 });
    },
  },
  {
    name: 'a tall fit that float64 cannot resolve takes one preconditioned pass',
    backends: ['cpu'],
    async run(context) {
      const trap = fromRows((k, noise) => [...range(10, noise), ...range(3, (level) => Number(k % 3 === level))]);
      for (const [problem, rank] of [
        [{ ...randomProblem(ROWS, 13, 1e6), weights: randomWeights(ROWS) }, 13],
        [trap, 12],
      ] as const) {
        const { diagnostics } = await checkedFit(context, problem);
        expect(diagnostics).to.include({ precision: 'preconditioned', passes: 2, rank, covers: 'coefficients' });
      }
    },
  },
  {
    name: 'a dummy trap beside a column of tiny units keeps its coefficients, though that takes a higher rung',
    backends: ['cpu'],
    async run(context) {
      const trap = fromRows((k, noise) => [
        1e-7 * noise(),
        ...range(9, noise),
        ...range(3, (level) => Number(k % 3 === level)),
      ]);
      expect((await checkedFit(context, trap)).diagnostics).to.include({ rank: 12, covers: 'coefficients' });
    },
  },
  {
    name: 'pixels are summed exactly as bytes, unless a late value is not one',
    backends: ['cpu'],
    async run(context) {
      const random = new Random(1);
      const x = range(3001, () => range(40, (j) => (j ? random.integer(6 * j) : 77) / 255));
      expect((await checkedPca(context, { x }, { tolerance: 1e-12 })).diagnostics.precision).to.equal('i8');
      x[2999][5] = 0.123;
      expect((await checkedPca(context, { x })).diagnostics.precision).not.to.equal('i8');
    },
  },
  {
    name: 'work that WebGPU hands to the CPU is reported',
    backends: ['webgpu'],
    async run(context) {
      const { diagnostics } = await checkedFit(context, randomProblem(501, 4, 1e8), 1e-12);
      expect(diagnostics.fallback).to.be.a('string').and.not.equal('');
    },
  },
  {
    name: 'a small job has 13 digits in every coefficient without being asked',
    backends: ['cpu'],
    async run() {
      const problem = randomProblem(200, 6, 1e5);
      const { intercept, coefficients } = new ExactLeastSquares(problem).solve();
      for (const backend of ['auto', 'cpu'] as const) {
        expectDigits(termsOf(await fitProblem(problem, { backend })), [intercept, ...coefficients].map(toNumber), 13);
      }
    },
  },
];
