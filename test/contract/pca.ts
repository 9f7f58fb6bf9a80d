import { expect } from 'chai';
import { fitPca } from 'gramian';
import { exactPca, svdPca } from '../oracle/pca.ts';
import { range, toRows } from '../support/arrays.ts';
import { expectError, expectNoFallback, expectWithin } from '../support/expect.ts';
import { checkedPca, expectPcaContract, SOLVERS } from '../support/pca.ts';
import { randomWeights, separatedRows } from '../support/problems.ts';
import { Random } from '../support/random.ts';
import type { Case } from './case.ts';

const settings = {
  scaled: { scale: true },
  uncentred: { center: false },
  weighted: { weights: randomWeights(203).map((weight, k) => (k % 9 ? weight : 0)) },
};

const slowSpectrum = () => range(40, (k) => 1 - k / 2000);

const hardSpectra = {
  'small variances beside huge ones': [1e8, 1e4, 1, 0.5, 0.2],
  'repeated eigenvalues': [4, 4, 4, 1, 1, 0.25],
  'eigenvalues that differ in the seventh digit': [1 + 2e-7, 1 + 1e-7, 1, 0.1],
  'a slow spectrum': slowSpectrum(),
};

const forEverySolver = SOLVERS.flatMap((solver): Case[] => [
  {
    name: `separated components need no fallback (${solver})`,
    async run(context) {
      // The iterative solvers multiply in f32, so six digits of each variance may take the CPU's help.
      const tolerance = solver === 'subspace' || solver === 'gradient' ? 1e-4 : undefined;
      const { diagnostics } = await checkedPca(
        context,
        { x: separatedRows(515, 13) },
        { solver, components: 3, tolerance },
      );
      expectNoFallback(context, diagnostics);
      if (solver !== 'auto') expect(diagnostics.solver).to.equal(solver);
    },
  },
  ...Object.entries(settings).map<Case>(([label, setting]) => ({
    name: `${label} components meet the contract (${solver})`,
    async run(context) {
      await checkedPca(context, { x: separatedRows(203, 7), ...setting }, { solver, components: 3 });
    },
  })),
  {
    name: `a fraction keeps the fewest components that exceed it (${solver})`,
    async run({ options }) {
      const x = new Random(1).rowsWithSpectrum(50, 6, [60, 25, 10, 4, 1]);
      for (const [components, count] of [
        [0.5, 1],
        [0.61, 2],
        [0.94, 3],
        [0.995, 5],
      ]) {
        expect((await fitPca(x, { ...options, solver, components })).components.rows).to.equal(count);
      }
    },
  },
  {
    name: `a cluster gives perpendicular components of its subspace (${solver})`,
    async run(context) {
      await checkedPca(context, { x: new Random(2).rowsWithSpectrum(60, 9, [4, 4, 4, 1]) }, { solver, components: 3 });
    },
  },
]);

const iterative = (['subspace', 'gradient'] as const).flatMap((solver): Case[] => [
  {
    name: `a solver that runs out of iterations says so, with what it has (${solver})`,
    async run({ options }) {
      const x = new Random(3).rowsWithSpectrum(
        130,
        120,
        range(120, (k) => 1 - k / 2000),
      );
      const call = () => fitPca(x, { ...options, solver, components: 2, maxIterations: 2 });
      const { partial } = await expectError(call, 'NOT_CONVERGED', 'maxIterations');
      expect(partial).to.have.nested.property('components.cols', 120);
      expect(partial).to.have.nested.property('diagnostics.errorEstimate').above(1e-6);
    },
  },
  {
    name: `the same seed gives the same components (${solver})`,
    async run({ options }) {
      const seeded = () => fitPca(separatedRows(101, 30), { ...options, solver, components: 2, seed: 7 });
      expectWithin((await seeded()).components.data, (await seeded()).components.data, 0);
    },
  },
]);

export const pcaCases: Case[] = [
  ...forEverySolver,
  ...iterative,
  ...Object.entries(hardSpectra).map<Case>(([label, variances]) => ({
    name: `'auto' meets the contract on ${label}, tall and wide`,
    async run(context) {
      for (const [rows, cols] of [
        [301, 45],
        [45, 1501],
      ]) {
        const x = new Random(rows).rowsWithSpectrum(rows, cols, variances);
        await checkedPca(context, { x }, { components: 4 }, svdPca({ x }));
      }
    },
  })),
  {
    name: 'all components are returned by default, and the rank counts the real ones',
    async run(context) {
      const pca = await checkedPca(context, { x: new Random(4).normalRows(5, 8) });
      expect(pca.components).to.include({ rows: 5, cols: 8 });
      expect(pca.diagnostics.rank).to.equal(4);
    },
  },
  {
    name: 'the gradient solver reports an objective that rises to each variance',
    async run({ options }) {
      const x = separatedRows(301, 6);
      const objectives: number[][] = [[], []];
      await fitPca(x, {
        ...options,
        solver: 'gradient',
        components: 2,
        onProgress(event) {
          if (event.phase === 'iterate') objectives[event.component ?? -1].push(event.objective);
        },
      });
      const { variances } = exactPca({ x });
      for (const [k, steps] of objectives.entries()) {
        expect(steps.length).to.be.above(2);
        const slack = 1e-5 * variances[k];
        for (let step = 1; step < steps.length; step++) expect(steps[step]).to.be.above(steps[step - 1] - slack);
        expectWithin(steps[steps.length - 1], (variances[k] * 300) / 301, slack, 'last objective');
      }
    },
  },
  ...[Uint8Array, Uint8ClampedArray, Int8Array].map<Case>((Type) => ({
    name: `${Type.name} data meets the contract, by the one-product kernel on WebGPU`,
    async run(context) {
      const random = new Random(5);
      const data = new Type(range(1027 * 11, (i) => random.integer(i % 11 ? 256 : 2)));
      const matrix = { data, rows: 1027, cols: 11 };
      const pca = await fitPca(matrix, { ...context.options, solver: 'covariance' });
      expectPcaContract(exactPca({ x: toRows(matrix) }), pca);
      expectNoFallback(context, pca.diagnostics);
      if (context.backend === 'webgpu') expect(pca.diagnostics.precision).to.equal('i8');
    },
  })),
];
