// Public tables, against what R and statsmodels print for them.
import { expect } from 'chai';
import { fitLinear, fitPca, summarize } from 'gramian';
import type { Case } from '../contract/case.ts';
import { columnOf, toRows } from '../support/arrays.ts';
import { expectDigits, expectPrinted, expectWithin } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import { SOLVERS } from '../support/pca.ts';
import { readColumns } from './sources.ts';

const WINE_FEATURES = [
  'fixed acidity',
  'volatile acidity',
  'citric acid',
  'residual sugar',
  'chlorides',
  'free sulfur dioxide',
  'total sulfur dioxide',
  'density',
  'pH',
  'sulphates',
  'alcohol',
];

export const tableCases: Case[] = [
  {
    name: "mtcars matches R's lm(mpg ~ wt + hp)",
    async run({ options }) {
      const y = readColumns('mtcars', ['mpg']).flat();
      const model = await fitLinear(readColumns('mtcars', ['wt', 'hp']), y, options);
      expectDigits(termsOf(model), [37.22727012, -3.87783074, -0.03177295], 6);
      const { terms, residualSd, df, r2, f } = summarize(model);
      const standardErrors = terms.map((term) => term.standardError);
      expectPrinted(standardErrors, ['1.59879', '0.63273', '0.00903']);
      expectPrinted([residualSd, df, r2, f], ['2.593', '29', '0.8268', '69.21']);
    },
  },
  ...SOLVERS.map<Case>((solver) => ({
    name: `USArrests matches R's scaled prcomp (${solver})`,
    async run({ options }) {
      const x = readColumns('USArrests', ['Murder', 'Assault', 'UrbanPop', 'Rape']);
      const pca = await fitPca(x, { ...options, solver, scale: true });
      expectDigits(pca.explainedVariance.map(Math.sqrt), [1.5748783, 0.9948694, 0.5971291, 0.4164494], 6);
      // A residual of 1e-6 lets a component turn by that over the gap to the next, here 0.6 of the largest.
      expectWithin(toRows(pca.components)[0], [0.5358995, 0.5831836, 0.2781909, 0.5434321], 2e-6);
    },
  })),
  {
    name: "the penguins' scaled PCA drops two empty rows and matches R",
    async run({ options }) {
      const x = readColumns('penguins', ['bill_length_mm', 'bill_depth_mm', 'flipper_length_mm', 'body_mass_g']);
      const pca = await fitPca(x, { ...options, scale: true, missing: 'drop' });
      expect(pca.diagnostics.droppedRows).to.equal(2);
      expectWithin(toRows(pca.components)[0], [0.4552503, -0.4003347, 0.5760133, 0.5483502], 2e-6);
    },
  },
  {
    name: "red wine quality matches R's lm(quality ~ .)",
    async run({ options }) {
      const y = readColumns('winequality-red', ['quality']).flat();
      const model = await fitLinear(readColumns('winequality-red', WINE_FEATURES), y, options);
      const [density, alcohol] = ['density', 'alcohol'].map((name) => model.coefficients[WINE_FEATURES.indexOf(name)]);
      expectDigits([model.intercept, density, alcohol], [21.965208, -17.881164, 0.276198], 5.5);
      expectPrinted(model.r2, ['0.3606']);
    },
  },
  {
    name: "Mauna Loa's trend and season match statsmodels",
    async run({ options }) {
      const rows = readColumns('co2_mm_mlo', ['decimal date', 'average']);
      const years = columnOf(rows, 0).map((date) => date - 2000);
      const x = years.map((t) => [t, t * t, Math.sin(2 * Math.PI * t), Math.cos(2 * Math.PI * t)]);
      const model = await fitLinear(x, columnOf(rows, 1), options);
      expectDigits(termsOf(model), [369.52931066, 1.86567296, 0.01318653, 2.65275188, -0.98671289], 6);
    },
  },
  {
    name: "GISTEMP's warming trend matches statsmodels",
    async run({ options }) {
      const rows = readColumns('gistemp', ['Year', 'J-D'], /^Land-Ocean.*\n/);
      const model = await fitLinear(columnOf(rows, 0), columnOf(rows, 1), { ...options, missing: 'drop' });
      expect(model.count).to.equal(143);
      expectDigits(termsOf(model), [-15.06257781, 0.00775116], 6);
    },
  },
];
