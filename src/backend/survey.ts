// What must be known of the data before its first full pass.

import { floats } from '../base/floats.js';
import { clamp, powerOfTwoBelow } from '../base/numbers.js';
import { largestMagnitude } from '../linalg/dense.js';
import { noRowsError } from '../rows/dataset.js';
import { sampleOf } from '../rows/subset.js';
import { withWorkspace } from '../simd/workspace.js';
import type { Design } from './design.js';
import { Packer } from './packer.js';

/** Each column of [φ(x) | y] over a few rows. The mean is a running one, and so exact for a constant. */
class ColumnSummary {
  rows = 0;
  readonly mean: Float64Array;
  readonly least: Float64Array;
  readonly greatest: Float64Array;

  constructor(design: Design, limit: number) {
    const cols = design.width - 1;
    [this.mean, this.least, this.greatest] = [floats(cols), floats(cols), floats(cols)];
    // Setting up a packer would be a tenth of a small fit.
    if (design.program || design.data.weights || design.data.missing !== 'ignore') this.addPacked(design, limit);
    else this.addPlain(design);
  }

  /** For a sample, whose bad values are passed over. */
  private addPlain({ data, features, width }: Design): void {
    const row = floats(width - 1);
    for (let index = 0; index < data.rows; index++) {
      data.x.copyRows(index, 1, row, 0);
      data.y?.copyRows(index, 1, row, features);
      if (!Number.isFinite(largestMagnitude(row))) continue;
      this.add(row, 0, 0, width - 1, 1 / (this.rows + 1));
      this.rows++;
    }
  }

  private addPacked(design: Design, limit: number): void {
    const { features, targets } = design;
    withWorkspace((space) => {
      const { stager, features: featuresAt } = new Packer(space, design);
      let total = 0;
      stager.read(limit, (first, count) => {
        for (let row = first; row < first + count; row++, this.rows++) {
          const weight = stager.weights ? space.f64[stager.weights / 8 + row] : 1;
          total += weight;
          this.add(space.f64, featuresAt / 8 + row * features, 0, features, weight / total);
          this.add(space.f64, stager.y / 8 + row * targets, features, targets, weight / total);
        }
      });
    });
  }

  private add(memory: Float64Array, from: number, firstColumn: number, cols: number, share: number): void {
    const { mean, least, greatest, rows } = this;
    for (let j = firstColumn; j < firstColumn + cols; j++) {
      const value = memory[from + j - firstColumn];
      if (rows === 0) least[j] = greatest[j] = value;
      least[j] = Math.min(least[j], value);
      greatest[j] = Math.max(greatest[j], value);
      mean[j] += (value - mean[j]) * share;
    }
  }

  /** A round number near the mean, so that integers stay exact in fixed point. One outlier cannot drag it. */
  roundMean(j: number): number {
    const { rows, mean, least, greatest } = this;
    const trimmed = rows > 4 ? mean[j] + (mean[j] - least[j] + (mean[j] - greatest[j])) / (rows - 2) : mean[j];
    const grid = powerOfTwoBelow(greatest[j] - least[j]) / 256;
    return grid > 0 ? Math.round(trimmed / grid) * grid : mean[j];
  }
}

/** Sets the design's shift and spread from a sample. The shift of a constant column is that constant. */
export function survey(design: Design, onGpu: boolean): Design {
  const { data, width, shift, spread } = design;
  // The GPU's arithmetic has few digits to spare for a poor shift.
  const sampleRows = onGpu ? 64 : clamp(Math.ceil(data.rows / 100), 8, 64);
  let summary = new ColumnSummary({ ...design, data: sampleOf(data, sampleRows) }, sampleRows);
  if (summary.rows === 0) summary = new ColumnSummary(design, sampleRows);
  const { rows, mean, least, greatest } = summary;
  if (rows === 0) throw noRowsError(data);
  for (let j = 0; j < width - 1; j++) {
    // Under weights a column's deviation can be far smaller than its range.
    const center = data.weights ? mean[j] : summary.roundMean(j);
    shift[j] = Number.isFinite(center) ? center : 0;
    spread[j] = Math.max(greatest[j] - shift[j], shift[j] - least[j]);
  }
  spread[width - 1] = 1;
  return design;
}
