import type { Steps } from '../base/steps.js';
import { orAbort } from '../rows/batches.js';
import { DEFAULT_TOLERANCE, type JobOptions, type Progress } from './options.js';
import { nextTurn } from './turns.js';

/** How long a job keeps the thread before it lets events through, at the end of the step in hand. */
const SLICE_MS = 10;

/** Shared, since one call can run as several jobs in a row. */
let sliceEnd = 0;

/** One call's link to its caller: tolerance, progress and cancellation. */
export class Job {
  readonly tolerance: number;
  readonly threads: number | undefined;
  readonly signal: AbortSignal | undefined;
  private readonly options: JobOptions;

  constructor(options: JobOptions) {
    options.signal?.throwIfAborted();
    const now = performance.now();
    // A slice that ended long ago belonged to some other task.
    if (now > sliceEnd + SLICE_MS) sliceEnd = now + SLICE_MS;
    this.options = options;
    this.threads = options.threads;
    this.signal = options.signal;
    this.tolerance = options.tolerance ?? DEFAULT_TOLERANCE;
  }

  /** Whether the job should `pause` now. */
  get due(): boolean {
    return performance.now() > sliceEnd;
  }

  /** The same job, for passes whose progress would only confuse. */
  quiet(): Job {
    return this.reportingTo(undefined);
  }

  /** The same job, for a pass over rows that come after `done` others. */
  within(done: number, total: number | undefined): Job {
    return this.reportingTo((progress) => {
      if (progress.phase === 'rows') this.reportRows(done + progress.rows, total);
    });
  }

  private reportingTo(onProgress: JobOptions['onProgress']): Job {
    // The work goes on, so it earns no new slice.
    const end = sliceEnd;
    const job = new Job({ ...this.options, onProgress });
    sliceEnd = end;
    return job;
  }

  report(progress: Progress): void {
    this.options.onProgress?.(progress);
    this.signal?.throwIfAborted();
  }

  reportRows(rows: number, total: number | undefined): void {
    this.report({ phase: 'rows', rows, total });
  }

  /** Takes the steps, and pauses between them when it is due. Short work ends without a promise. */
  run<Result>(steps: Steps<Result>): Result | Promise<Result> {
    for (;;) {
      const step = steps.next();
      if (step.done) return step.value;
      if (this.due) return this.resume(steps);
    }
  }

  private async resume<Result>(steps: Steps<Result>): Promise<Result> {
    try {
      for (;;) {
        if (this.due) await this.pause();
        const step = steps.next();
        if (step.done) return step.value;
      }
    } finally {
      // After an abort, this lets the steps free what they hold.
      steps.return(undefined as Result);
    }
  }

  async pause(): Promise<void> {
    await orAbort(nextTurn(), this.signal);
    sliceEnd = performance.now() + SLICE_MS;
    this.signal?.throwIfAborted();
  }
}
