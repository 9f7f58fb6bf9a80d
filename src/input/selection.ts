// Which of a table's columns are x, y and the weights. The first table that it reads settles the choice.
import { GramianError, showValue } from '../errors.js';
import { finish, type Steps } from '../steps.js';
import type { WantedColumns } from './batches.js';
import { Categories, isMissing } from './categories.js';
import { type Column, type Columns, listColumn } from './columns.js';
import type { Tables } from './dataset.js';
import { namedTable, type Picked } from './named-table.js';
import type { Rule, Rules } from './options.js';
import type { Schema } from './schema.js';

export type Level = string | number | boolean | bigint;

/** Options for a table with named columns. */
export interface ColumnOptions {
  /** The columns of x. The default is every column that has no other use. */
  features?: readonly string[];
  /**
   * Columns to treat as categories whatever they hold. As a record it also gives their levels, the reference first.
   * Text is a category without this, and its reference is the level that sorts first.
   */
  categories?: readonly string[] | Readonly<Record<string, readonly Level[]>>;
}

export interface TargetOptions {
  /** The column to fit, or several. */
  target?: string | readonly string[];
}

const isDistinct = (list: unknown): list is unknown[] =>
  Array.isArray(list) && list.length > 0 && new Set(list.map(String)).size === list.length;
const isNames = (value: unknown) => isDistinct(value) && value.every((name) => typeof name === 'string');

export const targetRule: Rule = [
  'a column name, or a list of different names',
  (value) => typeof value === 'string' || isNames(value),
];
export const columnRules: Rules<ColumnOptions> = {
  features: ['a list of different column names', isNames],
  categories: [
    'a list of column names, or a record of lists of different levels',
    (value) =>
      Array.isArray(value)
        ? value.length === 0 || isNames(value)
        : typeof value === 'object' && value !== null && Object.values(value).every(isDistinct),
  ],
};

export function columnOf(columns: Columns, name: string, option?: string): Column {
  const column = columns.get(name);
  if (column) return column;
  const names = finish(columns.names());
  const known = `${names.slice(0, 20).map(showValue).join(', ')}${names.length > 20 ? ', …' : ''}`;
  throw new GramianError('COLUMN', `The table has no column ${showValue(name)}. It has ${known}.`, { option });
}

function holdsText(column: Column, rows: number): boolean {
  let row = 0;
  while (row < rows - 1 && isMissing(column.at(row))) row++;
  return rows > 0 && typeof column.at(row) === 'string' && !isMissing(column.at(row));
}

export interface Selected extends ColumnOptions, TargetOptions {
  weights?: unknown;
  /** A column that is no feature, though the fit does not read it. */
  groupBy?: unknown;
  /** A join by names lists the columns that it reads. */
  basis?: { kind: string; features?: readonly string[] };
}

export class Selection {
  /** One entry for each feature, which is set if it is a category. */
  readonly coders: (Categories | undefined)[] = [];
  private features?: readonly string[];

  constructor(private readonly options: Selected) {}

  /** The selection that gave a model's columns. */
  static of(schema: Schema): Selection {
    const categories = Object.fromEntries(schema.flatMap(({ name, levels }) => (levels ? [[name, levels]] : [])));
    const selection = new Selection({ categories });
    selection.features = schema.map(({ name }) => name);
    selection.coders.push(...schema.map(({ name, levels }) => levels && new Categories(name, levels)));
    return selection;
  }

  wanted(): WantedColumns {
    const { target = [], weights, groupBy, categories = [], basis } = this.options;
    const features = this.options.features ?? basis?.features ?? this.features;
    const others = [target, weights, groupBy].filter((name) => typeof name === 'string' || name === target).flat();
    return {
      columns: features && [...new Set([...features, ...(others as string[])])],
      categories: Array.isArray(categories) ? categories : Object.keys(categories),
    };
  }

  /** x holds a code for each category. `firstRow` is the table's place in a stream. */
  *read(columns: Columns, firstRow = 0): Steps<Tables> {
    const { target, weights } = this.options;
    const features = this.features ?? (yield* this.choose(columns));
    const plain = (option: string, names: readonly string[]) =>
      namedTable(
        option,
        columns,
        names.map((name) => ({ name, column: columnOf(columns, name, option) })),
        firstRow,
      );
    const inputs: Picked[] = [];
    for (let j = 0; j < features.length; j++) {
      const [name, coder] = [features[j], this.coders[j]];
      const column = columnOf(columns, name, 'features');
      const codes = coder && listColumn(yield* coder.encode(column, columns.rows, firstRow));
      inputs.push(codes ? { name, column: { ...codes, onDevice: column.onDevice }, coded: true } : { name, column });
    }
    return {
      x: namedTable('x', columns, inputs, firstRow),
      y: target === undefined ? undefined : { ...plain('target', [target].flat()), flat: typeof target === 'string' },
      weights: typeof weights === 'string' ? plain('weights', [weights]) : undefined,
    };
  }

  private *choose(columns: Columns): Steps<readonly string[]> {
    const { target = [], weights, groupBy, categories = [] } = this.options;
    const targets = [target].flat();
    const others: unknown[] = [...targets, weights, ...(typeof groupBy === 'string' ? [groupBy] : [])];
    for (const name of targets) columnOf(columns, name, 'target');
    const features =
      this.options.features ??
      this.options.basis?.features ??
      (yield* columns.names()).filter((name) => !others.includes(name));
    const refuse = (option: string, message: string) => new GramianError('COLUMN', message, { option });
    if (features.length === 0) throw refuse('features', 'The table has no columns left for x.');
    const twice = targets.find((name) => features.includes(name));
    if (twice !== undefined) throw refuse('features', `${showValue(twice)} is both a target and a feature.`);

    const declared = new Map<string, 'declared' | string[]>(
      Array.isArray(categories)
        ? categories.map((name) => [name, 'declared'])
        : Object.entries(categories).map(([name, levels]) => [name, levels.map(String)]),
    );
    const stray = [...declared.keys()].find((name) => !features.includes(name));
    if (stray !== undefined) throw refuse('categories', `categories names ${showValue(stray)}, which is no feature.`);
    for (const name of features) {
      const given = declared.get(name) ?? (holdsText(columnOf(columns, name, 'features'), columns.rows) && 'guessed');
      this.coders.push(given ? new Categories(name, given) : undefined);
    }
    this.features = features;
    return features;
  }
}
