import { GramianError } from '../base/errors.js';
import { type Basis, needsDomain } from '../basis/basis.js';
import { Job } from '../job/job.js';
import type { FitOptions } from '../job/options.js';
import { checkWidth } from '../moments/moments.js';
import { chooseGramRoute } from '../routing/route.js';
import { type Signature, splitArguments } from '../rows/call.js';
import { climb } from './ladder.js';
import type { OpenRows } from './open.js';
import type { Attempt, Problem } from './problem.js';
import { settled } from './settle.js';
import { changedStream, type StreamCall, StreamDesigns } from './stream-designs.js';
import { StreamLadder } from './stream-ladder.js';

/** A stream that outlasts its first chunk is taken to have this many, when a backend is chosen. */
const PRESUMED_CHUNKS = 32;

function emptyStream({ reader, droppedRows }: StreamDesigns, source: unknown): GramianError {
  const hint = typeof source === 'function' ? '' : ' Has it been read already?';
  if (reader.rows === 0) return new GramianError('NO_ROWS', `The stream has no rows.${hint}`);
  const cause = droppedRows > 0 ? 'each has a missing value or a zero weight' : 'all weights are zero';
  return new GramianError('NO_ROWS', `No rows are left: ${cause}.`);
}

/** `withRows` for a call whose first argument is a stream. */
export async function withStream<Options extends FitOptions & { basis?: Basis }, Result>(
  signature: Signature<Options>,
  args: readonly unknown[],
  use: (rows: OpenRows<Options>) => Promise<Result>,
): Promise<Result> {
  const { first: source, y, options } = splitArguments(signature, args);
  if (y !== undefined) {
    throw new GramianError('STREAM', `${signature.caller} takes no y beside a stream. Yield batches of { x, y }.`);
  }
  const { basis } = options;
  const reopens = typeof source === 'function';
  let call: StreamCall = { signature, source, options, job: new Job(options) };
  if (basis && needsDomain(basis)) {
    const remedy = 'Give the basis a domain, or pass a function that reopens the stream';
    const message = `A basis with a count is placed on all the rows, and this stream can be read only once. ${remedy}.`;
    if (!reopens) throw new GramianError('STREAM', message, { option: 'basis' });
    call = await settled(call, basis);
  }
  let designs = new StreamDesigns(call);
  try {
    let first = await designs.next();
    if (basis && reopens && !call.schema && designs.needsLevels) {
      designs.reader.close();
      call = await settled(call, basis);
      designs = new StreamDesigns(call);
      first = await designs.next();
    }
    const { ended, rows } = designs.reader;
    if (ended && rows !== (call.rows ?? rows)) throw changedStream(call.rows, rows);
    if (!first) throw emptyStream(designs, source);
    const { design } = first;
    const { width, data } = design;
    checkWidth(width - 1);

    const solve = async <Solution extends Attempt>(problem: Problem<Solution>) => {
      const { split } = problem;
      if (ended && first.firstRow === 0)
        return climb(design, options, split ? { ...problem, split: (all) => split(all, 0) } : problem);
      const presumed = { ...design, data: { ...data, rows: data.rows * PRESUMED_CHUNKS } };
      const route = await chooseGramRoute(options, presumed);
      return new StreamLadder(call, problem, route).climb(designs, first);
    };
    return await use({ options, design, streamed: true, job: call.job, solve });
  } finally {
    designs.reader.close();
  }
}
