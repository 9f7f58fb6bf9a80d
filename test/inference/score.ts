import { expect } from 'chai';
import { fitElasticNet, fitLinear, polynomial, type Score, score } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectDigits, expectError } from '../support/expect.ts';

const X = [0, 1, 2, 3];
const LINE = X.map((x) => 1 + 2 * x);
const measures = ({ count, r2, rmse, mae }: Score) => [count, r2, rmse, mae];

export const scoreCases: Case[] = [
  {
    name: 'a score is of any rows, with their weights, in memory or in a stream',
    async run({ options }) {
      // The errors are 1, −2 and 0, and y has a variance of 26/9, or 2.6875 with these weights.
      const [x, y, weights] = [
        [4, 5, 6],
        [10, 9, 13],
        [1, 2, 1],
      ];
      for (const basis of [undefined, polynomial({ degree: 2 })]) {
        const model = await fitLinear(X, LINE, { basis });
        expectDigits(measures(await score(model, x, y, options)), [3, 1 - 5 / 3 / (26 / 9), Math.sqrt(5 / 3), 1], 6);
        const weighted = [3, 1 - 2.25 / 2.6875, 1.5, 1.25];
        expectDigits(measures(await score(model, x, y, { ...options, weights })), weighted, 6);
        const batches = x.map((value, i) => ({ x: [value], y: [y[i]], weights: [weights[i]] }));
        expectDigits(measures(await score(model, batches.values(), options)), weighted, 6);
      }
    },
  },
  {
    name: 'a score is right however small its errors are next to those of the fit',
    async run({ options }) {
      // The fit is y = x, with residuals of ±2²⁰.
      const model = await fitLinear(
        [0, 0, 2 ** 30, 2 ** 30],
        [0, 0, 2 ** 30, 2 ** 30].map((y, k) => y + (-1) ** k * 2 ** 20),
      );
      const x = range(64, (k) => 2 ** 24 * k + 1);
      const { rmse, mae } = await score(
        model,
        x,
        x.map((y, k) => y + (-1) ** k * 2 ** -12),
        options,
      );
      expectDigits([rmse, mae], [2 ** -12, 2 ** -12], 6);
      expectDigits((await score(model, [0, 1], [0, 1], options)).rmse, 0, 6, 'rmse', 1);
    },
  },
  {
    name: 'the variance of y merges over the chunks of a stream, far from 0',
    backends: ['cpu'],
    async run() {
      const rows = 2 ** 17 + 2;
      const x = Float64Array.from({ length: rows }, (_, k) => 1e12 + k);
      const model = await fitLinear(X, X);
      const { r2 } = await score(model, () => [{ x, y: x.map((value) => value + 3e4) }]);
      expectDigits(r2, 1 - 9e8 / ((rows ** 2 - 1) / 12), 8);
    },
  },
  {
    name: 'any linear model has a score for each target, and a constant y has no R²',
    backends: ['cpu'],
    async run() {
      const both = await score(
        await fitLinear(
          X,
          X.map((x) => [x, 2 * x]),
        ),
        [1, 3],
        [
          [2, 4],
          [2, 8],
        ],
      );
      expect(both[0].r2).to.equal(null);
      expectDigits([both[0].rmse, both[1].rmse, both[1].r2], [1, 2, 0], 9, 'score', 1);
      const flat = await fitElasticNet(X, LINE, { alpha: 100 });
      expectDigits(measures(await score(flat, X, LINE)), [4, 0, Math.sqrt(5), 2], 9, 'score', 1);
    },
  },
  {
    name: 'a score refuses gaps and unseen levels, or leaves them out',
    backends: ['cpu'],
    async run() {
      const model = await fitLinear({ kind: [...'aabb'], y: [9, 11, 19, 21] }, { target: 'y' });
      const rows = { kind: ['a', 'z', 'b', 'b'], y: [12, 0, null, 18] };
      await expectError(() => score(model, rows, { missing: 'drop' }), 'UNSEEN_LEVEL', 'Row 1', "unknown: 'nan'");
      await expectError(() => score(model, rows, { unknown: 'nan' }), 'NON_FINITE', "missing: 'drop'");
      expectDigits(measures(await score(model, rows, { unknown: 'nan', missing: 'drop' })), [2, 5 / 9, 2, 2], 9);
      await expectError(() => score(model, [[1, 2]], [1]), 'SHAPE', '2 columns');
      await expectError(() => score(model, [{ kind: 'a', y: null }], { missing: 'drop' }), 'NO_ROWS');
    },
  },
];
