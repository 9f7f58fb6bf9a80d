// The ranges that fixed point has to cover. A stored column's own serve, unless rows that do not count stretch them
// too far. Whatever the shaders make of such a row, its weight of zero removes it.
import type { Design } from '../backend/design.js';
import { rangesOf } from '../backend/design-of.js';
import type { Range } from '../basis/kind.js';
import { GramianError } from '../errors.js';
import { type Dataset, mayDropRows } from '../input/dataset.js';
import type { DeviceColumn } from '../input/on-device.js';
import { FARTHEST, farthestFrom } from './recipes.js';

/** A value this many times farther out than any in the sample repays a look at the host's copy. */
const OUTLIER = 2 ** 16;

function storedRange({ store, index, level }: DeviceColumn): Range {
  return level === undefined ? store.facts[index].range : [0, Number(level !== '')];
}

/** If no row counts, any range will do, and each is a point of `middles`. */
function countedRanges(data: Dataset, middles: ArrayLike<number>): Range[] {
  try {
    return rangesOf(data);
  } catch (error) {
    if (!(error instanceof GramianError && error.code === 'NO_ROWS')) throw error;
    return Array.from({ length: data.x.cols }, (_, j) => [middles[j], middles[j]]);
  }
}

/** The ranges of x and then y, and the basis in fixed point for them. */
export function coverage(design: Design, x: readonly DeviceColumn[], y: readonly DeviceColumn[]) {
  const { data, shift, spread, features } = design;
  const programFor = (ranges: Range[]) =>
    design.program?.fixedPoint(Float64Array.from(ranges, ([low, high]) => low / 2 + high / 2));
  const hasOutlier = (ranges: Range[], first: number) =>
    ranges.some(
      (range, j) => spread[first + j] > 0 && farthestFrom(shift[first + j], range) > OUTLIER * spread[first + j],
    );
  let [inputs, targets] = [x.map(storedRange), y.map(storedRange)];
  if (mayDropRows(data) || data.rows < x[0].store.rows) {
    const whole = programFor(inputs);
    const stretched = whole
      ? inputs.some((range, j) => farthestFrom(whole.origin[j], range) * whole.rate >= Math.min(whole.reach, FARTHEST))
      : hasOutlier(inputs, 0);
    if (stretched) inputs = countedRanges(data, whole?.origin ?? shift);
    if (data.y && hasOutlier(targets, features))
      targets = countedRanges({ ...data, x: data.y, y: data.x }, shift.subarray(features));
  }
  return { ranges: [...inputs, ...targets], program: programFor(inputs) };
}
