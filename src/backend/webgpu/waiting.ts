// Waiting for a device, which may be slow to say that it has finished, or may never say so.

const TICK_MS = 100;

/**
 * Counts ticks and not time, so that neither a busy thread nor a sleeping machine passes for a hung device.
 * The count starts again whenever `progress` changes.
 */
export function unlessHung<Result>(
  work: Promise<Result>,
  patienceMs: number,
  failure: () => Error,
  progress = () => 0,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    let [left, seen] = [patienceMs, progress()];
    const timer = setInterval(() => {
      left = progress() === seen ? left - TICK_MS : patienceMs;
      seen = progress();
      if (left > 0) return;
      clearInterval(timer);
      reject(failure());
    }, TICK_MS);
    work.finally(() => clearInterval(timer)).then(resolve, reject);
  });
}

/** Firefox looks for finished work only every 100 ms, and at each submission. An empty one costs the others nothing. */
export function prompting<Result>({ queue }: GPUDevice, work: Promise<Result>): Promise<Result> {
  const timer = setInterval(() => queue.submit([]), 1);
  return work.finally(() => clearInterval(timer));
}
