// The arguments of a fit, which may be (x, y, options), (table, options) or (batches, options).

import { GramianError, showValue } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import { isArrowVector } from './arrow.js';
import { toColumn, toColumns } from './columns.js';
import { type Dataset, type Tables, wholeDataset } from './dataset.js';
import { NO_LABEL } from './labels.js';
import type { Batches, MatrixInput, Resident, RowsInput, TableInput, VectorInput } from './matrix.js';
import { withOffset } from './offset.js';
import { residentAccess } from './on-device.js';
import { oneHot, schemaOf, withGapsOf } from './one-hot.js';
import { checkOptions, type Rules } from './options.js';
import { type Selected, Selection, targetRule } from './selection.js';
import { isList, type Table, toTable } from './table.js';

type BatchWith<Y> = { x: MatrixInput | TableInput; y: Y; weights?: VectorInput };

/** The arguments of a fit with one target. */
export type FitArguments<Options> =
  | [x: MatrixInput | TableInput, y: VectorInput | Resident<'vector'>, options?: Options]
  | [table: TableInput | Batches, options: Options & { target: string }]
  | [batches: Batches<BatchWith<VectorInput>>, options?: Options];

/** The arguments of a fit with several targets. */
export type MultiFitArguments<Options> =
  | [x: MatrixInput | TableInput, y: RowsInput | Resident<'matrix'>, options?: Options]
  | [table: TableInput | Batches, options: Options & { target: readonly string[] }]
  | [batches: Batches<BatchWith<RowsInput>>, options?: Options];

export interface Signature<Options> {
  readonly caller: string;
  readonly rules: Rules<Options>;
  readonly required?: readonly (keyof Options & string)[];
  /** Options that reading the rows needs, where the caller leaves them out. */
  readonly defaults?: Partial<Options>;
  readonly target: 'required' | 'optional' | 'none';
  /** How to read the rows, beyond what the caller's options say. */
  reading?(options: Options): DataOptions;
}

export type DataOptions = Selected;

function isData(value: unknown): boolean {
  return (
    isList(value) ||
    !!residentAccess(value) ||
    typeof value !== 'object' ||
    value === null ||
    'data' in value ||
    'length' in value
  );
}

export function splitArguments<Options extends object>(
  { caller, rules, required, defaults, target, reading }: Signature<Options>,
  [first, second, third]: readonly unknown[],
): { first: unknown; y: unknown; options: Options & DataOptions } {
  const hasY = target !== 'none' && second !== undefined && isData(second);
  const options = ((hasY ? third : (second ?? third)) ?? {}) as Options & DataOptions;
  const withTarget = target !== 'none' && typeof options === 'object' && 'target' in options;
  checkOptions<Options>(caller, options, withTarget ? { ...rules, target: targetRule } : rules, required);
  const lacking = Object.entries(defaults ?? {}).filter(([name]) => options[name as keyof Options] === undefined);
  return {
    first,
    y: hasY ? second : undefined,
    options: defaults || reading ? { ...options, ...Object.fromEntries(lacking), ...reading?.(options) } : options,
  };
}

/** An option that picks columns by name, if any is set. */
export function namingOption({ target, features, categories, weights, offset }: Selected): string | undefined {
  if (target !== undefined) return 'target';
  if (features) return 'features';
  if (categories) return 'categories';
  if (typeof offset === 'string') return 'offset';
  return typeof weights === 'string' ? 'weights' : undefined;
}

function* readTarget(y: unknown, { classes }: DataOptions, firstRow: number): Steps<Table> {
  const column = classes && (isList(y) || isArrowVector(y)) && toColumn('y', y);
  const codes = column && (yield* classes.encode(column, (y as ArrayLike<unknown>).length, firstRow));
  return toTable('y', codes || y, firstRow);
}

/** The tables of one batch, or of all the data. x holds a code for each category. */
export function* readTables(
  given: { x: unknown; y?: unknown; weights?: unknown },
  options: DataOptions,
  selection: Selection,
  firstRow: number = 0,
): Steps<Tables> {
  const columns = toColumns(given.x);
  const byName = namingOption(options);
  if (byName && !columns) {
    if (isList(given.x) && given.x.length === 0) throw new GramianError('NO_ROWS', 'x has no rows.');
    const message = `${byName} names columns, but x is ${showValue(given.x)} with no column names.`;
    throw new GramianError('COLUMN', message, { option: byName });
  }
  if (given.y !== undefined && options.target !== undefined) {
    throw new GramianError('INVALID_OPTION', 'Pass y or target, but not both.', { option: 'target' });
  }
  const plain = (name: keyof typeof given) => toTable(name, given[name], firstRow);
  const { x, y, weights, offset } = columns ? yield* selection.read(columns, firstRow) : { x: plain('x') };
  const target = given.y === undefined ? y : yield* readTarget(given.y, options, firstRow);
  const offsets = offset ?? (options.offset === undefined ? undefined : toTable('offset', options.offset));
  const tables = {
    x,
    y: target && offsets ? withOffset(target, offsets) : target,
    weights: weights ?? (given.weights === undefined ? undefined : plain('weights')),
  };
  const source = selection.labels;
  if (!source) return tables;
  const codes = yield* source.encode(columns, x.rows, firstRow);
  if (!selection.source) source.checkCount(x.rows);
  const labels = { ...toTable('labels', codes), source };
  // A fit drops a row that has no fold. Clusters come after the fit, whose rows they cannot change.
  const drops = source.option === 'folds' && options.missing === 'drop' && codes.includes(NO_LABEL);
  return {
    ...tables,
    labels,
    y: drops && tables.y ? withGapsOf(labels, tables.y, (code) => code === NO_LABEL) : tables.y,
  };
}

export function checkTarget({ caller, target }: Pick<Signature<object>, 'caller' | 'target'>, y?: Table): void {
  if (y || target !== 'required') return;
  throw new GramianError('SHAPE', `${caller} needs y, or for a table the name of its target.`, { option: 'target' });
}

/** The dataset of a call whose rows are in memory. */
export function* readRowsOfCall(
  signature: Pick<Signature<object>, 'caller' | 'target'>,
  x: unknown,
  y: unknown,
  options: DataOptions,
): Steps<Dataset> {
  const selection = new Selection(options);
  const tables = yield* readTables({ x, y, weights: options.weights }, options, selection);
  checkTarget(signature, tables.y);
  const data = yield* wholeDataset(tables, options.missing);
  return oneHot(data, selection, yield* schemaOf(data, selection));
}

/** The rows of a call, which must be in memory. Its options are checked too. */
export function readCall(signature: Omit<Signature<object>, 'required'>, args: readonly unknown[]) {
  const { first, y, options } = splitArguments(signature, args);
  return readRowsOfCall(signature, first, y, options);
}
