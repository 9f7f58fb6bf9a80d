// Automatic precision: sum the rows by the cheapest method that promises to be enough, solve, and check the solution's
// error estimate. If it falls short, that solution guides the choice of the next pass.

import type { Backend } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import { f64Method } from '../backend/cpu/methods/dense.js';
import type { Design } from '../backend/design.js';
import { GramianError } from '../base/errors.js';
import { detached } from '../base/floats.js';
import { ready, type Steps } from '../base/steps.js';
import type { Job } from '../job/job.js';
import type { Moments } from '../moments/moments.js';
import { Route, SMALL_WORK } from '../routing/route.js';
import { sampleOf } from '../rows/subset.js';
import { GramPass, momentsOf, type Summed } from './gram-pass.js';
import { BEYOND_FLOAT64, candidatesOf, choosePlan, DECIDES_RANK, FLOAT64, type Guide } from './plan.js';
import { type Attempt, bestOf, type Problem, type Refinement } from './problem.js';
import type { Chunk, Ending, Outline, Pass, RowSource } from './source.js';

/** Up to this many rows times columns squared, a fine method costs less than finding out whether float64 would do. */
const TINY_WORK = 3e4;
/** How much harder a stream that is read only once may prove than its rows so far. */
const MARGIN = 100;
/** A stream that reopens is taken to have this many chunks, until it has been read. */
const PRESUMED_CHUNKS = 4;
/** A pilot costs too much unless the rows are this many times its own. */
const PILOTS = 8;

const ONE_READING = 'Pass a function that reopens the stream, or solve error.moments with alpha or a larger tolerance.';

const pilotRows = ({ width }: Design) => Math.max(256, 3 * width);
const withRows = (design: Design, rows: number) => ({ ...design, data: { ...design.data, rows } });

function firstLimit({ design, streamed, rereadable, work, isHard }: Outline, route: Route, searches = false): number {
  // So short a first chunk, as a group's often is, says nothing of the rows to come.
  if (isHard || (streamed && design.data.rows < pilotRows(design))) return DECIDES_RANK;
  if (work <= TINY_WORK || (searches && !rereadable)) return BEYOND_FLOAT64;
  return rereadable && (work > SMALL_WORK || route.onGpu) ? Number.POSITIVE_INFINITY : FLOAT64;
}

function firstGuide(
  rows: Outline,
  { magnification, split, searches }: Problem<Attempt>,
  route: Route,
  job: Job,
): Guide {
  const { design, streamed, rereadable, work } = rows;
  return {
    shape: streamed && rereadable ? withRows(design, PRESUMED_CHUNKS * design.data.rows) : design,
    // No method removes the solver's own last digits, so the margin gives way at the smallest tolerances.
    aim: rereadable ? job.tolerance : Math.max(job.tolerance / MARGIN, 1e-14),
    limit: firstLimit(rows, route, searches),
    magnification,
    // One preconditioner does not suit all the parts of a split problem.
    mayUseHints: rereadable && !split && (work > SMALL_WORK || route.onGpu),
  };
}

/** A pilot tells which of the GPU's methods will do, or whether the CPU's f32 will. */
function repaysPilot(guide: Guide, design: Design, { rowsToRepayPilot }: Problem<Attempt>, route: Route): boolean {
  if (design.data.rows < Math.max(PILOTS * pilotRows(design), rowsToRepayPilot * design.width)) return false;
  const [cheapest] = candidatesOf(route.backend, guide, design);
  if (route.onGpu) return !!cheapest && cheapest.rounding(design) > DECIDES_RANK;
  return cheapest?.precision === 'f32' && 2 * cheapest.rounding(guide.shape) <= guide.aim;
}

/** The guide with the problem's solution on a sample of the rows. */
async function withPilot(guide: Guide, design: Design, problem: Problem<Attempt>, job: Job): Promise<Guide> {
  const sample = { ...design, data: sampleOf(design.data, pilotRows(design)) };
  const gram = await f64Method.run(sample, job.quiet());
  if (gram.count < sample.data.rows / 2) return guide;
  const moments = await job.run(momentsOf(f64Method, sample, gram));
  // With the weight of all the rows, a ridge counts for as little as it will there.
  moments.weight.hi[0] *= guide.shape.data.rows / sample.data.rows;
  const attempt = await job.run(problem.solve(moments, false));
  // A sample may be singular by chance, so it rules out only what is coarser than its own sums.
  return Number.isFinite(attempt.error) ? { ...guide, attempt } : { ...guide, limit: Math.min(guide.limit, FLOAT64) };
}

/** A refinement if that promises to be enough, or else a plan for new Moments. Undefined if nothing finer is left. */
async function chooseNext(backend: Backend, guide: Guide, design: Design, route: Route, job: Job) {
  const { attempt, fellShort } = guide;
  if (attempt && fellShort) {
    const { refine, refinedErrorUnder, moments, error, wantsMore } = attempt;
    const isLast = backend === cpu && candidatesOf(cpu, guide, design).length === 0;
    // What wants more digits than the tolerance needs finer Moments first.
    const mayRefine = refine && refinedErrorUnder && error > job.tolerance && (isLast || !wantsMore);
    if (mayRefine && (await job.run(refinedErrorUnder(moments.noise))) <= job.tolerance) {
      const refinement = await job.run(refine());
      if (backend === cpu || !refinement.needsCpu) return refinement;
    }
    if (isLast) return undefined;
  }
  const plan = await job.run(choosePlan(backend, guide, design));
  // The route was chosen before it was known that the rows need exact sums, which some GPUs are slow at.
  if (route.rates && route.onGpu && plan.method.precision !== 'f32')
    route.reconsider(guide.shape, job.threads, (await job.run(choosePlan(cpu, guide, design))).method, plan.method);
  return plan;
}

function onRoute<Solution>({ basis, add, finish }: Refinement<Solution>, route: Route) {
  return { basis, finish, add: (chunk: Chunk) => route.run((backend) => add(chunk, backend)) };
}

function* solveSums<Solution extends Attempt>(
  sums: Steps<Summed>,
  problem: Problem<Solution>,
  rows: Outline,
  route: Route,
) {
  const { moments, parts } = yield* sums;
  try {
    return yield* problem.solve(moments, rows.work <= SMALL_WORK && !route.onGpu, parts);
  } catch (error) {
    // A stream's rows are gone, so their Moments must not go with the failure.
    throw rows.streamed && error instanceof GramianError ? Object.assign(error, { moments: detached(moments) }) : error;
  }
}

function* concluded<Solution extends Attempt>(last: Solution, rows: Outline, route: Route, job: Job): Steps<Solution> {
  const solution = yield* bestOf(last, job.tolerance);
  Object.assign(solution.moments.diagnostics, route.diagnostics(solution.moments.precision, solution.error));
  return rows.rereadable ? solution : { ...solution, advice: ONE_READING };
}

/** The best solution from Moments that one reading has summed by some other means. */
export function* solveSummed<Solution extends Attempt>(
  moments: Moments,
  rows: Outline,
  problem: Problem<Solution>,
  job: Job,
): Steps<Solution> {
  const route = Object.assign(new Route(), { passes: 1 });
  return yield* concluded(yield* solveSums(ready({ moments }), problem, rows, route), rows, route, job);
}

/**
 * Yields each pass that the rows must be read for, and is told how that reading ended. Returns the best solution within
 * reach, which may still miss the tolerance. The groups of a stream each run one of these, and share its readings.
 */
export async function* passesToSolve<Solution extends Attempt>(
  rows: Outline,
  problem: Problem<Solution>,
  route: Route,
  job: Job,
): AsyncGenerator<Pass, Solution, Ending | undefined> {
  let { design } = rows;
  let guide = firstGuide(rows, problem, route, job);
  if (repaysPilot(guide, design, problem, route)) guide = await withPilot(guide, design, problem, job);
  let solution: Solution | undefined;
  for (;;) {
    const next = await route.run((backend) => chooseNext(backend, guide, design, route, job));
    if (!next) break;
    const pass = 'finish' in next ? onRoute(next, route) : new GramPass(next, problem, route, rows.streamed);
    const ending = yield pass;
    route.passes++;
    const solving = pass instanceof GramPass ? solveSums(pass.total(ending), problem, rows, route) : pass.finish();
    solution = (await job.run(solving)) as Solution;
    if (!rows.rereadable || (solution.error <= job.tolerance && !solution.wantsMore)) break;
    guide = { ...guide, attempt: solution };
    if (!(pass instanceof GramPass)) continue;
    design = pass.design;
    guide = { ...guide, shape: ending ? withRows(design, ending.rows) : design, fellShort: pass.coarsest };
  }
  return job.run(concluded(solution as Solution, rows, route, job));
}

export function solveToTolerance<Solution extends Attempt>(
  rows: RowSource,
  problem: Problem<Solution>,
  route: Route,
  job: Job,
): Promise<Solution> {
  return route.keepingRows(async () => {
    const passes = passesToSolve(rows, problem, route, job);
    let step = await passes.next();
    while (!step.done) step = await passes.next(await rows.read(step.value));
    return step.value;
  });
}
