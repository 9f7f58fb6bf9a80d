// Lassos of far more columns than rows, against the conditions for a minimum on all of the columns.
import { expect } from 'chai';
import { elasticNetPath, fitElasticNet, fitElasticNetCV, fitLinear, load, save } from 'gramian';
import type { Case } from '../contract/case.ts';
import { dot, range, toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectNoFallback } from '../support/expect.ts';
import { Random } from '../support/random.ts';

const ROWS = 16;

function wide(cols: number) {
  const random = new Random(cols);
  const x = random
    .normalRows(ROWS, cols)
    .map((row) => row.map((value, j) => (j === 5 ? 7 : j + (1 + (j % 3)) * value)));
  return { x, y: x.map((row) => 2 * row[cols - 1] - row[700] + 0.3 * random.normal()) };
}

interface Fit {
  coefficients: ArrayLike<number>;
  intercept: number;
  alpha: number;
  l1Ratio?: number;
  scale?: boolean;
  positive?: boolean;
}

function expectMinimum(
  x: number[][],
  y: number[],
  { coefficients, intercept, alpha, l1Ratio = 1, scale, positive }: Fit,
) {
  const residuals = x.map((row, i) => y[i] - intercept - dot(row, coefficients));
  const [l1, l2] = [alpha * l1Ratio, alpha * (1 - l1Ratio)];
  let worst = 0;
  for (let j = 0; j < coefficients.length; j++) {
    const mean = x.reduce((sum, row) => sum + row[j], 0) / y.length;
    const column = x.map((row) => row[j] - mean);
    const unit = (scale && Math.sqrt(dot(column, column) / y.length)) || 1;
    const [pull, w] = [dot(column, residuals) / y.length / unit, coefficients[j] * unit];
    worst = Math.max(worst, w ? Math.abs(pull - l2 * w - l1 * Math.sign(w)) : (positive ? pull : Math.abs(pull)) - l1);
  }
  expect(worst).to.be.at.most(1e-6 * l1);
}

export const workingSetCases: Case[] = [
  {
    name: 'a lasso of more columns than Moments may have is at its minimum, and is a whole model',
    async run(context) {
      const { x, y } = wide(8300);
      const model = await fitElasticNet(x, y, { ...context.options, alpha: 0.2, l1Ratio: 1 });
      expectMinimum(x, y, model);
      expectNoFallback(context, model.diagnostics);
      expect(model.diagnostics.dependentColumns).to.deep.equal([5]);
      expectClose(
        await model.predict(x),
        x.map((row) => model.intercept + dot(row, model.coefficients)),
        1e-9,
      );
      expect(load(save(model))).to.deep.equal(model);
    },
  },
  {
    name: 'a wide path, scaled or positive, is at its minimum at every α, and so is each of several targets',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = wide(4100);
      for (const kind of [
        { l1Ratio: 1, scale: true },
        { l1Ratio: 0.3, positive: true },
      ]) {
        const { alphas, coefficients, intercepts } = await elasticNetPath(x, y, { ...options, ...kind, alphas: 8 });
        for (const [at, row] of toRows(coefficients).entries())
          expectMinimum(x, y, { ...kind, coefficients: row, intercept: intercepts[at], alpha: alphas[at] });
      }
      const other = x.map((row) => row[3]);
      const both = await fitElasticNet(
        x,
        y.map((value, i) => [value, other[i]]),
        { alpha: 0.1, l1Ratio: 1 },
      );
      expectMinimum(x, other, { coefficients: toRows(both.coefficients)[1], intercept: both.intercept[1], alpha: 0.1 });
    },
  },
  {
    name: 'a wide search of columns of low rank ends once its fits are those of least squares',
    backends: ['cpu'],
    async run() {
      const random = new Random(4);
      const [few, loadings] = [random.normalRows(ROWS, 3), random.normalRows(600, 3)];
      const x = few.map((row) => loadings.map((loading) => dot(row, loading)));
      const y = few.map(([a, b]) => 5 * a - b + 0.01 * random.normal());
      const { alphas, model } = await fitElasticNetCV(x, y, { l1Ratio: 1 });
      expect(alphas[alphas.length - 1]).to.be.above(1e-8 * alphas[0]);
      expectMinimum(x, y, model);
      expectClose(await model.predict(x), await (await fitLinear(few, y)).predict(few), 2e-3);
    },
  },
  {
    name: 'a wide lasso of word counts, whose rare words are copies of each other, is at its minimum',
    backends: ['cpu'],
    async run() {
      const random = new Random(5);
      const x = range(ROWS, () => range(8300, () => Number(random.normal() > 2)));
      const y = range(ROWS, () => random.normal());
      const model = await fitElasticNet(x, y, { l1Ratio: 1, alpha: 0.01, scale: true });
      expectMinimum(x, y, model);
      expect(model.diagnostics.covers).to.equal('fitted values');
    },
  },
  {
    name: "a wide search scores each fold as a refit of the others' rows does",
    backends: ['cpu'],
    async run() {
      const { x, y } = wide(4100);
      const folds = range(ROWS, (row) => row % 2);
      const { foldErrors, model } = await fitElasticNetCV(x, y, { l1Ratio: 1, folds, alphas: [0.1] });
      expectMinimum(x, y, model);
      for (const fold of [0, 1]) {
        const pick = <T>(values: T[], inside: boolean) => values.filter((_, row) => (folds[row] === fold) === inside);
        const refit = await fitElasticNet(pick(x, false), pick(y, false), { l1Ratio: 1, alpha: 0.1 });
        expectMinimum(pick(x, false), pick(y, false), refit);
        const misses = (await refit.predict(pick(x, true))).map((value, i) => value - pick(y, true)[i]);
        expectDigits(foldErrors.data[fold], dot([...misses], misses) / misses.length, 6);
      }
    },
  },
];
