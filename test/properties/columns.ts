import fc from 'fast-check';
import { range } from '../support/arrays.ts';
import type { Random } from '../support/random.ts';

/** How values are drawn. The last three repeat values or patterns, so their rounding errors add instead of cancel. */
const textures = {
  normal: (value: number) => value,
  heavyTailed: (value: number) => value ** 5,
  fewLevels: (value: number) => Math.round(value) / 3,
  twoLevels: (value: number) => (value > 0.5 ? 0.7 : 0.1),
  rare: (value: number) => (value > 2 ? 1.1 : 0),
};

const weightings = {
  none: undefined,
  mild: (random: Random) => random.uniform(0.5, 2),
  counts: (random: Random) => random.integer(4),
  wild: (random: Random) => 10 ** random.uniform(-6, 6),
};

export const keysOf = <T extends object>(table: T) => fc.constantFrom(...(Object.keys(table) as (keyof T)[]));

/** What every draw has. Magnitudes are powers of ten. */
export const commonFields = {
  seed: fc.nat(),
  texture: keysOf(textures),
  weighting: fc.oneof(fc.constant('none' as const), keysOf(weightings)),
  sorted: fc.boolean(),
  offset: fc.constantFrom<number>(0, 0, 2, 5, 9),
  scale: fc.constantFrom<number>(0, 0, 3, 20, 90),
};

/** The CPU takes f32 only from about 15 columns, and WebGPU at any width. */
export const longShape = {
  rows: fc.integer({ min: 16_000, max: 30_000 }),
  cols: fc.constantFrom<number>(2, 5, 15, 16, 17, 19),
};

export type Drawn<T> = T extends fc.Arbitrary<infer Value> ? Value : never;

type Common = { [Field in keyof typeof commonFields]: Drawn<(typeof commonFields)[Field]> };

/** Rows of about unit size and a condition of about 10^`condition`. */
export function drawRows(random: Random, draw: Common, rows: number, cols: number, condition: number): number[][] {
  const sources = random.normalRows(rows, cols).map((row) => row.map(textures[draw.texture]));
  if (draw.sorted) sources.sort((a, b) => a[0] - b[0]);
  // At condition 1 the columns are left unmixed, so that they keep their texture.
  return condition === 0 ? sources : random.mix(sources, 10 ** condition);
}

/** Moves a column away from zero and changes its units. */
export function drawUnits(random: Random, { offset, scale }: Common): (value: number) => number {
  const shift = offset === 0 ? 0 : random.normal() * 10 ** random.uniform(0, offset);
  const factor = 10 ** random.uniform(-scale, scale);
  return (value) => (value + shift) * factor;
}

export function inDrawnUnits(random: Random, draw: Common, x: number[][]): number[][] {
  const units = x[0].map(() => drawUnits(random, draw));
  return x.map((row) => row.map((value, j) => units[j](value)));
}

export function drawWeights(random: Random, { weighting }: Common, rows: number): number[] | undefined {
  const weight = weightings[weighting];
  // Two rows always count, so that there is something to fit.
  return weight && range(rows, (k) => (k < 2 ? 1 : weight(random)));
}
