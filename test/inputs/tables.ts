import { expect } from 'chai';
import { accumulate, fitLinear, fitPca, mergeMoments, polynomial, solveLinear, summarize } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';

/** price = 10 + 2·size + 0, 5 or −3 by town. */
const HOUSES = [
  { size: 1, town: 'Moor', price: 17 },
  { size: 2, town: 'Ash', price: 14 },
  { size: 4, town: 'Wick', price: 15 },
  { size: 3, town: 'Moor', price: 21 },
  { size: 7, town: 'Ash', price: 24 },
  { size: 6, town: 'Wick', price: 19 },
];
const HOUSE_TERMS = [10, 2, 5, -3];
const target = 'price';

function columnsOf<Row extends object>(rows: Row[]) {
  return Object.fromEntries(Object.keys(rows[0]).map((name) => [name, rows.map((row) => row[name as keyof Row])]));
}

export const tableInputCases: Case[] = [
  {
    name: 'objects and records of columns fit by name, with text as categories against the first level',
    async run({ options }) {
      for (const table of [HOUSES, columnsOf(HOUSES)]) {
        const model = await fitLinear(table, { ...options, target });
        expectClose(termsOf(model), HOUSE_TERMS);
        expect(model.featureNames).to.deep.equal(['size', 'town=Moor', 'town=Wick']);
        expect(summarize(model).terms.map(({ name }) => name)).to.include.members(model.featureNames as string[]);
        expectClose(await model.predict([{ other: 'x', town: 'Wick', size: 10 }], options), [27]);
      }
    },
  },
  {
    name: 'objects may hold their fields in any order',
    backends: ['cpu'],
    async run({ options }) {
      const rows = range(3000, (k) => {
        const [a, b] = [k % 7, k % 11];
        return k === 2500 ? { b, y: 1 + 2 * a - b, a } : { a, b, y: 1 + 2 * a - b };
      });
      expectClose(termsOf(await fitLinear(rows, { ...options, target: 'y', features: ['b', 'a'] })), [1, -1, 2], 1e-12);
    },
  },
  {
    name: 'categories chooses the reference, and makes numbers a category',
    backends: ['cpu'],
    async run({ options }) {
      const categories = { town: ['Wick', 'Ash', 'Moor'] };
      expectClose(termsOf(await fitLinear(HOUSES, { ...options, target, categories })), [7, 2, 3, 8]);
      const gears = { gear: [10, 2, 10, 2, 3], y: [9, 1, 9, 1, 4] };
      const model = await fitLinear(gears, { ...options, target: 'y', categories: ['gear'] });
      expect(model.featureNames).to.deep.equal(['gear=3', 'gear=10']);
      expectClose(termsOf(model), [1, 3, 8]);
    },
  },
  {
    name: 'dates, 64-bit integers and booleans are numbers',
    async run({ options }) {
      const rows = range(10, (k) => ({
        when: new Date(1.7e12 + 1000 * k),
        count: BigInt(k * k),
        on: k % 3 === 0,
        y: 5 + 2 * k - k * k + (k % 3 === 0 ? 4 : 0),
      }));
      expectDigits(termsOf(await fitLinear(rows, { ...options, target: 'y' })), [-3399999995, 0.002, -1, 4], 6);
    },
  },
  {
    name: 'several targets and the weights can be named',
    async run({ options }) {
      const table = { x: [1, 2, 3, 4], up: [3, 5, 7, 99], down: [2, 1, 0, 99], w: [1, 2, 3, 0] };
      const model = await fitLinear(table, { ...options, target: ['up', 'down'], weights: 'w' });
      expect([model.targetNames, model.featureNames]).to.deep.equal([['up', 'down'], ['x']]);
      expectClose([...model.intercept, ...model.coefficients.data], [1, 3, 2, -1]);
    },
  },
  {
    name: 'dropped rows are counted, and a level that only they have gets no column',
    async run({ options }) {
      const gaps = [
        { size: null, town: 'Aare', price: 1 },
        { size: 1, town: '', price: 1 },
        { size: 1, town: 'Ash' },
      ];
      const model = await fitLinear([...gaps, ...HOUSES], { ...options, target, missing: 'drop' });
      expectClose(termsOf(model), HOUSE_TERMS);
      expect(model.diagnostics.droppedRows).to.equal(3);
      await expectError(() => fitLinear([...HOUSES, gaps[1]], { ...options, target }), 'NON_FINITE', 'Row 6', '"town"');
    },
  },
  {
    name: 'a PCA keeps its names, and finds the columns of new rows by them',
    async run({ options }) {
      const rows = range(5, (k) => ({ id: `r${k}`, a: 3 * (k - 2), b: -4 * (k - 2) }));
      const pca = await fitPca(rows, { ...options, features: ['a', 'b'], components: 1 });
      expect(pca.featureNames).to.deep.equal(['a', 'b']);
      expectClose((await pca.transform({ b: [8], a: [-6] }, options)).data, [10]);
    },
  },
  {
    name: 'unseen levels, identifiers, numbers as text and wrong names are refused by name',
    backends: ['cpu'],
    async run({ options }) {
      const model = await fitLinear(HOUSES, { ...options, target });
      await expectError(() => model.predict([{ size: 1, town: 'Zell' }]), 'UNSEEN_LEVEL', '"town"', '"Zell"', '"Ash"');
      await expectError(() => model.predict([{ size: 1 }]), 'COLUMN', '"town"');
      await expectError(() => fitLinear({ c: [1, 2, 1 / 0] }, [1, 2, 3], { categories: ['c'] }), 'NON_FINITE', 'Row 2');
      const withColumn = (extra: (k: number) => unknown) => () =>
        fitLinear(
          HOUSES.map((house, k) => ({ ...house, extra: extra(k) })),
          { target },
        );
      await expectError(
        withColumn((k) => `lot-${k}`),
        'IDENTIFIER',
        '"extra"',
      );
      await expectError(
        withColumn((k) => `${k % 2}.5`),
        'NOT_NUMERIC',
        '"extra"',
        'as text',
      );
      await expectError(
        withColumn((k) => (k === 4 ? 'n/a' : k)),
        'NOT_NUMERIC',
        'Row 4',
        '"extra"',
      );
      await expectError(
        withColumn((k) => (k === 0 ? 'n/a' : k)),
        'NOT_NUMERIC',
        '"extra"',
        '"n/a"',
      );
      await expectError(
        withColumn((k) => (k === 4 ? 'Nord ' : 'nord')),
        'AMBIGUOUS',
        '"Nord " in row 4',
      );
      await expectError(
        withColumn((k) => k * 1e200),
        'OUT_OF_RANGE',
        'Column "extra"',
      );
      await expectError(() => fitLinear(HOUSES, { target: 'Price' }), 'COLUMN', '"Price"', '"price"');
      await expectError(() => fitLinear(HOUSES, { target, features: [target] }), 'COLUMN', 'both');
      await expectError(() => fitLinear([[1], [2]] as never, { target }), 'COLUMN', 'no column names');
      await expectError(() => fitLinear({ a: [1, 2], price: [1] }, { target }), 'SHAPE', '"price" has 1');
    },
  },
  {
    name: 'Moments of different columns do not merge',
    backends: ['cpu'],
    async run() {
      const parts = ['a', 'b'].map((name) => accumulate({ [name]: [1, 2], price: [3, 4] }, { target }));
      await expectError(async () => mergeMoments(await Promise.all(parts)), 'INCOMPATIBLE_MOMENTS', 'columns');
    },
  },
  {
    name: 'Moments in a basis merge only with the same levels, and the error says how to give those',
    backends: ['cpu'],
    async run() {
      const shards = [
        { x: [0, 1, 2, 3], kind: ['a', 'a', 'b', 'b'], price: [0, 1, 12, 13] },
        { x: [4, 5, 6, 7], kind: ['b', 'b', 'c', 'c'], price: [14, 15, 26, 27] },
      ];
      const merged = async (categories?: { kind: string[] }) => {
        const options = { target, categories, basis: polynomial({ degree: 1 }) };
        return mergeMoments(await Promise.all(shards.map((shard) => accumulate(shard, options))));
      };
      await expectError(() => merged(), 'INCOMPATIBLE_MOMENTS', 'different levels', 'categories');
      expectClose(solveLinear(await merged({ kind: ['a', 'b', 'c'] })).coefficients, [1, 10, 20]);
    },
  },
];
