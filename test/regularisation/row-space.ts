// Fits of far more columns than rows, against the exact solution of their dual.

import { expect } from 'chai';
import {
  fitBayesianLinear,
  fitElasticNet,
  fitLinear,
  fitPcr,
  fitRidgeCV,
  leverage,
  load,
  predictIntervals,
  residuals,
  ridgePath,
  save,
  summarize,
} from 'gramian';
import { Matrix } from 'ml-matrix';
import type { Case } from '../contract/case.ts';
import { dot, range, toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectError, expectNoFallback } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { Random } from '../support/random.ts';
import { dualRidge } from './oracle.ts';

const ROWS = 6;

function wide(cols: number, change = (value: number, _column: number) => value) {
  const random = new Random(cols);
  // Few bits keep the oracle quick.
  const draw = () => range(cols, (j) => change(Math.round(64 * random.normal()) / 64, j));
  return { x: range(ROWS, draw), y: range(ROWS, () => 5 + random.normal()), fresh: range(2, draw) };
}

const DESIGNS: Record<string, () => ReturnType<typeof wide>> = {
  'a timestamp that barely varies, and a constant': () => wide(1100, (value, j) => [1.7e12 + value, 7][j] ?? value),
  'a column 1e5 times the rest': () => wide(1100, (value, j) => (j ? value : 1e5 * value)),
  'a column 1e14 times the rest, among more than Moments may have': () =>
    wide(8200, (value, j) => (j ? value : 1e14 * value)),
  'a repeated row among columns of many sizes': () => {
    const { x, ...rest } = wide(1100, (value, j) => value * ([2 ** 30, 2 ** -30][j] ?? 1));
    return { x: [x[3], ...x.slice(1)], ...rest };
  },
  'a repeated row': () => {
    const { x, ...rest } = wide(1100);
    return { x: [x[3], ...x.slice(1, 5), x[2]], ...rest };
  },
};

export const rowSpaceCases: Case[] = [
  ...Object.entries(DESIGNS).map<Case>(([name, make], index) => ({
    name: `a wide ridge, its path and the shortest fit are exact with ${name}`,
    backends: index === 0 ? undefined : ['cpu'],
    async run({ options }) {
      const { x, y, fresh } = make();
      const [exactAt, rows] = [dualRidge({ x, y }), [...x, ...fresh]];
      for (const alpha of [500, 0]) {
        const model = await fitLinear(x, y, { ...options, alpha });
        const exact = exactAt(alpha || 1e-40, rows);
        expectClose(await model.predict(rows), exact, 1e-8);
        if (alpha)
          expectDigits(
            model.residualSumOfSquares,
            y.reduce((sum, value, i) => sum + (value - exact[i]) ** 2, 0),
            6,
          );
      }
      const path = await ridgePath(x, y, { ...options, alphas: [1e4, 500] });
      expectClose(
        [path.intercepts[1], ...toRows(path.coefficients)[1]],
        termsOf(await fitLinear(x, y, { alpha: 500 })),
      );
    },
  })),
  {
    name: 'a wide search with weights, scale and a dropped row chooses as on standardised, repeated rows, and its model is whole',
    async run(context) {
      const { x, y, fresh } = wide(1030, (value, j) => value * 2 ** (j % 40));
      const weights = [1, 2, 3, 1, 2, 3];
      const settings = { ...context.options, scale: true, missing: 'drop', weights: [1, ...weights] } as const;
      const given = [
        [x[0].map((value, j) => (j === 9 ? Number.NaN : value)), ...x],
        [0, ...y],
      ] as const;
      const { model } = await fitRidgeCV(...given, { ...settings, alphas: [1e4, 1e2] });
      expectNoFallback(context, model.diagnostics);
      expect(model.diagnostics.droppedRows).to.equal(1);
      expect(load(save(model))).to.deep.equal(model);
      expect(save(model).length).to.be.below(200 * 1030);
      expect(summarize(model).terms).to.have.length(1031);
      const left = await residuals(model, ...given, { missing: 'drop', weights: settings.weights });
      expectDigits(
        dot(
          weights,
          left.slice(1).map((value) => value * value),
        ),
        model.residualSumOfSquares,
        6,
      );
      await expectError(() => leverage(model, x, y, { weights }), 'UNSUPPORTED');
      const repeated = <T>(values: T[]) => values.flatMap((value, row) => range(weights[row], () => value));
      const deviations = new Matrix(repeated(x)).standardDeviation('column', { unbiased: false });
      const standard = (rows: number[][]) => rows.map((row) => row.map((value, j) => value / deviations[j]));
      const plain = await fitLinear(standard(repeated(x)), repeated(y), { backend: 'cpu', alpha: model.alpha });
      expectClose(await model.predict(fresh), await plain.predict(standard(fresh)));
    },
  },
  {
    name: 'a wide Bayesian fit has the precisions, the covariance and the bands of its few columns spread over many',
    async run({ options }) {
      const few = wide(9);
      // Each column comes 1,024 times over, at a thirty-second of its size, which only turns the rows.
      const spread = (rows: number[][]) => rows.map((row) => range(9216, (j) => row[j % 9] / 32));
      const small = await fitBayesianLinear(few.x, few.y, { backend: 'cpu' });
      const model = await fitBayesianLinear(spread(few.x), few.y, options);
      const measures = ({ posterior }: typeof model) => [
        posterior.noisePrecision,
        posterior.priorPrecision,
        posterior.logEvidence,
      ];
      expectDigits(measures(model), measures(small), 6);
      const rows = [...few.x, ...few.fresh];
      const copy = load(save(model), { kind: 'linear' }) as typeof model;
      const [found, wanted] = [await predictIntervals(copy, spread(rows)), await predictIntervals(small, rows)];
      expectClose(found.mean, wanted.mean);
      expectDigits(found.standardError, wanted.standardError, 6);
    },
  },
  {
    name: 'the bands of a wide Bayesian fit keep their digits beside a column of huge values',
    backends: ['cpu'],
    async run({ options }) {
      const few = wide(9, (value, j) => (j ? value : 2 ** 26 * value));
      const y = few.x.map((row) => row[1] + row[2]);
      const spread = (rows: number[][]) =>
        rows.map(([huge, ...rest]) => [huge, ...range(2048, (j) => rest[j % 8] / 16)]);
      const settings = { ...options, coefficientPrior: { shape: 100, rate: 100 } };
      const rows = [...few.x, ...few.fresh];
      const found = await predictIntervals(await fitBayesianLinear(spread(few.x), y, settings), spread(rows));
      const wanted = await predictIntervals(await fitBayesianLinear(few.x, y, settings), rows);
      expectDigits(found.standardError, wanted.standardError, 6);
    },
  },
  {
    name: 'wide rows that do not vary give a flat regression on components, and leave later fits right',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = wide(300, () => 0);
      const flat = await fitPcr(x, y, { ...options, components: 1 });
      expectClose(termsOf(flat), [y.reduce((sum, value) => sum + value) / ROWS, ...x[0]]);
      expectClose(termsOf(await fitLinear([1, 2, 3], [3, 5, 7], options)), [1, 2]);
    },
  },
  {
    name: 'leaving each row out gives the errors of a refit without it, whatever the options',
    backends: ['cpu'],
    async run() {
      const { x, y } = wide(40, (value, j) => (j ? value * j : 1.7e12 + 1e5 * value));
      const both = y.map((value, row) => [value, row]);
      const weights = [1, 20, 3, 0.1, 2, 3];
      for (const kind of [{ weights }, { scale: true }, { scale: true, intercept: false, weights }]) {
        const settings = { ...kind, alphas: [1e3, 1, 0] };
        const found = await fitRidgeCV(x, both, { ...settings, folds: ROWS });
        const refitted = await fitRidgeCV(x, both, { ...settings, folds: range(ROWS, (row) => row) });
        expectDigits(found.foldErrors?.data ?? [], refitted.foldErrors?.data ?? [], 6);
      }
    },
  },
  {
    name: 'wide folds, several targets and no intercept are exact, and a bad value is named',
    backends: ['cpu'],
    async run() {
      const { x, y } = wide(1100);
      const { foldErrors } = await fitRidgeCV(x, y, { folds: ROWS, alphas: [300] });
      const without = <T>(values: T[], row: number) => values.filter((_, other) => other !== row);
      const missed = y.map(
        (value, row) => value - dualRidge({ x: without(x, row), y: without(y, row) })(300, [x[row]])[0],
      );
      expectDigits(
        foldErrors?.data ?? [],
        missed.map((miss) => miss * miss),
        6,
      );
      const both = await fitLinear(
        x,
        y.map((value) => [value, 1 - value]),
        { intercept: false },
      );
      expectClose(
        (await both.predict(x)).data,
        y.flatMap((value) => [value, 1 - value]),
        1e-9,
      );
      expect([...both.intercept]).to.deep.equal([0, 0]);
      const spoiled = x.map((row, i) => row.map((value, j) => (i === 4 && j === 77 ? Number.NaN : value)));
      await expectError(() => fitLinear(spoiled, y), 'NON_FINITE', 'x[4][77]');
      await expectError(() => fitLinear(x, [...y.slice(1), Number.NaN]), 'NON_FINITE', 'y[5]');
      const many = wide(8200);
      expectClose(await (await fitLinear(many.x, many.y)).predict(many.x), many.y, 1e-9);
      const net = await fitElasticNet(many.x, many.y, { l1Ratio: 0, alpha: 100 });
      expectClose(termsOf(net), termsOf(await fitLinear(many.x, many.y, { alpha: 100 * ROWS })));
      // Two rows differ only in columns that the others swamp.
      const graded = wide(8200, (value, j) => (j < 100 ? 1e14 * value : value));
      graded.x[1].splice(0, 100, ...graded.x[2].slice(0, 100));
      await expectError(() => fitLinear(graded.x, graded.y, { alpha: 1 }), 'ACCURACY', 'scale: true');
    },
  },
];
