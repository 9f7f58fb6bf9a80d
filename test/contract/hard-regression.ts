// Small inputs that break other libraries' least squares. `k` counts rows from 0.
import { expect } from 'chai';
import { fitLinear, polynomial, summarize } from 'gramian';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectWithin } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import type { Case } from './case.ts';

const times = range(10, (k) => 1.7e12 + 1000 * k);
const timestampForms = {
  numbers: times,
  Dates: times.map((time) => [new Date(time)]),
  'a BigInt64Array': BigInt64Array.from(times, BigInt),
};

const oneToFive = [1, 2, 3, 4, 5];

export const hardRegressionCases: Case[] = [
  ...Object.entries(timestampForms).map<Case>(([form, x]) => ({
    name: `timestamps given as ${form} keep their slope`,
    async run({ options }) {
      const y = range(10, (k) => 5 + 2 * k);
      expectDigits(termsOf(await fitLinear(x, y, options)), [-3399999995, 0.002], 6);
    },
  })),
  {
    name: 'a quadratic over a narrow range far from zero is recovered',
    async run({ options }) {
      const x = range(21, (k) => 4096 + (k - 10) / 64);
      const y = range(21, (k) => 1 + (k - 10) ** 2);
      const model = await fitLinear(x, y, { ...options, basis: polynomial({ degree: 2 }) });
      expectClose(await model.predict(x, options), y);
      expectDigits(model.coefficients[1], 4096, 6);
    },
  },
  {
    name: 'collinear columns share their coefficient',
    async run({ options }) {
      const x = oneToFive.map((value) => [value, value + 7]);
      const y = oneToFive.map((value) => 1 + 4 * value);
      const model = await fitLinear(x, y, options);
      expect(model.diagnostics.rank).to.equal(1);
      expectDigits(termsOf(model), [-13, 2, 2], 6);
    },
  },
  {
    name: 'a zero weight removes its row, degrees of freedom included',
    async run({ options }) {
      const weights = [1, 1, 1, 1, 1, 0];
      const model = await fitLinear([1, 2, 3, 4, 5, 6], [1, 3, 2, 5, 4, 1e6], { ...options, weights });
      expectDigits(termsOf(model), [0.6, 0.8], 6);
      const { terms, df } = summarize(model);
      expectDigits([terms[1].standardError, terms[1].p], [0.3464101615, 0.1040880387], 6);
      expect(df).to.equal(3);
    },
  },
  {
    name: 'more columns than rows give the minimum-norm answer',
    async run({ options }) {
      const x = { data: Float64Array.of(1, 0, 0, 0, 1, 0), rows: 2, cols: 3 };
      expectClose(termsOf(await fitLinear(x, [1, 3], options)), [2, -1, 1, 0]);
    },
  },
  {
    name: 'several targets are fitted at once',
    async run({ options }) {
      const y = oneToFive.map((value) => [1 + 2 * value, 3 - value]);
      const model = await fitLinear(oneToFive, y, options);
      expectDigits(model.intercept, [1, 3], 6);
      expectDigits(model.coefficients.data, [2, -1], 6);
      expect(model.coefficients).to.include({ rows: 2, cols: 1 });
    },
  },
  {
    name: 'one row gives its own y and no slope',
    async run({ options }) {
      const model = await fitLinear([[3, 4]], [7], options);
      expectWithin(termsOf(model), [7, 0, 0], 0);
      expect(model.r2).to.equal(1);
    },
  },
  {
    name: 'a constant y gives zero coefficients',
    async run({ options }) {
      const model = await fitLinear(oneToFive, [0.1, 0.1, 0.1, 0.1, 0.1], options);
      expectWithin(termsOf(model), [0.1, 0], 0);
      expect(model).to.include({ r2: 1, residualSumOfSquares: 0 });
    },
  },
  {
    name: 'no rows is an error',
    async run({ options }) {
      await expectError(() => fitLinear([], [], options), 'NO_ROWS');
      await expectError(() => fitLinear({ data: new Float64Array(0), rows: 0, cols: 2 }, [], options), 'NO_ROWS');
    },
  },
  {
    name: 'weights that are all zero are an error',
    async run({ options }) {
      await expectError(() => fitLinear([1, 2], [1, 2], { ...options, weights: [0, 0] }), 'NO_ROWS', 'weight');
    },
  },
  {
    name: 'a negative weight is named',
    async run({ options }) {
      const call = () => fitLinear([1, 2, 3], [1, 2, 4], { ...options, weights: [1, -1, 1] });
      expect(await expectError(call, 'NEGATIVE_WEIGHT', 'weights[1]')).to.include({ row: 1 });
    },
  },
  {
    name: 'lengths that differ are named',
    async run({ options }) {
      await expectError(() => fitLinear(oneToFive, [1, 2, 3], options), 'SHAPE', '5', '3');
      await expectError(() => fitLinear(oneToFive, oneToFive, { ...options, weights: [1, 1] }), 'SHAPE', 'weights');
    },
  },
];
