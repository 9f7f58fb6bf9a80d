// A stream as a source of rows: its basis is placed, and each chunk in which some row counts becomes a design.

import { type Design, plainDesign } from '../backend/design.js';
import { designOf, StreamRanges, withSteadyInputs } from '../backend/placement.js';
import { survey } from '../backend/survey.js';
import { GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import { type Basis, needsDomain } from '../basis/basis.js';
import type { Job } from '../job/job.js';
import { checkWidth } from '../moments/moments.js';
import type { Chunk as RowsChunk } from '../rows/chunks.js';
import type { Dataset } from '../rows/dataset.js';
import { unlessEmpty } from '../rows/dataset.js';
import { countGaps, type Gaps, noCompleteRows } from '../rows/gaps.js';
import { refuseY, Stream, type StreamCall } from '../rows/stream.js';
import { type Chunk, type Pass, type RowSource, wholeSource } from './source.js';

const isPlain = (basis?: Basis) => !basis || basis.kind === 'identity';

/** `y` is what the call had beside the stream. Unless it `mayBeWide`, too many columns are refused at its first batch. */
export function streamOf(call: StreamCall, y: unknown, basis: Basis | undefined, job: Job, mayBeWide = false): Stream {
  refuseY(call.signature, y);
  const stream = new Stream({ ...call, checkColumns: isPlain(basis) && !mayBeWide ? checkWidth : undefined }, job);
  if (!basis || !needsDomain(basis) || stream.rereadable) return stream;
  const remedy = 'Pass a basis with a count and a domain, or a function that reopens the stream';
  const message = `The basis is placed on all the rows, and this stream can be read only once. ${remedy}.`;
  throw new GramianError('STREAM', message, { option: 'basis' });
}

/** Whether the stream must be read once for what the basis takes from all of its rows: their ranges and levels. */
export async function needsPlacing(stream: Stream, basis?: Basis): Promise<boolean> {
  const first = await stream.peek();
  if (!first || !basis || isPlain(basis) || !stream.rereadable || stream.isWhole(first)) return false;
  return needsDomain(basis) || !!stream.reading?.selection.hasOpenLevels;
}

/** Makes the designs of one fit's chunks, and counts the rows of those that have none. */
export class ChunkDesigns {
  droppedRows = 0;
  /** In those chunks. */
  readonly gaps: Gaps = new Map();

  constructor(
    private readonly stream: Stream,
    private basis?: Basis,
  ) {}

  *of(data: Dataset, pass?: Pick<Pass, 'basis'>, isWhole = false): Steps<Design | undefined> {
    const design = yield* unlessEmpty(this.surveyed(data, pass?.basis, isWhole));
    if (!design) {
      this.droppedRows += data.rows - data.zeroWeights;
      countGaps(data, this.gaps);
    }
    this.basis = design?.basis ?? this.basis;
    // Only Moments of the columns themselves can take in a new level.
    this.stream.levelsAreFixed ||= !!design && !isPlain(this.basis);
    return design;
  }

  /** For the end of a reading. */
  ending() {
    const { droppedRows, stream } = this;
    this.droppedRows = 0;
    return { droppedRows, rows: stream.rows as number, schema: stream.schema };
  }

  private *surveyed(data: Dataset, placed: Basis | undefined, isWhole: boolean): Steps<Design> {
    return survey(
      placed
        ? plainDesign(isPlain(placed) ? data : yield* withSteadyInputs(data), placed)
        : yield* designOf(data, this.basis, !isWhole),
      this.stream.call.options.backend === 'webgpu',
    );
  }
}

export function emptyStream({ rows, rereadable }: Stream, { droppedRows, gaps }: ChunkDesigns): GramianError {
  if (rows === 0)
    return new GramianError('NO_ROWS', `The stream has no rows.${rereadable ? '' : ' Has it been read already?'}`);
  if (droppedRows > 0) return noCompleteRows(gaps, droppedRows);
  return new GramianError('NO_ROWS', 'No rows are left: all weights are zero.');
}

async function placedOn(stream: Stream, basis: Basis, job: Job): Promise<Basis> {
  const ranges = new StreamRanges(basis);
  for (let chunk = await stream.next(); chunk; chunk = await stream.next()) {
    await job.run(unlessEmpty(ranges.add(chunk.data)));
    job.reportRows(chunk.firstRow + chunk.data.rows, undefined);
  }
  return ranges.place(stream.schema);
}

export async function streamSource(stream: Stream, basis: Basis | undefined, job: Job): Promise<RowSource> {
  const designs = new ChunkDesigns(
    stream,
    (await needsPlacing(stream, basis)) ? await placedOn(stream, basis as Basis, job) : basis,
  );
  let isWhole = false;
  const next = async (pass?: Pick<Pass, 'basis'>): Promise<Chunk | undefined> => {
    for (let rows: RowsChunk | undefined = await stream.next(); rows; rows = await stream.next()) {
      const { data, firstRow } = rows;
      isWhole = stream.isWhole(rows);
      const design = await job.run(designs.of(data, pass, isWhole));
      if (design) return { design, firstRow, job: isWhole ? job : job.within(firstRow, stream.rows) };
    }
    return undefined;
  };
  let first = stream.rows === 0 ? undefined : await next();
  if (!first) throw emptyStream(stream, designs);
  if (isWhole) return wholeSource(first);
  return {
    design: first.design,
    streamed: true,
    rereadable: stream.rereadable,
    work: Number.POSITIVE_INFINITY,
    enlarge() {
      stream.wantsLargeChunks = true;
    },
    async reopen(placed) {
      first ??= await next({ basis: placed });
      if (!first) throw emptyStream(stream, designs);
      return first.design;
    },
    async read(pass) {
      for (let chunk = first ?? (await next(pass)); chunk; chunk = await next(pass)) await pass.add(chunk);
      first = undefined;
      return designs.ending();
    },
  };
}
