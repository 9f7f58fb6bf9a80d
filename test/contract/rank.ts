import { expect } from 'chai';
import type { LinearProblem } from '../oracle/least-squares.ts';
import { asColumn, range } from '../support/arrays.ts';
import { expectClose } from '../support/expect.ts';
import { checkedFit, fitProblem } from '../support/linear.ts';
import { curveProblem, randomWeights } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

const ROWS = 301;

/** Row k is `row(a, b, k)`. As a and b are integers, sums of them are exactly dependent. */
function fromRows(row: (a: number, b: number, k: number) => number[]): LinearProblem {
  const random = new Random(1);
  const x = range(ROWS, (k) => row(random.integer(1000), random.integer(1000), k));
  return { x, y: random.linearTarget(x, 50) };
}

const dummies = (k: number) => range(3, (level) => Number(k % 3 === level));

/** `among` holds the columns that may be named, since any one of a dependent set would do. */
const deficient: Record<string, { problem(): LinearProblem; rank: number; among: number[] }> = {
  'a duplicate column': { problem: () => fromRows((a, b) => [a, b, a]), rank: 2, among: [0, 2] },
  'a duplicate in other units': { problem: () => fromRows((a, b) => [a, b, 1024 * a]), rank: 2, among: [0, 2] },
  'a constant column': { problem: () => fromRows((a, b) => [a, 0.1, b]), rank: 2, among: [1] },
  'nothing but constant columns': { problem: () => fromRows(() => [0.1, 0]), rank: 0, among: [0, 1] },
  'a sum of two columns': { problem: () => fromRows((a, b) => [a, b, a + b]), rank: 2, among: [0, 1, 2] },
  'the dummy trap': { problem: () => fromRows((a, _, k) => [a, ...dummies(k)]), rank: 3, among: [1, 2, 3] },
  'the dummy trap with weights': {
    problem: () => ({ ...fromRows((a, _, k) => [a, ...dummies(k)]), weights: randomWeights(ROWS) }),
    rank: 3,
    among: [1, 2, 3],
  },
  'a zero column beside a constant, with no intercept': {
    problem: () => ({ ...fromRows((a) => [a, 0, 3]), intercept: false }),
    rank: 2,
    among: [1],
  },
  'a column that varies only where the weight is zero': {
    problem: () => ({ ...fromRows((a, _, k) => [a, k % 2]), weights: range(ROWS, (k) => k % 2) }),
    rank: 1,
    among: [1],
  },
  'fewer rows than columns': {
    problem: () => ({ x: new Random(2).normalRows(6, 15), y: [3, 1, 4, 1, 5, 9] }),
    rank: 5,
    among: range(15, (j) => j),
  },
  'a quintic through three distinct points': {
    problem: () => ({
      x: asColumn(range(30, (k) => 1 + (k % 3))),
      y: range(30, Math.sin),
      basis: { kind: 'polynomial', degree: 5 },
    }),
    rank: 2,
    among: range(5, (j) => j),
  },
};

export const rankCases: Case[] = [
  ...Object.entries(deficient).map<Case>(([label, { problem, rank, among }]) => ({
    name: `${label} gives the minimum-norm answer and names what is dependent`,
    async run(context) {
      const { diagnostics, coefficients } = await checkedFit(context, problem());
      expect(diagnostics).to.include({ rank, covers: 'coefficients' });
      expect(diagnostics.dependentColumns).to.have.lengthOf(coefficients.length - rank);
      expect(among).to.include.members(diagnostics.dependentColumns);
    },
  })),
  {
    name: 'ridge has one answer on duplicate columns, however small alpha is',
    async run(context) {
      for (const alpha of [1e3, 1e-3]) await checkedFit(context, { ...fromRows((a, b) => [a, b, a]), alpha });
    },
  },
  {
    name: "a column's units change neither the rank nor the fitted values",
    async run(context) {
      const problem = fromRows((a, b, k) => [a, b, a + b, k % 5]);
      const expected = await (await checkedFit(context, problem)).predict(problem.x, context.options);
      for (const units of [
        [1e-12, 1, 1, 1e12],
        [1, 1e30, 1e-30, 1e-7],
        [0.3048, 2.54, 1609.344, 1],
      ]) {
        const x = problem.x.map((row) => row.map((value, j) => value * units[j]));
        const model = await checkedFit(context, { ...problem, x });
        expect(model.diagnostics.rank).to.equal(3);
        expectClose(await model.predict(x, context.options), expected);
      }
    },
  },
  {
    name: 'a basis function that only float64 makes flat is dropped, and the coefficients are not vouched for',
    async run(context) {
      const sigmoids = (...centers: number[]) => curveProblem(101, { kind: 'sigmoid', centers, width: 0.1 });
      const rest = await checkedFit(context, sigmoids(0.3, 0.7));
      const problem = sigmoids(-5, 0.3, 0.7);
      const model = await fitProblem(problem, context.options);
      expect(model.diagnostics).to.deep.include({ covers: 'fitted values', dependentColumns: [0] });
      expectClose(await model.predict(problem.x), await rest.predict(problem.x));
      expect((await checkedFit(context, { ...problem, alpha: 1e-3 })).diagnostics.covers).to.equal('coefficients');
    },
  },
  {
    name: 'columns that differ by 1e-10 are kept at any tolerance',
    async run(context) {
      const problem = fromRows((a, b) => [a, a + 1e-10 * b]);
      expect((await checkedFit(context, problem, 1e-2)).diagnostics.rank).to.equal(2);
    },
  },
];
