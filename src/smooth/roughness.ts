// How much a spline bends. Its coefficients, set over their functions' centres, make a polygon, and the spline's second
// derivative is a combination of that polygon's kinks κ. So the penalty is κᵀMκ, and a straight line has none.
// x is measured in units of the knots' range.

import { floats, tabulate } from '../base/floats.js';
import { Wide, type WideArray, wideArray } from '../base/wide.js';
import { type BsplineBasis, extended } from '../basis/bspline.js';

/**
 * Powers of each interval's length by which its curvature may count. At 0 the penalty is ∫f″². At 3 each interval counts
 * alike, however long, which suits a curve that bends where the knots crowd, as a logarithm of a skewed x does.
 */
const STIFFENINGS = [0, 1.5, 3];
/** Under this ratio of the longest interval to the shortest, stiffening changes too little to try. */
const NEARLY_EVEN = 4;
/** The intervals at each side of a gap that are left free to turn in. */
const MARGIN = 2;
/** The most that the penalties of two intervals may differ by. */
const WIDEST_SPREAD = 1e11;

/** L, lower bidiagonal, where M = LLᵀ. */
export interface Roughness {
  readonly stiffening: number;
  readonly diagonal: Float64Array;
  readonly below: Float64Array;
}

/** The functions of a cubic spline, from `first` up to `end`, that lie wholly in a gap. */
export type Gap = readonly [first: number, end: number];

export class Polygon {
  /** The corners that may bend. */
  readonly kinks: number;
  readonly degree: number;
  /** From each function's centre to the next. */
  private readonly gaps: Float64Array;
  /** Of the knot intervals, with `degree` more beyond each end. */
  private readonly lengths: Float64Array;

  /** `count` is the number of functions, which is one short of the corners unless the set is complete. */
  constructor(
    { knots, degree = 3 }: BsplineBasis,
    readonly count: number,
  ) {
    const own = knots as readonly number[];
    const [all, range] = [extended(own, degree), own[own.length - 1] - own[0]];
    const span = degree || 2;
    this.degree = degree;
    this.lengths = tabulate(all.length - 1, (i) => (all[i + 1] - all[i]) / range);
    this.gaps = tabulate(
      own.length + degree - 2,
      (k) => (all[k + degree + 1 + Number(!degree)] - all[k + Math.sign(degree)]) / span / range,
    );
    this.kinks = Math.max(this.gaps.length - 1, 0);
  }

  /** Square. Row i holds the coefficients with a unit kink at corner i + 1. Then come a line, and any constant. */
  hinges(): WideArray {
    const { gaps, count } = this;
    const [rows, distance] = [wideArray(count * count), new Wide()];
    for (let i = 0; i < gaps.length; i++) {
      distance.set(0);
      for (let k = i; k >= 0; k--) distance.add(gaps[k]).store(rows, i * count + k);
    }
    rows.hi.fill(1, gaps.length * count);
    return rows;
  }

  /** The penalties to choose among, the plainest first. They hold the curve nearly straight across `bridges`. */
  roughnesses(bridges: readonly Gap[] = []): Roughness[] {
    const { degree, lengths } = this;
    const spreadOf = (values: Float64Array) => Math.max(...values) / Math.min(...values);
    const powers = spreadOf(lengths) > NEARLY_EVEN ? STIFFENINGS : [0];
    return powers.flatMap((power, at) => {
      const weights = this.weights(power, bridges);
      const spread = spreadOf(weights.map((weight, i) => weight / lengths[i + degree] ** 3));
      return spread <= WIDEST_SPREAD || at === powers.length - 1 ? this.roughness(power, weights) : [];
    });
  }

  /** Square, with rows of 0 at the end. The penalty is the squared length of this times the coefficients. */
  root({ diagonal, below }: Roughness): WideArray {
    const { gaps, kinks, count } = this;
    const [rows, value] = [wideArray(count * count), new Wide()];
    const addSlope = (row: number, k: number, factor: number) => {
      const { hi, lo } = new Wide(factor).divide(gaps[k]);
      value
        .load(rows, row * count + k)
        .add(-hi, -lo)
        .store(rows, row * count + k);
      if (k + 1 < count)
        value
          .load(rows, row * count + k + 1)
          .add(hi, lo)
          .store(rows, row * count + k + 1);
    };
    for (let row = 0; row < kinks; row++) {
      for (let kink = row; kink < Math.min(row + 2, kinks); kink++) {
        const factor = kink === row ? diagonal[row] : below[row];
        addSlope(row, kink + 1, factor);
        addSlope(row, kink, -factor);
      }
    }
    return rows;
  }

  /** What the curvature in each interval of a cubic spline counts by. */
  private weights(stiffening: number, bridges: readonly Gap[]): Float64Array {
    const lengths = this.lengths.subarray(this.degree, this.lengths.length - this.degree);
    const weights = lengths.map((length) => (length * lengths.length) ** stiffening);
    const span = (from: number, to: number) => lengths.subarray(from, to).reduce((sum, length) => sum + length, 0);
    for (const [first, end] of bridges) {
      // A function reaches its own interval and the three before.
      const [from, to] = [first - 3 + MARGIN, end - MARGIN];
      const ratio = span(from, to) / (span(from - MARGIN, from) + span(to, end));
      // The square bounds the curve's swing however long the gap, and lets the bands grow as a random walk's do.
      if (ratio > 1) weights.fill(Math.max(weights[from - 1], weights[to]) * ratio ** 2, from, to);
    }
    return weights;
  }

  private roughness(stiffening: number, weights: Float64Array): Roughness {
    const { kinks, gaps, lengths, degree } = this;
    const intervals = lengths.length - 2 * degree;
    const [diagonal, below] = [floats(kinks), floats(kinks)];
    if (degree === 3) {
      // f″ is linear on each interval, and at a knot it is the kink over the mean of the intervals on either side.
      const perKink = (knot: number) => 2 / (lengths[knot + 2] + lengths[knot + 3]);
      for (let i = 0; i < intervals; i++) {
        const share = (weights[i] * lengths[i + 3]) / 3;
        diagonal[i] += share * perKink(i) ** 2;
        diagonal[i + 1] += share * perKink(i + 1) ** 2;
        below[i] = (share * perKink(i) * perKink(i + 1)) / 2;
      }
    } else {
      // Each kink is spread over the distance between the sides' middles.
      for (let i = 0, width = 0; i < kinks; i++) {
        width = (gaps[i] + gaps[i + 1]) / 2;
        diagonal[i] = (width * intervals) ** stiffening / width;
      }
    }
    for (let i = 0; i < kinks; i++) {
      diagonal[i] = Math.sqrt(diagonal[i] - (below[i - 1] ?? 0) ** 2);
      below[i] /= diagonal[i];
    }
    return { stiffening, diagonal, below };
  }
}
