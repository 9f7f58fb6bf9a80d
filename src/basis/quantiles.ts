// Knots at quantiles of a column's distinct values, which do not pile up where values repeat.

import { tabulate } from '../base/floats.js';
import { clamp } from '../base/numbers.js';
import type { Workspace } from '../simd/workspace.js';
import { type Basis, mapParts } from './basis.js';
import { areKnots, type BsplineBasis, leastCount } from './bspline.js';
import { evenlySpaced, type Range } from './kind.js';

const MOST_VALUES = 4096;
const SLOTS = 2 * MOST_VALUES;
/** The default count of functions for one input, and for each of several. */
const [COUNT_ALONE, COUNT_AMONG_OTHERS] = [40, 20];
/** The ratio of neighbouring intervals past which default knots divide the longer. */
const STEEPEST_GRADE = 4;
/** A gap's margin would hold this share of the values, at their density beside it. */
const MARGIN_SHARE = 0.1;
/** A gap is at least so many of its margins, and this share of the range. */
const [GAP_MARGINS, LEAST_GAP] = [4, 0.05];
/** Values that are closer than this share of their size, or of the range, differ only by rounding. */
const SAME_VALUE = 1e-13;

/**
 * A column's distinct values, or an even sample of some thousands of them. It keeps those whose hash is under a limit,
 * so the order of the rows, and how they are divided, makes no difference.
 */
export class DistinctSample {
  rows = 0;
  private limit = 2 ** 30;
  private size = 0;
  /** An open hash table, in which NaN marks a free slot. */
  private readonly table = new Float64Array(SLOTS).fill(Number.NaN);
  /** Each value that is kept, and then its hash. */
  private readonly kept = new Float64Array(2 * (MOST_VALUES + 1));

  /** `scratch` has room for two values a row, and two more. */
  add(space: Workspace, address: number, stride: number, count: number, scratch: number): void {
    const found = space.kernels.lowHashes(address, stride * 8, count, this.limit, scratch);
    this.rows += count;
    this.insertAll(space.f64.subarray(scratch / 8, scratch / 8 + 2 * found));
  }

  /** In order, with both ends of the range. */
  sorted([least, greatest]: Range): number[] {
    const rounding = SAME_VALUE * Math.max(greatest - least, -least, greatest);
    const values = [least];
    for (const value of tabulate(this.size, (i) => this.kept[2 * i]).sort())
      if (value - values[values.length - 1] > rounding && greatest - value > rounding) values.push(value);
    if (greatest - least > rounding) values.push(greatest);
    return values;
  }

  private insertAll(pairs: Float64Array): void {
    for (let at = 0; at < pairs.length; at += 2)
      if (pairs[at + 1] < this.limit) this.insert(pairs[at], pairs[at + 1] | 0);
  }

  private insert(value: number, hash: number): void {
    const { table } = this;
    let slot = hash % SLOTS;
    for (; !Number.isNaN(table[slot]); slot = (slot + 1) % SLOTS) if (table[slot] === value) return;
    table[slot] = this.kept[2 * this.size] = value;
    this.kept[2 * this.size + 1] = hash;
    if (++this.size <= MOST_VALUES) return;
    [this.limit, this.size] = [this.limit >> 1, 0];
    table.fill(Number.NaN);
    this.insertAll(this.kept.slice());
  }
}

const isWaiting = (part: Basis): part is BsplineBasis => part.kind === 'bspline' && part.knots === 'quantile';
const inputOf = (basis: Basis, part: number) => (basis.kind === 'join' ? (basis.parts[part].inputs?.[0] ?? 0) : 0);

/** The input of each part that waits for its knots. The basis must be placed otherwise. */
export function quantileInputs(basis: Basis): number[] {
  const inputs: number[] = [];
  mapParts(basis, (part, index) => {
    if (isWaiting(part)) inputs.push(inputOf(basis, index));
    return part;
  });
  return inputs;
}

function knotsAmong(values: readonly number[], wanted: number): number[] {
  const last = values.length - 1;
  const intervals = Math.min(wanted, last);
  const knots = Array.from({ length: intervals + 1 }, (_, i) => {
    const place = (i * last) / intervals;
    const below = Math.floor(place);
    return below < last ? values[below] + (place - below) * (values[below + 1] - values[below]) : values[last];
  });
  return areKnots(knots) ? knots : evenlySpaced([values[0], values[last]], 2);
}

/**
 * A gap gets three knots near each of its sides and none between. The curve then has room to turn there, and a smooth
 * can hold the long interval straight, where a cubic would carry the slopes at its sides far out of the range of y.
 */
function withGaps(knots: number[], values: readonly number[]): number[] {
  const range = values[values.length - 1] - values[0];
  const step = Math.max(Math.ceil(values.length / COUNT_ALONE), 3);
  for (let i = 1; i < values.length; i++) {
    const [left, right] = [values[i - 1], values[i]];
    if (right - left < LEAST_GAP * range) continue;
    const spans = [left - values[i - 1 - step], values[i + step] - right].filter((span) => span > 0);
    const margin = Math.min(...spans) * Math.max((MARGIN_SHARE * values.length) / step, 1);
    if (!(right - left > GAP_MARGINS * margin)) continue;
    const turns = [0.1, 0.5, 1].flatMap((share) => [left + share * margin, right - share * margin]);
    const divided = [...knots.filter((knot) => knot <= left || knot >= right), ...turns].sort((a, b) => a - b);
    if (areKnots(divided)) knots = divided;
  }
  return knots;
}

/** A tail leaves one interval far longer than its neighbours. Halving its values again and again grades the change. */
function graded(knots: number[], values: readonly number[]): number[] {
  const lengthAt = (i: number) => knots[i + 1] - knots[i] || 0;
  for (let i = 0; knots.length > 2 && i < knots.length - 1; i++) {
    if (!(lengthAt(i) > STEEPEST_GRADE * Math.max(lengthAt(i - 1), lengthAt(i + 1)))) continue;
    const inside = values.filter((value) => value > knots[i] && value < knots[i + 1]);
    // Looking at the same interval again finds the long half, on whichever side it lies.
    if (inside.length > 2) knots.splice(i-- + 1, 0, inside[inside.length >> 1]);
  }
  return knots;
}

export function withQuantileKnots(
  basis: Basis,
  ranges: readonly Range[],
  sampleOf: (input: number) => DistinctSample | undefined,
): Basis {
  const curves = quantileInputs(basis).length;
  return mapParts(basis, (part, index) => {
    const input = inputOf(basis, index);
    const sample = isWaiting(part) && sampleOf(input);
    if (!sample) return part;
    // Half of the rows are left to show the noise.
    const affordable = Math.floor(sample.rows / 2 / curves);
    const { count = clamp(affordable, leastCount(part), curves > 1 ? COUNT_AMONG_OTHERS : COUNT_ALONE), ...shape } =
      part;
    const values = sample.sorted(ranges[input]);
    const knots = knotsAmong(values, count - leastCount(part) + 1);
    return { ...shape, knots: part.count ? knots : graded(withGaps(knots, values), values) };
  });
}
