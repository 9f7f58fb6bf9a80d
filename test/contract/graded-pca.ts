// Variances far under the first. Walsh columns are orthogonal, so every answer is known by hand.
import { expect } from 'chai';
import { accumulate, fitPca, fitPcr, load, mergeMoments, pcaGradient, save, solvePca, upload } from 'gramian';
import { exactPca } from '../oracle/pca.ts';
import { columnOf, range, toRows, walsh } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectWithin } from '../support/expect.ts';
import { checkedPca, SOLVERS } from '../support/pca.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

function matrixOf(rows: number, cols: number, cell: (k: number, j: number) => number) {
  return { data: new Float64Array(rows * cols).map((_, at) => cell(Math.floor(at / cols), at % cols)), rows, cols };
}

const unbiased = (rows: number, squares: number[]) => squares.map((square) => (square * rows) / (rows - 1));
const axis = (cols: number, index: number) => range(cols, (j) => Number(j === index));
const withDate = (rows: number) =>
  matrixOf(rows, 20, (k, j) => (j ? j * walsh(k, j + 1) : 1.7e12 + 1e10 * walsh(k, 1)));

const forEverySolver = SOLVERS.flatMap((solver): Case[] => [
  {
    name: `one column in large units leaves the others their variances, scores and residuals (${solver})`,
    async run({ options, backend }) {
      const rows = backend === 'cpu' ? 2 ** 15 : 2 ** 8;
      const x = withDate(rows);
      const pca = await fitPca(x, { ...options, solver, components: 3 });
      expectDigits(pca.explainedVariance, unbiased(rows, [1e20, 361, 324]), 6);
      // The squares of 1 to 17 sum to 1,785.
      expectDigits(pca.noiseVariance, unbiased(rows, [1785 / 17])[0], 6);
      if (solver !== 'auto') expect(pca.diagnostics.solver).to.equal(solver);
      const few = withDate(32);
      const scores = toRows(await pca.transform(few, options));
      expectClose(
        columnOf(scores, 2),
        range(32, (k) => 18 * walsh(k, 19)),
        1e-5,
      );
      expectDigits(
        await pca.reconstructionError(few, options),
        range(32, () => 1785),
        5,
      );
    },
  },
  {
    name: `a column that is constant but for rounding gets no variance, even if scaled (${solver})`,
    async run({ options }) {
      const price = [1, 2, 3, 5, 7, 9, 11, 13].map((q) => Math.round(199 * q) / 100 / q);
      expect(new Set(price).size).to.be.above(1);
      const y = [50, 48, 53, 47, 52, 49, 51, 55];
      const scaled = await fitPca({ price, y }, { ...options, solver, scale: true });
      expectWithin(scaled.explainedVariance, [1, 0], 1e-6);
      expect(scaled.diagnostics).to.deep.include({ rank: 1, constantNames: ['price'] });
      // Its roundings are far larger than the other column.
      const plain = await fitPca({ price: price.map((p) => p * 2 ** 70), y }, { ...options, solver });
      expectWithin(plain.explainedVariance, [399 / 56, 0], 1e-5);
    },
  },
  {
    name: `a time in two units is one component, though its rounding exceeds another column (${solver})`,
    async run({ options }) {
      const x = range(64, (k) => {
        const time = 1.7e12 + 1e10 * walsh(k, 1) + 1e9 * walsh(k, 2) + 1e8 * walsh(k, 4);
        return [time, 1e-7 * walsh(k, 8), time / 3];
      });
      const pca = await fitPca(x, { ...options, solver, whiten: true });
      expectDigits(pca.explainedVariance.subarray(0, 2), unbiased(64, [(1.0101e20 * 10) / 9, 1e-14]), 6);
      expect(pca.explainedVariance[2]).to.equal(0);
      const scores = toRows(await pca.transform(x, options));
      expectClose(
        columnOf(scores, 1),
        range(64, (k) => walsh(k, 8) * Math.sqrt(63 / 64)),
      );
    },
  },
]);

export const gradedPcaCases: Case[] = [
  ...forEverySolver,
  {
    name: 'one column in large units among a thousand leaves the others their axes',
    async run({ options, backend }) {
      const [rows, cols] = backend === 'cpu' ? [1024, 1000] : [128, 120];
      const x = matrixOf(rows, cols, (k, j) => (j ? (100 * walsh(k, j + 1)) / j ** 0.25 : 1e10 * walsh(k, 1)));
      const pca = await fitPca(x, { ...options, components: 3 });
      expectDigits(pca.explainedVariance, unbiased(rows, [1e20, 1e4, 1e4 / Math.SQRT2]), 6);
      expectWithin(pca.components.data, range(3, (k) => axis(cols, k)).flat(), 1e-5);
    },
  },
  {
    name: 'every variance of many columns over 48 digits is resolved, with orthogonal components',
    backends: ['cpu'],
    async run({ options }) {
      // Neighbouring columns are mixed by a rotation of 3, 4 and 5, which leaves the variances as they were.
      const unit = (j: number) => 10 ** (12 - j / 5);
      const source = (k: number, j: number) => unit(j) * walsh(k, j + 1);
      const x = matrixOf(128, 120, (k, j) => 0.6 * source(k, j) + (j % 2 ? -0.8 : 0.8) * source(k, j ^ 1));
      const pca = await fitPca(x, options);
      expectDigits(
        pca.explainedVariance,
        unbiased(
          128,
          range(120, (j) => unit(j) ** 2),
        ),
        6,
      );
      const entries = range(120, (k) => range(120, (j) => (j === k ? 0.6 : j === (k ^ 1) ? 0.8 : 0)));
      expectWithin(pca.components.data.map(Math.abs), entries.flat(), 1e-6);
    },
  },
  {
    name: 'a stream, and shards with constants of their own, resolve what rows in memory do',
    async run({ options }) {
      const rows = toRows(withDate(64));
      const expected = unbiased(64, [1e20, ...range(19, (j) => (19 - j) ** 2)]);
      const halves = [rows.slice(0, 32), rows.slice(32)];
      expectDigits((await fitPca(halves.values(), options)).explainedVariance, expected, 6);
      const shards = halves.map((half, b) => half.map((row) => [...row, 2023 + b, 0.05 + 0.002 * b]));
      const merged = mergeMoments(await Promise.all(shards.map((shard) => accumulate(shard, options))));
      expectDigits(solvePca(merged).explainedVariance.subarray(0, 21), [...expected, (0.250001 * 64) / 63], 6);
    },
  },
  {
    name: 'resident rows keep their small variances',
    backends: ['webgpu'],
    async run({ options }) {
      const resident = await upload(withDate(64), options);
      try {
        for (const solver of ['covariance', 'subspace'] as const) {
          const pca = await fitPca(resident, { ...options, solver, components: 3 });
          expectDigits(pca.explainedVariance, unbiased(64, [1e20, 361, 324]), 6);
        }
      } finally {
        resident.dispose();
      }
    },
  },
  {
    name: 'Moments that cannot decide a dependence give the components before it, and no stand-in for the rest',
    backends: ['cpu'],
    async run({ options }) {
      const shards = [0, 1].map((b) =>
        matrixOf(2 ** 15, 12, (k, j) => [2023 + b, 0.05 + 0.002 * b][j] ?? j * walsh(k, j)),
      );
      const merged = mergeMoments(await Promise.all(shards.map((shard) => accumulate(shard, options))));
      const noise = { ...merged.noise, products: merged.noise.products.map(() => 1e-9) };
      const pca = solvePca({ ...merged, noise });
      expect(pca.components.rows).to.equal(11);
      expect(pca.noiseVariance).to.equal(null);
      expect(pca.diagnostics.unresolved).to.include('too small for the sums');
      await expectError(() => solvePca({ ...merged, noise }, { components: 12 }), 'ACCURACY', 'resolve 11 components');
    },
  },
  {
    name: 'columns that are all but dependent whiten to uncorrelated scores, before and after saving',
    backends: ['cpu'],
    async run(context) {
      const random = new Random(1);
      const x = random.mix(random.normalRows(30, 3), 3e10).map((row) => row.map((value, j) => value * 7 ** j));
      for (const scale of [false, true]) {
        const pca = await checkedPca(context, { x, scale }, { whiten: true, tolerance: 1e-9 });
        const scores = toRows(await load(save(pca), { kind: 'pca' }).transform(x, { tolerance: 1e-9 }));
        expectWithin(exactPca({ x: scores }).variances, [1, 1, 1], 1e-8);
      }
    },
  },
  {
    name: "the subspace solver's second variance, found with the first, does not leak into the scores of a far smaller third",
    async run(context) {
      for (const seed of [1, 2, 3, 4]) {
        const x = new Random(seed).rowsWithSpectrum(40, 4, [1, 2e-6, 1e-14, 1e-16]);
        await checkedPca(context, { x }, { solver: 'subspace', components: 3 });
      }
    },
  },
  {
    name: 'a regression on components counts those in small units',
    async run({ options }) {
      const x = range(64, (k) => [1.7e12 + 1e10 * walsh(k, 1), 1e-6 * walsh(k, 2), 1e-9 * walsh(k, 4)]);
      const y = range(64, (k) => walsh(k, 1) + 2 * walsh(k, 2) + 3 * walsh(k, 4));
      const model = await fitPcr(x, y, { ...options, components: 2 });
      expect(model.components).to.equal(2);
      expectWithin(
        model.coefficients.map((w, j) => w * [1e10, 1e-6, 1e-9][j]),
        [1, 2, 0],
        2e-6,
      );
      expectDigits(model.residualSumOfSquares, 64 * 9, 6);
    },
  },
  {
    name: 'the variance along a vector is right where its terms cancel, and 0 where they are dependent',
    async run({ options }) {
      const x = range(64, (k) => [0.1 * k, 0.1 * k + 2 ** -20 * walsh(k, 3), 0.3 * k]);
      expectDigits((await pcaGradient(x, [1, -1, 0], options)).variance, 2 ** -40, 6);
      expect((await pcaGradient(x, [3, 0, -1], options)).variance).to.equal(0);
    },
  },
];
