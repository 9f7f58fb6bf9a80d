import { expect } from 'chai';
import {
  fitGroups,
  fitLinear,
  fitPca,
  polynomial,
  predictBatches,
  predictIntervals,
  transformBatches,
  upload,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { expectClose, expectError } from '../support/expect.ts';

const target = 'y';
const GAP = Number.NaN;
/** y = 1 + 2x, + 10 if kind is b. */
const TABLE = { x: [0, 1, 2, 3], kind: [...'abab'], y: [1, 13, 5, 17] };
const NEW_ROWS = [{ x: null, kind: 'a' }, { x: 4, kind: 'b' }, { x: 4, kind: 'z' }, { x: 5 }, { x: 5, kind: 'a' }];
const lenient = { missing: 'nan', unknown: 'nan' } as const;

function expectWithGaps(actual: ArrayLike<number>, expected: number[]): void {
  expect(Array.from(actual, Number.isNaN)).to.deep.equal(expected.map(Number.isNaN));
  expectClose(Array.from(actual).filter(Number.isFinite), expected.filter(Number.isFinite));
}

export const newRowCases: Case[] = [
  {
    name: 'a gap is an error that names the option that gives NaN',
    async run({ options }) {
      for (const basis of [undefined, polynomial({ degree: 2 })]) {
        const model = await fitLinear([0, 1, 2], [1, 3, 5], { basis });
        const resident = await upload([0, null, 3], options);
        for (const x of [[0, null, 3], [[0], null, [3]], resident]) {
          expectWithGaps(await model.predict(x, { ...options, missing: 'nan' }), [1, GAP, 7]);
          await expectError(() => model.predict(x, options), 'NON_FINITE', 'x[1]', "{ missing: 'nan' }");
        }
        resident.dispose();
        expect([...(await model.predict([null], { missing: 'nan' }))]).to.deep.equal([GAP]);
        await expectError(() => model.predict([null, 1 / 0], { missing: 'nan' }), 'NON_FINITE', 'x[1] is Infinity');
        await expectError(() => model.predict([[null, 1]], { missing: 'nan' }), 'SHAPE');
      }
    },
  },
  {
    name: 'gaps and unseen levels each have their own option',
    async run({ options }) {
      const model = await fitLinear(TABLE, { target });
      expectWithGaps(await model.predict(NEW_ROWS, { ...options, ...lenient }), [GAP, 19, GAP, GAP, 11]);
      await expectError(() => model.predict(NEW_ROWS, { missing: 'nan' }), 'UNSEEN_LEVEL', 'Row 2', "unknown: 'nan'");
      await expectError(() => model.predict(NEW_ROWS.slice(2), { unknown: 'nan' }), 'NON_FINITE', 'Row 1', '"kind"');
      const batches = predictBatches(model, [NEW_ROWS.slice(0, 3), [NEW_ROWS[3]], [NEW_ROWS[4]]], lenient);
      const values: number[] = [];
      for await (const batch of batches) values.push(...batch);
      expectWithGaps(values, [GAP, 19, GAP, GAP, 11]);
    },
  },
  {
    name: 'intervals leave such rows NaN, and keep each weight with its row',
    async run({ options }) {
      // The noise has a variance of 2, and the mean of each level one of 1.
      const model = await fitLinear({ kind: [...'aabb'], y: [9, 11, 19, 21] }, { target });
      const rows = { kind: ['z', 'a', null, 'b', 'b'], w: [1, 2, 1, 0.25, null] };
      const found = await predictIntervals(model, rows, { ...options, ...lenient, weights: 'w' });
      expectWithGaps(found.mean, [GAP, 10, GAP, 20, 20]);
      expectWithGaps(found.predictionSd, [GAP, Math.SQRT2, GAP, 3, GAP]);
      expectWithGaps(found.confidence.upper, [GAP, 14.3026527, GAP, 24.3026527, 24.3026527]);
    },
  },
  {
    name: 'so do scores, their inverse and reconstruction errors',
    async run({ options }) {
      const pca = await fitPca({ a: [-3, 0, 3], b: [-4, 0, 4] }, { components: 1 });
      const [rows, nan] = [{ a: [null, 3, 4], b: [1, 4, -3] }, { ...options, missing: 'nan' } as const];
      expectWithGaps((await pca.transform(rows, nan)).data, [GAP, 5, 0]);
      expectWithGaps(await pca.reconstructionError(rows, nan), [GAP, 0, 25]);
      expectWithGaps((await pca.inverseTransform([GAP, 5], nan)).data, [GAP, GAP, 3, 4]);
      const { value } = await transformBatches(pca, [rows], nan).next();
      expectWithGaps(value?.data ?? [], [GAP, 5, 0]);
    },
  },
  {
    name: 'so do grouped fits',
    backends: ['cpu'],
    async run() {
      const fits = await fitGroups(TABLE, { target, groupBy: [1, 1, 1, 1] });
      const groupBy = [1, 1, 1, 1, null];
      expectWithGaps(await fits.predict(NEW_ROWS, { ...lenient, groupBy }), [GAP, 19, GAP, GAP, GAP]);
      const lines = await fitGroups(TABLE, { target, groupBy: 'kind' });
      const rows = { x: [null, 4, 5, 6], kind: ['a', 'b', null, 'a'] };
      expectWithGaps(await lines.predict(rows, { missing: 'nan' }), [GAP, 19, GAP, 13]);
      await expectError(() => lines.predict({ x: [null], kind: ['a'] }), 'NON_FINITE', "missing: 'nan'");
    },
  },
];
