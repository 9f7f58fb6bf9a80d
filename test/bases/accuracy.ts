import { expect } from 'chai';
import {
  bspline,
  custom,
  fitLinear,
  fourier,
  gaussian,
  join,
  polynomial,
  randomFourier,
  sigmoid,
  summarize,
} from 'gramian';
import type { Case } from '../contract/case.ts';
import { range } from '../support/arrays.ts';
import { expectClose, expectNoFallback } from '../support/expect.ts';
import { randomWeights } from '../support/problems.ts';
import { type BasisProblem, checkedBasisFit, indicator, sample, timestamp, unit } from './support.ts';

const ROWS = 151;
const DAY = 86_400_000;
const year = (value: number) => 1990 + 30 * value;

const onEitherBackend: Record<string, () => BasisProblem> = {
  'a weighted cubic in two inputs far from 0': () => ({
    ...sample(ROWS, year, (value) => 1e-6 * (5 + value)),
    basis: polynomial({ degree: 3 }),
    weights: randomWeights(ROWS),
  }),
  'cubic splines of timestamps': () => ({ ...sample(ROWS, timestamp), basis: bspline({ count: 7 }) }),
  'random Fourier features of two timestamps, with a ridge': () => ({
    ...sample(ROWS, timestamp, timestamp),
    basis: randomFourier({ count: 11, width: 6 * DAY, seed: 3 }),
    alpha: 0.01,
  }),
  'a trend, a daily season, an indicator and a custom function': () => ({
    ...sample(ROWS, timestamp, indicator, unit),
    basis: join([
      { columns: 0, basis: polynomial({ degree: 2 }) },
      { columns: 0, basis: fourier({ period: DAY, harmonics: 2 }) },
      { columns: 1 },
      { columns: [2, 1], basis: custom({ name: 'log', evaluate: ([a, b]) => Math.log(a + b + 1) }) },
    ]),
  }),
};

const onTheCpu: Record<string, () => BasisProblem> = {
  'interactions of four inputs': () => ({
    ...sample(ROWS, unit, year, unit, indicator),
    basis: polynomial({ degree: 3, interactionsOnly: true }),
  }),
  'a quartic in two inputs without an intercept': () => ({
    ...sample(
      ROWS,
      (value) => value - 0.2,
      (value) => 3 * value,
    ),
    basis: polynomial({ degree: 4 }),
    intercept: false,
  }),
  'a ridge on the powers of two inputs': () => ({
    ...sample(ROWS, unit, (value) => 10 * value),
    basis: polynomial({ degree: 4 }),
    alpha: 1e-3,
  }),
  'a polynomial of degree 8 in years beside splines': () => ({
    ...sample(ROWS, year, unit),
    basis: join([
      { columns: 1, basis: bspline({ count: 4 }) },
      { columns: 0, basis: polynomial({ degree: 8 }) },
    ]),
  }),
  'Gaussians placed in a box': () => ({ ...sample(ROWS, unit, unit), basis: gaussian({ count: 9 }) }),
  'Gaussians placed on columns in different units': () => ({
    ...sample(ROWS, unit, year),
    basis: gaussian({ count: 9 }),
  }),
  'sigmoids placed on each of two inputs': () => ({ ...sample(ROWS, unit, year), basis: sigmoid({ count: 4 }) }),
  'steps, as splines of degree 0': () => ({
    ...sample(ROWS, (value) => Math.round(8 * value)),
    basis: bspline({ knots: [0, 2, 3, 8], degree: 0 }),
  }),
  'all the splines of degree 5 on uneven knots, without an intercept': () => ({
    ...sample(ROWS, unit),
    basis: bspline({ knots: [0, 0.1, 0.15, 0.6, 1], degree: 5, complete: true }),
    intercept: false,
  }),
  ...Object.fromEntries(
    (['constant', 'linear', 'continue'] as const).map((extrapolation) => [
      `splines with ${extrapolation} extrapolation`,
      () => ({ ...sample(ROWS, unit), basis: bspline({ count: 5, domain: [0.2, 0.7], extrapolation }) }),
    ]),
  ),
  'twelve harmonics of a period that float64 rounds': () => ({
    ...sample(ROWS, (value) => 1e9 * (value - 0.5)),
    basis: fourier({ period: 0.1, harmonics: 12 }),
  }),
  'harmonics 1e30 periods from 0': () => ({
    ...sample(ROWS, (value) => 1e30 * value),
    basis: fourier({ period: 0.7, harmonics: 2 }),
  }),
  'random Fourier features of three inputs': () => ({
    ...sample(ROWS, unit, unit, unit),
    basis: randomFourier({ count: 19, width: 0.5 }),
  }),
};

/** Each with the columns that must be named. */
const dependent: Record<string, [problem: () => BasisProblem, columns: number[]]> = {
  'a cubic in an indicator and a number': [
    () => ({ ...sample(ROWS, (value) => 10 * value, indicator), basis: polynomial({ degree: 3 }) }),
    [4, 7, 8],
  ],
  'a quadratic in an indicator, without an intercept': [
    () => ({ ...sample(ROWS, unit, indicator), basis: polynomial({ degree: 2 }), intercept: false }),
    [4],
  ],
  'a quadratic with a constant input': [
    () => ({ ...sample(ROWS, unit, () => 3), basis: polynomial({ degree: 2 }) }),
    [1, 3, 4],
  ],
  'a quadratic in one input and its double': [
    () => {
      const { x, y } = sample(ROWS, year);
      return { x: x.map(([value]) => [value, 2 * value]), y, basis: polynomial({ degree: 2 }) };
    },
    [1, 3, 4],
  ],
  'a quadratic in two levels of one category': [
    () => {
      const { x, y } = sample(ROWS, unit, unit);
      const rows = x.map(([a, b]) => [a, Number(b < 0.3), Number(b > 0.6)]);
      return { x: rows, y, basis: polynomial({ degree: 2 }) };
    },
    [6, 7, 8],
  ],
  'a cubic with fewer rows than terms': [
    () => ({ ...sample(7, unit, unit), basis: polynomial({ degree: 3 }) }),
    [6, 7, 8],
  ],
  'a polynomial joined to its own input, before other functions': [
    () => ({
      ...sample(ROWS, (value) => 100 * value, unit),
      basis: join([
        { columns: 0, basis: polynomial({ degree: 2 }) },
        { columns: 0 },
        { columns: 1, basis: gaussian({ count: 3 }) },
      ]),
    }),
    [2],
  ],
  'all the splines beside an intercept': [
    () => ({ ...sample(ROWS, unit), basis: bspline({ count: 5, degree: 1, complete: true }) }),
    [4],
  ],
};

export const accuracyCases: Case[] = [
  ...Object.entries(onEitherBackend).map<Case>(([label, problem]) => ({
    name: `${label} needs no fallback`,
    run: async (context) => expectNoFallback(context, (await checkedBasisFit(context, problem())).diagnostics),
  })),
  ...Object.entries({ ...onEitherBackend, ...onTheCpu }).map<Case>(([label, problem]) => ({
    name: `${label} meets a tolerance of 1e-12`,
    backends: ['cpu'],
    async run(context) {
      const { diagnostics } = await checkedBasisFit(context, problem(), 1e-12);
      expect(diagnostics.dependentColumns).to.deep.equal([]);
    },
  })),
  ...Object.entries(dependent).map<Case>(([label, [problem, columns]], index) => ({
    name: `${label} has the shortest coefficients`,
    backends: index === 0 ? undefined : ['cpu'],
    async run(context) {
      const { diagnostics } = await checkedBasisFit(context, problem());
      expect(diagnostics).to.deep.include({ dependentColumns: columns, covers: 'coefficients' });
    },
  })),
  {
    name: 'terms that take no part in a dependence keep their standard errors',
    backends: ['cpu'],
    async run({ options }) {
      const { x, y } = sample(ROWS, year, indicator);
      const full = summarize(await fitLinear(x, y, { ...options, basis: polynomial({ degree: 2 }) })).terms;
      const byHand = x.map(([a, b]) => [a, b, a * a, a * b]);
      const reduced = summarize(await fitLinear(byHand, y, options)).terms;
      expect([2, 5].map((j) => full[j].standardError)).to.deep.equal([null, null]);
      for (const j of [1, 3, 4]) expectClose(full[j].standardError, reduced[j].standardError, 1e-8, full[j].name);
    },
  },
  {
    name: 'six harmonics of monthly data fit the monthly means, and name the sine that vanishes',
    backends: ['cpu'],
    async run({ options }) {
      const months = range(120, (month) => 24_000 + month);
      const { y } = sample(120, unit);
      const model = await fitLinear(months, y, { ...options, basis: fourier({ period: 12, harmonics: 6 }) });
      expect(model.diagnostics.dependentColumns).to.deep.equal([10]);
      const means = range(12, (month) => range(10, (i) => y[12 * i + month] / 10).reduce((a, b) => a + b));
      expectClose(await model.predict(range(12, unit), options), means, 1e-12);
    },
  },
];
