import { expect } from 'chai';
import { fitPca } from 'gramian';
import { Matrix } from 'ml-matrix';
import { toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectNoFallback, expectWithin } from '../support/expect.ts';
import { checkedPca } from '../support/pca.ts';
import { separatedRows } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

const settings = {
  plain: {},
  scaled: { scale: true },
  whitened: { whiten: true },
  uncentred: { center: false },
};

export const transformCases: Case[] = [
  {
    name: 'many scores take f32 where that is enough for each of them, and float64 where it is not',
    backends: ['cpu'],
    async run({ options }) {
      const random = new Random(1);
      for (const [condition, precision] of [
        [2, 'f32'],
        [100, 'f64'],
      ] as const) {
        const x = random.mix(random.normalRows(2000, 50), condition).map((row) => row.map((value) => 1e6 + value));
        const pca = await fitPca(x, { ...options, components: 45 });
        const used: string[] = [];
        const reporting = { ...options, onDiagnostics: (each: { precision: string }) => used.push(each.precision) };
        const scores = new Matrix(toRows(await pca.transform(x, reporting)));
        const components = new Matrix(toRows(pca.components));
        const centered = new Matrix(x).subRowVector(Array.from(pca.mean)).subRowVector(Array.from(pca.meanRemainder));
        const errors = centered.mmul(components.transpose()).sub(scores).pow(2).mean('column');
        expectWithin(
          errors.map((square, k) => Math.sqrt(square / pca.explainedVariance[k])),
          errors.map(() => 0),
          5e-7,
        );
        const restored = await pca.inverseTransform(scores.to2DArray(), reporting);
        expectWithin(restored.data, scores.mmul(components).addRowVector(Array.from(pca.mean)).to1DArray(), 1e-6);
        expect(used).to.deep.equal([precision, 'f32']);
      }
    },
  },
  {
    name: 'scores are the centred, scaled rows times the components',
    async run(context) {
      const x = separatedRows(301, 9);
      const pca = await checkedPca(context, { x, scale: true }, { components: 5 });
      const [mean, deviations] = [new Matrix(x).mean('column'), new Matrix(x).standardDeviation('column')];
      expectWithin(pca.mean, mean, 1e-6 * Math.min(...deviations), 'mean');
      expectDigits(pca.scale ?? [], deviations, 6, 'scale');

      const fresh = separatedRows(1027, 9);
      const components = new Matrix(toRows(pca.components));
      const expected = new Matrix(fresh).subRowVector(mean).divRowVector(deviations).mmul(components.transpose());
      const reports: { backend: string; fallback?: string }[] = [];
      const scores = await pca.transform(fresh, context.options);
      await pca.transform(fresh, { ...context.options, tolerance: 1e-4, onDiagnostics: (each) => reports.push(each) });
      expect(scores).to.include({ rows: 1027, cols: 5 });
      expectClose(scores.data, expected.to1DArray());
      expect(reports).to.have.lengthOf(1);
      expectNoFallback(context, reports[0]);
    },
  },
  {
    name: 'whitened scores have unit covariance, even for a small component',
    async run({ options }) {
      const x = separatedRows(301, 12);
      const pca = await fitPca(x, { ...options, whiten: true });
      const scores = new Matrix(toRows(await pca.transform(x, options)));
      const variances = scores.variance('column');
      expectWithin(variances, Matrix.ones(1, 12).to1DArray(), 3e-6);
    },
  },
  ...Object.entries(settings).map<Case>(([label, setting]) => ({
    name: `inverseTransform undoes a ${label} transform with every component`,
    async run({ options }) {
      const x = separatedRows(131, 5);
      const pca = await fitPca(x, { ...options, ...setting });
      const restored = await pca.inverseTransform(await pca.transform(x, options), options);
      expect(restored).to.include({ rows: 131, cols: 5 });
      expectClose(restored.data, x.flat());
    },
  })),
  {
    name: 'a round trip through fewer components loses the variance that was left out',
    async run(context) {
      const x = separatedRows(131, 5);
      const all = await checkedPca(context, { x });
      const pca = await fitPca(x, { ...context.options, components: 2 });
      const restored = await pca.inverseTransform(await pca.transform(x, context.options), context.options);
      const lost = new Matrix(x).sub(new Matrix(toRows(restored))).norm('frobenius') ** 2 / 130;
      const leftOut = all.explainedVariance.slice(2).reduce((sum, variance) => sum + variance);
      expectDigits(lost, leftOut, 5);
    },
  },
  {
    name: 'an offset of 1e9 costs the scores no digits',
    async run({ options }) {
      const x = [-2, -1, 0, 1, 2].map((t) => [1e9 + 3 * t, -1e9 - 4 * t]);
      const pca = await fitPca(x, { ...options, components: 1 });
      const scores = await pca.transform(x, options);
      expectClose(scores.data, [10, 5, 0, -5, -10]);
      expectWithin((await pca.inverseTransform(scores, options)).data, x.flat(), 1e-5);
    },
  },
];
