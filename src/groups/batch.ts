// What the fits of one call share: its route, its progress, and each group's outcome.

import type { Design } from '../backend/design.js';
import { designOf } from '../backend/design-of.js';
import { survey } from '../backend/survey.js';
import { gpuContext } from '../backend/webgpu/device.js';
import { SegmentedGram } from '../backend/webgpu/segments.js';
import { type ErrorCode, GramianError } from '../base/errors.js';
import type { Steps } from '../base/steps.js';
import { finish } from '../base/steps.js';
import type { Job } from '../job/job.js';
import { checkWidth, type Moments, toMoments } from '../moments/moments.js';
import { type Problem, requireAccuracy } from '../precision/problem.js';
import { leastSquaresProblem } from '../regression/fit-linear.js';
import type { LinearModel } from '../regression/model.js';
import type { Solution } from '../regression/solution.js';
import { toModel } from '../regression/to-model.js';
import { chooseRoute, Route } from '../routing/route.js';
import { type Dataset, mayDropRows } from '../rows/dataset.js';
import type { FitGroupsOptions } from './options.js';
import type { SortedRows } from './sorted-rows.js';

/** Faults in one group's values. Any other is a fault of the call, which would fail every group. */
const GROUP_FAULTS: ErrorCode[] = ['NON_FINITE', 'NO_ROWS', 'OUT_OF_RANGE', 'ACCURACY'];

/** A shift by one of this many rows costs the sums at most two digits. */
const UNSURVEYED_ROWS = 100;

export interface Group {
  readonly code: number;
  readonly design: Design;
}

/** A survey would be a tenth of a small group's fit, and its first row is nearly as good a shift for the CPU's sums. */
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
  private chosen = false;

  constructor(
    readonly options: FitGroupsOptions,
    readonly job: Job,
  ) {
    this.problem = leastSquaresProblem(options);
    this.quiet = job.quiet();
  }

  /** Records a fault of one group, and throws any other. */
  fail(code: number, error: unknown): void {
    if (!(error instanceof GramianError && GROUP_FAULTS.includes(error.code))) throw error;
    this.outcomes[code] = error;
  }

  *finish(code: number, solution: Solution, remedy: string): Steps<void> {
    requireAccuracy(solution, this.job.tolerance, remedy);
    this.outcomes[code] = (yield* toModel(solution)) as LinearModel;
  }

  /** The groups that have rows and no outcome yet. `onEmpty` takes over the failure of one in which no row counts. */
  async *unsettled(
    rows: SortedRows,
    skip?: Set<number>,
    onEmpty?: (code: number, rows: Dataset) => void,
  ): AsyncGenerator<Group, undefined> {
    for (let code = 0; code < rows.groups; code++) {
      if (this.outcomes[code] || skip?.has(code) || rows.rowsOf(code).length === 0) continue;
      let own: Dataset | undefined;
      try {
        own = await this.job.run(rows.dataOf(code));
        const design = await this.job.run(designOf(own, this.options.basis));
        checkWidth(design.width - 1);
        yield { code, design: this.route.onGpu ? survey(design, false) : shifted(design) };
      } catch (error) {
        if (own && onEmpty && error instanceof GramianError && error.code === 'NO_ROWS') onEmpty(code, own);
        else this.fail(code, error);
      }
    }
  }

  /** Picks the backend once, for `rows` rows like the design's. */
  async choose(design: Design, rows: number): Promise<void> {
    if (this.chosen) return;
    this.chosen = true;
    // The host evaluates the basis, so the GPU saves only the products.
    // Small groups are uploaded even if their rows are on the device already.
    const x = { ...design.data.x, onDevice: undefined };
    const whole = { ...design, program: undefined, data: { ...design.data, x, rows } };
    this.route = await chooseRoute(this.options, whole, design.width ** 2 / 2);
  }

  /** Hands `use` the Moments of as many of the groups as the GPU gets through. */
  async onGpu(
    groups: AsyncIterable<Group>,
    shape: { width: number; rows: number; groups: number },
    use: (group: Group, moments: Moments) => void,
  ): Promise<void> {
    const { route, job } = this;
    await route.tryGpu(async () =>
      SegmentedGram.run(
        await gpuContext(this.options.device as GPUDevice | undefined),
        shape,
        job.signal,
        async (segmented) => {
          for await (const group of groups) {
            const { code, design } = group;
            if (design.width !== shape.width) continue;
            const adding = segmented.add(design, (gram) => {
              try {
                use(group, finish(toMoments(design, gram, { ...route.diagnostics('i64', 0), passes: 1 })));
              } catch (error) {
                this.fail(code, error);
              }
            });
            await adding.catch((error) => this.fail(code, error));
            if (job.due) await job.pause();
          }
        },
      ),
    );
  }
}
