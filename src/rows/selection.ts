// Which of a table's columns are x, y and the weights. The first table that it reads names them.
import { GramianError, showValue } from '../base/errors.js';
import { finish, type Steps } from '../base/steps.js';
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

function noColumn(name: string, names: readonly string[], option?: string): GramianError {
  const known = `${names.slice(0, 20).map(showValue).join(', ')}${names.length > 20 ? ', …' : ''}`;
  return new GramianError('COLUMN', `The table has no column ${showValue(name)}. It has ${known}.`, { option });
}

export function columnOf(columns: Columns, name: string, option?: string): Column {
  const column = columns.get(name);
  if (column) return column;
  throw noColumn(name, finish(columns.names()), option);
}

const ALL_MISSING: Column = { at: () => undefined };

function firstValue(column: Column, rows: number): unknown {
  for (let row = 0; row < rows; row++) {
    const cell = column.at(row);
    if (!isMissing(cell)) return cell;
  }
  return undefined;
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
  /** Set for a batch of objects, in which a field may be absent that other batches have. */
  mayLackColumns = false;
  private features?: readonly string[];
  /** Features that have had no value yet, and so may still prove to be text. */
  private readonly undecided = new Set<number>();
  /** The columns of the first table, if the features are all those with no other use. */
  private known?: ReadonlySet<unknown>;
  /** For each column that was asked for, the error to give if no batch has had it. */
  private readonly absences = new Map<string, GramianError | undefined>();

  /** A source that can vouch for text that would not pass for a category, such as postal codes. */
  source?: { isCategory?(name: string): boolean };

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
    if (this.known) this.checkKnown(yield* columns.names(), firstRow);
    const features = this.features ?? (yield* this.choose(columns));
    const plain = (option: string, names: readonly string[]) =>
      namedTable(
        option,
        columns,
        names.map((name) => ({ name, column: this.column(columns, name, option) })),
        firstRow,
      );
    const inputs: Picked[] = [];
    for (let j = 0; j < features.length; j++) {
      const name = features[j];
      const column = this.column(columns, name, 'features');
      const value = this.undecided.has(j) ? firstValue(column, columns.rows) : undefined;
      if (value !== undefined) this.undecided.delete(j);
      if (typeof value === 'string')
        this.coders[j] = new Categories(name, this.source?.isCategory?.(name) ? 'declared' : 'guessed');
      const coder = this.coders[j];
      const codes = coder && listColumn(yield* coder.encode(column, columns.rows, firstRow));
      const onDevice = column.onDevice?.converted ? undefined : column.onDevice;
      inputs.push(codes ? { name, column: { ...codes, onDevice }, coded: true } : { name, column });
    }
    return {
      x: namedTable('x', columns, inputs, firstRow),
      y: target === undefined ? undefined : { ...plain('target', [target].flat()), flat: typeof target === 'string' },
      weights: typeof weights === 'string' ? plain('weights', [weights]) : undefined,
    };
  }

  /** Throws for a column that no batch has had so far. */
  checkFound(): void {
    for (const error of this.absences.values()) if (error) throw error;
  }

  private column(columns: Columns, name: string, option: string): Column {
    const { absences } = this;
    const column = this.mayLackColumns ? columns.get(name) : columnOf(columns, name, option);
    if (column) absences.set(name, undefined);
    else if (!absences.has(name)) absences.set(name, noColumn(name, finish(columns.names()), option));
    return column ?? ALL_MISSING;
  }

  private checkKnown(names: readonly string[], row: number): void {
    const late = names.find((name) => !this.known?.has(name));
    if (late === undefined) return;
    const found = `Column ${showValue(late)} is not in the first batch, but is in the one that starts at row ${row}`;
    throw new GramianError('COLUMN', `${found}. List the columns to use in features.`, { option: 'features', row });
  }

  private *choose(columns: Columns): Steps<readonly string[]> {
    const { target = [], weights, groupBy, categories = [] } = this.options;
    const targets = [target].flat();
    const others: unknown[] = [...targets, weights, ...(typeof groupBy === 'string' ? [groupBy] : [])];
    for (const name of targets) this.column(columns, name, 'target');
    const listed = this.options.features ?? this.options.basis?.features;
    const features = listed ?? (yield* columns.names()).filter((name) => !others.includes(name));
    if (!listed) this.known = new Set([...features, ...others]);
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
    for (const [j, name] of features.entries()) {
      const given = declared.get(name);
      this.coders.push(given && new Categories(name, given));
      if (!given) this.undecided.add(j);
    }
    this.features = features;
    return features;
  }
}
