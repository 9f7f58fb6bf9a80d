// Groups whose rows pass only once. Each chunk adds to its groups' Moments, on a rung that can decide a rank.

import { EXTENDED } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import { GramianError } from '../base/errors.js';
import { detached } from '../base/floats.js';
import { finish, type Steps } from '../base/steps.js';
import { needsDomain } from '../basis/basis.js';
import { onCommonLevels } from '../moments/change-levels.js';
import { merge } from '../moments/merge.js';
import { type Moments, toMoments } from '../moments/moments.js';
import { checkTarget } from '../rows/call.js';
import { ChunkReader } from '../rows/chunks.js';
import type { Columns } from '../rows/columns.js';
import { oneHot, schemaOf } from '../rows/one-hot.js';
import { type Schema, unionOfLevels } from '../rows/schema.js';
import { Selection } from '../rows/selection.js';
import type { Batch } from './batch.js';
import { fitInMemory } from './in-memory.js';
import type { Keys } from './keys.js';
import { type FitGroupsOptions, signature } from './options.js';
import { SortedRows } from './sorted-rows.js';

const CPU_RUNG = EXTENDED[1];
/** With fewer of a group's rows in a chunk, starting and merging its sums costs more than the rows do. */
const AMPLE_ROWS = 500;
const REMEDY = 'Fit this group from memory, or solve its moments with a ridge (alpha) or a larger tolerance.';

/** Notes the keys of each batch that a reader takes its columns from. */
class KeyedSelection extends Selection {
  private readonly waiting: Int32Array[] = [];

  constructor(
    options: FitGroupsOptions,
    private readonly keys: Keys,
  ) {
    super(options);
  }

  override *read(columns: Columns, firstRow = 0) {
    this.waiting.push(yield* this.keys.encode(columns, columns.rows, firstRow));
    return yield* super.read(columns, firstRow);
  }

  /** The codes of the next rows. */
  take(rows: number): Int32Array {
    const codes = new Int32Array(rows);
    let [done, used] = [0, 0];
    while (done < rows) {
      const next = this.waiting[used];
      // Batches with no column names never came this way.
      if (!next) finish(this.keys.encode(undefined, rows));
      const count = Math.min(next.length, rows - done);
      codes.set(next.subarray(0, count), done);
      done += count;
      if (count === next.length) used++;
      else this.waiting[used] = next.subarray(count);
    }
    this.waiting.splice(0, used);
    return codes;
  }
}

/** Each group's Moments so far. */
class GroupTotals {
  private readonly parts: Moments[][] = [];
  private readonly dropped: number[] = [];
  private latest?: Moments;

  /** Only parts of like size are merged, since a polynomial's error bound grows each time that its range does. */
  *add(code: number, moments: Moments): Steps<void> {
    this.parts[code] ??= [];
    const parts = this.parts[code];
    let first = parts.length;
    for (let count = moments.count; first > 0 && parts[first - 1].count <= 4 * count; ) count += parts[--first].count;
    parts.push(first < parts.length ? yield* merge([...parts.splice(first), moments]) : detached(moments));
    this.latest = moments;
  }

  drop(code: number, rows: number): void {
    this.dropped[code] = (this.dropped[code] ?? 0) + rows;
  }

  /** With every level of the stream, so that all models have the same columns. */
  *take(code: number): Steps<Moments> {
    const parts = this.parts[code]?.splice(0);
    if (!parts) throw new GramianError('NO_ROWS', 'No rows are left: each has a missing value or a zero weight.');
    const moments = yield* merge((yield* onCommonLevels([...parts, this.latest as Moments])).slice(0, -1));
    return { ...moments, droppedRows: moments.droppedRows + (this.dropped[code] ?? 0) };
  }
}

async function addChunk(batch: Batch, rows: SortedRows, totals: GroupTotals): Promise<void> {
  const { job, quiet } = batch;
  const summed = new Set<number>();
  const unsummed = () =>
    batch.unsettled(rows, summed, (code, own) => {
      summed.add(code);
      totals.drop(code, own.rows - own.zeroWeights);
    });
  const { value: first } = await unsummed().next();
  if (!first) return;
  await batch.choose(first.design, rows.data.rows);
  const shape = { width: first.design.width, rows: rows.data.rows, groups: rows.groups };
  await batch.onGpu(unsummed(), shape, ({ code }, moments) => {
    summed.add(code);
    finish(totals.add(code, moments));
  });
  for await (const { code, design } of unsummed()) {
    try {
      const diagnostics = { ...batch.route.diagnostics(CPU_RUNG.precision, 0), passes: 1 };
      const moments = await job.run(toMoments(design, await cpu.gram(design, CPU_RUNG, quiet), diagnostics));
      await job.run(totals.add(code, moments));
    } catch (error) {
      batch.fail(code, error);
    }
    if (job.due) await job.pause();
  }
}

/** Gives every group of the stream its outcome. */
export async function fitStream(batch: Batch, source: unknown, keys: Keys): Promise<void> {
  const { options, problem, job } = batch;
  if (options.basis && needsDomain(options.basis)) {
    const message =
      'A basis that is placed by count needs a domain on a stream, so that every chunk gets the same one.';
    throw new GramianError('INVALID_OPTION', `fitGroups: ${message}`, { option: 'basis' });
  }
  const selection = new KeyedSelection(options, keys);
  const reader = new ChunkReader(source, options, selection, job);
  const totals = new GroupTotals();
  let schema: Schema | undefined;
  try {
    for (let chunk = await reader.next(); chunk; chunk = await reader.next()) {
      checkTarget(signature, chunk.data.y);
      const [before, own] = [schema, await job.run(schemaOf(chunk.data, selection.coders))];
      schema = own && before ? unionOfLevels([before, own]) : own;
      const hasBasis = options.basis && options.basis.kind !== 'identity';
      if (before && hasBasis && JSON.stringify(schema) !== JSON.stringify(before)) {
        const message = 'A category has a new level late in the stream, after the basis was fixed.';
        throw new GramianError('UNSEEN_LEVEL', `${message} List its levels in categories.`, { option: 'categories' });
      }
      const codes = selection.take(chunk.data.rows);
      const rows = await job.run(SortedRows.of(oneHot(chunk.data, selection.coders, schema), codes, keys.list.length));
      if (reader.ended && chunk.firstRow === 0) return await fitInMemory(batch, rows);
      await addChunk(batch, rows, totals);
      if (!reader.ended && chunk.data.rows < AMPLE_ROWS * rows.groups) reader.enlarge();
      job.reportRows(reader.rows, undefined);
    }
  } finally {
    reader.close();
  }
  for (let code = 0; code < keys.list.length; code++) {
    try {
      if (batch.outcomes[code]) continue;
      const moments = await job.run(totals.take(code));
      const diagnostics = { ...batch.route.diagnostics(moments.precision, 0), passes: 1 };
      const solution = await job.run(problem.solve({ ...moments, diagnostics }, false));
      await job.run(batch.finish(code, solution, REMEDY));
    } catch (error) {
      batch.fail(code, error);
    }
    if (job.due) await job.pause();
  }
}
