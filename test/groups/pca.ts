import { expect } from 'chai';
import {
  accumulate,
  fitLinear,
  fitPca,
  fitPcr,
  gaussian,
  join,
  load,
  polynomial,
  save,
  solvePca,
  solvePcr,
  summarize,
} from 'gramian';
import { Matrix, SingularValueDecomposition } from 'ml-matrix';
import type { Case } from '../contract/case.ts';
import { ExactLeastSquares } from '../oracle/least-squares.ts';
import { coefficientError } from '../oracle/linear-errors.ts';
import { range, toRows, walsh } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectWithin } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { Random } from '../support/random.ts';

/** The coefficients of a regression on the first components, by ml-matrix's SVD of the centred rows. */
function svdCoefficients(x: number[][], y: number[], components: number): number[] {
  const svd = new SingularValueDecomposition(new Matrix(x).center('column'), { autoTranspose: true });
  const along = svd.leftSingularVectors.transpose().mmul(Matrix.columnVector(y).center('column')).to1DArray();
  const a = along.map((value, k) => (k < components ? value / svd.diagonal[k] : 0));
  return svd.rightSingularVectors.mmul(Matrix.columnVector(a)).to1DArray();
}

export const pcaCases: Case[] = [
  {
    name: 'a noise variance far under the components keeps its digits',
    async run({ options }) {
      const x = new Random(1).rowsWithSpectrum(1500, 20, [9, 4, ...range(18, () => 1e-5)]);
      const pca = await fitPca(x, { ...options, components: 2 });
      expectDigits(pca.noiseVariance, 1e-5, 6);
      const errors = await pca.reconstructionError(x, options);
      expectDigits(errors.reduce((sum, error) => sum + error) / 1499, 18e-5, 6);
    },
  },
  {
    name: 'so does the noise variance of many components of very wide rows',
    backends: ['cpu'],
    async run({ options }) {
      const [rows, cols, components] = [64, 8192, 32];
      // Each row repeats every 64 columns, and only its last direction is small.
      const size = (k: number) => (k < components ? 1 + k / 8 : 1e-5);
      const entry = (i: number, j: number) =>
        range(components + 1, (k) => size(k) * walsh(i, k + 1) * walsh(j, k + 1)).reduce((sum, term) => sum + term);
      const x = range(rows, (i) => range(64, (j) => entry(i, j))).map((row) => range(cols, (j) => row[j % 64]));
      const pca = await fitPca(x, { ...options, components, solver: 'subspace' });
      const distance = 1e-10 * cols;
      expectDigits(pca.noiseVariance, (distance * rows) / (rows - 1) / (rows - components), 6);
      expectDigits(await pca.reconstructionError(x, options), Array(rows).fill(distance), 6);
    },
  },
  {
    name: 'f32 sums are kept where they give the noise variance',
    backends: ['webgpu'],
    async run({ options }) {
      const x = new Random(7).rowsWithSpectrum(1500, 20, [9, 4, ...range(18, () => 0.25)]);
      const pca = await fitPca(x, { ...options, components: 2, tolerance: 2e-5, solver: 'covariance' });
      expect(pca.diagnostics.precision).to.equal('f32');
      expectWithin(pca.noiseVariance, 0.25, 0.25 * 2e-5);
    },
  },
  {
    name: 'an iterative solver gives the noise variance even where f32 would cancel it, and null where nothing can',
    async run({ options }) {
      const withNoise = (noise: number, tolerance?: number) => {
        const x = new Random(2).rowsWithSpectrum(60, 42, [9, 4, ...range(40, () => noise)]);
        return fitPca(x, { ...options, components: 2, solver: 'subspace', tolerance });
      };
      expectDigits((await withNoise(1)).noiseVariance, 1, 6);
      expectDigits((await withNoise(1e-4)).noiseVariance, 1e-4, 6);
      expectDigits((await withNoise(1e-14)).noiseVariance, 1e-14, 6);
      expect((await withNoise(1e-20, 1e-10)).noiseVariance).to.equal(null);
    },
  },
  {
    name: 'with fewer rows than columns the noise is shared among the rows, and with every component it is 0',
    backends: ['cpu'],
    async run({ options }) {
      const x = new Random(3).rowsWithSpectrum(6, 30, [9, 4, 2, 1, 1]);
      expectDigits((await fitPca(x, { ...options, components: 2 })).noiseVariance, 4 / 4, 9);
      expect((await fitPca(x, options)).noiseVariance).to.equal(0);
    },
  },
  {
    name: 'reconstruction errors survive an offset of 1e9, and name a missing value',
    async run({ options }) {
      const x = [-2, -1, 0, 1, 2].map((t) => [1e9 + 3 * t, 1e9 + 4 * t]);
      const pca = await fitPca(x, { ...options, components: 1, whiten: true });
      const fresh = [x[0], [1e9 + 4, 1e9 - 3], [1e9 + 3 - 8, 1e9 + 4 + 6]];
      expectWithin(await pca.reconstructionError(fresh, options), [0, 25, 100], 1e-9);
      expect(await pca.reconstructionError([], options)).to.have.lengthOf(0);
      await expectError(() => pca.reconstructionError([[1, null]], options), 'NON_FINITE', 'x[0][1]');
    },
  },
  {
    name: 'constant columns are named',
    backends: ['cpu'],
    async run({ options }) {
      const pca = await fitPca({ a: [1, 2, 4], flat: [7, 7, 7], b: [3, 1, 1] }, { ...options, scale: true });
      expect(pca.diagnostics).to.deep.include({ constantColumns: [1], constantNames: ['flat'] });
    },
  },
  {
    name: 'polynomial Moments are refused',
    backends: ['cpu'],
    async run() {
      const [x, y, basis] = [[1, 2, 3, 5], [1, 0, 1, 3], polynomial({ degree: 2 })];
      const moments = await accumulate(x, y, { basis });
      await expectError(() => solvePca(moments), 'INCOMPATIBLE_MOMENTS', 'polynomial');
      const joined = await accumulate(
        [
          [1, 2],
          [2, 0],
          [3, 5],
        ],
        { basis: join([{ columns: 0 }, { columns: 1, basis }]) },
      );
      await expectError(() => solvePca(joined), 'INCOMPATIBLE_MOMENTS', 'polynomial');
      await expectError(() => solvePcr(moments, { components: 1 }), 'INCOMPATIBLE_MOMENTS', 'polynomial');
      await expectError(() => fitPcr(x, y, { basis, components: 1 }), 'INCOMPATIBLE_MOMENTS', 'polynomial');
    },
  },
];

export const pcrCases: Case[] = [
  {
    name: 'coefficients match an SVD, for tall, ill-conditioned and wide data',
    async run({ options }) {
      const random = new Random(4);
      for (const [rows, cols, condition, components] of [
        [700, 8, 3, 3],
        [200, 8, 1e7, 7],
        [12, 20, 10, 5],
      ]) {
        const x = random.mix(random.normalRows(rows, cols), condition);
        const y = random.linearTarget(x);
        const model = await fitPcr(x, y, { ...options, components });
        expectClose(model.coefficients, svdCoefficients(x, y, components), 1e-6);
        const residuals = (await model.predict(x)).map((value, row) => (value - y[row]) ** 2);
        expectDigits(
          model.residualSumOfSquares,
          residuals.reduce((sum, square) => sum + square),
          6,
        );
      }
    },
  },
  {
    name: 'with many columns, a few components or many match an SVD within the error estimate',
    backends: ['cpu'],
    async run({ options }) {
      const random = new Random(5);
      for (const [rows, cols, condition, components] of [
        [150, 70, 1, 3],
        [150, 70, 100, 70],
        [150, 70, 1e4, 60],
        [150, 70, 1e7, 65],
        [30, 90, 10, 29],
      ]) {
        const x = random.mix(random.normalRows(rows, cols), condition);
        const y = random.linearTarget(x);
        const { coefficients, diagnostics } = await fitPcr(x, y, { ...options, components });
        // The SVD's own error grows with the condition.
        const allowed = diagnostics.errorEstimate + 1e-15 * condition;
        expectClose(coefficients, svdCoefficients(x, y, components), Math.min(allowed, 1e-6));
      }
    },
  },
  {
    name: 'a nearly perfect fit on variances that span 18 digits has the exact least-squares coefficients',
    async run({ options }) {
      const random = new Random(6);
      const x = random.mix(random.normalRows(40, 5), 1e9);
      const y = random.linearTarget(x, 0);
      const oracle = new ExactLeastSquares({ x, y });
      const { coefficients, diagnostics } = await fitPcr(x, y, { ...options, components: 5 });
      expect(coefficientError(oracle, oracle.solve([]), coefficients)).to.be.at.most(diagnostics.errorEstimate);
    },
  },
  {
    name: 'weights equal repeated rows, and several targets equal separate fits',
    async run({ options }) {
      const random = new Random(5);
      const x = random.mix(random.normalRows(30, 4), 5);
      const [y, weights] = [random.normalRows(30, 2), range(30, (row) => row % 3)];
      const model = await fitPcr(x, y, { ...options, weights, components: 2 });
      const repeated = (rows: number[][]) => rows.flatMap((row, index) => range(weights[index], () => row));
      for (const [target, coefficients] of toRows(model.coefficients).entries()) {
        const column = repeated(y).map((row) => row[target]);
        expectClose(coefficients, svdCoefficients(repeated(x), column, 2));
      }
    },
  },
  {
    name: 'far more columns than rows give the model of their Moments, with weights, gaps, scaling and several targets',
    async run({ options }) {
      const random = new Random(7);
      const x = random.normalRows(24, 130).map((row) => row.map((value, j) => (j === 3 ? 7 : 100 + value * (1 + j))));
      const y = random.normalRows(24, 2).map((row, k) => [1e3 + row[0], k === 5 ? Number.NaN : row[1]]);
      const rows = { weights: range(24, (k) => k % 4), missing: 'drop' } as const;
      const moments = await accumulate(x, y, { backend: 'cpu', ...rows });
      for (const settings of [{ components: 4 }, { components: 0.6, scale: true }, { components: 17 }]) {
        const model = await fitPcr(x, y, { ...options, ...rows, ...settings });
        const expected = solvePcr<typeof model>(moments, settings);
        expect(model.diagnostics.passes, 'passes, of which Moments take 1 or 2').to.be.above(3);
        expect(model).to.deep.include({ components: expected.components, count: 17 });
        const { rank, dependentColumns, droppedRows } = expected.diagnostics;
        expect(model.diagnostics).to.deep.include({ rank, dependentColumns, droppedRows });
        expectClose(model.coefficients.data, expected.coefficients.data, 1e-8);
        for (const field of ['intercept', 'r2', 'residualSumOfSquares', 'totalSumOfSquares'] as const)
          expectClose(model[field] as Float64Array, expected[field] as Float64Array, 1e-8, field);
        const restored = load(save(model)) as typeof model;
        expectClose((await restored.predict(x)).data, (await expected.predict(x)).data, 1e-9);
      }
    },
  },
  {
    name: 'a tight fit on far more columns than rows keeps the digits of its residual sum',
    backends: ['cpu'],
    async run({ options }) {
      const x = range(16, (k) => range(130, (j) => (j % 2 ? 3 * walsh(k, 1) : walsh(k, 2))));
      const y = range(16, (k) => 1 / 8 + x[k][0] + x[k][1] + 2 ** -30 * walsh(k, 4));
      const weights = range(16, (k) => (k % 4 === 0 ? 4 : 1));
      const model = await fitPcr(x, y, { ...options, weights, components: 2 });
      expectDigits(model.residualSumOfSquares, 28 * 2 ** -60, 6);
      expect(model.diagnostics.precision).to.equal('f64');
    },
  },
  {
    name: 'columns too many for a covariance, one of them in large units, match an SVD',
    backends: ['cpu'],
    async run({ options }) {
      const random = new Random(8);
      const x = random.normalRows(12, 8200).map((row) => row.map((value, j) => (j ? value : 1e6 * value)));
      const y = random.normalRows(12, 1).flat();
      const model = await fitPcr(x, y, { ...options, components: 5 });
      expectClose(model.coefficients, svdCoefficients(x, y, 5), 1e-7);
      const squares = (await model.predict(x)).map((value, row) => (value - y[row]) ** 2);
      expectDigits(
        model.residualSumOfSquares,
        squares.reduce((sum, square) => sum + square),
        6,
      );
      expect(summarize(model).terms).to.have.lengthOf(8201);
      const tied = range(4, (k) => range(8200, (j) => (j % 2 ? k & 1 : k >> 1)));
      await expectError(() => fitPcr(tied, [1, 2, 3, 5], { ...options, components: 1 }), 'ACCURACY', 'ties');
    },
  },
  {
    name: 'components with no variance are left out',
    async run({ options }) {
      const x = range(9, (i) => [i, 2 * i, 5]);
      const y = range(9, (i) => 1 + 5 * i);
      const model = await fitPcr(x, y, { ...options, components: 3 });
      expect(model.components).to.equal(1);
      expectClose(termsOf(model), [1, 1, 2, 0]);
      const constant = await fitPcr([3, 3, 3], [1, 2, 6], { ...options, components: 1 });
      expectClose(termsOf(constant), [3, 0]);
    },
  },
  {
    name: 'every component of a basis gives least squares, with no classical tests',
    backends: ['cpu'],
    async run({ options }) {
      const x = range(40, (i) => i / 10);
      const [y, basis] = [x.map(Math.sin), gaussian({ centers: [0, 1, 3], width: 1 })];
      const model = await fitPcr(x, y, { ...options, basis, components: 3 });
      expectClose(termsOf(model), termsOf(await fitLinear(x, y, { basis })), 1e-9);
      const { terms, fP, notes } = summarize(model);
      expect([fP, ...terms.map(({ p }) => p)]).to.deep.equal([null, null, null, null, null]);
      expect(notes.join()).to.include('principal components');
    },
  },
  {
    name: 'a cut between tied components, and bad options, are refused',
    backends: ['cpu'],
    async run({ options }) {
      const [x, y] = [range(4, (i) => [i & 1, i >> 1]), [1, 2, 3, 5]];
      await expectError(() => fitPcr(x, y, { ...options, components: 1 }), 'ACCURACY', 'ties');
      await expectError(() => fitPcr(x, y, { ...options, components: 3 }), 'INVALID_OPTION', 'at most 2');
      await expectError(() => fitPcr(x, y), 'INVALID_OPTION', 'components');
      const moments = await accumulate(x);
      await expectError(() => solvePcr(moments, { components: 1 }), 'SHAPE', 'no target');
    },
  },
];
