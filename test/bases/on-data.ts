// Real tables, against scikit-learn and statsmodels. scripts/fixtures/bases.py makes the expected values.
import { expect } from 'chai';
import { type Basis, bspline, fitLinear, fourier, gaussian, join, polynomial, randomFourier, sigmoid } from 'gramian';
import type { Case } from '../contract/case.ts';
import { readColumns } from '../data/sources.ts';
import { columnOf } from '../support/arrays.ts';
import { expectClose, expectDigits, expectNoFallback, expectWithin } from '../support/expect.ts';
import { termsOf } from '../support/linear.ts';
import fixtures from './fixtures.json' with { type: 'json' };

/** A table, its target, and its features. */
type Source = [table: string, target: string, ...features: string[]];

const CARS: Source = ['mtcars', 'mpg', 'wt', 'hp', 'qsec'];
const WINE: Source = ['winequality-red', 'quality', 'alcohol', 'pH'];
const CO2: Source = ['co2_mm_mlo', 'average', 'decimal date'];

const { frequencies, phases } = fixtures.waves;

const fits: Record<keyof typeof fixtures, [label: string, Source, Basis, alpha?: number]> = {
  quadratic: ['a quadratic in three columns', CARS, polynomial({ degree: 2 })],
  interactions: ['interactions', CARS, polynomial({ degree: 3, interactionsOnly: true })],
  constant: ['splines', CO2, bspline({ count: 7 })],
  linear: ['splines that go on straight', CO2, bspline({ count: 7, extrapolation: 'linear' })],
  continue: ['splines that go on as cubics', CO2, bspline({ count: 7, extrapolation: 'continue' })],
  additive: ['a ridge on splines of two columns', WINE, bspline({ count: 5, degree: 2, complete: true }), 1],
  gaussians: ['Gaussians', CO2, gaussian({ count: 8 })],
  sigmoids: ['sigmoids', CO2, sigmoid({ count: 8 })],
  season: ['three harmonics', ['co2_mm_mlo', 'average', 'month'], fourier({ period: 12, harmonics: 3 })],
  waves: ["RBFSampler's own waves", WINE, { ...randomFourier({ count: 12, width: 1 }), frequencies, phases }, 0.1],
};

export function basesOnData(): Case[] {
  return [
    ...Object.entries(fits).map<Case>(([key, [label, [table, ...columns], basis, alpha]]) => ({
      name: `every basis: the fit of ${label} on ${table} matches Python's`,
      async run(context) {
        const { terms, new: x, predicted } = fixtures[key as keyof typeof fixtures];
        const rows = readColumns(table, columns);
        const features = rows.map((row) => row.slice(1));
        const model = await fitLinear(features, columnOf(rows, 0), { ...context.options, basis, alpha });
        expectNoFallback(context, model.diagnostics);
        if (context.backend === 'cpu') expectDigits(termsOf(model), terms, 8);
        else expectClose(termsOf(model), terms);
        expectClose(await model.predict(x, context.options), predicted, context.backend === 'cpu' ? 1e-8 : 1e-6);
      },
    })),
    {
      name: "every basis: a join of trend and season gives statsmodels' fit of Mauna Loa's CO₂",
      async run(context) {
        const rows = readColumns('co2_mm_mlo', ['decimal date', 'average']);
        const table = rows.map(([date, average]) => ({ t: date - 2000, average }));
        const basis = join([
          { columns: 't', basis: polynomial({ degree: 2 }) },
          { columns: 't', basis: fourier({ period: 1 }) },
        ]);
        const model = await fitLinear(table, { ...context.options, target: 'average', basis });
        expectNoFallback(context, model.diagnostics);
        expect(model.featureNames).to.deep.equal(['t', 't^2', 'sin(2π*t/1)', 'cos(2π*t/1)']);
        const published = [369.52931066, 1.86567296, 0.01318653, 2.65275188, -0.98671289];
        expectDigits(termsOf(model), published, 6);
        if (context.backend === 'cpu') expectWithin(termsOf(model), published, 5e-9);
      },
    },
  ];
}
