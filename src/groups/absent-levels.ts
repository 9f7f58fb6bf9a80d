// Every group's model has the levels of the whole table, so it can be asked about one that its own rows never had.

import { inputAmong } from '../moments/change-levels.js';
import type { LinearModel, MultiLinearModel } from '../regression/model.js';
import { codedColumns, inputNames, type Schema } from '../rows/schema.js';
import type { Table } from '../rows/table.js';

/** A level's share of a group's weight is 0 if it is under this, which is the rounding of the others' sum. */
const NO_SHARE = 1e-14;

type Model = LinearModel | MultiLinearModel;

export interface AbsentLevel {
  readonly row: number;
  readonly column: string;
  readonly level: string;
}

/** The mean of the input that is this feature, or NaN at −1, where the basis leaves it out. */
function meanOf({ basis, predictor }: Model, feature: number): number {
  const { constant, terms } = inputAmong(basis, feature);
  return terms.reduce((sum, [column, factor]) => sum + factor * predictor.shift[column], constant);
}

/** Without a ridge, an absent level leaves a constant column or a dependence. */
export function mayLackLevels({ diagnostics, alpha }: Model): boolean {
  return diagnostics.dependentColumns.length > 0 || alpha > 0;
}

/** The model's schema, with the levels marked that its rows say nothing of. */
export function withAbsentLevels(model: Model): Schema | undefined {
  const { schema } = model.predictor;
  if (!mayLackLevels(model)) return schema;
  const places = new Map(model.featureNames.map((name, feature) => [name, feature]));
  return schema?.map((column) => {
    if (!column.levels) return column;
    const shares = inputNames([column], 0).map((each) => meanOf(model, places.get(each) ?? -1));
    const lacks = shares.map((share) => share === 0);
    if (!column.complete) lacks.unshift(shares.reduce((left, share) => left - share, 1) < NO_SHARE);
    const absent = column.levels.filter((level, position) => lacks[position] || column.absent?.includes(level));
    return absent.length > 0 ? { ...column, absent } : column;
  });
}

/** The rows of x that have such a level. */
export function* rowsWithAbsentLevels(model: Model, x: Table): Generator<AbsentLevel> {
  const values = new Float64Array(x.cols);
  for (const { category, first, width } of codedColumns(withAbsentLevels(model) ?? [])) {
    if (!category?.levels || !category.absent) continue;
    const absent = new Set(category.absent);
    for (let row = 0; row < x.rows; row++) {
      x.copyRows(row, 1, values, 0);
      const level = category.levels[values.subarray(first, first + width).indexOf(1) + Number(!category.complete)];
      if (absent.has(level)) yield { row, column: category.name, level };
    }
  }
}
