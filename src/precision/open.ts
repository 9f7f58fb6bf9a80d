import type { Design } from '../backend/design.js';
import { designOf } from '../backend/placement.js';
import { survey } from '../backend/survey.js';
import type { Steps } from '../base/steps.js';
import type { Basis } from '../basis/basis.js';
import { Job } from '../job/job.js';
import type { FitOptions } from '../job/options.js';
import { checkWidth } from '../moments/moments.js';
import { chooseGramRoute, chooseRoute, type Route } from '../routing/route.js';
import { asGiven } from '../rows/as-given.js';
import { readRowsOfCall, type Signature, splitArguments } from '../rows/call.js';
import type { Dataset } from '../rows/dataset.js';
import { isStream } from '../rows/table.js';
import { solveToTolerance } from './loop.js';
import type { Attempt, Problem } from './problem.js';
import { type RowSource, wholeSource } from './source.js';
import { streamOf, streamSource } from './stream-source.js';

/** A stream that outlasts its first chunk is taken to have this many, when a backend is chosen. */
const ROUTED_CHUNKS = 32;

/** The rows of a call, ready to be read. */
export interface OpenRows<Options> {
  readonly options: Options;
  /** With a stream, this has only its first rows. */
  readonly design: Design;
  readonly streamed: boolean;
  /** 0 for a stream, even one that is held whole, since its folds are dealt in another way. */
  readonly firstRow?: number;
  /** For long work before and after `solve`. */
  readonly job: Job;
  /** For a fit that solves many problems on these rows. */
  source(): RowSource;
  /** The best solution within reach, which may still miss the tolerance. */
  solve<Solution extends Attempt>(problem: Problem<Solution>): Promise<Solution>;
}

function* readDesign(rows: Steps<Dataset>, basis?: Basis): Steps<Design> {
  return yield* designOf(yield* rows, basis);
}

/** For so many passes. Each forms the Gram matrix, or else products of `rowWork` multiply-adds a row. */
export async function routeOf(rows: RowSource, options: FitOptions, passes = 1, rowWork = 0): Promise<Route> {
  const { design, streamed } = rows;
  const presumed = streamed ? { ...design, data: { ...design.data, rows: design.data.rows * ROUTED_CHUNKS } } : design;
  const readings = { passes, uploads: streamed ? passes : 1 };
  const route = await (rowWork
    ? chooseRoute(options, presumed, rowWork, 0, readings)
    : chooseGramRoute(options, presumed, readings));
  // Each chunk ends in a wait for the device.
  if (route.onGpu) rows.enlarge?.();
  return route;
}

async function solveRows<Solution extends Attempt>(
  rows: RowSource,
  problem: Problem<Solution>,
  options: FitOptions,
  job: Job,
) {
  return solveToTolerance(rows, problem, await routeOf(rows, options), job);
}

function opened<Options extends FitOptions>(rows: Omit<OpenRows<Options>, 'solve'>): OpenRows<Options> {
  const { options, design, streamed, firstRow, job, source } = rows;
  const solve: OpenRows<Options>['solve'] = (problem) => {
    checkWidth(design.width - 1);
    return solveRows(source(), problem, options, job);
  };
  return { options, design, streamed, firstRow, job, source, solve };
}

export function inMemory<Options extends FitOptions>(
  design: Design,
  options: Options,
  job: Job,
  firstRow?: number,
): OpenRows<Options> {
  const source = () => wholeSource({ design: survey(design, options.backend === 'webgpu'), job, firstRow });
  return opened({ options, design, streamed: false, firstRow, job, source });
}

/** Checks a call's arguments, in any of their forms, and hands its rows to `use`. */
export function withRows<Options extends FitOptions & { basis?: Basis }, Result>(
  signature: Signature<Options>,
  args: readonly unknown[],
  use: (rows: OpenRows<Options>) => Promise<Result>,
): Promise<Result> {
  return asGiven(args, (given) => openRows(signature, given, use));
}

async function openRows<Options extends FitOptions & { basis?: Basis }, Result>(
  signature: Signature<Options>,
  args: readonly unknown[],
  use: (rows: OpenRows<Options>) => Promise<Result>,
): Promise<Result> {
  const { first, y, options } = splitArguments(signature, args);
  const job = new Job(options);
  if (!isStream(first)) {
    const design = await job.run(readDesign(readRowsOfCall(signature, first, y, options), options.basis));
    return use(inMemory(design, options, job));
  }
  const stream = streamOf({ signature, source: first, options }, y, options.basis, job, typeof first === 'function');
  try {
    const source = await streamSource(stream, options.basis, job);
    const { design } = source;
    // Wide rows that came in one chunk are fitted as those in memory are, with no Moments of all their columns.
    const held = !source.streamed && !design.program && design.features > design.data.rows;
    return await use(opened({ options, design, streamed: !held, firstRow: 0, job, source: () => source }));
  } finally {
    stream.close();
  }
}
