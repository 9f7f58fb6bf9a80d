import { expect } from 'chai';
import { bspline, fitGlm, type GlmModel, load, polynomial, save, upload } from 'gramian';
import type { Case } from '../contract/case.ts';
import { columnOf, range, toMatrix, toRows } from '../support/arrays.ts';
import {
  expectClose,
  expectDigits,
  expectError,
  expectNoFallback,
  expectWithin,
  failureOf,
} from '../support/expect.ts';
import { Random } from '../support/random.ts';
import { trafficOf } from '../support/traffic.ts';
import { expectOptimum, fitProblem, plainProblem, poissonDraw, standardised, termsOf } from './problems.ts';

const FAMILIES = ['binomial', 'multinomial', 'poisson', 'gamma'] as const;
const logit = (p: number) => Math.log(p / (1 - p));

/** Rows with this many of each outcome at each level. */
function tallied(counts: Record<string, Record<string, number>>) {
  return Object.entries(counts).flatMap(([kind, outcomes]) =>
    Object.entries(outcomes).flatMap(([outcome, count]) => range(count, () => ({ kind, outcome }))),
  );
}

export const glmCases: Case[] = [
  {
    name: 'a category alone gives the log odds of its levels, for labels of any type',
    async run({ options, backend }) {
      const rows = tallied({ b: { yes: 6, no: 2 }, a: { yes: 1, no: 3 } });
      const model = await fitGlm(rows, { ...options, family: 'binomial', target: 'outcome' });
      expect(model.classes).to.deep.equal(['no', 'yes']);
      expect([model.featureNames, model.targetNames]).to.deep.equal([['kind=b'], ['outcome']]);
      expectClose(termsOf(model)[0], [logit(1 / 4), logit(3 / 4) - logit(1 / 4)]);
      expectClose(await model.predict([{ kind: 'a' }, { kind: 'b' }]), [0.25, 0.75]);
      expect(await model.classify({ kind: ['a', 'b', 'c'] }, { unknown: 'nan' })).to.deep.equal(['no', 'yes', null]);
      expectDigits(model.deviance, -24 * (0.25 * Math.log(0.25) + 0.75 * Math.log(0.75)), 6);
      expectDigits(model.nullDeviance, -2 * (7 * Math.log(7 / 12) + 5 * Math.log(5 / 12)), 9);
      if (backend !== 'cpu') return;
      const x = rows.map(({ kind }) => Number(kind === 'b'));
      for (const classes of [
        [false, true],
        [-1, 1],
        [0, 1],
        [2, 10],
      ]) {
        const y = rows.map(({ outcome }) => classes[Number(outcome === 'yes')]);
        const other = await fitGlm(x, y, { family: 'binomial' });
        expect(await other.classify([0, 1])).to.deep.equal(classes);
        expectClose(termsOf(other)[0], termsOf(model)[0]);
      }
      const grouped = await fitGlm([0, 1], [0.25, 0.75], { family: 'binomial', weights: [4, 8] });
      expectClose(termsOf(grouped)[0], termsOf(model)[0]);
      expectWithin(grouped.deviance, 0, 1e-12);
      expectDigits(grouped.logLikelihood, Math.log(4 * 0.25 * 0.75 ** 3 * 28 * 0.25 ** 2 * 0.75 ** 6), 9);
    },
  },
  {
    name: "a multinomial fit gives each level its classes' shares, in sorted order",
    backends: ['cpu'],
    async run({ options }) {
      const rows = tallied({ a: { red: 1, green: 2, blue: 5 }, b: { red: 4, green: 3, blue: 1 } });
      const model = await fitGlm(rows, { ...options, family: 'multinomial', target: 'outcome' });
      expect(model.classes).to.deep.equal(['blue', 'green', 'red']);
      const shares = await model.predict({ kind: ['a', 'b'] });
      expect([shares.rows, shares.cols]).to.deep.equal([2, 3]);
      expectClose(
        shares.data,
        [5, 2, 1, 1, 3, 4].map((count) => count / 8),
      );
      expect(await model.classify({ kind: ['a', 'b'] })).to.deep.equal(['blue', 'red']);
      const numbered = await fitGlm([0, 0, 0, 0, 1, 1, 1, 1], [10, 9, 2, 2, 10, 10, 9, 2], { family: 'multinomial' });
      expect(numbered.classes).to.deep.equal([2, 9, 10]);
    },
  },
  {
    name: 'an offset makes a Poisson fit one of rates, and is needed again to predict',
    async run({ options }) {
      const table = { kind: ['a', 'a', 'b', 'b'], claims: [1, 5, 0, 12], years: [1, 2, 0.5, 1.5].map(Math.log) };
      const model = await fitGlm(table, { ...options, family: 'poisson', target: 'claims', offset: 'years' });
      expectClose(termsOf(model)[0], [Math.log(2), Math.log(3)]);
      expectClose(await model.predict(table), [2, 4, 3, 9]);
      expectClose(await model.predict({ kind: ['a', 'b'] }, { offset: [0, 0] }), [2, 6]);
      await expectError(() => model.predict({ kind: ['a'] }), 'COLUMN', '"years"');
      const byArray = await fitGlm([0, 0, 1, 1], table.claims, { family: 'poisson', offset: table.years });
      await expectError(() => byArray.predict([0]), 'INVALID_OPTION', 'fitted with offsets');
      await expectError(() => byArray.classify([0], { offset: [0] }), 'UNSUPPORTED', 'no classes');
    },
  },
  ...FAMILIES.map<Case>((family) => ({
    name: `a ${family} fit takes bases, dependent columns, gaps and zero weights, and can be saved`,
    backends: ['cpu'],
    async run({ options }) {
      const problem = plainProblem(new Random(1), family, 80, 1);
      const t = columnOf(problem.x, 0);
      for (const alpha of [0, 3]) {
        const model = await fitProblem(problem, { ...options, alpha, basis: polynomial({ degree: 2 }) });
        await expectOptimum({ ...problem, alpha, x: t.map((value) => [value, value ** 2]) }, model, problem.x);
        const again = load(save(model), { kind: 'glm' });
        expect(again).to.deep.equal(model);
        expect(await again.predict(problem.x)).to.deep.equal(await model.predict(problem.x));
      }
      const plain = await fitProblem(problem, options);
      const twice = await fitProblem({ ...problem, x: t.map((value) => [value, value, 7]) }, options);
      expect(twice.diagnostics.rank).to.equal(1);
      expectClose(
        termsOf(twice).flat(),
        termsOf(plain).flatMap(([b, w]) => [b, w / 2, w / 2, 0]),
      );
      const [x, y] = [
        [Number.NaN, 0, 1, ...t],
        [1, Number.NaN, -5, ...problem.y],
      ];
      const weights = x.map((_, i) => (i === 2 ? 0 : 1000));
      const gappy = await fitGlm(x, y, { ...options, family, weights, missing: 'drop' });
      expect([gappy.count, gappy.diagnostics.droppedRows]).to.deep.equal([80, 2]);
      expectClose(termsOf(gappy).flat(), termsOf(plain).flat());
      expectDigits(gappy.nullDeviance, 1000 * plain.nullDeviance, 9);
      await expectError(() => fitGlm(x, [1, 1, 1, ...problem.y], { family }), 'NON_FINITE', 'x[0]');
    },
  })),
  ...FAMILIES.map<Case>((family) => ({
    name: `with scale, a ${family} ridge is that of columns with a weighted deviation of 1`,
    backends: family === 'poisson' ? undefined : ['cpu'],
    async run({ options }) {
      const plain = plainProblem(new Random(10), family, 50, 1);
      const problem = { ...plain, weights: range(50, (i) => 1 + (i % 4)), alpha: 20 };
      const t = plain.x.map(([value]) => 1000 * (value + 3));
      const [x, deviations] = standardised(
        t.map((value) => [value, value ** 2]),
        problem.weights,
      );
      const expected = termsOf(await fitProblem({ ...problem, x }, { backend: 'cpu' }));
      const forms = [
        [t.map((value) => [value, value ** 2])],
        [t.map((value) => [value]), polynomial({ degree: 2 })],
      ] as const;
      for (const [given, basis] of forms.slice(0, options.backend === 'cpu' ? 2 : 1)) {
        const model = await fitProblem({ ...problem, x: [...given] }, { ...options, basis, scale: true });
        const found = termsOf(model).map((terms) => terms.map((term, j) => term * (deviations[j - 1] ?? 1)));
        expectClose(found.flat(), expected.flat());
        expect(load(save(model), { kind: 'glm' }).scale).to.equal(true);
      }
    },
  })),
  {
    name: 'a stream with a late level and a late class gives the fit of its rows, and must reopen',
    backends: ['cpu'],
    async run({ options }) {
      const random = new Random(2);
      const rows = 70_000;
      const t = Float64Array.from({ length: rows }, (_, i) => i / rows + random.uniform());
      const kind = range(rows, (i) => (i > 69_000 ? 'a' : i % 2 ? 'b' : 'c'));
      const table = { t, kind, count: t.map((value) => poissonDraw(random, Math.exp(value))) };
      const label = range(rows, (i) => (i > 68_000 && i % 3 === 0 ? 'first' : table.count[i] > 2 ? 'many' : 'some'));
      const batches = (whole: Record<string, Float64Array | string[]>) => () =>
        range(7, (k) =>
          Object.fromEntries(Object.entries(whole).map(([name, all]) => [name, all.slice(k * 1e4, (k + 1) * 1e4)])),
        );
      const fits = [
        [table, { family: 'poisson', target: 'count', basis: polynomial({ degree: 2 }) }],
        [
          { t, kind, label },
          { family: 'multinomial', target: 'label', alpha: 1e5 },
        ],
      ] as const;
      for (const [whole, own] of fits) {
        const expected = await fitGlm(whole, { ...options, ...own });
        const found = await fitGlm(batches(whole), { ...options, ...own });
        expect([found.featureNames, found.classes]).to.deep.equal([expected.featureNames, expected.classes]);
        expectClose(termsOf(found).flat(), termsOf(expected).flat(), 1e-5);
        expectDigits([found.deviance, found.nullDeviance], [expected.deviance, expected.nullDeviance], 6);
      }
      await expectError(() => fitGlm(batches(table)().values(), fits[0][1]), 'STREAM', 'opens the stream anew');
    },
  },
  {
    name: 'many rows start from a sample and take few passes, on any number of threads',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = plainProblem(new Random(3), 'binomial', 20_000, 16);
      const refit = (more: object) => fitGlm(toMatrix(x), y, { ...options, family: 'binomial', ...more });
      const model = await refit({ threads: 2 });
      expect(model.diagnostics.passes).to.be.at.most(4);
      // At the optimum the residuals are orthogonal to every column.
      const p = await model.predict(x);
      const slopes = range(16, (j) => x.reduce((sum, row, i) => sum + (row[j] * (y[i] - p[i])) / x.length, 0));
      expectWithin(
        slopes,
        range(16, () => 0),
        1e-7,
      );
      expectClose(termsOf(await refit({ threads: 1, tolerance: 1e-11 }))[0], termsOf(model)[0]);
    },
  },
  {
    name: 'resident rows and a spline basis give the fit of rows in memory',
    async run(context) {
      const { options } = context;
      const problem = plainProblem(new Random(4), 'poisson', 300, 1);
      const own = { family: 'poisson', basis: bspline({ count: 5 }), alpha: 0.1 } as const;
      const expected = await fitGlm(problem.x, problem.y, { ...own, backend: 'cpu' });
      const [x, y] = [await upload(problem.x, options), await upload(problem.y, options)];
      const model = await fitGlm(x, y, { ...options, ...own });
      for (const each of [x, y]) each.dispose();
      expectNoFallback(context, model.diagnostics);
      expectClose(termsOf(model)[0], termsOf(expected)[0], 1e-5);
    },
  },
  {
    name: 'the GPU reweighs the rows itself, so they go up once',
    backends: ['webgpu'],
    async run(context) {
      const { options, device } = context;
      for (const family of ['binomial', 'poisson', 'gamma'] as const) {
        const problem = { ...plainProblem(new Random(9), family, 1000, 3), offset: range(1000, (i) => Math.sin(i)) };
        const [{ sent }, model] = await trafficOf(device as GPUDevice, () => fitProblem(problem, options));
        expectNoFallback(context, model.diagnostics);
        expect(model.diagnostics.passes).to.be.at.least(3);
        expect(sent).to.be.below(1.5 * 1000 * 5 * 8);
        const expected = await fitProblem(problem, { backend: 'cpu' });
        expectClose(termsOf(model)[0], termsOf(expected)[0]);
        expectDigits(model.deviance, expected.deviance, 6);
      }
      const problem = {
        ...plainProblem(new Random(9), 'multinomial', 500, 1),
        weights: range(500, (i) => i % 7),
        alpha: 1,
      };
      // Each of its many passes sends its coefficients, which are a small share of the rows.
      const [{ sent }, model] = await trafficOf(device as GPUDevice, () => fitProblem(problem, options));
      expectNoFallback(context, model.diagnostics);
      expect(sent).to.be.below(500 * 3 * 8 * (1 + model.diagnostics.passes / 4));
      await expectOptimum(problem, model);
    },
  },
  {
    name: 'separation is an error that names the column and the cure',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = plainProblem(new Random(5), 'binomial', 50, 2);
      const wholly = { ...options, family: 'binomial' } as const;
      const sides = x.map((row) => row[1] > 0.2);
      await expectError(() => fitGlm(x, sides, wholly), 'SEPARATED', '"x1"', 'alpha');
      await expectError(() => fitGlm(x, sides, { ...wholly, tolerance: 0.1 }), 'SEPARATED');
      await expectOptimum(
        { family: 'binomial', x, y: sides.map(Number), alpha: 1e-6 },
        await fitGlm(x, sides, { ...wholly, alpha: 1e-6 }),
      );
      // The level with one outcome may be the reference, or be given as numbers in any unit.
      for (const rare of ['a', 'z']) {
        const kind = y.map((outcome, i) => (outcome === 0 && i < 9 ? rare : i % 2 ? 'm' : 'n'));
        const table = { t: columnOf(x, 0), kind };
        for (const family of ['binomial', 'poisson', 'multinomial'] as const) {
          await expectError(() => fitGlm(table, y, { ...options, family }), 'SEPARATED', '"kind=');
          const scaled = kind.map((level, i) => [table.t[i], level === rare ? 1e-7 : 0]);
          await expectError(() => fitGlm(scaled, y, { ...options, family }), 'SEPARATED', '"x1"');
        }
      }
      await expectError(
        () =>
          fitGlm(
            x,
            y.map(() => 'no'),
            wholly,
          ),
        'SEPARATED',
        'Every row is of the class "no"',
      );
      await expectError(
        () =>
          fitGlm(
            x,
            y.map(() => 0),
            { family: 'poisson' },
          ),
        'SEPARATED',
        'Every count is 0',
      );
    },
  },
  {
    name: 'one far row, or one pair that barely overlaps, is no separation',
    backends: ['cpu'],
    async run({ options }) {
      const problem = plainProblem(new Random(6), 'binomial', 50, 1);
      const slope = ((await fitProblem(problem, options)) as GlmModel).coefficients[0];
      const far = { ...problem, x: [...problem.x, [999_999_999]], y: [...problem.y, Number(slope > 0)] };
      expectDigits(((await fitProblem(far, options)) as GlmModel).coefficients, [slope], 6);
      const several = await fitGlm(far.x, far.y, { family: 'multinomial' });
      expectDigits(several.coefficients.data, [-slope / 2, slope / 2], 6);
      const farther = { ...far, x: [...problem.x, [999_999_999_999]] };
      expectDigits(((await fitProblem(farther, options)) as GlmModel).coefficients, [slope], 6);
      await expectError(() => fitGlm(farther.x, far.y, { family: 'multinomial', alpha: 1 }), 'ACCURACY', '"x0"', 'far');
      const close = { ...problem, x: [-2, -1, 1e-6, -1e-6, 1, 3].map((value) => [value]), y: [0, 0, 0, 1, 1, 1] };
      await expectOptimum(close, await fitProblem(close, options));
    },
  },
  {
    name: "a target outside its family's range is an error that names the row and the cure",
    backends: ['cpu'],
    async run() {
      const x = [1, 2, 3, 4];
      const refused = (y: unknown[], options: object, code: string, ...mentions: string[]) =>
        expectError(() => fitGlm(x, y as number[], options as { family: 'gamma' }), code, ...mentions);
      expect((await refused([1, 0, -2, 1], { family: 'poisson' }, 'OUT_OF_RANGE', 'y[2] is -2', 'count')).row).to.equal(
        2,
      );
      await refused([1, 0, 2, 1], { family: 'gamma' }, 'OUT_OF_RANGE', 'y[1] is 0', "'poisson'");
      await refused([1, 0, 2, 1], { family: 'binomial' }, 'OUT_OF_RANGE', 'y[2] is 2', "'multinomial'", 'weights');
      await refused(['a', 'b', 'B', 'a'], { family: 'binomial' }, 'OUT_OF_RANGE', '"B", "a", "b"', "'multinomial'");
      await refused(['a', 1, 'b', 'a'], { family: 'binomial' }, 'NOT_NUMERIC', 'y[1] is 1', 'all text');
      await refused(['a', null, 'b', 'a'], { family: 'multinomial' }, 'NON_FINITE', 'y[1]', "missing: 'drop'");
      await refused(['a', 'b', 'b', 'a'], { family: 'poisson' }, 'NOT_NUMERIC', 'y[0]');
      await refused([1, 0, 2, 1], { family: 'poisson', offset: [1, 2, 365, 3] }, 'OUT_OF_RANGE', 'Row 2', 'logarithm');
      await refused(
        [1, 0, 2, 1],
        { family: 'poisson', offset: [1, Math.log(0), 1, 1] },
        'NON_FINITE',
        'Row 1 of column "offset"',
      );
      await refused([1, 0, 2, 1], { family: 'poisson', offset: [1] }, 'SHAPE', 'offset has 1');
      await refused([1, 0, 2, 1], { family: 'multinomial', offset: x }, 'INVALID_OPTION', 'offset');
      await refused(
        range(4, () => [1, 0]),
        { family: 'poisson' },
        'SHAPE',
        '2 columns',
      );
      await refused([1, 0, 2, 1], {}, 'INVALID_OPTION', 'family');
      const many = range(50, (i) => i / 7);
      await expectError(() => fitGlm(many, many, { family: 'multinomial' }), 'IDENTIFIER', 'fitLinear');
    },
  },
  {
    name: 'a fit stops between its passes when it is aborted',
    async run({ options }) {
      for (const family of ['binomial', 'multinomial'] as const) {
        const controller = new AbortController();
        let reports = 0;
        const onProgress = () => ++reports === 2 && controller.abort('enough');
        const call = () =>
          fitProblem(plainProblem(new Random(7), family), { ...options, signal: controller.signal, onProgress });
        expect([await failureOf(call), reports]).to.deep.equal(['enough', 2]);
      }
    },
  },
  {
    name: 'a multinomial ridge fits more columns than rows',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = plainProblem(new Random(8), 'multinomial', 30, 40);
      const model = await fitGlm(x, y, { ...options, family: 'multinomial', alpha: 0.5 });
      // At the optimum, α·w = Xᵀ(y − p).
      const p = toRows(await model.predict(x));
      const pull = (k: number, j: number) =>
        x.reduce((sum, row, i) => sum + row[j] * (Number(y[i] === k) - p[i][k]), 0);
      expectClose(
        model.coefficients.data,
        range(120, (at) => pull(Math.floor(at / 40), at % 40) / 0.5),
        1e-5,
      );
    },
  },
];
