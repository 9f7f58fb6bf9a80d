// Fits each window by the cheapest way that proves to be enough: float64 sums, wide sums, or its rows.

import type { Precision } from '../backend/diagnostics.js';
import { inTurn, STEP_WORK, type Steps } from '../base/steps.js';
import { Relations } from '../batched/relations.js';
import { BatchedSolver } from '../batched/solver.js';
import { Sums, WideSums } from '../batched/sums.js';
import type { Job } from '../job/job.js';
import type { Problem } from '../precision/problem.js';
import type { Combination } from '../regression/combinations.js';
import { leastSquaresProblem, type SolveLinearOptions } from '../regression/fit-linear.js';
import type { LinearModel } from '../regression/model.js';
import type { Solution } from '../regression/solution.js';
import { type Dataset, noRowsError } from '../rows/dataset.js';
import { inputNames } from '../rows/schema.js';
import { fitFromRows, fitFromSums, type Window } from './hard-windows.js';
import { RecentRows } from './recent-rows.js';
import type { RollingFit } from './result.js';
import { TOTAL, WindowSums } from './window-sums.js';

/** Stretches of work between reports of progress. */
const REPORT_STRETCHES = 16;

/** The general solver takes at least as long for a window as checking this many rows against its relations does. */
const CHECKS_A_SOLVE = 64;

export interface WindowSettings extends SolveLinearOptions {
  readonly window: number;
  readonly minRows: number;
}

export class Windows {
  readonly result: RollingFit;
  private readonly rows: RecentRows;
  private readonly narrow: WindowSums<Sums>;
  private wide?: WindowSums<WideSums>;
  private readonly solver: BatchedSolver;
  private readonly problem: Problem<Solution>;
  private readonly unknown: Float64Array;
  /** The rows of the longest window. */
  private readonly span: number;
  /** The first row that ends a full window. An expanding one is always full. */
  private readonly firstFull: number;
  /** The last rows of the windows that no sums were enough for. */
  private readonly unsolved: number[] = [];
  /** The last row so far that counts, and the number of those. */
  private newest = -1;
  private counted = 0;
  /** Those that have held since the window in which they were found, and the row from which new ones are worth checking. */
  private relations?: Relations;
  private nextCheck = 0;

  constructor(
    private readonly data: Dataset,
    private readonly settings: WindowSettings,
    private readonly job: Job,
  ) {
    const { rows, x } = data;
    const { window } = settings;
    this.span = Math.min(window, rows);
    this.firstFull = Number.isFinite(window) ? Math.min(window - 1, rows) : 0;
    this.unknown = new Float64Array(x.cols).fill(Number.NaN);
    this.rows = new RecentRows(data);
    this.narrow = new WindowSums(this.rows, this.span - 1, Sums);
    this.solver = new BatchedSolver(this.narrow.sums, x.cols, settings);
    this.problem = leastSquaresProblem(settings);
    this.result = {
      intercepts: new Float64Array(rows),
      coefficients: { data: new Float64Array(rows * x.cols), rows, cols: x.cols },
      r2: new Float64Array(rows),
      featureNames: inputNames(x.schema, x.cols),
      counts: new Int32Array(rows),
      ranks: new Int32Array(rows),
      diagnostics: {
        backend: 'cpu',
        precision: 'f64',
        passes: 1,
        errorEstimate: 0,
        droppedRows: 0,
        fittedValuesOnly: [],
      },
    };
  }

  async fitAll(): Promise<void> {
    const { data, job, result } = this;
    await job.run(this.sweep());
    this.narrow.sums.release();
    this.wide?.sums.release();
    if (this.counted === 0) throw noRowsError(data);
    for (const last of this.unsolved) {
      this.keepModel(last, await fitFromRows(this.windowAt(last), this.problem, job.quiet()));
      if (job.due) await job.pause();
    }
    result.diagnostics.droppedRows = data.rows - data.zeroWeights - this.counted;
    result.diagnostics.fittedValuesOnly.sort((a, b) => a - b);
    job.reportRows(data.rows, data.rows);
  }

  private *sweep(): Steps<void> {
    const { rows, x } = this.data;
    const stretch = Math.ceil((2 * STEP_WORK) / (x.cols + 4) ** 3);
    for (let first = 0, done = 1; first < rows; first += stretch, done++) {
      const end = Math.min(first + stretch, rows);
      for (let last = this.fitPlain(first, end); last < end; last = this.fitPlain(last + 1, end)) yield* this.fit(last);
      if (done % REPORT_STRETCHES === 0 && end < rows) this.job.reportRows(end, rows);
      yield;
    }
  }

  /** Goes on from `last` while there is no long work to do, and returns the row at which `fit` must take over. */
  private fitPlain(last: number, end: number): number {
    for (; last < end; last++) {
      if (this.rows.read(last) > 0) {
        this.newest = last;
        this.counted++;
        this.relations?.note(this.rows.row);
      }
      const start = this.startOf(last);
      if (last < this.firstFull) this.keepNone(last, this.counted);
      else if (this.newest < start) this.keepNone(last, 0);
      else if (!this.narrow.isReady(start, last) || !this.fitInFloat64(start, last)) break;
    }
    return last;
  }

  private *fit(last: number): Steps<void> {
    const { narrow, newest } = this;
    const start = this.startOf(last);
    if (!narrow.hasSummed(last)) {
      yield* narrow.prepare(start, last, newest);
      if (this.fitInFloat64(start, last)) return;
    }
    this.wide ??= new WindowSums(this.rows, this.span - 1, WideSums);
    yield* this.wide.prepare(start, last, newest);
    this.wide.total(start, last);
    const found = yield* fitFromSums(this.windowAt(last), this.wide.sums, this.problem, this.job.tolerance);
    if (found) this.keepModel(last, found.model);
    else this.unsolved.push(last);
    if (found?.relations && last >= this.nextCheck) yield* this.adopt(found.relations, start, last);
    yield;
  }

  private *adopt(combinations: readonly Combination[], start: number, last: number): Steps<void> {
    const { rows, solver, settings } = this;
    if (settings.alpha || settings.positive) return;
    const relations = new Relations(combinations, solver.objective.intercept);
    yield* inTurn(last + 1 - start, 4 * combinations.length * solver.features, (index) => {
      if (rows.read(start + index) > 0) relations.note(rows.row);
    });
    for (const column of relations.columns) solver.excluded[column] = 1;
    [this.relations, this.nextCheck] = [relations, last + (last - start) / CHECKS_A_SOLVE];
  }

  /** Returns a bound on the error of the fit that the solver then holds. */
  private solve(): number {
    const { solver, relations, job } = this;
    const error = solver.solve(TOTAL);
    if (!relations) return error;
    const withShortening = error <= job.tolerance ? error + relations.shorten(solver) : error;
    if (withShortening <= job.tolerance) return withShortening;
    this.relations = undefined;
    solver.excluded.fill(0);
    return solver.solve(TOTAL);
  }

  /** Returns whether that settles the window. */
  private fitInFloat64(start: number, last: number): boolean {
    const { narrow, solver, result } = this;
    narrow.total(start, last);
    const count = narrow.sums.count(TOTAL);
    if (count < this.settings.minRows) {
      this.keepNone(last, count);
      return true;
    }
    result.counts[last] = count;
    const error = this.solve();
    if (error > this.job.tolerance) return false;
    this.keep(last, solver.intercepts[0], solver.coefficients, solver.r2(0), solver.rank);
    this.note(error, 'f64');
    return true;
  }

  private keep(last: number, intercept: number, values: Float64Array, r2: number, rank: number): void {
    const { result } = this;
    const { data, cols } = result.coefficients;
    for (let j = 0; j < cols; j++) data[last * cols + j] = values[j];
    result.intercepts[last] = intercept;
    result.r2[last] = r2;
    result.ranks[last] = rank;
  }

  private keepModel(last: number, { intercept, coefficients, r2, diagnostics }: LinearModel): void {
    this.keep(last, intercept, coefficients, r2, diagnostics.rank);
    this.note(diagnostics.errorEstimate, diagnostics.precision);
    if (diagnostics.covers !== 'coefficients') this.result.diagnostics.fittedValuesOnly.push(last);
  }

  private keepNone(last: number, count: number): void {
    this.keep(last, Number.NaN, this.unknown, Number.NaN, 0);
    this.result.counts[last] = count;
  }

  private note(errorEstimate: number, precision: Precision): void {
    const { diagnostics } = this.result;
    if (errorEstimate > diagnostics.errorEstimate) Object.assign(diagnostics, { errorEstimate, precision });
  }

  private startOf(last: number): number {
    return Math.max(last + 1 - this.span, 0);
  }

  private windowAt(last: number): Window {
    return { data: this.data, start: this.startOf(last), last };
  }
}
