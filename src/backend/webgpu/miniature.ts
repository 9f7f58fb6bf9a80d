// A small made-up design that takes the same ways through the shaders as a job's own, whatever its rows hold.
import { tabulate } from '../../base/floats.js';
import { randomSource } from '../../base/numbers.js';
import { finish } from '../../base/steps.js';
import { identity } from '../../basis/identity.js';
import type { SimpleBasis } from '../../basis/kinds.js';
import { type Family, isFamily } from '../../basis/program.js';
import { toDataset } from '../../rows/dataset.js';
import { toTable } from '../../rows/table.js';
import type { Design } from '../design.js';
import { type Loss, linkTargets, withLink } from '../link.js';
import { designOf } from '../placement.js';
import { survey } from '../survey.js';

/** A run of f32 sums, and the start of another. */
const ROWS = 131;

type Shape = Family['shape'] | 'products';

const BASES: Record<Shape, SimpleBasis> = {
  products: { kind: 'identity' },
  chebyshev: { kind: 'polynomial', degree: 3 },
  gaussians: { kind: 'gaussian', count: 3 },
  sigmoids: { kind: 'sigmoid', count: 3 },
  waves: { kind: 'fourier', period: 70, harmonics: 1 },
  splines: { kind: 'bspline', count: 4, degree: 3, extrapolation: 'constant', complete: false },
};

/** What the shaders do to a design's rows before they sum them. */
export interface Reading {
  /** The name of x's typed array. */
  readonly type: string;
  readonly targets: boolean;
  readonly weights: boolean;
  /** What an anchor does to a row, if there is one. */
  readonly step?: 'subtract' | Loss['kind'];
  /** Of the basis functions. */
  readonly shapes?: readonly Shape[];
}

export function readingOf({ data, targets, anchor, link }: Design): Reading {
  const type = data.x.data?.[Symbol.toStringTag] ?? 'Float64Array';
  return { type, targets: targets > 0, weights: !!data.weights, step: anchor && (link?.kind ?? 'subtract') };
}

export function shapesOf({ program }: Design): Shape[] {
  const parts = program?.fixedPoint()?.filter((part) => typeof part !== 'number');
  return [...new Set(parts?.map((part): Shape => (isFamily(part) ? part.shape : 'products')))].sort();
}

/** It is `width` wide, and a basis adds a few columns. Unless x holds integers, its second row has a missing value. */
export function miniature({ type, targets, weights, step, shapes }: Reading, width: number): Design {
  const random = randomSource(1);
  const cols = width - 1 - (step && step !== 'subtract' ? linkTargets(step) : Number(targets));
  const ArrayType = (globalThis as unknown as Record<string, Float64ArrayConstructor>)[type];
  const data = new ArrayType(ROWS * cols).map(() => 60 * random());
  const column = (name: string, value: () => number) => toTable(name, tabulate(ROWS, value));
  data[cols] = Number.NaN;
  const tables = {
    x: toTable('x', { data, rows: ROWS, cols }),
    y: targets ? column('y', () => 0.5 + random() / 4) : undefined,
    weights: weights ? column('weights', () => 2 + random()) : undefined,
  };
  const parts = shapes?.map((shape, factor) => ({
    columns: [shape === 'products' ? 1 : 0],
    basis: BASES[shape],
    factor,
  }));
  const products = shapes?.includes('products')
    ? shapes.map((_, factor) => [factor, shapes.indexOf('products')])
    : undefined;
  const basis = parts ? ({ kind: 'join', parts: [{ basis: identity() }, ...parts], products } as const) : identity();
  const design = survey(finish(designOf(finish(toDataset(tables, 'drop')), basis)), true);
  if (!step) return design;
  const anchor = tabulate(design.features, (j) => random() / design.spread[j] / Math.sqrt(design.features));
  if (step === 'subtract') return { ...design, anchor };
  const center = design.shift.slice(0, design.features);
  const parameters = step === 'huber' || step === 'logarithm' ? [0.5, 0.5, 2] : [];
  return withLink(design, anchor, { kind: step, parameters, center, level: 0.25 });
}
