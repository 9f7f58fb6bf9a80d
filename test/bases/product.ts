import { expect } from 'chai';
import {
  accumulate,
  bspline,
  custom,
  fitGlm,
  fitLinear,
  fitSmooth,
  join,
  load,
  polynomial,
  product,
  save,
  solveLinear,
  summarize,
  waldTest,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectNoFallback } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { Random } from '../support/random.ts';

function rowsOf(count: number) {
  const random = new Random(1);
  return range(count, (i) => {
    const [x, z, kind, sex] = [random.uniform(), random.uniform(), 'abc'[i % 3], 'fm'[(i >> 2) % 2]];
    return { x, z, kind, sex, y: Math.sin(4 * x * (1 + (i % 3))) + x * z + 0.1 * random.normal() };
  });
}

const [X, KIND, SEX] = [{ columns: 'x' }, { columns: 'kind' }, { columns: 'sex' }];

export const productCases: Case[] = [
  {
    name: 'x*kind + x*sex has each column once, and the fit of those columns made by hand',
    async run(context) {
      const rows = rowsOf(60);
      const basis = join([{ basis: product([X, KIND]) }, { basis: product([SEX, X]) }, { columns: ['x', 'z'] }]);
      const model = await fitLinear(rows, { ...context.options, target: 'y', basis });
      expectNoFallback(context, model.diagnostics);
      expect(model.featureNames).to.deep.equal([
        'x',
        'kind=b',
        'kind=c',
        'sex=m',
        'z',
        'x:kind=b',
        'x:kind=c',
        'sex=m:x',
      ]);
      const byHand = rows.map(({ x, z, kind, sex }) => {
        const [b, c, m] = [kind === 'b', kind === 'c', sex === 'm'].map(Number);
        return [x, b, c, m, z, x * b, x * c, m * x];
      });
      const expected = await fitLinear(
        byHand,
        rows.map(({ y }) => y),
      );
      expectClose(termsOf(model), termsOf(expected));
      expectClose(await model.predict(rows, context.options), await expected.predict(byHand));
      expect(load(save(model))).to.deep.equal(model);
      expect(waldTest(summarize(model), 'kind').df).to.equal(4);
    },
  },
  {
    name: 'a curve times a category is the curve that each level has alone, with or without an intercept',
    async run({ options, backend }) {
      const rows = rowsOf(90);
      const curves = [bspline({ count: 6, domain: [0, 1] }), polynomial({ degree: 3 })];
      for (const curve of backend === 'cpu' ? curves : curves.slice(1)) {
        const basis = product([{ columns: 'x', basis: curve }, KIND]);
        const own = rows.filter(({ kind }) => kind === 'c');
        const alone = await fitLinear(own, { target: 'y', features: ['x'], basis: curve });
        const moments = await accumulate(rows, { target: 'y', basis });
        for (const intercept of [true, false]) {
          const model = await fitLinear(rows, { ...options, target: 'y', basis, intercept });
          expect(model.diagnostics.dependentColumns).to.deep.equal([]);
          expectClose(await model.predict(own, { backend: 'cpu' }), await alone.predict(own));
          expectClose(termsOf(solveLinear(moments, { intercept })), termsOf(model));
        }
      }
    },
  },
  {
    name: 'products of polynomials are of powers, however far x lies from 0, and three parts give every product',
    backends: ['cpu'],
    async run() {
      const x = range(40, (i) => [2000 + (i % 8), i % 5, (i * i) % 7]);
      const y = x.map(([a, b, c]) => 3 + a * a * b - 2 * a * b * c + c);
      const basis = product([{ columns: 0, basis: polynomial({ degree: 2 }) }, { columns: 1 }, { columns: 2 }]);
      const model = await fitLinear(x, y, { basis });
      const found = Object.fromEntries(model.featureNames.map((name, j) => [name, model.coefficients[j]]));
      expect(model.featureNames).to.have.lengthOf(11);
      expectDigits([found['x0^2:x1'], found['x0:x1:x2'], found.x2, model.intercept], [1, -2, 1, 3], 6);
    },
  },
  {
    name: 'a surface of splines reproduces a bicubic, from many rows on any number of threads',
    backends: ['cpu'],
    async run() {
      const surface = ({ x, z }: { x: number; z: number }) => x ** 3 * z ** 2 - x * z + z;
      const rows = rowsOf(20_000).map((row) => ({ ...row, y: surface(row) }));
      const basis = product(
        ['x', 'z'].map((columns) => ({ columns, basis: bspline({ count: 5, knots: 'quantile' }) })),
      );
      const model = await fitLinear(rows, { target: 'y', basis, threads: 2 });
      const points = [
        { x: 0.3, z: 0.9 },
        { x: 0.77, z: 0.1 },
      ];
      expectClose(await model.predict(points), points.map(surface));
    },
  },
  {
    name: 'a product takes a custom function and a GLM, and refuses what it cannot mean',
    backends: ['cpu'],
    async run() {
      const rows = rowsOf(40).map((row) => ({ ...row, y: Math.exp(Math.sqrt(row.x) * (row.sex === 'm' ? 3 : 1)) }));
      const root = ([x]: Float64Array) => Math.sqrt(x);
      const basis = product([{ columns: 'x', basis: custom({ name: 'root', evaluate: root }) }, SEX]);
      const model = await fitGlm(rows, { family: 'poisson', target: 'y', basis });
      expectClose(model.coefficients, [1, 0, 2]);
      expect(await load(save(model), { kind: 'glm', functions: { root } }).predict(rows)).to.deep.equal(
        await model.predict(rows),
      );
      await expectError(() => product([X]), 'INVALID_OPTION', 'two or more');
      await expectError(() => product([X, {} as typeof X]), 'INVALID_OPTION', 'columns');
      await expectError(() => product(range(40, (columns) => ({ columns }))), 'TOO_WIDE');
      const wide = product(['x', 'z'].map((columns) => ({ columns, basis: bspline({ count: 4000 }) })));
      await expectError(() => fitLinear(rows, { target: 'y', basis: wide }), 'TOO_WIDE');
      const surface = product(['x', 'z'].map((columns) => ({ columns, basis: bspline({ count: 4 }) })));
      await expectError(() => fitSmooth(rows, { target: 'y', basis: surface }), 'UNSUPPORTED', 'two splines');
    },
  },
];
