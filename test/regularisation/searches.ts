// Default grids reach the best α, wherever it lies.
import { expect } from 'chai';
import { accumulate, elasticNetPath, fitElasticNetCV, fitRidgeCV, solveElasticNetCV, solveRidgeCV } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range, walsh } from '../support/arrays.ts';
import { expectDigits } from '../support/expect.ts';
import { randomProblem } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import { checkedChoice, checkedPath } from './checks.ts';

const dated = {
  x: range(512, (k) => [1.7e12 + 864e5 * k, walsh(k, 3)]),
  y: range(512, (k) => k / 256 + 3 * walsh(k, 3) + 0.1 * walsh(k, 5)),
};

function drawn(seed: number, rows: number, cols: number, make: (z: number[]) => [x: number[], y: number]) {
  const made = new Random(seed).normalRows(rows, cols).map(make);
  return { x: made.map(([row]) => row), y: made.map(([, value]) => value) };
}

const HIDDEN = {
  'the difference of two close columns': drawn(1, 60, 3, ([a, b, e]) => [[a, a + 1e-5 * b], a + b + 0.1 * e]),
  'a small effect beside a huge one': drawn(2, 60, 3, ([a, b, e]) => [[a, b], 1e7 * a + b + 0.1 * e]),
  'a y in large units': drawn(3, 60, 3, ([a, b, e]) => [[a, b], 1e6 * (a + b + 0.1 * e)]),
  'a date among more columns than rows': drawn(4, 24, 31, ([e, ...z]) => [[1e9 * z[0], ...z.slice(1)], 5 * z[1] + e]),
  'no effect at all': drawn(5, 60, 4, ([e, ...z]) => [z.map((each) => z[0] + 0.1 * each), e]),
};

const least = ({ meanSquaredErrors }: { meanSquaredErrors: Float64Array }) => Math.min(...meanSquaredErrors);

export const searchCases: Case[] = [
  {
    name: 'a lasso finds a small column beside a date, from rows, a stream and Moments, and so does its path',
    async run({ options }) {
      const { x, y } = dated;
      const parts = [0, 256].map((at) => ({ x: x.slice(at, at + 256), y: y.slice(at, at + 256) }));
      async function* batches() {
        yield* parts;
      }
      const shards = await Promise.all(parts.map((part) => accumulate(part.x, part.y, options)));
      for (const { model } of [
        await fitElasticNetCV(x, y, { ...options, l1Ratio: 1 }),
        await fitElasticNetCV(batches(), { ...options, l1Ratio: 1, folds: 2, alphas: 10 }),
        solveElasticNetCV(shards, { l1Ratio: 1 }),
      ])
        expect(model.r2).to.be.above(0.99);
      const path = await elasticNetPath(x, y, { ...options, l1Ratio: 1 });
      expectDigits(path.coefficients.data.slice(-2), [1 / (256 * 864e5), 3], 1.3);
    },
  },
  ...Object.entries(HIDDEN).map<Case>(([name, { x, y }], index) => ({
    name: `default grids do as well as one of 36 decades, with ${name}`,
    backends: index === 0 ? undefined : ['cpu'],
    async run({ options }) {
      const alphas = range(73, (k) => 10 ** (24 - k / 2));
      const searches = [
        (more: object) => fitRidgeCV(x, y, more),
        (more: object) => fitRidgeCV(x, y, { ...more, folds: 3 }),
        (more: object) => fitElasticNetCV(x, y, { ...more, folds: 3 }),
      ];
      for (const search of searches) {
        const wide = await search({
          backend: 'cpu',
          alphas: alphas.filter((alpha) => x[0].length < 9 || alpha > 1e-5),
        });
        expect(least(await search(options))).to.be.below(1.002 * least(wide));
      }
    },
  })),
  {
    name: 'scores and residual sums have their own digits where the noise is 1e-9 of y',
    async run({ options }) {
      const problem = randomProblem(24, 2, 1, 1e-9);
      for (const l1Ratio of [undefined, 1].map((value) => value && { l1Ratio: value })) {
        await checkedChoice(problem, { ...options, ...l1Ratio, alphas: [1e-6, 1e-10] });
        await checkedPath(problem, { ...options, ...l1Ratio, alphas: [1e-6, 1e-10] });
      }
    },
  },
  {
    name: 'on a perfect fit, the grid ends where float64 Moments stop resolving the errors',
    backends: ['cpu'],
    async run() {
      const shards = await Promise.all(
        [0, 1].map((seed) => {
          const x = new Random(seed).normalRows(60_000, 8);
          return accumulate(
            x,
            x.map(([a, b]) => 2 * a - b),
          );
        }),
      );
      for (const { model } of [solveRidgeCV(shards), solveElasticNetCV(shards)])
        expectDigits(model.coefficients.slice(0, 2), [2, -1], 3);
    },
  },
  {
    name: 'an α of 0 is least squares, and has no GCV score where it interpolates',
    async run({ options }) {
      const problem = randomProblem(15, 3);
      await checkedPath(problem, { ...options, alphas: [0, 1] });
      await checkedPath(problem, { ...options, alphas: [0, 0.1], l1Ratio: 1 });
      await checkedChoice(problem, { ...options, alphas: [0, 1] });
      await checkedChoice(problem, { ...options, alphas: [0, 0.1], l1Ratio: 0.5 });
      const wide = randomProblem(4, 6);
      const { alpha, meanSquaredErrors } = await fitRidgeCV(wide.x, wide.y, { ...options, alphas: [0, 1] });
      expect([alpha, meanSquaredErrors[1]]).to.deep.equal([1, Number.POSITIVE_INFINITY]);
    },
  },
];
