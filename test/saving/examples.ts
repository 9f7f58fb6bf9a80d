// One result of every kind and with every basis. The frozen files were saved from these, so their data must not change.
import { accumulate, fitLinear, fitPca, fitPcr, gaussian, polynomial, type Saved, sigmoid } from 'gramian';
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

export interface Example {
  make(options: Options): Promise<Saved>;
  /** Rows that it can be applied to. */
  input: unknown;
}

const curve = (basis: () => object): Example => ({
  input: x,
  make: (options) => fitLinear(x, y, { ...options, basis: basis() as never }),
});

export const EXAMPLES: Record<string, Example> = {
  linear: { input: rows, make: (options) => fitLinear(rows, y, { ...options, weights }) },
  table: { input: table, make: (options) => fitLinear(table, { ...options, target: 'y' }) },
  targets: { input: x, make: (options) => fitLinear(x, rows, { ...options, alpha: 0.5, intercept: false }) },
  dependent: { input: dependent, make: (options) => fitLinear(dependent, y, options) },
  pcr: { input: rows, make: (options) => fitPcr(rows, y, { ...options, components: 2 }) },
  polynomial: curve(() => polynomial({ degree: 3 })),
  gaussian: curve(() => gaussian({ centers: [0, 1, 2], width: 1 })),
  sigmoid: curve(() => sigmoid({ centers: [1, 2], width: 0.5 })),
  pca: { input: table, make: (options) => fitPca(table, { ...options, components: 2, scale: true, whiten: true }) },
  'iterative-pca': { input: rows, make: (options) => fitPca(rows, { ...options, components: 1, solver: 'subspace' }) },
  moments: { input: x, make: (options) => accumulate(x, y, { ...options, weights, basis: polynomial({ degree: 2 }) }) },
  'table-moments': { input: table, make: (options) => accumulate(table, { ...options, target: 'y' }) },
};
