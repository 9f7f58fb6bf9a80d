// The residual sum of squares is right relative to itself, or null with a reason.
import { expect } from 'chai';
import {
  accumulate,
  fitElasticNetCV,
  fitGroups,
  fitLinear,
  fitRidgeCV,
  type LinearModel,
  load,
  polynomial,
  predictIntervals,
  save,
  solveLinear,
  summarize,
  summarizeRobust,
  sumOfSquares,
} from 'gramian';
import { batchesOf, LONG } from '../inputs/stream-data.ts';
import { range, walsh } from '../support/arrays.ts';
import { expectDigits, expectError } from '../support/expect.ts';
import type { Case } from './case.ts';

/** Two clocks in milliseconds, 5 apart either way. The gap is orthogonal to k, so it is the residual. */
function clocks(rows: number) {
  const x = Float64Array.from({ length: rows }, (_, k) => 1.7e12 + 2500 * k);
  return { x, y: x.map((value, k) => value + 5 * walsh(k, 3)) };
}

export const residualSumCases: Case[] = [
  {
    name: 'a tight fit of many rows has its sum, and standard errors to match',
    async run({ options, backend }) {
      // Software adapters are slow, and a part of the rows still cancels 12 digits.
      const rows = backend === 'cpu' ? 2 ** 20 : 2 ** 13;
      const { x, y } = clocks(rows);
      const model = await fitLinear(x, y, options);
      expectDigits(model.residualSumOfSquares, 25 * rows, 6);
      const ofSlope = 5 / 2500 / Math.sqrt(((rows * rows - 1) / 12) * (rows - 2));
      expectDigits(summarize(model).terms[1].standardError, ofSlope, 6);
      const { prediction } = await predictIntervals(model, [x[rows / 2]], options);
      expectDigits(prediction.upper[0] - prediction.lower[0], 2 * 1.96 * 5, 3);
      expectDigits(
        (await summarizeRobust(model, x, y, { ...options, errors: 'HC1' })).terms[1].standardError,
        ofSlope,
        6,
      );
      expectDigits((await sumOfSquares(x, y, [0, 1], options)).error, 12.5 * rows, 6);
    },
  },
  {
    name: 'so it has from a stream, from Moments, in a group, with weights, with a basis and with no intercept',
    backends: ['cpu'],
    async run({ options }) {
      const rows = 2 ** 17;
      const { x, y } = clocks(rows);
      const open = () => batchesOf(rows, 50_000, (k) => [x[k], y[k]]);
      const models = [
        await fitLinear(open, options),
        await fitLinear(open(), options),
        await fitLinear(open, { ...options, basis: polynomial({ degree: 1 }) }),
        solveLinear(await accumulate(x, y, options)),
        (await fitGroups(x, y, { ...options, groupBy: new Uint8Array(rows) })).get(0),
        await fitLinear(x, y, { ...options, intercept: false }),
      ];
      for (const model of models) expectDigits(model.residualSumOfSquares, 25 * rows, 6);
      const weighted = await fitLinear(x, y, { ...options, weights: x.map(() => 0.1) });
      expectDigits(weighted.residualSumOfSquares, 2.5 * rows, 6);
    },
  },
  {
    name: 'Moments that cannot resolve it give null, say why, and keep the rest of the fit',
    backends: ['cpu'],
    async run({ options }) {
      // The first chunk is a loose fit, so float64 seems enough, and the rest makes it a tight one.
      const rowAt = (k: number) =>
        [k < 2 ** 16 ? k % 4 : 1e9, 0].map((x, j, [first]) => (j ? 2 * first + walsh(k, 4) : x));
      const open = () => batchesOf(LONG, 50_000, rowAt);
      expectDigits((await fitLinear(open, options)).residualSumOfSquares, LONG, 6);
      const model = load(save(await fitLinear(open(), options)), { kind: 'linear' }) as LinearModel;
      expect(model.residualSumOfSquares).to.equal(null);
      expectDigits([...model.coefficients, model.r2], [2, 1], 6);
      const { terms, residualSd, f, aic, notes } = summarize(model);
      expect([terms[1].standardError, terms[1].p, residualSd, f, aic]).to.deep.equal(range(5, () => null));
      expect(notes).to.deep.equal([model.diagnostics.unresolved]);
      await expectError(() => predictIntervals(model, [1]), 'ACCURACY', 'read again');
    },
  },
  {
    name: 'a search for a penalty follows a tight fit to its end, and stops there',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = clocks(2 ** 14);
      const { model } = await fitElasticNetCV(x, y, { ...options, l1Ratio: 1 });
      expectDigits(model.coefficients, [1], 6);
      // The step comes after the first chunk, which shows nothing of how tight the fit will be.
      const step = (k: number) => Number(k >= 2 ** 16);
      const sorted = batchesOf(LONG, 50_000, (k) => [walsh(k, 1), step(k), walsh(k, 1) + 1e5 * step(k) + walsh(k, 2)]);
      expectDigits((await fitRidgeCV(sorted, options)).model.residualSumOfSquares, LONG, 4);
    },
  },
  {
    name: 'a stream that gives other rows when it is read again gets the fit of one reading, and no mixture',
    backends: ['cpu'],
    async run({ options }) {
      let readings = 0;
      const open = () => {
        const slope = readings++ === 0 ? 3 : 6;
        return batchesOf(LONG, 50_000, (k) =>
          [k < 2 ** 16 ? k % 4 : 1e9, 0].map((x, j, [first]) => (j ? slope * first + walsh(k, 4) : x)),
        );
      };
      const model = await fitLinear(open, options);
      expectDigits([...model.coefficients, model.residualSumOfSquares], [6, LONG], 6);
    },
  },
  {
    name: 'a fit that is perfect but for rounding says so',
    async run({ options }) {
      const x = range(50, (k) => k / 7);
      const model = await fitLinear(
        x,
        x.map((value) => 0.3 + value / 3),
        options,
      );
      expect(model.residualSumOfSquares).to.be.within(0, 50 * 1e-29);
      expect(summarize(model).notes.join()).to.include('rounding of y');
    },
  },
];
