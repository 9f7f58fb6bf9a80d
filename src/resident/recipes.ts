// What shaders/resident-records.wgsl needs in order to write one column of the records.
import { toFixed48 } from '../backend/webgpu/basis-stage.js';
import { GpuUnsuitable } from '../backend/webgpu/session.js';
import { clamp, powerOfTwoBelow } from '../base/numbers.js';
import { Wide } from '../base/wide.js';
import type { Range } from '../basis/kind.js';
import type { Axis } from '../basis/program.js';
import type { Place } from './store.js';

const KINDS = { affine: 0, indicator: 1, root: 2, pieces: 3, constant: 4 };
const RECIPE_BYTES = 40;

export interface Recipe {
  readonly kind: keyof typeof KINDS;
  /** The column of the record. */
  readonly to?: number;
  readonly place?: Place;
  /** A power of two: the unit that values are counted in, or the weights' scale. */
  readonly exponent?: number;
  /** Bits to shift by before and after the product with `factor`/2⁶⁴. */
  readonly up?: number;
  readonly down?: number;
  /** The value to measure from, or to compare with. */
  readonly given?: number;
  /** For an indicator, the result on a match. */
  readonly factor?: bigint;
  /** The result at the given value, or for an indicator elsewhere. */
  readonly base?: number;
  /** Affine recipes, each of which but the first holds from its given value up. */
  readonly pieces?: readonly Recipe[];
}

const exponentOf = (value: number) => Math.round(Math.log2(powerOfTwoBelow(value)));

/** The largest distance of a column's values from `origin`. */
export function farthestFrom(origin: number, [least, greatest]: Range): number {
  return Math.max(greatest - origin, origin - least);
}

const coordinateAt = ({ warp, origin, rate }: Axis, x: number) => ((warp ? warp(x) : x) - origin) * rate;

/** The largest size of the coordinates that `recipeFor` gives over a range. */
export function farthestOn(axis: Axis, range: Range): number {
  if (axis.period) return (range[1] / 2 - range[0] / 2) * axis.rate;
  return Math.max(...range.map((end) => Math.abs(coordinateAt(axis, end))));
}

/** base + (value − given)·rate. Measuring from a point inside the range keeps every difference within 62 bits. */
function affine(range: Range, given: number, base: number, { hi: rate, lo }: Wide): Recipe {
  const size = Math.max(-range[0], range[1]);
  const spread = farthestFrom(given, range);
  if (spread === 0 || rate === 0) return { kind: 'affine', given, base };
  if (size < 1e-280) throw new GpuUnsuitable('x is out of the reach of fixed point');
  const exponent = exponentOf(size) - 60;
  const up = Math.max(0, 61 - (exponentOf(spread) - exponent));
  const bitsOf = (part: number) => BigInt(Math.round((part / powerOfTwoBelow(rate)) * 2 ** 63));
  const down = Math.min(63, up - exponent - exponentOf(rate) - 49);
  return { kind: 'affine', exponent, up, down, given, factor: bitsOf(rate) + bitsOf(lo), base };
}

/** An axis's coordinate, for values within a range. `level` first makes the column 1 where it equals that, else 0. */
export function recipeFor(axis: Axis, range: Range, level?: number): Recipe {
  const { origin, rate, period, knots, slopes = [] } = axis;
  const at = (x: number) => coordinateAt(axis, x);
  if (level !== undefined) return { kind: 'indicator', given: level, factor: toFixed48(at(1)), base: at(0) };
  if (knots) {
    const ends = [Math.min(range[0], knots[0]), ...knots, Math.max(range[1], knots[knots.length - 1])];
    const pieces = slopes.map((slope, piece) => {
      const given = ends[Math.max(piece, 1)];
      return affine([ends[piece], ends[piece + 1]], given, at(given), new Wide(slope));
    });
    return { kind: 'pieces', pieces };
  }
  const given = clamp(period ? range[0] / 2 + range[1] / 2 : origin, ...range);
  return affine(range, given, at(given), period ? new Wide(1).divide(period) : new Wide(rate));
}

/** The recipes in order, and after them their pieces. */
export function encodeRecipes(recipes: readonly Recipe[]): Uint8Array {
  const all = recipes.concat(recipes.flatMap(({ pieces = [] }) => pieces));
  const view = new DataView(new ArrayBuffer(all.length * RECIPE_BYTES));
  let end = recipes.length;
  all.forEach((recipe, index) => {
    const { kind, to = 0, place, exponent = 0, up = 0, down = 0, given = 0, factor = 0n, base = 0, pieces } = recipe;
    const at = index * RECIPE_BYTES;
    const fields = [KINDS[kind] | (place?.double ? 8 : 0) | (to << 4), up | ((down + 64) << 8) | (exponent << 16)];
    for (const [word, value] of [place?.offset ?? 0, place?.stride ?? 0, ...fields].entries())
      view.setInt32(at + 4 * word, value, true);
    view.setFloat64(at + 16, given, true);
    view.setBigUint64(at + 24, pieces ? BigInt(end + pieces.length * 2 ** 32) : factor, true);
    view.setBigInt64(at + 32, toFixed48(base), true);
    end += pieces?.length ?? 0;
  });
  return new Uint8Array(view.buffer);
}
