// Every group's model has the levels of the whole table, so it can be asked about one that its own rows never had.

import { blocksOf } from '../basis/change-of-basis.js';
import { chebyshevAxis } from '../basis/polynomial.js';
import type { LinearModel, MultiLinearModel } from '../regression/model.js';
import { inputNames, widthOf } from '../rows/schema.js';
import type { Table } from '../rows/table.js';

/** A level's share of a group's weight is 0 if it is under this, which is the rounding of the others' sum. */
const NO_SHARE = 1e-14;

export interface AbsentLevel {
  readonly row: number;
  readonly column: string;
  readonly level: string;
}

/** The mean of the input that has this name, or NaN if the basis leaves it out. */
function meanOf({ basis, featureNames, predictor }: LinearModel | MultiLinearModel, name: string): number {
  const column = featureNames.indexOf(name);
  const mean = predictor.shift[column] ?? Number.NaN;
  // A polynomial holds each of its inputs mapped to [−1, 1].
  const block = blocksOf(basis).blocks.find(({ start, ranges }) => column >= start && column < start + ranges.length);
  if (!block) return mean;
  const { center, halfWidth } = chebyshevAxis(block.ranges[column - block.start]);
  return center + halfWidth * mean;
}

/** The rows of x whose level the model's data say nothing of. A ridge has an answer for those, and so has none. */
export function* rowsWithAbsentLevels(model: LinearModel | MultiLinearModel, x: Table): Generator<AbsentLevel> {
  const { schema = [] } = model.predictor;
  if (model.diagnostics.dependentColumns.length === 0) return;
  const values = new Float64Array(x.cols);
  let end = 0;
  for (const column of schema) {
    const first = end;
    end += widthOf(column);
    const { name, levels } = column;
    if (!levels) continue;
    const shares = inputNames([column], end - first).map((each) => meanOf(model, each));
    const absent = [shares.reduce((left, share) => left - share, 1) < NO_SHARE, ...shares.map((share) => share === 0)];
    for (let row = 0; absent.includes(true) && row < x.rows; row++) {
      x.copyRows(row, 1, values, 0);
      const position = values.subarray(first, end).indexOf(1) + 1;
      if (absent[position]) yield { row, column: name, level: levels[position] };
    }
  }
}
