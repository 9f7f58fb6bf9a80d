import { expect } from 'chai';
import { fitGroups, type LinearModel, summarize } from 'gramian';
import type { Case } from '../contract/case.ts';
import { expectDigits, expectNoFallback } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import fixtures from './fixtures.json' with { type: 'json' };
import { readRows } from './tables.ts';

function expectStatsmodels(model: LinearModel, expected: typeof fixtures.penguins.Adelie): void {
  expectDigits(termsOf(model), expected.terms, 8, 'terms');
  const standardErrors = summarize(model).terms.map((term) => term.standardError);
  expectDigits(standardErrors, expected.standardErrors, 8, 'standard errors');
  expectDigits(model.r2, expected.r2, 8, 'r2');
  expect(model.count).to.equal(expected.count);
}

export const groupsOnTables: Case[] = [
  {
    name: "penguins by species match statsmodels, and scikit-learn's ridge",
    async run(context) {
      const features = ['bill_length_mm', 'bill_depth_mm', 'flipper_length_mm'];
      const call = {
        ...context.options,
        target: 'body_mass_g',
        features,
        groupBy: 'species',
        missing: 'drop',
      } as const;
      const rows = readRows('penguins');
      const [fits, ridges] = [await fitGroups(rows, call), await fitGroups(rows, { ...call, alpha: 50 })];
      expectNoFallback(context, fits.diagnostics);
      expect(fits.diagnostics.droppedRows).to.equal(2);
      for (const [key, expected] of Object.entries(fixtures.penguins)) expectStatsmodels(fits.get(key), expected);
      for (const [key, terms] of Object.entries(fixtures.penguinsRidge))
        expectDigits(termsOf(ridges.get(key)), terms, 8);
    },
  },
  {
    name: 'weighted fits of red wine by quality match statsmodels',
    async run(context) {
      const call = { target: 'alcohol', features: ['density', 'pH'], weights: 'sulphates', groupBy: 'quality' };
      const fits = await fitGroups(readRows('winequality-red'), { ...context.options, ...call });
      expectNoFallback(context, fits.diagnostics);
      expect(fits.groups).to.have.lengthOf(6);
      for (const [key, expected] of Object.entries(fixtures.wineWeighted)) expectStatsmodels(fits.get(+key), expected);
    },
  },
];
