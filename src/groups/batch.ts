// What the fits of one call share: its route, its progress, and each group's outcome.

import type { Backend } from '../backend/backend.js';
import { type Design, plainDesign } from '../backend/design.js';
import { designOf, placeBasis } from '../backend/placement.js';
import { survey } from '../backend/survey.js';
import { type ErrorCode, GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import { identity } from '../basis/identity.js';
import { isBatchedPolynomial } from '../batched/polynomial.js';
import { Relations, relationsIn } from '../batched/relations.js';
import type { Job } from '../job/job.js';
import { checkWidth } from '../moments/moments.js';
import { solveToTolerance } from '../precision/loop.js';
import { type Problem, requireAccuracy } from '../precision/problem.js';
import { wholeSource } from '../precision/source.js';
import { leastSquaresProblem } from '../regression/fit-linear.js';
import type { LinearModel } from '../regression/model.js';
import type { Solution } from '../regression/solution.js';
import { toModel } from '../regression/to-model.js';
import { chooseRoute, Route, SMALL_WORK } from '../routing/route.js';
import { type Dataset, mayDropRows } from '../rows/dataset.js';
import { eachGroupRows, type GroupRows } from './group-rows.js';
import type { FitGroupsOptions } from './options.js';
import { isSmall, SmallGroups } from './small-groups.js';
import type { SortedRows } from './sorted-rows.js';

/** Faults in one group's values. Any other is a fault of the call, which would fail every group. */
const GROUP_FAULTS: ErrorCode[] = ['NON_FINITE', 'NO_ROWS', 'OUT_OF_RANGE', 'ACCURACY'];
const REMEDY = 'The group is too ill-conditioned: raise the tolerance, use fewer columns, or add a ridge with alpha.';

/** A shift by one of this many rows costs the sums at most two digits. */
const UNSURVEYED_ROWS = 100;
/** The GPU sums groups together until their rows and sums have this many values. */
const VALUES_TOGETHER = 2 ** 21;
/** More groups than this are no small job, since each would take a fit of its own to reach that aim. */
const FEW_GROUPS = 100;
/** How many groups' relations are tried on the others. A try costs a twentieth of their own fits. */
const RELATION_TRIES = 4;
/** Rows between reports of progress. */
const REPORT_ROWS = 2 ** 15;

/** A survey would be a tenth of a small group's fit, and its first row is nearly as good a shift. */
function shifted(design: Design): Design {
  const { data, program, features, shift } = design;
  if (program || data.weights || mayDropRows(data) || data.rows > UNSURVEYED_ROWS) return survey(design, false);
  data.x.copyRows(0, 1, shift, 0);
  data.y?.copyRows(0, 1, shift, features);
  return design;
}

export class Batch {
  /** By code. */
  readonly outcomes: (LinearModel | GramianError | undefined)[] = [];
  readonly problem: Problem<Solution>;
  /** For work within a group. */
  readonly quiet: Job;
  route = new Route();
  private routed = false;

  constructor(
    readonly options: FitGroupsOptions,
    readonly job: Job,
  ) {
    this.problem = leastSquaresProblem(options);
    this.quiet = job.quiet();
  }

  /** Records a fault of one group, and throws any other. */
  fail(code: number, error: unknown): undefined {
    if (!(error instanceof GramianError && GROUP_FAULTS.includes(error.code))) throw error;
    this.outcomes[code] = error;
  }

  *finish(code: number, solution: Solution): Steps<void> {
    requireAccuracy(solution, this.job.tolerance, REMEDY);
    this.outcomes[code] = (yield* toModel(solution)) as LinearModel;
  }

  /** Hands `use` each group that has no outcome yet and gets a design, with the backend that is to sum it. */
  async eachGroup(
    rows: SortedRows,
    designFor: (code: number, data: Dataset) => Steps<Design | undefined>,
    use?: (code: number, design: Design, backend: Backend) => Promise<void>,
    isTaken?: (code: number) => boolean,
  ): Promise<void> {
    const { job } = this;
    const waiting = new Map<number, Design>();
    for (let code = 0, values = 0; code < rows.groups; code++) {
      const pending = !this.outcomes[code] && rows.sizeOf(code) > 0 && !isTaken?.(code);
      if (!pending && waiting.size === 0) continue;
      try {
        const design = pending && (await job.run(designFor(code, await job.run(rows.dataOf(code)))));
        if (design) {
          if (!this.routed) await this.chooseRoute(design, rows.data.rows);
          waiting.set(code, design);
          values += (design.data.rows + design.width) * design.width;
        }
      } catch (error) {
        this.fail(code, error);
      }
      if (job.due) await job.pause();
      if (this.route.onGpu && values < VALUES_TOGETHER && code < rows.groups - 1) continue;
      const together = (each: Backend) => each.forBatch?.([...waiting.values()], job) ?? Promise.resolve(each);
      const backend = this.route.onGpu ? await this.route.run(together) : this.route.backend;
      for (const [each, design] of waiting) {
        await use?.(each, design, backend).catch((error) => this.fail(each, error));
        if (job.due) await job.pause();
      }
      waiting.clear();
      values = 0;
    }
  }

  /** Gives every group its outcome, where all the rows are at hand. */
  async fitWhole(rows: SortedRows): Promise<void> {
    const { options, problem, job, quiet } = this;
    const total = rows.data.rows;
    let [done, reported] = [0, 0];
    const report = (code: number) => {
      done += rows.sizeOf(code);
      if (done - reported < REPORT_ROWS) return;
      reported = done;
      job.reportRows(done, total);
    };
    const rowsInJob = rows.groups > FEW_GROUPS ? Number.POSITIVE_INFINITY : total;
    const declined = await this.fitSmall(rows, rowsInJob, report);
    let tries = 0;
    function* designFor(_: number, data: Dataset): Steps<Design> {
      return shifted(yield* designOf(data, options.basis));
    }
    await this.eachGroup(rows, designFor, async (code, design, backend) => {
      const source = Object.assign(wholeSource({ design, job: quiet }, rowsInJob), { isHard: declined.has(code) });
      const solution = await solveToTolerance(source, problem, this.route.branch(backend), quiet);
      await job.run(this.finish(code, solution));
      report(code);
      const isPlain =
        design.basis.kind === 'identity' && design.targets === 1 && !options.alpha && source.work > SMALL_WORK;
      const found = source.isHard && isPlain && relationsIn(solution);
      if (found && tries++ < RELATION_TRIES)
        await this.fitSmall(rows, rowsInJob, report, new Relations(found, options.intercept ?? true));
    });
    job.reportRows(total, total);
  }

  /** The design of all the rows, if they suit the batched solver and it `wants` some group of them. */
  async batchedDesign(rows: SortedRows, wants: (rows: number, whole: Design) => boolean): Promise<Design | undefined> {
    const { basis = identity() } = this.options;
    const { data } = rows;
    if (basis.kind !== 'identity' && !isBatchedPolynomial(basis, data.x, this.options)) return undefined;
    // Each group has a range of its own.
    const whole = plainDesign(data, placeBasis(basis, new Array(data.x.cols).fill([-1, 1])));
    if (!rows.starts.some((_, code) => code < rows.groups && wants(rows.sizeOf(code), whole))) return undefined;
    if (!this.routed) await this.chooseRoute(whole, rows.data.rows);
    return this.route.onGpu ? undefined : whole;
  }

  /** Returns the groups that the batched solver cannot vouch for, which are left without an outcome. */
  private async fitSmall(
    sorted: SortedRows,
    rowsInJob: number,
    onFitted: (code: number) => void,
    relations?: Relations,
  ): Promise<Set<number>> {
    const [whole, declined] = [await this.batchedDesign(sorted, isSmall), new Set<number>()];
    if (!whole || this.options.positive) return declined;
    let mostRows = 0;
    for (let code = 0; code < sorted.groups; code++)
      if (isSmall(sorted.sizeOf(code), whole)) mostRows = Math.max(mostRows, sorted.sizeOf(code));
    const groups = new SmallGroups(
      whole,
      mostRows,
      this.options,
      rowsInJob * whole.width ** 2 <= SMALL_WORK,
      relations,
    );
    const fit = (code: number, rows: GroupRows) => {
      try {
        this.outcomes[code] = groups.modelOf(rows);
      } catch (error) {
        this.fail(code, error);
      }
      if (this.outcomes[code]) onFitted(code);
      else declined.add(code);
    };
    await this.job.run(eachGroupRows(sorted, (code, rows) => !this.outcomes[code] && isSmall(rows, whole), fit));
    groups.release();
    return declined;
  }

  /** Picks the backend once, for `rows` rows like the design's. */
  private async chooseRoute(design: Design, rows: number): Promise<void> {
    checkWidth(design.width - 1);
    this.routed = true;
    // The host evaluates the basis, so the GPU saves only the products.
    // Small groups are uploaded even if their rows are on the device already.
    const x = { ...design.data.x, layout: undefined };
    const whole = { ...design, program: undefined, data: { ...design.data, x, rows } };
    this.route = await chooseRoute(this.options, whole, design.width ** 2 / 2);
  }
}
