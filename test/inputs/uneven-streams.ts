// Streams whose first batch, or first chunk, is unlike the rest.
import { expect } from 'chai';
import { fitLinear, fitPca, join, polynomial, predictBatches } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, failureOf } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { batchesOf, each, LONG, planeRow } from './stream-data.ts';

const CHUNK = 2 ** 16;

/** The columns of `planeRow`, as one table. */
function plane(rows: number) {
  const all = range(rows, planeRow);
  const [a, b, y] = range(3, (j) => Float64Array.from(all, (row) => row[j]));
  return { a, b, y };
}

export const unevenStreamCases: Case[] = [
  {
    name: 'a field that a batch lacks is missing, text may start late, and a column that starts late is refused',
    backends: ['cpu'],
    async run() {
      const rows = [{ a: 1, y: 9 }, { a: 1, c: 'p', y: 3 }, { a: 2, c: 'q', y: 9 }, { c: 'q' }, { a: 3, c: 'p', y: 7 }];
      const oneByOne = () => each(...rows.map((row) => [row]));
      const options = { target: 'y', missing: 'drop' } as const;
      const model = await fitLinear(oneByOne(), { ...options, features: ['a', 'c'] });
      expectClose([model.diagnostics.droppedRows, ...termsOf(model)], [2, 1, 2, 4]);
      const afterEmpty = await fitLinear(each<object[] | Record<string, []>>({ a: [], c: [], y: [] }, rows), options);
      expectClose(termsOf(afterEmpty), [1, 2, 4]);
      await expectError(() => fitLinear(oneByOne(), options), 'COLUMN', '"c"', 'row 1', 'features');
      await expectError(() => fitLinear(oneByOne(), { ...options, features: ['a', 'd'] }), 'COLUMN', 'no column "d"');
      await expectError(() => fitLinear(each(...rows), options), 'STREAM', '[row]');
    },
  },
  {
    name: 'text that starts after the first chunk is a category, in every reading',
    backends: ['cpu'],
    async run({ options }) {
      const batch = (rows: number, grade: (k: number) => string | null) => ({
        grade: range(rows, grade),
        kind: range(rows, (k) => 'pq'[(k >> 2) & 1]),
        y: range(rows, (k) => [0, -10, -20, -20][k % 4] + ((k >> 2) & 1)),
      });
      const open = () =>
        each(
          batch(CHUNK + 8, () => null),
          batch(800, (k) => ['Ex', 'Gd', 'TA', 'TA'][k % 4]),
        );
      const settings = { ...options, target: 'y', missing: 'drop' } as const;
      // The join has the stream read for its levels first.
      const basis = join([{ columns: ['grade', 'kind'] }]);
      for (const model of [await fitLinear(open(), settings), await fitLinear(open, { ...settings, basis })]) {
        expect(model.featureNames).to.deep.equal(['grade=Gd', 'grade=TA', 'kind=q']);
        expectClose(termsOf(model), [0, -10, -20, 1]);
      }
    },
  },
  {
    name: 'a PCA takes columns named x and y for a table, and weights are not given twice',
    backends: ['cpu'],
    async run() {
      const pca = await fitPca(each({ x: [-2, 2, 0, 0], y: [0, 0, -1, 1] }));
      expectClose(pca.explainedVariance, [8 / 3, 2 / 3]);
      const batch = { x: { a: [1, 2], w: [1, 1] }, y: [1, 2], weights: [1, 2] };
      await expectError(() => fitLinear(each(batch), { weights: 'w' }), 'INVALID_OPTION', 'Batch 0');
    },
  },
  {
    name: 'a level that only masked rows have gets no column, in whichever chunk they lie',
    backends: ['cpu'],
    async run({ options }) {
      for (const masked of [4, LONG - 4]) {
        const isMasked = (k: number) => k >> 1 === masked >> 1;
        const c = range(LONG, (k) => (isMasked(k) ? 'a' : 'mn'[(k >> 1) % 2]));
        const table = { ...plane(LONG), c, w: range(LONG, (k) => Number(!isMasked(k))) };
        const model = await fitLinear(each(table), { ...options, target: 'y', weights: 'w' });
        expect(model.featureNames).to.deep.equal(['a', 'b', 'c=n']);
        expectClose(model.coefficients, [3, -5, 0]);
      }
    },
  },
  {
    name: 'dependent columns keep the precision that decides their rank to the end of a long stream',
    backends: ['cpu'],
    async run({ options }) {
      const twice = (k: number) => {
        const a = (k >> 1) % 1000;
        return [a, 2 * a, 2 + 5 * a + (k & 1 ? 1 : -1)];
      };
      const model = await fitLinear(batchesOf(5 * CHUNK, CHUNK, twice), options);
      expectClose([model.diagnostics.rank, ...termsOf(model)], [1, 2, 1, 2]);
    },
  },
  {
    name: 'weights may all but vanish in part of the rows',
    async run({ options }) {
      const table = { ...plane(LONG), w: Float64Array.from({ length: LONG }, (_, k) => (k < CHUNK ? 1e-305 : 1)) };
      table.y.fill(Number.NaN, 0, 2);
      const settings = { ...options, target: 'y', weights: 'w', missing: 'drop' } as const;
      for (const model of [await fitLinear(each(table), settings), await fitLinear(table, settings)])
        expectDigits([model.count, ...model.coefficients], [LONG - 2, 3, -5], 6);
      table.w.fill(1e-250);
      await expectError(() => fitLinear(each(table), { ...settings, backend: 'cpu' }), 'OUT_OF_RANGE', '1e-250');
    },
  },
  {
    name: 'a column may all but vanish in a chunk, but not in all of them',
    backends: ['cpu'],
    async run({ options }) {
      const decaying = (size: (pair: number) => number) =>
        batchesOf(LONG, 10_000, (k) => [size(k >> 1), 2 + 3 * size(k >> 1) + (k & 1 ? 1 : -1)]);
      for (const size of [(pair: number) => Math.exp(-pair / 75), (pair: number) => Math.exp((pair - LONG / 2) / 30)]) {
        expectClose(termsOf(await fitLinear(decaying(size), options)), [2, 3]);
        const basis = polynomial({ degree: 2 });
        expectClose(termsOf(await fitLinear(decaying(size), { ...options, basis })), [2, 3, 0]);
      }
      await expectError(
        () =>
          fitLinear(
            decaying((pair) => pair * 1e-150),
            options,
          ),
        'OUT_OF_RANGE',
        'Rescale',
      );
    },
  },
  {
    name: 'an abort ends predictions whose source never opens',
    backends: ['cpu'],
    async run() {
      const [model, controller] = [await fitLinear([0, 1], [1, 3]), new AbortController()];
      const first = predictBatches(model, () => new Promise<never>(() => {}), { signal: controller.signal }).next();
      controller.abort('enough');
      expect(await failureOf(() => first)).to.equal('enough');
    },
  },
];
