// The groups of a stream. Each but the sparse ones has a precision loop of its own, and they share every reading of the stream.

import type { Backend } from '../backend/backend.js';
import type { Design } from '../backend/design.js';
import { StreamRanges } from '../backend/placement.js';
import { finish, type Steps } from '../base/steps.js';
import type { Basis } from '../basis/basis.js';
import { passesToSolve } from '../precision/loop.js';
import type { Ending, Pass } from '../precision/source.js';
import { ChunkDesigns, emptyStream, needsPlacing, streamOf } from '../precision/stream-source.js';
import type { Solution } from '../regression/solution.js';
import type { Route } from '../routing/route.js';
import type { Columns } from '../rows/columns.js';
import type { Dataset } from '../rows/dataset.js';
import { unlessEmpty } from '../rows/dataset.js';
import { Selection } from '../rows/selection.js';
import type { Stream } from '../rows/stream.js';
import type { Batch } from './batch.js';
import type { Keys } from './keys.js';
import { type FitGroupsOptions, signature } from './options.js';
import { SortedRows } from './sorted-rows.js';
import { SparseGroups } from './sparse-groups.js';

/** With fewer of a group's rows in a chunk, starting and merging its sums costs more than the rows do. */
const AMPLE_ROWS = 500;

/** Notes the keys of each batch that a reader takes its columns from. */
class KeyedSelection extends Selection {
  private readonly waiting: Int32Array[] = [];

  constructor(
    options: FitGroupsOptions,
    private readonly keys: Keys,
  ) {
    super(options);
    keys.keyless = 0;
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

/** A group's loop, from its first rows on, and the pass that it has asked for. */
interface Solving {
  readonly route: Route;
  readonly passes: AsyncGenerator<Pass, Solution, Ending>;
  pass: Pass;
}

/** One reading of the stream, with each chunk's rows sorted by group. */
async function eachChunk(
  { job }: Batch,
  stream: Stream,
  keys: Keys,
  use: (rows: SortedRows, isWhole: boolean) => Promise<void>,
) {
  for (let chunk = await stream.next(); chunk; chunk = await stream.next()) {
    const { reader, selection } = stream.reading as NonNullable<Stream['reading']>;
    const codes = (selection as KeyedSelection).take(chunk.data.rows);
    const isWhole = stream.isWhole(chunk);
    await use(await job.run(SortedRows.of(chunk.data, codes, keys.list.length)), isWhole);
    if (!reader.ended && chunk.data.rows < AMPLE_ROWS * keys.list.length) reader.enlarge();
    if (!isWhole) job.reportRows(reader.rows, stream.rows);
  }
}

/** The basis of each group, by code, as placed on all of its own rows. */
async function placedOnEach(batch: Batch, stream: Stream, keys: Keys, basis: Basis): Promise<(Basis | undefined)[]> {
  const ranges: StreamRanges[] = [];
  function* measure(code: number, data: Dataset): Steps<undefined> {
    ranges[code] ??= new StreamRanges(basis);
    yield* unlessEmpty(ranges[code].add(data));
  }
  await eachChunk(batch, stream, keys, (rows) => batch.eachGroup(rows, measure));
  return ranges.map((own, code) => {
    try {
      return own.place(stream.schema);
    } catch (error) {
      return batch.fail(code, error);
    }
  });
}

async function fitChunks(batch: Batch, stream: Stream, keys: Keys): Promise<void> {
  const { options, problem, job, quiet, outcomes } = batch;
  const { basis } = options;
  const placed = (await needsPlacing(stream, basis)) ? await placedOnEach(batch, stream, keys, basis as Basis) : [];
  const [designs, loops]: [ChunkDesigns[], (Solving | undefined)[]] = [[], []];
  const sparse = new SparseGroups(batch);
  let readings = 0;
  const designFor = (code: number, data: Dataset) => {
    designs[code] ??= new ChunkDesigns(stream, placed[code] ?? basis);
    return designs[code].of(data, loops[code]?.pass);
  };
  const addTo = async (code: number, design: Design, backend: Backend) => {
    const route = batch.route.branch(backend, loops[code]?.route);
    if (!loops[code]) {
      const outline = { design, streamed: true, rereadable: stream.rereadable, work: Number.POSITIVE_INFINITY };
      const passes = passesToSolve(outline, problem, route, quiet);
      route.passes = readings;
      loops[code] = { route, passes, pass: (await passes.next()).value as Pass };
    }
    await loops[code].pass.add({ design, job: quiet });
  };
  const addChunk = async (rows: SortedRows) => {
    if (readings === 0) await sparse.add(rows, (code) => !designs[code]);
    await batch.eachGroup(rows, designFor, addTo, (code) => sparse.has(code));
  };
  const endPass = async (code: number, loop?: Solving) => {
    if (!loop) throw emptyStream(stream, designs[code]);
    const step = await loop.passes.next(designs[code].ending());
    if (step.done) await job.run(batch.finish(code, step.value));
    else loop.pass = step.value;
  };
  for (let unsolved = stream.rows !== 0; unsolved; unsolved = keys.list.some((_, code) => !outcomes[code])) {
    await eachChunk(batch, stream, keys, (rows, isWhole) => (isWhole ? batch.fitWhole(rows) : addChunk(rows)));
    for (let code = 0; code < keys.list.length; code++) {
      if (!outcomes[code] && !sparse.has(code))
        await endPass(code, loops[code]).catch((error) => batch.fail(code, error));
      if (outcomes[code]) loops[code] = undefined;
      if (job.due) await job.pause();
    }
    await job.run(sparse.finish(stream.rereadable));
    readings++;
  }
}

/** Gives every group of the stream its outcome. */
export async function fitStream(batch: Batch, source: unknown, y: unknown, keys: Keys): Promise<void> {
  const { options, job } = batch;
  const call = { signature, source, options, select: () => new KeyedSelection(options, keys) };
  const stream = streamOf(call, y, options.basis, job);
  await fitChunks(batch, stream, keys).finally(() => stream.close());
}
