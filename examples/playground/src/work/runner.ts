import type { Status } from '../ui/status.ts';
import { Failure, type Fault, faultOf, inPageTerms } from './failure.ts';
import type { Order, Reply, Tasks } from './worker.ts';

/**
 * Runs a task in the worker, and throws a `Failure` if that fails. It throws another error once the work that it
 * belongs to has been cancelled or replaced.
 */
export type Call = <Name extends keyof Tasks>(
  task: Name,
  request: Parameters<Tasks[Name]>[0],
) => Promise<Awaited<ReturnType<Tasks[Name]>>>;

type Work = (call: Call) => Promise<void>;

/** Work that has been replaced may still finish within this time, so that a slider shows results as it moves. */
const GRACE_MS = 300;
/** A solve cannot be interrupted, so a worker that ignores a cancellation for this long is replaced. */
const PATIENCE_MS = 3000;
const NOT_LOADED = 'Part of the page could not be loaded. Check your connection, and run it again.';

/** Runs a page's work in its own worker. The latest request wins. */
export class Runner {
  private worker?: Worker;
  private interrupt?: () => void;
  private latest?: Work;
  private waiting?: Work;
  private running?: { start: number; stopped: boolean; timer?: ReturnType<typeof setTimeout> };

  /** A task that reports nothing for `longestSilenceMs` fails as `HUNG`. */
  constructor(
    private readonly status: Status,
    private readonly longestSilenceMs?: number,
  ) {
    status.onCancel = () => this.cancel();
    status.onRetry = () => this.latest && this.run(this.latest);
  }

  run(work: Work): void {
    this.latest = this.waiting = work;
    this.status.begin();
    if (!this.running) void this.drain();
    else this.running.timer ??= setTimeout(() => this.stop(), this.running.start + GRACE_MS - performance.now());
  }

  cancel(): void {
    if (!this.running) return;
    this.waiting = undefined;
    this.stop();
    this.status.end('cancelled', 'Cancelled.');
  }

  private stop(): void {
    if (this.running) this.running.stopped = true;
    this.interrupt?.();
  }

  private async drain(): Promise<void> {
    for (let work = this.waiting; work; work = this.waiting) {
      this.waiting = undefined;
      const running: NonNullable<Runner['running']> = { start: performance.now(), stopped: false };
      this.running = running;
      const isWanted = () => !running.stopped && !this.waiting;
      this.status.begin();
      try {
        await work((async (task, request) => {
          if (!isWanted()) throw new Error('Replaced.');
          return this.send({ task, request }).finally(() => {
            if (running.stopped) throw new Error('Stopped.');
          });
        }) as Call);
        if (isWanted()) this.status.end('done');
      } catch (error) {
        if (isWanted()) this.status.end('failed', inPageTerms(faultOf(error)));
      }
      clearTimeout(running.timer);
    }
    this.running = undefined;
  }

  private send(order: Order): Promise<unknown> {
    this.worker ??= new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
    const { worker } = this;
    let deadline: ReturnType<typeof setTimeout> | undefined;
    let watchdog: typeof deadline;
    return new Promise((resolve, reject) => {
      const discard = (fault: Fault) => {
        worker.terminate();
        this.worker = undefined;
        reject(new Failure(fault));
      };
      const allow = (ms: number) =>
        setTimeout(() => discard({ code: 'HUNG', message: `No answer in ${ms / 1000} s.` }), ms);
      const watch = () => {
        clearTimeout(watchdog);
        if (this.longestSilenceMs) watchdog = allow(this.longestSilenceMs);
      };
      this.interrupt = () => {
        worker.postMessage('cancel' satisfies Order);
        deadline ??= allow(PATIENCE_MS);
      };
      worker.onerror = ({ message }) => discard(message ? { message } : { code: 'PAGE', message: NOT_LOADED });
      worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        watch();
        if ('stage' in data) this.status.progress(data.stage);
        else if ('fault' in data) reject(new Failure(data.fault));
        else resolve(data.result);
      };
      watch();
      worker.postMessage(order);
    }).finally(() => {
      for (const timer of [deadline, watchdog]) clearTimeout(timer);
      this.interrupt = undefined;
    });
  }
}
