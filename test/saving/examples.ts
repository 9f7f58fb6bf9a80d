// One result of every kind and with every basis. The frozen files were saved from these, so their data must not change.
import {
  accumulate,
  type Basis,
  bspline,
  custom,
  fitBayesianLinear,
  fitElasticNet,
  fitGlm,
  fitGroups,
  fitHuber,
  fitLinear,
  fitPca,
  fitPcr,
  fitRidgeCV,
  fitSmooth,
  fourier,
  gaussian,
  join,
  polynomial,
  product,
  randomFourier,
  type Saved,
  sigmoid,
  solvePca,
} from 'gramian';
import type { Context } from '../contract/case.ts';

type Options = Context['options'];

export const x = Array.from({ length: 24 }, (_, i) => ((i * 7) % 24) / 8);
export const y = x.map((value, i) => 1 + value * (2 - value) + ((i * 5) % 7) / 16);
export const weights = x.map((_, i) => 1 + (i % 3));
export const rows = x.map((value, i) => [value, (i * i) % 11, value + (i % 4)]);
export const table = rows.map(([size, $price], i) => ({
  größe: size,
  $price,
  city: ['東京', 'Oslo', '"🌍"'][i % 3],
  y: y[i],
}));
const dependent = rows.map(([a, b]) => [a, b, a + b, 5]);

export const functions = { ramp: ([value]: Float64Array) => [Math.max(value - 1, 0), Math.sqrt(value)] };
const ramp = custom({ name: 'ramp', evaluate: functions.ramp, outputs: 2 });
const joined = join([
  { columns: 'größe', basis: ramp },
  { columns: '$price', basis: polynomial({ degree: 2 }) },
  { columns: 'city' },
]);

export interface Example {
  make(options: Options): Promise<Saved>;
  /** Rows that it can be applied to. */
  input: unknown;
}

const curve = (basis: Basis, input: number[] | number[][] = x): Example => ({
  input,
  make: (options) => fitLinear(input, y, { ...options, basis }),
});

export const EXAMPLES: Record<string, Example> = {
  linear: { input: rows, make: (options) => fitLinear(rows, y, { ...options, weights }) },
  table: { input: table, make: (options) => fitLinear(table, { ...options, target: 'y' }) },
  targets: { input: x, make: (options) => fitLinear(x, rows, { ...options, alpha: 0.5, intercept: false }) },
  dependent: { input: dependent, make: (options) => fitLinear(dependent, y, options) },
  pcr: { input: rows, make: (options) => fitPcr(rows, y, { ...options, components: 2 }) },
  polynomial: curve(polynomial({ degree: 3 })),
  gaussian: curve(gaussian({ centers: [0, 1, 2], width: 1 })),
  sigmoid: curve(sigmoid({ centers: [1, 2], width: 0.5 })),
  interactions: curve(polynomial({ degree: 2 }), rows),
  placed: curve(gaussian({ count: 4 })),
  bspline: curve(bspline({ count: 5, extrapolation: 'linear' })),
  fourier: curve(fourier({ period: 3, harmonics: 2 })),
  'random-fourier': curve(randomFourier({ count: 4, width: 5, seed: 7 }), rows),
  custom: curve(ramp),
  join: { input: table, make: (options) => fitLinear(table, { ...options, target: 'y', basis: joined }) },
  'elastic-net': { input: rows, make: (options) => fitElasticNet(rows, y, { ...options, alpha: 0.1, l1Ratio: 0.9 }) },
  'ridge-cv': {
    input: rows,
    make: async (options) => (await fitRidgeCV(rows, y, { ...options, alphas: [1, 2] })).model,
  },
  bayesian: { input: rows, make: (options) => fitBayesianLinear(rows, y, options) },
  groups: {
    input: table,
    make(options) {
      const failing = { ...table[0], city: 'Nuuk', y: Number.NaN };
      return fitGroups([...table, failing], {
        ...options,
        target: 'y',
        features: ['größe'],
        groupBy: 'city',
        basis: ramp,
      });
    },
  },
  product: {
    input: table,
    make: (options) =>
      fitLinear(table, { ...options, target: 'y', basis: product([{ columns: 'größe' }, { columns: 'city' }]) }),
  },
  smooth: { input: table, make: (options) => fitSmooth(table, { ...options, target: 'y' }) },
  huber: { input: rows, make: (options) => fitHuber(rows, y, options) },
  gamma: {
    input: table,
    make: (options) => fitGlm(table, weights, { ...options, family: 'gamma', offset: 'größe' }),
  },
  multinomial: {
    input: table,
    make: (options) => fitGlm(table, { ...options, family: 'multinomial', target: 'city', alpha: 1 }),
  },
  'basis-pca': { input: x, make: async (options) => solvePca(await accumulate(x, { ...options, basis: ramp })) },
  'join-moments': { input: table, make: (options) => accumulate(table, { ...options, target: 'y', basis: joined }) },
  pca: { input: table, make: (options) => fitPca(table, { ...options, components: 2, scale: true, whiten: true }) },
  'iterative-pca': { input: rows, make: (options) => fitPca(rows, { ...options, components: 1, solver: 'subspace' }) },
  moments: { input: x, make: (options) => accumulate(x, y, { ...options, weights, basis: polynomial({ degree: 2 }) }) },
  'table-moments': { input: table, make: (options) => accumulate(table, { ...options, target: 'y' }) },
};
