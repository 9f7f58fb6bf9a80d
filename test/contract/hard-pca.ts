// Small inputs that break other libraries' PCA.
import { expect } from 'chai';
import { fitPca } from 'gramian';
import { columnOf, toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectWithin } from '../support/expect.ts';
import { SOLVERS } from '../support/pca.ts';
import type { Case } from './case.ts';

const forEverySolver = SOLVERS.flatMap((solver): Case[] => [
  {
    name: `an offset of 1e5 costs no digits (${solver})`,
    async run({ options }) {
      const data = Float32Array.of(2, 2, -2, -2, 1, -1, -1, 1).map((value) => value + 1e5);
      const pca = await fitPca({ data, rows: 4, cols: 2 }, { ...options, solver });
      expectDigits(pca.explainedVariance, [16 / 3, 4 / 3], 6);
      expectClose(toRows(pca.components)[0], [Math.SQRT1_2, Math.SQRT1_2], 2e-6);
      expectDigits(pca.mean, [1e5, 1e5], 11);
    },
  },
  {
    name: `scaling leaves a constant column alone and names it (${solver})`,
    async run({ options }) {
      const x = [1, 2, 3].map((value) => [value, 0.1, 2 * value]);
      const pca = await fitPca(x, { ...options, solver, scale: true });
      expectClose(pca.explainedVariance, [2, 0, 0]);
      expect(pca.diagnostics.constantColumns).to.deep.equal([1]);
    },
  },
  {
    name: `the largest entry is positive in any row order (${solver})`,
    async run({ options }) {
      for (const order of [
        [-2, -1, 0, 1, 2],
        [2, 1, 0, -1, -2],
        [0, 2, -1, -2, 1],
      ]) {
        const x = order.map((t) => [3 * t, -4 * t]);
        const pca = await fitPca(x, { ...options, solver, components: 1 });
        expectDigits(pca.explainedVariance, [62.5], 6);
        expectWithin(pca.components.data, [-0.6, 0.8], 1e-6);
      }
    },
  },
  {
    name: `a null direction whitens to zero (${solver})`,
    async run({ options }) {
      const x = [-1, 0, 1].map((t) => [0.1 * t, 0.2 * t, 0.2 * t]);
      const pca = await fitPca(x, { ...options, solver, components: 3, whiten: true });
      const scores = toRows(await pca.transform(x, options));
      expectClose(columnOf(scores, 0), [-1, 0, 1]);
      expectWithin([...columnOf(scores, 1), ...columnOf(scores, 2)], [0, 0, 0, 0, 0, 0], 0);
    },
  },
]);

export const hardPcaCases: Case[] = [
  ...forEverySolver,
  {
    // A 100,000 × 100,000 matrix would take 80 GB, so finishing at all shows that none was formed.
    name: 'three rows of more columns than Moments may have need no covariance matrix',
    async run({ options, device }) {
      const cols = device ? 8200 : 100_000;
      const x = { data: new Float64Array(3 * cols).fill(-1, 0, cols).fill(1, 2 * cols), rows: 3, cols };
      const pca = await fitPca(x, { ...options, components: 1 });
      expectDigits(pca.explainedVariance, [cols], 6);
      expectClose((await pca.transform(x, options)).data, [-Math.sqrt(cols), 0, Math.sqrt(cols)]);
    },
  },
  {
    name: 'fewer than two rows have no variance, which is an error',
    async run({ options }) {
      await expectError(() => fitPca([], options), 'NO_ROWS');
      await expectError(() => fitPca([[1, 2]], options), 'NO_ROWS');
    },
  },
  {
    name: 'identical rows give zero variances and no NaN',
    async run({ options }) {
      const x = [0, 1, 2].map(() => [0.1, 7]);
      const pca = await fitPca(x, { ...options, whiten: true });
      expectWithin([...pca.explainedVariance, ...pca.explainedVarianceRatio], [0, 0, 0, 0], 0);
      expectWithin((await pca.transform(x, options)).data, [0, 0, 0, 0, 0, 0], 0);
    },
  },
];
