// What shaders/resident-records.wgsl needs in order to write one column of the records.
import { toFixed48 } from '../backend/webgpu/basis-stage.js';
import { GpuUnsuitable } from '../backend/webgpu/session.js';
import type { ColumnFacts } from '../input/on-device.js';
import { clamp, powerOfTwoBelow } from '../numbers.js';
import type { Place } from './store.js';

const KINDS = { affine: 0, indicator: 1, root: 2, constant: 3 };
const RECIPE_BYTES = 40;
/** Fixed numbers end at 2¹⁵, and a basis subtracts its centres from them. */
export const FARTHEST = 2 ** 12;

export interface Recipe {
  readonly kind: keyof typeof KINDS;
  /** The column of the record. */
  readonly to: number;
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
}

const exponentOf = (value: number) => Math.round(Math.log2(powerOfTwoBelow(value)));

/** The largest distance of a column's values from `origin`. */
export function farthestFrom(origin: number, [least, greatest]: ColumnFacts['range']): number {
  return Math.max(greatest - origin, origin - least);
}

/** (value − origin)·rate, for values within a range. `level` first makes the column 1 where it equals that, else 0. */
export function affineRecipe(
  to: number,
  place: Place,
  range: ColumnFacts['range'],
  origin: number,
  rate: number,
  level?: number,
): Recipe {
  const size = Math.max(-range[0], range[1]);
  if (!(farthestFrom(origin, range) * rate < FARTHEST) || (size > 0 && size < 1e-280))
    throw new GpuUnsuitable('x is out of the reach of fixed point');
  if (level !== undefined)
    return { kind: 'indicator', to, place, given: level, factor: toFixed48((1 - origin) * rate), base: -origin * rate };
  // Measuring from a point inside the range keeps every difference within 62 bits.
  const given = clamp(origin, ...range);
  const base = (given - origin) * rate;
  const spread = farthestFrom(given, range);
  if (spread === 0) return { kind: 'affine', to, place, given, base, exponent: size ? exponentOf(size) - 60 : 0 };
  const exponent = exponentOf(size) - 60;
  const up = Math.max(0, 61 - (exponentOf(spread) - exponent));
  const factor = BigInt((rate / powerOfTwoBelow(rate)) * 2 ** 63);
  const down = Math.min(63, up - exponent - exponentOf(rate) - 49);
  return { kind: 'affine', to, place, exponent, up, down, given, factor, base };
}

export function encodeRecipes(recipes: readonly Recipe[]): Uint8Array {
  const view = new DataView(new ArrayBuffer(recipes.length * RECIPE_BYTES));
  recipes.forEach(({ kind, to, place, exponent = 0, up = 0, down = 0, given = 0, factor = 0n, base = 0 }, index) => {
    const at = index * RECIPE_BYTES;
    const fields = [KINDS[kind] | (place?.double ? 4 : 0) | (to << 3), up | (down << 8) | (exponent << 16)];
    for (const [word, value] of [place?.offset ?? 0, place?.stride ?? 0, ...fields].entries())
      view.setInt32(at + 4 * word, value, true);
    view.setFloat64(at + 16, given, true);
    view.setBigUint64(at + 24, factor, true);
    view.setBigInt64(at + 32, toFixed48(base), true);
  });
  return new Uint8Array(view.buffer);
}
