import type { Diagnostics } from '../backend/diagnostics.js';
import { type ErrorCode, GramianError } from '../base/errors.js';
import type { Moments } from '../moments/moments.js';
import type { LinearModel, MultiLinearModel } from '../regression/model.js';
import { asGiven } from '../rows/as-given.js';
import type { MatrixInput, TableInput } from '../rows/matrix.js';
import type { PredictGroupsOptions } from './keyed-rows.js';
import { type GroupKey, identityOf, type KeyInput, showKey } from './keys.js';
import { predictByKey } from './predict.js';

export interface GroupFit<Model> {
  readonly key: GroupKey;
  readonly model: Model;
}

/** The error that a fit of this group alone would have thrown, as plain data. Rows count over the whole input. */
export interface GroupFailure {
  readonly key: GroupKey;
  readonly code: ErrorCode;
  readonly message: string;
  readonly row?: number;
  readonly column?: number;
  /** With `ACCURACY`: the group's Moments, which `solveLinear` can use. */
  readonly moments?: Moments;
}

export function failureOf(key: GroupKey, error: GramianError): GroupFailure {
  const { name: _, ...details } = error;
  return { key, ...details, message: error.message } as GroupFailure;
}

/** `errorEstimate` and `passes` are the largest of any group, and `precision` goes with that estimate. */
export interface GroupsDiagnostics extends Diagnostics {
  /** Rows that `missing: 'drop'` left out of the fitted groups, and rows with no key. */
  droppedRows: number;
}

/** One model for each key. It is plain data and holds no GPU resource. */
export class GroupedFits<Model extends LinearModel | MultiLinearModel = LinearModel> {
  /** In the order in which their keys first appeared. */
  declare readonly groups: readonly GroupFit<Model>[];
  declare readonly failures: readonly GroupFailure[];
  /** The column or columns that held the keys, if they came from any. */
  declare readonly groupBy?: string | readonly string[];
  declare readonly diagnostics: GroupsDiagnostics;
  #models?: Map<unknown, Model>;

  constructor(fields: Pick<GroupedFits<Model>, 'groups' | 'failures' | 'groupBy' | 'diagnostics'>) {
    Object.assign(this, fields);
  }

  /** Whether this key has a model. */
  has(key: KeyInput): boolean {
    return this.#find(key) !== undefined;
  }

  /** The key's model. Throws its group's error if that failed, and `UNSEEN_LEVEL` if there was no such group. */
  get(key: KeyInput): Model {
    const model = this.#find(key);
    if (model) return model;
    const failure = this.failures.find((each) => identityOf(each.key) === identityOf(key));
    const group = `Group ${showKey(key)}`;
    if (!failure) throw new GramianError('UNSEEN_LEVEL', `${group} was not in the data.`);
    const { key: _, code, message, ...details } = failure;
    throw new GramianError(code, `${group} could not be fitted. ${message}`, details);
  }

  /** Each row's value under the model of its own key. */
  predict(x: MatrixInput | TableInput, options: PredictGroupsOptions = {}): Promise<Model['coefficients']> {
    return asGiven([x, options], (given) => predictByKey(this, ...given));
  }

  #find(key: KeyInput): Model | undefined {
    this.#models ??= new Map(this.groups.map((group) => [identityOf(group.key), group.model]));
    return this.#models.get(identityOf(key));
  }
}

export function isGrouped(model: unknown): model is GroupedFits<LinearModel | MultiLinearModel> {
  return Array.isArray((model as GroupedFits | undefined)?.groups);
}
