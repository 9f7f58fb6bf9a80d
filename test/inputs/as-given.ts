import { expect } from 'chai';
import {
  accumulate,
  fitGroups,
  fitLinear,
  fitPca,
  fitRidgeCV,
  pcaGradient,
  predictBatches,
  predictIntervals,
  residuals,
  solveLinear,
  sumOfSquares,
  upload,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError } from '../support/expect.ts';

const X = [1, 2, 3, 4];
const SLOPES = [1, 2, 3];

/** Starts a call for each slope, and only then awaits them. */
function together(call: (slope: number) => Promise<number>): Promise<number[]> {
  return Promise.all(SLOPES.map(call));
}

export const asGivenCases: Case[] = [
  {
    name: 'a small input may be refilled as soon as the call returns, in any form',
    async run({ options }) {
      const [list, typed, bytes] = [[0, 0, 0, 0], new Float64Array(4), new Uint8Array(4)];
      const [objects, rows] = [X.map((x) => ({ x, y: 0, v: [0] })), X.map(() => [0])];
      const record = { x: X, y: list };
      const refill = (slope: number) => {
        for (const [i, x] of X.entries())
          list[i] = typed[i] = bytes[i] = objects[i].y = objects[i].v[0] = rows[i][0] = slope * x;
      };
      const fits = [
        () => fitLinear(X, list, options),
        () => fitLinear(X, typed, options),
        () => fitLinear(X, { data: bytes, dims: [4] as const }, options),
        () => fitLinear(record, { ...options, target: 'y' }),
        () => fitLinear(objects, { ...options, target: 'y', features: ['x'] }),
        () => accumulate(X, list, options).then(solveLinear),
        () => fitGroups(X, typed, { ...options, groupBy: [0, 0, 0, 0] }).then((all) => all.get(0)),
        () => fitRidgeCV(X, typed, { ...options, alphas: [1e-9] }).then(({ model }) => model),
      ];
      const model = await fitLinear(X, X);
      const pca = await fitPca([-1, 1]);
      const calls = [
        ...fits.map((fitted) => async () => (await fitted()).coefficients[0]),
        async () => (await fitLinear(X, rows, options)).coefficients.data[0],
        async () => (await fitPca(objects, { ...options, features: ['v'] })).mean[0] / 2.5,
        async () => (await model.predict(typed, options))[0],
        async () => (await predictIntervals(model, list, options)).mean[0],
        async () => (await pca.transform(rows, options)).data[0],
        async () => Math.sqrt((await sumOfSquares(X, typed, [0, 0], options)).error / 15),
        async () => Math.sqrt((await pcaGradient(list, [1], options)).variance / 1.25),
      ];
      for (const [index, call] of calls.entries()) {
        const found = await together((slope) => {
          refill(slope);
          return call();
        });
        expectClose(found, SLOPES, 1e-5, `call ${index}`);
      }
      const pending = residuals(await fitLinear(X, typed), X, typed, options);
      typed.fill(0);
      expectClose(
        (await pending).map((residual) => residual + 1),
        [1, 1, 1, 1],
      );
    },
  },
  {
    name: 'options may be reused too, with rows in memory or in a stream',
    async run({ options }) {
      const reused = { ...options, alpha: 0, target: 'y', features: ['x'] };
      const table = { x: X, half: X.map((x) => x / 2), y: X.map((x) => 6 * x) };
      for (const rows of [table, () => [table]]) {
        // The centred squares of x sum to 5, so these ridges give the slopes 1, 2 and 3.
        const found = await together(async (slope) => {
          reused.alpha = 30 / slope - 5;
          reused.features[0] = 'x';
          const fitting = fitLinear(rows, reused);
          reused.features[0] = 'half';
          return (await fitting).coefficients[0];
        });
        expectClose(found, SLOPES);
      }
      const lenient: { missing?: 'nan' } = { missing: 'nan' };
      const batches = predictBatches(await fitLinear(X, X), [[null]], lenient);
      lenient.missing = undefined;
      expect([...((await batches.next()).value ?? [])]).to.deep.equal([Number.NaN]);
    },
  },
  {
    name: 'a large input that changes before the call settles is an error',
    async run({ backend, options }) {
      const x = Float64Array.from(range(140_000, (k) => k % 100));
      const [y, model] = [x.map((value) => 2 * value), await fitLinear(X, X)];
      const calls = [() => fitLinear(x, y, options), () => model.predict(y, options), () => upload(y, options)];
      for (const call of backend === 'cpu' ? calls : calls.slice(0, 1)) {
        const pending = call();
        for (let k = 0; k < y.length; k++) y[k] = -y[k];
        await expectError(() => pending, 'DIFFERENT_DATA', 'changed', 'await');
      }
    },
  },
  {
    name: 'resident rows keep their own copy of large vectors',
    backends: ['cpu'],
    async run({ options }) {
      const rows = range(3000, (k) => ({ v: new Float64Array(60).fill(k % 7, 0, 1), y: 2 * (k % 7) }));
      const resident = await upload(rows, options);
      for (const { v } of rows) v.fill(0);
      expectClose((await fitLinear(resident, { target: 'y' })).coefficients[0], 2);
    },
  },
  {
    name: 'a change to large objects is an error too, though a field may be added',
    backends: ['cpu'],
    async run() {
      const rows = range(70_000, (k) => ({ x: k % 100, y: 2 * (k % 100) }));
      const fitted = () => fitLinear(rows, { target: 'y', features: ['x'] });
      const unharmed = fitted();
      for (const row of rows) Object.assign(row, { seen: true });
      expectClose((await unharmed).coefficients, [2]);
      const pending = fitted();
      for (const row of rows) row.y = -row.y;
      await expectError(() => pending, 'DIFFERENT_DATA', 'changed');
    },
  },
];
