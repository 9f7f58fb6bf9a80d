/** Runs `call` under a 1 ms timer, and tells `onGap` of each wait between two of its ticks. */
export async function watch(call: () => Promise<unknown>, onGap: (from: number, to: number) => void): Promise<void> {
  let last = performance.now();
  const tick = () => {
    onGap(last, performance.now());
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  await call().finally(() => clearInterval(timer));
  tick();
}

/** The time from when an abort was due until the call rejected. Undefined if the call ended first. */
export async function abortLatency(
  call: (signal: AbortSignal) => Promise<unknown>,
  after: number,
): Promise<number | undefined> {
  const controller = new AbortController();
  const due = performance.now() + after;
  const timer = setTimeout(() => controller.abort(), after);
  try {
    await call(controller.signal);
    return undefined;
  } catch (error) {
    if (error !== controller.signal.reason) throw error;
    return Math.max(performance.now() - due, 0);
  } finally {
    clearTimeout(timer);
  }
}
