import { expect } from 'chai';
import { bspline, fitLinear, join, polynomial, summarize, summarizeRobust, waldTest } from 'gramian';
import type { Case } from '../contract/case.ts';
import { toNumber } from '../oracle/real.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError } from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { ExactInference } from './oracle.ts';

const target = 'y';
/** Means of 10, 20 and 30, each with a variance of 1, on 3 degrees of freedom. */
const KINDS = { kind: [...'aabbcc'], y: [9, 11, 19, 21, 29, 31] };

export const waldCases: Case[] = [
  {
    name: "a summary's covariance has the intercept first",
    async run({ options }) {
      const { covariance } = summarize(await fitLinear(KINDS, { ...options, target }));
      expectClose(covariance?.data ?? [], [1, -1, -1, -1, 2, 1, -1, 1, 2]);
      const through = summarize(await fitLinear(KINDS, { ...options, target, intercept: false }));
      expectClose(through.covariance?.data ?? [], [1, 0, 0, 0, 1, 0, 0, 0, 1]);
      expect([through.centered, String(through).includes('R-squared (uncentred)')]).to.deep.equal([false, true]);
      expect(summarize(await fitLinear(KINDS, { ...options, target, alpha: 1 })).covariance).to.equal(null);
    },
  },
  {
    name: 'a Wald test takes terms, a whole column, or contrasts',
    async run({ options }) {
      const summary = summarize(await fitLinear(KINDS, { ...options, target, categories: { kind: [...'abcd'] } }));
      const whole = waldTest(summary, ['kind']);
      // With 2 degrees of freedom above, the tail of F is (1 + 2f/d)^(−d/2).
      expectDigits([whole.f, whole.df, whole.residualDf, whole.p], [100, 2, 3, (1 + 200 / 3) ** -1.5], 6);
      expectDigits(waldTest(summary, 'kind=c').f, 200, 6);
      expectDigits(waldTest(summary, [0, 1, -1, 0]).f, 50, 6);
      const repeated = waldTest(summary, [
        [0, 1, 0, 0],
        [0, 0, 1, 0],
        [0, 1, -1, 0],
      ]);
      expectDigits([repeated.f, repeated.df], [100, 2], 6);
      await expectError(() => waldTest(summary, ['kind=d']), 'UNSUPPORTED', '"kind=d"');
      await expectError(() => waldTest(summary, ['sort']), 'COLUMN', '"sort"', '"kind=b"');
      await expectError(() => waldTest(summary, [[1, 0]]), 'SHAPE', '4 terms');
      await expectError(() => waldTest(summary, [0, 0, 0, 0]), 'SHAPE');
      await expectError(() => waldTest({ ...summary } as never, ['kind']), 'SHAPE', 'no summary');
    },
  },
  {
    name: 'a column stands for every term that reads it, so its test compares the fits with and without it',
    backends: ['cpu'],
    async run() {
      const random = new Random(5);
      const rows = range(60, (k) => ({ t: k / 6, kind: 'abc'[k % 3], y: Math.sin(k / 6) + (k % 3) + random.normal() }));
      const [spline, square] = [{ columns: 't', basis: bspline({ count: 5 }) }, polynomial({ degree: 2 })];
      const pairs = [
        ['t', join([spline, { columns: 'kind' }]), join([{ columns: 'kind' }]), 5],
        ['kind', square, join([{ columns: 't', basis: square }]), 4],
      ] as const;
      for (const [name, basis, without, df] of pairs) {
        const [full, reduced] = [
          await fitLinear(rows, { target, basis }),
          await fitLinear(rows, { target, basis: without }),
        ];
        const summary = summarize(full);
        const gain = (Number(reduced.residualSumOfSquares) / Number(full.residualSumOfSquares) - 1) * summary.df;
        const found = waldTest(summary, [name]);
        expectDigits([found.f, found.df], [gain / df, df], 9);
      }
    },
  },
  {
    name: 'the powers of calendar years, whose covariance float64 cannot invert, are tested exactly',
    backends: ['cpu'],
    async run() {
      const random = new Random(7);
      const x = range(30, (k) => [1990 + k]);
      const y = x.map((_, k) => Math.sin(k / 9) + 0.1 * random.normal());
      const model = await fitLinear(x, y, { basis: polynomial({ degree: 4 }) });
      const [line, quartic] = [1, 4].map(
        (degree) => new ExactInference({ x, y, basis: { kind: 'polynomial', degree } }),
      );
      const f = ((toNumber(line.residualSum) / toNumber(quartic.residualSum) - 1) * 25) / 3;
      expectDigits(waldTest(summarize(model), ['x^2', 'x^3', 'x^4']).f, f, 6);
    },
  },
  {
    name: 'more terms than the clusters can test are refused',
    backends: ['cpu'],
    async run() {
      const rows = { ...KINDS, y: [9, 11, 18, 22, 26, 34] };
      const summary = await summarizeRobust(await fitLinear(rows, { target }), rows, { clusters: [0, 1, 0, 1, 0, 1] });
      expect(waldTest(summary, 'kind=c').residualDf).to.equal(1);
      await expectError(() => waldTest(summary, 'kind'), 'UNSUPPORTED', 'singular');
    },
  },
];
