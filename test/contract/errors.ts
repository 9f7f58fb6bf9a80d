import { expect } from 'chai';
import { accumulate, fitLinear, fitPca, gaussian, polynomial, sigmoid } from 'gramian';
import { range } from '../support/arrays.ts';
import { expectClose, expectError } from '../support/expect.ts';
import { checkedFit, expectLinearContract, fitProblem, termsOf } from '../support/linear.ts';
import { SOLVERS } from '../support/pca.ts';
import { curveProblem, evenGaussians, randomProblem, separatedRows } from '../support/problems.ts';
import type { Case } from './case.ts';

/** Lets through a value that the types forbid, as a JavaScript caller could. */
const untyped = (value: unknown) => value as never;

const x = [0, 1, 2, 3];
const y = [1, 3, 5, 7];

const badCells = [
  { label: 'null', value: null, code: 'NON_FINITE' },
  { label: 'NaN', value: Number.NaN, code: 'NON_FINITE' },
  { label: 'Infinity', value: Number.POSITIVE_INFINITY, code: 'NON_FINITE' },
  { label: 'a string', value: '5', code: 'NOT_NUMERIC' },
];

const badLinearOptions = { alpha: -1, tolerance: 0, backend: 'cuda', missing: 'ignore', intercept: 'yes', basis: 'x' };
const badPcaOptions = { components: 4, solver: 'svd', maxIterations: 0, whiten: 'yes' };

export const errorCases: Case[] = [
  ...badCells.map<Case>(({ label, value, code }) => ({
    name: `${label} in x or y is named by row and column`,
    async run({ options }) {
      const inY = await expectError(() => fitLinear(x, untyped([1, 3, value, 7]), options), code, 'y[2]');
      expect(inY).to.include({ row: 2 });
      const rows = untyped(x.map((k) => [k, k === 2 ? value : k * k]));
      expect(await expectError(() => fitLinear(rows, y, options), code, 'x[2][1]')).to.include({ row: 2, column: 1 });
      for (const solver of SOLVERS) await expectError(() => fitPca(rows, { ...options, solver }), code, 'x[2][1]');
    },
  })),
  {
    name: 'a NaN far into a typed array is found',
    async run({ options }) {
      const [rows, cols] = [70_001, 3];
      const data = new Float32Array(rows * cols).map((_, i) => Math.sin(i * i));
      data[69_999 * cols + 2] = Number.NaN;
      const call = () => fitLinear({ data, rows, cols }, new Float64Array(rows), options);
      await expectError(call, 'NON_FINITE', 'x[69999][2]');
    },
  },
  {
    name: 'an infinite input is found even where a basis would make it finite',
    async run({ options }) {
      const placement = { centers: [0, 3], width: 1 };
      for (const basis of [gaussian(placement), sigmoid(placement)]) {
        const call = () => fitLinear(Float64Array.of(0, 1, Number.POSITIVE_INFINITY, 3), y, { ...options, basis });
        expect(await expectError(call, 'NON_FINITE')).to.include({ row: 2 });
      }
    },
  },
  {
    name: 'a NaN weight is named',
    async run({ options }) {
      const weights = [1, 1, 1, Number.NaN];
      await expectError(() => fitLinear(x, y, { ...options, weights }), 'NON_FINITE', 'weights[3]');
    },
  },
  {
    name: 'a ragged row is named',
    async run({ options }) {
      const call = () => fitLinear([[0, 1], [1, 0], [2], [3, 5]], y, options);
      expect(await expectError(call, 'SHAPE', 'x[2]')).to.include({ row: 2 });
    },
  },
  {
    name: 'a Matrix whose data has the wrong length is refused',
    async run({ options }) {
      await expectError(() => fitLinear({ data: new Float64Array(7), rows: 4, cols: 2 }, y, options), 'SHAPE', '7');
    },
  },
  {
    name: "missing: 'drop' removes rows with null or NaN, and counts them",
    async run({ options }) {
      for (const gap of [null, Number.NaN]) {
        const model = await fitLinear(x, [1, 3, gap, 7], { ...options, missing: 'drop' });
        expectClose(termsOf(model), [1, 2]);
        expect([model.count, model.diagnostics.droppedRows]).to.deep.equal([3, 1]);
      }
    },
  },
  {
    name: "missing: 'drop' equals removing the rows first, under a basis",
    async run(context) {
      const problem = curveProblem(3000, evenGaussians(6));
      const complete = (_: unknown, k: number) => k % 7 > 0;
      const holed = { ...problem, x: problem.x.map((row, k) => (complete(row, k) ? row : [Number.NaN])) };
      const model = await fitProblem(holed, { ...context.options, missing: 'drop' });
      const kept = { ...problem, x: problem.x.filter(complete), y: problem.y.filter(complete) };
      await expectLinearContract(context, kept, model);
    },
  },
  {
    name: "missing: 'drop' still refuses Infinity, and fails if no row is left",
    async run({ options }) {
      const dropping = { ...options, missing: 'drop' } as const;
      await expectError(() => fitLinear(x, [1, 3, Number.POSITIVE_INFINITY, 7], dropping), 'NON_FINITE', 'y[2]');
      await expectError(() => fitLinear([0, 1], [null, Number.NaN], dropping), 'NO_ROWS');
    },
  },
  {
    name: 'an unknown option is named',
    async run({ options }) {
      const misspelt = untyped({ ...options, lambda: 1 });
      for (const call of [
        () => fitLinear(x, y, misspelt),
        () => fitPca(x, misspelt),
        () => accumulate(x, y, misspelt),
      ]) {
        expect(await expectError(call, 'UNKNOWN_OPTION', 'lambda')).to.include({ option: 'lambda' });
      }
    },
  },
  {
    name: 'an invalid option is named',
    async run({ options }) {
      for (const [option, value] of Object.entries(badLinearOptions)) {
        const call = () => fitLinear(x, y, { ...options, [option]: value });
        expect(await expectError(call, 'INVALID_OPTION', option)).to.include({ option });
      }
      for (const [option, value] of Object.entries(badPcaOptions)) {
        const call = () => fitPca(separatedRows(10, 3), { ...options, [option]: value });
        expect(await expectError(call, 'INVALID_OPTION', option)).to.include({ option });
      }
    },
  },
  {
    name: 'a basis checks its settings',
    backends: ['cpu'],
    async run() {
      await expectError(() => polynomial({ degree: 1.5 }), 'INVALID_OPTION', 'degree');
      await expectError(() => polynomial({ degree: -1 }), 'INVALID_OPTION', 'degree');
      await expectError(() => gaussian({ centers: [0], width: 0 }), 'INVALID_OPTION', 'width');
      await expectError(() => sigmoid({ centers: [], width: 1 }), 'INVALID_OPTION', 'centers');
      await expectError(() => gaussian(untyped({ centers: [0], width: 1, sigma: 1 })), 'UNKNOWN_OPTION', 'sigma');
    },
  },
  {
    name: 'a basis, a model and a PCA refuse the wrong number of columns',
    async run({ options }) {
      const wide = separatedRows(4, 2);
      const basis = gaussian({ centers: [0, 1], width: 1 });
      await expectError(() => fitLinear(wide, y, { ...options, basis }), 'SHAPE');
      const model = await fitLinear(x, y, options);
      await expectError(() => model.predict(wide, options), 'SHAPE');
      const pca = await fitPca(separatedRows(10, 3), { ...options, components: 1 });
      await expectError(() => pca.transform(wide, options), 'SHAPE');
      await expectError(() => pca.inverseTransform(wide, options), 'SHAPE');
    },
  },
  {
    name: 'predict names a value that is not finite',
    async run({ options }) {
      const model = await fitLinear(x, y, options);
      await expectError(() => model.predict([[0], [Number.NaN]], options), 'NON_FINITE', 'x[1]');
    },
  },
  {
    name: 'magnitudes whose squares overflow are refused',
    async run({ options }) {
      await expectError(() => fitLinear([1e200, -2e200, 3e200, 0], y, options), 'OUT_OF_RANGE');
    },
  },
  {
    name: 'Moments too wide to hold are refused',
    async run({ options }) {
      const wide = range(3, (k) => range(100_000, () => k));
      await expectError(() => accumulate(wide, options), 'TOO_WIDE');
    },
  },
  {
    name: 'a failed call leaves the backend working',
    async run(context) {
      await expectError(() => fitLinear(x, [1, Number.NaN, 5, 7], context.options), 'NON_FINITE');
      await checkedFit(context, randomProblem(100, 3));
    },
  },
];
