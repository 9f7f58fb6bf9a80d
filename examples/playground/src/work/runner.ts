import type { Status } from '../ui/status.ts';
import type { Order, Reply, Tasks } from './worker.ts';

/** Runs a task in the worker. It throws once the work that it belongs to has been cancelled or replaced. */
export type Call = <Name extends keyof Tasks>(
  task: Name,
  request: Parameters<Tasks[Name]>[0],
) => Promise<Awaited<ReturnType<Tasks[Name]>>>;

type Work = (call: Call) => Promise<void>;

/** Work that has been replaced may still finish within this time, so that a slider shows results as it moves. */
const GRACE_MS = 300;
/** A solve cannot be interrupted, so a worker that ignores a cancellation for this long is replaced. */
const PATIENCE_MS = 3000;

/** Runs a page's work in its own worker. The latest request wins. */
export class Runner {
  private worker?: Worker;
  private interrupt?: () => void;
  private latest?: Work;
  private waiting?: Work;
  private running?: { start: number; stopped: boolean; timer?: ReturnType<typeof setTimeout> };

  constructor(private readonly status: Status) {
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
          const result = await this.send({ task, request });
          if (running.stopped) throw new Error('Stopped.');
          return result;
        }) as Call);
        if (isWanted()) this.status.end('done');
      } catch (error) {
        if (isWanted()) this.status.end('failed', (error as Error).message);
      }
      clearTimeout(running.timer);
    }
    this.running = undefined;
  }

  private send(order: Order): Promise<unknown> {
    this.worker ??= new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
    const { worker } = this;
    let deadline: ReturnType<typeof setTimeout> | undefined;
    return new Promise((resolve, reject) => {
      const discard = (reason: string) => {
        worker.terminate();
        this.worker = undefined;
        reject(new Error(`The worker stopped. ${reason}`));
      };
      this.interrupt = () => {
        worker.postMessage('cancel' satisfies Order);
        deadline ??= setTimeout(() => discard('It did not answer.'), PATIENCE_MS);
      };
      worker.onerror = ({ message = 'Its script did not load.' }) => discard(message);
      worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if ('stage' in data) this.status.progress(data.stage);
        else if ('error' in data) reject(new Error(data.error));
        else resolve(data.result);
      };
      worker.postMessage(order);
    }).finally(() => {
      clearTimeout(deadline);
      this.interrupt = undefined;
    });
  }
}
