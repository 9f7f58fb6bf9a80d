import { readFileSync, writeFileSync } from 'node:fs';

const RESET_PEAK = '5';

function peakBytes(pid: number): number {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}

/** Unknown where there is no /proc, or where a process has gone. */
function orUnknown<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/**
 * Returns a function that gives how far the processes' resident memory has peaked above its present level.
 * The kernel's high-water mark sees WebAssembly memory and short-lived peaks, which heap statistics miss.
 */
export function watchPeakMemory(pids: number[]): () => number | undefined {
  const total = () => pids.reduce((sum, pid) => sum + peakBytes(pid), 0);
  const before = orUnknown(() => {
    for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, RESET_PEAK);
    return total();
  });
  return () => (before === undefined ? undefined : orUnknown(() => Math.max(0, total() - before)));
}
