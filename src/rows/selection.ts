// Which of a table's columns are x, y and the weights. The first table that it reads names them.
import { GramianError, showValue } from '../base/errors.js';
import { finish, type Steps } from '../base/steps.js';
import type { WantedColumns } from './batches.js';
import { Categories, isMissing } from './categories.js';
import type { Classes } from './classes.js';
import { type Column, type Columns, columnOf, listColumn, noColumn } from './columns.js';
import type { Dataset, Tables } from './dataset.js';
import { type Labelling, Labels } from './labels.js';
import { namedTable, type Picked } from './named-table.js';
import type { BasisOutline } from './no-intercept.js';
import type { Rule, Rules } from './options.js';
import type { Schema } from './schema.js';
import { namedCell, type Table, toTable } from './table.js';
import { valuesOfCell } from './vectors.js';

export type Level = string | number | boolean | bigint;

/** Options for a table with named columns. */
export interface ColumnOptions {
  /** The columns of x. The default is every column that has some value and no other use. */
  features?: readonly string[];
  /**
   * Columns to treat as categories whatever they hold. As a record it also gives their levels, the reference first.
   * Text is a category without this, and its reference is the level that sorts first.
   */
  categories?: readonly string[] | Readonly<Record<string, readonly Level[]>>;
}

export interface TargetOptions {
  /** The column to fit, or several. A column of vectors is several targets, and so goes in a list. */
  target?: string | readonly string[];
}

const isDistinct = (list: unknown): list is unknown[] =>
  Array.isArray(list) && list.length > 0 && new Set(list.map(String)).size === list.length;
const isName = (value: unknown) => typeof value === 'string';
const isNames = (value: unknown) => isDistinct(value) && value.every(isName);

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

const MOST_KEY_COLUMNS = 16;

const ALL_MISSING: Column = { at: () => undefined };

function firstValue(column: Column, rows: number): unknown {
  for (let row = 0; row < rows; row++) {
    const cell = column.at(row);
    if (!isMissing(cell)) return cell;
  }
  return undefined;
}

/** Those of the columns that have some value, unless none has. */
function withValues(columns: Columns, names: readonly string[]): readonly string[] {
  const kept = names.filter((name) => firstValue(columnOf(columns, name), columns.rows) !== undefined);
  return kept.length > 0 ? kept : names;
}

/** The columns that a `groupBy` names. A list of text is keys only if it has one for each row, and some names no column. */
export function keyColumnsOf(
  groupBy: unknown,
  names: () => readonly string[],
  rows?: number,
): readonly string[] | undefined {
  if (isName(groupBy)) return [groupBy];
  if (!Array.isArray(groupBy) || groupBy.length > MOST_KEY_COLUMNS || !isNames(groupBy)) return undefined;
  return groupBy.length !== rows || groupBy.every((name) => names().includes(name)) ? groupBy : undefined;
}

export interface Selected extends ColumnOptions, TargetOptions {
  weights?: unknown;
  offset?: unknown;
  /** Set if the target holds labels. */
  classes?: Classes;
  /** These may name columns, which label the rows and are then no features. */
  groupBy?: unknown;
  folds?: unknown;
  clusters?: unknown;
  basis?: BasisOutline;
  intercept?: boolean;
  missing?: Dataset['missing'];
}

/** What a stream may know of its columns, as a file does. */
export interface ColumnSource {
  /** Vouches for text that would not pass for a category, such as postal codes. */
  isCategory?(name: string): boolean;
  /** The entries of an ordered dictionary. */
  orderOf?(name: string): readonly string[] | undefined;
}

export class Selection {
  /** For each feature that is a category. */
  readonly coders = new Map<string, Categories>();
  /** Set for a batch of objects, in which a field may be absent that other batches have. */
  mayLackColumns = false;
  /** Set for a stream. */
  source?: ColumnSource;
  /** For the rows' clusters, or their folds if a column holds those. */
  readonly labels?: Labels;
  private features?: readonly string[];
  /** For each feature or target that holds vectors. */
  private readonly lengths = new Map<string, number>();
  /** Targets that have proved not to hold vectors. */
  private readonly numbers = new Set<string>();
  /** Features that have had no value yet, and so may still prove to be text or vectors. */
  private readonly undecided = new Set<string>();
  /** The columns of the first table, if the features are all those with no other use. */
  private known?: ReadonlySet<unknown>;
  /** Those of them that a stream has been read without. */
  private leftOut: readonly string[] = [];
  /** For each column that was asked for, the error to give if no batch has had it. */
  private readonly absences = new Map<string, GramianError | undefined>();

  constructor(readonly options: Selected) {
    const { clusters, folds } = options;
    if (clusters !== undefined) this.labels = new Labels('clusters', clusters as Labelling);
    else if (isName(folds)) this.labels = new Labels('folds', folds);
  }

  /** The selection that gave a model's columns. `unknown` says what a level does that its fitted rows never had. */
  static of(schema: Schema, options: Selected & { unknown?: 'error' | 'nan' | 'any' } = {}): Selection {
    const { unknown = 'error' } = options;
    const categories = schema.filter(({ levels }) => levels).map(({ name }) => name);
    const selection = new Selection({ ...options, categories });
    selection.features = schema.map(({ name }) => name);
    for (const { name, levels, absent, length } of schema) {
      if (length !== undefined) selection.lengths.set(name, length);
      if (!levels) continue;
      const unseen = new Set(absent);
      const seen = levels.filter((level) => !unseen.has(level));
      const coder = unknown === 'any' ? new Categories(name, 'declared') : new Categories(name, seen, unknown);
      selection.coders.set(name, coder);
    }
    return selection;
  }

  /** Whether a later batch could bring another level. */
  get hasOpenLevels(): boolean {
    return [...this.coders.values()].some(({ given }) => typeof given === 'string');
  }

  wanted(): WantedColumns {
    const { target = [], weights, offset, groupBy, folds, clusters, categories = [], basis } = this.options;
    const features = this.options.features ?? basis?.features ?? this.features;
    const others = [...[target, groupBy].flat(), weights, offset, folds, clusters].filter(isName);
    const texts = Array.isArray(categories) ? categories : Object.keys(categories);
    return {
      columns: features && [...new Set([...features, ...others])],
      categories: texts,
      spellings: [...others, ...texts],
    };
  }

  /** x holds a code for each category. `firstRow` is the table's place in a stream. */
  *read(columns: Columns, firstRow = 0): Steps<Tables & { offset?: Table }> {
    const { target, weights, offset, classes } = this.options;
    if (this.known) this.checkKnown(yield* columns.names(), firstRow);
    const features = this.features ?? (yield* this.choose(columns));
    const plain = (option: string, names: readonly string[]) =>
      namedTable(
        option,
        columns,
        names.map((name) => this.picked(columns, name, option, firstRow)),
        firstRow,
      );
    const inputs: Picked[] = [];
    for (const name of features) {
      const column = this.column(columns, name, 'features');
      const order = column.order ?? this.source?.orderOf?.(name);
      if (this.undecided.has(name)) this.decide(name, firstValue(column, columns.rows), !!order, firstRow);
      const coder = this.coders.get(name);
      const codes = coder && listColumn(yield* coder.encode({ ...column, order }, columns.rows, firstRow));
      const resident = column.resident?.converted || column.contiguous ? undefined : column.resident;
      const length = this.lengths.get(name);
      inputs.push(codes ? { name, column: { ...codes, resident }, coded: true } : { name, column, length });
    }
    for (const coder of this.coders.values()) if (coder.overflows) coder.check(this.coders.values());
    let y = target === undefined ? undefined : plain('target', [target].flat());
    if (classes && y?.schema?.length === 1) {
      const [{ name }] = y.schema;
      const codes = yield* classes.encode(this.column(columns, name, 'target'), columns.rows, firstRow, name);
      if (codes) y = { ...toTable('target', codes, firstRow), schema: y.schema };
    }
    return {
      x: namedTable('x', columns, inputs, firstRow),
      y: y && { ...y, flat: isName(target) && !this.lengths.has(target) },
      offset: isName(offset) ? plain('offset', [offset]) : undefined,
      weights: typeof weights === 'string' ? plain('weights', [weights]) : undefined,
    };
  }

  /** Features that have had no value so far. */
  get empty(): string[] {
    return [...this.undecided];
  }

  /** Those of them that a stream is still read with. */
  get awaited(): string[] {
    return this.empty.filter((name) => !this.leftOut.includes(name));
  }

  /** Reads a stream without these empty features, unless the caller asked for them. They must stay empty. */
  leaveOut(empty: readonly string[]): readonly string[] {
    if (this.known && empty.length < (this.features?.length ?? 0)) this.leftOut = empty;
    return this.leftOut;
  }

  markUnknownRows(marks: Uint8Array): void {
    for (const { unknownRows } of this.coders.values()) for (const row of unknownRows) marks[row] = 1;
  }

  /** Throws for a column that no batch has had so far. */
  checkFound(): void {
    for (const error of this.absences.values()) if (error) throw error;
  }

  /** A feature's first value shows what it holds. */
  private decide(name: string, value: unknown, ordered: boolean, firstRow: number): void {
    if (value === undefined) return;
    this.undecided.delete(name);
    const length = valuesOfCell(value)?.length;
    if (this.leftOut.includes(name) || (length !== undefined && firstRow > 0)) this.checkLateStart(name);
    if (this.coders.has(name)) return;
    if (length === 0) throw new GramianError('SHAPE', `Column ${showValue(name)} starts with an empty vector.`);
    if (length !== undefined) this.lengths.set(name, length);
    if (typeof value === 'string')
      this.coders.set(name, new Categories(name, ordered || this.source?.isCategory?.(name) ? 'declared' : 'guessed'));
  }

  /** The rows before a column's first value were read without it, which will do only if they are dropped. */
  private checkLateStart(name: string): void {
    if (this.options.missing === 'drop') return;
    const message = `${namedCell(name, 0)} is NaN or missing. Remove that row or pass { missing: 'drop' }.`;
    throw new GramianError('NON_FINITE', message, { row: 0 });
  }

  /** A column of numbers, or for a target perhaps of vectors. */
  private picked(columns: Columns, name: string, option: string, firstRow: number): Picked {
    const column = this.column(columns, name, option);
    if (option !== 'target' || this.options.classes) return { name, column };
    if (!this.lengths.has(name) && !this.numbers.has(name)) {
      const value = firstValue(column, columns.rows);
      const length = valuesOfCell(value)?.length;
      if (length && firstRow > 0) this.checkLateStart(name);
      if (length) this.lengths.set(name, length);
      else if (value !== undefined) this.numbers.add(name);
    }
    return { name, column, length: this.lengths.get(name) };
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

  private *unusedColumns(columns: Columns): Steps<readonly string[]> {
    const { target = [], weights, offset, groupBy, folds, clusters } = this.options;
    const names = yield* columns.names();
    const others = [
      ...[target].flat(),
      weights,
      offset,
      folds,
      clusters,
      ...(keyColumnsOf(groupBy, () => names, columns.rows) ?? []),
    ].filter(isName);
    this.known = new Set([...names, ...others]);
    return names.filter((name) => !others.includes(name));
  }

  private *choose(columns: Columns): Steps<readonly string[]> {
    const { target = [], categories = [] } = this.options;
    const targets = [target].flat();
    for (const name of targets) this.column(columns, name, 'target');
    let features = this.options.features ?? this.options.basis?.features ?? (yield* this.unusedColumns(columns));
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
    if (this.known && !this.source) features = withValues(columns, features);
    for (const name of features) {
      const given = declared.get(name);
      if (given) this.coders.set(name, new Categories(name, given));
      this.undecided.add(name);
    }
    this.features = features;
    return features;
  }
}
