// Public tables, against scikit-learn's results in fixtures.json, and Bishop's ridge fits.
import { expect } from 'chai';
import {
  elasticNetPath,
  fitBayesianLinear,
  fitElasticNet,
  fitElasticNetCV,
  fitLinear,
  fitRidgeCV,
  polynomial,
  ridgePath,
} from 'gramian';
import { inferSchema, initParser } from 'udsv';
import { type Case, type Context, topic } from '../contract/case.ts';
import { readNistSets } from '../data/nist.ts';
import { readColumns, readReference } from '../data/sources.ts';
import { toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectNoFallback } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import expected from './fixtures.json' with { type: 'json' };
import { dualRidge } from './oracle.ts';

function readTable(name: string): Record<string, number | string | null>[] {
  const text = readReference(`tables/${name}.csv`).replaceAll(/(?<=,)NA\b/g, '');
  return initParser(inferSchema(text, {}, 400)).typedObjs(text);
}

/** Eight digits of each value on the CPU, which makes a zero exact, and the tolerance on WebGPU. */
function expectAgreement({ backend }: Context, found: ArrayLike<number>, wanted: number[]): void {
  if (backend === 'cpu') expectDigits(found, wanted, 8);
  else expectClose(found, wanted);
}

export function regularisationOnData(): Case[] {
  const wine = readTable('winequality-red');
  const target = 'quality';
  const weights = wine.map((_, row) => 1 + (row % 3));
  const { ridgeAlphas: alphas } = expected;
  return topic('regularisation', [
    {
      name: "red wine's lasso and weighted elastic net match scikit-learn",
      async run(context) {
        const lasso = await fitElasticNet(wine, { ...context.options, target, alpha: 0.002, l1Ratio: 1 });
        expectAgreement(context, termsOf(lasso), expected.wineLasso);
        expectNoFallback(context, lasso.diagnostics);
        const net = await fitElasticNet(wine, { ...context.options, target, weights, alpha: 0.01, l1Ratio: 0.3 });
        expectAgreement(context, termsOf(net), expected.wineWeightedNet);
      },
    },
    {
      name: "red wine's cross-validated lasso matches LassoCV",
      async run(context) {
        const found = await fitElasticNetCV(wine, { ...context.options, target, l1Ratio: 1, alphas: 12 });
        const { alphas, alpha, errors, terms } = expected.wineLassoCV;
        expectAgreement(context, [found.alpha, ...found.alphas], [alpha, ...alphas]);
        expectAgreement(context, found.foldErrors.data, errors.flat());
        expectAgreement(context, termsOf(found.model), terms);
        expectNoFallback(context, found.model.diagnostics);
      },
    },
    {
      name: "red wine's weighted choice of l1Ratio matches ElasticNetCV",
      async run(context) {
        const settings = { target, weights, l1Ratio: [0.2, 0.9], alphas: 6, folds: 4 };
        const found = await fitElasticNetCV(wine, { ...context.options, ...settings });
        const { alpha, l1Ratio, errors, terms } = expected.wineWeightedNetCV;
        expectAgreement(context, [found.alpha, found.l1Ratio], [alpha, l1Ratio]);
        expectAgreement(
          context,
          found.curves.flatMap((curve) => [...curve.foldErrors.data]),
          errors.flat(2),
        );
        expectAgreement(context, termsOf(found.model), terms);
      },
    },
    {
      name: "red wine's ridge path matches Ridge, and its GCV an SVD's",
      async run(context) {
        const path = await ridgePath(wine, { ...context.options, target, alphas });
        const { terms, freedom, gcv } = expected.wineRidgePath;
        for (const [at, row] of toRows(path.coefficients).entries())
          expectAgreement(context, [path.intercepts[at], ...row], terms[at]);
        expectAgreement(context, path.degreesOfFreedom, freedom);
        expectAgreement(context, path.gcv, gcv);
        const { alpha } = await fitRidgeCV(wine, { ...context.options, target, alphas });
        expect(alpha).to.equal(alphas[gcv.indexOf(Math.min(...gcv))]);
      },
    },
    {
      name: "red wine's five-fold ridge matches RidgeCV, and with weights a refit of each fold",
      async run(context) {
        const found = await fitRidgeCV(wine, { ...context.options, target, alphas, folds: 5 });
        expect(found.alpha).to.equal(expected.wineRidgeCV.alpha);
        expectAgreement(context, found.foldErrors?.data ?? [], expected.wineRidgeCV.errors.flat());
        expectAgreement(context, termsOf(found.model), expected.wineRidgeCV.terms);
        const weighted = await fitRidgeCV(wine, { ...context.options, target, alphas, folds: 5, weights });
        expectAgreement(context, weighted.foldErrors?.data ?? [], expected.wineWeightedRidgeErrors.flat());
      },
    },
    {
      name: "mtcars' elastic-net path matches enet_path",
      async run(context) {
        const x = readColumns('mtcars', ['cyl', 'disp', 'hp', 'drat', 'wt', 'qsec', 'vs', 'am', 'gear', 'carb']);
        const path = await elasticNetPath(x, readColumns('mtcars', ['mpg']).flat(), {
          ...context.options,
          alphas: 8,
          l1Ratio: 0.5,
        });
        expectAgreement(context, path.alphas, expected.carsPath.alphas);
        const [first, ...rest] = toRows(path.coefficients);
        expect(first).to.deep.equal(new Array(10).fill(0));
        expectAgreement(context, rest.flat(), expected.carsPath.coefficients.slice(1).flat());
      },
    },
    {
      name: "the penguins' lasso with categories and missing values matches scikit-learn",
      async run(context) {
        const model = await fitElasticNet(readTable('penguins'), {
          ...context.options,
          target: 'body_mass_g',
          features: ['species', 'sex', 'bill_length_mm', 'flipper_length_mm'],
          missing: 'drop',
          alpha: 15,
          l1Ratio: 1,
        });
        expect(model.diagnostics.droppedRows).to.equal(11);
        expectAgreement(context, termsOf(model), expected.penguinsLasso);
      },
    },
    {
      name: "a cubic of Longley's 16 rows has its exact ridge, a choice of α and a Bayesian fit",
      async run({ options }) {
        const [longley] = readNistSets().filter(({ name }) => name === 'Longley');
        const problem = { ...longley.problem, basis: { kind: 'polynomial', degree: 3 } as const };
        const { x, y } = problem;
        const settings = { ...options, basis: polynomial({ degree: 3 }) };
        const exactAt = dualRidge(problem);
        const models = [
          await fitLinear(x, y, { ...settings, alpha: 1 }),
          await fitBayesianLinear(x, y, settings),
          (await fitRidgeCV(x, y, { ...settings, backend: 'cpu', device: undefined, alphas: [1e26, 1e16] })).model,
        ];
        const between = x.slice(1).map((row, i) => row.map((value, j) => (value + x[i][j]) / 2));
        for (const model of models)
          expectClose(await model.predict([...x, ...between]), exactAt(model.alpha, [...x, ...between]), 1e-8);
        expect(models[1].r2).to.be.above(0.99);
      },
    },
    {
      name: "one ridge path gives Bishop's Table 1.2, whose penalty covers the intercept",
      async run(context) {
        const lines = readReference('prml/curvefitting.txt').trim().split('\n');
        const [x, t] = lines.map((line) => line.trim().split(/\s+/).map(Number));
        const tables = JSON.parse(readReference('prml/tables.json'));
        const settings = { ...context.options, alphas: [1, Math.exp(-18)] };
        const powers = x.map((value) => Array.from({ length: 10 }, (_, power) => value ** power));
        const penalised = await ridgePath(powers, t, { ...settings, intercept: false });
        const free = await ridgePath(x, t, { ...settings, basis: polynomial({ degree: 9 }) });
        for (const [at, lnLambda] of [0, -18].entries()) {
          const column = (reading: string) => tables[`1.2 lnLambda=${lnLambda}`].computed[reading].w.map(Number);
          expectAgreement(context, toRows(penalised.coefficients)[at], column('x from file'));
          const terms = [free.intercepts[at], ...toRows(free.coefficients)[at]];
          expectAgreement(context, terms, column('x from file, w0 not penalised'));
        }
      },
    },
  ]);
}
