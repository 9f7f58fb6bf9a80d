// Inputs on which an iterative solver can look finished before it is.
import { expect } from 'chai';
import { fitPca } from 'gramian';
import { exactPca, svdPca } from '../oracle/pca.ts';
import { range, walsh } from '../support/arrays.ts';
import { expectDigits, expectNoFallback } from '../support/expect.ts';
import { checkedPca } from '../support/pca.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

const ITERATIVE = ['subspace', 'gradient'] as const;

export const pcaTrapCases: Case[] = [
  {
    name: 'a well-conditioned iterative PCA needs no fallback at the default tolerance',
    async run(context) {
      const x = new Random(1).rowsWithSpectrum(500, 6, [16, 8, 4, 2, 1, 0.5]);
      for (const solver of ITERATIVE) {
        expectNoFallback(context, (await checkedPca(context, { x }, { solver, components: 3 })).diagnostics);
      }
    },
  },
  {
    name: 'heavy rows that lie away from the unweighted mean keep the contract',
    async run(context) {
      for (const seed of range(12, (index) => index)) {
        const x = new Random(seed).normalRows(200, 3).map((row, k) => row.map((value) => value + 5 * (k % 2)));
        const problem = { x, weights: range(200, (k) => (k % 2 ? 1 : 1e-6)) };
        const reference = exactPca(problem);
        for (const solver of ITERATIVE) await checkedPca(context, problem, { solver, components: 1 }, reference);
      }
    },
  },
  {
    name: 'one variance a little above a flat spectrum is found at a loose tolerance',
    async run({ options }) {
      const x = new Random(1).rowsWithSpectrum(
        150,
        120,
        range(120, (j) => (j === 0 ? 1.2 : 1)),
      );
      for (const solver of ITERATIVE) {
        const pca = await fitPca(x, { ...options, solver, components: 1, tolerance: 0.1 });
        expectDigits(pca.explainedVariance, [1.2], 3);
      }
    },
  },
  {
    name: 'whitening wide data keeps small variances beside a huge one',
    async run({ options }) {
      const variances = [1e16, 6, 3];
      const x = new Random(2).rowsWithSpectrum(12, 300, variances);
      const pca = await fitPca(x, { ...options, components: 3, whiten: true });
      expectDigits(pca.explainedVariance, variances, 6);
    },
  },
  {
    name: 'data too wide for a covariance resolves a variance just above the floor, and a tolerance of 1e-12',
    backends: ['cpu'],
    async run({ options }) {
      for (const [variances, tolerance] of [
        [[1, 1.1e-9], 1e-6],
        [[1, 0.1, 1e-3], 1e-12],
      ] as [number[], number][]) {
        const x = new Random(3).rowsWithSpectrum(8, 9000, variances);
        const pca = await fitPca(x, { ...options, components: variances.length, tolerance });
        expectDigits(pca.explainedVariance, variances, -Math.log10(tolerance));
      }
    },
  },
  {
    name: 'a flat spectrum of few rows takes few passes',
    backends: ['cpu'],
    async run(context) {
      const x = new Random(6).normalRows(70, 400);
      const pca = await checkedPca(context, { x }, { components: 3, solver: 'subspace' }, svdPca({ x }));
      expect(pca.diagnostics.passes).to.be.below(5);
    },
  },
  {
    name: 'a component that only two of many rows carry is found, though a sample lacks it',
    backends: ['cpu'],
    async run({ options }) {
      const [rows, cols] = [2 ** 15, 160];
      // Each column is ±1 in a pattern of its own, times 1/(j + 1). The last is 0 but in two rows, which are otherwise 0.
      const data = new Float64Array((rows + 2) * cols).map((_, at) => {
        const [k, j] = [Math.floor(at / cols), at % cols];
        if (k >= rows) return j === cols - 1 ? (k - rows - 0.5) * 512 : 0;
        return j === cols - 1 ? 0 : walsh(k, j + 1) / (j + 1);
      });
      const pca = await fitPca({ data, rows: rows + 2, cols }, { ...options, components: 2, solver: 'subspace' });
      expectDigits(pca.explainedVariance, [(2 * 256 ** 2) / (rows + 1), rows / (rows + 1)], 6);
    },
  },
  {
    name: 'a repeated variance is found as often as it occurs, among many columns',
    backends: ['cpu'],
    async run({ options }) {
      const variances = range(100, (j) => [9, 9, 9, 4, 4][j] ?? 3 / j);
      const x = new Random(7).rowsWithSpectrum(101, 100, variances);
      for (const components of [2, 4, 6]) {
        const pca = await fitPca(x, { ...options, components, solver: 'covariance' });
        expectDigits(pca.explainedVariance, variances.slice(0, components), 9);
      }
    },
  },
  {
    name: 'a fraction of a flat spectrum takes few passes',
    backends: ['cpu'],
    async run({ options }) {
      const x = new Random(4).rowsWithSpectrum(
        41,
        2000,
        range(40, (j) => 2 - j / 40),
      );
      const pca = await fitPca(x, { ...options, components: 0.9, solver: 'subspace' });
      // The variances sum to 60.5. The first 34 give 53.975, and the first 35 give 55.125.
      expect(pca.components.rows).to.equal(35);
      expect(pca.diagnostics.passes).to.be.below(5);
    },
  },
  {
    name: 'all the components of a few wide rows need no covariance',
    backends: ['cpu'],
    async run({ options }) {
      const variances = range(99, (j) => 1 / (j + 1));
      const pca = await fitPca(new Random(4).rowsWithSpectrum(100, 1000, variances), options);
      expectDigits(pca.explainedVariance, [...variances, 0], 9);
      expect(pca.diagnostics.solver).to.equal('subspace');
    },
  },
  {
    name: 'scaled columns too small for f32 do not stall the subspace solver',
    backends: ['cpu'],
    async run({ options }) {
      const random = new Random(5);
      const x = random
        .normalRows(9000, 200)
        .map((row, k) => row.map((value, j) => (j % 12 ? value + row[1] : k < 8992 ? 0 : 1e-30 * value)));
      const [iterated, direct] = await Promise.all(
        (['subspace', 'covariance'] as const).map((solver) =>
          fitPca(x, { ...options, solver, scale: true, components: 9 }),
        ),
      );
      expectDigits(iterated.explainedVariance, Array.from(direct.explainedVariance), 5.7);
    },
  },
];
