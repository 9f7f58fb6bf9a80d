import type { JobOptions } from 'gramian';

export type Backend = NonNullable<JobOptions['backend']>;

export interface Stage {
  readonly label: string;
  /** Absent if the amount of work is unknown. */
  readonly fraction?: number;
}

const REPORT_EVERY_MS = 50;

/** A task's link to the page: progress one way and cancellation the other. */
export class Context {
  private lastReport = { label: '', time: 0 };

  constructor(
    readonly signal: AbortSignal,
    private readonly post: (stage: Stage) => void,
  ) {}

  report(label: string, fraction?: number, detail?: string): void {
    const time = performance.now();
    if (label === this.lastReport.label && time < this.lastReport.time + REPORT_EVERY_MS) return;
    this.lastReport = { label, time };
    this.post({ label: detail ? `${label}: ${detail}` : label, fraction });
  }

  /** Options that tie a call of the library to this task. `rows` is a stream's length, if that is known. */
  job(label: string, backend: Backend, rows?: number): Pick<JobOptions, 'backend' | 'signal' | 'onProgress'> {
    this.report(label, rows && 0);
    return {
      backend,
      signal: this.signal,
      onProgress: (progress) => {
        if (progress.phase !== 'rows') return;
        const total = progress.total ?? rows;
        this.report(label, total && progress.rows / total);
      },
    };
  }

  /** Lets a cancellation through, in a long loop of the task's own. */
  async pause(label: string, fraction?: number): Promise<void> {
    this.report(label, fraction);
    await new Promise((resolve) => setTimeout(resolve));
    this.signal.throwIfAborted();
  }
}

export async function timed<Result>(work: () => Promise<Result>): Promise<[result: Result, ms: number]> {
  const start = performance.now();
  return [await work(), performance.now() - start];
}

/** Keeps the last value that it made, and frees it when another is asked for. */
export function keepLast<Key, Value>(
  make: (key: Key, context: Context) => Promise<Value>,
  free?: (value: Value) => void,
): (key: Key, context: Context) => Promise<Value> {
  let last: { key: string; value: Value } | undefined;
  return async (key, context) => {
    if (last?.key === JSON.stringify(key)) return last.value;
    if (last) free?.(last.value);
    last = undefined;
    last = { key: JSON.stringify(key), value: await make(key, context) };
    return last.value;
  };
}
