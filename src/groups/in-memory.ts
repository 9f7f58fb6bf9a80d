// Groups whose rows can be read again. Small ones take the shortest way, and any that it fails climb the ladder.

import { EXTENDED, F64, type Rung } from '../backend/backend.js';
import { cpu } from '../backend/cpu/cpu.js';
import type { Design } from '../backend/design.js';
import { finish, type Steps } from '../base/steps.js';
import { type Moments, toMoments } from '../moments/moments.js';
import { climb } from '../precision/ladder.js';
import type { Solution } from '../regression/solution.js';
import { isSmall, shortfall } from '../routing/route.js';
import type { Batch, Group } from './batch.js';
import type { SortedRows } from './sorted-rows.js';

/** From this many rows times columns squared, a group repays a fit of its own, with a pilot and its own dispatches. */
const LARGE_WORK = 2 ** 24;
/** The second is fine enough to decide a rank, which is what small groups most often need. */
const QUICK_RUNGS: Rung[] = [F64, EXTENDED[1]];
/** Rows between reports of progress. */
const REPORT_ROWS = 2 ** 15;

const REMEDY = 'The group is too ill-conditioned: raise the tolerance, use fewer columns, or add a ridge with alpha.';

const isLarge = ({ data, width }: Design) => data.rows * width * width >= LARGE_WORK;

function* solveAfter(centering: Steps<Moments>, { problem }: Batch, small: boolean): Steps<Solution> {
  return yield* problem.solve(yield* centering, small);
}

/** `small` is whether the whole call is small enough to aim beyond the tolerance. */
async function solveOnCpu(batch: Batch, design: Design, small: boolean): Promise<Solution> {
  const { options, problem, quiet } = batch;
  let passes = 0;
  const tooFewRows = design.data.rows <= design.features && !options.alpha;
  for (const rung of isLarge(design) ? [] : QUICK_RUNGS.slice(tooFewRows ? 1 : 0)) {
    const diagnostics = { backend: 'cpu', precision: rung.precision, passes: ++passes, errorEstimate: 0 } as const;
    const centering = toMoments(design, await cpu.gram(design, rung, quiet), diagnostics);
    const solution = await quiet.run(solveAfter(centering, batch, small));
    const enough = !solution.wantsMore || rung.precision === 'extended';
    if (solution.error <= quiet.tolerance && enough) return solution;
  }
  const solution = await climb(design, { ...options, backend: 'cpu', onProgress: undefined }, problem);
  solution.moments.diagnostics.passes += passes;
  return solution;
}

/** Gives every group of the batch its outcome. */
export async function fitInMemory(batch: Batch, rows: SortedRows): Promise<void> {
  const { options, problem, job } = batch;
  const total = rows.data.rows;
  const unsettled = () => batch.unsettled(rows);
  let [done, reported] = [0, 0];
  function* settle({ code, design }: Group, solution: Solution): Steps<void> {
    yield* batch.finish(code, solution, REMEDY);
    done += design.data.rows;
    if (done - reported < REPORT_ROWS) return;
    reported = done;
    job.reportRows(done, total);
  }

  const { value: first } = await unsettled().next();
  if (!first) return;
  await batch.choose(first.design, total);
  const { route } = batch;
  const beganOnGpu = route.onGpu;
  const shortfalls = new Map<number, string>();
  async function* smallGroups() {
    for await (const group of unsettled()) if (!isLarge(group.design)) yield group;
  }
  await batch.onGpu(
    smallGroups(),
    { width: first.design.width, rows: total, groups: rows.groups },
    (group, moments) => {
      const solution = finish(problem.solve(moments, false));
      if (solution.error <= job.tolerance) finish(settle(group, solution));
      else shortfalls.set(group.code, shortfall('i64', solution.error, job.tolerance));
    },
  );

  const small = isSmall({ ...first.design, data: rows.data });
  for await (const group of unsettled()) {
    const { code, design } = group;
    try {
      const reason = shortfalls.get(code);
      if (route.onGpu && !reason)
        await job.run(settle(group, await climb(design, { ...options, onProgress: undefined }, problem)));
      else {
        const solution = await solveOnCpu(batch, design, small);
        const { diagnostics } = solution.moments;
        if (beganOnGpu) {
          const passes = diagnostics.passes + (reason ? 1 : 0);
          Object.assign(diagnostics, route.diagnostics(diagnostics.precision, 0), { passes });
          if (reason) diagnostics.fallback = `Finished on the CPU: ${reason}.`;
        }
        await job.run(settle(group, solution));
      }
    } catch (error) {
      batch.fail(code, error);
    }
    if (job.due) await job.pause();
  }
  job.reportRows(total, total);
}
