// The step from a row's φ·anchor to its weight and targets, where that is more than a subtraction.
//
// A row's loss ℓ is a convex function of η = level + (φ − center)·anchor + offset. With its pull −ℓ′/2 and its weight
// W = ℓ″/2, Newton's step is the least-squares fit of pull/W under the weights W. So the targets are pull/W, and then
// ℓ/W, whose weighted sum is the whole loss. A row's own weight multiplies W.
import { floats } from '../base/floats.js';
import { expTable } from '../basis/exp-table.js';
import { codedColumns, firstIndicated, type Schema } from '../rows/schema.js';
import { SPARE_ROWS, type Stager } from '../rows/stager.js';
import type { Workspace } from '../simd/workspace.js';
import type { Design } from './design.js';

/**
 * The first three losses are deviances, the binomial's less that of a perfect fit.
 * - 'expected gamma' has the weight that gamma's has on average, which is 1.
 * - 'logarithm' starts a fit: it is a square about log(y + a), with the weight y + a, or 1 if a is 0.
 * - 'huber' is a square up to a residual of a, and straight beyond, all over c. Out there a row has b times the weight
 *   that would make it a square. A third target is the pull itself.
 */
export const LINKS = ['binomial', 'poisson', 'gamma', 'expected gamma', 'logarithm', 'huber'] as const;

/** Exponents are held within this, and a weight is at least this share of its row's pull. assembly/links.ts has the same. */
export const [REACH, LEAST_WEIGHT] = [200, 2 ** -30];

export interface Loss {
  readonly kind: (typeof LINKS)[number];
  /** Its a, b and c. */
  readonly parameters?: readonly number[];
}

/** Plain data. y holds each row's target, and then its offset if there are any. */
export interface Link extends Loss {
  readonly center: Float64Array;
  readonly level: number;
  /** For each column of x that holds the code of a level: what each level adds to η. */
  readonly effects?: readonly (Float64Array | undefined)[];
}

export const linkTargets = (kind: Loss['kind']) => (kind === 'huber' ? 3 : 2);

/** The design whose rows take this step. `spread` is the size of its targets. */
export function withLink(design: Design, anchor: Float64Array, link: Link, spread = 1): Design {
  const { features } = design;
  const targets = linkTargets(link.kind);
  const width = features + targets + 1;
  const linked = { ...design, targets, width, anchor, link, shift: floats(width), spread: floats(width).fill(spread) };
  linked.shift.set(design.shift.subarray(0, features));
  linked.spread.set(design.spread.subarray(0, features));
  linked.spread[width - 1] = 1;
  return linked;
}

/** `coded` is the design with one column for each category. The result takes the same step as `design`. */
export function withLinkOf({ anchor, link, data }: Design, coded: Design): Design {
  if (!anchor || !link) return coded;
  const columns = codedColumns(data.x.schema as Schema);
  const ofNumbers = (values: Float64Array) =>
    Float64Array.from(columns, ({ category, first }) => (category ? 0 : values[first]));
  const effects = columns.map(({ category, first, width }) => {
    if (!category) return undefined;
    let atCenter = 0;
    for (let j = first; j < first + width; j++) atCenter += link.center[j] * anchor[j];
    const own = floats(Math.max(firstIndicated(category) + width, 1));
    own.set(anchor.subarray(first, first + width), firstIndicated(category));
    return own.map((effect) => effect - atCenter);
  });
  return withLink(coded, ofNumbers(anchor), { ...link, center: ofNumbers(link.center), effects });
}

/** Where the weights and targets of a slab's rows lie, once `update` has seen it. `weights` is 0 if there are none. */
export interface RowValues {
  readonly weights: number;
  readonly targets: number;
  update?(rows: number): void;
}

/** `features` is the address of the slab's basis functions. */
export function rowValuesOf(space: Workspace, design: Design, stager: Stager, features: number): RowValues {
  const { anchor, link, data } = design;
  if (!anchor || !link) return { weights: stager.weights, targets: stager.y };
  const { kernels } = space;
  const [predictors, weights, targets] = [1, 1, design.targets].map((cols) =>
    space.allocate((stager.capacity + SPARE_ROWS) * cols),
  );
  const [center, slopes, table] = [link.center, anchor, expTable()].map((values) => space.copyIn(values));
  const effects = link.effects?.map((values) => values && space.copyIn(values)) ?? [];
  const [kind, yCols, [a = 0, b = 0, c = 0]] = [LINKS.indexOf(link.kind), data.y?.cols ?? 0, link.parameters ?? []];
  const update = (rows: number) => {
    kernels.linearPredictors(features, anchor.length, center, slopes, link.level, rows, predictors);
    for (const [j, address] of effects.entries())
      if (address) kernels.addEffects(features + j * 8, anchor.length * 8, address, rows, predictors);
    kernels.reweigh(kind, predictors, stager.y, yCols, stager.weights, rows, table, a, b, c, weights, targets);
  };
  return { weights, targets, update };
}
