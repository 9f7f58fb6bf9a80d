import { DEFAULT_TOLERANCE, type JobOptions, type Progress } from './options.js';

/** The longest that a pass holds the thread before it lets events through. */
const SLICE_MS = 25;

/** Unlike a timer, a message is neither delayed by 4 ms nor throttled in a background tab. */
function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(0);
  });
}

/** One call's link to its caller: tolerance, progress and cancellation. */
export class Job {
  readonly tolerance: number;
  readonly threads: number | undefined;
  private readonly options: JobOptions;
  private slice = { end: performance.now() + SLICE_MS };

  constructor(options: JobOptions) {
    options.signal?.throwIfAborted();
    this.options = options;
    this.threads = options.threads;
    this.tolerance = options.tolerance ?? DEFAULT_TOLERANCE;
  }

  /** Whether the job should `pause` now. */
  get due(): boolean {
    return performance.now() > this.slice.end;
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
    const job = new Job({ ...this.options, onProgress });
    job.slice = this.slice;
    return job;
  }

  report(progress: Progress): void {
    this.options.onProgress?.(progress);
    this.options.signal?.throwIfAborted();
  }

  reportRows(rows: number, total: number | undefined): void {
    this.report({ phase: 'rows', rows, total });
  }

  async pause(): Promise<void> {
    await nextTask();
    this.slice.end = performance.now() + SLICE_MS;
    this.options.signal?.throwIfAborted();
  }
}
