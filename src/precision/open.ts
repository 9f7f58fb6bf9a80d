import type { Design } from '../backend/design.js';
import { designOf } from '../backend/design-of.js';
import type { Steps } from '../base/steps.js';
import type { Basis } from '../basis/basis.js';
import { Job } from '../job/job.js';
import type { FitOptions } from '../job/options.js';
import { readRowsOfCall, type Signature, splitArguments } from '../rows/call.js';
import type { Dataset } from '../rows/dataset.js';
import { downloadingIfNeeded } from '../rows/on-device.js';
import { isStream } from '../rows/table.js';
import { climb } from './ladder.js';
import { withStream } from './open-stream.js';
import type { Attempt, Problem } from './problem.js';

/** The rows of a call, ready to be read. */
export interface OpenRows<Options> {
  readonly options: Options;
  /** With a stream, this has only its first rows. */
  readonly design: Design;
  readonly streamed: boolean;
  /** For long work before and after `solve`. */
  readonly job: Job;
  /** The best solution within reach, which may still miss the tolerance. */
  solve<Solution extends Attempt>(problem: Problem<Solution>): Promise<Solution>;
}

function* designInSteps(rows: Steps<Dataset>, basis?: Basis): Steps<Design> {
  return yield* designOf(yield* rows, basis);
}

/** Checks a call's arguments, in any of their forms, and hands its rows to `use`. */
export async function withRows<Options extends FitOptions & { basis?: Basis }, Result>(
  signature: Signature<Options>,
  args: readonly unknown[],
  use: (rows: OpenRows<Options>) => Promise<Result>,
): Promise<Result> {
  if (isStream(args[0])) return withStream(signature, args, use);
  const { first, y, options } = splitArguments(signature, args);
  const job = new Job(options);
  return downloadingIfNeeded(async () => {
    const design = await job.run(designInSteps(readRowsOfCall(signature, first, y, options), options.basis));
    return use({ options, design, streamed: false, job, solve: (problem) => climb(design, options, problem) });
  });
}
