// Columns that are constant or dependent but for rounding, and dependences that Moments cannot decide.
import { expect } from 'chai';
import {
  accumulate,
  fitGroups,
  fitLinear,
  gaussian,
  join,
  mergeMoments,
  polynomial,
  solveLinear,
  summarize,
  upload,
} from 'gramian';
import { batchesOf, LONG } from '../inputs/stream-data.ts';
import { range, walsh } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import type { Case } from './case.ts';

/** A price of 1.99, worked out from totals. */
const prices = [1, 2, 3, 5, 7, 9, 11, 13].map((quantity) => Math.round(199 * quantity) / 100 / quantity);
const sales = [50, 48, 53, 47, 52, 49, 51, 55];

/** Row k of shard b, in which the year and the rate are constant. */
function shardRow(k: number, b: number): number[] {
  const x = (k % 1000) / 7;
  return [x, 2023 + b, 0.05 + 0.002 * b, x + b + walsh(k, 3)];
}

export const roundedRankCases: Case[] = [
  {
    name: 'a column that is constant but for rounding gets no coefficient, however its rows come',
    async run({ options }) {
      expect(new Set(prices).size).to.be.above(1);
      const resident = await upload(prices, options);
      const shards = await Promise.all(prices.map((price, k) => accumulate([price], [sales[k]], options)));
      const models = [
        await fitLinear(prices, sales, options),
        await fitLinear(prices, sales, { ...options, weights: prices.map(() => 3) }),
        await fitLinear(resident, sales, options),
        await fitLinear(prices, sales, { ...options, basis: join([{ columns: 0 }]) }),
        await fitLinear(
          batchesOf(LONG, 50_000, (k) => [prices[k % 8], sales[k % 8]]),
          options,
        ),
        (await fitGroups(prices, sales, { ...options, groupBy: prices.map(() => 0) })).get(0),
        solveLinear(mergeMoments(shards)),
      ];
      resident.dispose();
      for (const model of models) {
        expectDigits(termsOf(model), [50.625, 0], 6);
        expect(model.diagnostics.dependentColumns).to.deep.equal([0]);
      }
      for (const basis of [polynomial({ degree: 3 }), gaussian({ centers: [1, 2.3], width: 0.1 })]) {
        const curve = await fitLinear(prices, sales, { ...options, basis });
        expect(curve.diagnostics.rank).to.equal(0);
        expectDigits(await curve.predict([1.99, 2.3]), [50.625, 50.625], 6);
      }
    },
  },
  {
    name: 'an end that is a start plus a duration, rounded, depends on them, and other terms keep their errors',
    async run({ options }) {
      const x = range(256, (k) => {
        const [start, duration] = [1.7e12 + 1000.1 * (k >> 2), 30.7 * ((k >> 2) % 5)];
        return [start, duration, start + duration, walsh(k, 1)];
      });
      const y = x.map(([, duration, , other], k) => duration / 10 + 2 * other + walsh(k, 2));
      const model = await fitLinear(x, y, options);
      expect(model.diagnostics.rank).to.equal(3);
      expectClose(
        await model.predict(x),
        y.map((value, k) => value - walsh(k, 2)),
        1e-5,
      );
      expectDigits(summarize(model).terms[4].standardError, 1 / Math.sqrt(252), 6);
    },
  },
  {
    name: 'shards with constants of their own give the slope, and call the constants dependent',
    async run({ options, backend }) {
      const rows = backend === 'cpu' ? 2 ** 19 : 2 ** 12;
      const shards = [0, 1].map((b) =>
        accumulate(
          batchesOf(rows, rows, (k) => shardRow(k, b)),
          options,
        ),
      );
      const sorted = batchesOf(2 * rows, 50_000, (k) => shardRow(k % rows, Math.floor(k / rows)));
      for (const model of [solveLinear(mergeMoments(await Promise.all(shards))), await fitLinear(sorted, options)]) {
        expectDigits([model.coefficients[0], model.residualSumOfSquares], [1, 2 * rows], 6);
        expectClose(
          await model.predict([
            [7, 2023, 0.05],
            [7, 2024, 0.052],
          ]),
          [7, 8],
        );
        expect(model.diagnostics.dependentColumns).to.deep.equal([2]);
        expect(
          summarize(model)
            .terms.slice(1)
            .map((term) => term.standardError === null),
        ).to.deep.equal([false, true, true]);
        if (backend === 'cpu') expect(model.diagnostics.covers).to.equal('fitted values');
      }
    },
  },
  {
    name: 'a direction that Moments cannot resolve is not dropped where y depends on it',
    backends: ['cpu'],
    async run({ options }) {
      const shard = (b: number) =>
        accumulate(
          batchesOf(2 ** 19, 2 ** 19, (k) => [k % 1000, b, b + 1e-9 * b * b, b * b + walsh(k, 3)]),
          options,
        );
      const moments = mergeMoments(await Promise.all([0, 1, 2].map(shard)));
      await expectError(() => solveLinear(moments), 'ACCURACY', 'smaller tolerance');
    },
  },
];
