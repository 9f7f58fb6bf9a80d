import { expect } from 'chai';
import { fitLinear, gaussian, load, predictIntervals, save } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectDigits, expectError } from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { ExactInference } from './oracle.ts';

const [X, Y] = [
  [1, 2, 3, 4, 5],
  [1, 3, 2, 5, 4],
];
/** The 97.5% point of t on 3 degrees of freedom. */
const T = 3.182446305284263;

export const intervalCases: Case[] = [
  {
    name: "a line's intervals are the textbook ones, near its data and far from them",
    async run({ options }) {
      const model = await fitLinear(
        X,
        Y.map((value) => [value, -2 * value]),
        options,
      );
      const [points, weights] = [
        [3, 6, 1e9],
        [1, 4, 1],
      ];
      const { confidence, prediction } = await predictIntervals(model, points, { ...options, weights });
      const upper = (noise: number) =>
        points.map((x, i) => 0.6 + 0.8 * x + T * Math.sqrt(1.2 * (noise / weights[i] + 1 / 5 + (x - 3) ** 2 / 10)));
      expectDigits(
        confidence.upper.data.filter((_, at) => at % 2 === 0),
        upper(0),
        6,
      );
      expectDigits(
        prediction.lower.data.filter((_, at) => at % 2 === 1),
        upper(1).map((end) => -2 * end),
        6,
      );
    },
  },
  {
    name: 'a point that breaks a relation of the fitted columns has an infinite interval',
    async run({ options }) {
      const random = new Random(3);
      const x = range(20, () => [random.integer(50), random.integer(50)]);
      const y = random.linearTarget(x);
      const extend = ([a, b]: number[]) => [a, b, a + 3 * b + 5, 1.7e12];
      const model = await fitLinear(x.map(extend), y, options);
      const points = [
        [7.5, 100],
        [-1e6, 3],
      ];
      const broken = [
        [1, 1, 9.001, 1.7e12],
        [1, 1, 9, 1.7e12 + 1],
      ];
      const { standardError, prediction } = await predictIntervals(model, [...points.map(extend), ...broken], options);
      expectDigits(standardError.slice(0, 2), new ExactInference({ x, y }).errorsOfMean(points), 6);
      expect([...prediction.lower.slice(2)]).to.deep.equal([-Infinity, -Infinity]);
    },
  },
  {
    name: 'a large fit that covers only its fitted values has intervals as accurate as those',
    backends: ['cpu'],
    async run() {
      const random = new Random(5);
      const x = range(12_000, () => random.uniform());
      const y = x.map((value) => Math.sin(7 * value) + 0.3 * random.normal());
      const model = await fitLinear(x, y, { basis: gaussian({ count: 32, width: 3 / 31 }) });
      expect(model.inference.inverseError).to.be.above(2e-6);
      // On any design, the fitted rows' leverages sum to the number of parameters.
      const { standardError } = await predictIntervals(model, x);
      const parameters = model.diagnostics.rank + 1;
      const noise = Number(model.residualSumOfSquares) / (x.length - parameters);
      expectDigits([standardError.reduce((sum, error) => sum + error ** 2, 0) / noise], [parameters], 5);
      await expectError(() => predictIntervals(model, [0.5], { tolerance: 1e-10 }), 'ACCURACY', 'standard errors');
    },
  },
  {
    name: 'a saved model gives the same intervals',
    backends: ['cpu'],
    async run() {
      const model = await fitLinear(
        X.map((value) => [value, 2 * value]),
        Y,
      );
      const loaded = load(save(model)) as typeof model;
      expect(
        await predictIntervals(loaded, [
          [6, 12],
          [6, 1],
        ]),
      ).to.deep.equal(
        await predictIntervals(model, [
          [6, 12],
          [6, 1],
        ]),
      );
    },
  },
  {
    name: 'predictIntervals takes no rows, and refuses bad ones and fits that have no intervals',
    backends: ['cpu'],
    async run() {
      const model = await fitLinear(X, Y);
      expect((await predictIntervals(model, [])).mean).to.have.lengthOf(0);
      await expectError(() => predictIntervals(model, [1, Number.NaN]), 'NON_FINITE', 'x[1]');
      await expectError(() => predictIntervals(model, [[1, 2]]), 'SHAPE', 'columns');
      await expectError(() => predictIntervals(model, [1, 2], { weights: [1] }), 'SHAPE', 'weights');
      await expectError(() => predictIntervals(model, [1], { weights: [-1] }), 'NEGATIVE_WEIGHT');
      await expectError(
        async () => predictIntervals(await fitLinear(X, Y, { alpha: 1 }), [1]),
        'UNSUPPORTED',
        'penalised',
      );
      await expectError(async () => predictIntervals(await fitLinear([1, 2], [1, 3]), [1]), 'UNSUPPORTED', 'more rows');
    },
  },
];
