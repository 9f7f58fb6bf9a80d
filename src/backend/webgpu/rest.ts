const NAP_MS = 0.25;

/**
 * Dawn in Node polls without a break while anything is awaited, on a core that a software adapter needs.
 * This puts a short sleep between the polls. It does nothing in a page, which may not sleep and does not poll.
 */
export function restDuring<Result>(waiting: Promise<Result>): Promise<Result> {
  const { setImmediate } = globalThis as { setImmediate?: (call: () => void) => void };
  // A page may have a stand-in for `setImmediate`, but then it has a `location` too.
  if (!setImmediate || 'location' in globalThis) return waiting;
  const cell = new Int32Array(new SharedArrayBuffer(4));
  let settled = false;
  const nap = () => {
    if (settled) return;
    Atomics.wait(cell, 0, 0, NAP_MS);
    setImmediate(nap);
  };
  setImmediate(nap);
  return waiting.finally(() => {
    settled = true;
  });
}
