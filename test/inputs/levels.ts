import { expect } from 'chai';
import {
  accumulate,
  type Basis,
  bspline,
  fitBayesianLinear,
  fitElasticNet,
  fitGroups,
  fitLinear,
  fitPca,
  fitRidgeCV,
  join,
  mergeMoments,
  polynomial,
  predictIntervals,
  residuals,
  solveBayesianLinear,
  solveElasticNet,
  solveLinear,
  summarize,
  upload,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectError, expectWithin } from '../support/expect.ts';
import { reloaded, termsOf } from '../support/linear.ts';

const target = 'y';
const KINDS = { kind: [...'aabbcc'], y: [9, 11, 19, 21, 29, 31] };
const EACH_KIND = { kind: [...'abc'] };
const MEANS = [10, 20, 30];
const noIntercept = { target, intercept: false };

/** y = 10, 20 or 30 by kind, + 5 if sex is m, + 2x − x². */
const CURVES = range(24, (k) => {
  const [x, kind, sex] = [k % 8, 'abc'[Math.floor(k / 8)], k % 3 ? 'f' : 'm'];
  return { x, kind, sex, y: MEANS['abc'.indexOf(kind)] + (sex === 'm' ? 5 : 0) + 2 * x - x * x };
});

/** Enough rows for a stream's first chunk to end before the next batch starts. */
const LONG = 70_000;
const filled = <Cell>(cell: Cell) => Array<Cell>(LONG).fill(cell);

export const levelCases: Case[] = [
  {
    name: 'with no intercept, the first category keeps every level',
    async run({ options }) {
      const resident = await upload(KINDS, options);
      for (const rows of [KINDS, resident, () => [KINDS]]) {
        const model = await fitLinear(rows, { ...options, ...noIntercept });
        expect(model.featureNames).to.deep.equal(['kind=a', 'kind=b', 'kind=c']);
        expectClose(await reloaded(model).predict(EACH_KIND, options), MEANS);
        expectClose(await residuals(model, rows, options), [-1, 1, -1, 1, -1, 1], 1e-4);
        expectClose(
          summarize(model).terms.map((term) => term.standardError),
          [1, 1, 1],
        );
      }
      resident.dispose();
    },
  },
  {
    name: 'so it does in Moments, in merged shards, in groups and under a penalty',
    async run({ options }) {
      const shards = [0, 2, 4].map((at) => ({ kind: KINDS.kind.slice(at, at + 2), y: KINDS.y.slice(at, at + 2) }));
      const moments = mergeMoments(await Promise.all(shards.map((shard) => accumulate(shard, { ...options, target }))));
      const intercept = false;
      expectClose(solveLinear(moments, { intercept }).coefficients, MEANS);
      // A ridge of 2 on two rows a level halves each mean, and a lasso takes n·α/2 from it.
      expectClose(solveLinear(moments, { intercept, alpha: 2 }).coefficients, [5, 10, 15]);
      expectClose(solveElasticNet(moments, { intercept, alpha: 1, l1Ratio: 1 }).coefficients, [7, 17, 27]);
      const fit = { ...options, ...noIntercept };
      expectClose((await fitElasticNet(KINDS, { ...fit, alpha: 1, l1Ratio: 1 })).coefficients, [7, 17, 27]);
      expectClose(solveBayesianLinear(moments, { intercept }).coefficients, MEANS, 0.01);
      expectClose((await fitBayesianLinear(KINDS, fit)).coefficients, MEANS, 0.01);
      const { model } = await fitRidgeCV(KINDS, { ...fit, alphas: [2], folds: [0, 1, 0, 1, 0, 1] });
      expectClose(model.coefficients, [5, 10, 15]);
      const fits = await fitGroups(KINDS, { ...fit, groupBy: [0, 1, 0, 1, 0, 1] });
      expectClose(await fits.predict(EACH_KIND, { groupBy: [1, 1, 0] }), [11, 21, 29]);
    },
  },
  {
    name: 'so it does under a basis, which gains one term and no dependent ones',
    async run({ options }) {
      const quadratic = polynomial({ degree: 2 });
      const bases: [Basis, first: string][] = [
        [join([{ columns: 'x', basis: quadratic }, { columns: ['sex', 'kind'] }]), 'sex=f'],
        [quadratic, 'kind=a'],
        [bspline({ count: 3, domain: [0, 7] }), 'kind=a'],
      ];
      for (const [basis, first] of bases) {
        const moments = await accumulate(CURVES, { ...options, target, basis });
        const fitted = await fitLinear(CURVES, { ...options, ...noIntercept, basis });
        for (const model of [fitted, reloaded(solveLinear(moments, { intercept: false }))]) {
          expect(model.featureNames).to.include(first).and.to.deep.equal(fitted.featureNames);
          expect([model.featureNames.length, model.diagnostics.rank]).to.deep.equal(
            Array(2).fill(moments.features + 1),
          );
          expectClose(
            await model.predict(CURVES),
            CURVES.map((row) => row.y),
          );
        }
      }
    },
  },
  {
    name: 'so it does among many levels, and when the first level comes late in a stream',
    backends: ['cpu'],
    async run() {
      const many = range(400, (k) => ({ kind: `k${100 + (k % 100)}`, x: k % 7, y: (k % 100) + 1 + 2 * (k % 7) }));
      const model = await fitLinear(many, noIntercept);
      expectClose(model.coefficients, [...range(100, (k) => k + 1), 2]);
      expectClose(await model.predict(many.slice(0, 3)), [1, 4, 7]);
      const batches = () => [{ kind: filled('b'), y: filled(20) }, KINDS];
      for (const basis of [undefined, polynomial({ degree: 1 })])
        expectClose(await (await fitLinear(batches, { ...noIntercept, basis })).predict(EACH_KIND), MEANS);
    },
  },
  {
    name: 'a declared level that no row has is unseen, in every kind of model',
    async run({ options }) {
      const rows = { kind: [...'bbcc'], y: [19, 21, 29, 31] };
      const fit = { ...options, target, categories: { kind: [...'abcd'] } };
      const moments = await accumulate(rows, fit);
      const models = [
        await fitLinear(rows, fit),
        await fitLinear(() => [rows], { ...fit, basis: polynomial({ degree: 1 }) }),
        await fitLinear(KINDS, { ...fit, weights: [0, 0, 1, 1, 1, 1] }),
        await fitLinear(rows, { ...fit, alpha: 1e-9 }),
        reloaded(solveLinear(moments, { intercept: false })),
        (await fitGroups(KINDS, { ...fit, groupBy: [0, 0, 1, 1, 1, 1] })).get(1),
      ];
      for (const model of models) {
        expectClose(await model.predict({ kind: ['b', 'c'] }), [20, 30]);
        for (const kind of 'ad') await expectError(() => model.predict([{ kind }]), 'UNSEEN_LEVEL', `"${kind}"`);
      }
      await expectError(() => predictIntervals(models[0], EACH_KIND), 'UNSEEN_LEVEL', "unknown: 'nan'");
      const pca = await fitPca(rows, { ...options, categories: fit.categories, components: 1 });
      await expectError(() => pca.transform([{ kind: 'a', y: 1 }]), 'UNSEEN_LEVEL');
      const merged = solveLinear(mergeMoments([moments, await accumulate({ kind: ['a', 'a'], y: [9, 11] }, fit)]));
      expectClose(await merged.predict(EACH_KIND), MEANS);
      await expectError(() => merged.predict([{ kind: 'd' }]), 'UNSEEN_LEVEL');
    },
  },
  {
    name: 'a category of one level has no term, though its gaps still count',
    async run({ options }) {
      const fit = { ...options, target };
      const rows = { kind: [...'aaaa'], x: [1, 2, 3, 4], y: [3, 5, 7, 9] };
      const gappy = { kind: ['a', 'a', null, 'a'], x: rows.x, y: [3, 5, 99, 9] };
      const resident = await upload(gappy, options);
      for (const basis of [undefined, polynomial({ degree: 1 }), join([{ columns: 'kind' }, { columns: 'x' }])]) {
        for (const table of [rows, gappy, resident]) {
          const model = reloaded(await fitLinear(table, { ...fit, basis, missing: 'drop' }));
          expect(model.featureNames).to.deep.equal(['x']);
          expectClose(termsOf(model), [1, 2]);
        }
      }
      resident.dispose();
      await expectError(() => fitLinear(gappy, fit), 'NON_FINITE', 'Row 2', '"kind"');
      const model = await fitLinear(rows, fit);
      await expectError(() => model.predict(gappy), 'NON_FINITE', 'Row 2', '"kind"', "missing: 'nan'");
      await expectError(() => model.predict([{ kind: 'b', x: 1 }]), 'UNSEEN_LEVEL');
      expectClose(
        await residuals(await fitLinear(gappy, { ...fit, missing: 'drop' }), gappy, { missing: 'drop' }).then((all) =>
          all.map((value) => +Number.isNaN(value)),
        ),
        [0, 0, 1, 0],
      );
    },
  },
  {
    name: 'if that is the only feature, the model is the mean',
    async run({ options }) {
      const rows = { kind: ['a', 'a', 'a', 'a', null], y: [1, 2, 4, 5, 99] };
      const fit = { ...options, target, missing: 'drop' } as const;
      for (const basis of [undefined, polynomial({ degree: 2 })]) {
        const model = reloaded(await fitLinear(rows, { ...fit, basis }));
        expect([model.featureNames, model.count]).to.deep.equal([[], 4]);
        expectClose(await model.predict([{ kind: 'a' }], options), [3]);
        expectClose(summarize(model).terms[0].standardError, Math.sqrt(10 / 12));
        expectClose((await predictIntervals(model, [{ kind: 'a' }], options)).standardError, [Math.sqrt(10 / 12)]);
      }
      expectClose((await fitElasticNet(rows, { ...fit, alpha: 1 })).intercept, 3);
      expectClose((await fitRidgeCV(rows, { ...fit, folds: 2 })).model.intercept, 3);
      expectClose((await fitBayesianLinear(rows, fit)).intercept, 3);
      const fits = await fitGroups(rows, { ...fit, groupBy: [0, 0, 1, 1, 1] });
      expectClose(await fits.predict({ kind: ['a', 'a'] }, { groupBy: [0, 1] }), [1.5, 4.5]);
      await expectError(() => fitPca({ kind: [...'aaaa'] }, options), 'SHAPE', 'one level');
    },
  },
  {
    name: 'folds may be named by a column, which is then no feature, and may gain a label late in a stream',
    async run({ backend, options }) {
      // A ridge this large leaves each fold the mean of the others: 25, 20 and 15, so the errors are 226, 1 and 226.
      const copies = backend === 'cpu' ? LONG / 2 : 1;
      const batches = MEANS.map((mean, fold) => ({
        site: range(2 * copies, () => 'abc'[fold]),
        x: range(2 * copies, (k) => k % 2),
        y: range(2 * copies, (k) => mean + (k % 2 ? 1 : -1)),
      }));
      const table = { site: [...KINDS.kind, null], x: [0, 1, 0, 1, 0, 1, 5], y: [...KINDS.y, 99] };
      const fit = { ...options, target, folds: 'site', alphas: [1e14] };
      for (const rows of [table, () => batches]) {
        const { model, meanSquaredErrors } = await fitRidgeCV(rows, { ...fit, missing: 'drop' });
        expect(model.featureNames).to.deep.equal(['x']);
        expectClose(meanSquaredErrors, [151]);
      }
      await expectError(() => fitRidgeCV(table, fit), 'NON_FINITE', 'Row 6 of column "site"');
      await expectError(() => fitRidgeCV(batches[0], fit), 'INVALID_OPTION', 'two different labels');
      await expectError(() => fitRidgeCV(table, { ...fit, features: ['x'], folds: 'town' }), 'COLUMN', '"town"');
    },
  },
  {
    name: 'an empty column has no term, unless it is asked for',
    async run({ options }) {
      const rows = { note: [null, '', null], x: [1, 2, 3], blank: new Float64Array(3).fill(Number.NaN), y: [3, 5, 7] };
      for (const missing of ['error', 'drop'] as const) {
        for (const table of [rows, () => [rows]]) {
          const model = await fitLinear(table, { ...options, target, missing, categories: ['note'] });
          expect(model.featureNames).to.deep.equal(['x']);
          expectClose(await model.predict([{ x: 4 }]), [9]);
        }
      }
      await expectError(() => fitLinear(rows, { target, features: ['x', 'note'] }), 'NON_FINITE', '"note"');
    },
  },
  {
    name: 'a column that is empty only at the start of a long stream is still a feature',
    backends: ['cpu'],
    async run() {
      const start = { late: filled(null), x: range(LONG, (k) => k % 5), y: range(LONG, (k) => 2 * (k % 5)) };
      const end = { late: [0, 1, 0], x: [0, 0, 1], y: [1, 4, 3] };
      expectWithin(termsOf(await fitLinear(() => [start, start], { target })), [0, 2], 1e-9);
      expectClose(termsOf(await fitLinear(() => [start, end], { target, missing: 'drop' })), [1, 3, 2]);
      await expectError(() => fitLinear(() => [start, end], { target }), 'NON_FINITE', 'Row 0', '"late"');
      expectWithin(termsOf(await fitLinear(() => [start, start], { target, missing: 'drop' })), [0, 2], 1e-9);
      const once = () => [start, start].values();
      await expectError(() => fitLinear(once(), { target, missing: 'drop' }), 'NO_ROWS', '"late"');
      const named = { target, features: ['x', 'late'], missing: 'drop' } as const;
      await expectError(() => fitLinear(() => [start, start], named), 'NO_ROWS', '"late"');
    },
  },
];
