// What must be known of the data before its first full pass.

import type { Basis } from '../basis/basis.js';
import type { Range } from '../basis/polynomial.js';
import { GramianError } from '../errors.js';
import { floats } from '../floats.js';
import { type Dataset, mayDropRows, noRowsError, sampleOf } from '../input/dataset.js';
import { Stager } from '../input/stager.js';
import { clamp, powerOfTwoBelow } from '../numbers.js';
import { withWorkspace } from '../simd/workspace.js';
import { type Design, plainDesign } from './design.js';
import { Packer } from './packer.js';

function rangeOf(data: Dataset): Range {
  return withWorkspace((space) => {
    const stager = new Stager(space, mayDropRows(data) ? data : { ...data, y: undefined, weights: undefined }, 1);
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

/** Each column of [φ(x) | y] over a few rows. Sums are of distances from the first row, and so 0 for a constant. */
class ColumnSummary {
  rows = 0;
  readonly first: Float64Array;
  readonly least: Float64Array;
  readonly greatest: Float64Array;
  readonly sum: Float64Array;

  constructor(design: Design, limit: number) {
    const { features, targets } = design;
    [this.first, this.least, this.greatest, this.sum] = [0, 0, 0, 0].map(() => floats(features + targets));
    withWorkspace((space) => {
      const { stager, features: featuresAt } = new Packer(space, design);
      stager.read(limit, (first, count) => {
        for (let row = first; row < first + count; row++, this.rows++) {
          this.add(space.f64, featuresAt / 8 + row * features, 0, features);
          this.add(space.f64, stager.y / 8 + row * targets, features, targets);
        }
      });
    });
  }

  private add(memory: Float64Array, from: number, firstColumn: number, cols: number): void {
    const { first, least, greatest, sum, rows } = this;
    for (let j = firstColumn; j < firstColumn + cols; j++) {
      const value = memory[from + j - firstColumn];
      if (rows === 0) first[j] = least[j] = greatest[j] = value;
      least[j] = Math.min(least[j], value);
      greatest[j] = Math.max(greatest[j], value);
      sum[j] += value - first[j];
    }
  }
}

/**
 * Sets the design's shift and spread from a sample. The shift of a constant column is that constant, and that of
 * any other is a round number, so that integers stay exact in fixed point.
 */
export function survey(design: Design): Design {
  const { data, width, shift, spread } = design;
  const sampleRows = clamp(Math.ceil(data.rows / 100), 8, 64);
  let summary = new ColumnSummary({ ...design, data: sampleOf(data, sampleRows) }, sampleRows);
  if (summary.rows === 0) summary = new ColumnSummary(design, sampleRows);
  const { rows, first, least, greatest, sum } = summary;
  if (rows === 0) throw noRowsError(data);
  for (let j = 0; j < width - 1; j++) {
    // Without its extremes, one outlier cannot drag the mean.
    const trim = rows > 4 ? 1 : 0;
    const mean = first[j] + (sum[j] - trim * (least[j] - first[j] + (greatest[j] - first[j]))) / (rows - 2 * trim);
    const grid = powerOfTwoBelow(greatest[j] - least[j]) / 256;
    const rounded = grid > 0 ? Math.round(mean / grid) * grid : least[j];
    shift[j] = Number.isFinite(rounded) ? rounded : 0;
    spread[j] = Math.max(greatest[j] - shift[j], shift[j] - least[j]);
  }
  spread[width - 1] = 1;
  return design;
}
