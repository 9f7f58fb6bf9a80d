// What must be known of the data before its first full pass.
import type { Basis } from '../basis/basis.js';
import type { Range } from '../basis/polynomial.js';
import { GramianError } from '../errors.js';
import { type Dataset, noRowsError, sampleOf } from '../input/dataset.js';
import { Stager } from '../input/stager.js';
import { powerOfTwoBelow } from '../numbers.js';
import { withWorkspace } from '../simd/workspace.js';
import { type Design, plainDesign } from './design.js';
import { Packer } from './packer.js';

function rangeOf(data: Dataset): Range {
  return withWorkspace((space) => {
    const stager = new Stager(space, data, 1);
    const range = space.copyIn(Float64Array.of(Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY));
    const rows = stager.read(data.rows, (first, count) => space.kernels.widenRange(stager.x + first * 8, count, range));
    if (rows === 0) throw noRowsError(data);
    const [least, greatest] = space.readRows(range, 2, 1, 2);
    const size = Math.max(-least, greatest);
    if (size === 0 || (size > 1e-130 && size < 1e130)) return [least, greatest];
    const message = `x reaches ${size.toExponential(0)}. Rescale it to between 1e-130 and 1e130.`;
    throw new GramianError('OUT_OF_RANGE', message, { column: 0 });
  });
}

/** The design of a dataset, with whatever its basis takes from the data fixed. */
export function designOf(data: Dataset, basis: Basis): Design {
  if (data.rows === data.zeroWeights) throw noRowsError(data);
  const needsRange = basis.kind === 'polynomial' && data.x.cols === 1;
  return plainDesign(data, needsRange ? { ...basis, range: rangeOf(data) } : basis);
}

/** Up to `limit` rows of [φ(x) | y]. */
function firstRows(design: Design, limit: number): { values: Float64Array; rows: number } {
  const { features, targets } = design;
  return withWorkspace((space) => {
    const { stager, features: featuresAt } = new Packer(space, design);
    const values = new Float64Array(limit * (features + targets));
    const memory = space.f64;
    let at = 0;
    const rows = stager.read(limit, (first, count) => {
      for (let row = first; row < first + count; row++) {
        for (let j = 0; j < features; j++) values[at++] = memory[featuresAt / 8 + row * features + j];
        for (let j = 0; j < targets; j++) values[at++] = memory[stager.y / 8 + row * targets + j];
      }
    });
    return { values, rows };
  });
}

/**
 * Sets the design's shift and spread from a sample. The shift of a constant column is that constant, and that of
 * any other is a round number, so that integers stay exact in fixed point.
 */
export function survey(design: Design, sampleRows: number): Design {
  let { values, rows } = firstRows({ ...design, data: sampleOf(design.data, sampleRows) }, sampleRows);
  if (rows === 0) ({ values, rows } = firstRows(design, sampleRows));
  if (rows === 0) throw noRowsError(design.data);
  const cols = design.width - 1;
  for (let j = 0; j < cols; j++) {
    let [least, greatest, sum] = [values[j], values[j], 0];
    for (let at = j; at < rows * cols; at += cols) {
      least = Math.min(least, values[at]);
      greatest = Math.max(greatest, values[at]);
      sum += values[at] - values[j];
    }
    // Without its extremes, one outlier cannot drag the mean.
    const trim = rows > 4 ? 1 : 0;
    const mean = values[j] + (sum - trim * (least - values[j] + (greatest - values[j]))) / (rows - 2 * trim);
    const grid = powerOfTwoBelow(greatest - least) / 256;
    const shift = grid > 0 ? Math.round(mean / grid) * grid : least;
    design.shift[j] = Number.isFinite(shift) ? shift : 0;
    design.spread[j] = Math.max(greatest - design.shift[j], design.shift[j] - least);
  }
  design.spread[cols] = 1;
  return design;
}
