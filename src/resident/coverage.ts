// The ranges that fixed point has to cover. A stored column's own serve, unless rows that do not count stretch them
// too far. Whatever the shaders make of such a row, its weight of zero removes it.

import type { Design } from '../backend/design.js';
import { rangesOf } from '../backend/placement.js';
import { LARGEST_VALUE, type Slot, slotsOf } from '../backend/webgpu/basis-stage.js';
import { LARGEST_PEAK } from '../backend/webgpu/source.js';
import { GramianError } from '../base/errors.js';
import { finish } from '../base/steps.js';
import type { Range } from '../basis/kind.js';
import { type Dataset, mayDropRows } from '../rows/dataset.js';
import type { DeviceColumn } from '../rows/on-device.js';
import { farthestFrom, farthestOn } from './recipes.js';

/** A value this many times farther out than any in the sample repays a look at the host's copy. */
const OUTLIER = 2 ** 16;

function storedRange({ store, index, level }: DeviceColumn): Range {
  return level === undefined ? store.facts[index].range : [0, Number(level !== '')];
}

/** If no row counts, any range will do, and each is a point of `middles`. */
function countedRanges(data: Dataset, middles: ArrayLike<number>): Range[] {
  try {
    return finish(rangesOf(data));
  } catch (error) {
    if (!(error instanceof GramianError && error.code === 'NO_ROWS')) throw error;
    return Array.from({ length: data.x.cols }, (_, j) => [middles[j], middles[j]]);
  }
}

/** Whether a slot can be computed over a range. */
export function isInReach({ shift }: Design, slot: Slot, range: Range): boolean {
  if (!slot.family) return farthestFrom(shift[slot.column], range) <= LARGEST_PEAK;
  return farthestOn(slot, range) <= Math.min(slot.family.reach, slot.warp ? Number.POSITIVE_INFINITY : LARGEST_VALUE);
}

/** Whether covering the range would cost a slot's columns many of their bits. */
function isStretched(design: Design, slot: Slot, range: Range): boolean {
  if (!isInReach(design, slot, range)) return true;
  const { shift, spread } = design;
  const { family, column } = slot;
  if (!family) return spread[column] > 0 && farthestFrom(shift[column], range) > OUTLIER * spread[column];
  const radius = (farthest: number) => family.count && family.radius(family.count - 1, farthest);
  return radius(farthestOn(slot, range)) > 1.5 * radius(0);
}

/** The ranges of x and then y, and the slots of a record for them. */
export function coverage(design: Design, x: readonly DeviceColumn[], y: readonly DeviceColumn[]) {
  const { data, shift, features, program } = design;
  const slotsFor = (ranges: Range[]) => {
    const middles = Float64Array.from(ranges, ([low, high]) => low / 2 + high / 2);
    return slotsOf(design, program?.fixedPoint(middles) ?? [...x.keys()]);
  };
  const ranges = [...x, ...y].map(storedRange);
  const whole = slotsFor(ranges);
  const partial = mayDropRows(data) || data.rows < x[0].store.rows;
  const stretched = partial ? whole.filter((slot) => isStretched(design, slot, ranges[slot.input])) : [];
  if (stretched.length === 0) return { ranges, slots: whole };

  const points = new Float64Array(ranges.length);
  for (const slot of whole) points[slot.input] = slot.family ? slot.origin : shift[slot.column];
  const inputs = stretched[0].input < x.length ? countedRanges(data, points) : ranges.slice(0, x.length);
  const targets =
    data.y && stretched.some(({ column }) => column >= features)
      ? countedRanges({ ...data, x: data.y, y: data.x }, points.subarray(x.length))
      : ranges.slice(x.length);
  return { ranges: [...inputs, ...targets], slots: slotsFor(inputs) };
}
