// More columns than rows, against scikit-learn's results in fixtures.json and glmnet's in glmnet.json.
import { elasticNetPath, fitElasticNet, fitElasticNetCV, fitLinear, fitPcr, fitRidgeCV } from 'gramian';
import type { Case } from '../contract/case.ts';
import { range, toRows } from '../support/arrays.ts';
import { expectClose, expectDigits } from '../support/expect.ts';
import sklearn from './fixtures.json' with { type: 'json' };
import glmnet from './glmnet.json' with { type: 'json' };

const [ROWS, COLS] = [24, 1100];

/** The fixture scripts count rows and columns from 1. */
function table() {
  const cell = (i: number, j: number) => (1 + (j % 5)) * Math.sin((i * i * j + i * j * j) % 10007) + (j % 7);
  const all = range(ROWS + 4, (i) => range(COLS, (j) => cell(i + 1, j + 1)));
  const x = all.slice(0, ROWS);
  const y = x.map((row, i) => 3 + row[9] - 2 * row[499] + 0.5 * row[1098] + Math.sin((i + 1) ** 2));
  return { x, y, fresh: all.slice(ROWS), weights: range(ROWS, (i) => 1 + ((i + 1) % 3)) };
}

export const widePeerCases: Case[] = [
  {
    name: 'wide fits, and the errors of leaving each row out, match scikit-learn',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y, fresh, weights } = table();
      const search = await fitRidgeCV(x, y, { ...options, weights, folds: ROWS, alphas: [1e5, 1e3, 10] });
      expectDigits(search.foldErrors?.data ?? [], sklearn.wide.rowErrors.flat(), 8);
      const models = {
        shortest: await fitLinear(x, y, options),
        ridge: await fitLinear(x, y, { ...options, weights, alpha: 1e3 }),
        pcr: await fitPcr(x, y, { ...options, components: 5 }),
        lasso: await fitElasticNet(x, y, { ...options, alpha: 0.25, l1Ratio: 1 }),
        net: await fitElasticNet(x, y, { ...options, weights, alpha: 0.5, l1Ratio: 0.3 }),
      };
      for (const [name, model] of Object.entries(models))
        expectClose(await model.predict(fresh), sklearn.wide[name as keyof typeof models], 1e-8, name);
    },
  },
  {
    name: 'a stream that reopens may be too wide for Moments, and keeps the folds of a stream',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y, fresh } = table();
      const padded = (rows: number[][]) => rows.map((row) => [...row, ...range(8000, () => 0)]);
      const stream = () => [0, 12].map((at) => ({ x: padded(x.slice(at, at + 12)), y: y.slice(at, at + 12) }));
      const models = {
        shortest: await fitLinear(stream, options),
        pcr: await fitPcr(stream, { ...options, components: 5 }),
        lasso: await fitElasticNet(stream, { ...options, alpha: 0.25, l1Ratio: 1 }),
      };
      for (const [name, model] of Object.entries(models))
        expectClose(await model.predict(padded(fresh)), sklearn.wide[name as keyof typeof models], 1e-8, name);
      const search = await fitElasticNetCV(stream, { ...options, alphas: glmnet.alphas, l1Ratio: 1, folds: 4 });
      expectDigits(search.meanSquaredErrors, glmnet.search.errors, 8);
      const ridge = { ...options, alphas: [1e5, 1e3] };
      const inTurn = await fitRidgeCV(x, y, { ...ridge, folds: range(ROWS, (row) => row % 4) });
      expectDigits((await fitRidgeCV(stream, { ...ridge, folds: 4 })).meanSquaredErrors, inTurn.meanSquaredErrors, 8);
    },
  },
  {
    name: 'wide lasso and elastic-net paths, and a search, match glmnet',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y, weights } = table();
      const lasso = { ...options, alphas: glmnet.alphas, l1Ratio: 1 };
      const kinds = {
        lasso,
        scaledAndWeighted: { ...lasso, weights, scale: true },
        positive: { ...lasso, positive: true },
        net: { ...lasso, l1Ratio: glmnet.netRatio },
      };
      for (const [name, settings] of Object.entries(kinds)) {
        const { intercepts, coefficients } = await elasticNetPath(x, y, settings);
        for (const [at, row] of toRows(coefficients).entries()) {
          const { places, values } = glmnet[name as keyof typeof kinds][at];
          const wanted = range(COLS + 1, (place) => values[places.indexOf(place)] ?? 0);
          expectDigits([intercepts[at], ...row], wanted, 6, name);
        }
      }
      const search = await fitElasticNetCV(x, y, { ...lasso, folds: range(ROWS, (row) => row % 4) });
      expectDigits(search.meanSquaredErrors, glmnet.search.errors, 8);
      expectDigits(search.standardErrors, glmnet.search.standardErrors, 8);
    },
  },
];
