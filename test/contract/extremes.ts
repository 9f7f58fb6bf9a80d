// Values at the edges of what float64 and fixed point can hold.
import { expect } from 'chai';
import { fitLinear, sigmoid } from 'gramian';
import { linspace, range } from '../support/arrays.ts';
import { expectError } from '../support/expect.ts';
import { checkedFit } from '../support/linear.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

export const extremeCases: Case[] = [
  {
    name: 'a constant y stays constant under weights and a basis',
    async run({ options }) {
      const basis = sigmoid({ centers: linspace(0, 1, 6), width: 0.3 });
      const [x, y, weights] = [(k: number) => k / 200, () => 0.7, (k: number) => 1 + (k % 3)].map((make) =>
        range(200, make),
      );
      const model = await fitLinear(x, y, { ...options, basis, weights });
      expect([model.r2, model.intercept, model.residualSumOfSquares]).to.deep.equal([1, 0.7, 0]);
      expect(model.coefficients.every((value) => value === 0)).to.equal(true);
    },
  },
  {
    name: 'an exact dependence between columns of very different size is not taken for noise',
    async run(context) {
      const random = new Random(1);
      const x = range(50, () => [random.integer(2 ** 44), random.integer(8)]).map(([a, b]) => [a, b, a + b]);
      await checkedFit(context, { x, y: x.map(([, b]) => b + random.normal()) });
    },
  },
  {
    name: 'sums that overflow or underflow are refused',
    async run({ options }) {
      const weights = [1e150, 1e150, 1e150];
      await expectError(
        () => fitLinear([1, 2, 3], [1e100, 2e100, 4e100], { ...options, weights }),
        'OUT_OF_RANGE',
        'weights',
      );
      await expectError(
        () => fitLinear([1e-200, 1e-200], [1, 1], { ...options, intercept: false }),
        'OUT_OF_RANGE',
        'Column 0',
      );
      await expectError(() => fitLinear([1e200, 2e200, 4e200], [1, 2, 3], options), 'OUT_OF_RANGE', 'Column 0 of x');
    },
  },
  {
    name: 'weights that decay by forty orders still fit a column that only the oldest rows move',
    async run(context) {
      const x = range(2000, (k) => [k % 7, k < 100 ? 0.2 : 0.7]);
      await checkedFit(context, {
        x,
        y: range(2000, Math.sin),
        weights: range(2000, (k) => Math.exp((k - 1999) / 20)),
      });
    },
  },
  {
    name: 'a column that only rows of vanishing weight move is refused in terms of the weights',
    async run({ options }) {
      const x = range(2000, (k) => [k % 7, Number(k < 100)]);
      const weights = range(2000, (k) => Math.exp((-700 * (1999 - k)) / 2000));
      await expectError(
        () => fitLinear(x, range(2000, Math.sin), { ...options, weights }),
        'OUT_OF_RANGE',
        'negligible weights',
      );
    },
  },
];
