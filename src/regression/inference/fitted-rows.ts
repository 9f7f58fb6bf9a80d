// Reads the rows that a model was fitted on, with the model's own columns and levels.

import { type ApplyOptions, applyRules } from '../../apply/linear-map.js';
import { GramianError } from '../../base/errors.js';
import type { Steps } from '../../base/steps.js';
import { Job } from '../../job/job.js';
import { type FitOptions, fitRules } from '../../job/options.js';
import { checkTarget, type DataOptions, readTables, splitArguments } from '../../rows/call.js';
import { ChunkReader } from '../../rows/chunks.js';
import { type Dataset, toDataset } from '../../rows/dataset.js';
import type { Batches, MatrixInput, Resident, RowsInput, TableInput, VectorInput } from '../../rows/matrix.js';
import type { NewRowOptions } from '../../rows/new-rows.js';
import { oneHot, schemaOf } from '../../rows/one-hot.js';
import type { Rules } from '../../rows/options.js';
import { Selection, type TargetOptions } from '../../rows/selection.js';
import { isStream } from '../../rows/table.js';
import type { AnyLinearModel } from '../model.js';
import { checkModel } from './targets.js';

/** `weights` and `missing` must be those of the fit. The model knows its own columns and their levels. */
export interface SecondPassOptions extends ApplyOptions, Pick<FitOptions, 'weights' | 'missing'> {}

/** The data of a fit, given again. */
export type FittedData<Options> =
  | [x: MatrixInput | TableInput, y: VectorInput | RowsInput | Resident<'vector' | 'matrix'>, options?: Options]
  | [table: TableInput | Batches, options?: Options & TargetOptions];

export const secondPassRules: Rules<SecondPassOptions> = {
  ...applyRules,
  weights: fitRules.weights,
  missing: fitRules.missing,
};

export function differentData(caller: string, finding: string): GramianError {
  const advice = 'Pass the rows, weights and missing option that it was fitted with.';
  return new GramianError('DIFFERENT_DATA', `${caller} needs the model's own data, but ${finding}. ${advice}`);
}

/** What a second pass reads. */
export interface OwnRows<Options extends SecondPassOptions = SecondPassOptions> {
  readonly caller: string;
  readonly model: AnyLinearModel;
  readonly options: Options;
  readonly job: Job;
  each(use: (data: Dataset, total?: number) => Promise<void>): Promise<void>;
}

export class FittedRows<Options extends SecondPassOptions = SecondPassOptions> implements OwnRows<Options> {
  readonly options: Options;
  readonly job: Job;
  private readonly x: unknown;
  private readonly y: unknown;
  protected readonly reading: DataOptions;
  private inMemory?: Dataset;
  private readBefore = false;

  constructor(
    readonly caller: string,
    readonly model: AnyLinearModel,
    args: readonly unknown[],
    rules: Rules<Options>,
    private readonly takes: 'its own rows' | 'any rows' = 'its own rows',
    reading?: (options: Options) => DataOptions,
  ) {
    if (!reading) checkModel(caller, model);
    const { first, y, options } = splitArguments({ caller, rules, target: 'required', reading }, args);
    [this.x, this.y, this.options] = [first, y, options];
    this.job = new Job(options);
    const fitted = y === undefined && model.targetNames ? [...new Set(model.targetNames)] : undefined;
    this.reading = { ...options, target: options.target ?? fitted };
  }

  /** Hands over all the rows, in one dataset unless they come from a stream. */
  async each(use: (data: Dataset, total?: number) => Promise<void>): Promise<void> {
    if (isStream(this.x) && this.y === undefined) return this.eachChunk(use);
    const data = await this.whole();
    return use(data, data.rows);
  }

  /** For rows in memory. */
  async whole(): Promise<Dataset> {
    const { x, y, reading, job } = this;
    if (!this.inMemory) {
      const selection = this.selection();
      const tables = await job.run(readTables({ x, y, weights: reading.weights }, reading, selection));
      this.inMemory = await job.run(this.expanded(await job.run(toDataset(tables, reading.missing)), selection));
    }
    return this.inMemory;
  }

  protected targetColumns(): number {
    return this.model.predictor.offset.length;
  }

  private async eachChunk(use: (data: Dataset) => Promise<void>): Promise<void> {
    const selection = this.selection();
    const reader = new ChunkReader(this.x, this.reading, selection, this.job);
    try {
      for (let chunk = await reader.next(); chunk; chunk = await reader.next()) {
        await use(await this.job.run(this.expanded(chunk.data, selection)));
      }
    } finally {
      reader.close();
    }
    if (reader.rows === 0) {
      const cause = this.readBefore ? 'needs to read these rows again to meet the tolerance' : 'found no rows';
      throw new GramianError('STREAM', `${this.caller} ${cause}. Pass a function that opens the stream anew.`);
    }
    this.readBefore = true;
  }

  /** Levels are left open where a row that does not count may hold one that the model lacks. */
  private selection(): Selection {
    const { schema } = this.model.predictor;
    const { missing, weights, unknown } = this.options as Options & Pick<NewRowOptions, 'unknown'>;
    const mayLeaveOut = unknown !== 'nan' && (missing === 'drop' || weights !== undefined);
    const open = (this.takes === 'its own rows' || mayLeaveOut) && ({ unknown: 'any' } as const);
    return schema ? Selection.of(schema, { ...this.reading, ...open }) : new Selection(this.reading);
  }

  private *expanded(coded: Dataset, selection: Selection): Steps<Dataset> {
    const { caller } = this;
    const { schema, inputs } = this.model.predictor;
    checkTarget({ caller, target: 'required' }, coded.y);
    if (coded.x.schema && !schema) {
      throw new GramianError('COLUMN', "The model's columns have no names. Pass x as a matrix.");
    }
    // The schema is known, but this also finds the gaps that no column would show.
    const found = this.takes === 'any rows' ? yield* schemaOf(coded, selection) : undefined;
    for (const [j, { name, levels }] of (selection.hasOpenLevels && found ? found : []).entries())
      if (levels && schema) selection.coders.get(name)?.refuseUnseen(levels, schema[j]);
    const data = oneHot(coded, selection, schema);
    for (const [name, cols, expected] of [
      ['x', data.x.cols, inputs],
      ['y', data.y?.cols, this.targetColumns()],
    ]) {
      if (cols === expected) continue;
      const finding = `${name} has ${cols} columns where the fit had ${expected}`;
      throw this.takes === 'any rows'
        ? new GramianError('SHAPE', `${caller}: ${finding}.`)
        : differentData(caller, finding);
    }
    return data;
  }
}
