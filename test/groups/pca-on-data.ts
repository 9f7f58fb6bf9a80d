import { expect } from 'chai';
import { accumulate, fitPca, fitPcr, solvePcr } from 'gramian';
import type { Case } from '../contract/case.ts';
import { toRows } from '../support/arrays.ts';
import { expectClose, expectDigits, expectNoFallback, expectWithin } from '../support/expect.ts';
import fixtures from './fixtures.json' with { type: 'json' };
import { readRows } from './tables.ts';

const SETTINGS = {
  plain: { components: 3 },
  scaled: { components: 0.7, scale: true },
  whitened: { components: 4, whiten: true },
};

function wine() {
  const rows = readRows('winequality-red');
  const features = Object.keys(rows[0]).filter((name) => name !== 'quality');
  return { rows, features, some: fixtures.rows.map((row) => rows[row]) };
}

const errorOn = (backend: string) => (backend === 'cpu' ? 1e-8 : 1e-6);

export const pcaOnData: Case[] = [
  ...(['plain', 'scaled', 'whitened'] as const).map<Case>((label) => ({
    name: `a ${label} PCA of red wine matches scikit-learn`,
    async run(context) {
      const { rows, features, some } = wine();
      const [expected, error] = [fixtures.pca[label], errorOn(context.backend)];
      const pca = await fitPca(rows, { ...context.options, ...SETTINGS[label], features });
      expectNoFallback(context, pca.diagnostics);
      for (const field of ['explainedVariance', 'explainedVarianceRatio', 'singularValues', 'noiseVariance'] as const)
        expectDigits(pca[field], expected[field], -Math.log10(error), field);
      expectClose(pca.components.data, expected.components.flat(), error, 'components');
      expectClose(pca.loadings.data, expected.loadings.flat(), error, 'loadings');
      expectClose((await pca.transform(some, context.options)).data, expected.scores.flat(), 2 * error, 'scores');
      expectClose(await pca.reconstructionError(some, context.options), expected.reconstructionError, error);
    },
  })),
  {
    name: "an uncentred PCA of red wine matches scikit-learn's TruncatedSVD",
    async run({ options, backend }) {
      const { rows, features, some } = wine();
      const [expected, error] = [fixtures.truncated, errorOn(backend)];
      const pca = await fitPca(rows, { ...options, features, components: 3, center: false });
      expectDigits(pca.singularValues, expected.singularValues, -Math.log10(error));
      expectClose(pca.components.data, expected.components.flat(), error);
      expectClose((await pca.transform(some, options)).data, expected.scores.flat(), error);
    },
  },
  {
    name: "named tables of USArrests and penguins reproduce R's prcomp",
    async run({ options }) {
      const crimes = ['Murder', 'Assault', 'UrbanPop', 'Rape'];
      const arrests = await fitPca(readRows('USArrests'), { ...options, features: crimes, scale: true });
      expect(arrests.featureNames).to.deep.equal(crimes);
      expectWithin(arrests.explainedVariance.map(Math.sqrt), [1.5748783, 0.9948694, 0.5971291, 0.4164494], 1e-7);
      expectWithin(toRows(arrests.components)[0], [0.5358995, 0.5831836, 0.2781909, 0.5434321], 1e-7);

      const features = ['bill_length_mm', 'bill_depth_mm', 'flipper_length_mm', 'body_mass_g'];
      const penguins = await fitPca(readRows('penguins'), { ...options, features, scale: true, missing: 'drop' });
      expect([penguins.count, penguins.diagnostics.droppedRows]).to.deep.equal([342, 2]);
      expectWithin(toRows(penguins.components)[0], [0.4552503, -0.4003347, 0.5760133, 0.5483502], 1e-7);
    },
  },
  {
    name: 'principal-component regressions of red wine match scikit-learn, from rows and from Moments',
    async run(context) {
      const { rows, features, some } = wine();
      const [options, error] = [{ ...context.options, target: 'quality' }, errorOn(context.backend)];
      const moments = await accumulate(rows, options);
      const scaled = (values: ArrayLike<number>) => fixtures.deviation.map((deviation, j) => deviation * values[j]);
      for (const expected of fixtures.pcr) {
        const fitted = await fitPcr(rows, { ...options, ...expected.options });
        expectNoFallback(context, fitted.diagnostics);
        for (const model of [fitted, solvePcr(moments, expected.options)]) {
          expect(model).to.deep.include({ components: expected.components, featureNames: features });
          expectClose(scaled(model.coefficients), scaled(expected.coefficients), error, 'coefficients');
          expectClose([model.r2], [expected.r2], 10 * error, 'r2');
          expectClose(await model.predict(some), expected.predictions, error, 'predictions');
        }
        if (context.backend === 'cpu') expectDigits(fitted.intercept, expected.intercept, 8);
      }
    },
  },
];
